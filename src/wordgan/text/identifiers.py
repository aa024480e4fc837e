"""Detection of identifiers by pattern alone. Amounts and dates are not identifiers.

These rules need no corpus and no word list, so the output filters apply them to every generated line.
"""

import re
from collections.abc import Iterator

import regex

from wordgan.text.tokenization import REDACTION_MARKER, SPACED_LETTER, UNSPACED_LETTERS

LINK = "links"
EMAIL = "e-mail addresses"
HANDLE = "handles"
IP_ADDRESS = "IP addresses"
IBAN = "IBANs"
NUMBER = "long numbers"
MIN_DIGITS = 7

# Unlike \w, this ends an identifier where Chinese, Japanese or Thai text continues without a space.
_WORD_CHARACTER = rf"(?:{SPACED_LETTER}|_)"
_HOST = rf"(?:(?:{_WORD_CHARACTER}|-)++\.)+[a-zA-Z]{{2,}}"

# Text that was tokenized before it was saved has spaces within "://" and around "@".
_LINK_START = rf"[a-zA-Z]{{2,10}}(?:://| : / ?/ ?)|(?i:www)\.|{_HOST}(?::\d+)?(?:/|\?(?=\w+=))"
_LINK_CHARACTER = rf"(?:{SPACED_LETTER}|[!-~](?<![<>\"()]))"
_LINK = regex.compile(
    rf"(?<!{_WORD_CHARACTER}|[@-]|\w\.\w*@)(?:{_LINK_START})"
    rf"(?:{_LINK_CHARACTER}|\({_LINK_CHARACTER}*+\))+(?<![.,;:!?'\]])"
)

_LOCAL_PART = rf"(?:{_WORD_CHARACTER}|[.%+'’-])"
_EMAIL = regex.compile(rf"(?<!{_LOCAL_PART})[.'’]*+\K{_LOCAL_PART}++(?:@| @ | ?[\[(]at[\])] ?){_HOST}")

_HANDLE = regex.compile(
    rf"(?<!{_WORD_CHARACTER})(?:[@＠]|/?u/(?=\w{{3}}))(?=[\d_]*+\p{{L}})"
    rf"(?:{_WORD_CHARACTER}{{2,}}+(?:[.-]{_WORD_CHARACTER}++)*|[{UNSPACED_LETTERS}]{{2,12}}+(?![\w]))"
)

_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_HEX_GROUP = r"[\da-fA-F]{1,4}"
_IP_ADDRESS = regex.compile(
    rf"(?<!{_WORD_CHARACTER}|\d\.)(?:{_OCTET}(?:\.{_OCTET}){{3}}"
    rf"|{_HEX_GROUP}(?::{_HEX_GROUP}){{5,7}}"  # IPv6 in full, or a MAC address
    rf"|(?=[a-fA-F:]*\d){_HEX_GROUP}(?::{_HEX_GROUP}){{0,6}}::{_HEX_GROUP}(?::{_HEX_GROUP}){{0,6}}"
    rf")(?!{_WORD_CHARACTER}|\.\d)"
)

# Only the bank code may consist of letters alone, so that a word after the IBAN is not matched.
_IBAN = regex.compile(
    r"(?<![a-z\d])[a-z]{2}\d\d[ -]?[a-z\d]{4}(?:[ -]?(?=[a-z]{0,3}\d)[a-z\d]{4}){2,7}"
    r"(?:[ -]?(?=[a-z]{0,2}\d)[a-z\d]{1,3})?(?![a-z\d])",
    regex.IGNORECASE,
)

# In the order of application: a link can contain any of the others.
_SYMBOL_PATTERNS = {LINK: _LINK, EMAIL: _EMAIL, HANDLE: _HANDLE}
_DIGIT_PATTERNS = {IP_ADDRESS: _IP_ADDRESS, IBAN: _IBAN}
# Necessary conditions for the two groups, which few lines meet. `re` scans for them faster than `regex`.
_SYMBOL_PREFILTER = re.compile(r"[@＠/=\]).](?:(?<=[@＠/=])|(?<=at[\])])|(?<=[wW]{3}\.))")
_DIGIT_PREFILTER = re.compile(r"\d(?:(?:\D{0,9}\d){4}|\.\d+\.\d|[a-fA-F]*:[\w:])")

# A comma or colon before a space ends a number: "May 15, 2020" contains two short numbers.
_DIGIT_SEPARATOR = r"(?:[\s\p{Pd}−./()_·]{1,3}|,)"
_LONG_NUMBER = regex.compile(rf"\d(?:{_DIGIT_SEPARATOR}?\d){{{MIN_DIGITS - 1},}}+")
_NON_DIGITS = regex.compile(r"\D+")
# The letters of "AB1234567C" and the plus sign of "+1 ..." belong to the number.
_NUMBER_PREFIX = regex.compile(r"(?r)\+?[A-Za-z\d]*")
_NUMBER_SUFFIX = regex.compile(r"[A-Za-z\d]*")

YEAR = r"(?:1\d|20)\d\d"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DATE_SEPARATOR = r"(?: ?[./] ?|-)"
_DATE = (
    rf"{YEAR}{_DATE_SEPARATOR}{_MONTH}{_DATE_SEPARATOR}{_DAY}"
    rf"|(?:{_DAY}{_DATE_SEPARATOR}{_MONTH}|{_MONTH}{_DATE_SEPARATOR}{_DAY}){_DATE_SEPARATOR}{YEAR}"
    rf"|{YEAR} ?[\p{{Pd}}/] ?{YEAR}"
)
_AMOUNT = (
    r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d+)?"  # 1,234,567.89 and 12,34,567
    # Telephone numbers are also grouped by dots and spaces, so these forms need decimals...
    r"|[1-9]\d{0,2}(?:[\s.]\d{3}){1,4},\d\d?"
    r"|[1-9]\d{0,2}(?:[\s.]\d{3}){0,2}[\s.]\d00[\s.]000"  # ...five trailing zeros...
    r"|[1-9]\d{0,2}[\s.]000|[1-9]\d[\s.]\d{3}[\s.]000|[1-9](?:[\s.]\d{3}){2}"  # ...or few digits.
    r"|[1-9]\d{0,8}[.,]\d\d?|\d\.\d+|[1-9]\d{0,2}0{5,}"  # 123456.78, 3.1415926 and 2500000
)
_HOUR_DAY_OR_YEAR = regex.compile(rf"\d{{0,2}}|{YEAR}")
_DATE_OR_AMOUNT = regex.compile(
    rf"(?<![^\s(])(?:{_DATE}|(?:{_AMOUNT})(?:\p{{Pd}}(?:{_AMOUNT}))?)(?![^\s)]|\.\d)"
)
_PRICE = regex.compile(r"[1-9]\d{0,11}(?:[\s.,]\d{2,3}){0,4}")
CURRENCY = r"\p{Sc}|(?<!\p{L})(?:USD|EUR|GBP|CHF|JPY|INR|(?i:dollars?|euros?|pounds?|francs?|yen))(?!\p{L})"
_CURRENCY_BEFORE = regex.compile(rf"(?<=(?:{CURRENCY})\s?)")
_CURRENCY_AFTER = regex.compile(rf"\s?(?:{CURRENCY})(?!\s?\d)")


def remove_identifiers(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return `text` with `REDACTION_MARKER` in place of each identifier, and each (kind, identifier)."""
    identifiers: list[tuple[str, str]] = []
    if _SYMBOL_PREFILTER.search(text):
        text = _remove_matches(text, _SYMBOL_PATTERNS, identifiers)
    if _DIGIT_PREFILTER.search(text):
        text = _remove_matches(text, _DIGIT_PATTERNS, identifiers)
        spans = list(_iterate_number_spans(text))
        identifiers += [(NUMBER, text[start:end]) for start, end in spans]
        for start, end in reversed(spans):
            text = text[:start] + REDACTION_MARKER + text[end:]
    return text, identifiers


def has_identifier(text: str) -> bool:
    """Return whether `text` has a link, an e-mail or IP address, a handle, an IBAN or a long number."""
    return bool(remove_identifiers(text)[1])


def _remove_matches(
    text: str, patterns: dict[str, regex.Pattern[str]], identifiers: list[tuple[str, str]]
) -> str:
    """Return `text` with the matches of `patterns` replaced, and append them to `identifiers`."""
    for kind, pattern in patterns.items():
        if matches := pattern.findall(text):
            identifiers += [(kind, match) for match in matches]
            text = pattern.sub(REDACTION_MARKER, text)
    return text


def _iterate_number_spans(text: str) -> Iterator[tuple[int, int]]:
    """Yield the disjoint (start, end) span of each long number, including its prefix and suffix."""
    previous_end = 0
    for number in _LONG_NUMBER.finditer(text):
        if number.end() <= previous_end or _is_date_or_amount(number):
            continue
        prefix = _NUMBER_PREFIX.match(text, previous_end, max(number.start(), previous_end))
        suffix = _NUMBER_SUFFIX.match(text, number.end())
        assert prefix and suffix  # Both patterns match the empty string.
        start = prefix.start()
        if text.endswith("(", previous_end, start) and number[0].count(")") > number[0].count("("):
            start -= 1
        yield start, suffix.end()
        previous_end = suffix.end()


def _is_date_or_amount(number: regex.Match[str]) -> bool:
    text = number.string
    if _PRICE.fullmatch(number[0]) and (
        _CURRENCY_BEFORE.match(text, number.start()) or _CURRENCY_AFTER.match(text, number.end())
    ):
        return True
    if text.endswith("+", 0, number.start()) and "," not in number[0]:  # a country code
        return False
    remaining_digits = _NON_DIGITS.sub("", _DATE_OR_AMOUNT.sub("", number[0]))
    return bool(_HOUR_DAY_OR_YEAR.fullmatch(remaining_digits))

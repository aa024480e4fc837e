"""Segments, the unit of redaction, and the features of each one that do not depend on its context.

Segments are word tokens without joiners, with two differences. A code such as `sk_live_4eQx` is one segment,
so that it is redacted whole. A change to a script without word spaces ends a segment, so that a Latin name
is redacted without the Japanese clause around it.
"""

import re
from typing import NamedTuple

import regex

from wordgan.text.identifiers import CURRENCY, YEAR
from wordgan.text.lexicon import Lexicon, LexiconEntry
from wordgan.text.tokenization import SPACED_LETTER, TOKEN_PATTERN, UNSPACED_LETTERS

_MIN_KEY_LENGTH = 16
_MIN_CAPITALIZED_WORD_ZIPF = 3.5  # Above this, a proper noun is public knowledge: Germany, PayPal.
_MIN_UNCASED_WORD_ZIPF = 3.0
_MAX_AMBIGUOUS_NAME_ZIPF = 5.2  # Above this, a word without a capital is never read as a name: will, may.
_MAX_PASSWORD_ZIPF = 4.5  # "my password is wrong" gives no password.
_MIN_FOREIGN_NAME_LENGTH = 5  # Many abbreviations are a name in some language: iban, usa, sim.

_COMPOUND_OR_UNSPACED_RUN = regex.compile(
    rf"({SPACED_LETTER}++(?:(?![_!]*--)[-./:_!#$%^&*+=@~|\\'’,]++{SPACED_LETTER}++)*|[{UNSPACED_LETTERS}]+)"
)
_CODE = regex.compile(
    r"[_!#$%^*+=@~|\\]"  # sk_live, P@ssword
    r"|\p{L}\p{L}\.\p{Ll}\p{Ll}"  # jo.smith, example.org
    rf"|\p{{L}}[-./:&]?(?!{YEAR}s?\b)\d{{3}}"  # ORD-48213, but not mid-1990s
    r"|\d{5}.*\p{L}|\d\p{L}+\d|\p{L}\d+\p{L}"  # 48213b, k9x2
)
_ACRONYM = regex.compile(r"\P{Ll}+|\p{Lu}{2,}s")
_QUANTITY = regex.compile(r"\d{1,3}(?:[.,:]\d{1,3})+\p{Ll}+")  # 2.5bn, 3,700km
_LETTER = regex.compile(r"\p{L}")
_LETTER_NEXT_TO_DIGIT = regex.compile(r"\p{L}\d|\d\p{L}")
_SHORT_NUMBER = regex.compile(rf"(?!{YEAR}$|\d+00$)\d{{4,}}")  # neither a year nor a round amount
_KEY = regex.compile(rf"(?=.{{{_MIN_KEY_LENGTH}}})(?:.*?(?:\p{{L}}\d|\d\p{{L}})){{2}}")
_CURRENCY = regex.compile(CURRENCY)
_SPACED_LETTER = regex.compile(SPACED_LETTER)

_OPENING_QUOTES = frozenset("\"“«„‘'")
_SENTENCE_BOUNDARIES = _OPENING_QUOTES | frozenset(".!?…:([—–¿¡。")
# Every segment is matched against these, and a call costs less in `re` than in `regex`.
_TITLES = re.compile(
    r"mrs?|ms|miss|dr|prof|sir|herrn?|frau|mme|mlle|monsieur|madame|sra?|señora?|signora?|dott|dhr|mevr"
)
_NAME_CUES = re.compile(
    r"hi|hello|hey|dear|thanks|regards|named|name|this|i|hallo|bonjour|merci|nom|hola|gracias|nombre|ciao"
)
_PASSWORD_CUES = re.compile(
    r"pass(?:word|code|phrase|wort|e)?|pwd?|pin|cvv|cvc|otp|username|login|kennwort|contraseña|clave|senha"
    r"|wachtwoord|lösenord|hasło|пароль"
)
_CUE_CONNECTORS = re.compile(r"[:=,]|is|was|am|['’][sm]|ist|lautet|est|es|è|é|är")
_NO_ENTRY = LexiconEntry(0.0, False, False, False, False, False, False)


class SegmentFeatures(NamedTuple):
    """The context-free features of a segment. NumPy stores a corpus's features as one record array."""

    is_word: bool  # starts with a letter or a digit of a script with word spaces
    is_long_word: bool  # has at least four letters
    is_capitalized: bool  # Ann or deVries, but not ATM or ATMs
    is_common: bool  # an ordinary word
    is_proper: bool  # alphabetic, but not an ordinary word
    is_lower_case_word: bool  # not capitalized, and listed so in the dictionary
    is_capitalized_word: bool  # an ordinary word that is always capitalized
    is_unknown: bool  # alphabetic, and too infrequent in general text to be an ordinary word
    is_unknown_if_uncased: bool  # as `is_unknown`, with the stricter limit for lines that lack capitals
    is_obscure: bool  # alphabetic, and infrequent in general text, even if a dictionary has it
    is_name: bool  # a personal name that is not also an ordinary word
    may_be_given_name: bool
    may_be_surname: bool
    may_be_password: bool
    is_digits: bool
    is_code: bool  # letters with digits or symbols, or a number that is neither a year nor round
    is_key: bool  # a code that is too long to be a product name
    is_currency: bool
    is_sentence_boundary: bool
    is_quote: bool
    is_title: bool
    is_name_cue: bool
    is_password_cue: bool
    is_cue_connector: bool


def split_segments(chunk: str) -> list[str]:
    """Return the segments of `chunk`, a string without spaces. Their concatenation is `chunk`."""
    if chunk.isascii() and chunk.isalnum():
        return [chunk]
    segments = []
    previous_end = 0
    for match in _COMPOUND_OR_UNSPACED_RUN.finditer(chunk):
        segments += TOKEN_PATTERN.findall(chunk[previous_end : match.start()])
        segments += [match[0]] if _CODE.search(match[0]) else TOKEN_PATTERN.findall(match[0])
        previous_end = match.end()
    return segments + TOKEN_PATTERN.findall(chunk[previous_end:])


def is_spaced_word(segment: str) -> bool:
    """Return whether `segment` starts with a letter or a digit of a script with word spaces."""
    return segment[0].isalnum() and bool(_SPACED_LETTER.match(segment))


def compute_features(segment: str, lexicon: Lexicon) -> SegmentFeatures:
    """Return the features of `segment`, given the `lexicon` of its corpus."""
    word = segment.lower().replace("’", "'").replace("ʼ", "'")
    is_word = is_spaced_word(segment)
    is_alphabetic = is_word and (word.isalpha() or not (_CODE.search(word) or any(map(str.isdigit, word))))
    entry = lexicon.get_entry(word) if is_alphabetic and len(word) > 1 else _NO_ENTRY
    is_proper = entry is not _NO_ENTRY and not entry.is_common
    is_capitalized = is_alphabetic and segment != segment.lower() and not _ACRONYM.fullmatch(segment)
    is_local_name = entry.is_given_name or entry.is_surname
    is_name_form = is_capitalized or (len(word) > 2 and entry.zipf < _MAX_AMBIGUOUS_NAME_ZIPF)
    is_code = is_word and not is_alphabetic and _is_code(segment, lexicon)
    is_unknown = entry.zipf < _MIN_CAPITALIZED_WORD_ZIPF if is_capitalized else not entry.zipf
    is_name = (
        is_proper
        and entry.is_name
        and (is_capitalized or len(word) >= _MIN_FOREIGN_NAME_LENGTH or (is_local_name and len(word) > 2))
    )
    return SegmentFeatures(
        is_word=is_word,
        is_long_word=is_alphabetic and len(word) >= 4,
        is_capitalized=is_capitalized,
        is_common=entry.is_common,
        is_proper=is_proper,
        is_lower_case_word=entry.has_lower_case_form and not is_capitalized,
        is_capitalized_word=entry.is_capitalized_word,
        is_unknown=is_proper and is_unknown,
        is_unknown_if_uncased=is_proper and entry.zipf < _MIN_UNCASED_WORD_ZIPF,
        is_obscure=entry is not _NO_ENTRY and not entry.zipf,
        is_name=is_name,
        may_be_given_name=is_name or (entry.is_given_name and is_name_form),
        may_be_surname=is_name or (entry.is_surname and is_name_form),
        may_be_password=is_word and len(word) > 2 and entry.zipf < _MAX_PASSWORD_ZIPF,
        is_digits=word.isdigit(),
        is_code=is_code,
        is_key=is_code and bool(_KEY.match(segment)),
        is_currency=bool(_CURRENCY.fullmatch(segment)),
        is_sentence_boundary=segment.strip()[-1:] in _SENTENCE_BOUNDARIES,
        is_quote=segment.strip() in _OPENING_QUOTES,
        is_title=bool(_TITLES.fullmatch(word)),
        is_name_cue=bool(_NAME_CUES.fullmatch(word)),
        is_password_cue=bool(_PASSWORD_CUES.fullmatch(word)),
        is_cue_connector=bool(_CUE_CONNECTORS.fullmatch(word.strip())),
    )


def _is_code(segment: str, lexicon: Lexicon) -> bool:
    if not _LETTER.search(segment):
        return bool(_SHORT_NUMBER.fullmatch(segment))
    if _QUANTITY.fullmatch(segment):
        return False
    # The frequency list has mp3, 4x4, 21st and 10am.
    is_mixed = _CODE.search(segment) or _LETTER_NEXT_TO_DIGIT.search(segment)
    return bool(is_mixed) and (len(segment) > 7 or not lexicon.get_zipf(segment))

"""Tokenization that is exactly reversible, and Treebank tokenization that is not.

A word token has no spacing, so it is the same at every position. Every other token has `JOINER` on each
side where the text has no space, and detokenization inserts a space wherever there is no `JOINER`:

    (Ann's well-known café)  ->  (￭  Ann  ￭'s  well  ￭-￭  known  café  ￭)

Treebank tokens are those of the papers and of GloVe. They discard case and spacing:

    "Don't," Ann said.  ->  ``  do  n't  ,  ''  ann  said  .
"""

from collections.abc import Iterable
from typing import Literal

import regex
lazy from nltk.tokenize import NLTKWordTokenizer  # type: ignore[import-untyped]

Unit = Literal["word", "char", "treebank"]
UNIT_NAMES: dict[Unit, str] = {"word": "words", "char": "characters", "treebank": "Treebank tokens"}

JOINER = "￭"
# No text contains a line break, so both line break characters are available as sentinels.
REDACTION_MARKER = "\n"  # Replaces a redacted span, and is spaced like a word.
_ESCAPED_JOINER = "\r"
# NLTK treats `REDACTION_MARKER` as whitespace. The readers remove NUL from texts.
_TREEBANK_REDACTION_MARKER = "\0"

# The contents of two character classes. Line break class SA is Thai, Lao, Khmer, Myanmar and the Tai scripts.
LETTERS = r"\p{L}\p{M}\p{N}"
UNSPACED_LETTERS = r"\p{Han}\p{Hiragana}\p{Katakana}ーｰﾞﾟ\p{Line_Break=SA}\p{Tibetan}\p{Yi}"
# A letter, mark or digit of a script that separates its words with spaces.
SPACED_LETTER = rf"[^\p{{P}}\p{{S}}\p{{Z}}\p{{C}}{UNSPACED_LETTERS}]"

_LETTER = f"[{LETTERS}]"
_NO_BREAK_SPACE = "[\u00a0\u202f]"
_ENGLISH_CLITIC = rf"['’](?i:s|d|m|re|ve|ll)(?!{_LETTER})"
_FRENCH_ELISION = (
    rf"(?i:[cdjlmnst]|(?:jus|lors|puis|quoi)?qu)(?!{_ENGLISH_CLITIC})['’](?=\p{{L}}|{REDACTION_MARKER})"
)
# Any other apostrophe, the separators of 3.50 and 1,000, and invisible joiners.
_WORD_INFIX = rf"(?!{_ENGLISH_CLITIC})['’]|(?<=\d)(?:[.,:]|{_NO_BREAK_SPACE})(?=\d)|[\u00ad\u200c\u200d]"
_WORD = rf"{_LETTER}+(?:(?:{_WORD_INFIX}){_LETTER}+)*"
# \X is a grapheme cluster, such as an emoji of several code points.
_PUNCTUATION = rf"\.+|-+|{_NO_BREAK_SPACE}?(?!{_LETTER}|{REDACTION_MARKER})\X{_NO_BREAK_SPACE}?"
TOKEN_PATTERN = regex.compile(
    f"{_FRENCH_ELISION}|{_WORD}|{_ENGLISH_CLITIC}|{REDACTION_MARKER}|{_PUNCTUATION}"
)
_WORD_START = regex.compile(f"{_LETTER}|{REDACTION_MARKER}")


def tokenize_text(text: str, unit: Unit) -> list[str]:
    """Return the tokens of `text`, which has no line break other than `REDACTION_MARKER`."""
    if unit == "char":
        return list(text)
    if unit == "treebank":
        return _tokenize_treebank(text)
    return [token for chunk in text.split(" ") for token in _tokenize_chunk(chunk)]


def detokenize_text(tokens: Iterable[str], unit: Unit) -> str:
    """Return the text of `tokens`. For words and characters, this is the inverse of `tokenize_text`."""
    if unit == "char":
        return "".join(tokens)
    if unit == "treebank":
        return " ".join(tokens)
    text = " ".join(tokens).replace(" " + JOINER, JOINER).replace(JOINER + " ", "").replace(JOINER, "")
    return text.replace(_ESCAPED_JOINER, JOINER)


def strip_joiners(token: str) -> str:
    """Return `token` without joiners and no-break spaces, as a word vector file lists it."""
    stripped = token.strip(JOINER + "\u00a0\u202f").replace(_ESCAPED_JOINER, JOINER)
    return stripped or token.strip(JOINER) or token


def _tokenize_treebank(text: str) -> list[str]:
    tokens = NLTKWordTokenizer().tokenize(text.replace(REDACTION_MARKER, _TREEBANK_REDACTION_MARKER))
    return [token.lower().replace(_TREEBANK_REDACTION_MARKER, REDACTION_MARKER) for token in tokens]


def _tokenize_chunk(chunk: str) -> list[str]:
    """Return the word tokens of `chunk`, a string without spaces."""
    if chunk.isalnum():
        return [chunk]
    tokens = [token.replace(JOINER, _ESCAPED_JOINER) for token in TOKEN_PATTERN.findall(chunk)]
    for index in range(1, len(tokens)):
        if _WORD_START.match(tokens[index]):
            tokens[index - 1] += JOINER
        else:
            tokens[index] = JOINER + tokens[index]
    return tokens


def remove_redaction_markers(text: str) -> str:
    """Return `text` without any `REDACTION_MARKER`, and with single spaces."""
    return " ".join(text.replace(REDACTION_MARKER, " ").split())

"""The tokenization that metrics use. It is the same for every model and sample file.

Words follow the Penn Treebank's conventions, as published scores do, and are lower-cased, so that
`Don't stop.` and `do n't stop .` have the same tokens.
"""

import sys
from collections.abc import Sequence
from typing import Literal

import regex

ScoringUnit = Literal["word", "char"]
Tokens = tuple[str, ...]

_REPLACEMENTS = {"’": "'", "``": '"', "''": '"', "n 't ": "n't ", "n't": " n't"}
_CLITIC = r"n't\b|'(?:s|m|d|re|ve|ll)\b"
_WORD = r"\w+(?:[-./]\w+|(?<=\d)[,:]\d\w*|(?!" + _CLITIC + r")'\w+)*"
_INITIALS = r"(?:\p{L}\.){2,}(?!\w)"
_TOKEN = regex.compile(rf"{_CLITIC}|{_INITIALS}|{_WORD}|\.\.\.|--|(?=\S)\X")


def choose_unit(texts: Sequence[str]) -> ScoringUnit:
    """Return "word" if at least half of `texts` have three or more words, and otherwise "char"."""
    multiword_texts = [text for text in texts if text.count(" ") >= 2]
    return "word" if len(multiword_texts) >= len(texts) / 2 else "char"


def tokenize_line(text: str, unit: ScoringUnit) -> Tokens:
    """Return the lower-cased words or characters of `text`."""
    text = text.lower()
    if unit == "word":
        for variant, replacement in _REPLACEMENTS.items():
            text = text.replace(variant, replacement)
    # Interning stores each distinct token of a large training text once.
    return tuple(map(sys.intern, _TOKEN.findall(text) if unit == "word" else text))


def detokenize_line(tokens: Tokens, unit: ScoringUnit) -> str:
    """Return `tokens` with a leading capital and conventional spacing, as a language model expects."""
    if unit == "char":
        text = "".join(tokens)
    else:
        text = regex.sub(rf" ({_CLITIC}|[.,;:!?%)])", r"\1", " ".join(tokens))
    return text[:1].upper() + text[1:]

"""Sentence segmentation."""

import regex
import sentencex  # type: ignore[import-untyped]

# A quotation that continues in the next paragraph has no closing mark.
_QUOTATION = regex.compile(
    r"""(?|(“)([^“”„]+)(”|$)|(«\s?)([^«»]+?)(\s?»|$)|(?<![^\s(\[—-])(")(?=\S)([^"]+)("|$))"""
)
_HONORIFIC = regex.compile(r"\b(?:Mrs?|Ms|Dr)\.$")
_CLOSING_MARKS = {"“": "”", "«": "»", '"': '"'}


def split_sentences(paragraph: str) -> list[str]:
    """Return the sentences of `paragraph`, which has no line breaks.

    Each sentence of a quotation gets its own quotation marks. Unsplit, a long quotation would exceed the
    length limit; split without marks, it would teach a model to leave quotes unbalanced.
    """
    parts = _QUOTATION.sub(_quote_each_sentence, paragraph).split("\n")
    return [sentence for part in parts for sentence in _segment_text(part)]


def _quote_each_sentence(quotation: regex.Match[str]) -> str:
    opening, content, closing = quotation.groups()
    closing = closing or opening[1:] + _CLOSING_MARKS[opening[0]]
    sentences = _segment_text(content)
    return "\n".join(opening + sentence + closing for sentence in sentences) or quotation[0]


def _segment_text(text: str) -> list[str]:
    sentences: list[str] = []
    # The English rules also cover the terminators of other scripts, and match the French rules on French.
    for part in sentencex.segment("en", text):
        if sentences and _is_continuation(sentences[-1], part):
            sentences[-1] += part
        else:
            sentences.append(part)
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def _is_continuation(previous: str, part: str) -> bool:
    """Return whether sentencex split wrongly before `part`: after "--Mr.", or in "Oh! my dear"."""
    ending = previous.rstrip()[-8:]
    return bool(_HONORIFIC.search(ending)) or (
        ending.endswith(("!", "?")) and part[:1].islower() and not previous.islower()
    )

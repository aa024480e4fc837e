"""Character-level repetition within long texts."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from wordgan.metrics.comparison import Comparison, LineSet, Measurement

SPAN_LENGTH = 20  # characters: about four words, which real sentences seldom repeat
MAX_LINE_COUNT = 1000


def measure_looping(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "loop-share" and "loop-onset" on the first lines."""
    scores = compute_loop_scores(lines.first_texts[:MAX_LINE_COUNT])
    return Measurement(lambda _: scores, {"loop": {"stretch": SPAN_LENGTH}})


def compute_loop_scores(texts: Sequence[str]) -> dict[str, float]:
    """Return scores of the characters that lie in a span which also starts earlier in the same text.

    "loop-share" is their fraction. "loop-onset" is the mean position of the first one in a text, or the
    text's length if it has none.
    """
    masks = [_compute_repetition_mask(text) for text in texts]
    return {
        "loop-share": sum(int(np.count_nonzero(mask)) for mask in masks) / max(sum(map(len, masks)), 1),
        "loop-onset": fmean(int(mask.argmax()) if mask.any() else len(mask) for mask in masks),
    }


def _compute_repetition_mask(text: str) -> np.ndarray:
    mask = np.zeros(len(text), bool)
    first_positions: dict[str, int] = {}
    for start in range(len(text) - SPAN_LENGTH + 1):
        if first_positions.setdefault(text[start : start + SPAN_LENGTH], start) < start:
            mask[start : start + SPAN_LENGTH] = True
    return mask

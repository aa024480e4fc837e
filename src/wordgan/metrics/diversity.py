"""Metrics that need no reference: distinct n-grams, lengths and repetition."""

from collections.abc import Sequence

import numpy as np

from wordgan.metrics.comparison import Comparison, LineSet, Measurement
from wordgan.metrics.ngrams import count_ngrams
from wordgan.metrics.tokens import Tokens

MAX_ORDER = 4
LOOP_ORDER = 3


def measure_diversity(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure the scores of `compute_diversity_scores`."""
    return Measurement(
        lambda indices: compute_diversity_scores([lines.tokens[index] for index in indices]),
        {"loops": {"run": LOOP_ORDER}},
    )


def compute_diversity_scores(lines: Sequence[Tokens]) -> dict[str, float]:
    """Return distinct-n, the vocabulary size, length moments, and the duplicate and loop rates."""
    [ngrams] = count_ngrams(lines, max_order=MAX_ORDER)
    trigrams = ngrams.by_order[LOOP_ORDER]
    return {
        **{
            f"distinct-{order}": counts.type_count / max(1, int(counts.counts.sum()))
            for order, counts in ngrams.by_order.items()
        },
        "vocabulary": ngrams.by_order[1].type_count,
        "length": float(ngrams.lengths.mean()),
        "length-deviation": float(ngrams.lengths.std()),
        "duplicates": 1 - len(set(lines)) / len(lines),
        "loops": len(np.unique(trigrams.line_indices[trigrams.counts > 1])) / len(lines),
    }

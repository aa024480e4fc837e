"""Confidence intervals by subsampling.

A bootstrap with replacement repeats lines, which Self-BLEU and the other diversity metrics would count as
mode collapse. Each subsample is therefore m of the n lines without replacement, and the standard error is
the standard deviation between subsamples times sqrt(m / (n - m)).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

_SUBSAMPLE_FRACTION = 0.9  # At 0.5, the interval of the vocabulary size is half as wide as it should be.
Z_95 = 1.96


class Estimate(NamedTuple):
    """A value with the 95% confidence interval `value` ± `margin`."""

    value: float
    margin: float


def estimate_intervals(
    compute_scores: Callable[[np.ndarray], dict[str, float]], line_count: int, subsample_count: int, seed: int
) -> dict[str, Estimate]:
    """Return an estimate of each score that `compute_scores` gives for an array of line indices."""
    rng = np.random.default_rng(seed)
    size = int(_SUBSAMPLE_FRACTION * line_count)
    replicates = [compute_scores(rng.permutation(line_count)[:size]) for _ in range(subsample_count)]
    scale = Z_95 * math.sqrt(size / (line_count - size))
    return {
        name: Estimate(value, scale * float(np.std([scores[name] for scores in replicates], ddof=1)))
        for name, value in compute_scores(np.arange(line_count)).items()
    }

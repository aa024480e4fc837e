"""N-gram metrics that are cheap enough for validation during training."""

import numpy as np

from wordgan.metrics.ngrams import NgramCounts, Ngrams

MAX_ORDER = 3
_SMOOTHING = 1e-3  # lets the low orders rank models that share no trigram with real text yet


def compute_ngram_distance(samples: Ngrams, real: Ngrams) -> float:
    """Return 1 - the geometric mean over orders 1 to 3 of sum_g min(p_samples(g), p_real(g)).

    Unlike BLEU, it penalizes lost diversity as well as unseen n-grams.
    """
    overlaps = [
        np.minimum(
            _compute_frequencies(samples.by_order[order]), _compute_frequencies(real.by_order[order])
        ).sum()
        for order in range(1, MAX_ORDER + 1)
    ]
    return float(1 - np.exp(np.log(np.array(overlaps) + _SMOOTHING).mean()))


def compute_trigram_collision_rate(lines: Ngrams) -> float:
    """Return the probability that a line's trigram is also in a random other line; 1 with no trigrams."""
    line_counts = np.bincount(lines.by_order[MAX_ORDER].ngram_ids)
    if not line_counts.sum():
        return 1.0
    return float((line_counts * (line_counts - 1)).sum() / line_counts.sum() / max(len(lines.lengths) - 1, 1))


def _compute_frequencies(ngrams: NgramCounts) -> np.ndarray:
    return np.bincount(ngrams.ngram_ids, ngrams.counts, ngrams.type_count) / max(ngrams.counts.sum(), 1)

"""Inter-sample BLEU of Schultz (2019): the mean BLEU-4 of one line against one other, over all pairs.

It is unsmoothed, so a pair with no common 4-gram scores 0. The thesis also pairs each line with itself,
which gives the mean a lower bound of 1 / line_count.
"""

from collections.abc import Sequence

import numpy as np

from wordgan.metrics.comparison import Comparison, LineSet, Measurement
from wordgan.metrics.ngrams import count_ngrams
from wordgan.metrics.tokens import Tokens

MAX_LINE_COUNT = 128
ORDER = 4


def measure_pairwise_bleu(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "pairwise-bleu", and "pairwise-bleu-others", which omits the diagonal."""
    bleu = compute_pairwise_bleu(lines.tokens[:MAX_LINE_COUNT])
    off_diagonal = bleu[~np.eye(len(bleu), dtype=bool)]
    scores = {"pairwise-bleu": float(bleu.mean()), "pairwise-bleu-others": float(off_diagonal.mean())}
    return Measurement(lambda _: scores, {"pairwise-bleu": {"lines": len(bleu)}})


def compute_pairwise_bleu(lines: Sequence[Tokens]) -> np.ndarray:
    """Return a matrix [n, n] whose entry [i, j] is the BLEU-4 of line i with line j as its only reference."""
    [ngrams] = count_ngrams(lines, max_order=ORDER)
    lengths = ngrams.lengths[:, None]
    precisions = np.ones((len(lines), len(lines)))
    for order, (line_indices, ngram_ids, counts, type_count) in ngrams.by_order.items():
        count_matrix = np.zeros((type_count, len(lines)), np.int32)
        count_matrix[ngram_ids, line_indices] = counts
        matches = np.zeros_like(precisions)
        for index in range(len(lines)):
            mask = line_indices == index
            matches[index] = np.minimum(count_matrix[ngram_ids[mask]], counts[mask, None]).sum(0)
        precisions *= matches / np.maximum(1, lengths - order + 1)
    brevity_penalty = np.exp(np.minimum(0, 1 - lengths.T / np.maximum(1, lengths)))
    return brevity_penalty * precisions ** (1 / ORDER)

"""BLEU and Self-BLEU by the protocol of Texygen (Zhu et al., 2018): the mean of sentence BLEU.

BLEU-n = min(1, exp(1 - r / c)) * (p_1 ... p_n) ** (1 / n) for a line of c tokens, where r is the closest
reference length and p_k is the k-gram precision, with counts clipped to their maximum in one reference.
"""

import numpy as np

from wordgan.metrics.comparison import Comparison, LineSet, Measurement
from wordgan.metrics.ngrams import NgramCounts, Ngrams, count_ngrams

MAX_ORDER = 5
SMOOTHING = 0.1  # replaces a match count of 0, which would make the product 0


def measure_bleu(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "bleu-2" to "bleu-5" against the references."""
    # Matched by value, because the training text and the reference may overlap or be the same file.
    own_references = set(comparison.references) if lines.is_real else set()
    leave_out = np.array([line in own_references for line in lines.tokens])
    ngrams, reference_ngrams = count_ngrams(lines.tokens, comparison.references, max_order=MAX_ORDER)
    bleu = compute_sentence_bleu(ngrams, reference_ngrams, leave_out)
    return Measurement(
        lambda indices: _average_by_order("bleu", bleu[indices]),
        {"bleu": {"references": len(comparison.references), "smoothing": SMOOTHING}},
    )


def measure_self_bleu(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "self-bleu-2" to "self-bleu-5": BLEU of each line against the other lines."""

    def compute_self_bleu(indices: np.ndarray) -> dict[str, float]:
        [ngrams] = count_ngrams([lines.tokens[index] for index in indices], max_order=MAX_ORDER)
        return _average_by_order("self-bleu", compute_sentence_bleu(ngrams, ngrams, leave_out=True))

    return Measurement(
        compute_self_bleu, {"self-bleu": {"references": len(lines.tokens) - 1, "smoothing": SMOOTHING}}
    )


def compute_sentence_bleu(
    lines: Ngrams, references: Ngrams, leave_out: np.ndarray | bool = False
) -> np.ndarray:
    """Return BLEU-1 and higher of each line, [line_count, order_count].

    `leave_out` marks the lines that are references themselves. Each is scored against the others.
    """
    line_count = len(lines.lengths)
    leave_out = np.broadcast_to(leave_out, line_count)
    orders = np.array(list(lines.by_order))
    matches = np.zeros((line_count, len(orders)))
    for order, (line_indices, ngram_ids, counts, _) in lines.by_order.items():
        max_counts, second_counts = _compute_top_two_counts(references.by_order[order])
        is_own_maximum = leave_out[line_indices] & (counts == max_counts[ngram_ids])
        limits = np.where(is_own_maximum, second_counts[ngram_ids], max_counts[ngram_ids])
        matches[:, order - 1] = np.bincount(line_indices, np.minimum(counts, limits), line_count)
    totals = np.maximum(1, lines.lengths[:, None] - orders + 1)
    precision = np.exp(np.log(np.maximum(matches, SMOOTHING) / totals).cumsum(axis=1) / orders)
    closest_lengths = _find_closest_lengths(lines.lengths, references.lengths, leave_out)
    brevity_penalty = np.exp(np.minimum(0, 1 - closest_lengths / totals[:, 0]))
    return np.where(matches[:, :1] > 0, brevity_penalty[:, None] * precision, 0)


def _compute_top_two_counts(ngrams: NgramCounts) -> tuple[np.ndarray, np.ndarray]:
    """Return each n-gram's maximum count in one line, and its maximum without that line."""
    _, ngram_ids, counts, type_count = ngrams
    max_counts, second_counts = np.zeros((2, type_count), np.int64)
    np.maximum.at(max_counts, ngram_ids, counts)
    is_lower = counts < max_counts[ngram_ids]
    np.maximum.at(second_counts, ngram_ids[is_lower], counts[is_lower])
    is_tied = np.bincount(ngram_ids[~is_lower], minlength=type_count) > 1
    return max_counts, np.where(is_tied, max_counts, second_counts)


def _find_closest_lengths(
    lengths: np.ndarray, reference_lengths: np.ndarray, leave_out: np.ndarray
) -> np.ndarray:
    """Return the reference length that is closest to each of `lengths`; the shorter one in a tie."""
    sorted_lengths = np.concatenate([[-np.inf], np.sort(reference_lengths), [np.inf]])
    indices = np.searchsorted(sorted_lengths, lengths)
    shorter = sorted_lengths[indices - 1]
    longer = sorted_lengths[np.where(leave_out, indices + 1, indices)]
    return np.where(lengths - shorter <= longer - lengths, shorter, longer)


def _average_by_order(prefix: str, bleu: np.ndarray) -> dict[str, float]:
    return {f"{prefix}-{order}": float(bleu[:, order - 1].mean()) for order in range(2, MAX_ORDER + 1)}

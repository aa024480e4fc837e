"""Word co-occurrence counts, which GloVe is fitted to."""

import math
from typing import NamedTuple

import numpy as np

from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import EOS_ID

# Larger corpora are subsampled. This gives stable counts for frequent words in a few hundred megabytes.
_MAX_TOKEN_COUNT = 1_500_000


class Cooccurrences(NamedTuple):
    """A sparse matrix in coordinate format. Each array is [pair_count].

    The context id of a right neighbor is its token id, and that of a left neighbor is vocabulary_size + id.
    """

    word_ids: np.ndarray
    context_ids: np.ndarray
    counts: np.ndarray

    def truncate_vocabulary(self, word_count: int, vocabulary_size: int) -> Cooccurrences:
        """Return the pairs for a vocabulary that is truncated from `vocabulary_size` to `word_count`."""
        sides, neighbor_ids = np.divmod(self.context_ids, vocabulary_size)
        mask = (self.word_ids < word_count) & (neighbor_ids < word_count)
        context_ids = sides * word_count + neighbor_ids
        return Cooccurrences(self.word_ids[mask], context_ids[mask], self.counts[mask])


def count_cooccurrences(lines: TokenSequences, vocabulary_size: int, window: int) -> Cooccurrences:
    """Return X[word, context], to which a neighbor at a distance d <= `window` adds 1/d.

    Left and right neighbors are separate contexts, and both ends of a line count as EOS. The resulting
    vectors therefore reflect a word's syntactic position as well as its topic.
    """
    stride = math.ceil(len(lines.ids) / _MAX_TOKEN_COUNT)
    lines = lines.select_rows(np.arange(len(lines)) % stride == 0)
    token_ids = np.insert(lines.ids.astype(np.int64), lines.offsets, EOS_ID)
    preceding_eos_counts = np.concatenate([[0], (token_ids == EOS_ID).cumsum()])
    pair_keys = []
    weights = []
    for distance in range(1, min(window, len(token_ids) - 1) + 1):
        starts = np.arange(len(token_ids) - distance)
        starts = starts[preceding_eos_counts[starts + distance] == preceding_eos_counts[starts + 1]]
        keys = token_ids[starts] * vocabulary_size + token_ids[starts + distance]
        unique_keys, key_counts = np.unique(keys, return_counts=True)
        pair_keys.append(unique_keys)
        weights.append(key_counts / distance)
    unique_keys, inverse_indices = np.unique(np.concatenate(pair_keys), return_inverse=True)
    counts = np.bincount(inverse_indices, np.concatenate(weights)).astype(np.float32)
    left_ids, right_ids = np.divmod(unique_keys, vocabulary_size)
    return Cooccurrences(
        word_ids=np.concatenate([left_ids, right_ids]),
        context_ids=np.concatenate([right_ids, left_ids + vocabulary_size]),
        counts=np.tile(counts, 2),
    )


def infer_vectors(fitted_vectors: np.ndarray, pairs: Cooccurrences, vocabulary_size: int) -> np.ndarray:
    """Return vectors [vocabulary_size - k, dim] for the words that follow the k `fitted_vectors` [k, dim].

    A context's vector is the mean of its fitted words, and an inferred vector is the mean of the word's
    contexts. Averaging shrinks norms, so results are rescaled to the mean norm of the rarest fitted tenth.
    """
    fitted_count = len(fitted_vectors)
    center = fitted_vectors.mean(axis=0)
    centered = fitted_vectors - center
    fitted_mask = pairs.word_ids < fitted_count

    word_ids, context_ids, counts = (array[fitted_mask] for array in pairs)
    context_vectors = _compute_group_means(centered, word_ids, context_ids, counts, 2 * vocabulary_size)
    word_ids, context_ids, counts = (array[~fitted_mask] for array in pairs)
    inferred = _compute_group_means(
        context_vectors, context_ids, word_ids - fitted_count, counts, vocabulary_size - fitted_count
    )
    target_norm = np.linalg.norm(centered[-fitted_count // 10 :], axis=1).mean()
    return center + inferred * target_norm / np.linalg.norm(inferred, axis=1, keepdims=True).clip(1e-9)


def _compute_group_means(
    vectors: np.ndarray, rows: np.ndarray, group_ids: np.ndarray, weights: np.ndarray, group_count: int
) -> np.ndarray:
    """Return the weighted means [group_count, dim] of `vectors[rows]` by group. Empty groups get zeros."""
    sums = [
        np.bincount(group_ids, weights * column[rows], group_count).astype(np.float32) for column in vectors.T
    ]
    total_weights = np.bincount(group_ids, weights, group_count).clip(1e-9).astype(np.float32)
    return np.stack(sums, axis=1) / total_weights[:, None]

"""Word features that share information between words with the same suffix or prefix.

The constants here are part of the model format.
"""

from collections.abc import Sequence

import numpy as np

_SUFFIX_LENGTHS = (1, 2, 3)
_PREFIX_LENGTH = 4
_FREQUENCY_BIN_COUNT = 8
_GROUP_PSEUDOCOUNT = 0.5  # Shrinks a group's mean toward zero when its total confidence is low.


def get_feature_dim(vector_dim: int) -> int:
    """Return the number of columns of `compute_word_features` for vectors with `vector_dim` dimensions."""
    return 3 * vector_dim + _FREQUENCY_BIN_COUNT


def compute_word_features(
    words: Sequence[str], vectors: np.ndarray, confidence: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """Return features [n, feature_dim] for `words`, given their `vectors` [n, dim] and corpus `counts` [n].

    The features are: the word's vector, scaled by its `confidence` [n] in [0, 1]; the mean vectors of other
    words with its suffix, and with its prefix; and soft bins of its log count. The vector of a rare word is
    unreliable, but its suffix still indicates its part of speech, and its prefix its meaning.
    """
    weighted_vectors = vectors * confidence[:, None]

    def compute_leave_one_out_means(group_keys: list[str]) -> np.ndarray:
        _, group_ids = np.unique(group_keys, return_inverse=True)
        sums = np.zeros_like(weighted_vectors)
        np.add.at(sums, group_ids, weighted_vectors)
        total_confidence = np.bincount(group_ids, confidence)[group_ids] - confidence + _GROUP_PSEUDOCOUNT
        return (sums[group_ids] - weighted_vectors) / total_confidence[:, None]

    suffix_means = [compute_leave_one_out_means([word[-size:] for word in words]) for size in _SUFFIX_LENGTHS]
    prefix_means = compute_leave_one_out_means([word[:_PREFIX_LENGTH].casefold() for word in words])
    frequency_bins = 2 * np.exp(-((np.log1p(counts)[:, None] - np.arange(_FREQUENCY_BIN_COUNT)) ** 2))
    features = [weighted_vectors, np.sum(suffix_means, axis=0), prefix_means, frequency_bins]
    return np.concatenate(features, axis=1, dtype=np.float32)

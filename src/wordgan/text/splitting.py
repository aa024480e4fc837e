"""The split into training and validation lines."""

import numpy as np


def select_validation_rows(
    hashes: np.ndarray, labels: np.ndarray | None, target_count: float, seed: int
) -> np.ndarray:
    """Return a mask [n] of about `target_count` rows. Rows with equal `hashes` [n] are in the same split.

    The split is stratified by `labels` [n], and every label keeps a training row.
    """
    _, first_rows, group_ids, group_sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.random.default_rng(seed).permutation(len(group_sizes))
    # A large group of duplicates would dominate validation, and be missing from training.
    order = order[group_sizes[order] <= max(target_count / 4, np.median(group_sizes))]
    if labels is not None:
        reserved_groups = group_ids[np.unique(labels, return_index=True)[1]]
        quantiles = _compute_label_quantiles(labels[first_rows[order]])
        priorities = np.where(np.isin(order, reserved_groups), quantiles + 1, quantiles)
        order = order[priorities.argsort(kind="stable")]
    group_count = np.searchsorted(group_sizes[order].cumsum(), target_count, side="right")
    return np.isin(group_ids, order[: max(1, group_count)])


def _compute_label_quantiles(labels: np.ndarray) -> np.ndarray:
    """Return each element's relative position, in (0, 1), among the elements with the same label."""
    return (compute_ranks_within_labels(labels) + 0.5) / np.bincount(labels)[labels]


def compute_ranks_within_labels(labels: np.ndarray) -> np.ndarray:
    """Return for each of `labels` [n] the number of earlier rows with the same label."""
    counts = np.bincount(labels)
    label_starts = np.repeat(counts.cumsum() - counts, counts)
    ranks = np.empty(len(labels), np.int64)
    ranks[labels.argsort(kind="stable")] = np.arange(len(labels)) - label_starts
    return ranks

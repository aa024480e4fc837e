"""Whitening and balanced clustering of word vectors."""

import math

import numpy as np


def whiten_vectors(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return `vectors` [n, dim] centered and decorrelated under `weights` [n], each with norm sqrt(dim).

    Raw word vectors share a few dominant directions, which makes frequent words hard to separate by cosine.
    """
    weights = weights / weights.sum()
    centered = vectors - weights @ vectors
    variances, axes = np.linalg.eigh(centered.T @ (centered * weights[:, None]))
    # A character vocabulary can have fewer entries than dimensions, so some variances are zero.
    whitened = centered @ axes / np.sqrt(variances.clip(0) + 1e-4 * variances.mean() + 1e-12)
    return (whitened / np.sqrt((whitened**2).mean(axis=1, keepdims=True) + 1e-12)).astype(np.float32)


def sort_by_similarity(vectors: np.ndarray, cluster_size: int) -> np.ndarray:
    """Return a permutation of `vectors` [n, dim] in which every `cluster_size` consecutive rows are similar.

    The set is split recursively along its first principal component. Unlike k-means, this gives clusters of
    equal size, which fit in one tensor.
    """
    cluster_count = math.ceil(len(vectors) / cluster_size)
    if cluster_count <= 1:
        return np.arange(len(vectors))
    centered = vectors - vectors.mean(axis=0)
    principal_axis = np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    order = np.argsort(centered @ principal_axis, kind="stable")
    halves = np.split(order, [cluster_count // 2 * cluster_size])
    return np.concatenate([half[sort_by_similarity(vectors[half], cluster_size)] for half in halves])

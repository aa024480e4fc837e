"""A t-SNE projection of the TF-IDF vectors of lines, after latent semantic analysis."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from sklearn.decomposition import TruncatedSVD
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.manifold import TSNE
lazy from sklearn.neighbors import kneighbors_graph
lazy from sklearn.preprocessing import normalize

from wordgan.metrics.tokens import Tokens

_MAX_VOCABULARY_SIZE = 1000
_COMPONENT_COUNT = 24
_NEIGHBOR_COUNT = 20
_ITERATION_COUNT = 500
_MAX_LABEL_COUNT = 14
_MIN_LABEL_LINE_COUNT = 8
_LABEL_SIZE = (0.16, 0.08)  # as fractions of the width and the height


@dataclass(frozen=True)
class SentenceProjection:
    """Lines as points in the unit square."""

    coordinates: np.ndarray  # [line_count, 2]
    label_positions: dict[str, np.ndarray]  # of words whose lines form a cluster


def project_lines(lines: Sequence[Tokens]) -> SentenceProjection:
    """Return a projection of two or more `lines`, in which lines with common tokens are close."""
    vectorizer = TfidfVectorizer(analyzer=list, binary=True, max_features=_MAX_VOCABULARY_SIZE)
    vectors = vectorizer.fit_transform(lines).toarray()
    features = vectors
    if min(vectors.shape) > _COMPONENT_COUNT:
        features = normalize(TruncatedSVD(_COMPONENT_COUNT, random_state=0).fit_transform(vectors))
    neighbor_count = min(_NEIGHBOR_COUNT, len(lines) - 1)
    tsne = TSNE(perplexity=neighbor_count, init="random", max_iter=_ITERATION_COUNT, random_state=0)
    # t-SNE needs two features, and the vocabulary may have one token.
    coordinates = tsne.fit_transform(np.pad(features, [(0, 0), (0, 1)]))
    coordinates = (coordinates - coordinates.min(axis=0)) / np.ptp(coordinates, axis=0).clip(1e-9)
    words = vectorizer.get_feature_names_out()
    return SentenceProjection(coordinates, _position_labels(words, vectors > 0, coordinates, neighbor_count))


def _position_labels(
    words: np.ndarray, has_word: np.ndarray, coordinates: np.ndarray, neighbor_count: int
) -> dict[str, np.ndarray]:
    """Return non-overlapping positions of the most clustered `words`, given `has_word` [lines, words]."""
    # For each line that has a word, the fraction of its neighbors that also have it.
    densities = kneighbors_graph(coordinates, neighbor_count) @ has_word * has_word / neighbor_count
    line_counts = has_word.sum(axis=0)
    excess_densities = densities.sum(axis=0) / line_counts - line_counts / len(coordinates)
    positions: dict[str, np.ndarray] = {}
    for index in np.argsort(-excess_densities):
        if line_counts[index] >= _MIN_LABEL_LINE_COUNT and words[index].isalnum():
            position = coordinates[densities[:, index].argmax()]
            if all((abs(position - taken) > _LABEL_SIZE).any() for taken in positions.values()):
                positions[words[index]] = position
    return dict(list(positions.items())[:_MAX_LABEL_COUNT])

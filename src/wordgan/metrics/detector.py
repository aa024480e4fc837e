"""A classifier two-sample test: how well a new classifier tells the lines from real ones."""

from itertools import pairwise
from typing import Any

import numpy as np
lazy from scipy.stats import rankdata
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import RidgeClassifier
lazy from sklearn.model_selection import StratifiedKFold, cross_val_predict

from wordgan.metrics.comparison import Comparison, LineSet, Measurement, select_available
from wordgan.metrics.judges import SentenceEncoder
from wordgan.metrics.tokens import Tokens

MAX_DETECTOR_LINE_COUNT = 1_500
MIN_DETECTOR_LINE_COUNT = 20
_FOLD_COUNT = 5
_BOUNDARY = ""


class Detector:
    """Cross-validates a linear classifier on the hidden states of `encoder`, or without one on n-grams."""

    def __init__(self, comparison: Comparison, encoder: SentenceEncoder | None) -> None:
        # The baseline is the start of `real_lines` and the target is its end, so they share no line.
        self._target = comparison.real_lines[-count_detector_lines(comparison) :]
        self._encoder = encoder
        if encoder:
            self._target_states = encoder.pool_inner_layers(self._target, comparison.unit)

    def measure_auc(self, comparison: Comparison, lines: LineSet) -> Measurement:
        """Measure "detector-auc" on as many lines as the target has."""
        samples = lines.tokens[: len(self._target)]
        features: Any
        if self._encoder:
            states = self._encoder.pool_inner_layers(samples, comparison.unit)
            features = np.concatenate([self._target_states, states])
            features -= features.mean(axis=0)
            features /= (features.std(axis=0) + 1e-6) * np.sqrt(features.shape[1])
        else:
            features = TfidfVectorizer(analyzer=_list_ngrams).fit_transform([*self._target, *samples])
        is_sample = np.repeat([False, True], [len(self._target), len(samples)])
        folds = StratifiedKFold(_FOLD_COUNT, shuffle=True, random_state=comparison.seed % 2**32)
        scores = cross_val_predict(
            RidgeClassifier(), features, is_sample, cv=folds, method="decision_function"
        )

        def compute_scores(indices: np.ndarray) -> dict[str, float]:
            sample_scores = select_available(scores[is_sample], indices)
            return {"detector-auc": compute_auc(sample_scores, select_available(scores[~is_sample], indices))}

        feature_name = self._encoder.name if self._encoder else "n-grams"
        return Measurement(
            compute_scores, {"detector-auc": {"features": feature_name, "lines": len(samples)}}
        )


def count_detector_lines(comparison: Comparison) -> int:
    """Return the number of lines on each side of the test."""
    return min(MAX_DETECTOR_LINE_COUNT, comparison.line_count, len(comparison.real_lines) // 2)


def compute_auc(positive_scores: np.ndarray, negative_scores: np.ndarray) -> float:
    """Return the probability that a positive's score exceeds a negative's, with ties counted as a half."""
    ranks = rankdata(np.concatenate([positive_scores, negative_scores]))[: len(positive_scores)]
    return float((ranks.mean() - (len(positive_scores) + 1) / 2) / len(negative_scores))


def _list_ngrams(line: Tokens) -> list[str]:
    """Return the unigrams and bigrams of `line`, and one feature for its length."""
    return [*line, *map(" ".join, pairwise((_BOUNDARY, *line, _BOUNDARY))), f"\n{len(line)}"]

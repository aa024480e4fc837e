"""A linear classifier of texts, and the features that it reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
lazy from scipy.special import softmax
lazy from sklearn.feature_extraction.text import HashingVectorizer
lazy from sklearn.linear_model import LogisticRegression

NGRAM_FEATURE_COUNT = 4096
_MAX_ITERATIONS = 200

type Features = Any  # [n, feature_count], as a NumPy array or a SciPy sparse matrix


def compute_ngram_features(texts: Sequence[str]) -> Features:
    """Return the hashed words and word pairs of `texts`, as rows of unit length."""
    vectorizer = HashingVectorizer(
        n_features=NGRAM_FEATURE_COUNT, ngram_range=(1, 2), binary=True, dtype=np.float32
    )
    return vectorizer.transform(texts)


class LabelClassifier(nn.Module):
    """Multinomial logistic regression. It is a module so that its weights are saved with a model's."""

    def __init__(self, feature_count: int, label_count: int) -> None:
        super().__init__()
        self.weight = nn.Buffer(torch.zeros(feature_count, label_count))
        self.bias = nn.Buffer(torch.zeros(label_count))
        # The probability that a row's own label needs. It is negative while the classifier is not to be used.
        self.threshold = nn.Buffer(torch.full([1], -1.0))

    def fit(self, features: Features, labels: np.ndarray, l2_penalty: float) -> None:
        """Fit the weights to `features` and their `labels` [n], among which every label must occur."""
        mean = np.zeros(features.shape[1])
        scale = 1.0
        if isinstance(features, np.ndarray):
            # Sentence vectors lie in a narrow cone, whose width differs between encoders.
            mean = features.mean(axis=0)
            scale = np.linalg.norm(features - mean, axis=1).mean() or 1.0
            features = (features - mean) / scale
        regression = LogisticRegression(alpha=l2_penalty, class_weight="balanced", max_iter=_MAX_ITERATIONS)
        regression.fit(features, labels)
        weight = regression.coef_.T / scale
        # For two labels scikit-learn gives one column, the log-odds of the second.
        columns = slice(-weight.shape[1], None)
        self.weight[:, columns] = torch.from_numpy(weight).float()
        self.bias[columns] = torch.from_numpy(regression.intercept_ - mean @ weight).float()

    def compute_probabilities(self, features: Features) -> np.ndarray:
        """Return the probabilities [n, labels] for `features`."""
        return softmax(features @ self.weight.cpu().numpy() + self.bias.cpu().numpy(), axis=1)

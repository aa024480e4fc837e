"""Measuring whether generated rows improve a classifier."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.stats import t as student_t
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.pipeline import make_pipeline

from wordgan.io.records import Record
from wordgan.text.tokenization import Unit

_CONFIDENCE = 0.95
_L2_PENALTY = 0.05


@dataclass(frozen=True)
class AugmentationEffect:
    """A classifier's accuracy on held-out real rows, without and with the generated rows."""

    held_out_count: int
    real_accuracy: float
    augmented_accuracy: float
    margin: float  # half the width of the 95% confidence interval of the change

    @property
    def change(self) -> float:
        return self.augmented_accuracy - self.real_accuracy

    def __str__(self) -> str:
        if self.change > self.margin:
            conclusion = "The generated rows helped."
        elif self.change < -self.margin:
            conclusion = "The generated rows did not help: they made it worse."
        elif self.change > 0:
            conclusion = "The generated rows did not measurably help: a gain of this size could be chance."
        else:
            conclusion = "The generated rows did not help."
        return (
            f"On {self.held_out_count:,} held-out real rows, a TF-IDF classifier's accuracy went from "
            f"{self.real_accuracy:.1%} to {self.augmented_accuracy:.1%} "
            f"({100 * self.change:+.1f} ± {100 * self.margin:.1f} points, 95% interval). {conclusion}"
        )


def measure_effect(
    real: Sequence[Record], generated: Sequence[Record], held_out: Sequence[Record], unit: Unit
) -> AugmentationEffect:
    """Return the effect of adding `generated` to `real`. The interval is that of a paired t-test."""
    real_correct = _compute_correctness(real, held_out, unit)
    augmented_correct = _compute_correctness([*real, *generated], held_out, unit)
    row_count = len(held_out)
    standard_error = np.std(augmented_correct - real_correct, ddof=1) / math.sqrt(row_count)
    margin = student_t.ppf((1 + _CONFIDENCE) / 2, row_count - 1) * standard_error
    return AugmentationEffect(
        row_count, float(real_correct.mean()), float(augmented_correct.mean()), float(margin)
    )


def _compute_correctness(train: Sequence[Record], test: Sequence[Record], unit: Unit) -> np.ndarray:
    """Fit logistic regression on `train`, and return 1.0 for each row of `test` that it gets right."""
    features = TfidfVectorizer(
        analyzer="char" if unit == "char" else "word", ngram_range=(1, 2), sublinear_tf=True
    )
    classifier = make_pipeline(features, LogisticRegression(alpha=_L2_PENALTY, max_iter=300))
    classifier.fit([record.text for record in train], [record.label for record in train])
    predictions = classifier.predict([record.text for record in test])
    return (predictions == [record.label for record in test]).astype(float)

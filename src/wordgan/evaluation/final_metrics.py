"""The content of scores.json.

A model directory holds no real text. These metrics are computed at the end of training, so that a report
needs only the directory.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from wordgan.analysis.frequencies import Frequencies
from wordgan.metrics.fluency import BigramViolations, shuffle_tokens
from wordgan.metrics.results import Score, Scores
from wordgan.metrics.scores import MetricEvaluator
from wordgan.metrics.tokens import ScoringUnit, tokenize_line
from wordgan.storage.files import create_corrupt_file_error
from wordgan.text.corpus import Corpus
from wordgan.text.tokenization import remove_redaction_markers

FINAL_LINE_COUNT = 1000
_MIN_LINE_COUNT = 20
_MAX_TRAINING_LINE_COUNT = 10_000


@dataclass(frozen=True)
class FinalMetrics:
    """Scores and frequencies of generated and real text. The field names are the keys of scores.json."""

    unit: ScoringUnit
    scores: Scores
    shuffled: Scores  # of real lines with their tokens in random order
    generated: Frequencies
    real: Frequencies
    violation_rate: Score | None = None  # from `BigramViolations`; format 1 has none

    @classmethod
    def from_texts(cls, texts: Sequence[str], evaluator: MetricEvaluator) -> Self:
        """Score the generated `texts`, and the evaluator's real lines after shuffling."""
        comparison = evaluator.comparison
        real_lines = comparison.real_set.tokens
        separator = " " if comparison.unit == "word" else ""
        shuffled_texts = list(map(separator.join, shuffle_tokens(real_lines, random.Random(comparison.seed))))
        scores, shuffled_scores = evaluator.compute_scores(texts, shuffled_texts)
        generated = Frequencies.from_lines([tokenize_line(text, comparison.unit) for text in texts])
        return cls(comparison.unit, scores, shuffled_scores, generated, Frequencies.from_lines(real_lines))

    @classmethod
    def from_dict(cls, content: Any) -> FinalMetrics:
        """Validate the `content` of a scores.json."""
        try:
            return TypeAdapter(cls).validate_python(content)
        except ValidationError as error:
            raise create_corrupt_file_error(Path("scores.json")) from error


def compute_final_metrics(texts: Sequence[str], corpus: Corpus) -> FinalMetrics | None:
    """Score `texts`, which passed the output filters, against the validation split of `corpus`.

    Return None if there are too few distinct texts or validation lines.
    """
    stride = math.ceil(len(corpus.train) / _MAX_TRAINING_LINE_COUNT)
    train = list(
        filter(None, map(remove_redaction_markers, islice(corpus.iterate_texts("train"), 0, None, stride)))
    )
    references = list(filter(None, map(remove_redaction_markers, corpus.iterate_texts("validation"))))
    texts = list(dict.fromkeys(texts))[: len(train)]
    if min(len(texts), len(references)) < _MIN_LINE_COUNT:
        return None
    evaluator = MetricEvaluator.from_texts(references, train, sample_count=len(texts))
    metrics = FinalMetrics.from_texts(texts, evaluator)
    if stride > 1:
        # Against a subset of the corpus, most copies would be missed.
        del metrics.scores.by_name["copies"], metrics.scores.by_name["near-copies"]

    comparison = evaluator.comparison
    violations = BigramViolations(comparison.real_lines)
    rng = random.Random(comparison.seed)
    sample_rate = violations.compute_rate(comparison.select_samples(texts).tokens, rng)
    real_rate = violations.compute_rate(comparison.references, rng)
    if sample_rate is None or real_rate is None:
        return metrics
    return replace(metrics, violation_rate=Score(sample_rate, real_rate))

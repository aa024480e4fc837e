"""The inputs and the output of a metric."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wordgan.errors import WordganError
from wordgan.metrics.results import ScoreParameters
from wordgan.metrics.tokens import ScoringUnit, Tokens, tokenize_line

DEFAULT_LINE_COUNT = 10_000
MAX_REFERENCE_COUNT = 10_000
MIN_LINE_COUNT = 2


class LineSet(NamedTuple):
    """The lines to score."""

    tokens: list[Tokens]  # a random sample of the input, so that any prefix is one too
    first_texts: Sequence[str]  # as many lines from the start of the input, for protocols that need those
    is_real: bool = False  # if true, a metric must not match a line with its own occurrence in the real text


class Measurement(NamedTuple):
    """A metric with its per-line work done, so that it is cheap to recompute on subsets of a `LineSet`."""

    compute: Callable[[np.ndarray], dict[str, float]]  # maps indices of lines to scores by name
    parameters: dict[str, ScoreParameters]  # by a prefix of the score names that they apply to


@dataclass(frozen=True)
class Comparison:
    """The real text that samples are compared with. Tokenized lists are in random order."""

    unit: ScoringUnit
    seed: int
    references: list[Tokens]
    reference_texts: Sequence[str]
    real_lines: list[Tokens]  # all training lines if `has_train`, and otherwise all reference lines
    has_train: bool
    real_set: LineSet  # the baseline, which is scored like the samples

    @classmethod
    def from_texts(
        cls,
        reference: Sequence[str],
        train: Sequence[str] | None,
        *,
        unit: ScoringUnit,
        max_line_count: int,
        seed: int,
    ) -> Self:
        """Tokenize the real text, and select at most `max_line_count` lines of it as the baseline."""
        if train is None:
            references = _sample_lines(reference, "reference", len(reference), unit, seed)
            real_lines = references
        else:
            references = _sample_lines(reference, "reference", MAX_REFERENCE_COUNT, unit, seed)
            real_lines = _sample_lines(train, "training", len(train), unit, seed)
        real_set = LineSet(real_lines[:max_line_count], (train or reference)[:max_line_count], is_real=True)
        has_train = train is not None
        return cls(unit, seed, references[:MAX_REFERENCE_COUNT], reference, real_lines, has_train, real_set)

    @property
    def line_count(self) -> int:
        """The size of every scored `LineSet`."""
        return len(self.real_set.tokens)

    def select_samples(self, texts: Sequence[str]) -> LineSet:
        """Return `line_count` of the generated `texts`."""
        tokens = _sample_lines(texts, "sample", self.line_count, self.unit, self.seed)
        return LineSet(tokens, texts[: self.line_count])


def select_available(values: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Return `values` at those `indices` that it has: a slow metric has values for the first lines only."""
    return values[indices[indices < len(values)]]


def _sample_lines(
    texts: Sequence[str], role: str, max_count: int, unit: ScoringUnit, seed: int
) -> list[Tokens]:
    if len(texts) < MIN_LINE_COUNT:
        raise WordganError(f"Scoring needs at least {MIN_LINE_COUNT} {role} lines, got {len(texts)}.")
    # The role is part of the seed, so that one file in two roles gives two independent samples.
    selected = random.Random(f"{role} {seed}").sample(texts, min(max_count, len(texts)))
    return [tokenize_line(text, unit) for text in selected]

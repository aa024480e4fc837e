"""The statistics of a corpus. They contain none of its text, so a model directory can store them."""

from typing import NotRequired, TypedDict

import numpy as np

from wordgan.text.tokenization import Unit


class LengthSummary(TypedDict):
    """Line lengths in tokens."""

    min: int
    median: float
    mean: float
    max: int


class CorpusSummary(TypedDict):
    """The keys are those of `wordgan inspect --json` and of model.json."""

    texts: int
    distinct_texts: int
    train_lines: int
    validation_lines: int
    left_out: dict[str, int]  # the number of skipped lines, by reason
    unit: Unit
    unit_reason: str
    tokens: int  # in the training lines
    lengths: LengthSummary
    max_length: int
    vocabulary: int  # without the special tokens
    outside_vocabulary: int  # distinct training tokens
    rare_share: float  # the fraction of training tokens that are `UNKNOWN_ID`
    identifiers: dict[str, int]  # the number of distinct redacted strings, by kind
    names_kept_because: str | None
    labels: int
    negative_lines: NotRequired[int]
    added_words: NotRequired[int]


def summarize_lengths(lengths: np.ndarray) -> LengthSummary:
    """Return the summary of the non-empty `lengths` [n]."""
    return {
        "min": int(lengths.min()),
        "median": float(np.median(lengths)),
        "mean": round(float(lengths.mean()), 2),
        "max": int(lengths.max()),
    }

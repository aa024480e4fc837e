"""Correcting the mean length of sampled lines, which min-p changes by removing the unlikely continuations."""

import math
from collections.abc import Callable, Sequence
from itertools import batched
from statistics import fmean

import numpy as np

from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition, TextSampler
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.text.token_lookup import count_words

type SamplerFactory = Callable[[GenerationConfig], TextSampler]

_MAX_ROUND_COUNT = 2
_WORDS_PER_ROUND = 2000
_MIN_LINE_COUNT = 16
_MAX_LINE_COUNT = 128
_MAX_CORPUS_LINES = 10_000
# Lengths are capped at this multiple of the mean. The few longer lines would cost most of the time.
_LENGTH_CAP_FACTOR = 2.5
# The decrease of the log mean length for each unit of bias on the tokens that end lines.
_LENGTH_SENSITIVITY = 0.3
_MAX_BIAS_PER_ROUND = 1.0
_TOLERANCE = 0.04


def calibrate_lengths(
    model: PromptedModel, build_sampler: SamplerFactory, texts: Sequence[str], conditions: Sequence[Condition]
) -> None:
    """Shift the logit bias of the tokens that end lines, towards the mean word count of `texts`.

    `conditions` are those of `texts`.
    """
    word_counts = np.array(
        [count_words(text) for text in texts[:: math.ceil(len(texts) / _MAX_CORPUS_LINES)]]
    )
    max_words = math.ceil(_LENGTH_CAP_FACTOR * word_counts.mean()) + 1
    expected_mean = word_counts.clip(1, max_words).mean()
    line_count = _count_lines_per_round(expected_mean)
    selected = [conditions[row] for row in np.linspace(0, len(conditions) - 1, line_count, dtype=int)]
    ending_probabilities = model.networks.statistics.compute_ending_probabilities(model.prompt_format.end_id)
    for round_number in range(1, _MAX_ROUND_COUNT + 1):
        sampler = build_sampler(GenerationConfig(seed=round_number, max_words=max_words))
        batches = batched(selected, sampler.limits.max_batch_size, strict=False)
        sampled_counts = [
            count_words(text) for batch in batches for text in sampler.sample_batch(batch).texts
        ]
        error = math.log(np.clip(sampled_counts, 1, max_words).mean() / expected_mean)
        if abs(error) <= _TOLERANCE:
            return
        bias = np.clip(error / _LENGTH_SENSITIVITY, -_MAX_BIAS_PER_ROUND, _MAX_BIAS_PER_ROUND)
        # Shrinking steps average the noise of the rounds.
        model.networks.logit_bias.add_(ending_probabilities, alpha=float(bias) / round_number)


def count_calibration_lines(texts: Sequence[str]) -> int:
    """Return the most lines that `calibrate_lengths` samples for a corpus like `texts`."""
    return _MAX_ROUND_COUNT * _count_lines_per_round(fmean(max(count_words(text), 1) for text in texts))


def _count_lines_per_round(mean_length: float) -> int:
    return int(np.clip(_WORDS_PER_ROUND / mean_length, _MIN_LINE_COUNT, _MAX_LINE_COUNT))

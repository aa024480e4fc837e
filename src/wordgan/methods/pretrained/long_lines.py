"""Control of length and repetition for corpora whose lines are several sentences long.

A briefly trained adapter does not learn how far into such a line it is, and min-p makes it copy its own
sentences. Calibrating the length by sampling would take minutes.
"""

import math

import numpy as np
import torch
from scipy.special import ndtri
from torch import Tensor
from torch.nn import functional as F

from wordgan.generation.config import GenerationConfig

MIN_MEAN_LENGTH = 64  # in tokens of the base model

_OVERSHOOT_TOKEN_COUNT = 10  # about what a line takes to finish its sentence
_MAX_LIMIT_FRACTION = 0.9
_CHARS_PER_TOKEN = 4
_MAX_MATCH_LENGTH = 12
_MAX_UNPENALIZED_MATCH_LENGTH = 2  # Names and idioms repeat so many tokens.
_TOKENS_PER_PENALTY = 2


def sample_log_normal(mean: float, maximum: float, quantile: float, rng: np.random.Generator) -> float:
    """Return a sample of the log-normal with this `mean`, clipped at `maximum`, which is its `quantile`.

    For the normal quantile z, the shape s solves log(maximum / mean) = z s - s^2 / 2.
    """
    z = float(ndtri(quantile))
    shape = z - math.sqrt(max(z**2 - 2 * math.log(max(maximum / mean, 1)), 0))
    return min(mean * rng.lognormal(-(shape**2) / 2, shape), maximum)


def clamp_target_lengths(
    lengths: Tensor, config: GenerationConfig, prefix_length: int, max_length: int
) -> Tensor:
    """Return the positions [n] from which lines should end, to have about `lengths` [n] tokens.

    They are within the limits of `config`, and within `max_length` tokens after the prefix.
    """
    limit = min(
        prefix_length + max_length,
        config.max_words or math.inf,
        (config.max_chars or math.inf) / _CHARS_PER_TOKEN,
    )
    positions = lengths.clamp(max=int(_MAX_LIMIT_FRACTION * limit)) - _OVERSHOOT_TOKEN_COUNT
    return positions.clamp(min=max(prefix_length + 1, config.min_chars // _CHARS_PER_TOKEN))


def compute_copy_penalties(history: Tensor, output_count: int) -> Tensor:
    """Return a penalty [rows, output_count] on each token that would extend a repeat within `history`.

    `history` is [rows, steps]. The penalty grows with the number of tokens that already match.
    """
    contexts = F.pad(history, (_MAX_MATCH_LENGTH, 0), value=-1).unfold(1, _MAX_MATCH_LENGTH, 1).flip(2)
    match_lengths = (contexts[:, :-1] == contexts[:, -1:]).cumprod(dim=2).sum(dim=2)
    penalties = (match_lengths - _MAX_UNPENALIZED_MATCH_LENGTH) / _TOKENS_PER_PENALTY
    zeros = torch.zeros(len(history), output_count, device=history.device)
    return zeros.scatter_reduce_(1, history, penalties, "amax")

"""The activations of a recurrent network during generation (Yuan, Suh and Pandey, 2018, section 2.5)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from wordgan.decoding.loop import DecodingSetup
from wordgan.text.vocabulary import EOS_ID

_SATURATION_MARGIN = 0.1
_MIN_STD = 1e-4
_LAG_COUNT = 3  # -1, 0 and 1


@dataclass(frozen=True)
class Activations:
    """GRU activations, each [length, hidden_size]. Row t is the step that generated `tokens[t]`."""

    tokens: list[str]
    reset: np.ndarray
    update: np.ndarray  # 1 keeps the previous state
    hidden: np.ndarray

    def summary(self) -> dict[str, float]:
        """Return the mean of each gate, and the fractions of its values that are saturated."""
        return {
            "update-mean": float(self.update.mean()),
            "update-near-0": float((self.update < _SATURATION_MARGIN).mean()),
            "update-near-1": float((self.update > 1 - _SATURATION_MARGIN).mean()),
            "reset-mean": float(self.reset.mean()),
            "reset-near-binary": float((abs(self.reset - 0.5) > 0.5 - _SATURATION_MARGIN).mean()),
        }


@dataclass(frozen=True)
class Correlation:
    """Cross-correlations of hidden units at lags -1, 0 and 1. Each array is [hidden_size, hidden_size]."""

    products: np.ndarray  # the paper's measure: the sum over lags and steps t of h_i(t + lag) h_j(t)
    matrix: np.ndarray  # the mean of the same products for standardized units, in [-1, 1]

    @classmethod
    def from_hidden_states(cls, hidden: np.ndarray) -> Self:
        """Return the correlations of `hidden` [length, hidden_size]. Constant units get 0 in `matrix`."""
        standardized = (hidden - hidden.mean(axis=0)) / np.maximum(hidden.std(axis=0), _MIN_STD)
        matrix = _sum_lagged_products(standardized) / (_LAG_COUNT * len(hidden))
        return cls(_sum_lagged_products(hidden), matrix)

    def summary(self) -> dict[str, float]:
        """Return the mean absolute off-diagonal value of each array."""
        off_diagonal_mask = ~np.eye(len(self.matrix), dtype=bool)
        return {
            "mean-correlation": float(abs(self.matrix[off_diagonal_mask]).mean()),
            "mean-product": float(abs(self.products[off_diagonal_mask]).mean()),
        }


def record_activations(setup: DecodingSetup, length: int) -> tuple[Tensor, dict[str, np.ndarray]]:
    """Generate one line from `setup`, without EOS. Return its token ids [length] and activations by name.

    Each activation is [length, hidden_size]. A GRU has the fields of `GruGates`, and an LSTM only "hidden".
    """
    decoder, state, token_sampler = setup
    token_ids = [torch.tensor([EOS_ID], device=state[0].device)]
    steps = []
    for _ in range(length):
        gates = decoder.compute_gates(state, token_ids[-1])
        state, outputs = decoder.step(state, token_ids[-1])
        token_ids.append(decoder.sample_tokens(state, outputs, token_sampler, allow_eos=False))
        steps.append({"hidden": state[0]} if gates is None else gates._asdict())
    activations = {name: torch.cat([step[name] for step in steps]).numpy(force=True) for name in steps[0]}
    return torch.cat(token_ids[1:]), activations


def _sum_lagged_products(hidden: np.ndarray) -> np.ndarray:
    lagged_products = hidden[1:].T @ hidden[:-1]
    return hidden.T @ hidden + lagged_products + lagged_products.T

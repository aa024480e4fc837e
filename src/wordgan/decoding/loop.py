"""The decoding loop, for any network that can take one step."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from wordgan.decoding.token_sampler import MinPSampler
from wordgan.networks.cells import GruGates
from wordgan.runtime.kernel_cache import pad_to_bucket_size
from wordgan.text.vocabulary import EOS_ID

type DecoderState = tuple[
    Tensor, ...
]  # Each tensor has one row for each line. The first is the hidden state.

UNCONSTRAINED_ID = -1  # marks a position at which no token is forced


class StepDecoder[Outputs](Protocol):
    def step(self, state: DecoderState, token_ids: Tensor) -> tuple[DecoderState, Outputs]:
        """Read the previous `token_ids` [n]. Return the next state, and the outputs to sample from."""

    def sample_tokens(
        self, state: DecoderState, outputs: Outputs, token_sampler: MinPSampler, allow_eos: bool
    ) -> Tensor:
        """Return the next token [n] of each line, which is never the unknown token."""

    def compute_log_probabilities(self, outputs: Outputs, allow_eos: bool) -> Tensor:
        """Return the network's own log-probabilities [n, vocabulary_size] of the next token."""

    def compute_gates(self, state: DecoderState, token_ids: Tensor) -> GruGates | None:
        """Return the gate activations inside `step`, or None if the cell is not a GRU."""


class DecodingSetup(NamedTuple):
    """All that is needed to decode one batch."""

    decoder: StepDecoder[Any]
    state: DecoderState
    token_sampler: MinPSampler


def decode_tokens(
    setup: DecodingSetup,
    sequence_length: int,
    min_length: int = 0,
    forced_ids: Tensor | None = None,
    on_step: Callable[[int, Tensor, DecoderState, Any], None] | None = None,
) -> Tensor:
    """Return EOS-padded ids [n, sequence_length]. A line that has not ended by then has no EOS.

    No line ends before it has `min_length` tokens. `forced_ids` [n, any] holds the token that each line must
    have at its first positions, or `UNCONSTRAINED_ID`. `on_step` gets each position, the indices [m] of the
    unfinished lines, and a state and outputs whose first m rows are theirs.
    """
    decoder, state, token_sampler = setup
    line_count = len(state[0])
    device = state[0].device
    sequences = torch.full((line_count, sequence_length), EOS_ID, device=device)
    active_rows = torch.arange(line_count, device=device)
    token_ids = torch.full((line_count,), EOS_ID, device=device)  # EOS is also the start token.
    for position in range(sequence_length):
        state, outputs = decoder.step(state, token_ids)
        if on_step:
            on_step(position, active_rows, state, outputs)
        token_ids = decoder.sample_tokens(state, outputs, token_sampler, allow_eos=position >= min_length)
        token_ids = token_ids[: len(active_rows)]
        if forced_ids is not None and position < forced_ids.shape[1]:
            forced = forced_ids[active_rows, position]
            token_ids = token_ids.where(forced == UNCONSTRAINED_ID, forced)
        sequences[active_rows, position] = token_ids
        unfinished = (token_ids != EOS_ID).nonzero()[:, 0]
        if not len(unfinished):
            break
        active_rows = active_rows[unfinished]
        padded_indices = pad_to_bucket_size(unfinished)
        token_ids = token_ids[padded_indices]
        state = select_state_rows(state, padded_indices)
    return sequences


def select_state_rows(state: DecoderState, indices: Tensor) -> DecoderState:
    return tuple(tensor.index_select(0, indices) for tensor in state)

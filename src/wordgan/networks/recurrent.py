"""A recurrent generator and critics over token vectors: one-hot rows or word vectors.

Sequences are time-major, [length, n, ...]. A `position_mask` [length, n] selects m positions, which results
list in row-major order. A mask on the CPU avoids a synchronization with the GPU.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.networks.cells import Cell, CellKind, CellState, GruGates
from wordgan.runtime.transfers import copy_to_device

CriticKind = Literal["forward", "bidirectional", "mended", "product"]
TensorFunction = Callable[[Tensor], Tensor]
GeneratorStep = Callable[[CellState, Tensor], tuple[CellState, Tensor]]

_INIT_SCALE = 0.1


def select_positions(sequences: Tensor, position_mask: Tensor) -> Tensor:
    """Return `sequences[position_mask]`, [m, ...]. The mask may be on another device."""
    indices = copy_to_device(position_mask.flatten().nonzero()[:, 0], sequences.device)
    return sequences.flatten(0, 1).index_select(0, indices)


class TokenRepresentation(nn.Module):
    """Converts between tokens and vectors [..., dim]: one-hot rows if `embedding_dim` is None."""

    vectors: Tensor  # [vocabulary_size, embedding_dim], with no columns if one-hot
    logit_bias: Tensor  # [vocabulary_size]

    def __init__(self, vocabulary_size: int, embedding_dim: int | None) -> None:
        super().__init__()
        self.is_one_hot = embedding_dim is None
        self.dim = embedding_dim or vocabulary_size
        self.register_buffer("vectors", torch.zeros(vocabulary_size, embedding_dim or 0))
        self.register_buffer("logit_bias", torch.zeros(vocabulary_size))

    def forward(self, token_ids: Tensor) -> Tensor:
        """Return the vectors [..., dim] of `token_ids` [...]."""
        return F.one_hot(token_ids, self.dim).float() if self.is_one_hot else self.vectors[token_ids]

    def compute_logits(self, outputs: Tensor) -> Tensor:
        """Return logits [..., vocabulary_size] for generator `outputs` [..., dim].

        With word vectors and no `logit_bias`, the largest logit is that of the nearest word by cosine.
        """
        if self.is_one_hot:
            return outputs + self.logit_bias
        return F.linear(outputs, F.normalize(self.vectors, dim=1)) + self.logit_bias

    def compute_expected_vectors(self, probabilities: Tensor) -> Tensor:
        """Return the expected token vectors [..., dim] under `probabilities` [..., vocabulary_size]."""
        return probabilities if self.is_one_hot else (probabilities @ self.vectors).float()


class ProjectedCell(Cell):
    """A cell whose inputs first pass through a linear projection from `input_size` to `hidden_size`."""

    def __init__(self, kind: CellKind, input_size: int, hidden_size: int) -> None:
        super().__init__(kind, hidden_size, hidden_size)
        weight = torch.empty(hidden_size, input_size).uniform_(-_INIT_SCALE, _INIT_SCALE)
        self.input_projection = nn.Parameter(weight)

    def build_input_projection(self) -> TensorFunction:
        """Return a function from token vectors [..., input_size] to the first argument of `step`.

        It multiplies the two weight matrices once, so call this once per forward pass.
        """
        weight = self.input_to_gates.weight @ self.input_projection
        return lambda vectors: F.linear(vectors, weight, self.input_to_gates.bias).float()

    def compute_prefix_states(
        self, sequences: Tensor, position_mask: Tensor, project_input: TensorFunction
    ) -> CellState:
        """Return the state [m, hidden_size] before each selected position, starting from zeros."""
        initial_state = self.create_state(sequences.new_zeros(sequences.shape[1], self.hidden_size))
        states = self.unroll(project_input(sequences[:-1]), initial_state)
        return tuple(select_positions(tensor, position_mask) for tensor in states)


class StepGenerator(nn.Module, ABC):
    """An RNN whose initial state is `noise` [n, hidden_size]. Each output predicts the next token vector."""

    @abstractmethod
    def create_state(self, noise: Tensor) -> CellState:
        """Return the initial state."""

    @abstractmethod
    def build_step(self) -> GeneratorStep:
        """Return a function from a state and token vectors [n, dim] to the next state and outputs."""

    def compute_gates(self, state: CellState, vectors: Tensor) -> GruGates | None:
        """Return the gates of one step, or None if the network is not a GRU."""
        return None

    def forward_teacher_forced(self, inputs: Tensor, noise: Tensor, position_mask: Tensor) -> Tensor:
        """Return the outputs [m, dim] at the selected positions.

        `inputs` [length, n, dim] holds the vector of the previous token at every position.
        """
        run_step = self.build_step()
        state = self.create_state(noise)
        step_outputs = []
        for vectors in inputs.unbind():
            state, outputs = run_step(state, vectors)
            step_outputs.append(outputs)
        return select_positions(torch.stack(step_outputs), position_mask)

    def forward_free_running(
        self, start_vectors: Tensor, noise: Tensor, length: int, to_token_vectors: TensorFunction
    ) -> Tensor:
        """Return token vectors [length, n, dim], feeding each back as the next input.

        `start_vectors` [n, dim] is the first input. `to_token_vectors` converts each output [n, dim].
        """
        run_step = self.build_step()
        state = self.create_state(noise)
        vectors = [start_vectors]
        for _ in range(length):
            state, outputs = run_step(state, vectors[-1])
            vectors.append(to_token_vectors(outputs))
        return torch.stack(vectors[1:])


class RecurrentGenerator(StepGenerator):
    """A GRU or an LSTM with a linear output layer."""

    def __init__(self, kind: CellKind, dim: int, hidden_size: int) -> None:
        super().__init__()
        self.cell = ProjectedCell(kind, dim, hidden_size)
        self.output = _build_output_layer(kind, hidden_size, dim)

    def create_state(self, noise: Tensor) -> CellState:
        return self.cell.create_state(noise)

    def build_step(self) -> GeneratorStep:
        project_input = self.cell.build_input_projection()

        def run_step(state: CellState, vectors: Tensor) -> tuple[CellState, Tensor]:
            state = self.cell.step(project_input(vectors), state)
            return state, self.output(state[0]).float()

        return run_step

    def compute_gates(self, state: CellState, vectors: Tensor) -> GruGates | None:
        cell = self.cell
        if cell.kind == "lstm":
            return None
        input_projection = cell.build_input_projection()(vectors)
        return cell.compute_gates(input_projection, cell.project_hidden(state), state[0])

    def forward_teacher_forced(self, inputs: Tensor, noise: Tensor, position_mask: Tensor) -> Tensor:
        # Both projections cover all positions in one product.
        project_input = self.cell.build_input_projection()
        hidden = self.cell.unroll(project_input(inputs), self.create_state(noise))[0]
        return self.output(select_positions(hidden[1:], position_mask)).float()


class PrefixCritic(nn.Module, ABC):
    """A critic that can score all prefixes of a sequence in one pass."""

    @abstractmethod
    def build_prefix_scorer(self, sequences: Tensor, position_mask: Tensor) -> TensorFunction:
        """Return a function that scores token vectors as continuations of `sequences` [length, n, dim].

        It maps k stacked batches [k * m, dim] to scores [k * m]. Row i of each batch replaces the token at
        the i-th selected position, and ends the prefix.
        """

    def forward(self, samples: Tensor, all_prefixes: bool = False) -> Tensor:
        """Return scores [n, prefix_count] of `samples` [n, length, dim]: of all prefixes or the longest."""
        sequences = samples.transpose(0, 1)
        position_mask = torch.full(sequences.shape[:2], all_prefixes)
        position_mask[-1] = True
        score_prefixes = self.build_prefix_scorer(sequences, position_mask)
        return score_prefixes(select_positions(sequences, position_mask)).view(-1, len(samples)).T


class RecurrentCritic(PrefixCritic):
    """Scores a prefix by its final state.

    The kind "bidirectional" adds a cell that reads each prefix in reverse. That cell sees the last token
    first and must remember it over the whole prefix, although it is the only generated token under teacher
    forcing. The kind "mended" reverses only the earlier tokens, and reads the last token last.
    """

    def __init__(self, cell_kind: CellKind, dim: int, hidden_size: int, kind: CriticKind) -> None:
        super().__init__()
        self.kind = kind
        self.forward_cell = ProjectedCell(cell_kind, dim, hidden_size)
        self.backward_cell = None if kind == "forward" else ProjectedCell(cell_kind, dim, hidden_size)
        self.output = _build_output_layer(cell_kind, hidden_size if kind == "forward" else 2 * hidden_size, 1)

    def build_prefix_scorer(self, sequences: Tensor, position_mask: Tensor) -> TensorFunction:
        project_input = self.forward_cell.build_input_projection()
        prefix_states = self.forward_cell.compute_prefix_states(sequences, position_mask, project_input)
        encoders = [_build_final_step(self.forward_cell, project_input, prefix_states)]
        if self.backward_cell is not None:
            encoders.append(self._build_backward_encoder(self.backward_cell, sequences, position_mask))
        position_count = int(position_mask.sum())

        def score_prefixes(last_vectors: Tensor) -> Tensor:
            last_vectors = last_vectors.unflatten(0, (-1, position_count))
            states = torch.cat([encode(last_vectors) for encode in encoders], dim=-1)
            return (states * self.output.weight).sum(dim=-1).flatten() + self.output.bias

        return score_prefixes

    def _build_backward_encoder(
        self, cell: ProjectedCell, sequences: Tensor, position_mask: Tensor
    ) -> TensorFunction:
        """Return a function from last tokens [k, m, dim] to final backward states [k, m, hidden_size]."""
        project_input = cell.build_input_projection()
        input_projections = project_input(sequences).flatten(0, 1)
        positions, rows = copy_to_device(position_mask.nonzero(), sequences.device).unbind(dim=1)
        zero_state = cell.create_state(sequences.new_zeros(len(rows), cell.hidden_size))

        def unroll_reversed(state: CellState) -> CellState:
            # Prefixes are sorted by length, so after each step the finished ones are the leading rows.
            final_states = []
            start = 0
            for distance, count in enumerate(position_mask.sum(dim=1).tolist()):
                if distance > 0:
                    flat_indices = (positions[start:] - distance) * sequences.shape[1] + rows[start:]
                    state = cell.step(F.embedding(flat_indices, input_projections), state)
                splits = [tensor.split([count, tensor.shape[-2] - count], dim=-2) for tensor in state]
                final_states.append([finished for finished, _ in splits])
                state = tuple(unfinished for _, unfinished in splits)
                start += count
            return tuple(torch.cat(tensors, dim=-2) for tensors in zip(*final_states, strict=True))

        if self.kind == "mended":
            return _build_final_step(cell, project_input, unroll_reversed(zero_state))
        return lambda last_vectors: unroll_reversed(cell.step(project_input(last_vectors), zero_state))[0]


class ProductCritic(PrefixCritic):
    """Scores a prefix by the dot product of its last token with a projection of the preceding state.

    The score is linear in the token, so its gradient points toward all higher-scoring tokens at once.
    """

    def __init__(self, cell_kind: CellKind, dim: int, hidden_size: int) -> None:
        super().__init__()
        self.forward_cell = ProjectedCell(cell_kind, dim, hidden_size)
        self.projection = nn.Linear(hidden_size, dim)
        with torch.no_grad():
            self.projection.weight.mul_(_INIT_SCALE)

    def build_prefix_scorer(self, sequences: Tensor, position_mask: Tensor) -> TensorFunction:
        project_input = self.forward_cell.build_input_projection()
        hidden = self.forward_cell.compute_prefix_states(sequences, position_mask, project_input)[0]
        weights = self.projection(hidden).float()
        return lambda vectors: compute_linear_scores(vectors, weights)


def compute_linear_scores(vectors: Tensor, weights: Tensor) -> Tensor:
    """Return the dot products [k * m] of k stacked batches `vectors` [k * m, dim] with `weights` [m, dim]."""
    return (vectors.unflatten(0, (-1, len(weights))) * weights).sum(dim=-1).flatten()


def _build_output_layer(kind: CellKind, input_size: int, output_size: int) -> nn.Linear:
    layer = nn.Linear(input_size, output_size)
    if kind == "press-gru":
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -_INIT_SCALE, _INIT_SCALE)
    return layer


def _build_final_step(cell: Cell, project_input: TensorFunction, state: CellState) -> TensorFunction:
    """Return a function from token vectors to the hidden state that follows `state`."""
    hidden_projection = cell.project_hidden(state)
    return lambda vectors: cell.update_state(project_input(vectors), hidden_projection, state)[0]

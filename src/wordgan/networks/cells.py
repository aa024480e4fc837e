"""GRU and LSTM cells built from basic tensor operations.

`nn.GRU` and `nn.LSTM` expose neither their gates nor the intermediate cell states. On a GPU they use
cuDNN, which lacks the second derivative that a gradient penalty needs.

"gru" and "lstm" have PyTorch's formulas, weight layout and initial weights. "press-gru" has those of the
TensorFlow GRU that Press et al. (2017) use, which applies the reset gate before the hidden projection.
"""

import math
from typing import Literal, NamedTuple

import torch
from torch import Tensor, nn

CellKind = Literal["gru", "lstm", "press-gru"]
CellState = tuple[Tensor, ...]  # (hidden,) for a GRU, (hidden, cell_state) for an LSTM

_MEMORY_BIAS = 5  # A unit then keeps over 99% of its state at each step.


class GruGates(NamedTuple):
    """The activations of one GRU step, each [..., hidden_size]. An `update` of 1 keeps the previous state."""

    reset: Tensor
    update: Tensor
    hidden: Tensor


def compute_gru_gates(input_projection: Tensor, hidden_projection: Tensor, hidden: Tensor) -> GruGates:
    """Return the gates and next state, from both projections [..., 3 * hidden_size] and the state."""
    sizes = [2 * hidden.shape[-1], hidden.shape[-1]]
    input_gates, input_candidate = input_projection.split(sizes, dim=-1)
    hidden_gates, hidden_candidate = hidden_projection.split(sizes, dim=-1)
    reset, update = (input_gates + hidden_gates).sigmoid().chunk(2, dim=-1)
    candidate = torch.addcmul(input_candidate, reset, hidden_candidate).tanh()
    return GruGates(reset, update, torch.addcmul(candidate, update, hidden - candidate))


class Cell(nn.Module):
    """A GRU or LSTM cell whose input projection, hidden projection and state update are separate calls.

    This lets a caller evaluate many inputs against one state with a single hidden projection.
    """

    def __init__(self, kind: CellKind, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.kind = kind
        self.hidden_size = hidden_size
        gate_count = 4 if kind == "lstm" else 3
        self.input_to_gates = nn.Linear(input_size, gate_count * hidden_size)
        if kind == "press-gru":
            self.hidden_to_gates = nn.Linear(hidden_size, 2 * hidden_size, bias=False)
            self.hidden_to_candidate = nn.Linear(hidden_size, hidden_size, bias=False)
            self._initialize_press_weights()
        else:
            self.hidden_to_gates = nn.Linear(hidden_size, gate_count * hidden_size)

    def create_state(self, values: Tensor) -> CellState:
        """Return a state in which every tensor is `values` [..., hidden_size]."""
        return (values, values) if self.kind == "lstm" else (values,)

    def project_hidden(self, state: CellState) -> Tensor:
        """Return the hidden state's contribution to the gates, [..., gate_count * hidden_size]."""
        return self.hidden_to_gates(state[0]).float()

    def compute_gates(self, input_projection: Tensor, hidden_projection: Tensor, hidden: Tensor) -> GruGates:
        """Return a GRU's gates and next state, given the outputs of `input_to_gates` and `project_hidden`."""
        if self.kind == "gru":
            return compute_gru_gates(input_projection, hidden_projection, hidden)
        input_gates, input_candidate = input_projection.split(2 * self.hidden_size, dim=-1)
        reset, update = (input_gates + hidden_projection).sigmoid().chunk(2, dim=-1)
        candidate = (input_candidate + self.hidden_to_candidate(reset * hidden)).tanh()
        return GruGates(reset, update, torch.addcmul(candidate, update, hidden - candidate))

    def update_state(
        self, input_projection: Tensor, hidden_projection: Tensor, state: CellState
    ) -> CellState:
        """Return the next state, given the outputs of `input_to_gates` and `project_hidden`."""
        if self.kind != "lstm":
            return (self.compute_gates(input_projection, hidden_projection, state[0]).hidden,)
        input_gate, forget_gate, candidate, output_gate = (input_projection + hidden_projection).chunk(4, -1)
        cell_state = torch.addcmul(forget_gate.sigmoid() * state[1], input_gate.sigmoid(), candidate.tanh())
        return output_gate.sigmoid() * cell_state.tanh(), cell_state

    def step(self, input_projection: Tensor, state: CellState) -> CellState:
        """Return the next state, given the output of `input_to_gates`."""
        return self.update_state(input_projection, self.project_hidden(state), state)

    def unroll(self, input_projections: Tensor, initial_state: CellState) -> CellState:
        """Return `initial_state` and the state after each of `input_projections` [length, n, ...].

        Each tensor of the result is [length + 1, n, hidden_size].
        """
        states = [initial_state]
        for input_projection in input_projections.unbind():
            states.append(self.step(input_projection, states[-1]))
        return tuple(map(torch.stack, zip(*states, strict=True)))

    @torch.no_grad()
    def initialize_memory_units(self, unit_count: int) -> None:
        """Raise the bias of the update gate, or an LSTM's forget gate, in the first `unit_count` units."""
        self.input_to_gates.bias[self.hidden_size : self.hidden_size + unit_count] += _MEMORY_BIAS

    @torch.no_grad()
    def _initialize_press_weights(self) -> None:
        """Set the gate biases to 1, and sample Glorot weights over the concatenated input and state."""
        gate_size = 2 * self.hidden_size
        fan_in = self.input_to_gates.in_features + self.hidden_size
        input_weights = self.input_to_gates.weight.split(gate_size)
        for weight in (*input_weights, self.hidden_to_gates.weight, self.hidden_to_candidate.weight):
            bound = math.sqrt(6 / (fan_in + len(weight)))
            weight.uniform_(-bound, bound)
        self.input_to_gates.bias.zero_()[:gate_size] = 1

import math

import pytest
import torch
from torch import nn

from wordgan.networks.cells import Cell, compute_gru_gates


def build_reference_layer(cell):
    """Return PyTorch's GRU or LSTM layer with the weights of `cell`."""
    layer = {"gru": nn.GRU, "lstm": nn.LSTM}[cell.kind](3, 5)
    weights = [cell.input_to_gates.weight, cell.hidden_to_gates.weight]
    biases = [cell.input_to_gates.bias, cell.hidden_to_gates.bias]
    layer.load_state_dict(dict(zip(layer.state_dict(), weights + biases, strict=True)))
    return layer


@pytest.mark.parametrize("kind", ["gru", "lstm"])
def test_cell_matches_pytorch_layer(kind):
    torch.manual_seed(0)
    cell = Cell(kind, 3, 5)
    inputs = torch.randn(6, 2, 3)
    noise = 10 * torch.randn(2, 5)
    initial_state = noise[None] if kind == "gru" else (noise[None], noise[None])
    expected, _ = build_reference_layer(cell)(inputs, initial_state)
    states = cell.unroll(cell.input_to_gates(inputs), cell.create_state(noise))
    assert torch.allclose(states[0][1:], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("input_projection", "expected"),
    [
        ([-30.0, 30.0, 0.0], {"reset": 0, "update": 1, "hidden": 0.5}),
        ([30.0, -30.0, 0.0], {"reset": 1, "update": 0, "hidden": math.tanh(1)}),
    ],
)
def test_gru_gates_have_expected_values_when_saturated(input_projection, expected):
    gates = compute_gru_gates(torch.tensor([input_projection]), torch.ones(1, 3), torch.tensor([[0.5]]))
    assert {name: gate.item() for name, gate in gates._asdict().items()} == pytest.approx(expected)


def test_press_gru_applies_the_reset_gate_before_the_hidden_projection():
    cell = Cell("press-gru", 1, 2)
    with torch.no_grad():
        cell.hidden_to_gates.weight.zero_()
        cell.hidden_to_candidate.weight.fill_(1)
    # Only the first unit's reset gate is open, and both update gates take the candidate.
    input_projection = torch.tensor([[30.0, -30.0, -30.0, -30.0, 0.0, 0.0]])
    (hidden,) = cell.step(input_projection, (torch.tensor([[0.5, 2.0]]),))
    assert hidden[0].tolist() == pytest.approx([math.tanh(0.5)] * 2)


def test_press_gru_retains_initial_noise_longer_than_pytorch_gru():
    def compute_final_std(kind):
        torch.manual_seed(0)
        cell = Cell(kind, 1, 128)
        states = cell.unroll(cell.input_to_gates(torch.zeros(32, 16, 1)), (10 * torch.randn(16, 128),))
        return states[0][-1].std(dim=0).mean()

    assert compute_final_std("press-gru") > 10 * compute_final_std("gru")

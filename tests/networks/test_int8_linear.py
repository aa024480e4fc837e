import pytest
import torch
from torch.nn import functional as F

from wordgan.networks.int8_linear import build_linear


@pytest.mark.parametrize("row_count", [1, 9, 300])
@pytest.mark.parametrize("input_scale", [1e-3, 50])
def test_outputs_approximate_float32_at_any_scale(row_count, input_scale):
    torch.manual_seed(0)
    weight = torch.randn(40, 128) * torch.logspace(-2, 2, 40)[:, None]
    inputs = input_scale * torch.randn(row_count, 128)
    errors = build_linear(weight, None, allow_int8=True)(inputs) - F.linear(inputs, weight)
    assert (errors / weight.norm(dim=1)).abs().max() < 0.08 * input_scale


def test_extreme_inputs_and_weights_do_not_saturate():
    outputs = build_linear(torch.ones(2, 128), None, allow_int8=True)(torch.ones(3, 128))
    assert torch.allclose(outputs, torch.full((3, 2), 128.0))


def test_zero_inputs_and_zero_weights_give_the_bias():
    bias = torch.tensor([2.0, -torch.inf])
    outputs = build_linear(torch.zeros(2, 128), bias, allow_int8=True)(torch.zeros(3, 128))
    assert torch.equal(outputs, bias.expand(3, 2))

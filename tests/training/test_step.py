import math

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from wordgan.training.stage import Stage, Update
from wordgan.training.step import run_training_step

CPU = torch.device("cpu")


def build_stage(weight, compute_loss, fused=True, **kwargs):
    optimizer = torch.optim.SGD([weight], 1.0, fused=fused)
    return Stage(
        [Update("test", optimizer, int, lambda iteration: {"loss": compute_loss(iteration)}, **kwargs)]
    )


@pytest.mark.parametrize(("gradient", "expected"), [(0.5, -0.25), (8.0, -1.0)])
def test_gradient_is_clipped_only_above_max_norm(gradient, expected):
    weight = nn.Parameter(torch.zeros(()))
    run_training_step(build_stage(weight, lambda _: gradient * weight, max_gradient_norm=2.0), 0, 0.5, CPU)
    assert weight.item() == pytest.approx(expected)


@pytest.mark.parametrize("fused", [True, False])
def test_non_finite_gradient_in_any_repeat_skips_the_step_and_makes_the_loss_nan(fused):
    weight = nn.Parameter(torch.zeros(()))
    # The square root of 0 is finite, and its gradient is not.
    stage = build_stage(weight, lambda iteration: (weight + iteration).sqrt(), fused, repeats=2)
    assert math.isnan(run_training_step(stage, 0, 1.0, CPU)["test/loss"])
    assert weight == 0


def test_step_with_fused_optimizer_reads_no_tensor_on_the_host():
    operations = []

    class OperationRecorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            operations.append(function)
            return function(*args, **(kwargs or {}))

    weight = nn.Parameter(torch.zeros(()))
    stage = build_stage(weight, lambda _: 3 * weight, max_gradient_norm=1.0)
    with OperationRecorder():
        run_training_step(stage, 0, 1.0, CPU)
        assert torch.ops.aten._local_scalar_dense.default not in operations
        assert weight.item() == pytest.approx(-1)
        assert torch.ops.aten._local_scalar_dense.default in operations

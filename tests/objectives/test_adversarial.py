import math

import pytest
import torch
from torch import nn

from wordgan.objectives.adversarial import (
    CrossEntropy,
    Relativistic,
    WassersteinClipped,
    WassersteinGradientPenalty,
)

REAL = torch.ones(5, 2, 2)
FAKE = torch.zeros(5, 2, 2)


def build_linear_critic(*weights):
    layer = nn.Linear(4, 1, bias=False)
    layer.weight.data = torch.tensor([weights])
    return nn.Sequential(nn.Flatten(), layer, nn.Flatten(0))


def softplus(x):
    return math.log1p(math.exp(x))


@pytest.mark.parametrize(
    ("objective", "critic_loss", "generator_loss"),
    [
        (CrossEntropy(), softplus(-1) + softplus(0), softplus(0)),
        (WassersteinClipped(0.01), -1, 0),
        (WassersteinGradientPenalty(10), -1 + 10 * (3 - 1) ** 2, 0),
        (Relativistic(0.5), softplus(-1) + 0.5 * 3**2, softplus(1)),
    ],
)
def test_losses_match_closed_form_for_linear_critic(objective, critic_loss, generator_loss):
    critic = build_linear_critic(1.0, 2.0, 0.0, -2.0)  # Gradient norm 3, D(REAL) = 1, D(FAKE) = 0.
    assert objective.critic_loss(critic, REAL, FAKE)["loss"].item() == pytest.approx(critic_loss)
    assert objective.generator_loss(critic, REAL, FAKE)["loss"].item() == pytest.approx(generator_loss)


def test_gradient_penalty_backpropagates_to_critic_weights():
    critic = build_linear_critic(3.0, 0.0, 0.0, 0.0)
    WassersteinGradientPenalty(10).critic_loss(critic, REAL, FAKE)["penalty"].backward()
    assert critic[1].weight.grad[0].tolist() == pytest.approx([2 * 10 * (3 - 1), 0, 0, 0])


def test_gradient_penalty_has_finite_gradient_for_constant_critic():
    critic = build_linear_critic(0.0, 0.0, 0.0, 0.0)
    WassersteinGradientPenalty(10).critic_loss(critic, REAL, FAKE)["loss"].backward()
    assert critic[1].weight.grad.isfinite().all()


def test_constrain_clips_critic_weights():
    critic = build_linear_critic(1.0, 0.25, 0.0, -2.0).requires_grad_(False)
    WassersteinClipped(0.5).constrain(critic)
    assert critic[1].weight[0].tolist() == [0.5, 0.25, 0, -0.5]

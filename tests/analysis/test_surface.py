import numpy as np
import pytest
import torch
from torch import nn

from wordgan.analysis.surface import compute_loss_surface, compute_roughness, sample_direction
from wordgan.training.adversarial import AdversarialTask


class QuadraticTask(AdversarialTask):
    """A task whose loss is a random number plus a quadratic penalty around the critic's initial weights."""

    def __init__(self):
        self.generator = nn.Linear(3, 3)
        self.critic = nn.Linear(3, 3)
        self.initial_weight = self.critic.weight.detach().clone()

    def sample_batch(self, generator, batch_size):
        return torch.rand(())

    def compute_critic_losses(self, batch):
        penalty = (self.critic.weight - self.initial_weight).square().sum()
        return {"loss": batch + penalty, "penalty": penalty, "unpenalised": batch}

    compute_generator_losses = compute_critic_losses


def test_surface_of_quadratic_loss_is_quadratic_with_constant_noise():
    offsets = np.linspace(-1, 1, 5)
    surface = compute_loss_surface(QuadraticTask(), offsets, batch_size=2, filter_normalized=False, seed=0)
    assert np.ptp(surface.without_penalty) == 0
    penalty = surface.loss - surface.without_penalty
    assert penalty[2, 2] == 0
    assert [penalty[0, 2], penalty[2, 4]] == pytest.approx([4 * penalty[1, 2], 4 * penalty[2, 3]], rel=1e-4)
    assert penalty[0, 2] != pytest.approx(penalty[2, 0])


def test_filter_normalized_direction_has_row_norms_of_weights():
    weights = torch.randn(4, 2, 3) * torch.arange(4)[:, None, None]
    direction = sample_direction(weights, filter_normalized=True)
    assert torch.allclose(direction.flatten(1).norm(dim=1), weights.flatten(1).norm(dim=1))


def test_filter_normalized_direction_is_zero_for_bias():
    assert not sample_direction(torch.ones(4), filter_normalized=True).any()


def test_roughness_is_zero_for_monotonic_grid_and_one_for_noise():
    assert compute_roughness(np.exp(np.arange(400.0).reshape(20, 20))) == pytest.approx(0, abs=1e-9)
    assert compute_roughness(np.random.default_rng(0).normal(size=(60, 60))) == pytest.approx(1, abs=0.05)

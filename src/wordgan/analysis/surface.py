"""The critic's loss on a 2-D slice of a GAN's parameter space (Goodfellow et al., 2015; Li et al., 2018)."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor

from wordgan.runtime.devices import fork_rng
from wordgan.training.adversarial import AdversarialTask

_NOISE_ROUGHNESS = 7 / 12  # E |a - 2b + c| for independent a, b and c that are uniform in [0, 1]


@dataclass(frozen=True)
class LossSurface:
    """`loss[i, j]` is the critic's loss at weights + offsets[i] * direction_1 + offsets[j] * direction_2."""

    offsets: np.ndarray
    loss: np.ndarray
    without_penalty: np.ndarray | None  # None if the objective has no penalty

    def by_name(self) -> dict[str, np.ndarray]:
        """Return the grids of losses by their display names."""
        if self.without_penalty is None:
            return {"loss": self.loss}
        return {"with penalty": self.loss, "without penalty": self.without_penalty}

    def summary(self) -> dict[str, float]:
        """Return the roughness of each grid."""
        return {f"roughness, {name}": compute_roughness(grid) for name, grid in self.by_name().items()}


def compute_loss_surface(
    task: AdversarialTask[Any], offsets: np.ndarray, batch_size: int, filter_normalized: bool, seed: int
) -> LossSurface:
    """Return the critic's loss at every pair of `offsets`, with the same real lines and noise at each.

    This overwrites the parameters of both networks, so `task` must belong to a copy of the model.
    """
    parameters = [*task.generator.train().parameters(), *task.critic.train().parameters()]
    centers = [parameter.detach().clone() for parameter in parameters]
    device = parameters[0].device
    with fork_rng(seed, device):
        x_directions = [sample_direction(center, filter_normalized) for center in centers]
        y_directions = [sample_direction(center, filter_normalized) for center in centers]

    point_losses = []
    for x_offset, y_offset in product(offsets.tolist(), repeat=2):
        with fork_rng(seed + 1, device):
            with torch.no_grad():
                for parameter, center, x, y in zip(
                    parameters, centers, x_directions, y_directions, strict=True
                ):
                    torch.add(center, x, alpha=x_offset, out=parameter).add_(y, alpha=y_offset)
                batch = task.sample_batch(task.generator, batch_size)
            critic_losses = task.compute_critic_losses(batch)  # A gradient penalty needs autograd.
        point_losses.append({name: value.item() for name, value in critic_losses.items()})

    grids = {
        name: np.reshape([losses[name] for losses in point_losses], (len(offsets), -1))
        for name in point_losses[0]
    }
    # Subtracting the penalty from the loss would lose all precision where the penalty is very large.
    return LossSurface(offsets, grids["loss"], grids.get("unpenalised"))


def sample_direction(weights: Tensor, filter_normalized: bool) -> Tensor:
    """Return a standard normal direction with the shape of `weights`.

    If `filter_normalized` is true, each row is scaled to the norm of that row of `weights`, and the direction
    of a bias is zero.
    """
    direction = torch.randn_like(weights)
    if not filter_normalized:
        return direction
    if weights.ndim < 2:
        return torch.zeros_like(weights)
    row_dims = tuple(range(1, weights.ndim))
    weight_norms = torch.linalg.vector_norm(weights, dim=row_dims, keepdim=True)
    return direction * weight_norms / torch.linalg.vector_norm(direction, dim=row_dims, keepdim=True)


def compute_roughness(grid: np.ndarray) -> float:
    """Return the mean absolute second difference of the ranks in `grid`: 0 if linear, about 1 for noise.

    It uses ranks because a penalty spans many orders of magnitude, so a few peaks would dominate the mean.
    """
    _, inverse_indices, counts = np.unique(grid, return_inverse=True, return_counts=True)
    ranks = ((counts.cumsum() - counts / 2) / grid.size)[inverse_indices].reshape(grid.shape)
    second_differences = [abs(np.diff(ranks, 2, axis=axis)).mean() for axis in (0, 1)]
    return float(np.mean(second_differences) / _NOISE_ROUGHNESS)

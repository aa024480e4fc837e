"""GAN objectives.

A critic D maps samples [n, ...] to scores [n] or to per-position scores [n, length]. Higher means more real.
Each loss is a dictionary of scalar tensors: the entry "loss" is minimized, and all entries are logged.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.attention import SDPBackend, sdpa_kernel

Critic = Callable[[Tensor], Tensor]


class Objective(ABC):
    """The base class of GAN objectives. Subclass it to train with a custom loss."""

    @abstractmethod
    def critic_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """Return the critic's "loss" and any other scalars to log. `fake` is detached from the generator."""

    @abstractmethod
    def generator_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        """Return the generator's "loss" and any other scalars to log. Gradients flow through `fake`."""

    def constrain(self, critic: nn.Module) -> None:  # noqa: B027
        """Modify `critic` in place after each of its updates, with gradients disabled. Optional."""


class CrossEntropy(Objective):
    """The original GAN objective, with the non-saturating generator loss (Goodfellow et al., 2014).

    critic:    E -log sigmoid(D(real)) + E -log(1 - sigmoid(D(fake)))
    generator: E -log sigmoid(D(fake))
    """

    def critic_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        # Separate passes, so that batch normalization never mixes real and fake samples.
        real_scores = critic(real).float()
        fake_scores = critic(fake).float()
        loss = F.softplus(-real_scores).mean() + F.softplus(fake_scores).mean()
        return {"loss": loss, "real": real_scores.mean(), "fake": fake_scores.mean()}

    def generator_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        return {"loss": F.softplus(-critic(fake).float()).mean()}


class Wasserstein(Objective):
    """The Wasserstein objective. Subclasses enforce the Lipschitz constraint on the critic.

    critic:    E D(fake) - E D(real)
    generator: -E D(fake)
    """

    def critic_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        real_score = critic(real).float().mean()
        fake_score = critic(fake).float().mean()
        return {"loss": fake_score - real_score, "real": real_score, "fake": fake_score}

    def generator_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        return {"loss": -critic(fake).float().mean()}


@dataclass(frozen=True)
class WassersteinClipped(Wasserstein):
    """Clips every critic parameter to [-clip_value, clip_value] (Arjovsky et al., 2017)."""

    clip_value: float

    def constrain(self, critic: nn.Module) -> None:
        for parameter in critic.parameters():
            parameter.clamp_(-self.clip_value, self.clip_value)


@dataclass(frozen=True)
class WassersteinGradientPenalty(Wasserstein):
    """WGAN-GP (Gulrajani et al., 2017): adds penalty_weight * E (|grad D(x)| - 1)^2 to the critic loss.

    x is a random interpolation between a real and a fake sample.
    """

    penalty_weight: float

    def critic_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        losses = super().critic_loss(critic, real, fake)
        interpolation_weights = torch.rand(len(real), *[1] * (real.ndim - 1), device=real.device)
        interpolates = torch.lerp(real, fake.float(), interpolation_weights)
        _, squared_norms = compute_scores_and_gradient_norms(critic, interpolates)
        norms = (squared_norms + 1e-12).sqrt()  # The square root is not differentiable at zero.
        return _add_penalty(losses, self.penalty_weight * (norms - 1).square().mean())


@dataclass(frozen=True)
class Relativistic(Objective):
    """The relativistic pairing objective with zero-centered R1 and R2 penalties (Huang et al., 2024).

    critic:    E softplus(D(fake) - D(real)) + penalty_weight / 2 (E |grad D(real)|^2 + E |grad D(fake)|^2)
    generator: E softplus(D(real) - D(fake))
    """

    penalty_weight: float

    def critic_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        scores, squared_norms = compute_scores_and_gradient_norms(critic, torch.cat([real, fake]))
        real_scores, fake_scores = scores.chunk(2)
        loss = F.softplus(fake_scores - real_scores).mean()
        losses = {"loss": loss, "real": real_scores.mean(), "fake": fake_scores.mean()}
        return _add_penalty(losses, self.penalty_weight * squared_norms.mean())

    def generator_loss(self, critic: Critic, real: Tensor, fake: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            real_scores = critic(real).float()
        return {"loss": F.softplus(real_scores - critic(fake).float()).mean()}


def _add_penalty(losses: dict[str, Tensor], penalty: Tensor) -> dict[str, Tensor]:
    return losses | {"loss": losses["loss"] + penalty, "penalty": penalty, "unpenalised": losses["loss"]}


def compute_scores_and_gradient_norms(critic: Critic, samples: Tensor) -> tuple[Tensor, Tensor]:
    """Return the scores D(x) and the squared gradient norms |grad D(x)|^2 [n] of `samples`, in float32.

    The norm is over all axes but the batch axis. For per-position scores, the gradient is that of their sum,
    and its squared norm is divided by the number of positions.
    """
    samples = samples.detach().float().requires_grad_()
    with sdpa_kernel(SDPBackend.MATH):  # The fused attention kernels have no second derivative.
        scores = critic(samples).float()
    (gradients,) = torch.autograd.grad(scores.sum(), samples, create_graph=True)
    return scores, gradients.square().flatten(1).sum(dim=1) / scores[0].numel()

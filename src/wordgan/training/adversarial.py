"""The stage that alternates the updates of a critic and a generator."""

from abc import ABC, abstractmethod
from copy import deepcopy
from typing import NamedTuple

import torch
from torch import Tensor, nn

from wordgan.objectives import adversarial as objectives
from wordgan.objectives.adversarial import Critic, Objective
from wordgan.recipes.schema.gan import AdversarialTrainingSettings, GanSettings
from wordgan.training.ema import ExponentialMovingAverage
from wordgan.training.schedules import Schedule, compute_constant_factor, compute_warmup_decay_factor
from wordgan.training.stage import Losses, Stage, Update


class AdversarialTask[Batch](ABC):
    """The batches and losses of a generator and a critic."""

    generator: nn.Module
    critic: nn.Module

    @abstractmethod
    def sample_batch(self, generator: nn.Module, batch_size: int) -> Batch:
        """Return real samples, and fake samples from `generator`, which may be a copy of the task's."""

    @abstractmethod
    def compute_critic_losses(self, batch: Batch) -> Losses: ...

    @abstractmethod
    def compute_generator_losses(self, batch: Batch) -> Losses: ...

    def constrain_critic(self) -> None:  # noqa: B027
        """Constrain the critic's weights after each of its updates."""


class GanBatch(NamedTuple):
    real: Tensor
    fake: Tensor  # carries the generator's gradient
    conditions: tuple[Tensor, ...] = ()  # what the critic reads beside the samples
    negatives: Tensor | None = None  # replace as many fake samples in the critic's loss


class GanTask(AdversarialTask[GanBatch]):
    """A task whose losses are those of a GAN `objective`."""

    objective: Objective

    def bind_critic(self, batch: GanBatch) -> Critic:
        """Return the critic as a function of the samples alone, under its current weights."""
        return lambda samples: self.critic(samples, *batch.conditions)

    def compute_critic_losses(self, batch: GanBatch) -> Losses:
        fake = batch.fake.detach()
        if batch.negatives is not None:
            fake = torch.cat([batch.negatives, fake[len(batch.negatives) :]])
        return self.objective.critic_loss(self.bind_critic(batch), batch.real, fake)

    def compute_generator_losses(self, batch: GanBatch) -> Losses:
        return self.objective.generator_loss(self.bind_critic(batch), batch.real, batch.fake)

    def constrain_critic(self) -> None:
        self.objective.constrain(self.critic)


class AdversarialStage[Batch](Stage):
    """Trains an online copy of the task's generator against its critic. The task's generator is its EMA."""

    def __init__(self, task: AdversarialTask[Batch], settings: AdversarialTrainingSettings) -> None:
        self.task = task
        self.settings = settings
        self.online_generator = deepcopy(task.generator).train()
        self._last_critic_batch: Batch | None = None
        ema = ExponentialMovingAverage(
            task.generator, self.online_generator, settings.averaging, copy_buffers=True
        )
        critic_update = Update(
            "critic",
            self._build_optimizer(task.critic, settings.critic_pace * settings.learning_rate),
            self.sample_critic_batch,
            task.compute_critic_losses,
            repeats=settings.critic_steps,
            post_step_hook=self._constrain_critic,
        )
        generator_update = Update(
            "generator",
            self._build_optimizer(self.online_generator, settings.learning_rate),
            self.sample_generator_batch,
            task.compute_generator_losses,
            repeats=settings.generator_steps,
            post_step_hook=ema.update,
        )
        super().__init__([critic_update, generator_update], self.online_generator)

    def sample_critic_batch(self, iteration: int) -> Batch:
        """Return a new batch. The last one of a step keeps its graph, for the generator's first update."""
        is_last = (iteration + 1) % self.settings.critic_steps == 0
        with torch.set_grad_enabled(is_last):
            self._last_critic_batch = self.task.sample_batch(self.online_generator, self.settings.batch)
        return self._last_critic_batch

    def sample_generator_batch(self, iteration: int) -> Batch:
        """Return the critic's last batch if it is unused, which saves a forward pass, or else a new one."""
        batch = self._last_critic_batch
        self._last_critic_batch = None
        if batch is None:
            return self.task.sample_batch(self.online_generator, self.settings.batch)
        return batch

    @torch.no_grad()
    def _constrain_critic(self, iteration: int) -> None:
        self.task.constrain_critic()

    def _build_optimizer(self, network: nn.Module, learning_rate: float) -> torch.optim.Adam:
        return torch.optim.Adam(network.parameters(), learning_rate, self.settings.betas, fused=True)


def build_objective(settings: GanSettings) -> Objective:
    """Return the built-in objective that `settings.objective` names."""
    return {
        "cross-entropy": objectives.CrossEntropy(),
        "wasserstein-clip": objectives.WassersteinClipped(settings.clip),
        "wasserstein-penalty": objectives.WassersteinGradientPenalty(settings.penalty),
        "relativistic": objectives.Relativistic(settings.penalty),
    }[settings.objective]


def get_schedule(settings: AdversarialTrainingSettings) -> Schedule:
    return compute_warmup_decay_factor if settings.cooling else compute_constant_factor

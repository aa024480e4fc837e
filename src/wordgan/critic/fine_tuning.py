"""Adversarial fine-tuning: the generator follows the critic's reward by policy gradient."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from wordgan.critic.examples import ConditionedTexts, ExampleSource
from wordgan.critic.rejection import ContextualCritic
from wordgan.generation.sampler import Condition
from wordgan.text.lengths import remove_length_trend
from wordgan.training.stage import Losses, Update

_WARMUP_STEPS = 4  # Before these, the critic has seen too few lines to give a reward.
_MIN_SAMPLE_COUNT = 3  # The baseline has two coefficients.
_MAX_GRADIENT_NORM = 1.0

type _Batch = tuple[ConditionedTexts, Tensor]


class Policy(Protocol):
    """A generator that can be fine-tuned."""

    def list_parameters(self) -> list[Tensor]:
        """Return the parameters to fine-tune."""

    def compute_log_probabilities(self, texts: Sequence[str], conditions: Sequence[Condition]) -> Tensor:
        """Return log p(text | condition) [len(texts)], with its gradient."""


class PolicyGradientTask:
    """The reward of a line is the logarithm of its weight in rejection sampling."""

    def __init__(self, policy: Policy, critic: ContextualCritic, source: ExampleSource) -> None:
        self._policy = policy
        self._critic = critic
        self._source = source

    def build_update(self) -> Update[_Batch]:
        learning_rate = self._critic.settings.generator_learning_rate
        optimizer = torch.optim.Adam(self._policy.list_parameters(), learning_rate, fused=True)
        return Update(
            "generator",
            optimizer,
            self.sample_batch,
            self.compute_losses,
            max_gradient_norm=_MAX_GRADIENT_NORM,
        )

    def sample_batch(self, step: int) -> _Batch:
        """Return the lines of `step`, and their standardized advantages over lines of the same length."""
        assert self._critic.network
        self._source.advance_to_step(step)
        samples = self._source.latest_samples
        if step < _WARMUP_STEPS or len(samples.texts) < _MIN_SAMPLE_COUNT:
            return ConditionedTexts([], []), torch.zeros(0)
        logits = self._critic.network(self._source.latest_features).detach().float()
        rewards = self._critic.compute_log_weights(logits.cpu().numpy())
        advantages = remove_length_trend(rewards, np.array(list(map(len, samples.texts))))
        return samples, torch.from_numpy(advantages / (advantages.std() + 1e-6)).to(logits)

    def compute_losses(self, batch: _Batch) -> Losses:
        """Return the REINFORCE loss, -mean(advantage * log p(line))."""
        samples, advantages = batch
        if not samples.texts:
            return {"loss": 0 * self._policy.list_parameters()[0].sum()}
        return {"loss": -(advantages * self._policy.compute_log_probabilities(*samples)).mean()}

"""The stage that trains the critic, after all the stages of the generator."""

import math
from functools import partial
from statistics import fmean
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.critic.calibration import calibrate_critic
from wordgan.critic.examples import Examples, ExampleSource, SampleTexts
from wordgan.critic.fine_tuning import Policy, PolicyGradientTask
from wordgan.critic.network import COHERENCE, REALISM
from wordgan.critic.rejection import ContextualCritic
from wordgan.text.corpus import Corpus
from wordgan.training.schedules import compute_decay_factor
from wordgan.training.stage import Losses, Stage, StageSpec, Update

_MAX_EPOCH_COUNT = 2
_STANDARDIZATION_LINE_COUNT = 128
_MIN_FEATURE_SCALE = 1e-4
_ITERATIONS_PER_STEP = 60
_BATCH_SIZE = 256  # of each kind of line
_RELATIVE_STEP_COST = 10  # against a step of a generator
_SECONDS_PER_TOKEN = 0.007  # of a generated line, on two CPU cores


class CriticStage(Stage):
    """Each step generates a batch of lines, and trains the critic on all the batches so far."""

    def __init__(
        self,
        critic: ContextualCritic,
        sample_texts: SampleTexts,
        policy: Policy | None,
        corpus: Corpus,
        step_count: int,
        seed: int,
    ) -> None:
        assert critic.network
        self._critic = critic
        self._network = critic.network
        self._source = ExampleSource(critic, sample_texts, corpus, step_count, seed)
        features = critic.encode(self._source.real.texts[:_STANDARDIZATION_LINE_COUNT])
        self._network.feature_mean.copy_(features.mean(dim=0))
        self._network.feature_scale.copy_(features.std(dim=0, correction=0).clamp(min=_MIN_FEATURE_SCALE))
        optimizer = torch.optim.Adam(self._network.parameters(), critic.settings.learning_rate, fused=True)
        # The generator's update comes first, so that the critic rewards lines that it was not trained on.
        updates: list[Update[Any]] = (
            [PolicyGradientTask(policy, critic, self._source).build_update()] if policy else []
        )
        updates.append(
            Update("discriminator", optimizer, self.sample_batch, self.compute_losses, _ITERATIONS_PER_STEP)
        )
        super().__init__(updates, self._source.generated_buffer)

    def sample_batch(self, iteration: int) -> Examples[Tensor]:
        """Return the features of random lines of each kind."""
        self._source.advance_to_step(iteration // _ITERATIONS_PER_STEP)
        return Examples._make(
            features[torch.randint(len(features), [_BATCH_SIZE])] if len(features) else features
            for features in self._source.features
        )

    def compute_losses(self, batch: Examples[Tensor]) -> Losses:
        """Return the cross-entropy of both outputs, with an L2 penalty that shrinks as lines accumulate."""
        real, generated, corrupted = (self._network(features).float() for features in batch)
        coherence = _compute_cross_entropy(real[:, COHERENCE], corrupted[:, COHERENCE])
        realism = torch.zeros_like(coherence)
        if len(generated):  # The filters may have rejected every line so far.
            realism = _compute_cross_entropy(real[:, REALISM], generated[:, REALISM])
        line_count = 2 * min(len(self._source.features.real), len(self._source.real.texts))
        penalty = self._critic.settings.l2_penalty / line_count * self._network.weight.square().sum() / 2
        return {"loss": realism + coherence + penalty, "realism": realism, "coherence": coherence}

    def finish(self) -> None:
        """Calibrate the critic, or leave it unused if it is untrained or there are no held-out lines."""
        self._network.logit_scale.zero_()
        if self._network.weight.any() and all(texts := self._source.build_held_out_texts()):
            calibrate_critic(self._critic, texts, fmean(map(len, self._source.real.texts)))


def build_critic_specs(
    critic: ContextualCritic, sample_texts: SampleTexts, policy: Policy | None, corpus: Corpus, seed: int
) -> list[StageSpec]:
    """Return the stage, or nothing if the critic is disabled. With a `policy`, it fine-tunes that too."""
    settings = critic.settings
    if critic.network is None:
        return []
    mean_length = float(corpus.train.lengths.mean())
    line_count = min(settings.sample_tokens / mean_length, _MAX_EPOCH_COUNT * len(corpus.train))
    step_count = math.ceil(line_count / settings.batch_size)
    spec = StageSpec(
        "critic",
        partial(CriticStage, critic, sample_texts, policy, corpus, step_count, seed),
        settings.budget_weight,
        default_steps=step_count,
        max_steps=step_count,
        schedule=compute_decay_factor,
        validation_count=2,
        default_time_limit=60 * settings.default_minutes,
        logged_sample_count=0,
        step_budget_fraction=settings.budget_weight / (settings.budget_weight + _RELATIVE_STEP_COST),
        estimated_step_seconds=_SECONDS_PER_TOKEN * settings.batch_size * mean_length,
    )
    return [spec]


def _compute_cross_entropy(real_logits: Tensor, negative_logits: Tensor) -> Tensor:
    return (F.softplus(-real_logits).mean() + F.softplus(negative_logits).mean()) / 2

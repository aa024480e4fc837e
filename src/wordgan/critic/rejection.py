"""Rejection sampling with the critic (Azadi et al., 2019)."""

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
lazy from scipy.optimize import brentq
lazy from scipy.special import log_expit

from wordgan.critic.encoder import LineEncoder, load_trained_encoder
from wordgan.critic.network import COHERENCE, REALISM, CriticNetwork
from wordgan.errors import WordganError
from wordgan.filters.reasons import RejectionReason
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition, TextScorer
from wordgan.networks.pretrained import pin_model
from wordgan.recipes.schema.critic import DiscriminatorSettings

logger = logging.getLogger(__name__)


class ContextualCritic:
    """A `TextScorer`. Its owner stores `network`, which is None if it is disabled, among its networks."""

    rejection_reason = RejectionReason.CRITIC

    def __init__(self, settings: DiscriminatorSettings) -> None:
        """The attribute `settings` records which encoder the network reads."""
        self.settings = settings
        if settings.enabled and not settings.feature_count:
            self._pin_encoder()
        self.network = CriticNetwork(self.settings.feature_count or 0) if self.settings.enabled else None

    def build_scorers(self, config: GenerationConfig) -> list[TextScorer]:
        """Return this critic, if it is calibrated and `config` leaves the generator's distribution alone.

        It would undo a `temperature`, and it says nothing about lines of a forced `length`.
        """
        is_calibrated = self.network is not None and bool(self.network.logit_scale.any())
        is_applicable = config.temperature == 1 and not config.length
        return [self] if is_calibrated and is_applicable and self.settings.acceptance_rate < 1 else []

    def compute_acceptance(self, texts: Sequence[str], conditions: Sequence[Condition]) -> np.ndarray:
        """Return probabilities in proportion to the lines' weights, with the mean `acceptance_rate`.

        The threshold is set for each batch, so that no label, prompt or constraint can make it reject all.
        """
        assert self.network
        log_weights = self.compute_log_weights(self.compute_calibrated_logits(texts))
        log_weights += self.network.length_exponent.item() * np.log(list(map(len, texts)))
        return convert_to_acceptance(log_weights, self.settings.acceptance_rate)

    def compute_log_weights(self, logits: np.ndarray) -> np.ndarray:
        """Return log(p_real(x) / p_generated(x)) + log p(x is coherent), from `logits` [n, 2].

        The first term alone restores the corpus's distribution, and with it prefers rare words even where
        they make no sense. The second penalizes nonsense, and saturates so as not to reward stock lines.
        """
        settings = self.settings
        return settings.realism_weight * logits[:, REALISM] + settings.coherence_weight * log_expit(
            logits[:, COHERENCE]
        )

    @torch.no_grad()
    def compute_calibrated_logits(self, texts: Sequence[str]) -> np.ndarray:
        """Return the log-odds [len(texts), 2] that `texts` are real."""
        assert self.network
        logits = self.network(self.encode(texts)) * self.network.logit_scale + self.network.logit_offset
        return logits.cpu().double().numpy()

    def encode(self, texts: Sequence[str]) -> Tensor:
        """Return the features [len(texts), feature_count] of `texts`, on the network's device."""
        assert self.network
        return self._encoder.encode(texts, self.network.bias.device)

    def _pin_encoder(self) -> None:
        """Record the encoder in `settings`, or disable the critic if the encoder cannot be loaded."""
        try:
            name, revision = pin_model(self.settings.encoder, self.settings.revision)
            self._encoder = LineEncoder(name, revision)
        except WordganError as error:
            logger.warning(f"{error} The model is trained without a critic.")
            self.settings = self.settings.model_copy(update={"enabled": False})
            return
        update = {"encoder": name, "revision": revision, "feature_count": self._encoder.feature_count}
        self.settings = self.settings.model_copy(update=update)

    @cached_property
    def _encoder(self) -> LineEncoder:
        hint = "To generate without the critic, set discriminator.acceptance_rate=1."
        settings = self.settings
        return load_trained_encoder(settings.encoder, settings.revision, settings.feature_count, hint)


def convert_to_acceptance(log_weights: np.ndarray, rate: float) -> np.ndarray:
    """Return min(1, exp(`log_weights` - threshold)), for the threshold at which its mean is `rate` < 1."""

    def compute_probabilities(threshold: float) -> np.ndarray:
        return np.exp((log_weights - threshold).clip(max=0))

    bounds = (log_weights.min(), log_weights.max() - np.log(rate) + 1)
    return compute_probabilities(brentq(lambda value: compute_probabilities(value).mean() - rate, *bounds))

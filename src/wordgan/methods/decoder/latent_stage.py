"""The GAN over the latents of the training lines."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition
from wordgan.methods.decoder.networks import DecoderBatch, DecoderNetworks
from wordgan.methods.decoder.sampler import DecoderSampler
from wordgan.methods.method import Parts
from wordgan.recipes.schema.decoder import LatentRecipe
from wordgan.runtime.precision import create_autocast_context
from wordgan.text.conditions import Conditions
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import EOS_ID
from wordgan.training.adversarial import AdversarialStage, GanBatch, GanTask, build_objective
from wordgan.training.batches import bucket_by_length
from wordgan.training.stage import ValidationResult

# Sample sizes, which trade the precision of an estimate against its cost.
_GAUSSIAN_LINE_COUNT = 2000
_MOMENT_TOKEN_COUNT = 20_000
_GAN_LINE_COUNT = 60_000
_VALIDATION_LINE_COUNT = 3000
_CALIBRATION_LINE_COUNT = 600
_CALIBRATION_ROUNDS = 4
# The same for a corpus of long lines.
_MAX_CALIBRATION_TOKENS = 20_000
_MAX_ENCODED_TOKENS = 2_000_000


class LatentGanTask(GanTask):
    """Real samples are the standardized latents of `sequences`."""

    def __init__(
        self,
        networks: DecoderNetworks,
        recipe: LatentRecipe,
        parts: Parts,
        sequences: TokenSequences,
        conditions: Conditions,
    ) -> None:
        assert networks.latent
        self.generator = networks.latent.generator
        self.critic = networks.get_submodule("custom_critic") if parts.critic else networks.latent.critic
        self.objective = parts.objective or build_objective(recipe.gan)
        latents, self.conditions = encode_lines(networks, sequences, conditions, _GAN_LINE_COUNT)
        self.latents = networks.latent.gaussian.standardize(latents, self.conditions)

    def sample_batch(self, generator: nn.Module, batch_size: int) -> GanBatch:
        rows = torch.randint(len(self.latents), (batch_size,), device=self.latents.device)
        conditions = self.conditions[rows]
        return GanBatch(
            self.latents[rows], generator(self.sample_noise(batch_size), conditions), (conditions,)
        )

    def sample_noise(self, batch_size: int) -> Tensor:
        return torch.randn(batch_size, 2 * self.latents.shape[1], device=self.latents.device)


class LatentGanStage(AdversarialStage[GanBatch]):
    task: LatentGanTask

    def __init__(
        self,
        networks: DecoderNetworks,
        recipe: LatentRecipe,
        parts: Parts,
        schema: CorpusSchema,
        corpus: Corpus,
    ) -> None:
        assert networks.latent
        self.networks = networks
        self.latent = networks.latent
        self.recipe = recipe
        self.schema = schema
        self.calibration_line_count = min(
            _CALIBRATION_LINE_COUNT, corpus.train.count_rows_within(_MAX_CALIBRATION_TOKENS)
        )
        self.validation_latents, conditions = encode_lines(
            networks, corpus.validation, corpus.validation_conditions, _VALIDATION_LINE_COUNT
        )
        self.validation_conditions = conditions[
            torch.arange(_VALIDATION_LINE_COUNT, device=networks.device) % len(conditions)
        ]
        task = LatentGanTask(networks, recipe, parts, corpus.train, corpus.train_conditions)
        super().__init__(task, recipe.gan)

    def validate(self) -> ValidationResult:
        """Return the Chamfer distance between generated and held-out latents."""
        conditions = self.validation_conditions
        standardized = self.latent.generator(self.task.sample_noise(len(conditions)), conditions)
        distances = torch.cdist(
            self.latent.gaussian.unstandardize(standardized, conditions), self.validation_latents
        )
        return ValidationResult((distances.amin(dim=0).mean() + distances.amin(dim=1).mean()).item() / 2)

    def finish(self) -> None:
        """Calibrate the latents' length dimension, because min-p makes lines end early."""
        sampler = DecoderSampler(
            self.networks, self.recipe, self.schema, GenerationConfig(), torch.default_generator
        )
        for _ in range(_CALIBRATION_ROUNDS):
            token_ids = sampler.sample_ids(self._sample_conditions())
            finished = token_ids[token_ids[:, -1] == EOS_ID]
            if len(finished):
                mean_length = (finished != EOS_ID).sum().item() / len(finished)
                self.latent.offset[-1] -= self.latent.encoder.standardize_length(mean_length)
        self.latent.offset.clamp_(-1, 1)

    def _sample_conditions(self) -> list[Condition]:
        if not self.schema.label_counts:
            return [Condition()] * self.calibration_line_count
        weights = torch.tensor(list(self.schema.label_counts.values()), dtype=torch.float)
        return list(
            map(Condition, torch.multinomial(weights, self.calibration_line_count, replacement=True).tolist())
        )


def fit_latent_statistics(networks: DecoderNetworks, corpus: Corpus) -> None:
    """Refit the encoder's normalization and the Gaussian, without which the weights can't be sampled."""
    assert networks.latent
    token_ids = corpus.train.ids[np.linspace(0, len(corpus.train.ids) - 1, _MOMENT_TOKEN_COUNT, dtype=int)]
    networks.latent.encoder.fit_projection_moments(
        networks.embedding(torch.from_numpy(token_ids).long().to(networks.device))
    )
    networks.latent.gaussian.fit(
        *encode_lines(networks, corpus.train, corpus.train_conditions, _GAUSSIAN_LINE_COUNT)
    )


@torch.no_grad()
def encode_lines(
    networks: DecoderNetworks, sequences: TokenSequences, conditions: Conditions, max_count: int
) -> tuple[Tensor, Tensor]:
    """Return the latents [n, dim] and conditions [n, ...] of up to `max_count` evenly spaced lines."""
    assert networks.latent
    max_count = min(max_count, sequences.count_rows_within(_MAX_ENCODED_TOKENS))
    mask = np.arange(len(sequences)) % math.ceil(len(sequences) / max_count) == 0
    sequences = sequences.select_rows(mask)
    conditions = conditions.select_rows(mask)
    latents = []
    encoded_conditions = []
    # Prompts are encoded with dropout, so that the GAN also sees noisy and missing ones, as new ones will be.
    networks.eval().condition_encoder.train()
    with create_autocast_context(networks.device):
        embeddings = networks.embedding.compute_matrix()
        for rows in bucket_by_length(sequences.lengths):
            batch = DecoderBatch.from_rows(sequences, conditions, rows, networks.device)
            encoded_conditions.append(networks.encode_conditions(batch))
            token_embeddings = F.embedding(batch.token_ids, embeddings)
            latents.append(networks.latent.encode_lines(batch.token_ids, token_embeddings))
    networks.eval()
    return torch.cat(latents), torch.cat(encoded_conditions)

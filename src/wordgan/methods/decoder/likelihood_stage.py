"""Maximum likelihood training of the decoder, together with the latent encoder if there is one."""

import math
from copy import deepcopy
from functools import partial
from typing import Any

import numpy as np
import torch

from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.methods.curriculum import split_by_length
from wordgan.methods.decoder.latent_stage import fit_latent_statistics
from wordgan.methods.decoder.networks import DecoderBatch, DecoderNetworks
from wordgan.methods.decoder.sampler import DecoderSampler
from wordgan.methods.sampling import get_sequence_length
from wordgan.methods.validation import VALIDATION_CONFIG, validate_samples
from wordgan.networks.masks import compute_valid_mask
from wordgan.recipes.schema.decoder import DecoderRecipe
from wordgan.runtime.precision import create_autocast_context
from wordgan.text.corpus import Corpus
from wordgan.text.vocabulary import UNKNOWN_ID
from wordgan.training.batches import LengthBucketSampler, bucket_by_length
from wordgan.training.ema import ExponentialMovingAverage
from wordgan.training.stage import Losses, Stage, StageSpec, Update, ValidationResult

_CURRICULUM_EPOCH_STRIDE = 1000
_MAX_VALIDATION_TOKENS = 30_000


class LikelihoodStage(Stage):
    """Trains an online copy of `networks` on the first `sequence_length` positions. `networks` is its EMA."""

    def __init__(
        self,
        name: str,
        networks: DecoderNetworks,
        recipe: DecoderRecipe,
        schema: CorpusSchema,
        corpus: Corpus,
        batches: LengthBucketSampler,
        sequence_length: int,
    ) -> None:
        self.networks = networks
        self.recipe = recipe
        self.schema = schema
        self.corpus = corpus
        self.batches = batches
        self.sequence_length = sequence_length
        self.full_length = get_sequence_length(recipe, schema)
        self.online_networks = deepcopy(networks).train()
        settings = recipe.decoder
        # A network that the loss does not reach gets no gradient, so AdamW leaves it unchanged.
        parameters = list(self.online_networks.parameters())
        groups: list[dict[str, Any]] = [
            {
                "params": [matrix for matrix in parameters if matrix.ndim > 1],
                "weight_decay": settings.weight_decay,
            },
            {"params": [vector for vector in parameters if vector.ndim == 1], "weight_decay": 0.0},
        ]
        ema = ExponentialMovingAverage(networks, self.online_networks, settings.averaging, copy_buffers=False)
        update = Update(
            name,
            torch.optim.AdamW(groups, settings.learning_rate, settings.betas, fused=True),
            self.sample_batch,
            self.compute_losses,
            max_gradient_norm=settings.max_gradient_norm,
            post_step_hook=ema.update,
        )
        super().__init__([update], self.online_networks)

    def sample_batch(self, iteration: int) -> DecoderBatch:
        # Each length of a curriculum reads its own epochs, instead of the same first batches again.
        first_epoch = (self.full_length - self.sequence_length) * _CURRICULUM_EPOCH_STRIDE
        rows = self.batches.sample_rows(first_epoch * self.batches.batches_per_epoch + iteration)
        batch = DecoderBatch.from_rows(
            self.corpus.train, self.corpus.train_conditions, rows, self.networks.device
        )
        return batch.truncate(self.sequence_length)

    def compute_losses(self, batch: DecoderBatch) -> Losses:
        token_nll = self.online_networks(batch)
        # A mean over this batch's own tokens would weight short lines more, and shorten the output.
        return {"loss": token_nll.sum() / self.batches.mean_token_count}

    def validate(self) -> ValidationResult:
        """Return the mean negative log-likelihood of the known validation tokens."""
        if self.networks.latent:
            fit_latent_statistics(self.networks, self.corpus)
        lines = self.corpus.validation
        stride = math.ceil(len(lines) / lines.count_rows_within(_MAX_VALIDATION_TOKENS))
        buckets = [stride * indices for indices in bucket_by_length(lines.lengths[::stride])]
        loss = torch.cat([self._compute_validation_nll(rows) for rows in buckets]).mean().item()
        if not self.recipe.curriculum.lengths:
            return ValidationResult(loss)
        sampler = DecoderSampler(self.networks, self.recipe, self.schema, VALIDATION_CONFIG)
        return ValidationResult(loss, metrics=validate_samples(sampler, self.schema, self.corpus).metrics)

    def _compute_validation_nll(self, rows: np.ndarray) -> torch.Tensor:
        device = self.networks.device
        batch = DecoderBatch.from_rows(
            self.corpus.validation, self.corpus.validation_conditions, rows, device
        )
        batch = batch.truncate(self.full_length)
        with create_autocast_context(device):
            token_nll = self.networks(batch)
        return token_nll[compute_valid_mask(batch.token_ids.T).T & (batch.token_ids != UNKNOWN_ID)]


def build_likelihood_specs(
    name: str,
    networks: DecoderNetworks,
    recipe: DecoderRecipe,
    schema: CorpusSchema,
    corpus: Corpus,
    seed: int,
) -> list[StageSpec]:
    """Return one stage called `name`, or one for each length of the recipe's curriculum."""
    settings = recipe.decoder
    assert settings.batch and settings.epochs
    batches = LengthBucketSampler(corpus.train.lengths, settings.batch, seed)
    build_stage = partial(LikelihoodStage, name, networks, recipe, schema, corpus, batches)
    max_steps = max(1, round(settings.epochs * batches.batches_per_epoch))
    spec = StageSpec(
        name,
        partial(build_stage, get_sequence_length(recipe, schema)),
        settings.share,
        default_steps=min(max_steps, settings.max_default_steps),
        max_steps=max_steps,
    )
    return split_by_length(spec, recipe.curriculum, corpus.max_length, build_stage)

"""Fitting a logit bias for each label, so that its words are generated as often as its real lines have them.

A decoder learns a label's frequent words, but confuses its rare ones with those of similar labels, and the
rare ones carry much of what distinguishes labels. So this stage samples lines for each label in turn, and
moves the label's bias for each token by log(real count / generated count), until the counts agree.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.sampler import Condition
from wordgan.methods.decoder.networks import DecoderNetworks
from wordgan.methods.decoder.sampler import DecoderSampler
from wordgan.recipes.schema.decoder import DecoderRecipe
from wordgan.text.corpus import Corpus
from wordgan.text.vocabulary import EOS_ID, UNKNOWN_ID
from wordgan.training.schedules import compute_decay_factor
from wordgan.training.stage import Losses, Stage, StageSpec, Update

_MIN_SAMPLE_COUNT = 160
_MAX_SAMPLE_COUNT = 2000
_VALIDATION_COUNT = 4


class TokenCounts(NamedTuple):
    label: int
    real_line_count: int
    sample_count: int
    real: Tensor  # [vocabulary_size]
    generated: Tensor  # [vocabulary_size], scaled to the same total


class LabelBiasStage(Stage):
    def __init__(
        self, networks: DecoderNetworks, recipe: DecoderRecipe, schema: CorpusSchema, corpus: Corpus
    ) -> None:
        assert networks.label_bias is not None
        self.bias = networks.label_bias
        self.settings = recipe.label_bias
        self.corpus = corpus
        self.build_sampler = partial(
            DecoderSampler, networks, recipe, schema, GenerationConfig(), torch.default_generator
        )
        optimizer = torch.optim.SGD([self.bias], self.settings.learning_rate)
        super().__init__([Update("labels", optimizer, self.sample_batch, self.compute_losses)])

    def sample_batch(self, iteration: int) -> TokenCounts:
        """Return the token counts of one label's real lines and of lines that are generated for it."""
        label_count, vocabulary_size = self.bias.shape
        label = iteration % label_count
        lines = self.corpus.train.select_rows(np.asarray(self.corpus.train_conditions.labels == label))
        sample_count = min(max(len(lines), _MIN_SAMPLE_COUNT), _MAX_SAMPLE_COUNT)
        real_counts = torch.from_numpy(lines.count_tokens(vocabulary_size)).to(self.bias)
        token_ids = self.build_sampler().sample_ids([Condition(label)] * sample_count)
        generated_counts = token_ids.flatten().bincount(minlength=vocabulary_size).to(self.bias)
        real_counts[UNKNOWN_ID] = 0
        generated_counts[EOS_ID] = 0
        generated_counts *= real_counts.sum() / generated_counts.sum().clamp(min=1)
        return TokenCounts(label, len(lines), sample_count, real_counts, generated_counts)

    def compute_losses(self, counts: TokenCounts) -> Losses:
        """Return a loss with the gradient decay * bias - log ratio. "misplaced" is the total variation."""
        settings = self.settings
        smoothing = settings.smoothing * max(1, counts.real_line_count / counts.sample_count)
        log_ratios = ((counts.real + smoothing) / (counts.generated + smoothing)).log()
        log_ratios -= torch.where(counts.real == 0, settings.unseen_penalty, 0)
        log_ratios[EOS_ID] = 0
        # A label with few lines gives little evidence of which words it lacks.
        decay = settings.pseudocount / (settings.pseudocount + counts.real_line_count)
        bias = self.bias[counts.label]
        total_variation = (counts.real - counts.generated).abs().sum() / (2 * counts.real.sum()).clamp(min=1)
        return {"loss": (decay / 2 * bias.square() - log_ratios * bias).sum(), "misplaced": total_variation}


def build_label_bias_specs(
    networks: DecoderNetworks, recipe: DecoderRecipe, schema: CorpusSchema, corpus: Corpus
) -> list[StageSpec]:
    """Return the stage, or nothing if the corpus has no labels."""
    if not schema.label_counts:
        return []
    step_count = recipe.label_bias.steps_per_label * len(schema.label_counts)
    spec = StageSpec(
        "label words",
        partial(LabelBiasStage, networks, recipe, schema, corpus),
        recipe.label_bias.budget_weight,
        default_steps=step_count,
        max_steps=step_count,
        schedule=compute_decay_factor,
        validation_count=_VALIDATION_COUNT,
    )
    return [spec]

"""The stage that fits the adapter by maximum likelihood."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import batched, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.generation.sampler import Condition
from wordgan.methods.pretrained.length_calibration import (
    SamplerFactory,
    calibrate_lengths,
    count_calibration_lines,
)
from wordgan.methods.pretrained.long_lines import MIN_MEAN_LENGTH
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.networks.packing import IGNORED_TARGET, Example
from wordgan.recipes.schema.pretrained import AdapterSettings
from wordgan.text.corpus import Corpus, Split
from wordgan.training.batches import LengthBucketSampler
from wordgan.training.stage import Losses, Stage, StageSpec, Update, ValidationResult

_MAX_STATISTICS_TOKENS = 1_000_000
_VALIDATION_BATCH_COUNT = 8
_LENGTH_ESTIMATE_LINES = 500
_LABEL_TOKEN_COUNT = 4  # about what a label adds to an example
_MIN_STEPS = 30
_WARMUP_STEPS = 4
_DECAY_FRACTION = 0.7
_SINGLE_KEYWORD_FRACTION = 0.4  # of the lines with keywords, since a request has one keyword
_MIN_KEYWORD_FRACTION = 0.3  # of the content words, for the other lines with keywords


class _Row(NamedTuple):
    text: str
    label: int | None
    prompt: str


class AdapterStage(Stage):
    def __init__(
        self,
        generator: PromptedModel,
        build_sampler: SamplerFactory,
        settings: AdapterSettings,
        corpus: Corpus,
        batch_size: int,
        seed: int,
    ) -> None:
        self._generator = generator
        self._build_sampler = build_sampler
        self._settings = settings
        self._seed = seed
        self._rows = _read_rows(corpus, "train")
        # Packing leaves no padding, so rows need no grouping by length.
        self._row_sampler = LengthBucketSampler(np.ones(len(self._rows)), batch_size, seed)
        validation_stride = math.ceil(len(corpus.validation) / (_VALIDATION_BATCH_COUNT * batch_size))
        validation_rows = _read_rows(corpus, "validation")[::validation_stride]

        networks = generator.networks
        stride = math.ceil(len(corpus.train.ids) / _MAX_STATISTICS_TOKENS)
        labels = corpus.train_conditions.labels
        networks.statistics.fit(
            generator.prompt_format,
            [row.text for row in self._rows[::stride]],
            None if labels is None else labels[::stride],
            [row.text for row in validation_rows],
            settings.common_token_count,
        )
        self._token_counts = networks.statistics.counts.cpu().numpy()
        self._language_model = generator.build_language_model()
        validation_examples = (generator.build_example(*row) for row in validation_rows)
        self._validation_batches = list(batched(validation_examples, batch_size, strict=False))

        updates = networks.adapter.updates
        parameter_groups = [
            {"params": [update.up for update in updates], "lr": settings.learning_rate},
            {"params": [update.down for update in updates], "lr": settings.down_learning_rate},
            {"params": [networks.logit_bias], "lr": settings.bias_learning_rate},
        ]
        optimizer = torch.optim.Adam(parameter_groups, betas=settings.betas, fused=True)
        update = Update(
            "adapter",
            optimizer,
            self.sample_batch,
            self.compute_losses,
            max_gradient_norm=settings.max_gradient_norm,
        )
        super().__init__([update])

    def sample_batch(self, step: int) -> list[Example]:
        """Return the examples of `step`, which depend only on it and on the seed."""
        rng = np.random.default_rng([self._seed, step, 1])
        examples = []
        for index in self._row_sampler.sample_rows(step):
            row = self._rows[index]
            if rng.random() < self._settings.prompt_dropout:
                row = row._replace(prompt="")
            examples.append(self._generator.build_example(*row, self._sample_keywords(row.text, rng)))
        return examples

    def compute_losses(self, examples: Sequence[Example]) -> Losses:
        return {"loss": self._compute_token_nll(examples).mean()}

    def validate(self) -> ValidationResult:
        """Return the mean negative log-likelihood of a held-out token."""
        token_nll = torch.cat([self._compute_token_nll(batch) for batch in self._validation_batches])
        return ValidationResult(token_nll.mean().item())

    def finish(self) -> None:
        # The time estimate runs this on an untrained adapter, whose lines would all reach the length limit.
        if self._generator.has_long_lines or not self._generator.networks.logit_bias.any():
            return
        conditions = [Condition(row.label, row.prompt) for row in self._rows]
        calibrate_lengths(self._generator, self._build_sampler, [row.text for row in self._rows], conditions)

    def _compute_token_nll(self, examples: Sequence[Example]) -> Tensor:
        logits, targets = self._language_model.compute_target_logits(examples)
        # A large corpus has a few tokens that the sample for its statistics lacks.
        return F.cross_entropy(logits, targets, ignore_index=IGNORED_TARGET, reduction="none")

    def _sample_keywords(self, text: str, rng: np.random.Generator) -> list[str]:
        if rng.random() >= self._settings.keyword_fraction:
            return []
        is_single = rng.random() < _SINGLE_KEYWORD_FRACTION
        fraction = 1.0 if is_single else rng.uniform(_MIN_KEYWORD_FRACTION, 1)
        keywords = self._generator.prompt_format.sample_keywords(text, fraction, self._token_counts, rng)
        words = [word for _, word in keywords]
        return [words[rng.integers(len(words))]] if is_single and words else words


def build_adapter_spec(
    generator: PromptedModel,
    build_sampler: SamplerFactory,
    settings: AdapterSettings,
    corpus: Corpus,
    seed: int,
) -> StageSpec:
    """Return the stage, with as many default steps as the epochs and the device's token limit allow."""
    texts = list(islice(corpus.iterate_texts("train"), _LENGTH_ESTIMATE_LINES))
    subword_count = sum(map(len, generator.prompt_format.encode_lines(texts)))
    subwords_per_token = subword_count / corpus.train.lengths[: len(texts)].sum()
    line_length = subwords_per_token * corpus.train.lengths.mean()
    prompts = corpus.train_conditions.prompts
    prompt_length = 0 if prompts is None else subwords_per_token * prompts.lengths.mean()
    example_length = float(line_length + prompt_length) + (_LABEL_TOKEN_COUNT if corpus.labels else 0)
    calibration_line_count = 0 if line_length >= MIN_MEAN_LENGTH else count_calibration_lines(texts)
    batch_size = min(max(round(settings.batch_tokens / example_length), 1), len(corpus.train))
    epoch_steps = max(math.ceil(settings.epochs * len(corpus.train) / batch_size), _MIN_STEPS)
    is_cpu = generator.networks.logit_bias.is_cpu
    token_limit = settings.default_cpu_tokens if is_cpu else settings.default_accelerator_tokens
    return StageSpec(
        "adapter",
        partial(AdapterStage, generator, build_sampler, settings, corpus, batch_size, seed),
        budget_weight=1.0,
        default_steps=min(epoch_steps, math.ceil(token_limit / (batch_size * example_length))),
        max_steps=epoch_steps,
        schedule=_compute_learning_rate_factor,
        validation_count=6,
        default_time_limit=60 * (settings.default_minutes or math.inf),
        max_stale_validations=3,
        # Sampling a line takes about as long as training on one.
        finish_cost=calibration_line_count / batch_size,
        logged_sample_count=4,
    )


def _compute_learning_rate_factor(step: int, progress: float) -> float:
    return min((step + 1) / _WARMUP_STEPS, 1.0, (1 - progress) / _DECAY_FRACTION)


def _read_rows(corpus: Corpus, split: Split) -> list[_Row]:
    texts = list(corpus.iterate_texts(split))
    conditions = corpus.train_conditions if split == "train" else corpus.validation_conditions
    labels = [None] * len(texts) if conditions.labels is None else conditions.labels.tolist()
    prompts = list(corpus.iterate_prompts(split)) or [""] * len(texts)
    return list(map(_Row, texts, labels, prompts, strict=True))

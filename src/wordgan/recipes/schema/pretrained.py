"""The settings of the method `pretrained`."""

from typing import ClassVar, Self, SupportsFloat

import numpy as np
from pydantic import Field

from wordgan.recipes.schema.base import AUTOREGRESSIVE_CAPABILITIES, SOURCE_CONTROLS, TEXT_CONTROLS, Recipe
from wordgan.settings import Decay, Settings
from wordgan.text.corpus import Corpus


class BaseModelSettings(Settings):
    name: str = Field(min_length=1, description="A causal language model on the Hub or in a directory.")
    revision: str | None = Field(None, description="Its commit on the Hub. Training records it.")
    fingerprint: str | None = Field(
        None, description="A hash of its weights and tokens. Training records it."
    )


class AdapterSettings(Settings):
    """The LoRA adapter and its training."""

    rank: int = Field(ge=1, le=1024, description="The rank of each update.")
    block_fraction: float = Field(gt=0, le=1, description="The fraction of blocks adapted, from the top.")
    common_token_count: int = Field(
        ge=0, description="The tokenizer's first tokens that may be generated, besides those of the corpus."
    )
    batch_tokens: int = Field(ge=1, description="The mean number of tokens in a batch.")
    learning_rate: float = Field(gt=0, description="Adam's learning rate for the up-projections.")
    down_learning_rate: float = Field(gt=0, description="The same for the down-projections.")
    bias_learning_rate: float = Field(gt=0, description="The same for the logit bias.")
    betas: tuple[Decay, Decay] = Field((0.9, 0.99), description="Adam's betas.")
    max_gradient_norm: float = Field(1.0, gt=0, description="The norm at which gradients are clipped.")
    keyword_fraction: float = Field(ge=0, le=1, description="The fraction of lines prompted with keywords.")
    prompt_dropout: float = Field(
        0.1, ge=0, lt=1, description="The fraction of prompts hidden in training, so that none is required."
    )
    epochs: float = Field(gt=0, description="The most epochs, unless `steps` asks for more.")
    default_cpu_tokens: int = Field(ge=1, description="The most tokens on a CPU when there is no budget.")
    default_accelerator_tokens: int = Field(ge=1, description="The same on any other device.")
    default_minutes: float | None = Field(
        None, gt=0, description="The stage's time limit when there is no budget."
    )


class SamplingSettings(Settings):
    """A setting that is None is chosen from the corpus."""

    min_p: float | None = Field(
        None, ge=0, lt=1, description="A token's score must be at least this fraction of the best."
    )
    opening_length: int = Field(0, ge=0, description="The number of first tokens that get a lower `min_p`.")
    opening_factor: float | None = Field(None, gt=0, le=1, description="Scales `min_p` for those tokens.")
    frequency_exponent: float = Field(
        ge=0, le=1, description="A token's score is its probability over its count to this power."
    )
    repetition_penalty: float = Field(
        ge=0,
        description="Lowers the logit of a word that was just used, or that extends a repeat in a long text.",
    )
    keyword_bias: float = Field(ge=0, description="Raises the logit of a keyword until it is used.")
    label_bias: float = Field(ge=0, description="Scales the logit bias of the words typical of a label.")
    acceptance_rate: float | None = Field(
        None,
        ge=0.01,
        le=1,
        description="The fraction of sampled lines that is kept, the most probable first.",
    )


class PretrainedRecipe(Recipe):
    """The recipe of `pretrained`."""

    sampling_settings: ClassVar[tuple[str, ...]] = (
        *(f"sampling.{name}" for name in SamplingSettings.model_fields),
        "base_model.name",
    )

    base_model: BaseModelSettings
    adapter: AdapterSettings
    sampling: SamplingSettings

    @property
    def capabilities(self) -> frozenset[str]:
        return TEXT_CONTROLS | SOURCE_CONTROLS | AUTOREGRESSIVE_CAPABILITIES

    def resolve_defaults(self, corpus: Corpus) -> Self:
        # One bad token spoils a line, so long lines need a strict min-p throughout. So does a small corpus,
        # which leaves more probability on tokens that don't fit it. A large corpus of short lines can afford
        # a lower one, and with it more variety, if the adapter is trained for longer.
        length_weight = np.interp(corpus.train.lengths.mean(), [15, 22], [0, 1])
        strictness = max(length_weight, np.interp(np.log10(len(corpus.train.ids)), [4, 5], [1, 0]))
        rows_per_label = len(corpus.train) / max(len(corpus.labels), 1)
        sampling = _fill_unset(
            self.sampling,
            min_p=np.interp(strictness, [0, 1], [0.06, 0.15]),
            opening_factor=max(length_weight, 0.07),
            # With few rows for each label, the errors are in whole lines, which min-p does not remove.
            acceptance_rate=np.interp(np.log(rows_per_label), np.log([10, 200]), [0.4, 1]),
        )
        adapter = _fill_unset(self.adapter, default_minutes=np.interp(strictness, [0, 1], [13, 8]))
        return self.model_copy(update={"sampling": sampling, "adapter": adapter})


def _fill_unset[SettingsT: Settings](settings: SettingsT, **defaults: SupportsFloat) -> SettingsT:
    """Return a copy of `settings` with `defaults` in those of their fields that are None."""
    unset_names = [name for name in defaults if getattr(settings, name) is None]
    return settings.model_copy(update={name: round(float(defaults[name]), 3) for name in unset_names})

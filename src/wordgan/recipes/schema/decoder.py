"""The settings of the methods with a GRU decoder: `likelihood` and `latent`."""

import math
from typing import ClassVar, Self

import numpy as np
from pydantic import Field

from wordgan.recipes.schema.base import AUTOREGRESSIVE_CAPABILITIES, SOURCE_CONTROLS, TEXT_CONTROLS
from wordgan.recipes.schema.curriculum import CurriculumSettings
from wordgan.recipes.schema.gan import GanSettings
from wordgan.recipes.schema.vectors import WordVectorRecipe
from wordgan.settings import Decay, Settings
from wordgan.text.corpus import Corpus
from wordgan.text.vocabulary import UNKNOWN_ID

_MAX_BATCH_TOKENS = 8192
_FULL_EPOCH_VOCABULARY_SIZE = 6500
_NATS_PER_LATENT_DIM = 4
_MIN_LATENT_DIM = 4
_MAX_LATENT_DIM = 24


class DecoderSettings(Settings):
    """The decoder, its training and its sampling. A setting that is None is chosen from the corpus."""

    width: int = Field(ge=1, description="The embedding dimension.")
    hidden: int | None = Field(None, ge=1, description="The GRU's hidden size.")
    gated_width: int = Field(ge=0, description="The size of the SwiGLU layer after the GRU, or 0 for none.")
    common_words: int = Field(gt=UNKNOWN_ID, description="The shortlist size of the hierarchical softmax.")
    dropout: float | None = Field(None, ge=0, lt=1, description="The dropout rate.")
    prompt_dropout: float = Field(
        0.1, ge=0, lt=1, description="The fraction of prompts hidden in training, so that none is required."
    )
    weight_decay: float | None = Field(None, ge=0, description="AdamW's weight decay.")
    batch: int | None = Field(None, ge=1, description="The batch size.")
    learning_rate: float = Field(gt=0, description="AdamW's learning rate.")
    betas: tuple[Decay, Decay] = Field((0.9, 0.98), description="AdamW's betas.")
    max_gradient_norm: float = Field(1.0, gt=0, description="The norm at which gradients are clipped.")
    averaging: Decay = Field(description="The decay of the moving average of the weights.")
    epochs: float | None = Field(
        None, gt=0, description="The number of epochs, unless `steps` asks for more."
    )
    max_default_steps: int = Field(ge=1, description="The most steps when there is no budget.")
    vector_pseudocount: float = Field(
        5.0, gt=0, description="The count at which a word keeps half of its fitted vector."
    )
    start_noise: float = Field(0.0, ge=0, description="The standard deviation of the initial hidden state.")
    cutoff: float | None = Field(
        None, ge=0, lt=1, description="Min-p: a token's score must be at least this fraction of the best."
    )
    rarity: float = Field(
        ge=0, le=1, description="Min-p scores a token by its probability over its count to this power."
    )
    levelling: float = Field(
        0.0, ge=0, lt=1, description="Probabilities that pass min-p are raised to the power 1 minus this."
    )
    label_words: float = Field(ge=0, le=1, description="The scale of each label's logit bias.")
    share: float = Field(gt=0, description="The stage's weight in the budget.")

    def resolve_defaults(self, corpus: Corpus, latent_dim: int) -> Self:
        # A small corpus is read many times and needs regularization. A large one needs capacity.
        log_token_count = np.log10(len(corpus.train.ids))
        # The decoder memorizes the contexts of rare words, so a large vocabulary overfits in fewer epochs.
        epoch_factor = min(math.sqrt(_FULL_EPOCH_VOCABULARY_SIZE / np.count_nonzero(corpus.counts)), 1)
        defaults = {
            "epochs": round(epoch_factor * (18 if latent_dim else 14), 1),
            "hidden": 64 * round(np.interp(log_token_count, [3.5, 5, 6], [3, 4, 8])),
            "dropout": round(np.interp(log_token_count, [4, 5, 6.5], [0.45, 0.4, 0.0]).item(), 2),
            "weight_decay": round(np.interp(log_token_count, [5, 6.5], [0.3, 0.05]).item(), 2),
            "batch": min(
                max(len(corpus.train) // 100, 16), 96, corpus.train.count_rows_within(_MAX_BATCH_TOKENS)
            ),
            # The larger the latent, the less of the diversity has to come from sampling tokens.
            "cutoff": round(np.interp(latent_dim, [0, 9, 16, 24], [0.015, 0.1, 0.24, 0.3]).item(), 3),
        }
        return self.model_copy(
            update={name: value for name, value in defaults.items() if getattr(self, name) is None}
        )


class LabelBiasSettings(Settings):
    """The stage that fits each label's logit bias."""

    steps_per_label: int = Field(8, ge=1, description="The number of steps for each label.")
    learning_rate: float = Field(0.8, gt=0, description="SGD's learning rate.")
    smoothing: float = Field(0.3, gt=0, description="Added to the real and the generated count of a token.")
    unseen_penalty: float = Field(0.7, ge=0, description="Lowers the bias of a token that a label lacks.")
    pseudocount: float = Field(
        10.0, ge=0, description="The number of lines at which a label's bias is regularized by half."
    )
    budget_weight: float = Field(0.2, gt=0, description="The stage's weight in the budget.")


class ConstraintSettings(Settings):
    """Decoding with a prefix, a keyword or a source text."""

    draft_count: int = Field(
        4, ge=1, description="The most drafts for each line with a prefix, a keyword or a suffix."
    )
    keyword_pseudocount: float = Field(
        20.0, gt=0, description="The corpus count at which a keyword is half as uncertain as an unseen one."
    )
    keyword_min_p: float = Field(0.4, ge=0, lt=1, description="Min-p around an unseen keyword.")
    keyword_frequency_exponent: float = Field(-0.3, description="decoder.rarity around an unseen keyword.")
    source_bias: float = Field(2.0, ge=0, description="The logit bias of a source token until it is used.")
    source_order_bias: float = Field(
        2.0, ge=0, description="Its further bias after the token that precedes it in the source."
    )


class DecoderRecipe(WordVectorRecipe):
    """The recipe of `likelihood`."""

    sampling_settings: ClassVar[tuple[str, ...]] = (
        "decoder.cutoff",
        "decoder.rarity",
        "decoder.levelling",
        "decoder.label_words",
    )

    decoder: DecoderSettings
    curriculum: CurriculumSettings = CurriculumSettings()
    label_bias: LabelBiasSettings = LabelBiasSettings()
    constraints: ConstraintSettings = ConstraintSettings()

    @property
    def capabilities(self) -> frozenset[str]:
        return TEXT_CONTROLS | AUTOREGRESSIVE_CAPABILITIES

    def resolve_defaults(self, corpus: Corpus) -> Self:
        return self.model_copy(update={"decoder": self.decoder.resolve_defaults(corpus, latent_dim=0)})


class LatentSettings(Settings):
    """The latent vector of a line. A setting that is None is chosen from the corpus."""

    size: int | None = Field(None, ge=3, description="The latent dimension.")
    noise: float = Field(ge=0, description="The standard deviation of the noise on a latent in training.")
    sampling_noise: float | None = Field(None, ge=0, description="The same in sampling.")
    gaussian: bool = Field(description="Whether to sample from the fitted Gaussian instead of the GAN.")
    dropout: float = Field(
        0.25, ge=0, lt=1, description="The fraction of latents hidden in training with labels or prompts."
    )
    candidate_count: int = Field(
        4, ge=1, description="Latents sampled for each draft with a prefix or a keyword, to choose one from."
    )
    length_jitter: float = Field(
        0.3, ge=0, description="How far inside a length limit a latent is moved, in standard deviations."
    )

    def resolve_defaults(self, corpus: Corpus) -> Self:
        # A latent that determines nearly all of a line leaves the decoder no room to correct the generator.
        counts = corpus.counts[corpus.counts > 0]
        nats_per_line = -(counts * np.log(counts / counts.sum())).sum() / len(corpus.train)
        default_dim = np.clip(round(nats_per_line / _NATS_PER_LATENT_DIM), _MIN_LATENT_DIM, _MAX_LATENT_DIM)
        latent_dim = self.size or int(default_dim)
        sampling_noise = self.sampling_noise
        if sampling_noise is None:
            # A long line drifts further under the same noise.
            scale = np.interp(latent_dim, [16, _MAX_LATENT_DIM], [1, 0.7]).item()
            sampling_noise = round(scale * self.noise, 2)
        return self.model_copy(update={"size": latent_dim, "sampling_noise": sampling_noise})


class LatentGanSettings(GanSettings):
    hidden: int = Field(ge=1, description="The hidden size of the generator and the critic.")
    layers: int = Field(ge=1, le=100, description="Their number of hidden layers.")
    max_steps_per_line: int = Field(
        2, ge=1, description="The most steps for each training line. More would memorize the latents."
    )


class LatentRecipe(DecoderRecipe):
    """The recipe of `latent`."""

    sampling_settings = (*DecoderRecipe.sampling_settings, "codes.sampling_noise", "codes.gaussian")

    codes: LatentSettings
    gan: LatentGanSettings

    @property
    def capabilities(self) -> frozenset[str]:
        return super().capabilities | SOURCE_CONTROLS | {"parts"}

    def resolve_defaults(self, corpus: Corpus) -> Self:
        latent = self.codes.resolve_defaults(corpus)
        decoder = self.decoder.resolve_defaults(corpus, latent.size or 0)
        return self.model_copy(update={"codes": latent, "decoder": decoder})

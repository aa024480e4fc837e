"""The settings of the methods with a recurrent generator: `recurrent` and `dp-gan`."""

from typing import Literal

from pydantic import Field

from wordgan.recipes.schema.base import AUTOREGRESSIVE_CAPABILITIES
from wordgan.recipes.schema.curriculum import CurriculumSettings
from wordgan.recipes.schema.gan import AdversarialTrainingSettings, GanSettings
from wordgan.recipes.schema.vectors import WordVectorRecipe
from wordgan.settings import Settings


class GeneratorSettings(Settings):
    cell: Literal["gru", "lstm", "press-gru"] = Field(
        description="The recurrent cell of the generator and the critic. gru and lstm are PyTorch's; "
        "press-gru has the formula and the initial weights of Press et al. (2017)."
    )
    hidden: int = Field(ge=1, description="Their hidden size.")
    symbols: Literal["one-hot", "vectors", "whitened"] = Field(description="The representation of a token.")
    input_gain: float = Field(
        1.0, gt=0, description="Multiplies the initial weights of both networks' input projections."
    )
    memory_fraction: float = Field(
        0.0,
        ge=0,
        le=1,
        description="The fraction of the generator's units that start by keeping their state.",
    )
    start_noise: float = Field(ge=0, description="The standard deviation of the initial state.")
    choice: Literal["greedy", "sampled"] = Field(description="How each token is decoded.")
    cutoff: float = Field(
        0.0, ge=0, lt=1, description="Min-p: a token must have at least this fraction of the top probability."
    )


class RecurrentBaseRecipe(WordVectorRecipe):
    sampling_settings = ("generator.cutoff",)

    generator: GeneratorSettings

    @property
    def capabilities(self) -> frozenset[str]:
        return AUTOREGRESSIVE_CAPABILITIES


class CriticSettings(Settings):
    kind: Literal["forward", "bidirectional", "mended", "product"] = Field(
        description="The architecture. mended is bidirectional, but reads the last token last both ways; "
        "product is linear in the last token."
    )
    variable_length: bool = Field(description="Whether every prefix is scored, and not only the longest.")
    teacher_helping: bool = Field(
        description="Teacher forcing: whether a fake sample is a real prefix and one generated token."
    )
    prefixes: Literal["shared", "padded"] = Field(
        "shared",
        description="shared scores all prefixes of a line in one pass, and penalizes the last token's "
        "gradient. padded samples one left-padded prefix of each line, and penalizes its whole gradient.",
    )
    density_ratio: bool = Field(
        False,
        description="Whether a token's score has the generator's log-probability subtracted. It applies to "
        "the product critic with teacher helping on shared prefixes of sampled one-hot tokens.",
    )


class RecurrentRecipe(RecurrentBaseRecipe):
    critic: CriticSettings
    curriculum: CurriculumSettings
    gan: GanSettings

    @property
    def capabilities(self) -> frozenset[str]:
        return super().capabilities | {"parts"}


class PretrainingSettings(Settings):
    epochs: float = Field(gt=0, description="The number of epochs of maximum likelihood training.")
    learning_rate: float = Field(gt=0, description="AdamW's learning rate.")
    weight_decay: float = Field(ge=0, description="AdamW's weight decay.")
    share: float = Field(gt=0, description="The stage's weight in the budget.")


class PolicyGradientSettings(AdversarialTrainingSettings):
    discount: float = Field(gt=0, le=1, description="The discount factor of later rewards.")
    ceiling: float = Field(gt=0, description="The maximum reward of a token, in nats.")
    likelihood_weight: float = Field(ge=0, description="The weight of the likelihood loss on real lines.")


class DpGanRecipe(RecurrentBaseRecipe):
    pretraining: PretrainingSettings
    gan: PolicyGradientSettings

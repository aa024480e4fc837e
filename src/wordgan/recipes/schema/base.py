"""The settings that every method has."""

from typing import ClassVar, Self

from pydantic import Field

from wordgan.generation.config import CONSTRAINT_NAMES
from wordgan.recipes.schema.critic import DiscriminatorSettings, ScoringSettings
from wordgan.recipes.schema.label_check import LabelCheckSettings
from wordgan.settings import Settings
from wordgan.text.corpus import Corpus, TextSettings

# The controls of a method that decodes token by token under constraints.
TEXT_CONTROLS = frozenset({"label", "prompt", "prefix", *CONSTRAINT_NAMES})
SOURCE_CONTROLS = frozenset({"vary", "interpolate"})
AUTOREGRESSIVE_CAPABILITIES = frozenset({"length", "beam"})
COMMON_SAMPLING_SETTINGS = (
    "discriminator.acceptance_rate",
    "discriminator.encoder",
    "label_check.encoder",
    "scoring.language_model",
)


class Recipe(Settings):
    """All the settings of a run. Each method extends it with its own.

    A saved model that lacks a setting gets the field's default, so a default must never change.
    """

    # The keys of the settings that may be changed after training, besides `COMMON_SAMPLING_SETTINGS`.
    sampling_settings: ClassVar[tuple[str, ...]] = ()

    method: str = Field(description="The name of the method.")
    description: str = Field("", description="One line for the list of recipes.")
    text: TextSettings = TextSettings()
    label_check: LabelCheckSettings = LabelCheckSettings()
    discriminator: DiscriminatorSettings = DiscriminatorSettings()
    scoring: ScoringSettings = ScoringSettings()

    @property
    def capabilities(self) -> frozenset[str]:
        """What it supports of the controls above, and of "length", "beam", "parts" and "negatives"."""
        return frozenset()

    def resolve_defaults(self, corpus: Corpus) -> Self:
        """Return a copy in which the unset settings that depend on the corpus are filled in."""
        return self

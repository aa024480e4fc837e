"""The settings of word vectors."""

from typing import Literal

from pydantic import Field

from wordgan.recipes.schema.base import Recipe
from wordgan.settings import Settings


class VectorSettings(Settings):
    """Word vectors from a file, or fitted on the corpus by GloVe."""

    # It is a name and never a path, because a model directory must not refer to a file.
    source: str | None = Field(None, pattern=r"^glove[\w.]+$", description="The GloVe download to use.")
    missing: Literal["fit", "drop"] = Field(
        "fit", description="Whether a word that the file lacks is fitted, or its line is dropped."
    )
    whole_file: bool = Field(False, description="Whether the file's whole vocabulary can be generated.")
    width: int = Field(ge=2, description="The dimension of a vector. A file's own replaces it.")
    window: int = Field(ge=1, le=100, description="The co-occurrence window, in tokens on each side.")
    full_weight_count: float = Field(gt=0, description="GloVe's x_max.")
    learning_rate: float = Field(gt=0, description="Adam's learning rate.")
    share: float = Field(gt=0, description="The stage's weight in the budget.")


class WordVectorRecipe(Recipe):
    """The recipe of a method that is built on word vectors."""

    vectors: VectorSettings

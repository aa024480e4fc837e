"""The settings of the method `matrix`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from wordgan.errors import WordganError
from wordgan.recipes.schema.gan import GanSettings
from wordgan.recipes.schema.vectors import WordVectorRecipe
from wordgan.settings import Settings


class MatrixSettings(Settings):
    networks: Literal["dcgan-1", "dcgan-2", "wgan-1d", "wgan-2d", "rounding"] = Field(
        description="The architecture: one of the thesis, or rounding, which quantizes to words in its pass."
    )
    channels: int = Field(ge=1, description="The number of channels of the networks.")
    noise: int = Field(128, ge=1, description="The noise dimension. rounding has noise for each position.")
    scaled_path: Literal["branch", "input"] = Field(
        "branch", description="Which path of a residual block of wgan-1d is multiplied by 0.3."
    )
    rounds: int = Field(6, ge=1, le=100, description="The number of quantization passes of rounding.")
    own_width: int = Field(48, ge=2, description="The dimension of the second vectors that rounding fits.")
    sampling_noise: float = Field(1.0, ge=0, description="The scale of the noise in sampling.")
    words: Literal["vectors", "one-hot"] = Field("vectors", description="The representation of a word.")
    padding_threshold: float = Field(0.25, ge=0, description="A row with at most this norm is padding.")

    @property
    def is_quantized(self) -> bool:
        return self.networks == "rounding"

    @model_validator(mode="after")
    def _validate_representation(self) -> Self:
        if self.is_quantized and self.words == "one-hot":
            raise WordganError(
                "matrix.networks=rounding needs matrix.words=vectors. "
                "For one-hot words, use `recipe='wgan-1d-small'`."
            )
        return self


class MatrixRecipe(WordVectorRecipe):
    sampling_settings = ("matrix.sampling_noise", "matrix.padding_threshold", "vectors.whole_file")

    matrix: MatrixSettings
    gan: GanSettings

    @property
    def capabilities(self) -> frozenset[str]:
        capabilities = frozenset({"parts", "negatives"})
        return capabilities | {"label"} if self.matrix.is_quantized else capabilities

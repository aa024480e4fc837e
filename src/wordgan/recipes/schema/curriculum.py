"""The settings of a length curriculum."""

from pydantic import Field, PositiveInt

from wordgan.settings import Settings


class CurriculumSettings(Settings):
    lengths: tuple[PositiveInt, ...] = Field(
        (), description="The sequence length of each stage before the last, which trains on whole lines."
    )
    last_weight: float = Field(1.0, gt=0, description="The last stage's budget, as a multiple of another's.")

"""The `text` section of a recipe."""

from typing import Literal

from pydantic import Field

from wordgan.settings import Settings
from wordgan.text.tokenization import Unit

MIN_LINE_COUNT = 50
MAX_LENGTH = 1000


class TextSettings(Settings):
    """How texts are redacted, tokenized and split into training and validation lines."""

    unit: Unit | None = Field(None, description="The token unit. By default, it is selected from the corpus.")
    max_vocabulary: int = Field(
        30_000, ge=10, le=1_000_000, description="The maximum vocabulary size, with the two special tokens."
    )
    max_length: int | None = Field(
        None,
        ge=1,
        le=MAX_LENGTH,
        description="The maximum number of tokens in a line. By default, it excludes only outliers.",
    )
    long_lines: Literal["drop", "cut"] = Field(
        "drop", description="Whether a line longer than max_length is skipped (drop) or truncated (cut)."
    )
    max_lines: int | None = Field(
        None,
        ge=MIN_LINE_COUNT,
        description="The number of usable lines to keep from the start, validation lines included.",
    )
    keep_identifiers: bool = Field(
        False, description="Whether to disable the redaction of identifiers, secrets and rare names."
    )
    validation_share: float = Field(
        0.05, gt=0, le=0.5, description="The fraction of the lines that is held out for validation."
    )
    max_validation_lines: int = Field(3000, ge=1, description="The maximum number of validation lines.")

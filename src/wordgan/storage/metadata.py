"""The schema of model.json."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any, Literal

from pydantic import Field, PositiveInt

from wordgan.settings import Settings
from wordgan.text.corpus import MAX_LENGTH
from wordgan.text.tokenization import Unit
from wordgan.text.vocabulary import SPECIAL_TOKENS

FORMAT_VERSION = 2


class Budget(Settings):
    """The limit of a whole run. With neither field, each stage takes its default number of steps."""

    steps: int | None = Field(None, ge=1, description="Training steps, over all stages.")
    minutes: float | None = Field(None, gt=0, description="Wall-clock time, over all invocations.")


class VectorFile(Settings):
    name: str = Field(description="The file's name, without its directory.")
    fingerprint: str = Field(description="A hash of the vectors that were read from it.")


class ModelMetadata(Settings):
    """The content of model.json. Renaming a field, or adding one without a default, needs a migration."""

    format_version: int = Field(FORMAT_VERSION, description="The version of this schema.")
    initial_format_version: int = Field(FORMAT_VERSION, description="The format in which the run began.")
    wordgan_version: str = Field(description="The release that trained the model.")
    recipe: dict[str, Any] = Field(description="Every setting, including those chosen from the corpus.")
    unit: Unit = Field(description="What a token is.")
    corpus_vocabulary_size: int = Field(
        gt=len(SPECIAL_TOKENS), description="The number of tokens before those that only a vector file has."
    )
    vocabulary_fingerprint: str | None = Field(description="A hash of the tokens. Format 1 had none.")
    max_length: int = Field(ge=1, le=MAX_LENGTH, description="The longest line in tokens, without EOS.")
    label_counts: dict[str, PositiveInt] = Field(description="Lines per label, in the order of the indices.")
    has_integer_labels: bool = Field(False, description="Whether the input stored its labels as integers.")
    has_prompts: bool = Field(description="Whether each line replies to a prompt.")
    columns: dict[Literal["text", "label", "prompt"], str] = Field(
        description="The input's column names, in its order."
    )
    seed: int = Field(description="The seed of the run.")
    budget: Budget = Field(description="The limit of the run.")
    vector_file: VectorFile | None = Field(description="The file of pretrained word vectors.")
    custom_components: list[Literal["generator", "critic", "objective"]] = Field(
        description="Which fields of `Parts` were set. Their code is never stored."
    )
    corpus: dict[str, Any] = Field(description="Statistics of the corpus, with none of its text.")
    corpus_fingerprint: str = Field(description="A hash of the encoded corpus.")
    finished: bool = Field(False, description="Whether the run has used its whole budget.")
    steps: int = Field(0, description="The steps taken so far.")
    seconds: float = Field(0.0, description="The time taken so far.")


def compute_vocabulary_fingerprint(tokens: Sequence[str]) -> str:
    """Return a hash of `tokens` that depends on their order."""
    return blake2b(json.dumps(list(tokens)).encode(), digest_size=16).hexdigest()

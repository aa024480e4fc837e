"""The options of one generation request."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Self, TypedDict

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from wordgan.errors import WordganError
from wordgan.io.records import normalize_text
from wordgan.settings import Settings
from wordgan.validation import MAX_SEED

MAX_TEMPERATURE = 100
MAX_FORCED_LENGTH = 10_000
MAX_BEST_OF = 100

# The options that only the output filters guarantee.
CONSTRAINT_NAMES = ("keyword", "suffix", "exclude", "min_words", "max_words", "min_chars", "max_chars")
# The options that only some methods support.
CONTROL_NAMES = ("label", "balanced", "prompt", "prefix", *CONSTRAINT_NAMES)


class SamplingOptions(TypedDict, total=False):
    """The options that every model takes. `GenerationConfig` describes them."""

    seed: int | None
    temperature: float | None


class ControlOptions(SamplingOptions, total=False):
    """The options of `vary` and `interpolate`. `GenerationConfig` describes them."""

    label: str | int | Iterable[str | int] | None
    prompt: str | None
    prefix: str | None
    keyword: str | None
    suffix: str | None
    exclude: str | Iterable[str] | None
    min_words: int | None
    max_words: int | None
    min_chars: int | None
    max_chars: int | None


class GenerationOptions(ControlOptions, total=False):
    """The options of `generate`. `GenerationConfig` describes them."""

    balanced: bool
    length: int | None
    raw: bool
    best_of: int | None


class VariationOptions(ControlOptions, total=False):
    """The options of `variations`. `ReadOptions` describes the further ones."""

    text_column: str | None
    label_column: str | None
    prompt_column: str | None
    split: str | None
    encoding: str
    input_format: str | None
    header: bool
    sheet: str | None


class RejectionOptions(SamplingOptions, total=False):
    """The options of `rejections`. `GenerationConfig` describes them."""

    length: int | None


class BeamOptions(RejectionOptions, total=False):
    """The options of `beams`. `GenerationConfig` describes them."""

    raw: bool


def _list_labels(value: Any) -> list[str]:
    """Return one label or an iterable of labels as a list of strings."""
    labels = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if not labels:
        raise WordganError("`label` must name at least one label, got none. Leave it out for all labels.")
    return list(map(str, labels))


type _Text = Annotated[str, AfterValidator(normalize_text)]
type _Texts = Annotated[
    tuple[_Text, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(lambda texts: tuple(filter(None, texts))),
]


class GenerationConfig(Settings):
    """A validated request. An empty text or a minimum of zero means that the option is not used."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    seed: int = Field(
        default_factory=lambda: secrets.randbelow(MAX_SEED + 1),
        ge=0,
        le=MAX_SEED,
        description="The same seed gives the same lines. By default it is random.",
    )
    temperature: float = Field(
        1.0, ge=0, le=MAX_TEMPERATURE, description="Below 1 gives safer lines, and above 1 more diverse ones."
    )
    label: Annotated[_Texts, BeforeValidator(_list_labels)] = Field(
        (), description="The labels of the lines, in the corpus's proportions. By default, all of them."
    )
    balanced: bool = Field(False, description="Whether each label gets the same number of lines.")
    prompt: _Text = Field("", description="The text that every line replies to.")
    prefix: _Text = Field("", description="The text that every line starts with.")
    keyword: _Text = Field("", description="A word or phrase that every line contains.")
    suffix: _Text = Field("", description="The characters that every line ends with, in any case.")
    exclude: _Texts = Field((), description="Words or phrases that no line contains.")
    min_words: int = Field(0, ge=0, description="The minimum number of words in a line.")
    max_words: int | None = Field(None, ge=1, description="The maximum number of words in a line.")
    min_chars: int = Field(0, ge=0, description="The minimum number of characters in a line.")
    max_chars: int | None = Field(None, ge=1, description="The maximum number of characters in a line.")
    length: int | None = Field(
        None, ge=1, le=MAX_FORCED_LENGTH, description="Forces every line to continue to this many tokens."
    )
    raw: bool = Field(False, description="Whether to skip every output filter.")
    best_of: int = Field(
        1, ge=1, le=MAX_BEST_OF, description="Draws this many times as many lines, and keeps the best."
    )

    @classmethod
    def from_options(cls, options: Mapping[str, Any], option_type: type) -> Self:
        """Validate keyword arguments against the TypedDict `option_type`. None selects a default."""
        valid_names = option_type.__annotations__
        if unknown := [name for name in options if name not in valid_names]:
            listed_names = ", ".join(f"`{name}`" for name in valid_names)
            raise WordganError(f"Unknown option {unknown[0]!r}. The options are {listed_names}.")
        return cls.from_kwargs({name: value for name, value in options.items() if value is not None})

    @property
    def used_controls(self) -> list[str]:
        """The members of `CONTROL_NAMES` that this request uses."""
        return [name for name in CONTROL_NAMES if getattr(self, name)]

    @property
    def has_text_constraints(self) -> bool:
        """Whether the request uses one of `CONSTRAINT_NAMES`."""
        return any(getattr(self, name) for name in CONSTRAINT_NAMES)

    @model_validator(mode="after")
    def _validate_combinations(self) -> Self:
        if self.length and self.used_controls:
            raise WordganError(
                f"`length` and `{self.used_controls[0]}` can't be combined. Use `min_words` or `min_chars`."
            )
        if self.raw and self.best_of > 1:
            raise WordganError("`best_of` selects among filtered lines, so it can't be combined with `raw`.")
        if self.raw and (names := [name for name in CONSTRAINT_NAMES if getattr(self, name)]):
            raise WordganError(f"`raw` skips the filters that enforce `{names[0]}`. Leave one out.")
        for unit, low, high in (
            ("words", self.min_words, self.max_words),
            ("chars", self.min_chars, self.max_chars),
        ):
            if high and low > high:
                raise WordganError(f"`min_{unit}` must be at most `max_{unit}` ({high}), got {low}.")
        return self

"""The base class of all typed settings and options."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wordgan.errors import WordganError

Decay = Annotated[float, Field(ge=0, lt=1)]


class Settings(BaseModel):
    """A frozen model that rejects unknown fields, so that a misspelt name is an error and not a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def from_kwargs(cls, kwargs: Mapping[str, Any]) -> Self:
        """Validate a caller's keyword arguments, and raise `WordganError` for the first invalid one."""
        if unknown := [name for name in kwargs if name not in cls.model_fields]:
            valid_names = ", ".join(f"`{name}`" for name in cls.model_fields)
            raise WordganError(f"Unknown option {unknown[0]!r}. The options are {valid_names}.")
        try:
            return cls.model_validate(kwargs)
        except ValidationError as error:
            name = error.errors()[0]["loc"][0]
            raise WordganError(describe_invalid_value(f"`{name}`", error)) from None


def describe_invalid_value(name: str, error: ValidationError) -> str:
    """Return a sentence with `name`, the first condition in `error` that it violates, and its value."""
    details = error.errors()[0]
    message = details["msg"]
    if message.startswith("Input should "):
        return f"{name} must {message.removeprefix('Input should ')}, got {details['input']!r}."
    return f"{name} is invalid, got {details['input']!r}: {message}."

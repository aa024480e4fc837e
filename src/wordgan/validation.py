"""Checks of the arguments that several public calls share."""

from importlib.util import find_spec
from numbers import Integral

from wordgan.errors import WordganError

MAX_SEED = 2**32 - 1


def validate_range(name: str, value: float, low: float, high: float) -> None:
    """Raise `WordganError` unless `value`, of the option `name`, is in [`low`, `high`]."""
    if not low <= value <= high:
        raise WordganError(f"`{name}` must be between {low:,} and {high:,}, got {value:,}.")


def validate_count(name: str, value: int, low: int, high: int) -> None:
    """Raise `WordganError` unless `value`, of the option `name`, is an integer in [`low`, `high`]."""
    if not isinstance(value, Integral):
        raise WordganError(f"`{name}` must be an integer, got {value!r}.")
    validate_range(name, value, low, high)


def validate_seed(seed: int) -> None:
    """Raise `WordganError` unless `seed` is in [0, `MAX_SEED`]."""
    validate_range("seed", seed, 0, MAX_SEED)


def validate_extra(extra: str, module: str) -> None:
    """Raise `WordganError` unless `module`, which the optional dependency group `extra` installs, exists."""
    if find_spec(module) is None:
        raise WordganError(
            f"This needs the package {module}. In the wordgan clone, run: pip install '.[{extra}]'"
        )

"""Recipe files as nested dictionaries. A file overrides the recipe that it names as its `base`."""

import tomllib
from collections.abc import Iterable, Mapping
from importlib.resources import files
from os import PathLike
from typing import Any

from wordgan.errors import WordganError
from wordgan.paths import expand_path

DEFAULT_RECIPE = "latent"

type RawConfig = dict[str, Any]


def list_recipe_names() -> list[str]:
    """Return the sorted names of the built-in recipes."""
    file_names = [entry.name for entry in files(__package__).iterdir()]
    return sorted(name.removesuffix(".toml") for name in file_names if name.endswith(".toml"))


def load_recipe_config(recipe: str | PathLike[str]) -> RawConfig:
    """Return a built-in recipe or a user's TOML file, merged over its bases.

    A user's file that names no base builds on the recipe named after its method, or on `DEFAULT_RECIPE`.
    """
    path = expand_path(recipe)
    if path.suffix.lower() != ".toml":
        return _load_built_in_config(str(recipe))
    try:
        config = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise WordganError(f"Can't read the recipe {path}: {error}. Give a TOML file in UTF-8.") from error
    # Only a built-in recipe can be a base, so there can be no cycle.
    base_name = config.pop("base", config.get("method", DEFAULT_RECIPE))
    return merge_config(_load_built_in_config(base_name), config)


def merge_config(config: Mapping[str, Any], overrides: Mapping[str, Any]) -> RawConfig:
    """Return a copy of `config` with `overrides`, whose keys may be dotted paths."""
    merged = dict(config)
    for path, value in overrides.items():
        key, _, subpath = path.partition(".")
        override = {subpath: value} if subpath else value
        if isinstance(override, Mapping):
            section = merged.get(key)
            override = merge_config(section if isinstance(section, Mapping) else {}, override)
        merged[key] = override
    return merged


def flatten_config(config: Mapping[str, Any]) -> RawConfig:
    """Return every value of `config` under its dotted path."""
    flat: RawConfig = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{path}": leaf for path, leaf in flatten_config(value).items()}
        else:
            flat[key] = value
    return flat


def parse_overrides(assignments: Iterable[str]) -> RawConfig:
    """Parse strings such as "gan.steps=500". A value that is not valid TOML is taken as a string."""
    overrides = {}
    for assignment in assignments:
        key, separator, value = (part.strip() for part in assignment.partition("="))
        if not separator:
            raise WordganError(f"`settings` must have the form key=value, got {assignment!r}.")
        try:
            overrides[key] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key] = value
    return overrides


def _load_built_in_config(name: str) -> RawConfig:
    if name not in list_recipe_names():
        raise WordganError(
            f"There is no recipe {name!r}. Choose one of {', '.join(list_recipe_names())}, or a .toml file."
        )
    config = tomllib.loads((files(__package__) / f"{name}.toml").read_text(encoding="utf-8"))
    base_name = config.pop("base", None)
    return merge_config(_load_built_in_config(base_name), config) if base_name else config

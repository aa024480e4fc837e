"""From raw configuration to a method's validated recipe."""

from collections.abc import Mapping
from difflib import get_close_matches
from os import PathLike
from typing import Any

from pydantic import ValidationError

from wordgan.errors import WordganError
from wordgan.recipes.files import DEFAULT_RECIPE, flatten_config, load_recipe_config, merge_config
from wordgan.recipes.registry import RECIPE_CLASSES
from wordgan.recipes.schema.base import Recipe
from wordgan.settings import describe_invalid_value

_CAPABILITY_DESCRIPTIONS = {"vary": "variations", "interpolate": "interpolation", "beam": "beam search"}


def read_recipe(
    recipe: str | PathLike[str] = DEFAULT_RECIPE, overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """Return the recipe of a name or a file, with `overrides` such as {"decoder.hidden": 256}."""
    return validate_recipe(merge_config(load_recipe_config(recipe), overrides or {}))


def update_recipe(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    """Return a validated copy of `recipe` with `overrides`."""
    return validate_recipe(merge_config(recipe.model_dump(), overrides))


def validate_recipe(config: Mapping[str, Any]) -> Recipe:
    """Return `config` as the recipe of its method. Raise `WordganError` for its first invalid setting."""
    method = config.get("method")
    if not isinstance(method, str) or method not in RECIPE_CLASSES:
        raise WordganError(f"There is no method {method!r}. Choose one of {', '.join(RECIPE_CLASSES)}.")
    try:
        return RECIPE_CLASSES[method].model_validate(config)
    except ValidationError as error:
        details = error.errors()[0]
        key = ".".join(map(str, details["loc"]))
        if details["type"] != "extra_forbidden":
            raise WordganError(describe_invalid_value(f"The setting {key}", error)) from error
        key = next(iter(flatten_config({key: details["input"]})), key)
        raise WordganError(
            f"The method {method} has no setting {key}. {_suggest_key(method, key)}"
        ) from error


def validate_capability(recipe: Recipe, capability: str) -> None:
    """Raise `WordganError`, naming the recipes that have `capability`, unless `recipe` has it."""
    if capability not in recipe.capabilities:
        description = _CAPABILITY_DESCRIPTIONS.get(capability, f"`{capability}`")
        names = [name for name in RECIPE_CLASSES if capability in read_recipe(name).capabilities]
        raise WordganError(f"This recipe does not support {description}. These do: {', '.join(names)}.")


def _suggest_key(method: str, key: str) -> str:
    valid_keys = flatten_config(read_recipe(method).model_dump())
    matches = [valid for valid in valid_keys if valid.endswith(f".{key}")] or get_close_matches(
        key, valid_keys, 1
    )
    return f"Did you mean {' or '.join(matches)}?" if matches else f"See `wordgan recipes {method}`."

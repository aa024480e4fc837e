"""The arguments that define a run, and their defaults."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple, Self

from wordgan.errors import WordganError
from wordgan.io.records import ReadOptions
from wordgan.recipes.files import DEFAULT_RECIPE, flatten_config, load_recipe_config, merge_config
from wordgan.recipes.schema.base import Recipe
from wordgan.recipes.schema.pretrained import PretrainedRecipe
from wordgan.recipes.validation import validate_recipe
from wordgan.storage.metadata import Budget, ModelMetadata
from wordgan.validation import validate_seed

FITTED = "fitted"  # the value of `vectors` that stands for no vector file
RECIPE_VARIABLE = "WORDGAN_RECIPE"


class PreviousRun(NamedTuple):
    """The run that is resumed."""

    metadata: ModelMetadata
    # Set for a run that began in format 1, whose rules of redaction gave the corpus another vocabulary.
    corpus_tokens: list[str] | None


@dataclass(frozen=True)
class RunConfig:
    recipe: Recipe
    seed: int
    budget: Budget
    vectors: str | PathLike[str] | None
    read_options: ReadOptions
    previous: PreviousRun | None
    overrides: Mapping[str, Any]  # those that `recipe` has had applied
    selects_recipe: bool  # whether the corpus is to choose between `recipe` and "pretrained"

    @classmethod
    def from_arguments(
        cls,
        *,
        recipe: str | PathLike[str] | None,
        settings: Mapping[str, Any] | None,
        unit: str | None,
        seed: int | None,
        vectors: str | PathLike[str] | None,
        read_options: Mapping[str, Any],
        base_model: str | PathLike[str] | None = None,
        minutes: float | None = None,
        steps: int | None = None,
        previous: PreviousRun | None = None,
    ) -> Self:
        """Validate the arguments of `train`. Those that are None come from the `previous` run, if any."""
        if minutes is not None and steps is not None:
            raise WordganError("`minutes` and `steps` can't be combined. Choose one.")
        budget = Budget.from_kwargs({"minutes": minutes, "steps": steps})
        overrides = flatten_config(settings or {})
        if unit:
            overrides["text.unit"] = unit
        if base_model is not None:
            overrides["base_model.name"] = os.fspath(base_model)
        if recipe is None and not previous:
            recipe = _infer_recipe(overrides, vectors)
        recipe_config = load_recipe_config(recipe or DEFAULT_RECIPE)
        if previous:
            recipe_config = previous.metadata.recipe if recipe is None else recipe_config
            budget = previous.metadata.budget if budget == Budget() else budget
            seed = previous.metadata.seed if seed is None else seed
            vectors = vectors or _get_previous_vector_source(previous.metadata)
        if not isinstance(seed, Integral | None):
            raise WordganError(f"`seed` must be an integer, got {seed!r}.")
        seed = int(seed or 0)
        validate_seed(seed)
        if base_model is not None and recipe_config["method"] != "pretrained":
            raise WordganError(
                f"`base_model` is for the method pretrained, got {recipe_config['method']}. Omit one."
            )
        validated_recipe = validate_recipe(merge_config(recipe_config, overrides))
        options = ReadOptions.from_kwargs(read_options)
        selects_recipe = not recipe and not previous
        return cls(validated_recipe, seed, budget, vectors, options, previous, overrides, selects_recipe)


def _infer_recipe(overrides: Mapping[str, Any], vectors: str | PathLike[str] | None) -> str | None:
    """Return the recipe that the options or the environment imply, or None if the corpus is to decide."""
    sections = {key.partition(".")[0] for key in overrides} - Recipe.model_fields.keys()
    if sections & PretrainedRecipe.model_fields.keys():
        return "pretrained"
    if name := os.environ.get(RECIPE_VARIABLE):
        return name
    if vectors is not None or "text.unit" in overrides or sections:
        return DEFAULT_RECIPE
    return None


def _get_previous_vector_source(previous: ModelMetadata) -> str:
    """Return the run's `vectors`. A directory stores no path, so this fails for a user's own file."""
    if previous.vector_file is None:
        return FITTED
    if previous.vector_file.name != previous.recipe["vectors"]["source"]:
        raise WordganError(f"The run used the vector file {previous.vector_file.name}. Pass `vectors` again.")
    return previous.vector_file.name

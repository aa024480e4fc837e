"""Grouping of runs that differ only in their seed."""

import math
from collections.abc import Mapping
from itertools import takewhile

import numpy as np
from pydantic import BaseModel

from wordgan.evaluation.samples import TextGenerator
lazy from wordgan.model import Model
lazy from wordgan.recipes.validation import validate_recipe

# The seed selects the validation split, and so slightly changes the settings that are chosen from the corpus.
_DERIVED_SETTING_TOLERANCE = 0.1


def group_runs_by_seed(sources: Mapping[str, object]) -> dict[str, list[str]]:
    """Return the names of `sources` in each group, by title. Anything but a model is a group of one."""
    groups: list[list[str]] = []
    for name, source in sources.items():
        for group in groups:
            if all(_differ_only_by_seed(source, sources[member]) for member in group):
                group.append(name)
                break
        else:
            groups.append([name])
    return {_format_title(group, groups): group for group in groups}


def _format_title(group: list[str], groups: list[list[str]]) -> str:
    if len(group) == 1:
        return group[0]
    prefix = _find_common_prefix(group)
    all_prefixes = [_find_common_prefix(names) for names in groups if len(names) > 1]
    title = prefix if prefix and all_prefixes.count(prefix) == 1 else f"{group[0]} etc."
    return f"{title} ({len(group)} seeds)"


def _find_common_prefix(names: list[str]) -> str:
    columns = takewhile(lambda characters: len(set(characters)) == 1, zip(*names, strict=False))
    return names[0][: len(list(columns))].removesuffix("seed").rstrip("-_ ./")


def _differ_only_by_seed(first: object, second: object) -> bool:
    return (
        # This check comes first, so that comparing sample files does not import torch.
        all(isinstance(source, TextGenerator) for source in (first, second))
        and isinstance(first, Model)
        and isinstance(second, Model)
        and first.metadata.seed != second.metadata.seed
        and np.array_equal(first.filters.line_hashes, second.filters.line_hashes)
        and _get_run_signature(first) == _get_run_signature(second)
        and _match_settings(validate_recipe(first.metadata.recipe), validate_recipe(second.metadata.recipe))
    )


def _get_run_signature(model: Model) -> tuple[object, ...]:
    metadata = model.metadata
    return (
        metadata.budget,
        metadata.vector_file and metadata.vector_file.name,
        metadata.custom_components,
        metadata.finished,
        set(metadata.label_counts),
        metadata.has_prompts,
        metadata.corpus.get("negative_lines"),
    )


def _match_settings(first: object, second: object, is_derived: bool = False) -> bool:
    """Return whether two settings are equal, or close if they are derived from the corpus."""
    if isinstance(first, BaseModel) and type(first) is type(second):
        return all(
            _match_settings(getattr(first, name), getattr(second, name), is_derived=field.default is None)
            for name, field in type(first).model_fields.items()
        )
    if is_derived and isinstance(first, int | float) and isinstance(second, int | float):
        return math.isclose(first, second, rel_tol=_DERIVED_SETTING_TOLERANCE)
    return first == second

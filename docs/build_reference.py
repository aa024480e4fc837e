"""Write api.md and settings.md from the docstrings and the descriptions of the settings."""

import inspect
import json
from annotationlib import Format
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import wordgan
from wordgan.recipes.registry import RECIPE_CLASSES
from wordgan.recipes.schema.base import COMMON_SAMPLING_SETTINGS
from wordgan.recipes.validation import read_recipe

GENERATED_NOTE = "`python docs/build_reference.py` generates this page."


def render_api_page() -> str:
    sections = [f"# Python API\n\nEvery name is in the package `wordgan`. {GENERATED_NOTE}\n"]
    for name in wordgan.__all__:
        value = getattr(wordgan, name)
        if inspect.isfunction(value):
            sections.append(render_entry("##", name, value))
        elif inspect.isclass(value):
            sections.append(render_entry("##", name, value))
            members = {key: member for key, member in vars(value).items() if not key.startswith("_")}
            sections += (
                render_entry("###", f"{name}.{key}", member)
                for key, member in members.items()
                if (inspect.isfunction(member) or isinstance(member, property)) and member.__doc__
            )
    return "\n".join(sections)


def render_entry(heading: str, name: str, value: Any) -> str:
    """Return a section with the signature of `value`, without annotations, and its docstring."""
    declaration = name
    if inspect.isfunction(value):
        parameters = inspect.signature(value, annotation_format=Format.STRING).parameters.values()
        untyped = [
            parameter.replace(annotation=parameter.empty)
            for parameter in parameters
            if parameter.name != "self"
        ]
        declaration += inspect.Signature(untyped).format(max_width=100)
    summary, _, details = (inspect.getdoc(value) or "").partition("\n\n")
    block = f"{declaration}\n\n{details}".strip()
    return f"{heading} `{name}`\n\n{summary}\n" + (f"\n```\n{block}\n```\n" if block != name else "")


def render_settings_page() -> str:
    """Return a table for each section of settings, with a column of defaults for each method that has it."""
    # By section, then by key and description: the default of each method.
    defaults: dict[str, dict[tuple[str, str], dict[str, Any]]] = {}
    sampling_keys = set(COMMON_SAMPLING_SETTINGS)
    for method in RECIPE_CLASSES:
        recipe = read_recipe(method)
        sampling_keys.update(recipe.sampling_settings)
        for key, description, value in iterate_fields(recipe):
            if "." in key:
                section = defaults.setdefault(key.partition(".")[0], {})
                section.setdefault((key, description), {})[method] = value
    lines = [
        "# Settings\n",
        'Change one with `--set key=value`, with `settings={"key": value}` or in a',
        "[recipe file](training.md#recipes). A key with * can also be changed after training.",
        'An empty cell means that the method has no such setting, and "auto" that it is unset or',
        f"chosen from the corpus. {GENERATED_NOTE}",
    ]
    for name, section in defaults.items():
        methods = [
            method for method in RECIPE_CLASSES if any(method in values for values in section.values())
        ]
        if all(values == dict.fromkeys(methods, values.get(methods[0])) for values in section.values()):
            columns = {"Default": methods[0]}
        else:
            columns = {f"`{method}`": method for method in methods}
        lines.append(f"\n## `{name}`\n\nFor {', '.join(f'`{method}`' for method in methods)}.\n")
        lines.append(f"| Key | Meaning | {' | '.join(columns)} |\n" + "|---" * (len(columns) + 2) + "|")
        for (key, description), values in section.items():
            cells = [format_value(values[method]) if method in values else "" for method in columns.values()]
            marker = "*" if key in sampling_keys else ""
            lines.append(f"| `{key}`{marker} | {description} | {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"


def iterate_fields(settings: BaseModel, prefix: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield the dotted key, the description and the value of each setting."""
    for name, field in type(settings).model_fields.items():
        value = getattr(settings, name)
        if isinstance(value, BaseModel):
            yield from iterate_fields(value, f"{prefix}{name}.")
        else:
            yield prefix + name, field.description or "", value


def format_value(value: Any) -> str:
    return "auto" if value is None else f"`{json.dumps(value)}`"


PAGES = {"api.md": render_api_page, "settings.md": render_settings_page}

if __name__ == "__main__":
    for file_name, render_page in PAGES.items():
        Path(__file__).with_name(file_name).write_text(render_page(), encoding="utf-8")

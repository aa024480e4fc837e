"""The playground's input fields, keyed by the name of the keyword argument that each one sets."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from wordgan.errors import WordganError
from wordgan.validation import validate_range

DEFAULT_LINE_COUNT = 10
MAX_LINE_COUNT = 2000

_FIELD_LABELS = {
    "text": "Sentence",
    "start": "From",
    "end": "To",
    "label": "Label",
    "balanced": "Balance the labels",
    "prompt": "Prompt",
    "prefix": "Prefix",
    "suffix": "Suffix",
    "keyword": "Keyword",
    "exclude": "Excluded words",
    "min_words": "Minimum words",
    "max_words": "Maximum words",
    "min_chars": "Minimum characters",
    "max_chars": "Maximum characters",
    "temperature": "Temperature",
    "strength": "Strength",
    "best_of": "Best of",
    "scores": "Score the lines",
    "n": "Lines",
    "seed": "Seed",
}
# These are text boxes, because gradio's number field cannot start empty.
_LIMIT_FIELDS = ("min_words", "max_words", "min_chars", "max_chars")
_INTEGER_FIELDS = ("n", "best_of", "seed", *_LIMIT_FIELDS)
_PLACEHOLDERS = {"best_of": "1", "seed": "random"} | dict.fromkeys(_LIMIT_FIELDS, "any")
_OPTION = re.compile(r"`([a-z_]+)(?:=[^`]+)?`")


def create_fields(rows: Sequence[Sequence[str]], model_labels: Sequence[str]) -> dict[str, Component]:
    """Add the fields named in `rows` to the current layout, and return them by name."""
    fields: dict[str, Component] = {}
    with gr.Group():
        for names in filter(None, rows):
            with gr.Row():
                fields |= {name: _create_field(name, model_labels) for name in names}
    return fields


def parse_fields(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the field `values` as keyword arguments, without the empty ones."""
    stripped = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    kwargs: dict[str, Any] = {name: value for name, value in stripped.items() if value not in ("", None)}
    for name in filter(kwargs.__contains__, _INTEGER_FIELDS):
        try:
            kwargs[name] = int(kwargs[name])
        except ValueError:
            raise WordganError(f"`{name}` must be an integer, got {kwargs[name]!r}.") from None
    if "n" in kwargs:
        validate_range("n", kwargs["n"], 1, MAX_LINE_COUNT)
    if "exclude" in kwargs:
        kwargs["exclude"] = kwargs["exclude"].replace(",", " ").split()
    return kwargs


def convert_option_names(message: str) -> str:
    """Return `message` with each backticked option as its field's label: `n` becomes “Lines”."""
    return _OPTION.sub(lambda match: f"“{_FIELD_LABELS.get(match[1], match[1])}”", message)


def _create_field(name: str, model_labels: Sequence[str]) -> Component:
    label = _FIELD_LABELS[name]
    match name:
        case "label":
            choices = [("any", ""), *((choice, choice) for choice in model_labels)]
            return gr.Dropdown(choices, value="", label=label)
        case "balanced":
            return gr.Checkbox(label=label)
        case "scores":
            return gr.Checkbox(label=label, info="It may download a language model.")
        case "temperature":
            return gr.Slider(0, 2, 1, step=0.05, label=label, info="Higher is more diverse.")
        case "strength":
            return gr.Slider(0, 1, 0.5, step=0.05, label=label, info="Higher is further from the sentence.")
        case _:
            value = str(DEFAULT_LINE_COUNT) if name == "n" else ""
            return gr.Textbox(
                value, label=label, placeholder=_PLACEHOLDERS.get(name), max_lines=1, min_width=130
            )

"""The playground's layout: one tab per supported operation, with one field per supported control."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import gradio as gr

from wordgan.errors import WordganError
from wordgan.model import Model, Row
from wordgan.playground.fields import DEFAULT_LINE_COUNT, create_fields
from wordgan.playground.output_panel import GenerateRows, OutputPanel, escape_html
from wordgan.storage.model_card import summarize_model

_INTERPOLATION_STEPS = 9
_CONDITION_FIELDS = [["prompt"], ["label"]]
_CONTROL_FIELDS = [
    *_CONDITION_FIELDS,
    ["balanced"],
    ["prefix", "suffix"],
    ["keyword", "exclude"],
    ["min_words", "max_words"],
    ["min_chars", "max_chars"],
]


def build_page(model: Model, name: str) -> gr.Blocks:
    """Return the page of `model`, with `name` as its heading."""
    with gr.Blocks(title="wordgan playground", analytics_enabled=False) as page:
        method = escape_html(summarize_model(model.metadata)["Method"])
        gr.HTML(
            f'<div class="heading"><p class="brand">WORDGAN PLAYGROUND</p><h1>{escape_html(name)}</h1>'
            f'<p class="muted">Method: {method}. Nothing here leaves this machine.</p></div>'
        )
        _add_write_tab(model, page)
        if "vary" in model.controls:
            _add_vary_tab(model)
        if "interpolate" in model.controls:
            _add_slide_tab(model)
    return page


def _add_write_tab(model: Model, page: gr.Blocks) -> None:
    field_rows = [
        *_select_supported(model, _CONTROL_FIELDS),
        ["temperature"],
        ["n", "seed"],
        ["best_of", "scores"],
    ]
    if "prompt" in model.controls:
        _add_tab("Write", model, field_rows, _write_rows, "Type a prompt to reply to.")
    else:
        _add_tab("Write", model, field_rows, _write_rows, "Generating…", extra_triggers=[page.load])


def _add_vary_tab(model: Model) -> None:
    field_rows = [
        ["text"],
        *_select_supported(model, _CONDITION_FIELDS),
        ["strength"],
        ["temperature"],
        ["n", "seed"],
        ["scores"],
    ]
    _add_tab("Vary", model, field_rows, _vary_text, "Type a sentence to get variations of it.")


def _add_slide_tab(model: Model) -> None:
    field_rows = [
        ["start"],
        ["end"],
        *_select_supported(model, _CONDITION_FIELDS),
        ["temperature"],
        ["seed", "scores"],
    ]
    middle = (1 + _INTERPOLATION_STEPS) // 2
    slider = gr.Slider(1, _INTERPOLATION_STEPS, middle, step=1, label="Position", render=False)
    _add_tab(
        "Slide", model, field_rows, _interpolate_texts, "Type two sentences to interpolate between.", slider
    )


def _write_rows(model: Model, n: int = DEFAULT_LINE_COUNT, **kwargs: Any) -> Iterable[Row]:
    return model.rows(n, **kwargs)


def _vary_text(model: Model, scores: bool, text: str = "", **kwargs: Any) -> Iterable[Row]:
    if not text:
        raise WordganError("`text` is empty. Type a sentence.")
    # In a list, a text that names a file would be read as that file.
    rows = model.variations(iter([text]), **kwargs)
    return _add_scores(model, rows) if scores else rows


def _interpolate_texts(
    model: Model, scores: bool, start: str = "", end: str = "", **kwargs: Any
) -> Iterable[Row]:
    if not start or not end:
        raise WordganError("`start` or `end` is empty. Type both sentences.")
    rows = model.walk(start, end, _INTERPOLATION_STEPS, **kwargs)
    return _add_scores(model, rows) if scores else rows


def _add_scores(model: Model, rows: Iterable[Row]) -> Iterator[Row]:
    return (row | {model.score_column: model.score([row[model.columns["text"]]])[0]} for row in rows)


def _select_supported(model: Model, field_rows: list[list[str]]) -> list[list[str]]:
    controls = model.controls | ({"balanced"} if "label" in model.controls else set())
    return [[name for name in names if name in controls] for names in field_rows]


def _add_tab(
    title: str,
    model: Model,
    field_rows: list[list[str]],
    generate_rows: GenerateRows,
    hint: str,
    slider: gr.Slider | None = None,
    extra_triggers: Sequence[Any] = (),
) -> None:
    with gr.Tab(title), gr.Row():
        with gr.Column(scale=2):
            fields = create_fields(field_rows, list(map(str, model.labels)))
            button = gr.Button(title, variant="primary")
        with gr.Column(scale=3):
            if slider:
                slider.render()
            panel = OutputPanel(f"{title.lower()}-output", model, hint, slider)
    submit_events = [field.submit for field in fields.values() if isinstance(field, gr.Textbox)]
    panel.connect([button.click, *submit_events, *extra_triggers], generate_rows, fields)

"""The panel that streams generated lines, and copies or downloads those that the user keeps."""

import io
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import gradio as gr
from gradio.components import Component

from wordgan.errors import WordganError
from wordgan.io.writers import write_rows
from wordgan.model import Model, Row
from wordgan.playground.cancellation import CancellableModel, RequestCancelledError, RequestState
from wordgan.playground.fields import convert_option_names, parse_fields

GenerateRows = Callable[..., Iterable[Row]]  # It takes a model, and the fields' values as keyword arguments.

_UPDATE_INTERVAL_SECONDS = 0.25
# The browser assembles the exported text from data attributes, so that none is left in a temporary file.
_EXPORT_SCRIPT = """() => {
    const output = document.querySelector("#%(id)s .output");
    const keptLines = [...output.querySelectorAll(".line:has(:checked)")];
    const text = [output, ...keptLines].map(element => element.dataset.%(suffix)s ?? "").join("");
    %(action)s
}"""
_COPY_ACTION = "navigator.clipboard.writeText(text);"
_DOWNLOAD_ACTION = (
    'Object.assign(document.createElement("a"), '
    '{href: URL.createObjectURL(new Blob([text])), download: "lines.%s"}).click();'
)
_EXPORTS = {
    "Copy": ("txt", _COPY_ACTION),
    "Download .txt": ("txt", _DOWNLOAD_ACTION % "txt"),
    "Download .csv": ("csv", _DOWNLOAD_ACTION % "csv"),
}
_SELECT_SCRIPT = """position => document.querySelectorAll("#%s .line").forEach(
    (line, index) => line.classList.toggle("selected", index + 1 == position)
)"""


class OutputPanel:
    """Create it inside a layout. The value of `slider` highlights a line."""

    def __init__(
        self,
        element_id: str,
        model: Model,
        hint: str,
        slider: gr.Slider | None = None,
    ) -> None:
        self._model = model
        self._columns = model.columns
        self._score_column = model.score_column
        self._position = slider or gr.State(None)
        self._state = gr.State(RequestState())
        self._view = gr.HTML(f'<div class="output"><p class="muted">{hint}</p></div>', elem_id=element_id)
        with gr.Row():
            self._stop_button = gr.Button("Stop", size="sm", interactive=False, min_width=120)
            self._export_buttons = [
                gr.Button(label, size="sm", interactive=False, min_width=120) for label in _EXPORTS
            ]
        for button, (suffix, action) in zip(self._export_buttons, _EXPORTS.values(), strict=True):
            button.click(None, js=_EXPORT_SCRIPT % {"id": element_id, "suffix": suffix, "action": action})
        if slider:
            slider.change(None, slider, js=_SELECT_SCRIPT % element_id)
        self._cancel_on([self._stop_button.click])

    def connect(
        self, triggers: Sequence[Any], generate_rows: GenerateRows, fields: Mapping[str, Component]
    ) -> None:
        """On each trigger, cancel any running request and stream the rows for the values of `fields`."""

        def run_request(state: RequestState, position: int | None, *values: Any) -> Iterator[list[Any]]:
            state.is_cancelled = False
            rows: list[Row] = []
            error_message = ""
            yield self._build_update(rows, position, is_busy=True)
            next_update_time = 0.0
            try:
                kwargs = parse_fields(dict(zip(fields, values, strict=True)))
                for row in generate_rows(CancellableModel(self._model, state), **kwargs):
                    state.raise_if_cancelled()
                    rows.append(row)
                    if time.monotonic() >= next_update_time:
                        yield self._build_update(rows, position, is_busy=True)
                        next_update_time = time.monotonic() + _UPDATE_INTERVAL_SECONDS
            except RequestCancelledError:
                pass
            except WordganError as error:
                error_message = convert_option_names(str(error))
            yield self._build_update(rows, position, is_busy=False, error_message=error_message)

        self._cancel_on(triggers).then(
            run_request,
            [self._state, self._position, *fields.values()],
            [self._view, self._stop_button, *self._export_buttons],
            trigger_mode="always_last",
            show_progress="hidden",
            api_visibility="private",
            concurrency_id="model",  # The tabs share one model, which serves one request at a time.
        )

    def _cancel_on(self, triggers: Sequence[Any]) -> Any:
        return gr.on(
            triggers,
            RequestState.cancel,
            self._state,
            queue=False,
            trigger_mode="multiple",
            api_visibility="private",
        )

    def _build_update(
        self, rows: list[Row], position: int | None, is_busy: bool, error_message: str = ""
    ) -> list[Any]:
        """Return new values for the view, the stop button and the export buttons."""
        status = f"Generating… Lines so far: {len(rows):,}." if is_busy else f"Lines: {len(rows):,}."
        if rows and not is_busy:
            status += " Untick a line to leave it out of the copy and the downloads."
        body = f'<p class="muted" role="status">{status}</p>'
        if error_message:
            body += f'<p class="error-message" role="alert">{escape_html(error_message)}</p>'
        for row_position, row in enumerate(rows, start=1):
            body += self._render_line(row, row_position == position, is_busy)
        header = _format_csv([], list(rows[0])) if rows else ""
        html = f'<div class="output" data-csv="{escape_html(header)}">{body}</div>'
        can_export = bool(rows) and not is_busy
        return [html, gr.Button(interactive=is_busy), *(gr.Button(interactive=can_export) for _ in _EXPORTS)]

    def _render_line(self, row: Row, is_selected: bool, is_busy: bool) -> str:
        text = escape_html(row[self._columns["text"]])
        label = escape_html(str(row[self._columns["label"]])) if "label" in self._columns else ""
        score = (
            f'<small class="score">{row[self._score_column]:.2f}</small>' if self._score_column in row else ""
        )
        csv_row = _format_csv([row], list(row)).removeprefix(_format_csv([], list(row)))
        # Each update replaces the check boxes, so they are disabled until the last one.
        return (
            f'<label class="{"line selected" if is_selected else "line"}" dir="auto" '
            f'data-txt="{text}&#10;" data-csv="{escape_html(csv_row)}">'
            f'<input type="checkbox" checked{" disabled" if is_busy else ""}>'
            f"<span>{text}</span><small>{label}</small>{score}</label>"
        )


def escape_html(text: str) -> str:
    """Return `text` with every symbol escaped, because gradio's templates also interpret $ and braces."""
    return "".join(char if char.isalnum() or char == " " else f"&#{ord(char)};" for char in text)


def _format_csv(rows: list[Row], columns: list[str]) -> str:
    output = io.StringIO()
    write_rows(output, rows, columns, "csv")
    return output.getvalue()

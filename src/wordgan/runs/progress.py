"""The progress of a run, and its display on standard error or in a notebook."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.progress_bar import ProgressBar
lazy from rich.table import Table
lazy from rich.text import Text

from wordgan.errors import WordganError

_BAR_REFRESH_SECONDS = 0.25
_LINE_INTERVAL_SECONDS = 20.0


@dataclass(frozen=True)
class Progress:
    """The argument of `train`'s `progress` callback, which is called after every step."""

    stage: str
    step: int  # over all stages
    seconds: float  # since the run began
    seconds_left: float  # an estimate
    validation: float | None  # the stage's best validation score so far; lower is better
    samples: list[str]  # a few filtered lines from the last validation


type ProgressCallback = Callable[[Progress], object]


@contextmanager
def open_progress_callback(progress: ProgressCallback | bool | None) -> Iterator[ProgressCallback | None]:
    """Yield the callback that `train`'s argument `progress` stands for, if any.

    None shows a bar in a terminal or notebook. True also prints occasional lines elsewhere.
    """
    if callable(progress) or progress is False:
        yield progress or None
        return
    if progress not in (None, True):
        raise WordganError(f"`progress` must be True, False or a function, got {progress!r}.")
    console = Console(stderr=True)
    if console.is_jupyter:
        # rich's own live display would need ipywidgets.
        from IPython.display import display

        output = display(Text(""), display_id=True)
        yield _throttle(lambda current: output.update(_render_bar(current)), _BAR_REFRESH_SECONDS)
        output.update(Text(""))
    elif console.is_terminal:
        with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
            yield _throttle(
                lambda current: live.update(_render_bar(current), refresh=True), _BAR_REFRESH_SECONDS
            )
    else:
        yield _throttle(_LinePrinter(), _LINE_INTERVAL_SECONDS) if progress else None


class _LinePrinter:
    """Prints the status, and the samples if they have changed."""

    def __init__(self) -> None:
        self._printed_samples: list[str] = []

    def __call__(self, progress: Progress) -> None:
        samples = [] if progress.samples == self._printed_samples else progress.samples
        self._printed_samples = progress.samples
        print(_format_status(progress), *samples, sep="\n    ", file=sys.stderr)  # noqa: T201


def _throttle(callback: ProgressCallback, interval_seconds: float) -> ProgressCallback:
    """Return `callback` limited to one call at each new stage and one every `interval_seconds`."""
    last_stage = None
    last_seconds = -math.inf

    def call_throttled(progress: Progress) -> None:
        nonlocal last_stage, last_seconds
        if progress.stage != last_stage or progress.seconds - last_seconds >= interval_seconds:
            last_stage = progress.stage
            last_seconds = progress.seconds
            callback(progress)

    return call_throttled


def _render_bar(progress: Progress) -> Table:
    grid = Table.grid()
    grid.add_row(ProgressBar(progress.seconds + progress.seconds_left, progress.seconds, width=60))
    grid.add_row(Text(_format_status(progress)))
    for line in progress.samples:
        # Text keeps rich from reading a sample's brackets as markup.
        grid.add_row(Text(f"  {line}", "dim", no_wrap=True, overflow="ellipsis"))
    return grid


def _format_status(progress: Progress) -> str:
    validation = "" if progress.validation is None else f", validation {progress.validation:.3f}"
    minutes, seconds = divmod(round(progress.seconds_left), 60)
    return f"{progress.stage}: step {progress.step:,}{validation}, {minutes}:{seconds:02} left"

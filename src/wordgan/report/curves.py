"""Figures of training curves, and of a corpus's line lengths."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wordgan.analysis.curves import Curve, StageRange, TrainingCurves
from wordgan.text.lengths import LengthStatistics
from wordgan.text.tokenization import UNIT_NAMES

# The curves that share axes. Every other loss has axes of its own.
_PANELS = {
    "GAN losses": ("critic/loss", "generator/loss"),
    "critic scores": ("critic/real", "critic/fake"),
    "gradient penalty": ("critic/penalty",),
    "%-IN-TEST": ("in-test-1", "in-test-2", "in-test-3", "in-test-4"),
    "validation": ("validation",),
}
_MIN_LABELED_STAGE_FRACTION = 0.015  # of the run's steps
_MAX_HORIZONTAL_LABEL_COUNT = 4


def plot_losses(results: Mapping[str, TrainingCurves]) -> Figure:
    """Return a figure with one column per run, and one row per panel of `split_panels`."""
    panels_by_run = [split_panels(run) for run in results.values()]
    row_count = max(1, *map(len, panels_by_run))
    figure = Figure(figsize=(9 * len(results), 1.2 + 1.7 * row_count), layout="constrained")
    grid = figure.subplots(row_count, len(results), sharex="col", squeeze=False)
    for column, (title, run), panels in zip(grid.T, results.items(), panels_by_run, strict=True):
        for axes, (label, curves) in zip(column, panels.items(), strict=False):
            _plot_curves(axes, curves)
            axes.set_ylabel(label.replace(": ", "\n"), fontsize=9, parse_math=False)
            axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
            for stage in run.stages[1:]:
                axes.axvline(stage.first_step, color="0.75", linewidth=0.7, zorder=0)
        _label_stages(column[0], run.stages)
        column[0].set_title(title, parse_math=False)
        column[-1].set_xlabel("Step")
    return figure


def plot_panel(curves: Mapping[str, Curve]) -> Figure:
    """Return a figure of one panel of `split_panels`."""
    figure = Figure(layout="constrained")
    axes = figure.add_subplot(xlabel="Step")
    _plot_curves(axes, curves)
    axes.locator_params(axis="x", nbins=5, integer=True)
    axes.legend(fontsize=8.5)
    return figure


def split_panels(run: TrainingCurves) -> dict[str, dict[str, Curve]]:
    """Return the curves that can share axes, by a title such as "autoencoder: validation".

    Stages log different quantities under the same name, so each has its own panels. The stages of a
    curriculum, whose names start with the same word, count as one.
    """
    other_losses = [
        name for name in run.curves if name.endswith("/loss") and name not in _PANELS["GAN losses"]
    ]
    panels: dict[str, dict[str, Curve]] = {}
    for _, group in groupby(run.stages, lambda stage: stage.stage.split()[0]):
        stages = list(group)
        stage_name = stages[0].stage if len(stages) == 1 else f"{stages[0].stage} to {stages[-1].stage}"
        for label, names in ({name: (name,) for name in other_losses} | _PANELS).items():
            for name in filter(run.curves.__contains__, names):
                steps, values = run.curves[name]
                mask = (steps > stages[0].first_step) & (steps <= stages[-1].last_step)
                if mask.any():
                    panels.setdefault(f"{stage_name}: {label}", {})[name] = Curve(steps[mask], values[mask])
    return panels


def plot_corpus_lengths(results: Mapping[str, LengthStatistics]) -> Figure:
    """Return a figure of each corpus's length histogram, and of its alphabet size by truncation length."""
    figure = Figure(figsize=(11, 4 * len(results)), layout="constrained")
    grid = figure.subplots(len(results), 2, squeeze=False)
    for (histogram_axes, alphabet_axes), (title, lengths) in zip(grid, results.items(), strict=True):
        histogram_axes.stairs(lengths.lines, np.arange(len(lengths.lines) + 1) - 0.5, fill=True)
        histogram_axes.set(xlabel=f"Length in {UNIT_NAMES[lengths.unit]}", ylabel="Training lines")
        histogram_axes.set_title(title, parse_math=False)
        alphabet_axes.plot(lengths.characters)
        alphabet_axes.set(xlabel="Truncation length in characters", ylabel="Distinct characters", ylim=0)
    return figure


def _plot_curves(axes: Axes, curves: Mapping[str, Curve]) -> None:
    for name, curve in curves.items():
        is_sparse = "/" not in name or len(curve.steps) == 1
        axes.plot(*curve, label=name, linewidth=1.2, marker="." if is_sparse else None)


def _label_stages(axes: Axes, stages: list[StageRange]) -> None:
    wide_stages = [
        stage
        for stage in stages
        if stage.last_step - stage.first_step > _MIN_LABELED_STAGE_FRACTION * stages[-1].last_step
    ]
    top_axis = axes.secondary_xaxis("top")
    top_axis.set_xticks(
        [(stage.first_step + stage.last_step) / 2 for stage in wide_stages],
        [stage.stage for stage in wide_stages],
        rotation=90 if len(wide_stages) > _MAX_HORIZONTAL_LABEL_COUNT else 0,
        fontsize=8,
        parse_math=False,
    )
    top_axis.tick_params(length=0)

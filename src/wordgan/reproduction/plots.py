"""The figures that only a reproduction needs."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from wordgan.analysis.curves import TrainingCurves
from wordgan.report import colors
from wordgan.text.lengths import LengthStatistics


def plot_length_histogram(lengths: LengthStatistics) -> Figure:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="Length in tokens", ylabel="Training lines")
    axes.bar(np.arange(len(lengths.lines)), lengths.lines, color=colors.GENERATED)
    return figure


def plot_alphabet_size(lengths: LengthStatistics) -> Figure:
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="Sequence length", ylabel="Distinct characters")
    axes.plot(lengths.characters, color=colors.GENERATED)
    return figure


def plot_gan_losses(run: TrainingCurves) -> Figure:
    """Return the critic's loss and the generator's, side by side."""
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    titles = {"critic/loss": "Discriminator (critic) loss", "generator/loss": "Generator loss"}
    for axes, (name, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        axes.plot(*run.curves[name], color=colors.GENERATED, linewidth=1.2)
        axes.set(title=title, xlabel="Step")
    return figure


def plot_data_flow(paths: Sequence[Sequence[str]]) -> Figure:
    """Return a block diagram with a row for each path. Blocks with the same text are drawn once."""
    figure = Figure(figsize=(10, 1.1 * len(paths)))
    axes = figure.add_axes(
        (0, 0, 1, 1), xlim=(-0.5, max(map(len, paths)) - 0.5), ylim=(len(paths) - 0.5, -0.5)
    )
    axes.set_axis_off()
    style = {"boxstyle": "round,pad=0.6", "facecolor": colors.GRID, "edgecolor": colors.MUTED}
    blocks = {}
    for row, path in enumerate(paths):
        for column, text in enumerate(path):
            if text not in blocks:
                blocks[text] = axes.text(column, row, text, ha="center", va="center", bbox=style)
            if column:
                source = blocks[path[column - 1]]
                target = blocks[text]
                arrow = {
                    "arrowstyle": "->",
                    "patchA": source.get_bbox_patch(),
                    "patchB": target.get_bbox_patch(),
                }
                axes.annotate("", target.get_position(), source.get_position(), arrowprops=arrow, zorder=4)
    return figure

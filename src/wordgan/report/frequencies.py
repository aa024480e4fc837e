"""Figures of the length and token distributions of generated and real text."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from wordgan.analysis.frequencies import Frequencies
from wordgan.report.colors import GENERATED, REAL

_TOP_TOKEN_COUNT = 14
_MAX_LABEL_LENGTH = 16


def plot_line_lengths(
    generated: Frequencies, real: Frequencies | None, mean_length: float, unit_name: str
) -> Figure:
    """Return a histogram of line lengths. Without `real`, it marks the corpus's `mean_length`."""
    figure, axes = _create_axes(f"Length in {unit_name}", "Fraction of lines")
    edges = np.arange(len(generated.lengths) + 1) - 0.5
    axes.stairs(generated.lengths, edges, fill=True, color=GENERATED, alpha=0.75, label="Generated")
    if real:
        axes.stairs(real.lengths, np.arange(len(real.lengths) + 1) - 0.5, color=REAL, lw=1.4, label="Real")
    else:
        axes.axvline(mean_length, color=REAL, label="Corpus mean")
    axes.locator_params(axis="x", integer=True)
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.legend()
    return figure


def plot_top_tokens(generated: Frequencies, real: Frequencies | None) -> Figure:
    """Return a bar chart of the most frequent tokens."""
    figure, axes = _create_axes("Fraction of tokens", "")
    # Only generated tokens are labeled, so that the figure reveals no word of the real text.
    tokens = [token for token in (real or generated).tokens if token in generated.tokens][:_TOP_TOKEN_COUNT]
    rows = np.arange(len(tokens))
    axes.barh(
        rows, [generated.tokens[token] for token in tokens], color=GENERATED, alpha=0.75, label="Generated"
    )
    if real:
        axes.plot([real.tokens[token] for token in tokens], rows, "|", color=REAL, ms=11, mew=2, label="Real")
    axes.set_yticks(
        rows, [token[:_MAX_LABEL_LENGTH].strip() or "space" for token in tokens], parse_math=False
    )
    axes.invert_yaxis()
    axes.locator_params(axis="x", nbins=5)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    return figure


def plot_rank_frequency(generated: Frequencies, real: Frequencies | None) -> Figure:
    """Return a log-log plot of token frequency by rank."""
    figure, axes = _create_axes("Frequency rank", "Occurrences per 100,000 tokens")
    for label, frequencies, color in (("Generated", generated, GENERATED), ("Real", real, REAL)):
        if frequencies:
            counts = 100_000 * np.array(list(frequencies.tokens.values()))
            axes.loglog(np.arange(len(counts)) + 1, counts, color=color, label=label)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    axes.minorticks_off()
    axes.legend()
    return figure


def _create_axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(layout="constrained")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)

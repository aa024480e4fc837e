"""Quality against diversity over a temperature sweep (Caccia et al., 2020), with real text marked."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from wordgan.evaluation.comparison_results import ComparisonResults, SeedGroup
from wordgan.report.colors import GRID, MUTED, SERIES, TEXT

_AXIS_LABELS = {
    "bleu-4": "BLEU-4",
    "self-bleu-4": "Self-BLEU-4",
    "perplexity": "Perplexity",
    "reverse-perplexity": "Reverse perplexity",
}
_MARKERS = "vXs^D<P"  # One fewer than the colors, so that a combination repeats only after 56 entries.
_MAX_LABEL_LENGTH = 36


class MetricPair(NamedTuple):
    """The names of the scores on the x and y axes."""

    diversity: str
    quality: str


def list_metric_pairs(results: ComparisonResults) -> list[MetricPair]:
    """Return the pairs of scores to plot."""
    quality = "perplexity" if "perplexity" in results.real.scores else "bleu-4"
    return [MetricPair("self-bleu-4", "bleu-4"), MetricPair("reverse-perplexity", quality)]


def plot_trade_off(
    results_by_title: Mapping[str, ComparisonResults], pairs: Sequence[MetricPair] = ()
) -> Figure:
    """Return a figure with a row per comparison and a column per pair. Up and to the right is better."""
    figure = Figure(layout="constrained")
    subfigures = figure.subfigures(len(results_by_title), squeeze=False).flat
    height = 0.0
    for subfigure, (title, results) in zip(subfigures, results_by_title.items(), strict=True):
        row_pairs = pairs or list_metric_pairs(results)
        for axes, pair in zip(
            subfigure.subplots(1, len(row_pairs), squeeze=False)[0], row_pairs, strict=True
        ):
            _plot_pair(axes, results, pair)
        names = [results.real.name, *(group.name for group in results.groups)]
        has_short_names = max(map(len, names)) < _MAX_LABEL_LENGTH * 2 // 3
        column_count = 2 * len(row_pairs) if has_short_names else len(row_pairs)
        handles, _ = axes.get_legend_handles_labels()
        labels = [
            name if len(name) <= _MAX_LABEL_LENGTH else "…" + name[-_MAX_LABEL_LENGTH:] for name in names
        ]
        legend = subfigure.legend(
            handles, labels, loc="outside lower center", ncols=column_count, frameon=False
        )
        for text in legend.get_texts():
            text.set_parse_math(False)
        if title:
            subfigure.suptitle(title, parse_math=False)
        height += 3.9 + 0.22 * math.ceil(len(names) / column_count)
    figure.set_size_inches(4.7 * len(row_pairs), height)
    return figure


def _plot_pair(axes: Axes, results: ComparisonResults, pair: MetricPair) -> None:
    x, y = (results.real.scores[name].value for name in pair)
    axes.plot(x, y, "*", color=TEXT, markersize=16, markeredgecolor="white", zorder=4, label="real")
    axes.axvline(x, color=MUTED, linewidth=0.6, linestyle=":")
    axes.axhline(y, color=MUTED, linewidth=0.6, linestyle=":")
    for group, color, marker in zip(results.groups, cycle(SERIES), cycle(_MARKERS)):
        _plot_group(axes, group, pair, color, marker)
    axes.set_xscale("log" if pair.diversity.endswith("perplexity") else "linear")
    axes.set_yscale("log" if pair.quality.endswith("perplexity") else "linear")
    for axis, name, direction in zip((axes.xaxis, axes.yaxis), pair, ("diversity", "quality"), strict=True):
        if name.endswith("perplexity"):
            low, high = axis.get_view_interval()
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high > 8 * low else (1, 1.5, 2, 3, 5, 7)))
            axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
            axis.set_minor_formatter(NullFormatter())
        axis.set_inverted(name != "bleu-4")
        axis.set_label_text(f"{_AXIS_LABELS[name]}   ({direction} →)")
    axes.margins(0.07)
    axes.grid(color=GRID, linewidth=0.7)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _plot_group(axes: Axes, group: SeedGroup, pair: MetricPair, color: str, marker: str) -> None:
    x_sweep, y_sweep = map(group.compute_mean_sweep, pair)
    axes.plot(list(x_sweep.values()), list(y_sweep.values()), ".-", color=color, linewidth=1.6)
    for temperature in {min(x_sweep), max(x_sweep)} if x_sweep else ():
        point = (x_sweep[temperature], y_sweep[temperature])
        axes.annotate(f"{temperature:g}", point, (4, 4), textcoords="offset points", color=color, fontsize=8)
    x, y = map(group.compute_mean, pair)
    x_error, y_error = (
        group.compute_std(name) if len(group.entries) > 1 else group.entries[0].scores[name].margin
        for name in pair
    )
    axes.errorbar(x, y, xerr=x_error, yerr=y_error, color=color, linewidth=1)
    style = "o-" if x_sweep else marker
    axes.plot(x, y, style, color=color, markersize=8, markeredgecolor="white", zorder=3, label="group")

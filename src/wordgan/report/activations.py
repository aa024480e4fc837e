"""Heat maps of GRU activations and their correlations, with one column per model."""

from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wordgan.analysis.activations import Activations, Correlation

# By field of `Activations`: the label, the color map and the lower limit.
_ROWS = {
    "reset": ("Reset gate", "viridis", 0),
    "update": ("Update gate (1 keeps the state)", "viridis", 0),
    "hidden": ("Hidden state (clipped to ±1)", "RdBu_r", -1),
}
_INCHES_PER_TOKEN = 0.075
_MAX_LABEL_COUNT = 256
_MAX_LABEL_LENGTH = 16


def plot_gates(results: Mapping[str, Activations], fields: Sequence[str] = tuple(_ROWS)) -> Figure:
    """Return a figure with one row for each of the `fields` of `Activations`."""
    token_count = min(max(len(activations.tokens) for activations in results.values()), _MAX_LABEL_COUNT)
    width = 1.5 + len(results) * max(4, 0.6 + _INCHES_PER_TOKEN * token_count)
    figure = Figure(figsize=(width, 0.5 + 3 * len(fields)), layout="constrained")
    grid = figure.subplots(len(fields), len(results), squeeze=False)
    for row, field_name in zip(grid, fields, strict=True):
        label, color_map, vmin = _ROWS[field_name]
        for axes, activations in zip(row, results.values(), strict=True):
            values = getattr(activations, field_name).T
            image = axes.imshow(values, color_map, aspect="auto", interpolation="nearest", vmin=vmin, vmax=1)
            axes.set_ylabel("Unit")
            if len(activations.tokens) <= _MAX_LABEL_COUNT:
                _set_token_labels(axes, activations.tokens)
        figure.colorbar(image, ax=row, label=label, pad=0.01)
    for top_axes, bottom_axes, title in zip(grid[0], grid[-1], results, strict=True):
        top_axes.set_title(title, parse_math=False)
        bottom_axes.set_xlabel("Generated token")
    return figure


def plot_correlation(results: Mapping[str, Correlation]) -> Figure:
    """Return a figure of each correlation matrix."""
    figure = Figure(figsize=(1.2 + 5 * len(results), 5.3), layout="constrained")
    row = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (title, correlation) in zip(row, results.items(), strict=True):
        image = axes.imshow(correlation.matrix, "RdBu_r", interpolation="nearest", vmin=-1, vmax=1)
        mean = correlation.summary()["mean-correlation"]
        axes.set_title(f"{title}\nmean absolute value {mean:.3f}", parse_math=False)
        axes.set(xlabel="Hidden unit", ylabel="Hidden unit")
    figure.colorbar(image, ax=row, label="Correlation over a three-step window", shrink=0.85)
    return figure


def _set_token_labels(axes: Axes, tokens: list[str]) -> None:
    labels = [token[:_MAX_LABEL_LENGTH] for token in tokens]
    if any(len(label) > 1 for label in labels):
        axes.set_xticks(range(len(labels)), labels, rotation=90, fontsize=6, parse_math=False)
    else:
        axes.set_xticks(range(len(labels)), labels, family="monospace", fontsize=8, parse_math=False)
    axes.tick_params(axis="x", length=0)

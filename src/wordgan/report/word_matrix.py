"""Figures of a sentence's word matrix."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from wordgan.vectors.neighbours import WordMatrix

_INCHES_PER_WORD = 0.14
_MAX_LABEL_LENGTH = 24


def plot_word_matrices(results: Mapping[str, WordMatrix]) -> Figure:
    """Return grayscale images with one column per word, from black at the minimum to white at the maximum."""
    column_count = max(10, *(len(result.matrix) for result in results.values()))
    figure = Figure(figsize=(len(results) * (2 + _INCHES_PER_WORD * column_count), 7), layout="constrained")
    row = figure.subplots(1, len(results), squeeze=False)[0]
    for axes, (title, (words, matrix)) in zip(row, results.items(), strict=True):
        image = axes.imshow(matrix.T, cmap="gray", aspect="auto", interpolation="nearest")
        labels = [
            word if len(word) <= _MAX_LABEL_LENGTH else word[:_MAX_LABEL_LENGTH] + "…" for word in words
        ]
        rotation = 90 if any(len(label) > 1 for label in labels) else 0
        axes.set_xticks(range(len(labels)), labels, rotation=rotation, fontsize=8, parse_math=False)
        axes.set_title(title, parse_math=False)
        axes.set_ylabel("Dimension")
        axes.locator_params(axis="y", integer=True)
        figure.colorbar(image, label="Value", aspect=40)
    return figure

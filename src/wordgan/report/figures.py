"""Dispatch from the result of an analysis to its figure."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any

from matplotlib.figure import Figure

from wordgan.analysis.activations import Activations, Correlation
from wordgan.analysis.curves import TrainingCurves
from wordgan.analysis.surface import LossSurface
from wordgan.errors import WordganError
from wordgan.evaluation.comparison_results import ComparisonResults
from wordgan.report.activations import plot_correlation, plot_gates
from wordgan.report.curves import plot_corpus_lengths, plot_losses
from wordgan.report.output import save_figure
from wordgan.report.surfaces import plot_loss_surfaces
from wordgan.report.trade_off import plot_trade_off
from wordgan.report.word_matrix import plot_word_matrices
from wordgan.text.lengths import LengthStatistics
from wordgan.vectors.neighbours import WordMatrix

Result = (
    Activations
    | Correlation
    | LossSurface
    | TrainingCurves
    | LengthStatistics
    | WordMatrix
    | ComparisonResults
)
_PLOT_FUNCTIONS: dict[type, Callable[[Mapping[str, Any]], Figure]] = {
    Activations: plot_gates,
    Correlation: plot_correlation,
    LossSurface: plot_loss_surfaces,
    TrainingCurves: plot_losses,
    LengthStatistics: plot_corpus_lengths,
    WordMatrix: plot_word_matrices,
    ComparisonResults: plot_trade_off,
}


def draw(results: Result | Mapping[str, Result], out: str | PathLike[str] | None = None) -> Figure:
    """Return the figure of one result, or of a mapping from titles to results of one type.

    With `out`, a new .png, .svg or .pdf file, also save the figure there and its data beside it as .json.
    """
    results_by_title = results if isinstance(results, Mapping) else {"": results}
    types = set(map(type, results_by_title.values()))
    if len(types) != 1 or not types <= set(_PLOT_FUNCTIONS):
        type_names = ", ".join(sorted(result_type.__name__ for result_type in types)) or "nothing"
        raise WordganError(f"`results` must come from one kind of analysis, got {type_names}.")
    figure = _PLOT_FUNCTIONS[types.pop()](results_by_title)
    if out is not None:
        save_figure(figure, out, results)
    return figure

"""An assessment or a comparison as one HTML file, which needs no network and runs no script."""

import re
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from os import PathLike
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from wordgan.errors import WordganError
from wordgan.evaluation.comparison_results import ComparisonResults
from wordgan.io.writers import create_output_file
from wordgan.metrics.results import format_number, format_parameters
from wordgan.metrics.scores import MAIN_SCORES
from wordgan.report import colors
from wordgan.report.curves import plot_panel, split_panels
from wordgan.report.frequencies import plot_line_lengths, plot_rank_frequency, plot_top_tokens
from wordgan.report.output import PAGE_SUFFIXES, validate_output_path
from wordgan.report.rendering import render_data_url, use_page_style
from wordgan.report.trade_off import list_metric_pairs, plot_trade_off
from wordgan.report.word_matrix import plot_word_matrices
lazy from wordgan.evaluation.assess import Assessment
lazy from wordgan.recipes.files import flatten_config
lazy from wordgan.storage.model_card import summarize_model

_SAMPLE_RECORD_COUNT = 6
_MATRIX_SIZE_INCHES = (4.7, 3.6)


def write_page(result: Assessment | ComparisonResults, out: str | PathLike[str]) -> None:
    """Write the result of `assess` or `compare` to `out`, a new .html file."""
    path = validate_output_path(out, PAGE_SUFFIXES)
    with use_page_style():
        if isinstance(result, ComparisonResults):
            page = render_template("comparison.html", _build_comparison_context(result))
        elif isinstance(result, Assessment):
            page = render_template("report.html", _build_report_context(result))
        else:
            raise WordganError(f"`result` must come from assess or compare, got {type(result).__name__}.")
    with create_output_file(path, binary=True) as file:
        file.write(page.encode(errors="replace"))


def render_template(name: str, context: Mapping[str, Any]) -> str:
    """Return the page that the template `name` makes of `context`, with every string escaped."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": format_number,
        "parameters": format_parameters,
        "options": _format_options,
    }
    template = environment.get_template(name)
    return template.render(context, version=version("wordgan"), colors=colors, main_scores=MAIN_SCORES)


def _format_options(text: str) -> Markup:
    """Return escaped `text` with each backticked option as a flag: `judge=True` becomes --judge."""
    return Markup(
        re.sub(
            r"`([a-z_]+)[^`]*`", lambda match: f"<code>--{match[1].replace('_', '-')}</code>", escape(text)
        )
    )


def _build_comparison_context(results: ComparisonResults) -> dict[str, Any]:
    plots = {
        pair: render_data_url(plot_trade_off({"": results}, [pair])) for pair in list_metric_pairs(results)
    }
    return {"results": results, "plots": plots}


def _build_report_context(assessment: Assessment) -> dict[str, Any]:
    metadata = assessment.model.metadata
    frequencies = (assessment.generated, assessment.real)
    mean_length = metadata.corpus["lengths"]["mean"]
    panels = split_panels(assessment.curves)
    return {
        "assessment": assessment,
        "summary": summarize_model(metadata),
        "settings": flatten_config(metadata.recipe),
        "sample_records": _select_sample_records(assessment.model.log),
        "curve_plots": {title: render_data_url(plot_panel(curves)) for title, curves in panels.items()},
        "length_plot": render_data_url(plot_line_lengths(*frequencies, mean_length, assessment.unit_name)),
        "token_plot": render_data_url(plot_top_tokens(*frequencies)),
        "rank_plot": render_data_url(plot_rank_frequency(*frequencies)),
        "matrix_plots": [
            render_data_url(plot_word_matrices({"": matrix}), _MATRIX_SIZE_INCHES)
            for matrix in assessment.matrices
        ],
    }


def _select_sample_records(log: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Return a few log records with samples, spaced quadratically because text changes most at the start."""
    records = [record for record in log if "samples" in record]
    fractions = ((index / (_SAMPLE_RECORD_COUNT - 1)) ** 2 for index in range(_SAMPLE_RECORD_COUNT))
    indices = {round((len(records) - 1) * fraction) for fraction in fractions}
    return [record for index, record in enumerate(records) if index in indices]

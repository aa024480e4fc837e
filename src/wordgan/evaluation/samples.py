"""The sources of samples to evaluate: models and sample files."""

import logging
import os
from typing import Protocol, TypedDict, Unpack, runtime_checkable

from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.io.records import ReadOptions, RecordReader, Source
from wordgan.metrics.comparison import MIN_LINE_COUNT
from wordgan.metrics.results import Score
from wordgan.paths import expand_path
lazy from wordgan.loading import load
lazy from wordgan.model import Model, Row
lazy from wordgan.storage.model_directory import is_model_directory

logger = logging.getLogger(__name__)

_MAX_REJECTION_LINE_COUNT = 1000  # A rate then has a standard error of at most 0.016.


class EvaluationSampling(TypedDict):
    """The options of `Model.generate` that an evaluation sets."""

    seed: int
    temperature: float | None
    length: int | None


@runtime_checkable
class TextGenerator(Protocol):
    """The part of `Model` that evaluation uses. Unlike `Model`, it can be imported without torch."""

    def generate(self, n: int, *, raw: bool, **options: Unpack[EvaluationSampling]) -> list[str]: ...

    def rejections(self, n: int, **options: Unpack[EvaluationSampling]) -> dict[str, float]: ...


def resolve_samples(samples: TextGenerator | Source) -> TextGenerator | Source:
    """Return the model in `samples` if that is a directory, and otherwise `samples` itself."""
    if not isinstance(samples, str | os.PathLike) or not os.path.isdir(expand_path(samples)):  # noqa: PTH112
        return samples
    if not is_model_directory(expand_path(samples)):
        # Reading it as a directory of texts would score the log of an unfinished run.
        raise WordganError(f"{samples} holds no model. Pass a model directory or a file of samples.")
    return load(samples)


def get_model_name(model: TextGenerator | str | os.PathLike[str]) -> str:
    """Return the name of the directory `model`, or "model" for a loaded one."""
    return expand_path(model).resolve().name if isinstance(model, str | os.PathLike) else "model"


def read_samples(source: Source, options: ReadOptions) -> list[str]:
    """Return the texts of `source`, one per line or row. Only the column and the encoding apply to it."""
    sample_options = ReadOptions(split="lines", text_column=options.text_column, encoding=options.encoding)
    default_columns = {"label": options.label_column, "prompt": options.prompt_column}
    return [record.text for record in RecordReader(sample_options, default_columns).read(source)]


def generate_samples(
    model: TextGenerator, line_count: int, sampling: EvaluationSampling, raw: bool = False
) -> list[str]:
    """Return `line_count` lines of `model`, or as many as it can generate, with a warning."""
    _warn_about_prompts(model)
    try:
        return model.generate(line_count, raw=raw, **sampling)
    except NotEnoughLinesError as error:
        _report_shortfall(error, len(error.lines))
        return error.lines


def generate_rows(model: Model, line_count: int, sampling: EvaluationSampling) -> list[Row]:
    """Return the lines of `generate_samples` as rows, with their labels."""
    _warn_about_prompts(model)
    rows: list[Row] = []
    try:
        rows.extend(model.rows(line_count, **sampling))
    except NotEnoughLinesError as error:
        _report_shortfall(error, len(rows))
    return rows


def compute_rejection_scores(
    model: TextGenerator, line_count: int, sampling: EvaluationSampling
) -> dict[str, Score]:
    """Return the rejection rate of up to `line_count` unfiltered lines, in total and by reason."""
    line_count = min(line_count, _MAX_REJECTION_LINE_COUNT)
    rates = model.rejections(line_count, **sampling)
    rates_by_name = {f"rejected-{reason.replace(' ', '-')}": rate for reason, rate in rates.items()}
    return {
        name: Score(float(rate), settings={"lines": line_count})
        for name, rate in {"rejected": sum(rates.values()), **rates_by_name}.items()
    }


def _warn_about_prompts(model: object) -> None:
    if "prompt" in getattr(model, "controls", ()):
        logger.warning("This model replies to prompts, and is scored on lines generated without one.")


def _report_shortfall(error: NotEnoughLinesError, line_count: int) -> None:
    """Log a warning, or raise `error` if `line_count` lines are too few to score."""
    if line_count < MIN_LINE_COUNT:
        raise error
    logger.warning("%s Scoring the %d lines that it generated.", error, line_count)

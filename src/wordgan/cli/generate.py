"""The command `wordgan generate`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordgan.cli.generation_options import ConstraintOptions, OutputOptions, SamplingOptions
from wordgan.errors import WordganError
from wordgan.io.writers import Row

_DEFAULT_LINE_COUNT = 10
_PROBABILITY_COLUMN = "scaled_probability"


def generate(
    model_directory: Annotated[Path, Parameter(name="MODEL")],
    /,
    *,
    line_count: Annotated[int | None, Parameter(name=["--lines", "-n"])] = None,
    balanced: bool = False,
    length: int | None = None,
    beam: int | None = None,
    stage: str | None = None,
    raw: bool = False,
    best_of: int = 1,
    scores: bool = False,
    constraints: ConstraintOptions = ConstraintOptions(),
    sampling: SamplingOptions = SamplingOptions(),
    output: OutputOptions = OutputOptions(),
) -> None:
    """Generate new lines with a model.

    Parameters
    ----------
    model_directory
        The directory that train wrote.
    line_count
        The number of lines. By default 10, or all of a beam.
    balanced
        Give each label the same number of lines.
    length
        Force every line to this many tokens, even mid-word. For complete lines, use the
        minimum and maximum numbers of words or characters.
    beam
        Search for the most probable lines with a beam of this width. Each follows its scaled probability.
    stage
        Use the snapshot at this length of the model's curriculum, or dp-gan's snapshot "likelihood".
    raw
        Skip every output filter. The output may then contain lines of the corpus.
    best_of
        Draw this many times as many lines, and keep the best by their scores.
    scores
        Write each line's score, as the command score does. Higher is better.
    """
    model = sampling.load_model(model_directory)
    if stage is not None:
        model = model.at_stage(stage)
    options = {**sampling.to_kwargs(), "length": length, "raw": raw}
    text_column = model.columns["text"]
    if beam is None:
        line_count = _DEFAULT_LINE_COUNT if line_count is None else line_count
        options |= {"balanced": balanced, "best_of": best_of, "scores": scores}
        rows = model.rows(line_count, **options, **constraints.to_kwargs())
        score_columns = [model.score_column] if scores else []
        output.write_rows(rows, [*model.columns.values(), *score_columns], [*score_columns, text_column])
        return

    if scores or best_of != 1:
        raise WordganError("--beam ranks lines by probability. Leave out --best-of and --scores.")
    if balanced or constraints.to_kwargs():
        raise WordganError("--beam can't be combined with a label, a prompt or a constraint. Leave one out.")
    if line_count is not None and not 0 <= line_count <= beam:
        raise WordganError(f"-n must be between 0 and --beam ({beam}), got {line_count}.")
    beam_rows: Iterable[Row] = (
        {_PROBABILITY_COLUMN: float(f"{result.scaled_probability:.4g}"), text_column: result.text}
        for result in model.beams(beam, **options)[:line_count]
    )
    columns = [_PROBABILITY_COLUMN, text_column]
    output.write_rows(beam_rows, columns, columns)

"""The commands `wordgan vary` and `wordgan interpolate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordgan.cli.generation_options import ConstraintOptions, OutputOptions, SamplingOptions
from wordgan.cli.options import InputOptions
lazy from wordgan.model import VARIED_FROM


def vary(
    model_directory: Annotated[Path, Parameter(name="MODEL")],
    source: str,
    /,
    *,
    line_count: Annotated[int, Parameter(name=["--lines", "-n"])] = 10,
    strength: float = 0.5,
    constraints: ConstraintOptions = ConstraintOptions(),
    sampling: SamplingOptions = SamplingOptions(),
    output: OutputOptions = OutputOptions(),
    input_options: InputOptions = InputOptions(),
) -> None:
    """Generate variations of a line.

    Parameters
    ----------
    model_directory
        The directory that train wrote.
    source
        A sentence, a file of sentences, or - for standard input.
    line_count
        The number of lines for each sentence.
    strength
        From 0, close to the sentence, to 1, unrelated to it.
    """
    model = sampling.load_model(model_directory)
    options = sampling.to_kwargs() | constraints.to_kwargs() | input_options.to_kwargs()
    rows = model.variations([source], line_count, strength=strength, **options)
    output.write_rows(rows, [*model.columns.values(), VARIED_FROM], [model.columns["text"]])


def interpolate(
    model_directory: Annotated[Path, Parameter(name="MODEL")],
    start: str,
    end: str,
    /,
    *,
    steps: int = 8,
    constraints: ConstraintOptions = ConstraintOptions(),
    sampling: SamplingOptions = SamplingOptions(),
    output: OutputOptions = OutputOptions(),
) -> None:
    """Generate lines that lead from one sentence to another.

    Parameters
    ----------
    model_directory
        The directory that train wrote.
    start
        The sentence to start near.
    end
        The sentence to end near.
    steps
        The number of lines.
    """
    model = sampling.load_model(model_directory)
    rows = model.walk(start, end, steps, **sampling.to_kwargs(), **constraints.to_kwargs())
    output.write_rows(rows, list(model.columns.values()), [model.columns["text"]])

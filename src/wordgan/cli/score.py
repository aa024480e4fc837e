"""The command `wordgan score`."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from wordgan.cli.generation_options import OutputOptions, SamplingOptions
from wordgan.cli.options import InputOptions
from wordgan.io.writers import Row
lazy from wordgan.io.records import ReadOptions, RecordReader

_BATCH_SIZE = 256


def score(
    model_directory: Annotated[Path, Parameter(name="MODEL")],
    source: Annotated[Path, Parameter(name="FILE", allow_leading_hyphen=True)],
    /,
    *,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    device: str | None = None,
    output: OutputOptions = OutputOptions(),
    input_options: InputOptions = InputOptions(),
) -> None:
    """Write a score before each line of a file. Higher is better.

    Parameters
    ----------
    model_directory
        The directory that train wrote.
    source
        A file of lines, a table, or - for standard input.
    settings
        Override a setting, as in --set scoring.language_model=DIRECTORY.
    device
        Such as cpu, cuda or mps. By default the first available of cuda, mps and cpu.
    """
    model = SamplingOptions(settings=settings, device=device).load_model(model_directory)
    # Without this default, lines of similar length could be joined as hard-wrapped prose.
    options = ReadOptions.from_kwargs(input_options.to_kwargs() | {"split": input_options.split or "lines"})
    text_column = model.columns["text"]
    records = RecordReader(options, {"text": text_column}).read(source)
    rows: Iterator[Row] = (
        {model.score_column: line_score, text_column: text}
        for texts in batched((record.text for record in records), _BATCH_SIZE, strict=False)
        for text, line_score in zip(texts, model.score(texts), strict=True)
    )
    columns = [model.score_column, text_column]
    output.write_rows(rows, columns, columns)

"""The option groups of the commands that generate lines."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import wordgan
from wordgan.errors import NotEnoughLinesError
from wordgan.io.writers import OutputFormat, Row, create_output_file, write_rows
from wordgan.recipes.files import parse_overrides
lazy from wordgan.model import Model

_FORMATS_BY_SUFFIX: dict[str, OutputFormat] = {".jsonl": "jsonl", ".csv": "csv"}


@Parameter(name="*", group="Constraints")
@dataclass(frozen=True, kw_only=True)
class ConstraintOptions:
    """The conditions and constraints of every line.

    Parameters
    ----------
    label
        The label of every line. Repeat it for several labels, in the corpus's proportions. By default all.
    prompt
        The text that every line replies to.
    prefix
        The text that every line starts with.
    keyword
        A word or phrase that every line contains.
    suffix
        The characters that every line ends with, including any final punctuation.
    exclude
        A word or phrase that no line contains. May be repeated.
    min_words
        The minimum number of words in a line.
    max_words
        The maximum number of words in a line.
    min_chars
        The minimum number of characters in a line.
    max_chars
        The maximum number of characters in a line.
    """

    label: list[str] | None = None
    prompt: str | None = None
    prefix: str | None = None
    keyword: str | None = None
    suffix: str | None = None
    exclude: list[str] | None = None
    min_words: int | None = None
    max_words: int | None = None
    min_chars: int | None = None
    max_chars: int | None = None

    def to_kwargs(self) -> dict[str, Any]:
        """Return the options that were given."""
        return {name: value for name, value in asdict(self).items() if value is not None}


@Parameter(name="*", group="Sampling")
@dataclass(frozen=True, kw_only=True)
class SamplingOptions:
    """How the model is loaded and sampled.

    Parameters
    ----------
    seed
        The same seed gives the same lines. By default it is random.
    temperature
        Below 1 gives safer lines, and above 1 more diverse ones.
    settings
        Override a sampling setting, as in --set decoder.cutoff=0. May be repeated.
    device
        Such as cpu, cuda or mps. By default the first available of cuda, mps and cpu.
    """

    seed: int | None = None
    temperature: float = 1.0
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None
    device: str | None = None

    def load_model(self, model_directory: Path) -> Model:
        return wordgan.load(
            model_directory, device=self.device, settings=parse_overrides(self.settings or [])
        )

    def to_kwargs(self) -> dict[str, Any]:
        return {"seed": self.seed, "temperature": self.temperature}


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class OutputOptions:
    """Where the lines are written.

    Parameters
    ----------
    output_format
        By default it follows the extension of --out, and is otherwise text.
    out
        A new file to write to, instead of standard output.
    """

    output_format: Annotated[OutputFormat | None, Parameter(name="--format")] = None
    out: Path | None = None

    def write_rows(
        self, rows: Iterable[Row], table_columns: Sequence[str], text_columns: Sequence[str]
    ) -> None:
        """Write the `table_columns` of `rows` as CSV or JSON Lines, or their `text_columns` as plain text."""
        suffix = self.out.suffix.lower() if self.out else ""
        output_format = self.output_format or _FORMATS_BY_SUFFIX.get(suffix, "text")
        columns = text_columns if output_format == "text" else table_columns
        if self.out is None:
            write_rows(sys.stdout, rows, columns, output_format)
            return
        shortfall = None
        rows = iter(rows)
        with create_output_file(self.out) as file:
            first_rows = list(islice(rows, 1))  # With no line at all, no file is created.
            try:
                write_rows(file, chain(first_rows, rows), columns, output_format)
            except NotEnoughLinesError as error:
                shortfall = error  # The lines that were found are kept.
        if shortfall:
            raise shortfall

"""The options of every command that reads texts."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter


# This repeats the fields of io.options.ReadOptions, so that --help does not import pydantic.
@Parameter(name="*", group="Reading")
@dataclass(frozen=True, kw_only=True)
class InputOptions:
    """How to find the texts in a file.

    Parameters
    ----------
    text_column
        In a table, the name or number of the column that holds the text.
    label_column
        The column of class labels. The model then generates text for a requested label.
    prompt_column
        The column that each text replies to. The model then replies to new prompts.
    split
        Read each line or cell as one text, or join running prose and split it into sentences.
        By default lines, unless a file is hard-wrapped prose.
    encoding
        The encoding of the files, such as cp1252 or utf-16.
    input_format
        The format of the files. By default it follows from each file's extension and content.
    no_header
        Read a table's first row as data, even if it looks like a header. The columns are named 1, 2, 3.
    sheet
        In a workbook, the sheet to read.
    """

    text_column: str | None = None
    label_column: str | None = None
    prompt_column: str | None = None
    split: Literal["lines", "sentences"] | None = None
    encoding: str = "utf-8"
    input_format: (
        Literal[
            "text",
            "markdown",
            "csv",
            "tsv",
            "jsonl",
            "json",
            "yaml",
            "fasttext",
            "subtitles",
            "parquet",
            "xlsx",
        ]
        | None
    ) = None
    no_header: Annotated[bool, Parameter(negative="", show_default=False)] = False
    sheet: str | None = None

    def to_kwargs(self) -> dict[str, Any]:
        """Return the options as keyword arguments of the Python API."""
        kwargs = asdict(self)
        kwargs["header"] = not kwargs.pop("no_header")
        return kwargs

"""The options of every call that reads texts."""

from typing import Literal

from pydantic import Field

from wordgan.settings import Settings

InputFormat = Literal[
    "text", "markdown", "csv", "tsv", "jsonl", "json", "yaml", "fasttext", "subtitles", "parquet", "xlsx"
]


class ReadOptions(Settings):
    """How to find the texts in a source."""

    text_column: str | None = Field(
        default=None, description="The name or 1-based number of the text column."
    )
    label_column: str | None = Field(default=None, description="The name or number of the label column.")
    prompt_column: str | None = Field(default=None, description="The name or number of the prompt column.")
    split: Literal["lines", "sentences"] | None = Field(
        default=None, description="Whether a text is a line or a sentence. By default it is detected."
    )
    encoding: str = Field(default="utf-8", description="The encoding of text files.")
    input_format: InputFormat | None = Field(
        default=None, description="The file format. By default it follows from the extension and content."
    )
    header: bool = Field(default=True, description="Whether a table may have a header row.")
    sheet: str | None = Field(default=None, description="The worksheet to read from a workbook.")

    @property
    def columns(self) -> dict[str, str]:
        """The requested column for each of the roles "text", "label" and "prompt" that has one."""
        columns = {"text": self.text_column, "label": self.label_column, "prompt": self.prompt_column}
        return {role: column for role, column in columns.items() if column is not None}

    @property
    def column_names(self) -> list[str]:
        """The requested columns that are given by name, as opposed to by number."""
        return [column for column in self.columns.values() if not column.isdecimal()]

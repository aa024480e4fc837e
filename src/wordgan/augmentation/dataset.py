"""A labelled source, read whole, with the columns that training ignores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self

lazy import pyarrow.parquet as pq  # type: ignore[import-untyped]

from wordgan.errors import WordganError
from wordgan.io.columns import are_token_lists
from wordgan.io.files import open_file
from wordgan.io.objects import FloatLiteral, Object, flatten_object
from wordgan.io.options import InputFormat, ReadOptions
from wordgan.io.records import Record, RecordReader, Source, normalize_text
from wordgan.io.sources import TextFile, iterate_inputs
from wordgan.io.streams import SAMPLE_SIZE
from wordgan.io.tables import Table
lazy from wordgan.io.arrow import convert_to_arrow

# The column that the readers give to the labels of Rasa and fastText files.
_IMPLIED_LABEL_COLUMNS: dict[InputFormat | None, str] = {
    "yaml": "intent",
    "markdown": "intent",
    "fasttext": "label",
}


@dataclass(frozen=True)
class LabelledDataset:
    rows: list[Object]  # with the source's own types and nesting
    is_generated: list[bool]  # for each of `rows`, whether an earlier augmentation added it
    records: list[Record]  # the real rows that have a text and a label, normalized
    generated_records: list[Record]  # the same of the other rows
    rows_by_label: dict[str | None, Object]  # one of `rows` for each label
    columns: dict[str, str]  # the column names of "text" and "label", in the source's order
    marker_column: str  # the column that is true for generated rows
    has_integer_labels: bool
    has_token_lists: bool  # whether a list in the text column is the tokens of one text
    header: dict[str, str] | None  # the header cell by column name; None if the source has no header row
    file: tuple[Path, InputFormat] | None  # set if the source is a single file

    @classmethod
    def from_source(cls, source: Source, options: ReadOptions) -> Self:
        rows: list[Object] = []
        objects: list[Object] = []  # the same rows as training reads them, such as with class names
        files = []
        header: dict[str, str] = {}
        label_column = options.label_column
        for item in iterate_inputs(source):
            input_format: InputFormat | None = None
            if isinstance(item, TextFile):
                input_format, table = open_file(item.path, options, Counter())
                files.append((item.path, input_format))
                label_column = label_column or _IMPLIED_LABEL_COLUMNS.get(input_format)
            else:
                table = item
            if not isinstance(table, Table):
                raise WordganError(f"{table.name} is plain text. Pass a table with texts and labels.")
            if "prompt" in table.implied_columns:
                raise WordganError(f"{table.name} holds conversations. Pass a table with texts and labels.")
            names = _make_names_unique(table.columns)
            if table.has_header:
                header |= zip(names, table.columns, strict=True)
            table_objects = list(table.objects or (dict(zip(names, row, strict=True)) for row in table.rows))
            objects += table_objects
            if input_format == "parquet":
                rows += pq.ParquetFile(files[-1][0]).read().to_pylist()
            elif input_format:
                rows += map(_parse_float_literals, table_objects)
            else:
                rows += _list_frame_rows(source) or table_objects
        if label_column is None:
            raise WordganError("Augmentation needs labels. Name their column with `label_column`.")
        if options.prompt_column:
            raise WordganError("Augmentation generates no prompts. Leave out `prompt_column`.")

        reader = RecordReader(
            ReadOptions(text_column=options.text_column, label_column=label_column, split=options.split)
        )
        all_records = list(reader.read(objects))
        columns = reader.columns
        cells = list(map(flatten_object, objects))
        marker_column = _select_marker_column(cells, columns["label"])
        is_generated = [row.get(marker_column, "").casefold() == "true" for row in cells]
        if all(is_generated):
            raise WordganError(f"The column {marker_column!r} marks every row as generated. Add real rows.")
        records = all_records
        if any(is_generated):
            reader = RecordReader(reader.options.model_copy(update={"text_column": columns["text"]}))
            records = list(reader.read(list(compress(objects, (not flag for flag in is_generated)))))
        if len({record.label for record in records}) < 2:
            raise WordganError(f"`label_column` must have at least 2 labels, got only {records[0].label!r}.")
        return cls(
            rows,
            is_generated,
            records,
            generated_records=list((Counter(all_records) - Counter(records)).elements()),
            rows_by_label={
                normalize_text(row_cells.get(columns["label"], "")): row
                for row, row_cells in zip(rows, cells, strict=True)
                if row_cells.get(columns["text"])
            },
            columns=columns,
            marker_column=marker_column,
            has_integer_labels=reader.has_integer_labels,
            has_token_lists=are_token_lists([row.get(columns["text"], "") for row in cells[:SAMPLE_SIZE]]),
            header=header or None,
            file=files[0] if len(files) == 1 else None,
        )


def _list_frame_rows(source: Any) -> list[Object] | None:
    """Return the typed rows of a Hugging Face dataset or a data frame, and None for any other source."""
    if hasattr(type(source), "features") and hasattr(source, "to_list"):
        return source.to_list()
    return convert_to_arrow(source).to_pylist() if hasattr(type(source), "columns") else None


def _parse_float_literals(value: Any) -> Any:
    """Return the JSON `value` with each `FloatLiteral` in it as a float."""
    match value:
        case FloatLiteral():
            return float(value)
        case dict():
            return {key: _parse_float_literals(item) for key, item in value.items()}
        case list():
            return list(map(_parse_float_literals, value))
    return value


def _select_marker_column(cells: Sequence[dict[str, str]], label_column: str) -> str:
    """Return the first of "generated", "_generated" and so on that is unused, or a boolean non-label."""
    name = "generated"
    while name == label_column or any(
        cell.casefold() not in ("true", "false", "") or column != name
        for row in cells
        for column, cell in row.items()
        if column.partition(".")[0] == name
    ):
        name = f"_{name}"
    return name


def _make_names_unique(names: list[str]) -> list[str]:
    """Return `names`, with its column number in place of each blank or repeated one."""
    return [
        name if name and name not in names[:index] else str(index + 1) for index, name in enumerate(names)
    ]

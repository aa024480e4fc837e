"""Generated records as rows with the types and the nesting of the real ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from wordgan.augmentation.dataset import LabelledDataset
from wordgan.errors import WordganError
from wordgan.io.objects import Object, flatten_object
from wordgan.io.records import Record


def build_generated_rows(dataset: LabelledDataset, generated: Sequence[Record]) -> list[dict[Any, Any]]:
    """Return a row for each of `generated`, with only its text and its label, as a real row stores them."""
    text_column = dataset.columns["text"]
    label_column = dataset.columns["label"]

    def build_row(template: Object, text: str, prefix: str = "") -> dict[Any, Any]:
        row: dict[Any, Any] = {}
        for key, value in template.items():
            column = f"{prefix}{key}"
            if column == label_column:
                row[key] = value
            elif column == text_column and isinstance(value, list):
                row[key] = text.split() if dataset.has_token_lists else [text]
            elif column == text_column:
                row[key] = text
            elif isinstance(value, Mapping) and (nested_row := build_row(value, text, f"{column}.")):
                row[key] = nested_row
        return row

    rows = [build_row(dataset.rows_by_label.get(record.label, {}), record.text) for record in generated]
    if not all({text_column, label_column} <= flatten_object(row).keys() for row in rows):
        raise WordganError(
            f"The columns {text_column!r} and {label_column!r} are inside lists, to which no row can be "
            "added. Convert the table to one text and one label per row."
        )
    return rows


def join_rows(dataset: LabelledDataset, generated: Sequence[Record]) -> list[dict[Any, Any]]:
    """Return the source's rows and then those of `generated`, whose other columns are None, with markers."""
    marker = dataset.marker_column
    blank_row = dict.fromkeys(key for row in dataset.rows for key in row)
    rows = [{**row, marker: flag} for row, flag in zip(dataset.rows, dataset.is_generated, strict=True)]
    return rows + [blank_row | row | {marker: True} for row in build_generated_rows(dataset, generated)]

"""Flattening of nested objects, as from JSON, Parquet or Python, to a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np

from wordgan.errors import WordganError
from wordgan.io import chat
from wordgan.io.streams import MAX_LINE_LENGTH, SAMPLE_SIZE
from wordgan.io.tables import ITEM_SEPARATOR, UNDECODABLE, Table

type Object = Mapping[Any, Any]


class FloatLiteral(str):
    """A JSON number with a fraction or an exponent, as it was spelled."""

    __slots__ = ()


def build_table(name: str, objects: Iterable[Object], is_json: bool = False) -> Table:
    """Return a table whose columns are the keys of the first `objects`. A nested key is `outer.inner`.

    A conversation gives a row per reply. `is_json` spells booleans in lower case.
    """
    sample, objects = _peek_objects(objects)
    implied_columns = {}
    if any(chat.find_messages(item) for item in sample):
        sample, objects = _peek_objects(chain.from_iterable(map(chat.iterate_replies, objects)))
        implied_columns = {"prompt": "prompt", "text": "text"}
    columns = list(dict.fromkeys(key for item in sample for key in flatten_object(item)))
    integer_columns = frozenset(
        column
        for column in columns
        if (values := [item[column] for item in sample if item.get(column) is not None])
        and all(isinstance(value, Integral) and not isinstance(value, bool) for value in values)
    )
    flattened = (flatten_object(item, is_json) for item in objects)
    rows = ([cells.get(column, "") for column in columns] for cells in flattened)
    return Table(name, columns, rows, implied_columns, integer_columns, objects=objects)


def flatten_object(item: Object, is_json: bool = False, prefix: str = "") -> dict[str, str]:
    """Return a cell for each leaf of `item`. The items of a list are joined with `ITEM_SEPARATOR`."""
    cells = {}
    for key, value in item.items():
        column = f"{prefix}{key}"
        if isinstance(value, str):
            cells[column] = value
        elif isinstance(value, Mapping):
            cells.update(flatten_object(value, is_json, f"{column}."))
        elif isinstance(value, list | tuple | np.ndarray):
            elements = [flatten_object({column: element}, is_json) for element in value] or [{column: ""}]
            for inner_column in dict.fromkeys(chain.from_iterable(elements)):
                cells[inner_column] = ITEM_SEPARATOR.join(
                    element.get(inner_column, "") for element in elements
                )
        else:
            cells[column] = _format_scalar(value, is_json)
    return cells


def transpose_columns(name: str, columns: Mapping[Any, Sequence[Any]]) -> Iterator[Object]:
    """Return the rows of a dict of lists, or raise `WordganError` if the lists differ in length."""
    lengths = {key: len(values) for key, values in columns.items()}
    if len(set(lengths.values())) > 1:
        raise WordganError(f"{name}: the columns must have equal lengths, got {lengths}.")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def is_missing(value: object) -> bool:
    """Return whether `value` is None or a missing value of pandas."""
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT"))


def _format_scalar(value: object, is_json: bool) -> str:
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return UNDECODABLE
    if is_json and isinstance(value, bool):
        return str(value).lower()
    return "" if is_missing(value) else str(value)


def _peek_objects(objects: Iterable[Object]) -> tuple[list[Object], Iterator[Object]]:
    objects = iter(objects)
    sample = []
    character_count = 0
    for item in islice(objects, SAMPLE_SIZE):
        sample.append(item)
        character_count += sum(map(len, flatten_object(item).values()))
        if character_count > MAX_LINE_LENGTH:
            break
    return sample, chain(sample, objects)

"""Parquet files, data frames and Hugging Face datasets as tables, through Apache Arrow."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from wordgan.errors import WordganError, summarize_error
from wordgan.io.objects import Object, build_table, flatten_object
from wordgan.io.streams import validate_size
from wordgan.io.tables import UNDECODABLE, Table

_BATCH_SIZE = 128  # Small, because a long cell that is stored once can be repeated in any number of rows.


def read_parquet(path: Path) -> Table:
    """Return the table in a Parquet file."""
    return build_table(str(path), _iterate_parquet_rows(path))


def convert_frame(name: str, frame: Any) -> Table:
    """Return a pandas or polars DataFrame, or any other object that `pyarrow.table` accepts, as a table."""
    batches = convert_to_arrow(frame).to_batches(_BATCH_SIZE)
    return build_table(name, (row for batch in batches for row in _convert_batch(batch)))


def convert_to_arrow(frame: Any) -> pa.Table:
    """Return `frame` as an Arrow table, without any unnamed pandas index."""
    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise WordganError(
            f"Can't convert the {type(frame).__name__} to a table: {summarize_error(error)}. "
            "Pass only the columns to read, each with one type."
        ) from error
    # This is how pyarrow stores an unnamed pandas index.
    return table.drop_columns(
        [column for column in table.column_names if column.startswith("__index_level_")]
    )


def convert_dataset(name: str, dataset: Any) -> Table:
    """Return a Hugging Face dataset as a table, with each `ClassLabel` as its name."""
    features = dataset.features or {}
    class_names = {
        column: dict(enumerate(feature.names))
        for column, feature in features.items()
        if hasattr(feature, "names")
    }
    rows = (row for batch in dataset.with_format("arrow").iter(_BATCH_SIZE) for row in _convert_batch(batch))
    # An unlabelled row has the class -1, which becomes a blank cell.
    return build_table(
        name,
        (row | {column: names.get(row[column]) for column, names in class_names.items()} for row in rows),
    )


def _iterate_parquet_rows(path: Path) -> Iterator[Object]:
    with path.open("rb") as data:
        try:
            file = pq.ParquetFile(data)
            # Images and audio are most of a file's size, so their columns are represented but not read.
            media_cells = dict.fromkeys(_list_media_columns(file), UNDECODABLE)
            columns = [
                column for column in dict.fromkeys(file.schema_arrow.names) if column not in media_cells
            ]
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            chunks = (group.column(index) for group in groups for index in range(group.num_columns))
            size = sum(
                chunk.total_uncompressed_size
                for chunk in chunks
                if chunk.path_in_schema.partition(".")[0] not in media_cells
            )
            validate_size(str(path), size, path.stat().st_size)
            for batch in file.iter_batches(batch_size=_BATCH_SIZE, columns=columns):
                yield from (row | media_cells for row in _convert_batch(batch))
        except (pa.ArrowException, OSError, ValueError) as error:
            raise WordganError(f"{path} is corrupt or is not a Parquet file. Save it again.") from error


def _list_media_columns(file: pq.ParquetFile) -> list[str]:
    """Return the columns of float lists, and those whose first value has bytes that are not text."""
    float_lists = [
        field.name
        for field in file.schema_arrow
        if field.type.num_fields == 1 and pa.types.is_floating(field.type.field(0).type)
    ]
    batch = next(file.iter_batches(batch_size=1), None)
    first_row = {} if batch is None else _convert_batch(batch)[0]
    return float_lists + [
        column
        for column, value in first_row.items()
        if UNDECODABLE in flatten_object({column: value}).values()
    ]


def _convert_batch(batch: pa.RecordBatch | pa.Table) -> list[dict[str, Any]]:
    """Return the rows of `batch` as dicts. Arrow formats floats, booleans and times."""
    for index, field in enumerate(batch.schema):
        if pa.types.is_primitive(field.type) and not pa.types.is_integer(field.type):
            batch = batch.set_column(index, field.name, batch.column(index).cast(pa.large_string()))
    return batch.to_pylist(maps_as_pydicts="lossy")

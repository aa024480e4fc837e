"""Appending generated rows to a caller's in-memory table, without changing its type."""

from collections.abc import Mapping, Sequence
from typing import Any

lazy import narwhals as nw
lazy import pyarrow as pa  # type: ignore[import-untyped]

from wordgan.augmentation.dataset import LabelledDataset
from wordgan.augmentation.rows import build_generated_rows, join_rows
from wordgan.io.records import Record

type _Rows = list[dict[Any, Any]]


def append_records(source: Any, dataset: LabelledDataset, generated: Sequence[Record]) -> Any:
    """Return `source` and then `generated`, with a marker column. Other columns of the new rows are null.

    The result has the type of `source` if that is a table, and is otherwise a list of dicts.
    """
    if hasattr(type(source), "features") and hasattr(source, "to_list"):
        return _build_dataset(source, join_rows(dataset, generated), dataset.marker_column)
    if not hasattr(type(source), "columns"):
        rows = join_rows(dataset, generated)
        return _transpose_rows(rows) if isinstance(source, Mapping) else rows
    rows = build_generated_rows(dataset, generated)
    markers = {dataset.marker_column: dataset.is_generated + [True] * len(rows)}
    if nw.dependencies.is_pandas_dataframe(source):
        return _append_to_pandas(source, rows, dataset.columns["label"]).assign(**markers)
    if isinstance(source, pa.Table | pa.RecordBatch):
        return _append_to_arrow(source, rows, markers)
    frame = nw.from_native(source, eager_only=True)
    backend = frame.implementation
    if frame.schema.get(dataset.columns["text"]) == nw.Enum:  # A new text would silently become null.
        frame = frame.with_columns(nw.col(dataset.columns["text"]).cast(nw.String))
    frame = nw.concat([frame, nw.from_dicts(rows, frame.schema, backend=backend)])
    return frame.with_columns(nw.from_dict(markers, backend=backend).iter_columns()).to_native()


def _transpose_rows(rows: _Rows) -> dict[Any, list[Any]]:
    return {key: [row[key] for row in rows] for key in rows[0]}


def _build_dataset(source: Any, rows: _Rows, marker_column: str) -> Any:
    """Return a Hugging Face dataset of `rows`, with the features of `source`."""
    columns = _transpose_rows(rows)
    markers = columns.pop(marker_column)
    features = source.features.copy()
    features.pop(marker_column, None)
    return type(source).from_dict(columns, features).add_column(marker_column, markers)


def _append_to_arrow(source: Any, rows: _Rows, markers: Mapping[str, list[bool]]) -> Any:
    source = source.select([name for name in source.column_names if name not in markers])
    schema = pa.schema([field.with_nullable(True) for field in source.schema], source.schema.metadata)
    concatenate = pa.concat_tables if isinstance(source, pa.Table) else pa.concat_batches
    result = concatenate([source.cast(schema), type(source).from_pylist(rows, schema)])
    for name, values in markers.items():
        result = result.append_column(name, pa.array(values))
    return result


def _append_to_pandas(source: Any, rows: _Rows, label_column: str) -> Any:
    """Return `source` and then `rows`. A named index is kept, and any other is renumbered."""
    pd = nw.dependencies.get_pandas()
    index_names = [name for name in source.index.names if name is not None and name not in source.columns]
    frame = source.reset_index(index_names) if index_names else source
    keys = {str(key): key for key in frame.columns}
    new_frame = pd.DataFrame(rows).rename(columns=keys)
    for key, dtype in frame.dtypes.items():
        if key not in new_frame and dtype.kind in "iub":
            # With missing values, NumPy's integers would become floats and its booleans objects.
            frame = frame.astype({key: frame[key].convert_dtypes().dtype})
        elif key in new_frame and (str(key) == label_column or dtype != "category"):
            new_frame = new_frame.astype({key: dtype})
    result = pd.concat([frame, new_frame], ignore_index=True)
    return result.set_index(index_names) if index_names else result

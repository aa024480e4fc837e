import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from wordgan.errors import WordganError
from wordgan.io.records import ReadOptions, Record, RecordReader, read_texts


@pytest.fixture
def path(tmp_path):
    columns = {
        "id": [1, 2, 3],
        "image": [b"\xff", b"\xfe", None],
        "tags": [["a"], [], None],
        "when": pa.array([0, 1, 2], pa.timestamp("ns")),
        "Caption": pa.array(["a cat on a mat", None, "two dogs at play"]).dictionary_encode(),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    return tmp_path / "a.parquet"


def test_parquet_text_column_is_found_among_other_types(path):
    reader = RecordReader()
    assert [record.text for record in reader.read(path)] == ["a cat on a mat", "two dogs at play"]
    assert reader.skip_counts == {"blank": 1}
    assert list(read_texts(path, ReadOptions(text_column="ID"))) == ["1", "2", "3"]


def test_truncated_parquet_raises(path):
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(WordganError, match="is corrupt"):
        list(read_texts(path))


TEXTS = ["a cat on a mat", "two dogs at play"]
COLUMNS = {"label": [1, 0], "body": TEXTS}


@pytest.mark.parametrize(
    "column",
    [
        [{"body": text, "page": 1} for text in TEXTS],
        [text.encode() for text in TEXTS],
        [[text] for text in TEXTS],
        [TEXTS, []],
        [text.split() for text in TEXTS],
        [[{"value": text}] for text in TEXTS],
    ],
    ids=["struct", "binary", "list", "uneven list", "tokens", "list of structs"],
)
def test_parquet_text_is_found_in_non_string_column(tmp_path, column):
    columns = {"id": ["ab", "cd"], "flag": [True, False], "embedding": [[0.5], [1.5]], "payload": column}
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert list(read_texts(tmp_path / "a.parquet")) == TEXTS


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([b"\xff", b"\xfe"], "no column contains text"),
        ([[1, 2], [3]], "no column contains text"),
        ([b"the first is fine", b"caf\xe9"], "not valid UTF-8|no column contains text"),
    ],
)
def test_parquet_without_readable_text_raises(tmp_path, column, message):
    pq.write_table(pa.table({"row": [1, 2], "payload": column}), tmp_path / "a.parquet")
    with pytest.raises(WordganError, match=message):
        list(read_texts(tmp_path / "a.parquet"))


@pytest.mark.parametrize(
    "build_source",
    [
        lambda: COLUMNS,
        lambda: pa.table(COLUMNS),
        lambda: pa.record_batch(COLUMNS),
        lambda: pd.DataFrame(COLUMNS, index=["first row of two", "second row of two"]),
        lambda: pd.DataFrame(COLUMNS).astype("category"),
        lambda: pd.DataFrame(COLUMNS).to_dict("records"),
        lambda: pytest.importorskip("polars").DataFrame(COLUMNS),
    ],
    ids=["dict", "arrow", "batch", "pandas", "categorical", "records", "polars"],
)
def test_in_memory_table_gives_records_and_label_type(build_source):
    reader = RecordReader(ReadOptions(label_column="label"))
    assert list(reader.read(build_source())) == [Record(TEXTS[0], "1"), Record(TEXTS[1], "0")]
    assert list(reader.columns.items()) == [("label", "label"), ("text", "body")]
    assert reader.has_integer_labels


def test_single_column_is_a_list_of_texts():
    for column in (pd.Series([*TEXTS, None]), pa.chunked_array([TEXTS])):
        assert list(read_texts(column)) == TEXTS


def test_dataset_class_label_is_read_by_name():
    datasets = pytest.importorskip("datasets")
    dataset = datasets.Dataset.from_dict({"label": [0, 1, -1], "body": [*TEXTS, "not labelled yet"]})
    dataset = dataset.cast_column("label", datasets.ClassLabel(names=["cat", "dog"])).select([2, 1, 0])
    for source in (dataset, dataset.to_iterable_dataset()):
        reader = RecordReader(ReadOptions(label_column="label"))
        assert list(reader.read(source)) == [Record(TEXTS[1], "dog"), Record(TEXTS[0], "cat")]
        assert not reader.has_integer_labels
    with pytest.raises(WordganError, match=r"dataset\['train'\]"):
        list(read_texts(datasets.DatasetDict(train=dataset)))


@pytest.mark.parametrize(
    ("source", "message"),
    [({"a": ["x"], "b": []}, "equal lengths"), (pd.DataFrame({"a": ["x", 1]}), "each with one type")],
)
def test_invalid_in_memory_table_raises(source, message):
    with pytest.raises(WordganError, match=message):
        list(read_texts(source))

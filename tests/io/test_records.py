import csv
import gzip
import io
import json
import unicodedata

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordgan.errors import WordganError
from wordgan.io import records
from wordgan.io.records import ReadOptions, RecordReader, normalize_text, read_texts

TEXTS = ["Un café, s'il vous plaît\u00a0!", "007", "NA", 'She said "no"; twice.', "秦川雄帝宅，函谷壮皇居。"]
PLAIN = "\n".join(TEXTS) + "\n"


def set_standard_input(monkeypatch, data):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", PLAIN.encode()),
        ("a.txt", PLAIN.encode("utf-8-sig")),
        ("a.txt", PLAIN.replace("\n", "\r\n").encode()),
        ("a.txt", PLAIN.replace("\n", "\r").encode()),
        ("a.txt", PLAIN.rstrip().encode()),
        ("a.txt", PLAIN.replace(" ", " \t ").replace("\n", " \n\n ").encode()),
        ("a.txt", unicodedata.normalize("NFD", PLAIN).encode()),
        ("a.txt", PLAIN.replace("NA", "\x1b[1;31mNA\x1b[0m\0").encode()),
        ("语料 (2).TXT.GZ", gzip.compress(PLAIN.encode())),
        ("packed", gzip.compress(PLAIN.encode())),
    ],
    ids=range(10),
)
def test_read_texts_ignores_line_endings_spacing_and_compression(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert list(read_texts(tmp_path / name)) == TEXTS


def test_reader_counts_blank_lines_and_missing_values():
    reader = RecordReader()
    texts = ["a", "", " \u00a0", None, float("nan"), "b\nc\u2028d"]
    assert [record.text for record in reader.read(texts)] == ["a", "b c d"]
    assert reader.skip_counts == {"blank": 4}


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (PLAIN.encode(), {}),
        (gzip.compress(PLAIN.encode()), {}),
        (PLAIN.encode(), {"text_column": "meant for another file"}),
        ("".join(json.dumps({"text": text}) + "\n" for text in TEXTS).encode(), {}),
        (("id\ttext\n" + "".join(f"1\t{text}\n" for text in TEXTS)).encode(), {}),
        (("id\tbody\n" + "".join(f"1\t{text}\n" for text in TEXTS)).encode(), {"text_column": "body"}),
        (("body\n" + PLAIN).encode(), {"input_format": "csv"}),
    ],
    ids=range(7),
)
def test_read_texts_detects_format_of_standard_input(monkeypatch, data, options):
    set_standard_input(monkeypatch, data)
    assert list(read_texts("-", ReadOptions(**options))) == TEXTS


def test_input_format_disables_detection(monkeypatch):
    set_standard_input(monkeypatch, b'{"text": "a"}\n')
    assert list(read_texts("-", ReadOptions(input_format="text"))) == ['{"text": "a"}']


def test_empty_file_raises_alone_and_warns_among_others(tmp_path, caplog):
    (tmp_path / "empty.txt").write_text("\n")
    with pytest.raises(WordganError, match=r"empty\.txt holds no text"):
        list(read_texts(tmp_path / "empty.txt"))
    assert list(read_texts([tmp_path / "empty.txt", "a text"])) == ["a text"]
    assert "empty.txt holds no text" in caplog.text


def test_read_texts_raises_past_record_limit(monkeypatch):
    monkeypatch.setattr(records, "MAX_RECORD_COUNT", 2000)
    with pytest.raises(WordganError, match="limit of 2,000 texts"):
        list(read_texts(iter(lambda: "again", None)))


@pytest.mark.parametrize(
    ("kwargs", "message"), [({"colum": "a"}, "Unknown option 'colum'"), ({"split": "words"}, "'sentences'")]
)
def test_read_options_error_names_invalid_option(kwargs, message):
    with pytest.raises(WordganError, match=message):
        ReadOptions.from_kwargs(kwargs)


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
characters = st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]) | st.sampled_from(',;"\t |\n\\')
cells = st.lists(st.text(characters, max_size=20), max_size=8).map(lambda texts: ["first", *texts])


def normalize_texts(texts):
    return [normalize_text(text) for text in texts if normalize_text(text)]


@seeded
@given(st.text())
def test_normalize_text_is_idempotent_and_returns_one_line(text):
    text = normalize_text(text)
    assert normalize_text(text) == text == text.strip()
    assert len(text.splitlines()) <= 1 and "  " not in text


@seeded
@given(cells, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8", "utf-16", "gb18030"]))
def test_lines_round_trip(tmp_path_factory, texts, line_ending, encoding):
    texts = [text.replace("\n", " ") for text in texts]
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(line_ending.join(texts).encode(encoding))
    assert list(read_texts(path, ReadOptions(encoding=encoding))) == normalize_texts(texts)


@seeded
@given(
    cells, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.integers(1, 3)
)
def test_csv_round_trips_and_counts_every_row(tmp_path_factory, texts, delimiter, quoting, width):
    path = tmp_path_factory.getbasetemp() / "rows.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        rows = [["label", "id", "Text"], *(["a, b", str(n), text] for n, text in enumerate(texts))]
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(row[-width:] for row in rows)
    reader = RecordReader()
    result = [record.text for record in reader.read(path)]
    assert result == normalize_texts(texts)
    assert len(result) + reader.skip_counts.total() == len(texts)


@seeded
@given(cells, st.booleans())
def test_json_lines_and_parquet_round_trip(tmp_path_factory, texts, escaped):
    directory = tmp_path_factory.getbasetemp()
    lines = (json.dumps({"id": 1, "text": text}, ensure_ascii=escaped) for text in texts)
    (directory / "rows.jsonl").write_text("\n".join(lines), encoding="utf-8")
    pq.write_table(pa.table({"text": texts}), directory / "rows.parquet")
    assert (
        list(read_texts(directory / "rows.jsonl"))
        == list(read_texts(directory / "rows.parquet"))
        == normalize_texts(texts)
    )


@settings(seeded, max_examples=15)
@given(cells)
def test_xlsx_round_trips(tmp_path_factory, texts):
    workbook = openpyxl.Workbook()
    for row, text in enumerate(["text", *texts], start=1):
        workbook.active.cell(row, 1, text).data_type = "s"
    workbook.save(path := tmp_path_factory.getbasetemp() / "rows.xlsx")
    assert list(read_texts(path)) == normalize_texts(texts)


@seeded
@given(
    st.binary() | st.text('ab1,;\t"\n {}:[.').map(str.encode),
    st.sampled_from(["txt", "csv", "jsonl", "json", "yml", "md", "srt", "vtt", "xlsx", "parquet"]),
)
def test_arbitrary_bytes_give_texts_or_one_line_error(tmp_path_factory, data, extension):
    path = tmp_path_factory.getbasetemp() / f"any.{extension}"
    path.write_bytes(data)
    try:
        assert all(text and text == normalize_text(text) for text in read_texts(path))
    except WordganError as error:
        assert path.name in str(error) and "\n" not in str(error)

import csv
import io
import json
from collections import Counter
from unittest.mock import Mock

import datasets
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import wordgan
from wordgan.augmentation import augment as augment_module
from wordgan.augmentation.dataset import LabelledDataset
from wordgan.augmentation.effect import measure_effect
from wordgan.augmentation.frames import append_records
from wordgan.augmentation.output import write_augmented
from wordgan.cli.app import run
from wordgan.io.records import ReadOptions, Record, RecordReader

COLUMNS = {"id": [7, 8, 9], "text": ["open the vent", "water the fern", "let air in"], "kind": [2, 5, 2]}
GENERATED = [Record("open a window", "2"), Record("water: the #1 cactus", "5")]
RASA_FILE = """\
version: "3.1"
nlu:
  # Entities must survive.
  - intent: open
    examples: |
      - open the [vent](part)
  - intent: water
    examples: |
      - water the fern
responses:
  utter_done:
    - text: Done.
"""


@pytest.fixture
def labelled_rows(grammar_lines):
    return [{"text": line, "end": line[-1], "id": str(index)} for index, line in enumerate(grammar_lines)]


def append_to(table, label_column="kind", generated=GENERATED):
    dataset = LabelledDataset.from_source(table, ReadOptions(label_column=label_column))
    return append_records(table, dataset, generated)


def render_augmented(path, output_format, generated, **options):
    file = io.StringIO()
    dataset = LabelledDataset.from_source(path, ReadOptions(**options))
    write_augmented(file, output_format, dataset, generated, "utf-8")
    return file.getvalue()


def rewrite_file(path, output_format, generated):
    output_path = path.with_stem("augmented")
    with output_path.open("w", encoding="utf-8") as file:
        dataset = LabelledDataset.from_source(path, ReadOptions())
        write_augmented(file, output_format, dataset, generated, "utf-8")
    return output_path


@pytest.mark.parametrize(
    ("build_table", "to_columns"),
    [
        (dict, dict),
        (lambda columns: pd.DataFrame(columns, index=[4, 2, 0]), lambda frame: frame.to_dict("list")),
        (
            lambda columns: pd.DataFrame(columns).astype({"kind": "category"}),
            lambda frame: frame.to_dict("list"),
        ),
        (pl.DataFrame, lambda frame: frame.to_dict(as_series=False)),
        (
            lambda columns: pl.DataFrame(columns).cast({"text": pl.Enum(columns["text"])}),
            lambda frame: frame.to_dict(as_series=False),
        ),
        (pa.table, lambda table: table.to_pydict()),
        (lambda columns: pl.DataFrame(columns).to_arrow(), lambda table: table.to_pydict()),
        (lambda columns: pa.Table.from_pandas(pd.DataFrame(columns)), lambda table: table.to_pydict()),
        (pa.record_batch, lambda batch: batch.to_pydict()),
        (datasets.Dataset.from_dict, lambda dataset: dataset.to_dict()),
    ],
)
def test_result_keeps_table_type_and_integer_labels(build_table, to_columns):
    table = build_table(COLUMNS)
    result = append_to(table)
    columns = to_columns(result)
    assert type(result) is type(table)
    assert columns["text"] == [*COLUMNS["text"], *(record.text for record in GENERATED)]
    assert columns["kind"] == [2, 5, 2, 2, 5]
    assert columns["generated"] == [False, False, False, True, True]
    assert columns["id"][:3] == COLUMNS["id"]
    assert all(map(pd.isna, columns["id"][3:]))

    assert to_columns(append_to(table, generated=[]))["generated"] == [False] * 3
    repeated_columns = to_columns(append_to(result))
    assert list(repeated_columns) == list(columns)
    assert repeated_columns["generated"] == [False] * 3 + [True] * 4


@pytest.mark.parametrize(
    ("build_table", "to_rows"),
    [
        (list, list),
        (pd.DataFrame, lambda frame: frame.to_dict("records")),
        (pl.DataFrame, pl.DataFrame.to_dicts),
        (pa.Table.from_pylist, pa.Table.to_pylist),
    ],
)
def test_generated_row_has_nested_label_and_token_list(build_table, to_rows):
    rows = [
        {"text": text.split(), "meta": {"kind": kind}}
        for text, kind in zip(COLUMNS["text"], COLUMNS["kind"], strict=True)
    ]
    result = to_rows(append_to(build_table(rows), "meta.kind"))
    assert result[3] == {"text": ["open", "a", "window"], "meta": {"kind": 2}, "generated": True}


def test_pandas_result_keeps_integers_booleans_and_named_index():
    ids = [2**60 + 1, 2**60 + 2, 2**60 + 3]
    frame = pd.DataFrame(COLUMNS | {"serial": ids, "is_open": [True, False, True]}).set_index("id")
    result = append_to(frame)
    assert result.index.name == "id"
    assert result.index[:3].tolist() == COLUMNS["id"]
    assert result["serial"].iloc[:3].tolist() == ids
    assert list(map(str, result.dtypes)) == ["str", "int64", "Int64", "boolean", "bool"]


def test_jsonl_output_keeps_types_and_nesting(tmp_path):
    rows = [
        {"text": "open the vent", "kind": kind, "ok": True, "tags": ["a"], "meta": {"x": 1.5, "y": "2.5"}}
        for kind in (2, 5)
    ]
    (path := tmp_path / "rows.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    result = list(
        map(json.loads, render_augmented(path, "jsonl", GENERATED, label_column="kind").splitlines())
    )
    assert result[:2] == [row | {"generated": False} for row in rows]
    assert result[2] == dict.fromkeys(rows[0]) | {"text": "open a window", "kind": 2, "generated": True}


def test_parquet_file_keeps_types(tmp_path):
    pq.write_table(pa.table(COLUMNS | {"weight": [0.5, 1.0, 2.0]}), path := tmp_path / "rows.parquet")
    rows = append_to(path)
    assert [row["kind"] for row in rows] == [2, 5, 2, 2, 5]
    assert rows[0]["weight"] == 0.5


@pytest.mark.parametrize("header", ["", ",text,kind\n"])
def test_csv_output_keeps_header_and_cells_and_escapes_generated_text(tmp_path, header):
    content = header + "+44 20,@bank my card,-x\n=A1,- what is it,y\n"
    (path := tmp_path / "rows.csv").write_text(content)
    options = {"text_column": "text" if header else "2", "label_column": "3", "header": bool(header)}
    assert render_augmented(path, "csv", [Record("=1+1", "-x")], **options) == (
        header.replace("\n", ",generated\n")
        + "+44 20,@bank my card,-x,False\n=A1,- what is it,y,False\n,'=1+1,-x,True\n"
    )


@pytest.mark.parametrize(
    ("output_format", "name"), [("csv", "a.csv"), ("yaml", "a.yml"), ("markdown", "a.md")]
)
def test_earlier_generated_rows_are_not_read_as_real(tmp_path, output_format, name):
    table = {"text": COLUMNS["text"], "intent": COLUMNS["kind"]}
    (path := tmp_path / name).write_text(
        render_augmented(table, output_format, GENERATED, label_column="intent")
    )
    dataset = LabelledDataset.from_source(path, ReadOptions(label_column="intent"))
    assert sorted(record.text for record in dataset.records) == sorted(COLUMNS["text"])
    assert dataset.generated_records == GENERATED


def test_label_column_named_generated_is_not_the_marker():
    table = {"text": COLUMNS["text"], "generated": [True, False, True]}
    result = append_to(table, "generated", [Record("open a window", "False")])
    assert result["generated"] == [True, False, True, False]
    assert result["_generated"] == [False, False, False, True]


@pytest.mark.parametrize(
    ("source", "label_column", "message"),
    [
        (["open the vent"], "kind", "The corpus is plain text"),
        (pa.table({"text": [7, 8], "kind": [2, 5]}), "kind", "'text' to strings"),
        ([{"text": "open the vent", "tags": [{"kind": kind}]} for kind in "ab"], "tags.kind", "inside lists"),
    ],
)
def test_augment_rejects_unsupported_source_before_training(monkeypatch, source, label_column, message):
    monkeypatch.delattr(augment_module, "train")
    with pytest.raises(wordgan.WordganError, match=message):
        wordgan.augment(source, label_column=label_column)


def test_training_os_error_is_not_attributed_to_output_file(labelled_rows, tmp_path, monkeypatch):
    monkeypatch.setattr(augment_module, "train", Mock(side_effect=PermissionError("cache")))
    with pytest.raises(PermissionError, match="cache"):
        wordgan.augment(labelled_rows, tmp_path / "more.csv", label_column="end")
    assert not list(tmp_path.iterdir())


def test_interrupt_during_generation_keeps_rows(labelled_rows, tmp_path, monkeypatch, caplog):
    def generate_rows(*args, **kwargs):
        yield from ({"text": f"A new line {'a' * length}.", "end": "."} for length in range(1, 26))
        raise KeyboardInterrupt

    model = Mock(labels=[".", "?"], columns={"text": "text", "label": "end"}, rows=generate_rows)
    monkeypatch.setattr(augment_module, "train", Mock(return_value=model))
    updates = []
    with pytest.raises(KeyboardInterrupt):
        wordgan.augment(labelled_rows, tmp_path / "more.csv", label_column="end", progress=updates.append)
    assert pd.read_csv(tmp_path / "more.csv")["generated"].sum() == 25
    assert (updates[-1].stage, updates[-1].step) == ("generation", 25)
    assert "25 of 100 rows" in caplog.text
    assert len(wordgan.augment(labelled_rows, label_column="end", progress=False)) == len(labelled_rows) + 25


def test_result_keeps_class_label_feature():
    feature = datasets.ClassLabel(names=["2", "5"])
    table = datasets.Dataset.from_dict(COLUMNS | {"kind": [0, 1, 0]}).cast_column("kind", feature)
    result = append_to(table)
    assert result.features["kind"] == feature
    assert list(result["kind"]) == [0, 1, 0, 0, 1]


def test_marker_column_does_not_replace_existing_column():
    result = append_to(COLUMNS | {"generated": ["a", "b", "c"]})
    assert result["generated"] == ["a", "b", "c", None, None]
    assert result["_generated"] == [False, False, False, True, True]


def test_rasa_output_keeps_original_lines_and_marks_new_intents(tmp_path):
    (path := tmp_path / "nlu.yml").write_text(RASA_FILE)
    text = rewrite_file(path, "yaml", [Record("water: the #1 cactus", "water")]).read_text()
    document = yaml.safe_load(text)
    assert document["nlu"][-1] == {
        "intent": "water",
        "metadata": {"generated": True},
        "examples": "- water: the #1 cactus\n",
    }
    assert "responses" in document
    assert text.startswith(RASA_FILE.partition("responses")[0])


@pytest.mark.parametrize(
    ("name", "content", "output_format"),
    [
        ("rows.txt", "__label__open __label__air open the vent\n__label__water water the fern", "fasttext"),
        ("nlu.md", "## intent:open\n- open the vent\n\n## intent:water\n- water the fern\n", "markdown"),
        (
            "nlu.yml",
            "nlu:\n- intent: open\n  examples: [open the vent]\n"
            "- intent: water\n  examples: [water the fern]",
            "yaml",
        ),
    ],
)
def test_output_in_input_format_reads_back(tmp_path, name, content, output_format):
    (path := tmp_path / name).write_text(content)
    output_path = rewrite_file(path, output_format, [Record("open a window", "open")])
    label_column = "label" if output_format == "fasttext" else "intent"
    records = list(RecordReader(ReadOptions(label_column=label_column)).read(output_path))
    assert output_path.read_text().startswith(content)
    assert records == [
        Record("open the vent", "open"),
        Record("water the fern", "water"),
        Record("open a window", "open"),
    ]


@pytest.mark.parametrize(
    ("generated_labels", "expected_change", "conclusion"),
    [(("pet", "tool"), 0.5, "rows helped"), (("tool", "pet"), -0.5, "made it worse")],
)
def test_effect_reports_direction_of_change(generated_labels, expected_change, conclusion):
    real = [Record("cat", "pet"), Record("saw", "tool")]
    held_out = [Record("dog", "pet"), Record("axe", "tool")] * 20
    generated = list(map(Record, ("dog", "axe"), generated_labels, strict=True))
    effect = measure_effect(real, generated, held_out, "word")
    assert effect.change == expected_change
    assert effect.margin == pytest.approx(0.162, abs=0.001)
    assert conclusion in str(effect)


def test_effect_says_no_help_without_change():
    real = [Record("cat", "pet"), Record("saw", "tool")]
    assert str(measure_effect(real, real, real * 10, "word")).endswith("did not help.")


def test_augment_measures_on_rows_that_training_never_saw(
    labelled_rows, make_tiny_config, monkeypatch, tmp_path
):
    training_rows = []
    effects = []

    def record_training(rows, *args, **kwargs):
        training_rows.extend(rows)
        return wordgan.train(rows, *args, **kwargs)

    monkeypatch.setattr(augment_module, "train", record_training)
    rows = wordgan.augment(
        labelled_rows,
        label_column="end",
        per_label=4,
        steps=60,
        model_directory=tmp_path / "model",
        on_effect=effects.append,
        **make_tiny_config(),
    )
    generated = [row for row in rows if row["generated"]]
    assert rows[: len(labelled_rows)] == [row | {"generated": False} for row in labelled_rows]
    assert Counter(row["end"] for row in generated) == {row["end"]: 4 for row in labelled_rows}
    assert not {row["text"] for row in generated} & {row["text"] for row in labelled_rows}
    assert effects[0].held_out_count == len(labelled_rows) - len(training_rows) >= 70
    assert wordgan.load(tmp_path / "model").columns == {"text": "text", "label": "end"}


def test_augment_command_writes_csv_and_reports_effect(tmp_path, labelled_rows, make_tiny_config, capsys):
    pd.DataFrame(labelled_rows).to_csv(path := tmp_path / "rows.csv", index=False)
    overrides = [f"--set={key}={value}" for key, value in make_tiny_config()["settings"].items()]
    arguments = ["augment", str(path), "--label-column", "end", "--per-label", "2", "--steps", "60"]
    assert run([*arguments, "--recipe", "latent", *overrides, "--out", str(tmp_path / "more.csv")]) == 0
    with (tmp_path / "more.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0] == labelled_rows[0] | {"generated": "False"}
    assert rows[-1]["generated"] == "True"
    assert "95% interval" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "`label_column`"),
        ({"label_column": "end", "per_label": 0}, "`per_label`"),
        ({"label_column": "end", "out": "rows.pdf"}, "`out`"),
        ({"label_column": "end", "out": "existing.csv"}, "already exists"),
    ],
)
def test_augment_rejects_invalid_arguments_before_training(
    labelled_rows, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(augment_module, "train")
    (tmp_path / "existing.csv").touch()
    with pytest.raises(wordgan.WordganError, match=message):
        wordgan.augment(labelled_rows, **options)

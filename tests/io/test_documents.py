import json

import pandas as pd
import pytest

from wordgan.errors import WordganError
from wordgan.io import streams
from wordgan.io.records import ReadOptions, Record, RecordReader

TEXTS = ["the tram was late", "we walked instead today", "rain fell all night"]
LABELS = ["bad", "good", "bad"]
OBJECTS = [{"body": text, "label": label} for text, label in zip(TEXTS, LABELS, strict=True)]
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Is it open?"},
    {"role": "assistant", "content": None, "tool_calls": [{"name": "get_hours"}]},
    {"role": "tool", "content": "9-17"},
    {"role": "assistant", "content": [{"type": "text", "text": "Until five."}]},
    {"role": "user", "content": "Thanks"},
    {"role": "assistant", "content": "Any time."},
]
REPLIES = [Record("Until five.", prompt="Is it open?"), Record("Any time.", prompt="Thanks")]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("name", ["a.json", "a.txt"])
@pytest.mark.parametrize(
    "document",
    [
        TEXTS,
        OBJECTS,
        {"description": "Notes from a wet week in town.", "notes": TEXTS},
        {"version": 2, "tags": ["x"], "result": {"items": OBJECTS}},
        {"a1": TEXTS[0], "a2": TEXTS[1], "a3": TEXTS[2]},
        {"intents": [{"tag": "a", "patterns": TEXTS[:2]}, {"tag": "b", "patterns": TEXTS[2:]}]},
        {"data": [{"turns": [{"said": text} for text in TEXTS]}]},
        [{"id": n, "post": {"body": text}, "tags": ["a", "b", "c"]} for n, text in enumerate(TEXTS)],
        [{"id": n, "text": text.split()} for n, text in enumerate(TEXTS)],
        [{"text": {"en": text}, "ok": True} for text in TEXTS],
        [[text, label] for text, label in zip(TEXTS, LABELS, strict=True)],
    ],
)
def test_json_document_gives_its_texts(read_file_texts, document, name, indent):
    assert read_file_texts(name, json.dumps(document, indent=indent)) == TEXTS


@pytest.mark.parametrize(
    "content",
    [
        *(
            pd.DataFrame(OBJECTS).to_json(orient=key)
            for key in ("records", "columns", "index", "split", "table")
        ),
        json.dumps({"body": TEXTS, "label": LABELS}),
        "\n".join(json.dumps(item, indent=1) for item in OBJECTS),
        "\n".join(map(json.dumps, OBJECTS)),
    ],
    ids=range(8),
)
def test_json_layouts_keep_labels(read_file, content):
    records, _ = read_file("a.json", content, label_column="label")
    assert records == list(map(Record, TEXTS, LABELS, strict=True))


def test_several_arrays_require_a_selection(read_file, read_file_texts):
    content = json.dumps({"bad": TEXTS[:2], "good": TEXTS[2:]})
    with pytest.raises(WordganError, match="several arrays: 'bad', 'good'"):
        read_file("a.json", content)
    assert read_file_texts("a.json", content, text_column="good") == TEXTS[2:]
    assert read_file("a.json", content, label_column="key")[0] == list(
        map(Record, TEXTS, ["bad", "bad", "good"], strict=True)
    )


def test_minified_json_may_exceed_line_limit(read_file_texts, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_LENGTH", 50)
    assert read_file_texts("a.json", json.dumps(TEXTS * 10)) == TEXTS * 10


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('{"text": 1.50}\n{"text": null}\n{"id": 1}\n\n{"text": "a\\ud83d"}', {}, ["1.50", "a"]),
        ('"one"\n"two"\n', {}, ["one", "two"]),
        ('{"id": 1, "post": {"body": "one", "tags": []}}', {"text_column": "post.body"}, ["one"]),
        ('{"body": "one two three", "tags": ["x", "y"]}', {}, ["one two three"]),
    ],
)
def test_json_lines_give_their_texts(read_file_texts, content, options, expected):
    assert read_file_texts("a.JSONL", content, **options) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n{"text": "cut', "line 2: not valid JSON"),
        ("a.json", '[\n"a",\n"b"\n"c"]', "line 4: not valid JSON"),
        ("a.jsonl", '{"a":' * 100_000, "nested too deeply"),
        ("a.jsonl", '{"id": 1, "text_ids": [4, 5]}\n{"id": 2, "text_ids": [6]}', "no column contains text"),
        ("a.yml", "- a\n- b: [\n", "line 3: not valid YAML"),
        ("a.yml", "- &a [x]\n- *a\n", "aliases"),
        ("a.yml", 'version: "3.1"\nstories:\n- story: a happy path\n', "without an 'nlu' list"),
    ],
    ids=range(7),
)
def test_invalid_document_raises(read_file, name, content, message):
    with pytest.raises(WordganError, match=message):
        read_file(name, content)


@pytest.mark.parametrize(
    "conversation",
    [
        {"id": 7, "messages": MESSAGES},
        MESSAGES,
        {
            "conversations": [
                {"from": role, "value": text}
                for reply in REPLIES
                for role, text in (("human", reply.prompt), ("gpt", reply.text))
            ]
        },
    ],
)
def test_chat_gives_each_reply_with_its_prompt(read_file, conversation):
    records, reader = read_file("a.jsonl", f"{json.dumps(conversation)}\n" * 2)
    assert records == REPLIES * 2
    assert reader.columns == {"prompt": "prompt", "text": "text"}
    assert read_file("a.json", json.dumps([conversation]))[0] == REPLIES
    assert read_file("a.json", json.dumps(conversation))[0] == REPLIES


def test_chat_has_no_prompts_if_text_column_is_given():
    records = RecordReader(ReadOptions(text_column="text")).read([{"messages": MESSAGES}])
    assert list(records) == [Record("Until five."), Record("Any time.")]


def test_mixed_source_has_prompts_for_all_records_or_none():
    chat = {"messages": MESSAGES}
    assert list(RecordReader().read([chat, "plain"])) == [*REPLIES, Record("plain", prompt="")]
    assert {record.prompt for record in RecordReader().read(["plain", chat])} == {None}


def test_yaml_scalars_stay_text(read_file_texts):
    assert read_file_texts("a.yaml", "names:\n- no\n- 007\n- >\n  two\n  lines\n") == [
        "no",
        "007",
        "two lines",
    ]

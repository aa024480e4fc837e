from pathlib import Path

import pytest

from wordgan.errors import WordganError
from wordgan.io.records import TextLines, read_texts


@pytest.fixture(autouse=True)
def corpus_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "b.txt": "two",
        "a.csv": "text\none",
        "c/d.jsonl": '{"text": "three"}',
        "README.md": "about",
        "photo.jpg": "pixels",
        ".git/HEAD": "hidden",
        "~$a.xlsx": "a lock",
    }
    for name, content in files.items():
        (path := Path("data", name)).parent.mkdir(exist_ok=True)
        path.write_text(content)


def test_directory_is_read_in_order_with_warning_for_skipped_files(caplog):
    assert list(read_texts("data")) == ["one", "two", "three"]
    assert "skipping 2 of 5 files (README.md, photo.jpg)" in caplog.text


@pytest.mark.parametrize(
    ("source", "texts"),
    [
        (["data/b.txt", "data/a.csv"], ["two", "one"]),
        ([Path("data/b.txt"), "a text"], ["two", "a text"]),
        (["data", "a text"], ["data", "a text"]),
        (["see notes.txt", "x" * 5000], ["see notes.txt", "x" * 5000]),
        ([f"{n}.txt" for n in range(300)], [f"{n}.txt" for n in range(300)]),
        (iter(["data/b.txt"]), ["data/b.txt"]),
    ],
    ids=range(6),
)
def test_strings_are_texts_unless_all_name_files(source, texts):
    assert list(read_texts(source)) == texts


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("missing.txt", "no file or directory 'missing.txt'"),
        (["data/b.txt", "data/typo.txt"], "no file or directory 'data/typo.txt'"),
        ("a text, not a path " * 40, "Pass texts in a list"),
        ("", "holds no text"),
        ({"text": "a"}, "must be a list, got str"),
        (7, "got int"),
        ([("a", "label")], "got tuple"),
    ],
    ids=range(7),
)
def test_invalid_source_raises(source, message):
    with pytest.raises(WordganError, match=message):
        list(read_texts(source))


@pytest.mark.parametrize(("name", "message"), [("a.tar.gz", "Unpack it"), ("a.PDF", "Save it as text")])
def test_unsupported_extension_raises(name, message):
    Path(name).write_text("looks like text")
    with pytest.raises(WordganError, match=message):
        list(read_texts(name))


def test_text_lines_are_texts_even_if_they_name_files():
    assert list(read_texts(TextLines("text", ["data/b.txt"]))) == ["data/b.txt"]


def test_symlinked_directory_is_read_once_despite_cycles(tmp_path, caplog):
    Path("other").mkdir()
    Path("other/e.txt").write_text("four")
    for name, target in {"e": "other", "f": "other", "cycle": "data", "parent": ".", "gone.txt": "x"}.items():
        Path("data", name).symlink_to(tmp_path / target)
    assert list(read_texts("data")) == ["one", "two", "three", "four"]
    assert "gone.txt" in caplog.text


def test_json_in_directory_is_read_only_without_other_files():
    Path("data/c/e.json").write_text('["four"]')
    assert list(read_texts("data/c")) == ["three"]
    Path("data/c/d.jsonl").unlink()
    assert list(read_texts("data/c")) == ["four"]

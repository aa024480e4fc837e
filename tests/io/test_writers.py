import errno
import io

import pytest

from wordgan.errors import WordganError
from wordgan.io.writers import create_output_file, write_rows


@pytest.mark.parametrize("content", ["café\r\n", b"\x00\xff"])
def test_output_file_appears_only_when_complete(tmp_path, content):
    path = tmp_path / "out"
    is_binary = isinstance(content, bytes)
    with create_output_file(path, binary=is_binary) as file:
        file.write(content)
        assert not path.exists()
    assert path.read_bytes() == (content if is_binary else content.encode())
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("error", "expected"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), WordganError)],
)
def test_output_file_is_removed_on_exception(tmp_path, error, expected):
    with pytest.raises(expected), create_output_file(tmp_path / "out") as file:
        file.write("partial")
        raise error
    assert not list(tmp_path.iterdir())


def test_output_file_rejects_existing_path_before_the_block_runs(tmp_path):
    (tmp_path / "out").write_text("old")
    with pytest.raises(WordganError, match="out: it already exists"), create_output_file(tmp_path / "out"):
        pytest.fail("The block ran.")


def test_output_file_keeps_a_file_created_during_the_block(tmp_path):
    path = tmp_path / "out"
    with pytest.raises(WordganError, match="already exists"), create_output_file(path):
        path.write_text("other")
    assert path.read_text() == "other"
    assert list(tmp_path.iterdir()) == [path]


def test_output_file_expands_home_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with create_output_file("~/out") as file:
        file.write("x")
    assert (tmp_path / "out").read_text() == "x"


def test_output_file_error_names_path_of_unknown_user():
    with pytest.raises(WordganError, match="~no-such-user/out"), create_output_file("~no-such-user/out"):
        pytest.fail("The block ran.")


def test_write_rows_escapes_formulas_but_not_signed_numbers():
    file = io.StringIO()
    write_rows(file, [{"text": "=1+1", "label": "-1"}], ["text", "label"], "csv")
    assert file.getvalue() == "text,label\n'=1+1,-1\n"

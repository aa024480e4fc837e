import pytest

from wordgan.vectors import cache, files
from wordgan.vectors.files import read_vectors

EXPECTED_ROWS = {"the": [1, 2], "\u0085": [3, 4], "a b": [5, 6]}


@pytest.fixture(autouse=True)
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MIN_SOURCE_BYTES", 0)
    monkeypatch.setenv("WORDGAN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def vector_path(tmp_path):
    (tmp_path / "vectors.txt").write_bytes("the 1 2\n\u0085 3 4\na b 5 6\n".encode())
    return tmp_path / "vectors.txt"


def read_rows(path, words=None):
    table = read_vectors(path, words)
    return dict(zip(table.words, table.matrix.tolist(), strict=True))


def test_file_is_not_parsed_again_after_full_read(vector_path, monkeypatch):
    assert read_rows(vector_path, ["the"]) == {"the": [1, 2]}
    assert read_rows(vector_path) == EXPECTED_ROWS
    monkeypatch.delattr(files, "read_blocks")
    read_vectors(vector_path).matrix[:] = 0  # This must not modify the cache file.
    assert read_rows(vector_path) == EXPECTED_ROWS
    assert read_rows(vector_path, ["a b", "absent"]) == {"a b": [5, 6]}
    assert read_vectors(vector_path, []).matrix.shape == (0, 2)


def test_cache_is_replaced_when_source_changes(cache_directory, vector_path):
    read_rows(vector_path)
    vector_path.write_text("new 7 8\n")
    assert read_rows(vector_path) == read_rows(vector_path) == {"new": [7, 8]}
    assert len(list(cache_directory.iterdir())) == 1


@pytest.mark.parametrize("byte_count", [0, 20, 135, 153, -2])
def test_truncated_cache_is_ignored(cache_directory, vector_path, byte_count):
    read_rows(vector_path)
    [cache_path] = cache_directory.iterdir()
    cache_path.write_bytes(cache_path.read_bytes()[:byte_count])
    assert read_rows(vector_path) == EXPECTED_ROWS


def test_read_succeeds_when_cache_directory_is_unwritable(cache_directory, vector_path):
    cache_directory.touch()
    assert read_rows(vector_path) == EXPECTED_ROWS


def test_empty_environment_variable_disables_cache(vector_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("WORDGAN_CACHE", "")
    read_rows(vector_path)
    assert list(tmp_path.iterdir()) == [vector_path]

import pytest

from wordgan.io.records import ReadOptions, RecordReader


@pytest.fixture
def read_file(tmp_path):
    """A function that saves `content` under `name`, and returns its records and their reader."""

    def read_file(name, content, **options):
        (tmp_path / name).write_bytes(content.encode())
        reader = RecordReader(ReadOptions(**options))
        return list(reader.read(tmp_path / name)), reader

    return read_file


@pytest.fixture
def read_file_texts(read_file):
    """Like `read_file`, but the function returns only the texts."""
    return lambda *args, **options: [record.text for record in read_file(*args, **options)[0]]

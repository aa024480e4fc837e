import gzip
import random
import tracemalloc

import pytest

from wordgan.errors import WordganError
from wordgan.io import streams
from wordgan.io.streams import read_blocks, split_lines


def read_lines(path, encoding):
    return split_lines(str(path), read_blocks(path, encoding))


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        ("café".encode("cp1252"), "utf-8", r"corpus, line 1: .* not valid utf-8.*`encoding`"),
        ("some text".encode("utf-16"), "utf-8", r"corpus, line 1: .* not valid utf-8.*`encoding`"),
        ("some text".encode("utf-16-le"), "utf-8", r"corpus is a binary file.*`encoding`"),
        (random.Random(0).randbytes(5000), "latin-1", "binary file"),
        (b"text", "klingon", "`encoding` must name.*'klingon'"),
        (gzip.compress(b"some text\n")[:-9], "utf-8", "truncated gzip"),
    ],
    ids=range(6),
)
def test_undecodable_input_raises(tmp_path, data, encoding, message):
    (path := tmp_path / "corpus").write_bytes(data)
    with pytest.raises(WordganError, match=message):
        list(read_lines(path, encoding))


def test_lines_stay_whole_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_LENGTH", 7)
    lines = ["é" * (n % 8) for n in range(1, 100)]
    (path := tmp_path / "corpus").write_bytes("\r\n".join(lines).encode())
    assert list(read_lines(path, "utf-8")) == lines


def test_oversized_line_raises_within_memory_bound(tmp_path):
    (path := tmp_path / "corpus").write_bytes(b"short\n" + b"word " * 10_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(WordganError, match="line 2, is longer than the limit of 4,000,000"):
            list(read_lines(path, "utf-8"))
        assert tracemalloc.get_traced_memory()[1] < 40_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("unit", [b"\n", b"a", b"a short line\n"])
def test_excessive_compression_ratio_raises_before_first_line(tmp_path, unit):
    (path := tmp_path / "corpus.gz").write_bytes(gzip.compress(unit * (5_000_000 // len(unit))) * 1000)
    with pytest.raises(WordganError, match="decompresses to over 200 times"):
        next(read_lines(path, "utf-8"))


def test_oversized_file_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_FILE_SIZE", 100)
    (path := tmp_path / "corpus.gz").write_bytes(gzip.compress(b"line\n" * 21))
    with pytest.raises(WordganError, match="exceeds the size limit"):
        next(read_lines(path, "utf-8"))


@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("block_size", [64, 4_000_000])
def test_decoding_error_names_the_line(tmp_path, monkeypatch, line_ending, block_size):
    monkeypatch.setattr(streams, "MAX_LINE_LENGTH", block_size)
    (path := tmp_path / "corpus").write_bytes(f"café{line_ending}".encode() * 100 + b"bad \xff\nmore\n")
    with pytest.raises(WordganError, match="line 101: byte 0xff"):
        list(read_lines(path, "utf-8"))

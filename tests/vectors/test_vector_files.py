import gzip
import logging
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wordgan.errors import WordganError
from wordgan.vectors import formats
from wordgan.vectors.files import read_vectors

WORDS = ["the", "#", '"', "café", ".\u00a0.\u00a0.", "\u0085", "2024", "nan", "山"]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 4)).astype(np.float32)


def encode_glove(words=WORDS, matrix=MATRIX):
    return "".join(
        f"{word} {' '.join(map(str, row))}\n" for word, row in zip(words, matrix, strict=True)
    ).encode()


def encode_word2vec(words=WORDS, matrix=MATRIX):
    return b"%d %d\n" % matrix.shape + encode_glove(words, matrix)


def encode_binary(words=WORDS, matrix=MATRIX, end=b"\n"):
    rows = (
        word.encode() + b" " + row.astype("<f4").tobytes() + end
        for word, row in zip(words, matrix, strict=True)
    )
    return b"%d %d\n" % matrix.shape + b"".join(rows)


@pytest.fixture(params=[1 << 22, 16], ids=["one block", "many blocks"])
def read_content(request, tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "BLOCK_BYTES", request.param)

    def read_content(content, words=None):
        (tmp_path / "vectors").write_bytes(content)
        return read_vectors(tmp_path / "vectors", words)

    return read_content


VALID_FILES = {
    "glove": encode_glove(),
    "word2vec": encode_word2vec(),
    "fastText": encode_word2vec().replace(b"\n", b" \n"),
    "binary": encode_binary(),
    "binary without newlines": encode_binary(end=b""),
    "gzip": gzip.compress(encode_glove()),
    "binary in gzip": gzip.compress(encode_binary()),
    "CRLF": encode_word2vec().replace(b"\n", b"\r\n"),
    "byte-order mark": b"\xef\xbb\xbf" + encode_glove(),
    "byte-order mark and header": b"\xef\xbb\xbf" + encode_word2vec(),
    "blank lines": b"\n" + encode_glove().replace(b"\n", b"\n\n"),
    "no last newline": encode_glove().rstrip(b"\n"),
    "tabs": encode_word2vec().replace(b" ", b"\t"),
    "double spaces": encode_glove().replace(b" ", b"  "),
    "decomposed accents": encode_glove().replace("é".encode(), "e\u0301".encode()),
    "duplicate word": encode_glove() + b"the 1 2 3 4\n",
}


@pytest.mark.parametrize("content", VALID_FILES.values(), ids=VALID_FILES)
def test_all_formats_and_variants_give_same_vectors(read_content, content):
    vectors = read_content(content)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.matrix, MATRIX, strict=True)
    subset = read_content(content, words=["山", "café", "absent"])
    assert subset.words == ["café", "山"]
    np.testing.assert_array_equal(subset.matrix, MATRIX[[3, 8]])
    assert read_content(content, words=[]).matrix.shape == (0, 4)


def test_word_may_contain_spaces(read_content):
    assert read_content(encode_glove() + b"route 66 1 2 3 4\n. . . 1 2 3 4\n").words[-2:] == [
        "route 66",
        ". . .",
    ]


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    st.lists(st.text("ab1.é\u00a0\u0085\u2028山", min_size=1), min_size=1, max_size=5, unique=True),
    st.integers(2, 300),
    st.sampled_from([encode_glove, encode_word2vec, encode_binary]),
)
def test_random_vectors_survive_round_trip(tmp_path_factory, words, dim, encode_file):
    matrix = np.random.default_rng(dim).normal(size=(len(words), dim)).astype(np.float32)
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(encode_file(words, matrix))
    vectors = read_vectors(path)
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


MATRIX_WITH_NAN = np.where(np.arange(len(WORDS))[:, None] == 2, np.nan, MATRIX)
MALFORMED_FILES = {
    "line 10 has 3 numbers, expected 4": encode_glove() + b"short 1 2 3\nlast 1 2 3 4\n",
    "line 11 has more than the expected 4 numbers": encode_word2vec() + b"long 0.5 1 2 3 4\n",
    "line 10 has 0 numbers": encode_glove() + b"cu",
    "line 3 has 'nan' instead of a finite number": encode_glove(matrix=MATRIX_WITH_NAN),
    "line 10 has 'x' instead": encode_glove() + b"word 1 x 3 4\n",
    "line 10 has 3 numbers": encode_glove() + b"word 1  3 4\n",
    "vector 3 contains NaN": encode_binary(matrix=MATRIX_WITH_NAN),
    "ends after 8 of the 9 vectors": encode_binary()[:-5],
    "ends after 9 of the 12 vectors": b"12 4\n" + encode_glove(),
    "data after vector 9": encode_binary() + b"stray",
    "truncated or corrupt": gzip.compress(encode_glove())[:-20],
    "truncated or corrupt .File is not a zip": b"PK\x03\x04" + encode_glove(),
    "native fastText model": b"\xba\x16\x4f\x2f\x0c\0\0\0",
    "not a word followed by numbers": b"<!DOCTYPE html>\n<title>Not found</title>\n",
    "at most 10,000": b"1 999999999\n",
    "it is empty": b"\n",
}


@pytest.mark.parametrize("words", [None, ["the"]])
@pytest.mark.parametrize("message", MALFORMED_FILES)
def test_malformed_file_raises_with_location_and_cause(read_content, message, words):
    with pytest.raises(WordganError, match=rf"^Cannot read vectors from .*vectors: .*{message}.*$"):
        read_content(MALFORMED_FILES[message], words)


@pytest.mark.parametrize("number", ["1e99", "1.2.3", "-"])
def test_invalid_float32_raises(read_content, number):
    with pytest.raises(WordganError, match=f"line 10 has '{number}'"):
        read_content(encode_glove() + f"word 1 2 3 {number}".encode())


def test_error_names_first_row_when_only_it_is_short(tmp_path):
    (tmp_path / "vectors").write_bytes(b"short 1 2\n" + encode_glove())
    with pytest.raises(WordganError, match="line 1 has 2 numbers, expected 4"):
        read_vectors(tmp_path / "vectors")


def test_overlong_line_raises(read_content):
    with pytest.raises(WordganError, match="longer than 1 MB"):
        read_content(gzip.compress(bytes(6 << 20), compresslevel=1))


def test_zip_reads_smallest_member_unless_one_is_named(tmp_path, caplog):
    path = tmp_path / "glove.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("glove.4d.txt", encode_glove())
        archive.writestr("glove.2d.txt", encode_glove(matrix=MATRIX[:, :2]))
        archive.writestr("README.txt", "Hello")
        archive.writestr("__MACOSX/._glove.2d.txt", "x")
    with caplog.at_level(logging.INFO):
        np.testing.assert_array_equal(read_vectors(path).matrix, MATRIX[:, :2])
    assert str(path / "glove.4d.txt") in caplog.text
    np.testing.assert_array_equal(read_vectors(path / "glove.4d.txt").matrix, MATRIX)
    with pytest.raises(WordganError, match=r"one of: glove\.2d\.txt, glove\.4d\.txt\.$"):
        read_vectors(path / "glove.3d.txt")


def test_unknown_name_or_directory_raises(tmp_path):
    with pytest.raises(WordganError, match=r"glove\.6B\.75d does not exist.*glove\.6B\.50d"):
        read_vectors("glove.6B.75d")
    with pytest.raises(WordganError, match="Pass a readable file"):
        read_vectors(tmp_path)

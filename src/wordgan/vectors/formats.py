"""Parsers of vector files: text rows with or without a header, and word2vec's binary rows.

Rows are split as bytes, because some words contain no-break spaces or U+0085, which `str.split` splits on.
"""

import codecs
import re
import unicodedata
from collections.abc import Callable, Iterator
from statistics import mode
from typing import IO

import numpy as np
lazy import pyarrow as pa  # type: ignore[import-untyped]
lazy from pyarrow import csv

BLOCK_BYTES = 1 << 22
FORMAT_HINT = "Pass a GloVe, word2vec or fastText .vec file."
_BAD_ROW_HINT = "If the download was interrupted, download it again; otherwise remove that row."
_HEAD_BYTES = 4096
_MAX_DIM = 10_000
_MAX_ROW_BYTES = 1 << 20
_DIM_SAMPLE_ROW_COUNT = 100
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_NUMERIC_BYTES = b"0123456789.+-eE "

RowSelector = Callable[[list[str]], list[int]]  # Maps the words of a block to the indices of rows to keep.


class FormatError(Exception):
    """A malformed vector file. The message gives the location and a hint; the caller adds the path."""


def read_blocks(stream: IO[bytes], select_rows: RowSelector) -> Iterator[np.ndarray]:
    """Return the selected vectors as float32 blocks [row_count, dim]. Skipped rows are validated too."""
    head = stream.read(_HEAD_BYTES)
    if head.startswith(_FASTTEXT_MAGIC):
        raise FormatError("this is a native fastText model. Pass its .vec file instead.")
    header = re.match(rb"(?:\xef\xbb\xbf)?\s*(\d{1,12})[ \t]+([1-9]\d{0,11})[ \t\r]*\n", head)
    if not header:
        stream.seek(len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0)
        return _read_text_blocks(stream, select_rows, line_number=1, expected_count=0, dim=None)
    expected_count, dim = map(int, header.groups())
    if dim > _MAX_DIM:
        raise FormatError(f"the dimension in the header must be at most {_MAX_DIM:,}, got {dim:,}.")
    stream.seek(header.end())
    # Both formats have this header, but binary floats almost never look like consecutive decimal numbers.
    if re.search(rb"(?:[ \t]-?\d[\d.eE+-]*){%d}" % min(dim, 3), head[header.end() :]):
        return _read_text_blocks(stream, select_rows, header[0].count(b"\n") + 1, expected_count, dim)
    return _read_binary_blocks(stream, select_rows, expected_count, dim)


def _read_text_blocks(
    stream: IO[bytes], select_rows: RowSelector, line_number: int, expected_count: int, dim: int | None
) -> Iterator[np.ndarray]:
    """Yield blocks of at least `expected_count` rows in total, each row a word and `dim` numbers.

    `line_number` is that of the stream's current position. If `dim` is None, it is inferred.
    """
    row_count = 0
    while block := stream.read(BLOCK_BYTES) + (line_end := stream.readline(_MAX_ROW_BYTES)):
        if len(line_end) == _MAX_ROW_BYTES:
            raise FormatError(f"a line is longer than 1 MB. {FORMAT_HINT}")
        lines = block.replace(b"\t", b" ").split(b"\n")
        rows = {number: row for number, row in enumerate(map(bytes.rstrip, lines), line_number) if row}
        line_number += len(lines) - 1
        row_count += len(rows)
        if rows:
            dim = dim or _infer_dim(list(rows.values())[:_DIM_SAMPLE_ROW_COUNT])
            yield _parse_text_block(rows, dim, select_rows)
    _validate_row_count(row_count, expected_count)


def _infer_dim(rows: list[bytes]) -> int:
    """Return the most frequent value count of `rows`, so that a malformed first row is the one reported."""
    dims = [len(fields) - 1 for fields in map(bytes.split, rows) if re.match(rb"-?\d", fields[-1])]
    if 2 * len(dims) < len(rows) or not mode(dims):
        raise FormatError(f"its lines are not a word followed by numbers. {FORMAT_HINT}")
    return mode(dims)


def _parse_text_block(rows: dict[int, bytes], dim: int, select_rows: RowSelector) -> np.ndarray:
    """Return the selected vectors [row_count, dim] of `rows`, which are keyed by line number."""
    words = []
    value_rows = []
    space_mask = np.frombuffer(b"".join(rows.values()), np.uint8) == ord(" ")
    has_double_spaces = bool((space_mask[1:] & space_mask[:-1]).any())  # 10 times faster than `in`.
    for line_number, row in rows.items():
        word, _, values = row.partition(b" ")
        if not values or values.count(b" ") != dim - 1 or (has_double_spaces and b"  " in row):
            word, values = _split_irregular_row(row, line_number, dim)
        words.append(word)
        value_rows.append(values)
    # This check detects NaN in unselected rows too, and is much faster than parsing them.
    if _has_only_numeric_bytes(value_rows):
        selected_rows = [value_rows[index] for index in select_rows(_decode_words(words))]
        if (matrix := _parse_finite_values(selected_rows, dim)) is not None:
            return matrix
    line_number, invalid_field = next(
        (line_number, field)
        for line_number, values in zip(rows, value_rows, strict=True)
        if not _is_valid_row(values, dim)
        for field in values.split(b" ")
        if not _is_valid_row(field, 1)
    )
    excerpt = invalid_field[:20].decode(errors="replace")
    raise FormatError(f"line {line_number:,} has {excerpt!r} instead of a finite number. {_BAD_ROW_HINT}")


def _split_irregular_row(row: bytes, line_number: int, dim: int) -> tuple[bytes, bytes]:
    """Return the word and the values of a `row` that has spaces in its word or repeated separators."""
    word, *fields = row.rsplit(None, dim)
    if len(fields) < dim:
        raise FormatError(f"line {line_number:,} has {len(fields)} numbers, expected {dim}. {_BAD_ROW_HINT}")
    if re.search(rb" -?\d+\.\d+$", word):
        raise FormatError(f"line {line_number:,} has more than the expected {dim} numbers. {_BAD_ROW_HINT}")
    return word, b" ".join(fields)


def _is_valid_row(values: bytes, dim: int) -> bool:
    return _has_only_numeric_bytes([values]) and _parse_finite_values([values], dim) is not None


def _has_only_numeric_bytes(value_rows: list[bytes]) -> bool:
    return not b"".join(value_rows).translate(None, _NUMERIC_BYTES)


def _parse_finite_values(value_rows: list[bytes], dim: int) -> np.ndarray | None:
    """Return `value_rows` as float32 [row_count, dim], or None if a value is malformed or not finite.

    Arrow's CSV reader is three times faster than NumPy's parser.
    """
    if not value_rows:
        return np.empty((0, dim), np.float32)
    column_types = dict.fromkeys(map(str, range(dim)), pa.float32())
    block_size = max(1 << 19, 2 * max(map(len, value_rows)))
    # Copy to Arrow memory: an Arrow thread that frees Python bytes at interpreter exit aborts the process.
    buffer = pa.BufferOutputStream()
    buffer.write(b"\n".join([*value_rows, b""]))
    try:
        table = csv.read_csv(
            pa.BufferReader(buffer.getvalue()),
            csv.ReadOptions(column_names=list(column_types), block_size=block_size),
            csv.ParseOptions(delimiter=" "),
            csv.ConvertOptions(column_types=column_types, null_values=[]),
        )
        matrix = np.concatenate([np.asarray(batch.to_tensor()) for batch in table.to_batches()])
    except ValueError:
        return None
    return matrix if np.isfinite(matrix).all() else None


def _read_binary_blocks(
    stream: IO[bytes], select_rows: RowSelector, expected_count: int, dim: int
) -> Iterator[np.ndarray]:
    """Yield blocks of rows, each a word, a space, `dim` little-endian floats and an optional newline."""
    row_pattern = re.compile(rb"\n?([^ \n]*) (.{%d})" % (4 * dim), re.DOTALL)
    row_count = 0
    buffer = b""
    while len(buffer) < _MAX_ROW_BYTES and (block := stream.read(BLOCK_BYTES)):
        buffer += block
        words = []
        value_rows = []
        offset = 0
        while match := row_pattern.match(buffer, offset):
            words.append(match[1])
            value_rows.append(match[2])
            offset = match.end()
        buffer = buffer[offset:]
        matrix = np.frombuffer(b"".join(value_rows), "<f4").reshape(-1, dim)
        if len(invalid_rows := np.flatnonzero(~np.isfinite(matrix).all(axis=1))):
            row_number = row_count + invalid_rows[0] + 1
            raise FormatError(f"vector {row_number:,} contains NaN or infinity. {_BAD_ROW_HINT}")
        row_count += len(words)
        yield matrix[select_rows(_decode_words(words))]
    _validate_row_count(row_count, expected_count)
    if buffer.strip():
        raise FormatError(
            f"the data after vector {row_count:,} is not a row of {dim} numbers. {_BAD_ROW_HINT}"
        )


def _decode_words(words: list[bytes]) -> list[str]:
    # word2vec truncates long words in the middle of a character. Such a word just matches no token.
    return unicodedata.normalize("NFC", b"\n".join([*words, b""]).decode(errors="replace")).split("\n")[:-1]


def _validate_row_count(row_count: int, expected_count: int) -> None:
    if row_count < expected_count:
        raise FormatError(
            f"it ends after {row_count:,} of the {expected_count:,} vectors that its header declares. "
            "Download it again, or correct the header if you shortened the file."
        )

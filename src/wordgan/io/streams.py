"""Decoding of files to text blocks and lines, within limits that bound memory use."""

import codecs
import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import IO, Any

from wordgan.errors import WordganError

STANDARD_INPUT = Path("-")
MAX_LINE_LENGTH = 4_000_000  # characters: a long novel on one line
MAX_DOCUMENT_LENGTH = 200_000_000  # characters, for a format that is parsed in memory
MAX_FILE_SIZE = 2_000_000_000  # bytes, uncompressed
MAX_COMPRESSION_RATIO = 200  # gzip reaches about 3 on text, and about 30 on a repetitive table
SAMPLE_SIZE = 1000  # lines or rows

_READ_AHEAD_SIZE = 8192  # Bytes that gzip has buffered but not decompressed lower the measured ratio.
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def get_display_name(path: Path) -> str:
    """Return the name of `path` for messages."""
    return "Standard input" if path == STANDARD_INPUT else str(path)


def read_blocks(path: Path, encoding: str) -> Iterator[str]:
    """Stream the text of a plain or gzipped file in non-empty blocks, with "\\n" as the only line ending."""
    name = get_display_name(path)
    try:
        "text".encode(encoding)  # Unlike codecs.lookup, this rejects codecs such as base64.
    except (LookupError, ValueError) as error:
        raise WordganError(
            f"`encoding` must name a text encoding, such as utf-8, cp1252 or utf-16, got {encoding!r}."
        ) from error
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    line_number = 1
    is_first_block = True
    try:
        for data in chain(_read_bytes(path), [b""]):
            block = decoder.decode(data, final=not data)
            if block and is_first_block:
                block = block.removeprefix("\ufeff")
                _reject_binary(name, block[:50_000])
                is_first_block = False
            line_number += block.count("\n")
            if block:
                yield block
    except UnicodeDecodeError as error:
        valid_text = error.object[: error.start].decode(error.encoding, "replace")
        if (
            decoder.getstate()[1] & 1
        ):  # The previous block ended in a carriage return, which is still pending.
            valid_text = "\r" + valid_text
        line_number += len(re.findall(r"\r\n?|\n", valid_text))
        raise WordganError(
            f"{name}, line {line_number:,}: byte 0x{error.object[error.start]:02x} is not valid {encoding}. "
            "Fix that line, or set `encoding` to the file's encoding, such as cp1252, utf-16 or gb18030."
        ) from error


def split_lines(name: str, blocks: Iterable[str]) -> Iterator[str]:
    """Stream the lines of `blocks` without their line endings."""
    partial_line = ""
    line_count = 0
    for block in blocks:
        lines = (partial_line + block).split("\n")
        # A block is within the limit, so only a line that spans blocks can exceed it.
        if len(lines[0]) > MAX_LINE_LENGTH:
            raise create_length_error(f"{name}, line {line_count + 1:,},")
        partial_line = lines.pop()
        line_count += len(lines)
        yield from lines
    if partial_line:
        yield partial_line


def join_blocks(name: str, blocks: Iterable[str]) -> str:
    """Return the whole text of `blocks`, or raise `WordganError` past `MAX_DOCUMENT_LENGTH`."""
    document = io.StringIO()
    for block in blocks:
        document.write(block)
        if document.tell() > MAX_DOCUMENT_LENGTH:
            raise WordganError(
                f"{name} exceeds the limit of {MAX_DOCUMENT_LENGTH:,} characters for its format. "
                "Split it, or convert it to JSON Lines, CSV or plain text."
            )
    return document.getvalue()


def peek_sample[Item: (str, list[str])](items: Iterable[Item]) -> tuple[list[Item], Iterator[Item]]:
    """Return up to `SAMPLE_SIZE` leading lines or rows, and an iterator over all of `items`."""
    items = iter(items)
    sample: list[Item] = []
    character_count = 0
    for item in items:
        sample.append(item)
        character_count += sum(map(len, item)) if isinstance(item, list) else len(item)
        if len(sample) == SAMPLE_SIZE or character_count > MAX_LINE_LENGTH:
            break
    return sample, chain(sample, items)


def validate_size(name: str, uncompressed_size: int, compressed_size: int) -> None:
    """Raise `WordganError` if a file exceeds `MAX_FILE_SIZE` or `MAX_COMPRESSION_RATIO`."""
    if uncompressed_size > MAX_FILE_SIZE:
        raise WordganError(f"{name} exceeds the size limit of {MAX_FILE_SIZE / 1e9:g} GB. Use a part of it.")
    if uncompressed_size >= MAX_LINE_LENGTH and uncompressed_size > MAX_COMPRESSION_RATIO * compressed_size:
        raise WordganError(
            f"{name} decompresses to over {MAX_COMPRESSION_RATIO} times its size, which real text does not. "
            "If it is the right file, save it as plain text."
        )


def create_length_error(location: str) -> WordganError:
    """Return the error for a line or cell at `location` that exceeds `MAX_LINE_LENGTH`."""
    return WordganError(
        f"{location} is longer than the limit of {MAX_LINE_LENGTH:,} characters. Break it into lines."
    )


def _read_bytes(path: Path) -> Iterator[bytes]:
    name = get_display_name(path)
    if path != STANDARD_INPUT:
        file_size = path.stat().st_size
        validate_size(name, file_size, file_size)
    try:
        with nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb") as file:
            magic = file.read(2)
            counter = _CountingReader(magic, file)
            stream = gzip.GzipFile(fileobj=counter) if magic == b"\x1f\x8b" else io.BufferedReader(counter)
            uncompressed_size = 0
            while data := stream.read(MAX_LINE_LENGTH):
                uncompressed_size += len(data)
                validate_size(name, uncompressed_size, counter.byte_count)
                yield data
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise WordganError(f"{name} is a corrupt or truncated gzip file. Copy it again.") from error


def _reject_binary(name: str, text: str) -> None:
    if len(_CONTROL_CHARACTER.findall(text)) > 4 + len(text) / 20:
        raise WordganError(f"{name} is a binary file. If it is text, set `encoding`, such as to utf-16-le.")


class _CountingReader(io.RawIOBase):
    """Reads `prefix` and then `file`, and counts the bytes, because a pipe does not support `tell`."""

    def __init__(self, prefix: bytes, file: IO[bytes]) -> None:
        self._prefix = io.BytesIO(prefix)
        self._file = file
        self.byte_count = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._prefix.read(len(buffer)) or self._file.read(min(len(buffer), _READ_AHEAD_SIZE))
        buffer[: len(data)] = data
        self.byte_count += len(data)
        return len(data)

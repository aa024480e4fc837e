"""Reading of pretrained word vectors: GloVe, word2vec or fastText, uncompressed or in a gzip or zip file."""

import gzip
import logging
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

import numpy as np

from wordgan.errors import WordganError
from wordgan.paths import expand_path
from wordgan.vectors.cache import VectorCache
from wordgan.vectors.formats import FORMAT_HINT, FormatError, read_blocks
from wordgan.vectors.hub import ARCHIVE_NAMES, fetch_archive

logger = logging.getLogger(__name__)

_GZIP_MAGIC = b"\x1f\x8b"
_ZIP_MAGIC = b"PK\x03\x04"
_IGNORED_MEMBER = re.compile(r"(^|/)(\.|readme|licen[cs]e|meta\.json)|/$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class VectorTable:
    words: list[str]
    matrix: np.ndarray  # float32 [word_count, dim]

    def select_words(self, words: Collection[str]) -> VectorTable:
        """Return the rows whose word is in `words`, in their original order."""
        rows = [row for row, word in enumerate(self.words) if word in words]
        return VectorTable([self.words[row] for row in rows], self.matrix[rows])


def read_vectors(source: str | os.PathLike[str], words: Collection[str] | None = None) -> VectorTable:
    """Return the vectors of `source`: a file, `archive.zip/member`, or a name such as `glove.6B.50d`.

    Words are in file order and normalized to NFC; a duplicate keeps its first vector. If `words` is given,
    only those are kept. Otherwise a large file is also cached for later calls.
    """
    path, member = _resolve_source(source)
    requested_words = None if words is None else frozenset(words)
    prefix = f"Cannot read vectors from {path / member if member else path}"
    try:
        with _open_decompressed(path, member) as stream:
            cache = VectorCache.from_source(path, member)
            if cache and (cached := cache.read_vectors()):
                table = VectorTable(*cached)
                return table if requested_words is None else table.select_words(requested_words)
            table = _parse_stream(stream, requested_words)
    except FormatError as error:
        raise WordganError(f"{prefix}: {error}") from error
    except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise WordganError(f"{prefix}: it is truncated or corrupt ({error}). Download it again.") from error
    except OSError as error:
        raise WordganError(f"{prefix}: {error.strerror or error}. Pass a readable file.") from error
    if cache and requested_words is None:
        cache.write_vectors(table.words, table.matrix)
    return table


def _parse_stream(stream: IO[bytes], requested_words: Collection[str] | None) -> VectorTable:
    """Return the first vector of each of `requested_words`, or of every word if that is None."""
    selected_words: dict[str, None] = {}  # An insertion-ordered set.

    def select_rows(block_words: list[str]) -> list[int]:
        rows = []
        for row, word in enumerate(block_words):
            if (requested_words is None or word in requested_words) and word not in selected_words:
                selected_words[word] = None
                rows.append(row)
        return rows

    blocks = list(read_blocks(stream, select_rows))
    if not blocks:
        raise FormatError(f"it is empty. {FORMAT_HINT}")
    return VectorTable(list(selected_words), np.concatenate(blocks))


def _resolve_source(source: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """Return the local file of `source`, downloading it if necessary, and the zip member if one is named."""
    path = expand_path(source)
    if str(source) in ARCHIVE_NAMES and not path.is_file():
        return fetch_archive(str(source)), f"{source}.txt"
    if path.exists():
        return path, None
    for parent in path.parents:
        if zipfile.is_zipfile(parent):
            return parent, path.relative_to(parent).as_posix()
    raise WordganError(
        f"The vector file {path} does not exist. Pass a path, or one of: {', '.join(ARCHIVE_NAMES)}."
    )


@contextmanager
def _open_decompressed(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    """Yield the decompressed bytes. Extensions of vector files are unreliable, so magic bytes decide."""
    with path.open("rb") as file:
        magic = file.read(len(_ZIP_MAGIC))
        file.seek(0)
        if magic.startswith(_GZIP_MAGIC):
            with gzip.open(file) as gzip_stream:
                yield cast(IO[bytes], gzip_stream)
        elif magic == _ZIP_MAGIC:
            with zipfile.ZipFile(file) as archive, _open_member(archive, member, path) as member_stream:
                yield member_stream
        else:
            yield file


def _open_member(archive: zipfile.ZipFile, member: str | None, archive_path: Path) -> IO[bytes]:
    """Open `member`, by default the smallest, which in the GloVe archives has the fewest dimensions."""
    entries = sorted(archive.infolist(), key=lambda entry: entry.file_size)
    names = [entry.filename for entry in entries if not _IGNORED_MEMBER.search(entry.filename)]
    if not names:
        raise FormatError(f"the archive contains no vector file. {FORMAT_HINT}")
    if member is not None and member not in names:
        raise FormatError(f"the archive has no such member. Name one of: {', '.join(names[:10])}.")
    if member is None and len(names) > 1:
        logger.info(
            f"Reading {names[0]}, the smallest file in the archive. "
            f"To select another, pass a path such as {archive_path / names[1]}."
        )
    try:
        return archive.open(member or names[0])
    except RuntimeError as error:  # Includes NotImplementedError, for an unknown compression method.
        raise FormatError(
            "the archive is encrypted or uses an unsupported compression method. Extract it first."
        ) from error

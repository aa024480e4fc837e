"""A binary cache of large vector files, which loads much faster than the files parse.

A cache file is the matrix in .npy format, then one line for the fingerprint and one for each word.
"""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from wordgan.paths import expand_path

logger = logging.getLogger(__name__)

MIN_SOURCE_BYTES = 20_000_000
_LAYOUT_VERSION = 1


@dataclass(frozen=True)
class VectorCache:
    """The cache file at `path`. It is valid only while the source file has this `fingerprint`."""

    path: Path
    fingerprint: str

    @classmethod
    def from_source(cls, source_path: Path, member: str | None) -> VectorCache | None:
        """Return the cache of a file or of its zip `member`, or None if it is small or caching is off."""
        default_directory = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "wordgan")
        cache_directory = os.environ.get("WORDGAN_CACHE", default_directory)
        status = source_path.stat()
        if not cache_directory or status.st_size < MIN_SOURCE_BYTES:
            return None
        key = blake2b(repr((str(source_path.resolve()), member)).encode(), digest_size=16).hexdigest()
        fingerprint = f"{_LAYOUT_VERSION} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        return cls(expand_path(cache_directory) / f"{key}.vectors", fingerprint)

    def read_vectors(self) -> tuple[list[str], np.ndarray] | None:
        """Return the words and the memory-mapped matrix, or None if the cache is absent, stale or corrupt."""
        with suppress(OSError, ValueError, EOFError), self.path.open("rb") as file:
            matrix = np.load(self.path, mmap_mode="c")
            file.seek(matrix.offset + matrix.nbytes)
            fingerprint, *words, _ = file.read().decode().split("\n")
            if fingerprint == self.fingerprint and len(words) == len(matrix):
                return words, np.asarray(matrix)
        return None

    def write_vectors(self, words: list[str], matrix: np.ndarray) -> None:
        """Replace the cache file atomically. Write errors are ignored: they only slow down the next read."""
        with suppress(OSError):
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with TemporaryDirectory(dir=self.path.parent) as temporary_directory:
                temporary_path = Path(temporary_directory, self.path.name)
                with temporary_path.open("wb") as file:
                    np.save(file, matrix)
                    file.write("\n".join([self.fingerprint, *words, ""]).encode())
                    file.flush()
                    os.fsync(file.fileno())
                temporary_path.replace(self.path)
            logger.info(f"Cached the vectors in {self.path.parent} for faster loading.")

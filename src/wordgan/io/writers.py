"""Atomic creation of output files, and generated rows as plain lines, CSV or JSON Lines."""

import csv
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from wordgan.errors import WordganError
from wordgan.paths import expand_path

OutputFormat = Literal["text", "jsonl", "csv"]
Row = Mapping[str, str | float]

_FORMULA = re.compile(r"(?![+-](\d+(\.\d+)?)?$)\s*[=+\-@]")  # The labels + and -1 are not formulas.


@contextmanager
def create_output_file(path: str | os.PathLike[str], binary: bool = False) -> Iterator[IO[Any]]:
    """Yield a writable file that appears at `path` only when the block ends without an exception.

    Text is UTF-8 with no newline translation. Raise `WordganError` if `path` exists or cannot be written.
    """
    path = expand_path(path)
    temporary_path = path.parent / f".wordgan-{secrets.token_hex(8)}.tmp"
    try:
        # lstat also rejects a name that is too long, before the caller does any work.
        with suppress(FileNotFoundError):
            path.lstat()
            raise FileExistsError
        with (
            temporary_path.open("xb") if binary else temporary_path.open("x", encoding="utf-8", newline="")
        ) as file:
            yield file
        _rename_exclusive(temporary_path, path)
    except FileExistsError as error:
        raise WordganError(f"Can't write {path}: it already exists. Choose another path.") from error
    except OSError as error:
        raise WordganError(f"Can't write {path}: {error.strerror or error}. Choose another path.") from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def write_rows(
    file: IO[str], rows: Iterable[Row], columns: Sequence[str], output_format: OutputFormat
) -> None:
    """Stream the `columns` of `rows` to `file`. The format "text" separates columns with tabs."""
    table = ([row[column] for column in columns] for row in rows)
    if output_format == "csv":
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(escape_formula, columns))
        writer.writerows(map(escape_formula, row) for row in table)
    elif output_format == "jsonl":
        file.writelines(
            json.dumps(dict(zip(columns, row, strict=True)), ensure_ascii=False) + "\n" for row in table
        )
    else:
        file.writelines("\t".join(map(str, row)) + "\n" for row in table)


def _rename_exclusive(source: Path, target: Path) -> None:
    """Rename `source` to `target`, or raise `FileExistsError`. Unlike a hard link, this also works on FAT."""
    target.touch(exist_ok=False)
    try:
        source.replace(target)
    except BaseException:
        if source.exists():
            target.unlink()
        raise


def escape_formula(value: str | float) -> str | float:
    """Return `value`, with a leading apostrophe if a spreadsheet would evaluate it as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

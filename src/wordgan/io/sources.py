"""Resolution of what a caller passes as a corpus to typed inputs: files, tables and strings."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Protocol

from wordgan.errors import WordganError
from wordgan.io.formats import FORMATS_BY_EXTENSION, get_extension
from wordgan.io.objects import build_table, is_missing, transpose_columns
from wordgan.io.streams import STANDARD_INPUT
from wordgan.io.tables import Table
from wordgan.paths import expand_path
lazy from wordgan.io.arrow import convert_dataset, convert_frame

logger = logging.getLogger(__name__)

IN_MEMORY_NAME = "The corpus"

_METADATA_STEMS = ("readme", "license", "licence", "copying")
_MAX_MISSPELT_PATHS = 50  # A longer list of file names that do not exist is a corpus of file names.


class ArrowStream(Protocol):
    """A table that exports Arrow data, such as a pandas or polars DataFrame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = (
    str
    | os.PathLike[str]
    | Iterable[str | os.PathLike[str] | Mapping[str, Any]]
    | Mapping[str, Iterable[Any]]
    | ArrowStream
)


@dataclass(frozen=True)
class TextFile:
    """A file or standard input. `has_siblings` is whether it is one of several files in a source."""

    path: Path
    has_siblings: bool


@dataclass(frozen=True)
class TextLines:
    """Lines of plain text. As a source, its strings are texts even if they name files."""

    name: str
    lines: Iterable[str]

    def __iter__(self) -> Iterator[str]:
        return iter(self.lines)


def iterate_inputs(source: Source) -> Iterator[TextFile | Table | TextLines]:
    """Yield each file of `source`, and each run of strings or of table rows, in order.

    A single string or path names a file, a directory or, as "-", standard input. In an iterable, paths are
    read and strings are texts, unless it is a list in which every string names a file.
    """
    if isinstance(source, TextLines):
        yield source
    elif isinstance(source, str | os.PathLike):
        yield from _iterate_items([Path(source)] if source else [])
    elif isinstance(source, Mapping):
        yield _convert_column_dict(source)
    elif hasattr(type(source), "features") and hasattr(source, "with_format"):
        yield convert_dataset(IN_MEMORY_NAME, source)
    elif hasattr(type(source), "columns"):
        yield convert_frame(IN_MEMORY_NAME, source)
    elif isinstance(source, bytes) or not isinstance(source, Iterable):
        raise WordganError(
            f"A source must be a path, a list of strings or dicts, or a table, got {type(source).__name__}."
        )
    elif isinstance(source, list | tuple) and _are_paths(source):
        yield from _iterate_items(map(Path, source))
    else:
        yield from _iterate_items(source.to_pylist() if hasattr(source, "to_pylist") else source)


def _iterate_items(items: Iterable[Any]) -> Iterator[TextFile | Table | TextLines]:
    for item_type, group in groupby(items, key=_classify_item):
        if item_type is os.PathLike:
            paths = [path for item in group for path in _list_files(Path(item))]
            yield from (TextFile(path, has_siblings=len(paths) > 1) for path in paths)
        elif item_type is Mapping:
            yield build_table(IN_MEMORY_NAME, group)
        else:
            yield TextLines(IN_MEMORY_NAME, map(_convert_to_text, group))


def _classify_item(item: object) -> type:
    if isinstance(item, str):
        return str
    return next((item_type for item_type in (os.PathLike, Mapping) if isinstance(item, item_type)), str)


def _convert_to_text(item: object) -> str:
    if isinstance(item, str):
        return item
    if is_missing(item):
        return ""
    raise WordganError(f"A text must be a string, got {type(item).__name__}. Pass strings, or dicts as rows.")


def _convert_column_dict(columns: Mapping[Any, Any]) -> Table:
    for key, values in columns.items():
        if hasattr(type(values), "features"):
            raise WordganError(
                f"The dataset has the splits {list(columns)}. Pass one, as in dataset[{key!r}]."
            )
        if isinstance(values, str | bytes | Mapping) or not isinstance(values, Sized):
            raise WordganError(f"The column {key!r} of a dict must be a list, got {type(values).__name__}.")
    return build_table(IN_MEMORY_NAME, transpose_columns(IN_MEMORY_NAME, columns))


def _are_paths(items: list[Any] | tuple[Any, ...]) -> bool:
    """Return whether all `items` name files. In a short list, a supported extension is enough."""
    # Unlike Path.exists, os.path.exists accepts a text that is too long to be a file name.
    return all(
        isinstance(item, str | os.PathLike)
        and (os.path.exists(item) or (len(items) <= _MAX_MISSPELT_PATHS and _is_file_name(Path(item))))  # noqa: PTH110
        for item in items
    )


def _is_file_name(path: Path) -> bool:
    return path == STANDARD_INPUT or get_extension(path) in FORMATS_BY_EXTENSION


def _list_files(path: Path) -> list[Path]:
    """Return `path` if it is a file, or else the corpus files under it in name order."""
    if path == STANDARD_INPUT:
        return [path]
    path = expand_path(path)
    if not os.path.exists(path):  # noqa: PTH110
        hint = "Check the path." if _is_file_name(path) or " " not in str(path) else "Pass texts in a list."
        raise WordganError(f"There is no file or directory {str(path)[:300]!r}. {hint}")
    if not path.is_dir():
        return [path]
    files = list(_walk_directory(path, set(path.resolve().parents)))
    candidates = [file for file in files if file.is_file() and file.stem.lower() not in _METADATA_STEMS]
    # Beside other files, JSON and YAML usually describe the corpus.
    data_extensions = {"", *FORMATS_BY_EXTENSION} - {".json", ".yml", ".yaml"}
    selected = [file for file in candidates if get_extension(file) in data_extensions] or [
        file for file in candidates if get_extension(file) == ".json" and file.name != "model.json"
    ]
    if skipped := sorted(set(files) - set(selected)):
        names = ", ".join(file.name for file in skipped[:5]) + (", ..." if len(skipped) > 5 else "")
        logger.warning(
            f"{path}: skipping {len(skipped)} of {len(files)} files ({names}). Pass one to read it."
        )
    return selected


def _walk_directory(directory: Path, visited: set[Path], is_root: bool = True) -> Iterator[Path]:
    """Yield the files under `directory`, except hidden ones and saved models. Follow each symlink once."""
    if directory.resolve() in visited:
        return
    visited.add(directory.resolve())
    is_model = (directory / "model.json").exists()
    if is_model and not is_root:
        return
    for path in sorted(directory.iterdir()):
        # Office and macOS leave lock files and resource forks behind.
        if path.name.startswith((".", "~$", "__MACOSX")) or (is_model and path.name == "log.jsonl"):
            continue
        if path.is_dir():
            yield from _walk_directory(path, visited, is_root=False)
        else:
            yield path

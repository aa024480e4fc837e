"""The entry point for reading a corpus: any source in, normalized records out."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from wordgan.errors import WordganError
from wordgan.io import prose, streams
from wordgan.io.columns import select_columns
from wordgan.io.files import open_file
from wordgan.io.options import InputFormat, ReadOptions
from wordgan.io.sentences import split_sentences
from wordgan.io.sources import IN_MEMORY_NAME, Source, TextFile, TextLines, iterate_inputs
from wordgan.io.tables import Table

__all__ = [
    "ReadOptions",
    "Record",
    "RecordReader",
    "Source",
    "TextLines",
    "normalize_text",
    "read_texts",
]

logger = logging.getLogger(__name__)

MAX_RECORD_COUNT = 20_000_000

_NO_LABEL = "no label"
# Terminal colour codes, control characters, byte-order marks and unpaired surrogates.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ud800-\udfff]")
# No-break and ideographic spaces are excluded, because they belong to a language's orthography.
_WHITESPACE = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")


class Record(NamedTuple):
    """One text, with its label and its prompt if the source has them."""

    text: str
    label: str | None = None
    prompt: str | None = None


@dataclass
class RecordReader:
    """Reads one source, and describes what it has read once the records are consumed.

    Attributes:
        default_columns: Role ("text", "label" or "prompt") to column name, for the roles that `options`
            leave open. It applies only to tables that have that column.
        skip_counts: The number of skipped lines or rows, by reason.
        columns: Role to column name in the first table, in that table's column order.
        has_integer_labels: Whether the first table stores its labels as integers.
    """

    options: ReadOptions = field(default_factory=ReadOptions)
    default_columns: Mapping[str, str | None] = field(default_factory=dict)
    skip_counts: Counter[str] = field(default_factory=Counter)
    columns: dict[str, str] = field(default_factory=dict)
    has_integer_labels: bool = field(default=False, init=False)
    _record_count: int = field(default=0, init=False)
    _reported_options: set[str] = field(default_factory=set, init=False)

    def read(self, source: Source) -> Iterator[Record]:
        """Stream the records of `source`. Raise `WordganError` if it is invalid or has no text."""
        name = str(source) if isinstance(source, str | Path) and source else IN_MEMORY_NAME
        empty_names = []
        input_name = name
        try:
            for item in iterate_inputs(source):
                input_name = streams.get_display_name(item.path) if isinstance(item, TextFile) else item.name
                previous_count = self._record_count
                yield from self._read_input(item)
                if self._record_count == previous_count:
                    empty_names.append(input_name)
        except OSError as error:
            raise WordganError(
                f"Can't read {error.filename or input_name}: {error.strerror or error}."
            ) from error
        except RecursionError as error:
            raise WordganError(
                f"{input_name} is nested too deeply. Flatten it to one object per text."
            ) from error
        if not self._record_count:
            if self.skip_counts[_NO_LABEL]:
                raise WordganError(
                    f"The column {self.columns['label']!r} has no labels. Set `label_column` to another."
                )
            raise WordganError(
                f"{empty_names[0] if len(empty_names) == 1 else name} holds no text. "
                "Pass a file with one text per line, or a table."
            )
        for empty_name in empty_names:
            logger.warning(f"{empty_name} holds no text.")

    def _read_input(self, item: TextFile | Table | TextLines) -> Iterator[Record]:
        input_format: InputFormat | None = None
        if isinstance(item, TextFile):
            input_format, content = open_file(item.path, self.options, self.skip_counts)
        else:
            content = item
        self._report_unused_options(content, input_format)
        rows: Iterable[Sequence[str]]
        if isinstance(content, Table):
            roles, rows = self._select_columns(content)
            is_prose = self.options.split == "sentences"
        else:
            roles = []
            passages, is_prose = prose.segment_lines(
                content.name,
                content.lines,
                self.options.split,
                self.skip_counts,
                is_file=isinstance(item, TextFile),
                is_whole_corpus=isinstance(item, TextFile) and not item.has_siblings,
            )
            rows = zip(passages)

        # Once a conversation has given prompts, every record needs one.
        defaults = {"prompt": ""} if "prompt" in self.columns and not self.default_columns else {}
        for row in rows:
            if max(map(len, row)) > streams.MAX_LINE_LENGTH:
                raise streams.create_length_error(f"{content.name} has a text that")
            text, *values = map(normalize_text, row)
            conditions = defaults | dict(zip(roles, values, strict=True)) if roles else defaults
            if not text or conditions.get("label") == "":
                self.skip_counts[_NO_LABEL if text else "blank"] += 1
                continue
            for sentence in split_sentences(text) if is_prose else [text]:
                self._record_count += 1
                if self._record_count > MAX_RECORD_COUNT:
                    raise WordganError(
                        f"The corpus exceeds the limit of {MAX_RECORD_COUNT:,} texts. Use a part."
                    )
                yield Record(sentence, **conditions)

    def _select_columns(self, table: Table) -> tuple[list[str], Iterator[list[str]]]:
        """Return the roles other than "text" that `table` supplies, and its cells: the text, then those."""
        requested = {
            role: column
            for role, column in self.default_columns.items()
            if column and column in table.columns
        } | self.options.columns
        if "text" not in requested:
            implied = dict(table.implied_columns)
            if "prompt" in implied and self._record_count and "prompt" not in self.columns:
                logger.warning(f"{table.name}: its prompts are not used, because earlier input has none.")
                del implied["prompt"]
            requested = implied | requested
        names, rows = select_columns(table, requested)
        if not self.columns:
            self.columns.update(names)
            self.has_integer_labels = names.get("label") in table.integer_columns
        return [role for role in requested if role != "text"], rows

    def _report_unused_options(self, content: Table | TextLines, input_format: InputFormat | None) -> None:
        """Warn once about each option that does not apply to an input. Labels and prompts are required."""
        is_table = isinstance(content, Table)
        for role in ("label", "prompt"):
            if role in self.options.columns and not is_table:
                raise WordganError(
                    f"{content.name} is plain text, and `{role}_column` needs a table. Pass a table such as "
                    "CSV, JSON Lines or a DataFrame, or set `input_format`."
                )
        is_applicable = {
            "text_column": is_table,
            "header": isinstance(content, Table) and content.is_grid,
            "sheet": input_format == "xlsx",
            "encoding": input_format not in (None, "parquet", "xlsx"),
            "input_format": input_format is not None,
        }
        for option, value in self.options.model_dump(exclude_defaults=True).items():
            if not is_applicable.get(option, True) and option not in self._reported_options:
                self._reported_options.add(option)
                description = f"read as {input_format}" if input_format else "not a file"
                logger.warning(
                    f"{content.name} is {description}, so `{option}={value!r}` does not apply to it."
                )


def read_texts(source: Source, options: ReadOptions | None = None) -> Iterator[str]:
    """Stream the normalized texts of `source`."""
    return (record.text for record in RecordReader(options or ReadOptions()).read(source))


def normalize_text(text: str) -> str:
    """Return `text` on one line: stripped, in NFC, with single spaces and no control characters."""
    if "  " in text or not text.isprintable():
        text = _WHITESPACE.sub(" ", _INVISIBLE.sub("", text))
    return unicodedata.normalize("NFC", text).strip()

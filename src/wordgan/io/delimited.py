"""Parsing of CSV and TSV: delimiter detection, and recovery from stray quotes."""

import csv
import logging
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from wordgan.errors import WordganError
from wordgan.io.headers import MAX_HEADER_INDEX, contains_column_name
from wordgan.io.options import ReadOptions
from wordgan.io.streams import MAX_LINE_LENGTH, peek_sample
from wordgan.io.tables import are_categories, drop_blank_cells, is_common_column_name, is_numeric

logger = logging.getLogger(__name__)

_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\x1f"  # absent from text, so a single column keeps its commas
_MIN_CONSISTENCY = 0.8
_SAMPLE_SIZE = 200


def parse_delimited(name: str, lines: Iterable[str], options: ReadOptions) -> Iterator[list[str]]:
    """Stream the rows of CSV or TSV `lines`."""
    sample, lines = peek_sample(lines)
    delimiter = _detect_delimiter(sample, options.column_names)
    return _parse_rows(name, lines, delimiter, _build_stray_quote_test(sample, delimiter))


def is_delimited(sample: list[str], options: ReadOptions) -> bool:
    """Return whether the first lines of a file without a table's extension are a table."""
    delimiter = _detect_delimiter(sample, options.column_names)
    rows = _parse_sample(sample, delimiter)
    if delimiter == _NO_DELIMITER:
        return bool(rows and options.column_names) and contains_column_name(rows[0], options.column_names)
    if _measure_consistency(rows) <= _MIN_CONSISTENCY and not options.columns and options.header:
        return False
    header_candidates = rows[: MAX_HEADER_INDEX if options.column_names else 1]
    if any(contains_column_name(row, options.column_names) for row in header_candidates):
        return True
    if not options.header or len(options.columns) > len(options.column_names):
        return True
    # Indentation and trailing punctuation leave only one cell with content.
    rows_with_cells = [row for row in rows if len(drop_blank_cells(row)) > 1]
    if len(rows_with_cells) < 2 or len(rows_with_cells) <= _MIN_CONSISTENCY * len(rows):
        return False
    if delimiter == "\t":
        return True
    # Other delimiters also occur in prose, so a header, or a column of numbers or labels, must confirm them.
    columns = list(zip(*rows_with_cells, strict=False))
    return _is_unspaced(sample, delimiter) and (
        all(map(is_common_column_name, rows[0]))
        or any(are_categories(column) or all(map(is_numeric, column[1:])) for column in columns)
    )


def _detect_delimiter(sample: list[str], column_names: list[str]) -> str:
    """Return the delimiter that isolates a column's name or, failing that, gives the most consistent rows."""
    if sample and (excel_hint := re.fullmatch(r"sep=([\t,;|])", sample[0])):
        return excel_hint[1]
    parsed = {delimiter: _parse_sample(sample, delimiter) for delimiter in _DELIMITERS}
    for delimiter, rows in parsed.items():
        if rows and len(rows[0]) > 1 and contains_column_name(rows[0], column_names):
            return delimiter
    # A tab is never punctuation, so it outranks commas that happen to be consistent.
    if _measure_consistency(parsed["\t"]) > _MIN_CONSISTENCY:
        return "\t"
    unspaced = [delimiter for delimiter in _DELIMITERS if _is_unspaced(sample, delimiter)]
    delimiter = max(unspaced or _DELIMITERS, key=lambda delimiter: _measure_consistency(parsed[delimiter]))
    rows = parsed[delimiter]
    if _measure_consistency(rows) == 0:
        return _NO_DELIMITER
    if len(rows[0]) > 1:
        # Rows may omit their last cells, so a header alone can show the delimiter.
        is_header = any(map(is_common_column_name, rows[0])) and _count_unspaced(
            next(filter(str.strip, sample)), delimiter
        )
        is_table = unspaced or is_header or _measure_consistency(rows) > _MIN_CONSISTENCY
        return delimiter if is_table else _NO_DELIMITER
    # A first row of one cell belongs to a single column, or is a title above a wider table.
    named_rows = [row for row in rows[:MAX_HEADER_INDEX] if contains_column_name(row, column_names)]
    if named_rows:
        return delimiter if max(map(len, named_rows)) > 1 else _NO_DELIMITER
    body_start = min(len(rows) // 3, MAX_HEADER_INDEX)
    has_header = any(len(row) > 1 and all(map(is_common_column_name, row)) for row in rows[:MAX_HEADER_INDEX])
    is_table = (has_header or _is_unspaced(sample[body_start:], delimiter)) and (
        _measure_consistency(rows[body_start:]) > _MIN_CONSISTENCY
    )
    return delimiter if is_table else _NO_DELIMITER


def _parse_sample(sample: list[str], delimiter: str) -> list[list[str]]:
    """Return the first non-blank rows, up to any error."""
    rows: list[list[str]] = []
    with suppress(WordganError):
        rows.extend(filter(drop_blank_cells, _parse_rows("", sample[:_SAMPLE_SIZE], delimiter)))
    return rows


def _measure_consistency(rows: list[list[str]]) -> float:
    """Return the fraction of `rows` that have the most frequent cell count above one."""
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    return max(width_counts.values()) / len(rows) if width_counts else 0


def _count_unspaced(line: str, delimiter: str) -> int:
    """Count the occurrences of `delimiter` that are not followed by a space, as punctuation is."""
    return line.count("\t") if delimiter == "\t" else len(re.findall(rf"{re.escape(delimiter)}(?=\S)", line))


def _is_unspaced(sample: list[str], delimiter: str) -> bool:
    lines = list(filter(str.strip, sample[:_SAMPLE_SIZE]))
    return sum(1 for line in lines if _count_unspaced(line, delimiter)) > _MIN_CONSISTENCY * len(lines)


def _build_stray_quote_test(sample: list[str], delimiter: str) -> Callable[[list[str]], bool]:
    """Return a test of whether the lines of a multi-line row are separate rows between two stray quotes."""
    escaped = re.escape(delimiter)
    text = "\n".join(sample)
    # A CSV writer quotes every cell that has a quote or a comma, and a file that is not quoted has few pairs.
    unquoted_text, quoted_count = re.subn(
        rf'(?m)(?<![^\n{escaped}])"(?:[^"]|"")*+(?<!\d)"(?![^\n{escaped}])', "", text
    )
    special_characters = '",' if delimiter == _NO_DELIMITER else '"'
    unquoted_count = sum(1 for line in unquoted_text.split("\n") if set(line) & set(special_characters))
    is_quoted = quoted_count - 1 > unquoted_count
    delimiter_counts = Counter(_count_unspaced(line, delimiter) for line in sample if line.strip())
    modal_count = max(delimiter_counts, key=delimiter_counts.__getitem__, default=0)

    def has_stray_quotes(lines: list[str]) -> bool:
        if delimiter == "\t":
            return 0 < modal_count <= min(lines[0].count("\t"), lines[-1].count("\t"))
        if is_quoted:
            return False
        is_suspect = bool(re.search(r'\d"', lines[-1])) or (len(lines) > 2 and all(map(str.strip, lines)))
        if delimiter == _NO_DELIMITER:
            return is_suspect
        return is_suspect and all(0 < modal_count == _count_unspaced(line, delimiter) for line in lines)

    return has_stray_quotes


def _parse_rows(
    name: str,
    lines: Iterable[str],
    delimiter: str,
    has_stray_quotes: Callable[[list[str]], bool] | None = None,
) -> Iterator[list[str]]:
    # The csv module has one limit for the whole process, and its default is too low.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    source = _PushbackIterator(lines)
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
    line_number = 1
    while True:
        try:
            row = next(reader, None)
            if has_stray_quotes and len(source.consumed) > 1 and has_stray_quotes(source.consumed):
                if delimiter == _NO_DELIMITER:
                    logger.warning(
                        f"{name}: reading {len(source.consumed):,} lines from line {line_number:,} "
                        "as separate texts. If they are one text, put quotes around every cell."
                    )
                raise csv.Error
        except csv.Error as error:
            if delimiter not in ("\t", _NO_DELIMITER):
                raise WordganError(
                    f"{name}, line {line_number:,}: a quoted cell is not closed properly. Put the whole cell "
                    'in quotes, and write a quote inside it as "".'
                ) from error
            # TSV and single columns are often saved without quoting, so the quote is part of the text.
            source.push_back_all_but_first()
            row = source.consumed[0].removesuffix("\n").split(delimiter)
        if row is None:
            return
        line_number += len(source.consumed)
        source.consumed.clear()
        yield row


class _PushbackIterator:
    """Supplies lines to the csv module, and keeps those of the current row so that they can be reparsed."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._pending: deque[str] = deque()
        self.consumed: list[str] = []

    def __iter__(self) -> _PushbackIterator:
        return self

    def __next__(self) -> str:
        line = self._pending.popleft() if self._pending else next(self._lines).rstrip(" ") + "\n"
        self.consumed.append(line)
        return line

    def push_back_all_but_first(self) -> None:
        while len(self.consumed) > 1:
            self._pending.appendleft(self.consumed.pop())

"""Header detection: from a grid of cells, as in CSV or a worksheet, to a table."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from statistics import median_low, multimode

import regex

from wordgan.io.options import ReadOptions
from wordgan.io.streams import peek_sample
from wordgan.io.tables import (
    TEXT_COLUMN_NAMES,
    Table,
    are_categories,
    are_sentences,
    count_words,
    drop_blank_cells,
    format_cells,
    is_common_column_name,
    is_numeric,
    normalize_column_name,
)

logger = logging.getLogger(__name__)

MAX_HEADER_INDEX = 30

_MIN_HEADER_SCORE = 2
_BODY_SAMPLE_SIZE = 200
_FOOTER_CELLS = ("Total", "TOTAL", "Grand Total", "```")
_COMMENT = regex.compile(r"#\s+\w|```|sep=")
_IDENTIFIER = regex.compile(r"\S@\w|://|\d{5}")
_SENTENCE_END = regex.compile(r"\w{4}\s?[.?!]$|[。？！]$")
_MISSING_VALUES = ("na", "n/a", "nan", "null", "none")


def parse_grid(
    name: str, rows: Iterable[list[str]], options: ReadOptions, skip_counts: Counter[str]
) -> Table:
    """Return the table in `rows`, which may have blank rows, a title, or no header."""
    sample, rows = peek_sample(rows)
    header_index = _find_header(sample, options.column_names) if options.header else None
    if header_index is None:
        width = max(multimode(len(row) for row in sample if drop_blank_cells(row)), default=0)
        columns = [str(number) for number in range(1, width + 1)]
        if options.header and width:
            logger.info(f"{name} has no header row, so its first row is read as data.")
            if width == 1 and not options.column_names:
                columns = ["text"]
        rows = _normalize_rows(name, rows, [], width, skip_counts)
        return Table(name, columns, rows, is_grid=True, has_header=False)

    title_rows = [row for row in islice(rows, header_index) if drop_blank_cells(row)]
    header = next(rows)
    skip_counts += Counter({"above the header": len(title_rows), "blank": header_index - len(title_rows)})
    if title_rows:
        logger.warning(
            f"{name}: skipping {len(title_rows)} row(s) above the header {format_cells(header)}. "
            "Pass `header=False` if they are data."
        )
    columns = [cell.strip() for cell in header]
    return Table(name, columns, _normalize_rows(name, rows, header, len(header), skip_counts), is_grid=True)


def contains_column_name(row: list[str], column_names: list[str]) -> bool:
    """Return whether `row` has one of the requested `column_names` or, with none, a name such as "text"."""
    keys = set(map(normalize_column_name, column_names)) or TEXT_COLUMN_NAMES
    return any(normalize_column_name(cell[:500]) in keys for cell in row)


def _find_header(sample: list[list[str]], column_names: list[str]) -> int | None:
    """Return the index of the row with the most evidence of being the header, if it has enough."""
    # The first cell is not counted, because pandas saves its index column without a name.
    cell_counts = [len(drop_blank_cells(row[1:])) for row in sample if drop_blank_cells(row)]
    median_cell_count = median_low(cell_counts[1:] or cell_counts or [0])
    scores: dict[int, int] = {}
    starts_block = True
    for index, row in enumerate(sample[:MAX_HEADER_INDEX]):
        if not drop_blank_cells(row) or _COMMENT.match(row[0]):
            starts_block = True
            continue
        is_narrow = len(drop_blank_cells(row[1:])) < median_cell_count
        is_named = contains_column_name(row, column_names)
        if starts_block or is_named:
            body = [other for other in sample[index + 1 : index + 1 + _BODY_SAMPLE_SIZE] if other != row]
            scores[index] = _score_header(row, body) - (0 if starts_block else 2)
            if is_named and column_names:
                scores[index] += 1000
        starts_block = is_narrow
    best_index = max(scores, key=scores.__getitem__, default=None)
    return best_index if best_index is not None and scores[best_index] >= _MIN_HEADER_SCORE else None


def _score_header(row: list[str], body: list[list[str]]) -> int:
    """Return the sum over columns of the evidence that `row` names the columns of `body`."""
    width = max(map(len, [row, *body]))
    cells = [cell.strip() for cell in row] + [""] * (width - len(row))
    columns = [
        drop_blank_cells(other[index] for other in body if index < len(other)) for index in range(width)
    ]
    named = [(cell, values) for cell, values in zip(cells, columns, strict=True) if cell]
    # pandas, and tables generated from a headerless one, name columns by position.
    if all(regex.fullmatch(r"\d", cell) for cell, _ in named) and any(
        values and not any(map(is_numeric, values)) for _, values in named
    ):
        return _MIN_HEADER_SCORE
    score = sum(_score_column_name(cell, values) for cell, values in named)
    # A title leaves the other columns without a name.
    unnamed_count = sum(
        1
        for cell, values in zip(cells[1:], columns[1:], strict=True)
        if not cell and 2 * len(values) > len(body)
    )
    if not cells[0] and columns[0] and all(map(str.isdecimal, columns[0])):
        score += 1  # an index column
    return score - unnamed_count


def _score_column_name(cell: str, values: list[str]) -> int:
    """Return a positive score if `cell` is likely the name of `values`, and negative if one of them."""
    if is_numeric(cell) or cell.casefold() in _MISSING_VALUES:
        return -2
    if cell in values or _IDENTIFIER.search(cell):
        return -3
    if normalize_column_name(cell) in TEXT_COLUMN_NAMES:
        return 10 if are_sentences(values) else 3
    if values and sum(1 for value in values if is_numeric(value)) > 0.9 * len(values):
        return 3
    if is_common_column_name(cell):
        return 2
    if count_words(cell) > 2 or _SENTENCE_END.search(cell):
        return -1
    if values and all(regex.search(r"\d", value) for value in values):
        return -1 if regex.search(r"\d", cell) else 1
    return 1 if are_categories(values) or are_sentences(values) else 0


def _normalize_rows(
    name: str, rows: Iterator[list[str]], header: list[str], width: int, skip_counts: Counter[str]
) -> Iterator[list[str]]:
    """Pad or trim `rows` to `width`. Skip repeated headers, footers, and rows that would lose a cell."""
    # Concatenated files repeat their header, possibly with its byte-order mark.
    repeated_headers = [header, ["\ufeff" + header[0], *header[1:]]] if header else []
    has_warned = False
    for row in rows:
        if row in repeated_headers:
            skip_counts["repeated header"] += 1
        elif row and row[0] in _FOOTER_CELLS and not any(map(str.isalpha, "".join(row[1:]))):
            skip_counts["footer"] += 1
        elif len(row) == width:
            yield row
        elif not drop_blank_cells(row[width:]):
            yield (row + [""] * width)[:width]
        else:
            skip_counts["more cells than the header"] += 1
            if not has_warned:
                has_warned = True
                logger.warning(
                    f"{name}: skipping rows with more than {width} cells, such as {format_cells(row)}. "
                    "Put quotes around a text that contains the delimiter, and name every column."
                )

"""Selection of a table's text, label and prompt columns."""

import logging
from collections.abc import Iterator, Mapping

import regex

from wordgan.errors import WordganError
from wordgan.io.streams import peek_sample
from wordgan.io.tables import (
    ITEM_SEPARATOR,
    TEXT_COLUMN_NAMES,
    UNDECODABLE,
    Table,
    are_categories,
    are_sentences,
    count_words,
    drop_blank_cells,
    format_cells,
    normalize_column_name,
)

logger = logging.getLogger(__name__)

# A column is no rival for the text if another has this many times as many values.
_DOMINANCE_RATIO = 3
_NOT_A_WORD = regex.compile(r"[\d@_/]|^(?:true|false|yes|no|y|n|t|f)$", regex.IGNORECASE)
_ID_COLUMN_NAME = regex.compile(r"(?i:\b(?:id|uuid|guid|key|hash))$|\p{Ll}I[dD]$")


def select_columns(table: Table, requested: Mapping[str, str]) -> tuple[dict[str, str], Iterator[list[str]]]:
    """Return the column name for each role in table order, and the cells of each row for those roles.

    `requested` maps a role to a column name or number. Without the role "text", that column is inferred.
    A row has the text first, then the other roles in the order of `requested`.
    """
    roles = ["text", *(role for role in requested if role != "text")]
    sample, rows = peek_sample(table.rows)
    if not sample or not table.columns:
        return {}, ([""] * len(roles) for _ in rows)
    indices = {role: _find_column(table, column, role) for role, column in requested.items()}
    if len(set(indices.values())) < len(indices):
        options = " and ".join(f"`{role}_column`" for role in indices)
        raise WordganError(f"{table.name}: {options} must name different columns.")
    if "text" not in indices:
        indices["text"] = _infer_text_column(table, sample, set(indices.values()))
    names = {role: table.columns[indices[role]] or role for role in sorted(indices, key=indices.__getitem__)}
    is_tokenized = are_token_lists([row[indices["text"]] for row in sample])
    return names, _iterate_cells(table, rows, [indices[role] for role in roles], is_tokenized)


def _iterate_cells(
    table: Table, rows: Iterator[list[str]], indices: list[int], is_tokenized: bool
) -> Iterator[list[str]]:
    """Stream the cells at `indices`. A list of texts gives a row per item, and a list of tokens one row."""
    for row_number, row in enumerate(rows, start=1):
        cells = [row[index] for index in indices]
        if UNDECODABLE in "".join(cells):
            raise WordganError(f"{table.name}, row {row_number:,}: a binary cell is not valid UTF-8 text.")
        if is_tokenized or ITEM_SEPARATOR not in cells[0]:
            yield cells
            continue
        item_lists = [cell.split(ITEM_SEPARATOR) for cell in cells]
        for position in range(len(item_lists[0])):
            yield [
                items[position] if len(items) == len(item_lists[0]) else cell
                for cell, items in zip(cells, item_lists, strict=True)
            ]


def _find_column(table: Table, column: str, role: str) -> int:
    """Return the index of `column`, which is a name or a 1-based number."""
    key = normalize_column_name(column)
    matches = [index for index, name in enumerate(table.columns) if name == column] or [
        index for index, name in enumerate(table.columns) if normalize_column_name(name) == key
    ]
    if len(matches) > 1:
        numbers = " or ".join(str(index + 1) for index in matches)
        raise WordganError(
            f"{table.name} has several columns named {column!r}. Set `{role}_column` to a number: {numbers}."
        )
    if matches:
        return matches[0]
    if column.isdecimal() and 1 <= int(column) <= len(table.columns):
        return int(column) - 1
    raise WordganError(
        f"{table.name} has no column {column!r}. "
        f"Set `{role}_column` to one of: {format_cells(table.columns)}."
    )


def _infer_text_column(table: Table, sample: list[list[str]], excluded: set[int]) -> int:
    """Return the index of the only column that can be the text, or raise `WordganError`."""
    indices = [index for index in range(len(table.columns)) if index not in excluded]
    candidates = _list_text_candidates(
        table.columns, {index: drop_blank_cells(row[index] for row in sample) for index in indices}
    )
    names = format_cells([table.columns[index] or str(index + 1) for index in candidates or indices])
    if not indices:
        raise WordganError(f"{table.name} has no column left for the text: {format_cells(table.columns)}.")
    if not candidates:
        raise WordganError(
            f"{table.name}: no column contains text. To read one, set `text_column` to one of: {names}."
        )
    if len(candidates) > 1:
        raise WordganError(
            f"{table.name}: several columns could be the text: {names}. Select one with `text_column`."
        )
    if len(table.columns) > 1 or normalize_column_name(table.columns[0]) not in TEXT_COLUMN_NAMES:
        logger.info(f"{table.name}: reading the column {names}.")
    return candidates[0]


def _list_text_candidates(names: list[str], cells: dict[int, list[str]]) -> list[int]:
    """Return the indices of the best kind of column: named "text", else sentences, else distinct words."""
    filled = [index for index in cells if cells[index]]
    if len(cells) == 1 or (
        len(filled) <= 1 and all(not names[index] for index in cells if index not in filled)
    ):
        return filled or list(cells)
    named = [index for index in cells if normalize_column_name(names[index]) in TEXT_COLUMN_NAMES]
    # A list of single words is tokens or tags, and counts only where no other column has sentences.
    sentences = [index for index in filled if are_sentences(cells[index])]
    sentences = [index for index in sentences if not are_token_lists(cells[index])] or sentences
    words = [index for index in filled if index not in sentences and _are_words(cells[index])]

    if named_texts := [index for index in named if are_sentences(cells[index]) or index in words]:
        limit = _DOMINANCE_RATIO * max(len(cells[index]) for index in named_texts)
        return named_texts + [index for index in sentences if len(cells[index]) > limit]
    if named and not sentences:
        # A column named "sentence" that has no words numbers the sentences.
        return [index for index in named if normalize_column_name(names[index]).startswith("text")]

    distinct_counts = {index: len(set(cells[index])) for index in filled}
    words = [
        index
        for index in words
        if not are_categories(cells[index]) and not _ID_COLUMN_NAME.search(names[index].replace("_", " "))
    ]
    best_count = max((distinct_counts[index] for index in sentences or words), default=0)
    return [
        index for index in sentences or words if _DOMINANCE_RATIO * distinct_counts[index] > best_count
    ] + [index for index in words if distinct_counts[index] > _DOMINANCE_RATIO * best_count]


def _are_words(cells: list[str]) -> bool:
    """Return whether most `cells` are words, as opposed to numbers, codes, addresses and flags."""
    word_cells = [
        cell
        for cell in cells
        if count_words(cell) > 2 or (count_words(cell) and not _NOT_A_WORD.search(cell))
    ]
    return 2 * len(word_cells) > len(cells)


def are_token_lists(cells: list[str]) -> bool:
    """Return whether `cells` are lists whose items are single words."""
    items = [item.strip() for cell in cells if ITEM_SEPARATOR in cell for item in cell.split(ITEM_SEPARATOR)]
    return (
        bool(items)
        and sum(1 for item in items if " " in item) <= len(items) // 100
        and not are_sentences(items)
    )

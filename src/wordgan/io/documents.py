"""JSON Lines, and JSON and YAML documents, as tables."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

lazy import yaml

from wordgan.errors import WordganError, summarize_error
from wordgan.io import chat, intents
from wordgan.io.headers import parse_grid
from wordgan.io.objects import FloatLiteral, Object, build_table, flatten_object, transpose_columns
from wordgan.io.options import ReadOptions
from wordgan.io.streams import join_blocks, split_lines
from wordgan.io.tables import Table, count_words, format_cells, is_common_column_name

logger = logging.getLogger(__name__)

KEY_COLUMN = "key"

_DOMINANT_FRACTION = 0.8
_WHITESPACE = re.compile(r"[\s\ufeff]*")


def parse_json(
    name: str, blocks: Iterator[str], is_json_lines: bool, options: ReadOptions, skip_counts: Counter[str]
) -> Table:
    """Return the table in JSON Lines or in a JSON document, whichever the content is.

    `is_json_lines` decides only a file with one object, which is then a row and not a container of rows.
    """
    first_block = next(blocks, "")
    blocks = chain([first_block], blocks)
    first_line, _, remainder = first_block.strip().partition("\n")
    if remainder and _is_json_value(first_line):
        values = _decode_lines(name, split_lines(name, blocks), skip_counts)
        return build_table(name, map(_convert_to_object, values), is_json=True)
    documents = list(_decode_values(name, join_blocks(name, blocks)))
    if len(documents) != 1 or (is_json_lines and not remainder and isinstance(documents[0], dict)):
        return _convert_array(name, documents, options, skip_counts)
    return _convert_document(name, documents[0], options, skip_counts)


def parse_yaml(name: str, text: str, options: ReadOptions, skip_counts: Counter[str]) -> Table:
    """Return the table in Rasa NLU data, or in YAML that has the structure of a JSON document."""
    try:
        # BaseLoader builds only strings, lists and dicts, so that "no" and "007" stay text.
        documents = [document for document in yaml.load_all(text, yaml.BaseLoader) if document]
        if any(map(intents.is_rasa_document, documents)):
            return intents.parse_rasa_yaml(name, documents, skip_counts)
        # Flattening nested aliases takes exponential memory.
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.BaseLoader)):
            raise WordganError(f"{name} has YAML aliases, which are not supported. Convert it to JSON.")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f"{name}, line {mark.line + 1:,}" if mark else name
        cause = getattr(error, "problem", None) or summarize_error(error)
        raise WordganError(f"{location}: not valid YAML ({cause}).") from error
    return _convert_document(name, documents[0] if len(documents) == 1 else documents, options, skip_counts)


def _is_json_value(line: str) -> bool:
    try:
        json.loads(line, strict=False)
    except ValueError:
        return False
    return True


def _decode_lines(name: str, lines: Iterable[str], skip_counts: Counter[str]) -> Iterator[Any]:
    decoder = _create_decoder()
    for line_number, line in enumerate(lines, start=1):
        if not (line := line.lstrip("\ufeff").strip()):
            skip_counts["blank"] += 1
            continue
        try:
            yield decoder.decode(line)
        except ValueError as error:
            raise _create_json_error(name, line_number, error) from error


def _decode_values(name: str, text: str) -> Iterator[Any]:
    """Yield the consecutive JSON values in `text`. There are several in the output of jq."""
    decoder = _create_decoder()
    position = 0
    while (match := _WHITESPACE.match(text, position)) and match.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, match.end())
        except ValueError as error:
            raise _create_json_error(name, getattr(error, "lineno", 1), error) from error
        yield value


def _create_decoder() -> json.JSONDecoder:
    # Decimals keep their spelling: 1.50 does not become 1.5.
    return json.JSONDecoder(parse_float=FloatLiteral, strict=False)


def _create_json_error(name: str, line_number: int, error: ValueError) -> WordganError:
    cause = getattr(error, "msg", None) or summarize_error(error)
    return WordganError(
        f"{name}, line {line_number:,}: not valid JSON ({cause}). "
        "Fix it, or pass `input_format='text'` if the file is plain text."
    )


def _convert_to_object(value: Any) -> Object:
    if isinstance(value, dict):
        return value
    if chat.is_conversation(value):
        return {"messages": value}
    if isinstance(value, list):
        return {str(number): cell for number, cell in enumerate(value, start=1)}
    return {"text": value}


def _convert_array(name: str, array: list[Any], options: ReadOptions, skip_counts: Counter[str]) -> Table:
    if chat.is_conversation(array):
        return build_table(name, [{"messages": array}])
    if array and all(isinstance(row, list) and all(isinstance(cell, str) for cell in row) for row in array):
        return parse_grid(name, array, options, skip_counts)
    return build_table(name, map(_convert_to_object, array), is_json=True)


def _convert_document(name: str, document: Any, options: ReadOptions, skip_counts: Counter[str]) -> Table:
    rows = _find_rows(name, document, options) if isinstance(document, dict) else document
    return _convert_array(name, rows if isinstance(rows, list) else [rows], options, skip_counts)


def _find_rows(name: str, document: dict[str, Any], options: ReadOptions) -> list[Any]:
    """Return the rows that a top-level object contains, which may be only the object itself."""
    values = list(document.values())
    has_column_key = any(is_common_column_name(key) for key in document) or (
        len(options.columns) > 1 and all(column in document for column in options.columns.values())
    )
    if chat.find_messages(document) or isinstance(document.get(options.text_column or "text"), str):
        return [document]
    # The layouts of pandas: "table", "split", "columns" and "index".
    match document:
        case {"schema": dict(), "data": list(rows)}:
            return rows
        case {"columns": list(columns), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, columns), row, strict=False)) for row in rows]
    if values and all(isinstance(value, dict) and value.keys() == values[0].keys() for value in values):
        if all(map(str.isdecimal, values[0])):
            return [{column: document[column][key] for column in document} for key in values[0]]
        if len(values) > 1:
            return [{KEY_COLUMN: key} | value for key, value in document.items()]
    if has_column_key and all(_is_column(value) and len(value) == len(values[0]) for value in values):
        return list(transpose_columns(name, document))
    if arrays := dict(_iterate_arrays(document)):
        return _select_array(name, arrays, options)
    if len(values) == 1 and isinstance(values[0], dict):
        return _find_rows(name, values[0], options)
    if not has_column_key and all(isinstance(value, str) for value in values):
        return [{KEY_COLUMN: key, "text": value} for key, value in document.items()]
    return [document]


def _is_column(value: object) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict) for item in value)


def _iterate_arrays(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _iterate_arrays(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value:
            yield prefix + key, value


def _select_array(name: str, arrays: dict[str, list[Any]], options: ReadOptions) -> list[Any]:
    """Return the rows of the array that `options` select, or else of the one that has most of the words."""
    if options.label_column == KEY_COLUMN:
        return [
            {KEY_COLUMN: key, **_convert_to_object(item)} for key, array in arrays.items() for item in array
        ]
    for key, array in arrays.items():
        if f"{options.text_column}.".startswith(f"{key}."):
            return [{key: item} for item in array]
    arrays = {
        key: array for key, array in arrays.items() if options.text_column in _convert_to_object(array[0])
    } or arrays
    word_counts = {key: _estimate_word_count(array) for key, array in arrays.items()}
    best_key = max(arrays, key=word_counts.__getitem__)
    other_keys = [key for key in arrays if key != best_key and word_counts[key]]
    hint = f"Select one with `text_column`, or pass `label_column='{KEY_COLUMN}'` to read all."
    if word_counts[best_key] < _DOMINANT_FRACTION * sum(word_counts.values()):
        raise WordganError(f"{name} has several arrays: {format_cells([best_key, *other_keys])}. {hint}")
    if other_keys:
        logger.warning(
            f"{name}: reading the array {best_key!r} and skipping {format_cells(other_keys)}. {hint}"
        )
    return arrays[best_key]


def _estimate_word_count(array: list[Any]) -> float:
    sample = array[:100]
    cells = (cell for item in sample for cell in flatten_object({"": item}).values())
    return sum(map(count_words, cells)) * len(array) / len(sample)

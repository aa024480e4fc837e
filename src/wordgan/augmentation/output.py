"""Writing real and generated rows as a table, or in the formats of Rasa NLU and fastText."""

import csv
import json
import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal

import yaml

from wordgan.augmentation.dataset import LabelledDataset
from wordgan.augmentation.rows import join_rows
from wordgan.errors import WordganError
from wordgan.io import streams
from wordgan.io.intents import GENERATED_COMMENT
from wordgan.io.objects import is_missing
from wordgan.io.records import Record
from wordgan.io.writers import escape_formula

type AugmentedFormat = Literal["csv", "jsonl", "yaml", "markdown", "fasttext"]

_FORMATS_BY_SUFFIX: dict[str, AugmentedFormat] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".yml": "yaml",
    ".yaml": "yaml",
    ".md": "markdown",
    ".ft": "fasttext",
}


def select_output_format(path: Path, dataset: LabelledDataset) -> AugmentedFormat:
    """Return the format for the extension of `path`. fastText files have no standard extension."""
    if output_format := _FORMATS_BY_SUFFIX.get(path.suffix.lower()):
        return output_format
    if dataset.file and dataset.file[1] == "fasttext":
        return "fasttext"
    raise WordganError(f"`out` must end in one of {', '.join(_FORMATS_BY_SUFFIX)}, got {path.name!r}.")


def write_augmented(
    file: IO[str],
    output_format: AugmentedFormat,
    dataset: LabelledDataset,
    generated: Sequence[Record],
    encoding: str,
) -> None:
    """Write the real rows, and then `generated`. `encoding` is that of the source file."""
    if output_format == "csv":
        _write_csv(file, dataset, generated)
        return
    if output_format == "jsonl":
        file.writelines(f"{_format_json(row)}\n" for row in join_rows(dataset, generated))
        return
    render_records = {
        "yaml": _render_rasa_yaml,
        "markdown": _render_rasa_markdown,
        "fasttext": _render_fasttext,
    }[output_format]
    path, input_format = dataset.file or (streams.STANDARD_INPUT, None)
    if input_format == output_format and path.is_file():
        # The file itself also has its entity annotations, comments and further labels.
        real_text = streams.join_blocks(str(path), streams.read_blocks(path, encoding)).rstrip("\n") + "\n"
    else:
        header = 'version: "3.1"\nnlu:\n' if output_format == "yaml" else ""
        real_text = header + render_records(dataset.records, is_generated=False)
        generated = [*dataset.generated_records, *generated]
    generated_text = render_records(generated, is_generated=True)
    file.write(
        _insert_intents(real_text, generated_text) if output_format == "yaml" else real_text + generated_text
    )


def _write_csv(file: IO[str], dataset: LabelledDataset, generated: Sequence[Record]) -> None:
    """Write the source's cells unchanged. Only generated texts are escaped against spreadsheet formulas."""
    rows = [_flatten_row(row) for row in join_rows(dataset, generated)]
    text_column = dataset.columns["text"]
    for row in rows[len(dataset.rows) :]:
        row[text_column] = escape_formula(row[text_column])
    columns = list(dict.fromkeys(column for row in rows[: len(dataset.rows)] for column in row))
    writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
    if dataset.header:
        writer.writerow({column: dataset.header.get(column, column) for column in columns})
    writer.writerows(rows)


def _flatten_row(row: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Return the cells of `row`, with a nested key as `outer.inner` and a list as JSON."""
    cells: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, Mapping):
            cells |= _flatten_row(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            cells[f"{prefix}{key}"] = _format_json(value)
        else:
            cells[f"{prefix}{key}"] = "" if is_missing(value) else value
    return cells


def _format_json(value: Any) -> str:
    """Return `value` as JSON, with a NumPy value as its Python equivalent, and a date as a string."""
    return json.dumps(
        value,
        ensure_ascii=False,
        default=lambda item: item.tolist() if hasattr(item, "tolist") else str(item),
    )


def _render_fasttext(records: Sequence[Record], is_generated: bool) -> str:
    return "".join(f"__label__{'_'.join(str(record.label).split())} {record.text}\n" for record in records)


def _render_rasa_markdown(records: Sequence[Record], is_generated: bool) -> str:
    comment = f"{GENERATED_COMMENT}\n" if is_generated else ""
    return "".join(
        f"\n## intent:{intent}\n{comment}{examples}" for intent, examples in _list_examples(records).items()
    )


def _render_rasa_yaml(records: Sequence[Record], is_generated: bool) -> str:
    """Return one item of the `nlu` list for each intent."""
    metadata = {"metadata": {"generated": True}} if is_generated else {}
    return "".join(
        yaml.safe_dump([{"intent": intent, **metadata}], allow_unicode=True)
        + "  examples: |\n"
        + textwrap.indent(examples, "    ")
        for intent, examples in _list_examples(records).items()
    )


def _list_examples(records: Sequence[Record]) -> dict[str | None, str]:
    """Return each label's texts as lines of the form "- text"."""
    examples: dict[str | None, str] = defaultdict(str)
    for record in records:
        examples[record.label] += f"- {record.text}\n"
    return examples


def _insert_intents(document: str, items: str) -> str:
    """Return `document` with `items` at the end of its last `nlu` list, and otherwise unchanged."""
    roots = [
        root for root in yaml.compose_all(document, yaml.BaseLoader) if isinstance(root, yaml.MappingNode)
    ]
    lists = [value for root in roots for key, value in root.value if key.value == "nlu"]
    if not lists or lists[-1].flow_style:
        return f"{document}---\nnlu:\n{items}"
    lines = document.splitlines(keepends=True)
    first_line = lines[lists[-1].start_mark.line]
    indent = first_line[: len(first_line) - len(first_line.lstrip())]
    lines.insert(lists[-1].end_mark.line, textwrap.indent(items, indent))
    return "".join(lines)

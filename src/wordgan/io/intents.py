"""Labelled texts in the formats of Rasa NLU and fastText."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from wordgan.errors import WordganError
from wordgan.io.tables import Table

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+?),?(?:\s+,)?(?!\S)")
RASA_MARKDOWN_INTENT = re.compile(r"##\s*intent:\s*(\S.*)")
GENERATED_COMMENT = "<!-- generated -->"  # marks the examples of a Markdown section

# [text](entity), [text]{"entity": ...} and [text][{"entity": ...}, ...]
_ENTITY_ANNOTATION = re.compile(r"\[([^\[\]]+)\](?:\([^()]+\)|\{[^{}]+\}|\[\s*\{[^\[\]]*\}\s*\])")
_LIST_MARKER = re.compile(r"\s*[-*+]\s*")
_NOT_AN_EXAMPLE = "not an intent example"


def parse_fasttext(name: str, lines: Iterable[str]) -> Table:
    """Return a table with the columns "label", which has each line's first label, and "text"."""
    rows = (
        [match[1] if (match := FASTTEXT_LABEL.search(line)) else "", FASTTEXT_LABEL.sub("", line)]
        for line in lines
    )
    return Table(name, ["label", "text"], rows, {"text": "text"})


def is_rasa_document(document: object) -> bool:
    """Return whether a YAML document belongs to a Rasa project, whether or not it has NLU data."""
    if not isinstance(document, dict):
        return False
    project_keys = {"stories", "rules", "intents", "responses", "pipeline"}
    return (
        "nlu" in document
        or "pipeline" in document
        or ("version" in document and bool(project_keys & document.keys()))
    )


def parse_rasa_yaml(name: str, documents: list[Any], skip_counts: Counter[str]) -> Table:
    """Return a table with the columns "text" and "intent", without entity annotations.

    If augmentation has marked an intent's examples, the table also has the column "generated".
    """
    sections = [document.get("nlu") for document in documents if isinstance(document, dict)]
    entries = [entry for section in sections if isinstance(section, list) for entry in section]
    if not entries:
        raise WordganError(f"{name} is a Rasa file without an 'nlu' list. Pass the file of NLU examples.")
    rows = []
    for entry in entries:
        if not isinstance(entry, dict) or not isinstance(entry.get("intent", ""), str):
            raise WordganError(
                f"{name}: each item of 'nlu' must have a name and examples, got {entry!r:.60}."
            )
        examples = list(_iterate_examples(entry.get("examples")))
        if "intent" in entry:
            cells = [entry["intent"], str(entry.get("metadata") == {"generated": "true"})]
            rows += [[_ENTITY_ANNOTATION.sub(r"\1", example), *cells] for example in examples]
        elif examples:
            skip_counts[_NOT_AN_EXAMPLE] += len(examples)
    return _build_rasa_table(name, rows)


def parse_rasa_markdown(name: str, text: str, skip_counts: Counter[str]) -> Table:
    """Return the same table as `parse_rasa_yaml` from the Markdown format of Rasa 1."""
    rows = []
    intent = None
    is_generated = False
    for line in re.sub(rf"(?s)(?!^{GENERATED_COMMENT}$)<!--.*?-->", "", text, flags=re.MULTILINE).split("\n"):
        if line.startswith("#"):
            intent = heading[1] if (heading := RASA_MARKDOWN_INTENT.match(line)) else None
            is_generated = False
        elif line == GENERATED_COMMENT:
            is_generated = True
        elif intent and (marker := _LIST_MARKER.match(line)):
            rows.append([_ENTITY_ANNOTATION.sub(r"\1", line[marker.end() :]), intent, str(is_generated)])
        elif line.strip():
            skip_counts[_NOT_AN_EXAMPLE] += 1
    return _build_rasa_table(name, rows)


def _build_rasa_table(name: str, rows: list[list[str]]) -> Table:
    columns = ["text", "intent", "generated"] if any(row[2] == "True" for row in rows) else ["text", "intent"]
    return Table(name, columns, (row[: len(columns)] for row in rows), {"text": "text"})


def _iterate_examples(examples: object) -> Iterator[str]:
    """Yield the texts in a block of "- text" lines, or in a list of strings or of objects with "text"."""
    if isinstance(examples, list):
        texts = (example.get("text") if isinstance(example, dict) else example for example in examples)
        yield from (text if isinstance(text, str) else "" for text in texts)
    elif isinstance(examples, str):
        lines = map(str.strip, examples.split("\n"))
        yield from (line.removeprefix("-") for line in lines if line and not line.startswith("#"))

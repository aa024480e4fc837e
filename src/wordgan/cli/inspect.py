"""The command `wordgan inspect`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
from wordgan.errors import WordganError
lazy from wordgan.recipes.files import parse_overrides
lazy from wordgan.runs import inspect as api
lazy from wordgan.runs.inspect import Inspection

_MAX_LISTED_ITEMS = 10


def inspect(
    corpus: list[Path],
    /,
    *,
    texts: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    as_json: Annotated[bool, Parameter(name="--json", negative="", show_default=False)] = False,
    plot: Path | None = None,
    recipe: str = "latent",
    vectors: str | None = None,
    unit: Literal["word", "char", "treebank"] | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set", negative="")] = None,
    input_options: InputOptions | None = None,
) -> None:
    """Show what training would read, and what it would skip or redact.

    Parameters
    ----------
    corpus
        Files or directories, or - for standard input.
    texts
        Print the texts as they are read, one per line.
    as_json
        Print the summary as JSON, with every identifier.
    plot
        Draw the lengths, and the distinct characters by length, into a new .png, .svg or .pdf file.
    recipe
        The recipe whose text settings apply: a name or a TOML file.
    vectors
        Word vectors, as in train: reports their coverage of the corpus.
    unit
        Learn words or characters. By default it is chosen from the corpus.
    settings
        Change a setting, as in --set text.max_length=40.
    """
    options = (input_options or InputOptions()).to_kwargs()
    if texts and (as_json or plot):
        raise WordganError(f"--texts and {'--json' if as_json else '--plot'} can't be combined. Choose one.")
    if texts:
        sys.stdout.writelines(f"{text}\n" for text in api.read_texts(corpus, **options))
        return

    inspection = api.inspect(
        corpus, recipe=recipe, vectors=vectors, unit=unit, settings=parse_overrides(settings or []), **options
    )
    if plot:
        wordgan.draw(inspection.lengths(), plot)
        print(f"Wrote {plot} and {plot.with_suffix('.json')}.", file=sys.stderr)
    if as_json:
        print(
            json.dumps(
                {**inspection.summary, "identifiers_found": inspection.identifiers},
                ensure_ascii=False,
                indent=2,
            )
        )
    else:
        for heading, value in _format_summary(inspection):
            print(f"{heading:<13}{value}")


def _format_summary(inspection: Inspection) -> Iterator[tuple[str, str]]:
    """Yield the heading and value of each line of the summary."""
    summary = inspection.summary
    lengths = summary["lengths"]
    yield "Texts", f"{summary['texts']:,} ({summary['distinct_texts']:,} distinct)"
    yield "Training", f"{summary['train_lines']:,} lines, {summary['tokens']:,} tokens"
    yield "Validation", f"{summary['validation_lines']:,} lines"
    if inspection.labels:
        counts = sorted(inspection.labels.values())
        names = _format_list(list(inspection.labels))
        yield "Labels", f"{len(counts):,}, with {counts[0]:,} to {counts[-1]:,} lines: {names}"
    yield "Unit", f"{summary['unit']}, since {summary['unit_reason']}"
    yield (
        "Length",
        f"{lengths['min']} to {lengths['max']} tokens, median {lengths['median']:g}",
    )
    yield (
        "Vocabulary",
        f"{summary['vocabulary']:,} ({summary['outside_vocabulary']:,} outside it)",
    )
    yield (
        "Not learned",
        f"{summary['rare_share']:.2%} of tokens: identifiers, or outside the vocabulary",
    )
    yield from _format_section(
        "Left out", [f"{count:,} {reason}" for reason, count in summary["left_out"].items()]
    )
    identifiers = [
        f"{kind} ({len(items):,}): {_format_list(items)}"
        for kind, items in inspection.identifiers.items()
        if items
    ]
    yield from _format_section("Identifiers", identifiers)
    if identifiers:
        yield "", "These are redacted. --json lists all; --set text.keep_identifiers=true keeps them."
    if summary["names_kept_because"]:
        yield "", f"Names are kept, since {summary['names_kept_because']}."


def _format_section(heading: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    for index, line in enumerate(lines or ["none"]):
        yield "" if index else heading, line


def _format_list(items: list[str]) -> str:
    return ", ".join(items[:_MAX_LISTED_ITEMS]) + (", ..." if len(items) > _MAX_LISTED_ITEMS else "")

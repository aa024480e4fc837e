"""The `wordgan compare` command."""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
from wordgan.cli.scorer_options import ScorerOptions
lazy from wordgan.evaluation.compare import DEFAULT_TEMPERATURES
lazy from wordgan.report.output import FIGURE_SUFFIXES, PAGE_SUFFIXES, validate_output_path

logger = logging.getLogger(__name__)


def compare(
    entries: list[Path],
    /,
    *,
    reference: Annotated[list[Path], Parameter(consume_multiple=False)],
    train: Annotated[list[Path] | None, Parameter(consume_multiple=False)] = None,
    out: Path | None = None,
    as_json: Annotated[bool, Parameter(name="--json", show_default=False)] = False,
    lines: Annotated[int, Parameter(alias="-n")] = 10_000,
    seed: int = 0,
    temperatures: Annotated[list[float] | None, Parameter(consume_multiple=True)] = None,
    raw: Annotated[bool, Parameter(show_default=False)] = False,
    unit: Literal["word", "char"] | None = None,
    scorer_options: ScorerOptions | None = None,
    input_options: InputOptions | None = None,
) -> None:
    """Compare models and sample files under one protocol, and plot quality against diversity.

    Parameters
    ----------
    entries
        Model directories and files of samples. Runs that differ only in their seed are grouped.
    reference
        Real text that the models have not seen: a file or a directory. May be repeated.
    train
        The text that they were trained on. Adds copies and near copies. May be repeated.
    out
        A new .html file for a page, or a .png, .svg or .pdf file for the plot alone.
    as_json
        Print the scores, their intervals and the sweeps as JSON.
    lines
        The maximum number of lines to score per entry.
    seed
        The seed of generation, and of the selection of lines from the files.
    temperatures
        The points of each model's sweep, for --out or --json. By default 0.6 0.8 1 1.25 1.5.
    raw
        Score the models' output with no filter, as another tool's samples may be.
    unit
        Count words or characters. By default it is chosen from the reference.
    """
    is_page = out is not None and out.suffix.lower() in PAGE_SUFFIXES
    if out:
        validate_output_path(out, PAGE_SUFFIXES + FIGURE_SUFFIXES, with_numbers=not is_page)
    if temperatures and not out and not as_json:
        logger.warning("`temperatures` has no effect without `out` or `json`.")
    results = wordgan.compare(
        entries,
        reference,
        train,
        lines=lines,
        seed=seed,
        temperatures=(temperatures or DEFAULT_TEMPERATURES) if out or as_json else (),
        raw=raw,
        unit=unit,
        judge=(scorer_options or ScorerOptions()).to_judges(),
        **(input_options or InputOptions()).to_kwargs(),
    )
    print(json.dumps(results.to_dict(), indent=2, ensure_ascii=False) if as_json else results)
    if out and is_page:
        wordgan.write_page(results, out)
        print(f"Wrote {out}.", file=sys.stderr)
    elif out:
        wordgan.draw(results, out)
        print(f"Wrote {out} and {out.with_suffix('.json')}.", file=sys.stderr)

"""The `wordgan report` command."""

import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wordgan
from wordgan.cli.messages import convert_option_names
from wordgan.cli.options import InputOptions
from wordgan.cli.scorer_options import ScorerOptions
lazy from wordgan.report.output import PAGE_SUFFIXES, validate_output_path


def report(
    model: Path,
    /,
    *,
    out: Path = Path("report.html"),
    reference: Annotated[list[Path] | None, Parameter(consume_multiple=False)] = None,
    train: Annotated[list[Path] | None, Parameter(consume_multiple=False)] = None,
    lines: Annotated[int, Parameter(alias="-n")] = 10_000,
    seed: int = 0,
    temperature: float | None = None,
    scorer_options: ScorerOptions | None = None,
    input_options: InputOptions | None = None,
) -> None:
    """Write a page that tells whether a model's text is fluent, varied and new.

    Parameters
    ----------
    model
        A model directory.
    out
        A new .html file.
    reference
        Real text to score against, best unseen by the model. None of it goes on the page. May be repeated.
    train
        The text that the model was trained on. Adds a projection and each sample's nearest line, and so
        puts training text on the page. May be repeated.
    lines
        The maximum number of lines to score.
    seed
        The seed of generation, and of the selection of lines from the files.
    temperature
        As in generate.
    """
    validate_output_path(out, PAGE_SUFFIXES)
    assessment = wordgan.assess(
        model,
        reference,
        train,
        lines=lines,
        seed=seed,
        temperature=temperature,
        judge=(scorer_options or ScorerOptions()).to_judges(),
        **(input_options or InputOptions()).to_kwargs(),
    )
    wordgan.write_page(assessment, out)
    print(convert_option_names(str(assessment)))
    print(f"Wrote {out}{', which holds training text' if train else ''}.", file=sys.stderr)

"""The `wordgan evaluate` command."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
lazy from rich.console import Console

import wordgan
from wordgan.cli.options import InputOptions
from wordgan.cli.score_table import build_score_table
from wordgan.cli.scorer_options import ScorerOptions


def evaluate(
    samples: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    reference: Annotated[list[Path], Parameter(negative="", consume_multiple=False)],
    train: Annotated[list[Path] | None, Parameter(negative="", consume_multiple=False)] = None,
    as_json: Annotated[bool, Parameter(name="--json", negative="", show_default=False)] = False,
    lines: Annotated[int, Parameter(alias="-n")] = 10_000,
    seed: int = 0,
    temperature: float | None = None,
    length: int | None = None,
    raw: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    unit: Literal["word", "char"] | None = None,
    bert: Annotated[bool, Parameter(negative="", show_default=False)] = False,
    bert_model: str | None = None,
    scorer_options: ScorerOptions | None = None,
    input_options: InputOptions | None = None,
) -> None:
    """Score a model or a file of samples, beside real text.

    Parameters
    ----------
    samples
        A model directory, a file of samples, or - for standard input.
    reference
        Real text that the model has not seen: a file or a directory. May be repeated.
    train
        The text that the model was trained on. Adds copies and near copies. May be repeated.
    as_json
        Print the scores as JSON.
    lines
        The maximum number of lines to score.
    seed
        The seed of generation, and of the selection of lines from the files.
    temperature
        For a model: as in generate.
    length
        For a model: as in generate. Long texts show how soon it starts to repeat itself.
    raw
        For a model: score its output with no filter.
    unit
        Count words or characters. By default it is chosen from the reference.
    bert
        Add BERT's pseudo-perplexity of 100 lines. Downloads BERT on first use.
    bert_model
        Another BERT in place of bert-base-uncased: a hub name or a directory. Implies --bert.
    """
    scores = wordgan.evaluate(
        samples,
        reference,
        train,
        lines=lines,
        seed=seed,
        temperature=temperature,
        length=length,
        raw=raw,
        unit=unit,
        judge=(scorer_options or ScorerOptions()).to_judges(),
        bert=bert_model or bert,
        **(input_options or InputOptions()).to_kwargs(),
    )
    if as_json:
        print(json.dumps(scores.to_dict(), indent=2))
    else:
        Console().print(build_score_table(scores))

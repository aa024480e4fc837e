"""The command `wordgan augment`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
from wordgan.recipes.files import parse_overrides


def augment(
    source: list[Path],
    /,
    *,
    out: Path,
    per_label: int = 50,
    seed: int = 0,
    recipe: str | None = None,
    base_model: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    device: str | None = None,
    model_directory: Path | None = None,
    input_options: InputOptions = InputOptions(),
) -> None:
    """Add generated rows to a labelled file, and measure whether they help a classifier.

    Parameters
    ----------
    source
        A table with --label-column, or a Rasa NLU or fastText file.
    out
        A new file for the real and generated rows: .csv, .jsonl, .yml or .md (Rasa), or .ft (fastText).
    per_label
        The number of rows to generate for each label.
    seed
        The seed of the held-out split, training and generation.
    recipe
        As for train.
    base_model
        As for train.
    minutes
        The time limit of training.
    steps
        The number of training steps.
    settings
        Override a setting of the recipe. May be repeated.
    device
        Such as cpu, cuda or mps.
    model_directory
        Also save the model in this directory.
    """
    wordgan.augment(
        source,
        out,
        per_label=per_label,
        seed=seed,
        recipe=recipe,
        base_model=base_model,
        minutes=minutes,
        steps=steps,
        settings=parse_overrides(settings or []),
        device=device,
        model_directory=model_directory,
        progress=True,
        **input_options.to_kwargs(),
    )

"""wordgan train"""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
lazy from wordgan.recipes.files import parse_overrides
lazy from wordgan.runtime.distributed import DistributedContext

logger = logging.getLogger("wordgan")


def train(
    corpus: list[Path],
    /,
    *,
    out: Path,
    recipe: str | None = None,
    base_model: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    vectors: str | None = None,
    unit: Literal["word", "char", "treebank"] | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    negatives: Path | None = None,
    device: str | None = None,
    resume: bool = False,
    tensorboard: bool = False,
    input_options: InputOptions | None = None,
) -> None:
    """Train a model on text, and save it.

    Parameters
    ----------
    corpus
        Files or directories, or - for standard input.
    out
        The model directory to write.
    recipe
        A name from `wordgan recipes`, or a TOML file. By default pretrained for English sentences, and
        otherwise latent.
    base_model
        For pretrained: a causal language model on the Hugging Face Hub, or a directory.
    minutes
        The time limit. With neither this nor --steps, the corpus's size sets the steps.
    steps
        The number of training steps, over all stages.
    seed
        The same seed and steps give the same model. By default 0.
    vectors
        A file of word vectors, a name such as glove.6B.50d, or fitted. By default they are fitted on
        the corpus, unless the recipe names its own.
    unit
        Learn words or characters. By default it is chosen from the corpus.
    settings
        Override a setting, as in --set decoder.hidden=256. May be repeated.
    negatives
        For the matrix method: ill-formed texts, which the critic is shown as fakes.
    device
        Such as cpu, cuda or mps. By default the first available of cuda, mps and cpu.
    resume
        Continue the run in --out.
    tensorboard
        Also write the losses, scores and samples for TensorBoard, into --out. Needs the tensorboard extra.
    """
    if not DistributedContext.from_environment().is_main_process:
        logger.setLevel(logging.ERROR)  # Its messages would repeat those of rank 0.
    try:
        model = wordgan.train(
            corpus,
            out,
            recipe=recipe,
            base_model=base_model,
            minutes=minutes,
            steps=steps,
            seed=seed,
            vectors=vectors,
            unit=unit,
            settings=parse_overrides(settings or []),
            negatives=negatives,
            device=device,
            resume=resume,
            tensorboard=tensorboard,
            progress=True,
            **(input_options or InputOptions()).to_kwargs(),
        )
    except KeyboardInterrupt:
        logger.info("Stopped. To continue, run the same command with --resume.")
        raise
    metadata = model.metadata
    logger.info(
        f"Trained for {metadata.steps:,} steps in {metadata.seconds:.0f} s. Next: wordgan generate {out}"
    )

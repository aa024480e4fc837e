"""The `wordgan reproduce` command."""

import logging
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import wordgan
from wordgan.cli.options import InputOptions
lazy from wordgan.metrics.bert import DEFAULT_BERT

logger = logging.getLogger("wordgan")


def reproduce(
    paper: Literal["schultz", "yuan"],
    corpus: list[Path],
    /,
    *,
    out: Path,
    scale: Literal["quick", "small", "full"] = "quick",
    minutes: float | None = None,
    vectors: str | None = None,
    reference: Annotated[list[Path] | None, Parameter(consume_multiple=False)] = None,
    bert: str | None = None,
    no_bert: bool = False,
    seed: int = 0,
    device: str | None = None,
    input_options: InputOptions | None = None,
) -> None:
    """Train a paper's models, and write a page with its tables and figures.

    Parameters
    ----------
    paper
        schultz for the word-matrix GANs, or yuan for the recurrent GANs.
    corpus
        Files or directories, or - for standard input.
    out
        A new directory. The same command continues in it after an interrupt.
    scale
        quick is a smoke test of a few minutes, small suits a CPU, and full has the paper's sizes.
    minutes
        The training time of each model. By default 1 for quick, and otherwise the recipe's steps.
    vectors
        A file of word vectors, a name such as glove.6B.50d, or fitted. By default fitted for quick, and
        otherwise glove.6B.50d.
    reference
        For yuan: the held-out text to score against. By default a part of the corpus. May be repeated.
    bert
        For schultz: the BERT that computes perplexity. By default google-bert/bert-base-uncased.
    no_bert
        For schultz: omit the perplexity, so that no BERT is downloaded.
    seed
        The seed of training and of sampling.
    device
        Such as cpu, cuda or mps. By default the first available of cuda, mps and cpu.
    """
    try:
        reproduction = wordgan.reproduce(
            paper,
            corpus,
            out,
            scale=scale,
            minutes=minutes,
            vectors=vectors,
            reference=reference,
            bert=None if no_bert else bert or DEFAULT_BERT,
            seed=seed,
            device=device,
            progress=True,
            **(input_options or InputOptions()).to_kwargs(),
        )
    except KeyboardInterrupt:
        logger.info("Stopped. To continue, run the same command again.")
        raise
    print(reproduction.page)

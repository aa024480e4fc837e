"""wordgan demo"""

import sys

lazy from rich.console import Console

import wordgan
from wordgan.cli.score_table import build_score_table

PRINTED_LINE_COUNT = 10


def demo(*, steps: int | None = None, seed: int = 0) -> None:
    """Train for a minute on a built-in corpus, and print new sentences with their scores.

    Parameters
    ----------
    steps
        Train for this many steps instead.
    seed
        The seed of the corpus, the model and the sentences.
    """
    print("The corpus is synthetic: its sentences come from a small built-in grammar.", file=sys.stderr)
    result = wordgan.demo(steps=steps, seed=seed, progress=True)
    print(*result.lines[:PRINTED_LINE_COUNT], sep="\n")
    Console().print(build_score_table(result.scores))

"""The command `wordgan vectors`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import wordgan
from wordgan.errors import WordganError
lazy from wordgan.analysis.vector_space import open_vectors


def vectors(
    source: str,
    /,
    *,
    near: Annotated[list[str] | None, Parameter(consume_multiple=True)] = None,
    analogy: tuple[str, str, str] | None = None,
    words: Annotated[int, Parameter(alias="-n")] = 10,
    as_json: Annotated[bool, Parameter(name="--json", show_default=False)] = False,
    draw: str | None = None,
    out: Path | None = None,
    length: int = 50,
) -> None:
    """Query word vectors: nearest neighbours, analogies, and a sentence as an image.

    Parameters
    ----------
    source
        A vector file, a name such as glove.6B.50d, or a model directory.
    near
        List the nearest neighbours of each of these words, by cosine similarity.
    analogy
        Three words, A B C: list the words that are to C as B is to A.
    words
        The number of words per list.
    as_json
        Print the lists as JSON.
    draw
        A sentence whose word matrix is drawn in greyscale. Requires --out.
    out
        A new .png, .svg or .pdf file for the drawing.
    length
        Zero-pad a shorter sentence to this many tokens.
    """
    if (draw is None) != (out is None):
        raise WordganError('--draw and --out must be given together, as in --draw "A dog." --out dog.png.')
    space = open_vectors(source)
    results = {word: space.neighbours(word, words) for word in near or []}
    if analogy:
        results["{} is to {} as {} is to".format(*analogy)] = space.analogy(*analogy, words)
    if draw is not None and out is not None:
        wordgan.draw(space.word_matrix(draw, length), out)
        print(f"Wrote {out} and {out.with_suffix('.json')}.", file=sys.stderr)

    word_count, dim = space.matrix.shape
    if as_json:
        nearest = {
            title: [neighbour._asdict() for neighbour in neighbours] for title, neighbours in results.items()
        }
        print(
            json.dumps({"words": word_count, "width": dim, "nearest": nearest}, ensure_ascii=False, indent=2)
        )
    elif results:
        for title, neighbours in results.items():
            print(title, *(f"  {cosine:6.3f}  {word}" for word, cosine in neighbours), sep="\n")
    elif draw is None:
        print(f"{word_count:,} words, {dim} dimensions. Query them with --near, --analogy or --draw.")

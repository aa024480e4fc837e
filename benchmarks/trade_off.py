"""The quality-diversity plot of captions models, beside markovify and the published SeqGAN and LeakGAN."""

import argparse
import random
from itertools import islice, repeat
from pathlib import Path

import markovify

import wordgan

TEMPERATURES = (0.7, 1.0, 1.4)
PUBLISHED_SAMPLES = {"SeqGAN": "seq.txt", "LeakGAN": "leakgan.txt"}


def generate_markov_lines(corpus: Path, line_count: int) -> list[str]:
    """Return lines under markovify's defaults, which reject a line that overlaps the corpus too much."""
    random.seed(0)
    model = markovify.NewlineText(corpus.read_text(encoding="utf-8"))
    return list(islice(filter(None, (model.make_sentence() for _ in repeat(None))), line_count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the corpora, laid out as benchmarks/README.md describes")
    parser.add_argument(
        "models", type=Path, nargs="+", help="model directories, whose names label the curves"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new image file")
    parser.add_argument("--lines", type=int, default=10_000)
    parser.add_argument("--temperatures", type=float, nargs="+", default=TEMPERATURES)
    parser.add_argument("--no-judge", action="store_true", help="plot BLEU instead of perplexity")
    arguments = parser.parse_args()
    if arguments.out.exists():
        parser.error(f"--out must be a new file, got {arguments.out}")

    captions = arguments.data / "captions"
    entries = {model.name: model for model in arguments.models}
    entries |= {name: captions / "published-samples" / file for name, file in PUBLISHED_SAMPLES.items()}
    entries["markovify"] = generate_markov_lines(captions / "train.txt", arguments.lines)
    results = wordgan.compare(
        entries,
        captions / "test.txt",
        captions / "train.txt",
        lines=arguments.lines,
        temperatures=arguments.temperatures,
        judge=not arguments.no_judge,
    )
    wordgan.draw(results, arguments.out)
    print(results)


if __name__ == "__main__":
    main()

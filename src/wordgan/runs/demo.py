"""A first run with nothing to download."""

from dataclasses import dataclass

from wordgan.evaluation.evaluate import evaluate
from wordgan.metrics.results import Score, Scores
from wordgan.model import Model
from wordgan.runs.progress import ProgressCallback
from wordgan.runs.train import train
from wordgan.text.grammar import is_grammatical, sentences

TRAINING_LINE_COUNT = 10_000
SCORED_LINE_COUNT = 1000
# Without bfloat16 a CPU is several times slower, so only a budget in minutes can promise "about a minute".
MINUTES = 1.0
# The grammar is far simpler than real text, so small networks and a small latent are enough.
SETTINGS = {
    "decoder.hidden": 192,
    "decoder.dropout": 0.1,
    "decoder.learning_rate": 0.008,
    "codes.size": 4,
    "decoder.cutoff": 0.2,
}


@dataclass(frozen=True)
class Demo:
    model: Model
    lines: list[str]  # generated sentences, in the order of sampling
    scores: Scores  # includes "grammatical", the fraction of the lines that the grammar parses


def demo(*, steps: int | None = None, seed: int = 0, progress: ProgressCallback | bool | None = None) -> Demo:
    """Train the recipe `latent` for a minute, or for `steps`, on sentences from the built-in grammar."""
    corpus = sentences(TRAINING_LINE_COUNT + SCORED_LINE_COUNT, seed)
    training = corpus[:TRAINING_LINE_COUNT]
    reference = corpus[TRAINING_LINE_COUNT:]
    minutes = MINUTES if steps is None else None
    model = train(
        training,
        recipe="latent",
        minutes=minutes,
        steps=steps,
        seed=seed,
        settings=SETTINGS,
        progress=progress,
    )
    lines = model.generate(SCORED_LINE_COUNT, seed=seed)
    scores = evaluate(lines, reference, training, lines=SCORED_LINE_COUNT, seed=seed)
    generated, real = (sum(map(is_grammatical, texts)) / len(texts) for texts in (lines, reference))
    grammatical = Score(generated, real, settings={"parser": "built-in grammar"})
    return Demo(model, lines, Scores({"grammatical": grammatical, **scores}, scores.settings))

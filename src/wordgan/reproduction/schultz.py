"""The tables and figures of Schultz (2019)."""

import logging
import random
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from wordgan.analysis.analyze import analyze_losses
from wordgan.analysis.vector_space import open_vectors
from wordgan.io.records import TextLines
from wordgan.metrics.bert import Bert
from wordgan.metrics.pairwise import MAX_LINE_COUNT, compute_pairwise_bleu
from wordgan.model import Model
from wordgan.report.word_matrix import plot_word_matrices
from wordgan.reproduction.exhibits import Cell, Exhibit, Table
from wordgan.reproduction.experiments import ExperimentRunner, mask_leaks
from wordgan.reproduction.plots import plot_gan_losses, plot_length_histogram
from wordgan.runs.inspect import inspect
from wordgan.text.tokenization import tokenize_text

logger = logging.getLogger(__name__)

TITLE = "Generative Adversarial Networks and Word Embeddings for Natural Language Generation"
CITATION = "Robert D. Schultz Jr, City University of New York, 2019"

_SAMPLE_COUNT = 5
_PANGRAM = "the quick brown fox jumps over the lazy dog ."


class _Experiment(NamedTuple):
    name: str
    recipe: str
    figure_label: str  # The thesis has two figures numbered 3.
    published_perplexity: int
    published_bleu: float
    published_training: str


_EXPERIMENTS = (
    _Experiment(
        "DCGAN 1",
        "dcgan-1",
        "Figure 3 (DCGAN 1)",
        23_032,
        0.0565,
        "the discriminator's loss stays very low, the generator's high, and the model collapses",
    ),
    _Experiment(
        "DCGAN 2",
        "dcgan-2",
        "Figure 3 (DCGAN 2)",
        13_110,
        0.7207,
        "the model collapses by iteration 2,200, where the discriminator's loss drops to zero",
    ),
    _Experiment("WGAN 1", "wgan-1d", "Figure 4", 2_520, 0.0089, "both losses converge"),
    _Experiment(
        "WGAN 2",
        "wgan-2d",
        "Figure 5",
        1_653,
        0.0078,
        "the critic's loss converges, and the generator's rises from about iteration 6,000",
    ),
)


def build_exhibits(runner: ExperimentRunner, texts: Sequence[str], bert: Bert | None) -> Iterator[Exhibit]:
    """Train the four models on `texts`, and yield the exhibits in the thesis's order."""
    models = [
        runner.train_model(experiment.recipe + runner.scale.recipe_suffix, texts, has_vectors=True)
        for experiment in _EXPERIMENTS
    ]
    logger.info("Scoring the models and drawing the figures.")
    yield _build_length_exhibit(runner, texts)
    yield _build_matrix_exhibit(models[0])
    samples = [model.generate(MAX_LINE_COUNT, seed=runner.seed, raw=True) for model in models]
    for index, (experiment, model) in enumerate(zip(_EXPERIMENTS, models, strict=True)):
        validations = [record for record in model.log if record["stage"] == "gan"]
        alarm_count = sum(1 for record in validations if "alarm" in record)
        yield Exhibit(
            experiment.figure_label,
            f"Losses of {experiment.name}",
            f"In the thesis, {experiment.published_training}. "
            f"Here, mode collapse was detected at {alarm_count} of {len(validations)} validations.",
            [plot_gan_losses(analyze_losses(model))],
        )
        yield Exhibit(
            f"Table {index + 1}",
            f"Example output of {experiment.name}",
            "The first samples, with padding removed. They are not selected for quality.",
            table=Table(["Sample"], [[text] for text in mask_leaks(model, samples[index][:_SAMPLE_COUNT])]),
        )
    yield _build_score_exhibit(runner, samples, texts, bert)


def _build_length_exhibit(runner: ExperimentRunner, texts: Sequence[str]) -> Exhibit:
    source = TextLines("`source`", texts)
    inspection = inspect(source, recipe=_EXPERIMENTS[0].recipe, seed=runner.seed, vectors=runner.vectors)
    lengths = inspection.lengths()
    line_lengths = np.repeat(np.arange(len(lengths.lines)), lengths.lines)
    rows: list[list[Cell]] = [
        ["Training lines", 250_000, len(line_lengths)],
        ["Mean length", 23.23, float(line_lengths.mean())],
        ["Standard deviation", 10.33, float(line_lengths.std())],
    ]
    return Exhibit(
        "Figure 1",
        "Histogram of the training lines' lengths",
        "The thesis uses News Crawl 2009.",
        [plot_length_histogram(lengths)],
        Table(["", "Published", "Here"], rows),
    )


def _build_matrix_exhibit(model: Model) -> Exhibit:
    space = open_vectors(model)
    sentence = _PANGRAM
    note = "Each column is a word vector. The uniform area is zero padding."
    if not set(sentence.split()) <= set(space.words):
        sentence = " ".join(space.words[: len(sentence.split())])
        note += " The vectors lack a word of the thesis's sentence, so these are the most frequent tokens."
    figure = plot_word_matrices({"": space.word_matrix(sentence)})
    figure.set_figheight(4.5)
    return Exhibit("Figure 2", "A word matrix as a grayscale image", note, [figure])


def _build_score_exhibit(
    runner: ExperimentRunner, samples: Sequence[Sequence[str]], texts: Sequence[str], bert: Bert | None
) -> Exhibit:
    scale = runner.scale

    def build_row(name: str, lines: Sequence[Sequence[str]], perplexity: Cell, bleu: Cell) -> list[Cell]:
        scored_lines = [" ".join(line[: scale.bert_max_tokens]) for line in lines[: scale.bert_line_count]]
        return [
            name,
            perplexity,
            bert.perplexity(scored_lines)[0] if bert else None,
            bleu,
            float(compute_pairwise_bleu(list(map(tuple, lines))).mean()),
            fmean(map(len, lines)),
        ]

    rows = [
        build_row(
            experiment.name,
            [text.split() for text in sample],
            experiment.published_perplexity,
            experiment.published_bleu,
        )
        for experiment, sample in zip(_EXPERIMENTS, samples, strict=True)
    ]
    real_lines = [tokenize_text(text, "treebank") for text in texts[:MAX_LINE_COUNT]]
    rng = random.Random(runner.seed)
    rows.append(build_row("Real text", real_lines, 30, None))
    rows.append(build_row("Shuffled words", [rng.sample(line, len(line)) for line in real_lines], None, None))
    perplexity_note = "BERT's perplexity was not computed."
    if bert:
        perplexity_note = (
            f"Perplexity is BERT's pseudo-perplexity, pooled over the first {scale.bert_max_tokens} tokens "
            f"of {scale.bert_line_count} lines. Repetition lowers it, so a collapsed model can score best. "
            "The thesis does not state its method, so compare with the last two rows and not with its values."
        )
    columns = ["Model", "Published perplexity", "Perplexity", "Published BLEU", "Inter-sample BLEU", "Length"]
    return Exhibit(
        "Table 5",
        "Summary of the evaluations",
        f"{perplexity_note} BLEU pairs each of {MAX_LINE_COUNT} lines with itself, so its floor is 0.0078.",
        table=Table(columns, rows),
    )

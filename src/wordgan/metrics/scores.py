"""The registry of metrics, and the evaluator that `evaluate`, `assess` and `compare` share."""

import logging
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple, Self

import numpy as np

from wordgan.metrics.bert import Bert
from wordgan.metrics.bleu import measure_bleu, measure_self_bleu
from wordgan.metrics.comparison import DEFAULT_LINE_COUNT, MIN_LINE_COUNT, Comparison, LineSet, Measurement
from wordgan.metrics.detector import MIN_DETECTOR_LINE_COUNT, Detector, count_detector_lines
from wordgan.metrics.diversity import measure_diversity
from wordgan.metrics.in_test import measure_in_test
from wordgan.metrics.intervals import Estimate, estimate_intervals
from wordgan.metrics.judges import FrechetDistance, Judge, Judges, SentenceEncoder
from wordgan.metrics.looping import measure_looping
from wordgan.metrics.memorization import has_held_out_references, measure_copies, measure_nearer_train
from wordgan.metrics.pairwise import measure_pairwise_bleu
from wordgan.metrics.results import Score, ScoreParameters, Scores
from wordgan.metrics.reverse_perplexity import measure_reverse_perplexity
from wordgan.metrics.tokens import ScoringUnit, choose_unit

logger = logging.getLogger(__name__)

_FAST_SUBSAMPLE_COUNT = 1000
_SLOW_SUBSAMPLE_COUNT = 30


class ScoreSpec(NamedTuple):
    """How reports show a score."""

    description: str
    table: str | None = None  # its table in `compare`, if it has one
    decimals: int = 3  # in that table


MAIN_SCORES = {
    "bleu-4": ScoreSpec("N-gram overlap with real text. It rewards common phrases", "Quality"),
    "perplexity": ScoreSpec("Perplexity under a language model. It rewards common words", "Quality", 1),
    "detector-auc": ScoreSpec(
        "How well a new classifier tells the lines from real ones. At 0.5 it cannot", "Quality"
    ),
    "loops": ScoreSpec("The fraction of lines that repeat a trigram", "Quality"),
    "length": ScoreSpec("The mean number of tokens in a line", "Quality", 2),
    "self-bleu-4": ScoreSpec("N-gram overlap between the lines. Lower is more diverse", "Variety"),
    "reverse-perplexity": ScoreSpec(
        "Perplexity of real text under a trigram model of the lines. Lower is more diverse", "Variety", 1
    ),
    "distinct-3": ScoreSpec("Distinct trigrams, as a fraction of all trigrams"),
    "vocabulary": ScoreSpec("The number of distinct tokens", "Variety", 0),
    "distance": ScoreSpec("Frechet distance from real text, between sentence embeddings", "Variety"),
    "duplicates": ScoreSpec("The fraction of lines that repeat an earlier line", "Novelty"),
    "copies": ScoreSpec("The fraction of lines that equal a training line", "Novelty"),
    "near-copies": ScoreSpec(
        "The fraction of lines that differ from a training line in at most a quarter of their tokens",
        "Novelty",
    ),
    "nearer-train": ScoreSpec(
        "The fraction of lines that are nearer to a training line than to a held-out one", "Novelty"
    ),
    "rejected": ScoreSpec("The fraction of the model's unfiltered lines that the output filters reject"),
}


class Metric(NamedTuple):
    """A function that measures one or more named scores."""

    measure: Callable[[Comparison, LineSet], Measurement]
    compared_scores: tuple[str, ...] = ()  # those that `compare` shows, each with a table in `MAIN_SCORES`
    subsample_count: int = _SLOW_SUBSAMPLE_COUNT  # for their confidence intervals


def build_metrics(comparison: Comparison, judges: Judges | None, bert: str | None) -> list[Metric]:
    """Return the metrics that apply to `comparison` in display order, with any pretrained models loaded."""
    metrics = [
        Metric(measure_bleu, ("bleu-4",), _FAST_SUBSAMPLE_COUNT),
        Metric(measure_self_bleu, ("self-bleu-4",)),
        Metric(measure_pairwise_bleu),
        Metric(measure_reverse_perplexity, ("reverse-perplexity",)),
        Metric(measure_diversity, ("vocabulary", "length", "duplicates", "loops")),
        Metric(measure_looping),
    ]
    if comparison.unit == "word":
        metrics.append(Metric(measure_in_test))
    if comparison.has_train:
        metrics.append(Metric(measure_copies, ("copies", "near-copies"), _FAST_SUBSAMPLE_COUNT))
        if has_held_out_references(comparison):
            metrics.append(Metric(measure_nearer_train, ("nearer-train",), _FAST_SUBSAMPLE_COUNT))
    encoder = None
    if judges:
        if comparison.unit == "char" and judges == Judges():
            logger.warning("The default scorers model English sentences, and say little about this text.")
        logger.info("Scoring with %s and %s.", judges.language_model, judges.embedding_model)
        language_model = Judge(judges.language_model)
        encoder = SentenceEncoder(judges.embedding_model)
        distance = FrechetDistance(encoder, comparison)
        metrics.append(Metric(language_model.measure_perplexity, ("perplexity",), _FAST_SUBSAMPLE_COUNT))
        metrics.append(Metric(distance.measure_distance, ("distance",)))
    if count_detector_lines(comparison) >= MIN_DETECTOR_LINE_COUNT:
        metrics.append(Metric(Detector(comparison, encoder).measure_auc, ("detector-auc",)))
    if bert:
        logger.info("Scoring with %s, which takes one forward pass per token.", bert)
        metrics.append(Metric(Bert(bert).measure_perplexity))
    return metrics


class MetricEvaluator(NamedTuple):
    """Scores any number of line sets against the same real text."""

    comparison: Comparison
    metrics: list[Metric]

    @classmethod
    def from_texts(
        cls,
        reference: Sequence[str],
        train: Sequence[str] | None = None,
        *,
        sample_count: int,
        unit: ScoringUnit | None = None,
        seed: int = 0,
        judges: Judges | None = None,
        bert: str | None = None,
    ) -> Self:
        """Return an evaluator of sets of `sample_count` lines, or of fewer if the real text has fewer."""
        comparison = Comparison.from_texts(
            reference,
            train,
            unit=unit or choose_unit(reference),
            max_line_count=max(sample_count, MIN_LINE_COUNT),
            seed=seed,
        )
        if comparison.line_count < sample_count:
            logger.warning(
                "Scoring %d of the samples, which is the number of real lines.", comparison.line_count
            )
        return cls(comparison, build_metrics(comparison, judges, bert))

    @property
    def settings(self) -> ScoreParameters:
        """The parameters that apply to every score."""
        comparison = self.comparison
        real = "train" if comparison.has_train else "reference"
        return {
            "lines": comparison.line_count,
            "unit": comparison.unit,
            "real": real,
            "seed": comparison.seed,
        }

    def compute_scores(self, *samples: Sequence[str]) -> list[Scores]:
        """Return every score of each list of texts in `samples`, beside that of the real lines."""
        line_sets = [self.comparison.select_samples(texts) for texts in samples]
        indices = np.arange(self.comparison.line_count)
        results = [Scores({}, self.settings) for _ in samples]
        for metric in self.metrics:
            real_values = metric.measure(self.comparison, self.comparison.real_set).compute(indices)
            for scores, lines in zip(results, line_sets, strict=True):
                compute, parameters = metric.measure(self.comparison, lines)
                for name, value in compute(indices).items():
                    settings = next((parameters[key] for key in parameters if name.startswith(key)), {})
                    scores.by_name[name] = Score(value, real_values[name], settings)
        return results

    def compute_values(self, lines: LineSet, names: Collection[str]) -> dict[str, float]:
        """Return those compared scores of `lines` that are in `names`, and compute no other metric."""
        values: dict[str, float] = {}
        for metric in self.metrics:
            if not set(names).isdisjoint(metric.compared_scores):
                values |= metric.measure(self.comparison, lines).compute(np.arange(len(lines.tokens)))
        return {name: values[name] for name in names if name in values}

    def estimate_scores(self, lines: LineSet) -> dict[str, Estimate]:
        """Return every compared score of `lines`, with its confidence interval."""
        estimates: dict[str, Estimate] = {}
        for measure, names, subsample_count in self.metrics:
            if names:
                compute = measure(self.comparison, lines).compute
                intervals = estimate_intervals(
                    compute, len(lines.tokens), subsample_count, self.comparison.seed
                )
                estimates |= {name: intervals[name] for name in names}
        return estimates


def compute_scores(
    samples: Sequence[str],
    reference: Sequence[str],
    train: Sequence[str] | None = None,
    *,
    unit: ScoringUnit | None = None,
    lines: int = DEFAULT_LINE_COUNT,
    seed: int = 0,
    judges: Judges | None = None,
    bert: str | None = None,
) -> Scores:
    """Return every score of at most `lines` samples, and of as many lines of `train` or else `reference`."""
    evaluator = MetricEvaluator.from_texts(
        reference,
        train,
        sample_count=min(lines, len(samples)),
        unit=unit,
        seed=seed,
        judges=judges,
        bert=bert,
    )
    return evaluator.compute_scores(samples)[0]

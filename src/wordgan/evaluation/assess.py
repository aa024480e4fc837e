"""The content of a report on one model: verdicts, samples, scores, and the data of its figures."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple

from wordgan.analysis.curves import TrainingCurves
from wordgan.analysis.frequencies import Frequencies
from wordgan.analysis.projection import SentenceProjection, project_lines
from wordgan.analysis.vector_space import open_vectors
from wordgan.critic.plausibility import PlausibilityScorer
from wordgan.errors import WordganError
from wordgan.evaluation.evaluate import resolve_judges, validate_evaluation_arguments
from wordgan.evaluation.final_metrics import FINAL_LINE_COUNT, FinalMetrics
from wordgan.evaluation.samples import (
    EvaluationSampling,
    compute_rejection_scores,
    generate_rows,
    get_model_name,
)
from wordgan.evaluation.verdicts import (
    FLUENCY_LINE_COUNT,
    Verdict,
    rate_diversity,
    rate_fluency,
    rate_novelty,
)
from wordgan.generation.best_of import ScoredLine
from wordgan.io.records import ReadOptions, Source, read_texts
from wordgan.loading import resolve_model
from wordgan.metrics.comparison import DEFAULT_LINE_COUNT
from wordgan.metrics.diversity import compute_diversity_scores
from wordgan.metrics.judges import Judge, Judges
from wordgan.metrics.memorization import find_nearest_lines
from wordgan.metrics.results import Score, Scores
from wordgan.metrics.scores import MetricEvaluator
from wordgan.metrics.tokens import ScoringUnit, Tokens, tokenize_line
from wordgan.model import Model, Row
from wordgan.recipes.schema.pretrained import PretrainedRecipe
from wordgan.text.tokenization import UNIT_NAMES, detokenize_text, strip_joiners, tokenize_text
from wordgan.vectors.neighbours import WordMatrix

logger = logging.getLogger(__name__)

_DISPLAYED_LINE_COUNT = 12
_PROJECTED_LINE_COUNT = 500
_MATRIX_COUNT = 2
_MAX_MATRIX_LENGTH = 24


class NearestNeighbor(NamedTuple):
    """The training line that is nearest to a sample."""

    text: str
    distance: float  # token edits, as a fraction of the longer line


@dataclass(frozen=True)
class TrainingSetComparison:
    """The only part of an assessment that holds training text."""

    nearest: list[NearestNeighbor]  # one for each displayed sample
    real: list[str]
    generated: list[str]
    projection: SentenceProjection  # of `real` followed by `generated`


@dataclass(frozen=True, repr=False)
class Assessment:
    """The result of `wordgan.assess`, which `wordgan.write_page` renders."""

    name: str
    model: Model
    verdicts: list[Verdict]
    samples: list[str]
    labels: dict[str, str]  # by the text of each line of `samples` and `ranking`; empty without labels
    ranking: list[ScoredLine]  # the best first; empty without a language model
    scores: Scores
    shuffled: Scores  # of real lines with their tokens in random order; empty without real text
    unit_name: str  # what the scores count, such as "words"
    generated: Frequencies
    real: Frequencies | None
    curves: TrainingCurves
    matrices: list[WordMatrix]
    training: TrainingSetComparison | None

    def __repr__(self) -> str:
        return "\n".join(map(str, self.verdicts))


def assess(
    model: Model | str | PathLike[str],
    reference: Source | None = None,
    train: Source | None = None,
    *,
    lines: int = DEFAULT_LINE_COUNT,
    seed: int = 0,
    temperature: float | None = None,
    judge: bool | Judges = False,
    **read_options: Any,
) -> Assessment:
    """Return whether the text of `model` is fluent, varied and new. The arguments are as in `evaluate`.

    Without `reference` and `train`, the scores are those from the end of training, if the model has any.
    The fluency verdict depends on neither of them nor on `lines`. To be "Yes" or "Partly" it needs a
    language model: that of `judge`, or the model's own base model.
    """
    validate_evaluation_arguments(lines, seed)
    judges = resolve_judges(judge)
    options = ReadOptions.from_kwargs(read_options)
    name = get_model_name(model)
    model = resolve_model(model)
    train_texts = None if train is None else list(read_texts(train, options))
    reference_texts = train_texts if reference is None else list(read_texts(reference, options))
    if judges and not reference_texts:
        logger.info("Without `reference` or `train`, `judge` rates fluency only and adds no scores.")
    # The stored metrics describe the default temperature only.
    has_stored_metrics = model.final_metrics is not None and temperature in (None, 1)
    stored_metrics = FinalMetrics.from_dict(model.final_metrics) if has_stored_metrics else None

    if reference_texts:
        line_count = min(lines, len(train_texts or reference_texts))
    else:
        line_count = min(lines, FINAL_LINE_COUNT, model.metadata.corpus["train_lines"])
    sampling = EvaluationSampling(seed=seed, temperature=temperature, length=None)
    rows = generate_rows(model, max(line_count, FLUENCY_LINE_COUNT), sampling)
    all_texts = [row[model.columns["text"]] for row in rows]
    texts = all_texts[:line_count]
    fluency_texts = all_texts[:FLUENCY_LINE_COUNT]
    language_model = _select_language_model(model, judges)
    violation_rate = stored_metrics.violation_rate if stored_metrics else None
    fluency_verdict = rate_fluency(fluency_texts, violation_rate, language_model)
    if not judges and fluency_verdict.ratio is not None:
        note = "The rating is by its own base model. Pass `judge=True` for an independent one."
        fluency_verdict = fluency_verdict._replace(reason=f"{fluency_verdict.reason} {note}")

    metrics = stored_metrics
    training = None
    if reference_texts:
        evaluator = MetricEvaluator.from_texts(
            reference_texts, train_texts, sample_count=len(texts), seed=seed, judges=judges
        )
        metrics = FinalMetrics.from_texts(texts, evaluator)
        if train_texts:
            training = _compare_with_training_set(texts, train_texts, metrics.unit, seed)
    if metrics:
        scores = metrics.scores
        unit_name = UNIT_NAMES[metrics.unit]
        frequencies = metrics.generated
    else:
        model_lines = [tuple(tokenize_text(text, model.metadata.unit)) for text in texts]
        scores = _score_against_summary(model_lines, model.metadata.corpus, seed)
        unit_name = UNIT_NAMES[model.metadata.unit]
        frequencies = Frequencies.from_lines([tuple(map(strip_joiners, line)) for line in model_lines])
    scores = Scores(
        {**scores, **compute_rejection_scores(model, line_count, sampling)},
        scores.settings | {"temperature": "default" if temperature is None else temperature},
    )
    return Assessment(
        name=name,
        model=model,
        verdicts=[fluency_verdict, rate_diversity(scores, unit_name), rate_novelty(scores)],
        samples=texts[:_DISPLAYED_LINE_COUNT],
        labels=_collect_labels(model, rows[:FLUENCY_LINE_COUNT]),
        ranking=_rank_lines(fluency_texts, language_model) if language_model else [],
        scores=scores,
        shuffled=metrics.shuffled if metrics else Scores({}, {}),
        unit_name=unit_name,
        generated=frequencies,
        real=metrics.real if metrics else None,
        curves=TrainingCurves.from_log(model.log),
        matrices=_build_word_matrices(model, texts[:_MATRIX_COUNT]),
        training=training,
    )


def _select_language_model(model: Model, judges: Judges | None) -> Judge | None:
    """Return the language model of `judges`, or else the base model, which needs no download."""
    if judges:
        return Judge(judges.language_model)
    recipe = model.method.recipe
    if isinstance(recipe, PretrainedRecipe):
        return Judge(recipe.base_model.name, revision=recipe.base_model.revision)
    return None


def _collect_labels(model: Model, rows: Sequence[Row]) -> dict[str, str]:
    columns = model.columns
    return {row[columns["text"]]: str(row[columns["label"]]) for row in rows} if model.labels else {}


def _rank_lines(texts: Sequence[str], language_model: Judge) -> list[ScoredLine]:
    scorer = PlausibilityScorer(language_model.model, language_model.tokenizer)
    scores = scorer.score_texts(texts, language_model.model.device).tolist()
    return sorted(map(ScoredLine, texts, scores, strict=True), key=lambda line: -line.score)


def _score_against_summary(lines: list[Tokens], corpus_summary: dict[str, Any], seed: int) -> Scores:
    """Return the scores that need no real text. `lines` are in the model's tokens, as the summary is."""
    scores = {name: Score(value) for name, value in compute_diversity_scores(lines).items()}
    scores["length"] = replace(scores["length"], real=corpus_summary["lengths"]["mean"])
    # Vocabulary sizes are comparable only at equal line counts.
    if len(lines) == corpus_summary["train_lines"]:
        scores["vocabulary"] = replace(scores["vocabulary"], real=corpus_summary["vocabulary"])
    return Scores(scores, {"lines": len(lines), "seed": seed})


def _build_word_matrices(model: Model, texts: Sequence[str]) -> list[WordMatrix]:
    """Return the word matrix of the start of each text, or none if `model` has no word vectors for them."""
    unit = model.metadata.unit
    prefixes = [detokenize_text(tokenize_text(text, unit)[:_MAX_MATRIX_LENGTH], unit) for text in texts]
    try:
        vectors = open_vectors(model)
        return [vectors.word_matrix(prefix, length=0) for prefix in prefixes]
    except WordganError:
        return []


def _compare_with_training_set(
    texts: list[str], train_texts: list[str], unit: ScoringUnit, seed: int
) -> TrainingSetComparison:
    def tokenize_texts(texts: Sequence[str]) -> list[Tokens]:
        return [tokenize_line(text, unit) for text in texts]

    nearest = find_nearest_lines(tokenize_texts(texts[:_DISPLAYED_LINE_COUNT]), tokenize_texts(train_texts))
    generated = texts[:_PROJECTED_LINE_COUNT]
    real = random.Random(seed).sample(train_texts, len(generated))
    return TrainingSetComparison(
        [NearestNeighbor(train_texts[index], distance) for index, distance in nearest],
        real,
        generated,
        project_lines(tokenize_texts(real + generated)),
    )

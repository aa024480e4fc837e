"""Scoring of a model or a sample file against real text."""

from typing import Any, get_args

from wordgan.errors import WordganError
from wordgan.evaluation.samples import (
    EvaluationSampling,
    TextGenerator,
    compute_rejection_scores,
    generate_samples,
    read_samples,
    resolve_samples,
)
from wordgan.io.records import ReadOptions, Source, read_texts
from wordgan.metrics.bert import DEFAULT_BERT
from wordgan.metrics.comparison import DEFAULT_LINE_COUNT, MIN_LINE_COUNT
from wordgan.metrics.judges import Judges
from wordgan.metrics.results import ScoreParameters, Scores
from wordgan.metrics.scores import compute_scores
from wordgan.metrics.tokens import ScoringUnit
from wordgan.validation import validate_seed

_MAX_FORCED_TOKEN_COUNT = 500_000  # over all lines, when `length` is set


def evaluate(
    samples: TextGenerator | Source,
    reference: Source,
    train: Source | None = None,
    *,
    lines: int = DEFAULT_LINE_COUNT,
    seed: int = 0,
    temperature: float | None = None,
    length: int | None = None,
    raw: bool = False,
    unit: ScoringUnit | None = None,
    judge: bool | Judges = False,
    bert: bool | str = False,
    **read_options: Any,
) -> Scores:
    """Return the scores of at most `lines` samples, each beside the score of as many real lines.

    samples        A model, a model directory, a sample file or a list of strings.
    reference      Real text that the model was not trained on.
    train          The training text. It adds "copies" and "near-copies".
    temperature    With `length` and `raw`, an option of the model's `generate`.
    unit           "word" or "char". By default it is chosen from `reference`.
    judge          Adds "perplexity" and "distance", from pretrained models that are downloaded on first use.
    bert           Adds "bert-perplexity". A string is the Hub name or the directory of another BERT.
    read_options   Those of `read_texts`. Only `text_column` and `encoding` apply to a sample file.
    """
    validate_evaluation_arguments(lines, seed, unit)
    judges = resolve_judges(judge)
    options = ReadOptions.from_kwargs(read_options)
    source = resolve_samples(samples)
    if not isinstance(source, TextGenerator) and (raw or temperature is not None or length is not None):
        raise WordganError("`temperature`, `length` and `raw` apply only to a model, and not to samples.")
    reference_texts = list(read_texts(reference, options))
    train_texts = None if train is None else list(read_texts(train, options))

    settings: ScoreParameters = {}
    if isinstance(source, TextGenerator):
        line_count = min(lines, len(train_texts or reference_texts))
        settings = {"temperature": "default" if temperature is None else temperature, "raw": raw}
        if length:
            line_count = min(line_count, max(_MAX_FORCED_TOKEN_COUNT // length, MIN_LINE_COUNT))
            settings["length"] = length
        sampling = EvaluationSampling(seed=seed, temperature=temperature, length=length)
        texts = generate_samples(source, line_count, sampling, raw)
        rejection_scores = compute_rejection_scores(source, line_count, sampling)
    else:
        texts = read_samples(source, options)
        rejection_scores = {}
    bert_name = DEFAULT_BERT if bert is True else bert or None
    scores = compute_scores(
        texts, reference_texts, train_texts, unit=unit, lines=lines, seed=seed, judges=judges, bert=bert_name
    )
    return Scores({**scores, **rejection_scores}, scores.settings | settings)


def validate_evaluation_arguments(
    lines: int, seed: int, unit: ScoringUnit | None = None, min_line_count: int = MIN_LINE_COUNT
) -> None:
    """Raise `WordganError` for an invalid `lines`, `seed` or `unit`."""
    if lines < min_line_count:
        raise WordganError(f"`lines` must be at least {min_line_count}, got {lines}.")
    validate_seed(seed)
    if unit not in (None, *get_args(ScoringUnit)):
        raise WordganError(f"`unit` must be word or char, got {unit!r}.")


def resolve_judges(judge: bool | Judges) -> Judges | None:
    """Return the default `Judges` for True, None for False, and otherwise `judge`."""
    return Judges() if judge is True else judge or None

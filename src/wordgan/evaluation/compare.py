"""Scoring of several models and sample files under one protocol, with a temperature sweep of each model."""

import logging
import os
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.evaluation.comparison_results import ComparisonEntry, ComparisonResults, SeedGroup
from wordgan.evaluation.evaluate import resolve_judges, validate_evaluation_arguments
from wordgan.evaluation.samples import (
    EvaluationSampling,
    TextGenerator,
    generate_samples,
    read_samples,
    resolve_samples,
)
from wordgan.evaluation.seed_groups import group_runs_by_seed
from wordgan.io.records import ReadOptions, Source, read_texts
from wordgan.metrics.comparison import DEFAULT_LINE_COUNT
from wordgan.metrics.intervals import Estimate
from wordgan.metrics.judges import Judges
from wordgan.metrics.scores import MetricEvaluator
from wordgan.metrics.tokens import ScoringUnit

logger = logging.getLogger(__name__)

Entries = Sequence[TextGenerator | Source] | Mapping[str, TextGenerator | Source]

DEFAULT_TEMPERATURES = (0.6, 0.8, 1.0, 1.25, 1.5)
_SWEPT_SCORES = ("bleu-4", "perplexity", "self-bleu-4", "reverse-perplexity")
_MIN_LINE_COUNT = 50  # Confidence intervals need enough lines to subsample.
_EXAMPLE_COUNT = 4


def compare(
    entries: Entries,
    reference: Source,
    train: Source | None = None,
    *,
    lines: int = DEFAULT_LINE_COUNT,
    seed: int = 0,
    temperatures: Sequence[float] = DEFAULT_TEMPERATURES,
    raw: bool = False,
    unit: ScoringUnit | None = None,
    judge: bool | Judges = False,
    **read_options: Any,
) -> ComparisonResults:
    """Return the main scores of each of `entries` on the same number of lines, with confidence intervals.

    `entries` is a list, or a mapping by name, of anything that `evaluate` scores. A model is scored at its
    default temperature, and swept over `temperatures`. The other arguments are as in `evaluate`.
    """
    validate_evaluation_arguments(lines, seed, unit, _MIN_LINE_COUNT)
    judges = resolve_judges(judge)
    options = ReadOptions.from_kwargs(read_options)
    sources = {name: resolve_samples(entry) for name, entry in _name_entries(entries).items()}
    models = {name: source for name, source in sources.items() if isinstance(source, TextGenerator)}
    # Generating no lines validates each temperature before any long computation.
    for model in models.values():
        for temperature in temperatures:
            model.generate(0, seed=seed, temperature=temperature, length=None, raw=raw)
    reference_texts = list(read_texts(reference, options))
    train_texts = None if train is None else list(read_texts(train, options))

    line_count = _limit_line_count(lines, "The real text", train_texts or reference_texts)
    texts = {}
    for name, source in sources.items():
        if not isinstance(source, TextGenerator):
            texts[name] = read_samples(source, options)
            line_count = _limit_line_count(line_count, name, texts[name])
    for name, model in models.items():
        texts[name] = generate_samples(
            model, line_count, EvaluationSampling(seed=seed, temperature=None, length=None), raw
        )
        line_count = _limit_line_count(line_count, name, texts[name])
    evaluator = MetricEvaluator.from_texts(
        reference_texts, train_texts, sample_count=line_count, unit=unit, seed=seed, judges=judges
    )
    comparison = evaluator.comparison

    def score_entry(name: str) -> ComparisonEntry:
        logger.info("Scoring %s.", name)
        scores = evaluator.estimate_scores(comparison.select_samples(texts[name]))
        is_model = name in models
        sweep = (
            _sweep_temperatures(name, models[name], temperatures, raw, evaluator, scores) if is_model else {}
        )
        # An unfiltered line may be a training line, which only `train` permits on a page.
        can_show_lines = train is not None or (is_model and not raw)
        examples = random.Random(seed).sample(texts[name], _EXAMPLE_COUNT) if can_show_lines else []
        return ComparisonEntry(name, scores, is_model, sweep, examples)

    groups = [
        SeedGroup(title, list(map(score_entry, names)))
        for title, names in group_runs_by_seed(sources).items()
    ]
    settings = evaluator.settings | {"references": len(comparison.references), "raw": raw}
    real_entry = ComparisonEntry("real text", evaluator.estimate_scores(comparison.real_set))
    return ComparisonResults(real_entry, groups, settings | (asdict(judges) if judges else {}))


def _sweep_temperatures(
    name: str,
    model: TextGenerator,
    temperatures: Sequence[float],
    raw: bool,
    evaluator: MetricEvaluator,
    default_scores: Mapping[str, Estimate],
) -> dict[float, dict[str, float]]:
    """Return `_SWEPT_SCORES` at each temperature at which `model` generates enough lines."""
    comparison = evaluator.comparison
    sweep = {}
    for temperature in sorted(set(temperatures)):
        if temperature == 1:
            sweep[temperature] = {
                key: default_scores[key].value for key in _SWEPT_SCORES if key in default_scores
            }
            continue
        try:
            texts = model.generate(
                comparison.line_count, seed=comparison.seed, temperature=temperature, length=None, raw=raw
            )
        except NotEnoughLinesError:
            logger.warning(
                "%s generates too few new lines at temperature %g, which is skipped.", name, temperature
            )
        else:
            sweep[temperature] = evaluator.compute_values(comparison.select_samples(texts), _SWEPT_SCORES)
    return sweep


def _name_entries(entries: Entries) -> dict[str, TextGenerator | Source]:
    """Return `entries` by name: a path's last component if it is unique, else the path or the position."""
    if isinstance(entries, str | os.PathLike | TextGenerator) or not entries:
        raise WordganError(
            f"The entries must be a non-empty list of models or sample files, got {entries!r}."
        )
    if isinstance(entries, Mapping):
        return dict(entries)
    paths = [
        Path(entry if isinstance(entry, str | os.PathLike) else f"entry {position}")
        for position, entry in enumerate(entries, start=1)
    ]
    name_counts = Counter(path.name for path in paths)
    names = [path.name if path.name and name_counts[path.name] == 1 else str(path) for path in paths]
    if duplicates := [name for name, count in Counter(names).items() if count > 1]:
        raise WordganError(f"{duplicates[0]} is given twice. Pass each entry once.")
    return dict(zip(names, entries, strict=True))


def _limit_line_count(line_count: int, name: str, texts: Sequence[str]) -> int:
    """Return `line_count`, or the number of `texts` if that is smaller."""
    if len(texts) < _MIN_LINE_COUNT:
        raise WordganError(f"{name} must have at least {_MIN_LINE_COUNT} lines to compare, got {len(texts)}.")
    if len(texts) < line_count:
        logger.info("%s has %d lines, so no entry is scored on more.", name, len(texts))
    return min(line_count, len(texts))

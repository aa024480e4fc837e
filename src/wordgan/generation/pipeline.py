"""The one route from a request to text: sample, filter, score and select."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import batched, compress, islice, repeat

import numpy as np

from wordgan.filters.output_filters import OutputFilters
from wordgan.filters.reasons import RejectionReason
from wordgan.generation.best_of import BestOfSelector, ScoredLine, ScoreTexts
from wordgan.generation.candidates import Candidate
from wordgan.generation.config import GenerationConfig
from wordgan.generation.constraints import TextConstraints, find_label_index, validate_min_chars
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.generation.interleaving import schedule_weighted_round_robin
from wordgan.generation.sampler import Condition, SampleBatch, TextSampler, TextScorer
from wordgan.generation.selection import LineSelector, iterate_batch_sizes
from wordgan.generation.shortfall import ConstraintTracker, raise_on_shortfall
from wordgan.text.hashes import hash_text


class GenerationPipeline:
    """Serves one request. Without `filters`, or with `config.raw`, every sampled line is returned."""

    def __init__(
        self,
        config: GenerationConfig,
        sampler: TextSampler,
        schema: CorpusSchema,
        filters: OutputFilters | None = None,
        scorers: Sequence[TextScorer] = (),
    ) -> None:
        validate_min_chars(config, schema)
        self.config = config
        self.sampler = sampler
        self.schema = schema
        self.filters = None if config.raw else filters
        self.scorers = scorers
        self.labels = list(schema.label_counts)
        self.requested_labels = sorted({find_label_index(name, self.labels) for name in config.label})
        self.on_batch: Callable[[], None] | None = None  # called before each filtered batch; it may raise
        self._constraints = TextConstraints(config, schema.vocabulary)
        self._tracker = ConstraintTracker(self._constraints)
        self._rng = np.random.default_rng(config.seed)

    def iterate_conditions(self) -> Iterator[Condition]:
        """Yield conditions without end, with the requested labels, or else all labels, in proportion."""
        if not self.labels:
            return repeat(Condition(None, self.config.prompt))
        label_indices = self.requested_labels or range(len(self.labels))
        line_counts = list(self.schema.label_counts.values())
        weights = [1 if self.config.balanced else line_counts[index] for index in label_indices]
        conditions = [Condition(index, self.config.prompt) for index in label_indices]
        phases = self._rng.random(len(weights)).tolist()
        return map(conditions.__getitem__, schedule_weighted_round_robin(weights, phases))

    def generate(self, line_count: int) -> Iterator[tuple[Condition, str]]:
        """Yield `line_count` lines with their conditions."""
        if self.filters is None:
            return islice(self._stream_raw(), line_count)
        selector = LineSelector(self.iterate_conditions(), self.sample_candidates, self.sampler.limits)
        return self._raise_on_shortfall(selector, selector, line_count)

    def generate_scored(
        self, line_count: int, score_texts: ScoreTexts
    ) -> Iterator[tuple[Condition, ScoredLine]]:
        """Yield the best `line_count` of `config.best_of` times as many lines, with their conditions."""
        best_of = self.config.best_of
        best_of_selector = BestOfSelector(score_texts, best_of, self.schema.vocabulary.unit)
        if self.filters is None:
            # Unfiltered lines never run out.
            selections = best_of_selector.select_lines(self.generate(line_count))
            return ((condition, line) for condition, line in selections if line)
        conditions = (condition for condition in self.iterate_conditions() for _ in range(best_of))
        selector = LineSelector(conditions, self.sample_candidates, self.sampler.limits)
        selections = best_of_selector.select_lines(islice(selector, best_of * line_count))
        return self._raise_on_shortfall(selections, selector, line_count)

    def generate_for_conditions(
        self, conditions: Iterable[Condition], line_count: int, excluded_texts: Iterable[str]
    ) -> Iterator[tuple[int, Condition, str]]:
        """Yield a line, which is none of `excluded_texts`, for each of `conditions`, after its index.

        Raise `NotEnoughLinesError` at the end if there were fewer than `line_count`.
        """
        # Near one source, some lengths have no new line, and waiting for them would take most of the time.
        limits = self.sampler.limits._replace(max_oversampling=1)
        selector = LineSelector(conditions, self.sample_candidates, limits, map(hash_text, excluded_texts))
        return raise_on_shortfall(selector, selector, self._tracker, line_count, self.labels)

    def sample_once(self, sample_count: int) -> list[Candidate]:
        """Return `sample_count` lines after filtering and scoring, with later duplicates marked."""
        conditions = islice(self.iterate_conditions(), sample_count)
        candidates = []
        seen_hashes = set()
        for batch in batched(conditions, self.sampler.limits.max_batch_size, strict=False):
            for candidate in self.sample_candidates(batch):
                if candidate.rejection_reason is None:
                    if candidate.text_hash in seen_hashes:
                        candidate = candidate._replace(rejection_reason=RejectionReason.DUPLICATE)
                    seen_hashes.add(candidate.text_hash)
                candidates.append(candidate)
        return candidates

    def sample_candidates(self, conditions: Sequence[Condition]) -> list[Candidate]:
        """Sample, filter and score one line for each of `conditions`."""
        if self.on_batch:
            self.on_batch()
        batch = self.sampler.sample_batch(conditions)
        # A variation follows its source, however improbable that is or unlike its label or the corpus.
        is_scored = np.array([not condition.sources for condition in conditions], bool)
        if batch.improbable is not None:
            batch = batch._replace(improbable=batch.improbable & is_scored)
        return self._score_candidates(
            self.filter_batch(batch), conditions, np.flatnonzero(is_scored).tolist()
        )

    def filter_batch(self, batch: SampleBatch) -> list[Candidate]:
        """Return the lines of `batch`, each with the first reason for which the filters reject it."""
        assert self.filters
        results = self.filters.check_texts(batch.texts, self.schema.max_length if self.config.length else 0)
        failures = {RejectionReason.TRUNCATED: batch.truncated, **results.failures}
        if batch.improbable is not None:
            failures[RejectionReason.IMPROBABLE] = batch.improbable
        if self._requires_repetition:
            del failures[RejectionReason.REPETITION]
        if self.config.has_text_constraints:
            failures[RejectionReason.CONSTRAINT_VIOLATION] = self._tracker.find_violations(batch.texts)
        reasons = np.full(len(batch.texts), None)
        for reason in reversed(RejectionReason):
            if reason in failures:
                reasons[failures[reason]] = reason
        return list(
            map(Candidate, batch.texts, batch.lengths.tolist(), results.hashes.tolist(), reasons, strict=True)
        )

    @cached_property
    def _requires_repetition(self) -> bool:
        """Whether the request itself repeats a word, or forces lines to run on until they do."""
        assert self.filters
        required_text = " ".join(self._constraints.required_texts.values())
        failures = self.filters.check_texts([required_text]).failures
        return bool(self.config.length or failures[RejectionReason.REPETITION][0])

    def _raise_on_shortfall[Line](
        self, selections: Iterable[tuple[Condition, Line | None]], selector: LineSelector, line_count: int
    ) -> Iterator[tuple[Condition, Line]]:
        condition_count = len(self.requested_labels or self.labels) or 1
        lines = raise_on_shortfall(
            selections, selector, self._tracker, line_count, self.labels, condition_count
        )
        return ((condition, line) for _, condition, line in lines)

    def _score_candidates(
        self, candidates: list[Candidate], conditions: Sequence[Condition], rows: list[int]
    ) -> list[Candidate]:
        """Let each scorer in turn reject some of the remaining `candidates` at the indices `rows`."""
        for scorer in self.scorers:
            rows = [row for row in rows if candidates[row].rejection_reason is None]
            if not rows:
                break
            acceptance = scorer.compute_acceptance(
                [candidates[row].text for row in rows], [conditions[row] for row in rows]
            )
            for row in compress(rows, self._rng.random(len(rows)) >= acceptance):
                candidates[row] = candidates[row]._replace(rejection_reason=scorer.rejection_reason)
        return candidates

    def _stream_raw(self) -> Iterator[tuple[Condition, str]]:
        conditions = self.iterate_conditions()
        for batch_size in iterate_batch_sizes(self.sampler.limits):
            batch = list(islice(conditions, batch_size))
            yield from zip(batch, self.sampler.sample_batch(batch).texts, strict=True)

"""Selecting one distinct line for each of a stream of conditions, with the sampler's own lengths."""

import math
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat

from wordgan.filters.reasons import RejectionReason
from wordgan.generation.candidates import Candidate, CandidatePool
from wordgan.generation.sampler import Condition, SamplerLimits

# Multiples of the smallest batch. They start small, so that the first lines come at once.
_BATCH_SIZE_FACTORS = (1, 2, 2, 4, 4, 8, 16, 16, *[32] * 8, 64)
_MAX_LOOKAHEAD_BATCHES = 4
# The nearest length replaces a target length while the total error is within this fraction of tokens.
_LENGTH_TOLERANCE = 0.02
_EXHAUSTION_WINDOW_BATCHES = 4
_MAX_EXHAUSTION_WINDOW = 10_000
_MAX_POOL_COUNT = 5000  # more than a model has labels, so only the pools of past sources are dropped


def iterate_batch_sizes(limits: SamplerLimits) -> Iterator[int]:
    """Yield growing batch sizes without end."""
    for factor in chain(_BATCH_SIZE_FACTORS, repeat(_BATCH_SIZE_FACTORS[-1])):
        yield min(factor * limits.min_batch_size, limits.max_batch_size)


class LineSelector:
    """An iterator of (condition, text) pairs. The text is None if the condition has run out of new lines.

    A batch serves the upcoming conditions together. Its content does not depend on how many pairs are
    consumed, so the first lines of a longer request are those of a shorter one.
    """

    def __init__(
        self,
        conditions: Iterable[Condition],
        sample_candidates: Callable[[Sequence[Condition]], list[Candidate]],
        limits: SamplerLimits,
        excluded_hashes: Iterable[int] = (),
    ) -> None:
        self._conditions = iter(conditions)
        self._sample_candidates = sample_candidates
        self._limits = limits
        self._seen_hashes = set(excluded_hashes)
        self._batch_sizes = iterate_batch_sizes(limits)
        self._upcoming: deque[Condition] = deque()
        self._pools: dict[Condition, CandidatePool] = {}
        self._length_error = _LengthError()
        self._accepted_count = 0
        self._selected_count = 0
        self.exhausted_rejection_counts = Counter[RejectionReason]()  # of the conditions that ran out
        self.exhausted_sample_count = 0

    def __iter__(self) -> Iterator[tuple[Condition, str | None]]:
        while self._upcoming or self._read_ahead(1):
            text = self._select_line(self._get_pool(self._upcoming[0]))
            yield self._upcoming.popleft(), text

    @property
    def _lookahead(self) -> int:
        """The number of upcoming conditions to sample for. It grows with use, which bounds the waste."""
        limits = self._limits
        return min(
            limits.min_batch_size + self._selected_count // 2, _MAX_LOOKAHEAD_BATCHES * limits.max_batch_size
        )

    def _select_line(self, pool: CandidatePool) -> str | None:
        while not pool.size and not pool.is_exhausted:
            self._fill_pools(match_lengths=False)
        if not pool.size:
            return None
        target_length = pool.target_lengths[0]
        length = pool.find_nearest_length(target_length)
        while length != target_length and self._should_sample_more(pool, target_length, length):
            self._fill_pools(match_lengths=True)
            length = pool.find_nearest_length(target_length)
        pool.target_lengths.popleft()
        self._length_error.record(target_length, length)
        self._selected_count += 1
        return pool.pop(length).text

    def _should_sample_more(self, pool: CandidatePool, target_length: int, length: int) -> bool:
        """Return whether to sample more lines rather than select a line of `length` tokens."""
        max_oversampling = self._limits.max_oversampling
        return (
            max_oversampling > 1
            and self._accepted_count < max_oversampling * (self._selected_count + self._lookahead)
            and not pool.is_exhausted
            and self._length_error.compute_fraction_with(target_length, length) > _LENGTH_TOLERANCE
        )

    def _fill_pools(self, match_lengths: bool) -> None:
        """Sample one batch, and add each line to the pool of its condition."""
        conditions = self._plan_batch(match_lengths)
        for condition, candidate in zip(conditions, self._sample_candidates(conditions), strict=True):
            pool = self._pools[condition]
            if pool.is_exhausted:
                continue
            if pool.add(candidate, self._seen_hashes):
                self._accepted_count += 1
            if pool.is_exhausted:
                self.exhausted_rejection_counts += pool.rejection_counts
                self.exhausted_sample_count += pool.sample_count

    def _plan_batch(self, match_lengths: bool) -> list[Condition]:
        """Return the conditions of a batch: those that lack a line, each repeated to expect one."""
        min_size = self._limits.min_batch_size
        max_size = next(self._batch_sizes)
        self._read_ahead(self._lookahead)
        self._drop_past_pools()
        batch: list[Condition] = []
        availability: dict[Condition, Iterator[bool]] = {}
        expected_size = 0.0
        for condition in self._upcoming:
            pool = self._get_pool(condition)
            if condition not in availability:
                availability[condition] = pool.iterate_availability(match_lengths)
            if not next(availability[condition], False) and not pool.is_exhausted:
                expected_size += pool.samples_per_line
                batch.extend(repeat(condition, math.ceil(expected_size) - len(batch)))
            if len(batch) >= max_size:
                return batch[:max_size]
        return (batch * math.ceil(min_size / len(batch)))[:max_size]

    def _read_ahead(self, count: int) -> bool:
        """Extend the upcoming conditions to `count`, and return whether there were so many."""
        while len(self._upcoming) < count and (condition := next(self._conditions, None)) is not None:
            self._upcoming.append(condition)
        return len(self._upcoming) >= count

    def _get_pool(self, condition: Condition) -> CandidatePool:
        if condition not in self._pools:
            window_size = min(
                _EXHAUSTION_WINDOW_BATCHES * self._limits.max_batch_size, _MAX_EXHAUSTION_WINDOW
            )
            self._pools[condition] = CandidatePool(window_size)
        return self._pools[condition]

    def _drop_past_pools(self) -> None:
        if len(self._pools) > _MAX_POOL_COUNT:
            for condition in self._pools.keys() - self._upcoming:
                self._seen_hashes.difference_update(self._pools.pop(condition).list_hashes())


class _LengthError:
    """The earth mover's distance, in tokens, between the target lengths and the selected lines' lengths."""

    def __init__(self) -> None:
        self._token_count = 0
        self._distance = 0
        self._flows = Counter[int]()  # the net number of lines that are moved from each length to the next

    def compute_fraction_with(self, target_length: int, length: int) -> float:
        """Return the distance per token that there would be after `record(target_length, length)`."""
        distance = self._distance + self._compute_change(target_length, length)
        return distance / max(self._token_count + target_length, 1)

    def record(self, target_length: int, length: int) -> None:
        self._token_count += target_length
        if length != target_length:
            self._distance += self._compute_change(target_length, length)
            self._flows.update(_compute_flows(target_length, length))

    def _compute_change(self, target_length: int, length: int) -> int:
        flows = _compute_flows(target_length, length)
        return sum(abs(self._flows[edge] + flow) - abs(self._flows[edge]) for edge, flow in flows.items())


def _compute_flows(target_length: int, length: int) -> dict[int, int]:
    if length > target_length:
        return dict.fromkeys(range(target_length, length), 1)
    return dict.fromkeys(range(length, target_length), -1)

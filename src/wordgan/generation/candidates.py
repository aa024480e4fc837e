"""The lines of one condition that passed the filters and wait to be selected."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import repeat
from typing import NamedTuple

from wordgan.filters.reasons import RejectionReason

# A pool is exhausted when a window of samples yields a smaller fraction of new lines than this.
_MIN_YIELD = 0.0025
_MAX_LINES_PER_LENGTH = 10_000
_MAX_SPARE_TARGETS = 100_000
# The rejections that depend on a line's length, and would therefore change the distribution of lengths.
_LENGTH_DEPENDENT_REASONS = frozenset(
    {
        RejectionReason.MALFORMED,
        RejectionReason.COPY,
        RejectionReason.IDENTIFIER,
        RejectionReason.UNBALANCED,
        RejectionReason.NGRAM_OVERLAP,
        RejectionReason.REPETITION,
        RejectionReason.WRONG_LABEL,
        RejectionReason.DUPLICATE,
    }
)


class Candidate(NamedTuple):
    """A sampled line after filtering and scoring."""

    text: str
    length: int  # in the sampler's tokens
    text_hash: int
    rejection_reason: RejectionReason | None


class CandidatePool:
    """Accepted lines by length, and the queue of target lengths that they are selected for.

    Short lines are more often copies, and long ones more often contain a corpus n-gram, so the accepted lines
    have other lengths than the sampled ones. To undo that, a line that is rejected for such a reason still
    adds its length to the targets, as an accepted line does.
    """

    def __init__(self, window_size: int) -> None:
        """`window_size` is the number of samples after which the pool checks whether it is exhausted."""
        self.target_lengths: deque[int] = deque()
        self.lines_by_length: dict[int, deque[Candidate]] = defaultdict(deque)  # None of them is empty.
        self.size = 0
        self.sample_count = 0
        self.accepted_count = 0
        self.rejection_counts = Counter[RejectionReason]()
        self.is_exhausted = False
        self._window_size = window_size
        self._accepted_before_window = 0

    @property
    def samples_per_line(self) -> float:
        """The estimated number of samples that yield one accepted line."""
        return (self.sample_count + 1) / (self.accepted_count + 1)

    def add(self, candidate: Candidate, seen_hashes: set[int]) -> bool:
        """Record `candidate`, and return whether it is accepted and new. If so, `seen_hashes` gains it."""
        reason = candidate.rejection_reason
        if reason is None and candidate.text_hash in seen_hashes:
            reason = RejectionReason.DUPLICATE
        # The queue is bounded, but every stored line must have a target.
        adds_target = reason is None or reason in _LENGTH_DEPENDENT_REASONS
        if adds_target and len(self.target_lengths) < self.size + _MAX_SPARE_TARGETS:
            self.target_lengths.append(candidate.length)
        if reason is not None:
            self.rejection_counts[reason] += 1
        else:
            self.accepted_count += 1
            lines = self.lines_by_length[candidate.length]
            if len(lines) < _MAX_LINES_PER_LENGTH:
                lines.append(candidate)
                seen_hashes.add(candidate.text_hash)
                self.size += 1
        self.sample_count += 1
        if self.sample_count % self._window_size == 0:
            window_yield = (self.accepted_count - self._accepted_before_window) / self._window_size
            self.is_exhausted = window_yield < _MIN_YIELD
            self._accepted_before_window = self.accepted_count
        return reason is None

    def iterate_availability(self, match_lengths: bool) -> Iterator[bool]:
        """Yield whether each of the next targets has a stored line, of that length if `match_lengths`."""
        if not match_lengths:
            yield from repeat(True, self.size)
            return
        demand = Counter[int]()
        for length in self.target_lengths:
            demand[length] += 1
            yield demand[length] <= len(self.lines_by_length.get(length, ()))

    def find_nearest_length(self, length: int) -> int:
        """Return the length nearest to `length` of which a line is stored. The pool must not be empty."""
        if length in self.lines_by_length:
            return length
        return min(self.lines_by_length, key=lambda stored: (abs(stored - length), stored))

    def pop(self, length: int) -> Candidate:
        """Remove and return the oldest line of `length` tokens."""
        lines = self.lines_by_length[length]
        candidate = lines.popleft()
        self.size -= 1
        if not lines:
            del self.lines_by_length[length]
        return candidate

    def list_hashes(self) -> list[int]:
        return [line.text_hash for lines in self.lines_by_length.values() for line in lines]

"""Best-of-n selection that keeps the labels, lengths and diversity of the lines that it draws."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched, compress
from typing import NamedTuple

import numpy as np

from wordgan.generation.sampler import Condition
from wordgan.text.tokenization import Unit, tokenize_text

_BLOCK_LINE_COUNT = 64  # selected lines
_MAX_NGRAM_COUNT = 200_000
_MAX_FALLBACK_LINE_COUNT = 10_000
_NGRAM_ORDERS = (2, 3, 4)
# In standard deviations of the score, for a line whose n-grams were all selected before.
_OVERLAP_PENALTY = 2.15

type ScoreTexts = Callable[[Sequence[str]], Sequence[float]]


class ScoredLine(NamedTuple):
    """A line and its score. Higher is better."""

    text: str
    score: float


class BestOfSelector:
    """Keeps one in `best_of` of the drawn lines.

    Every score favors short lines and the corpus's stock phrases. So a line competes only with those of its
    condition and its half of the lengths, and is penalized for n-grams that a selected line already has.
    """

    def __init__(self, score_texts: ScoreTexts, best_of: int, unit: Unit) -> None:
        self._score_texts = score_texts
        self._best_of = best_of
        self._unit = unit
        self._selected_ngrams: set[tuple[str, ...]] = set()
        # Unselected lines, the best of each block last, for a condition that runs out of new ones.
        self._fallback_lines: dict[Condition, deque[ScoredLine]] = defaultdict(
            lambda: deque(maxlen=_MAX_FALLBACK_LINE_COUNT)
        )

    def select_lines(
        self, draws: Iterable[tuple[Condition, str | None]]
    ) -> Iterator[tuple[Condition, ScoredLine | None]]:
        """Yield one line, or None if none is left, for each run of `best_of` draws with one condition."""
        for block in batched(draws, _BLOCK_LINE_COUNT * self._best_of, strict=False):
            drawn_lines = [(condition, text) for condition, text in block if text is not None]
            scores = self._score_texts([text for _, text in drawn_lines])
            score_scale = (float(np.std(scores)) if scores else 0) or 1
            lines_by_condition = defaultdict[Condition, list[ScoredLine]](list)
            for (condition, text), score in zip(drawn_lines, scores, strict=True):
                lines_by_condition[condition].append(ScoredLine(text, score))
            conditions = [condition for condition, _ in block[:: self._best_of]]
            selected_lines = {}
            for condition, count in Counter(conditions).items():
                lines = lines_by_condition[condition]
                is_selected = self._select_greedily(lines, count, score_scale)
                selected_lines[condition] = deque(compress(lines, is_selected))
                self._fallback_lines[condition] += sorted(
                    compress(lines, ~is_selected), key=lambda line: line.score
                )
            for condition in conditions:
                if selected_lines[condition]:
                    yield condition, selected_lines[condition].popleft()
                else:
                    fallback_lines = self._fallback_lines[condition]
                    yield condition, fallback_lines.pop() if fallback_lines else None

    def _select_greedily(self, lines: Sequence[ScoredLine], count: int, score_scale: float) -> np.ndarray:
        """Return a mask of `count` of `lines`, or of all if there are no more."""
        if len(lines) <= count:
            return np.ones(len(lines), bool)
        token_lists = [tokenize_text(line.text, self._unit) for line in lines]
        ngram_sets = list(map(_collect_ngrams, token_lists))

        def compute_adjusted_score(row: int) -> float:
            overlap = len(ngram_sets[row] & self._selected_ngrams) / len(ngram_sets[row])
            return lines[row].score / score_scale - _OVERLAP_PENALTY * overlap

        rows = sorted(range(len(lines)), key=lambda row: len(token_lists[row]))
        middle = len(rows) // 2
        is_selected = np.zeros(len(lines), bool)
        # The two halves take turns, and the last of an odd number of lines may have any length.
        for stratum in [rows[:middle], rows[middle:]] * (count // 2) + [rows] * (count % 2):
            best_row = max((row for row in stratum if not is_selected[row]), key=compute_adjusted_score)
            is_selected[best_row] = True
            if len(self._selected_ngrams) < _MAX_NGRAM_COUNT:
                self._selected_ngrams |= ngram_sets[best_row]
        return is_selected


def _collect_ngrams(tokens: Sequence[str]) -> set[tuple[str, ...]]:
    """Return the n-grams of a line, including those with its start."""
    padded = ("", *tokens)
    return {
        padded[start : start + order] for order in _NGRAM_ORDERS for start in range(len(padded) - order + 1)
    }

"""Reverse perplexity: the perplexity of real text under a language model trained on the samples.

It rises when the samples omit what real text has. The model is an interpolated Kneser-Ney trigram, which
has no seed and no hyperparameters to tune. With N(c) distinct tokens after the context c:

    p(w | c) = (max(count(c w) - D, 0) + D * N(c) * p(w | c[1:])) / count(c)
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from wordgan.metrics.comparison import Comparison, LineSet, Measurement
from wordgan.metrics.tokens import Tokens

ORDER = 3
DISCOUNT = 0.75
FOLD_COUNT = 10
_BOS_ID, _EOS_ID, _UNKNOWN_ID = range(3)
_NO_FOLD = -1


class _NgramTable(NamedTuple):
    """The n-grams of one order."""

    ngram_ids: np.ndarray  # [position_count]: the n-gram that ends at each position
    positions: np.ndarray  # [type_count]: one position at which each n-gram ends
    context_ids: np.ndarray  # [type_count]: the id of each n-gram without its last token


def measure_reverse_perplexity(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "reverse-perplexity" on the references."""
    model = ReversePerplexity(lines.tokens, comparison.references, leave_out=lines.is_real)
    return Measurement(
        lambda indices: {"reverse-perplexity": model.compute_perplexity(indices)},
        {"reverse-perplexity": {"references": len(comparison.references), "order": ORDER}},
    )


class ReversePerplexity:
    """The n-gram tables of `lines` and `references`, from which a model of any subset of `lines` follows.

    With `leave_out`, the references are cross-validated, so that none is scored by a model trained on it.
    """

    def __init__(self, lines: Sequence[Tokens], references: Sequence[Tokens], leave_out: bool = False):
        # The vocabulary is that of the references, so that every model is normalized over the same tokens.
        tokens = dict.fromkeys(token for line in references for token in line)
        token_ids = {token: index for index, token in enumerate(tokens, start=_UNKNOWN_ID + 1)}
        all_lines = [*lines, *references]
        padded_ids: list[int] = []
        for line in all_lines:
            padded_ids += [_BOS_ID] * (ORDER - 1)
            padded_ids += [*(token_ids.get(token, _UNKNOWN_ID) for token in line), _EOS_ID]
        self._tables = _build_tables(np.array(padded_ids))
        self._vocabulary_size = len(tokens) + len([_EOS_ID, _UNKNOWN_ID])
        self._line_indices = np.repeat(np.arange(len(all_lines)), [len(line) + 1 for line in all_lines])
        self._is_reference = self._line_indices >= len(lines)
        self._fold_count = FOLD_COUNT if leave_out and not set(lines).isdisjoint(references) else 1
        folds = {line: index % self._fold_count for index, line in enumerate(dict.fromkeys(references))}
        line_folds = [folds.get(line, _NO_FOLD) if leave_out else _NO_FOLD for line in lines]
        self._folds = np.array(line_folds + [folds[line] for line in references])[self._line_indices]

    def compute_perplexity(self, indices: np.ndarray) -> float:
        """Return the perplexity of the references under a model of the lines at `indices`."""
        is_selected = np.isin(self._line_indices, indices)
        probabilities = [
            self._compute_probabilities(
                is_selected & (self._folds != fold), self._is_reference & (self._folds == fold)
            )
            for fold in range(self._fold_count)
        ]
        return math.exp(-np.log(np.concatenate(probabilities)).mean())

    def _compute_probabilities(self, train_mask: np.ndarray, test_mask: np.ndarray) -> np.ndarray:
        """Return the probability of the token at each position in `test_mask`."""
        probabilities = np.zeros(np.count_nonzero(test_mask))
        backoff_weights = np.ones_like(probabilities)
        train_positions = np.flatnonzero(train_mask)
        for ngram_ids, positions, context_ids in reversed(self._tables):
            counts = np.bincount(ngram_ids[train_positions], minlength=len(positions))
            test_ids = ngram_ids[test_mask]
            totals = np.bincount(context_ids, counts)[context_ids[test_ids]]
            type_counts = np.bincount(context_ids, counts > 0)[context_ids[test_ids]]
            probabilities += backoff_weights * np.maximum(counts[test_ids] - DISCOUNT, 0) / totals.clip(1)
            backoff_weights *= np.where(totals > 0, DISCOUNT * type_counts / totals.clip(1), 1)
            # Continuation counts: an n-gram counts once for each distinct longer one that ends in it.
            train_positions = positions[counts > 0]
        return probabilities + backoff_weights / self._vocabulary_size


def _build_tables(padded_ids: np.ndarray) -> list[_NgramTable]:
    positions = np.flatnonzero(padded_ids != _BOS_ID)
    id_count = padded_ids.max() + 1
    context_ids = np.zeros(len(positions), np.int64)
    tables = []
    for offset in range(ORDER):
        if offset:
            context_ids = np.unique_inverse(context_ids * id_count + padded_ids[positions - offset])[1]
        _, first_positions, ngram_ids = np.unique(
            context_ids * id_count + padded_ids[positions], return_index=True, return_inverse=True
        )
        tables.append(_NgramTable(ngram_ids, first_positions, context_ids[first_positions]))
    return tables

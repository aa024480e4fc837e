"""Vectorized n-gram counts of many lines."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from wordgan.metrics.tokens import Tokens


class NgramCounts(NamedTuple):
    """A sparse matrix: line `line_indices[i]` has the n-gram `ngram_ids[i]` `counts[i]` times."""

    line_indices: np.ndarray
    ngram_ids: np.ndarray
    counts: np.ndarray
    type_count: int  # the number of distinct n-grams in all groups that were counted together


@dataclass(frozen=True)
class Ngrams:
    """The lengths [line_count] of a group of lines, and its counts for each order from 1."""

    lengths: np.ndarray
    by_order: dict[int, NgramCounts]


def count_ngrams(*groups: Sequence[Tokens], max_order: int) -> list[Ngrams]:
    """Return the counts of each group of lines up to the order `max_order`, with shared n-gram ids."""
    lines = list(chain(*groups))
    tokens = list(chain(*lines))
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens))}
    token_ids = np.fromiter(map(vocabulary.__getitem__, tokens), np.int64, len(tokens))
    lengths = np.fromiter(map(len, lines), np.int64, len(lines))
    token_line_indices = np.repeat(np.arange(len(lines)), lengths)
    line_ends = np.cumsum(lengths)
    group_bounds = list(pairwise(np.cumsum([0, *map(len, groups)])))
    results = [Ngrams(lengths[start:end], {}) for start, end in group_bounds]

    positions = np.arange(len(token_ids))
    position_ngram_ids = token_ids
    type_count = len(vocabulary)
    for order in range(1, max_order + 1):
        if order > 1:
            # An n-gram is a pair of an (n - 1)-gram and a token. Renumbering keeps the ids within 64 bits.
            valid_mask = positions + order <= line_ends[token_line_indices[positions]]
            positions = positions[valid_mask]
            pairs = position_ngram_ids[valid_mask] * len(vocabulary) + token_ids[positions + order - 1]
            unique_pairs, position_ngram_ids = np.unique(pairs, return_inverse=True)
            type_count = len(unique_pairs)
        keys = token_line_indices[positions] * type_count + position_ngram_ids
        unique_keys, counts = np.unique(keys, return_counts=True)
        line_indices, ngram_ids = np.divmod(unique_keys, type_count)
        for result, (start, end) in zip(results, group_bounds, strict=True):
            span = slice(*np.searchsorted(line_indices, [start, end]))
            result.by_order[order] = NgramCounts(
                line_indices[span] - start, ngram_ids[span], counts[span], type_count
            )
    return results

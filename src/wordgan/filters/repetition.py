"""Detection of pointless repetition, as in "a sink, dishwasher, and dishwasher".

Which words may recur is learned from the corpus, so no language needs a list of function words.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wordgan.filters.span_hashes import hash_tokens
from wordgan.text.corpus import Corpus
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import UNKNOWN_ID

# An occurrence is a repeat if the previous one is at most this many tokens before it.
MAX_WINDOW_SIZE = 16
_MIN_REPEAT_FRACTION = 0.05
_MIN_REPEAT_COUNT = 2  # A single repeat may be a typing error.
_MAX_REJECTED_FRACTION = 0.1  # of the corpus's own lines
_MAX_SAMPLE_TOKENS = 1_000_000


def measure_repeat_distances(sequences: TokenSequences) -> np.ndarray:
    """Return how far back in its row each of `sequences.ids` last occurred, or 0 beyond `MAX_WINDOW_SIZE`."""
    ids = sequences.ids
    positions = sequences.compute_positions()
    distances = np.zeros(len(ids), np.int8)
    for distance in range(MAX_WINDOW_SIZE, 0, -1):
        distances[distance:][(ids[distance:] == ids[:-distance]) & (positions[distance:] >= distance)] = (
            distance
        )
    return distances


def find_repeatable_tokens(sequences: TokenSequences, vocabulary_size: int) -> np.ndarray:
    """Return for each token whether `sequences` repeat it so often that a repeat is normal."""
    repeat_counts = np.bincount(
        sequences.ids[measure_repeat_distances(sequences) > 0], minlength=vocabulary_size
    )
    counts = sequences.count_tokens(vocabulary_size)
    return repeat_counts >= np.maximum(_MIN_REPEAT_FRACTION * counts, _MIN_REPEAT_COUNT)


@dataclass(frozen=True, eq=False)
class RepetitionFilter:
    """Finds lines that repeat a word within `window_size` words, except those of `repeatable_hashes`."""

    window_size: int  # 0 turns the filter off
    repeatable_hashes: np.ndarray  # uint64

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> Self:
        """Return the filter with the widest window that nearly all lines of `corpus` pass."""
        if corpus.vocabulary.unit != "word":
            return cls(0, np.zeros(0, np.uint64))
        stride = len(corpus.train.ids) // _MAX_SAMPLE_TOKENS + 1
        lines = corpus.train.select_rows(np.arange(len(corpus.train)) % stride == 0)
        token_hashes = hash_tokens(corpus.vocabulary)
        token_hashes[UNKNOWN_ID] = 0
        words, word_hashes = _select_words(lines, token_hashes)
        is_repeatable = find_repeatable_tokens(words, len(word_hashes))
        distances = np.where(is_repeatable[words.ids], 0, measure_repeat_distances(words))
        window_size = MAX_WINDOW_SIZE
        while (
            np.mean(words.sum_by_row((distances > 0) & (distances <= window_size)) > 0)
            > _MAX_REJECTED_FRACTION
        ):
            window_size //= 2
        return cls(window_size, word_hashes[is_repeatable])

    def find_matches(self, sequences: TokenSequences, token_hashes: np.ndarray) -> np.ndarray:
        """Return whether each row repeats a word. `token_hashes` are those of `hash_tokens`."""
        if not self.window_size:
            return np.zeros(len(sequences), bool)
        words, word_hashes = _select_words(sequences, token_hashes)
        distances = measure_repeat_distances(words)
        is_checked = ~np.isin(word_hashes, self.repeatable_hashes)[words.ids]
        return words.sum_by_row(is_checked & (distances > 0) & (distances <= self.window_size)) > 0


def _select_words(sequences: TokenSequences, token_hashes: np.ndarray) -> tuple[TokenSequences, np.ndarray]:
    """Return `sequences` without punctuation and with one id for all cases of a word, and each id's hash."""
    word_hashes, word_ids = np.unique(token_hashes, return_inverse=True)
    return sequences.select_tokens(token_hashes[sequences.ids] != 0).map_ids(word_ids), word_hashes

"""Rolling hashes of token spans, which ignore case and punctuation. They are part of the model format."""

import numpy as np

from wordgan.text.hashes import hash_texts, normalize_letters
from wordgan.text.sequences import TokenSequences
from wordgan.text.vocabulary import UNKNOWN_ID, Vocabulary

HASH_BASE = 0x9E3779B97F4A7C15  # It is odd, so it has an inverse modulo 2^64.


def hash_tokens(vocabulary: Vocabulary) -> np.ndarray:
    """Return a case-insensitive uint64 [vocabulary_size] for each token, which is 0 for punctuation."""
    token_hashes = hash_texts(vocabulary.tokens)
    token_hashes[[not normalize_letters(token) for token in vocabulary.tokens]] = 0
    token_hashes[UNKNOWN_ID] = 1  # Its placeholder would otherwise collide with the word "rare".
    return token_hashes


class SpanHasher:
    """Hashes the spans of a batch of sequences, from which punctuation is removed first.

    The span of length n at index i hashes to sum_j token_hash[i + j] * BASE^j modulo 2^64. That is a
    difference of two prefix sums divided by BASE^i, so a long span costs no more than a short one.
    """

    def __init__(self, sequences: TokenSequences, token_hashes: np.ndarray) -> None:
        self.words = sequences.select_tokens(token_hashes[sequences.ids] != 0)
        word_count = len(self.words.ids)
        self._rows = self.words.compute_row_indices()
        self._remaining_counts = self.words.offsets[self._rows + 1] - np.arange(word_count)
        self._inverse_powers = _compute_powers(pow(HASH_BASE, -1, 1 << 64), word_count)
        self._prefix_sums = np.zeros(word_count + 1, np.uint64)
        terms = token_hashes[self.words.ids] * _compute_powers(HASH_BASE, word_count)
        np.cumsum(terms, out=self._prefix_sums[1:])

    def hash_ngrams(self, length: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the hash of every span of `length` words, and the row that each is in."""
        starts = np.flatnonzero(self._remaining_counts >= length)
        return self._hash_spans(starts, starts + length), self._rows[starts]

    def hash_prefixes(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Return the hash of the first `lengths` [n] words of each of `rows` [n], which must not be empty."""
        starts = self.words.offsets[rows]
        return self._hash_spans(starts, starts + lengths)

    def _hash_spans(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return (self._prefix_sums[ends] - self._prefix_sums[starts]) * self._inverse_powers[starts]


def is_in_sorted(hashes: np.ndarray, sorted_hashes: np.ndarray) -> np.ndarray:
    """Return whether each of `hashes` is in the non-empty array `sorted_hashes`."""
    return sorted_hashes[np.searchsorted(sorted_hashes, hashes) % len(sorted_hashes)] == hashes


def _compute_powers(base: int, count: int) -> np.ndarray:
    return np.full(count, base, np.uint64).cumprod()

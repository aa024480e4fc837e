"""Queries on word vectors: nearest neighbours, analogies, and the word matrix of a sentence."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordgan.errors import WordganError
from wordgan.text.corpus import MAX_LENGTH
from wordgan.text.tokenization import Unit, strip_joiners, tokenize_text
from wordgan.validation import validate_range


class Neighbour(NamedTuple):
    word: str
    cosine: float


class WordMatrix(NamedTuple):
    words: list[str]
    matrix: np.ndarray  # [length, dim]: one row per word, then zero padding


@dataclass(frozen=True, eq=False, repr=False)
class VectorSpace:
    """Word vectors from `wordgan.open_vectors`. Words are looked up exactly, or else in lower case."""

    name: str
    words: list[str]
    matrix: np.ndarray  # float32 [word_count, dim]
    unit: Unit  # The tokenization of `word_matrix`.

    def __repr__(self) -> str:
        return f"<wordgan.VectorSpace: {self.name}, {len(self.words):,} x {self.matrix.shape[1]}>"

    def vector(self, word: str) -> np.ndarray:
        """Return the vector [dim] of `word`."""
        return self.matrix[self._find_row(word)]

    def neighbours(self, word: str, n: int = 10) -> list[Neighbour]:
        """Return the `n` other words with the highest cosine similarity to `word`."""
        return self._find_nearest([word], [1], n)

    def analogy(self, a: str, b: str, c: str, n: int = 10) -> list[Neighbour]:
        """Return the `n` other words nearest to `b` - `a` + `c`, with each vector normalized first."""
        return self._find_nearest([a, b, c], [-1, 1, 1], n)

    def word_matrix(self, sentence: str, length: int = 50) -> WordMatrix:
        """Return the tokens of `sentence` and their vectors, zero-padded to at least `length` rows."""
        validate_range("length", length, 0, MAX_LENGTH)
        tokens = tokenize_text(" ".join(unicodedata.normalize("NFC", sentence).split()), self.unit)
        if not 1 <= len(tokens) <= MAX_LENGTH:
            raise WordganError(
                f"The sentence must have between 1 and {MAX_LENGTH:,} tokens, got {len(tokens):,}."
            )
        vectors = self.matrix[[self._find_row(token) for token in tokens]]
        padding = max(0, length - len(tokens))
        return WordMatrix(list(map(strip_joiners, tokens)), np.pad(vectors, [(0, padding), (0, 0)]))

    def _find_nearest(self, words: Sequence[str], signs: Sequence[int], n: int) -> list[Neighbour]:
        """Return the `n` words nearest to the sum of the unit vectors of `words`, times `signs`."""
        if n < 1:
            raise WordganError(f"`n` must be at least 1, got {n}.")
        query_rows = [self._find_row(word) for word in words]
        query = np.array(signs, np.float32) @ self._unit_vectors[query_rows]
        if not query.any():
            raise WordganError(
                f"The vector for {' '.join(words)} is zero, so it has no neighbours. Try other words."
            )
        cosines = self._unit_vectors @ _normalize_vectors(query)
        best_rows = np.argsort(-cosines, kind="stable")[: n + len(query_rows)].tolist()
        other_rows = [row for row in best_rows if row not in query_rows]
        return [Neighbour(self.words[row], float(cosines[row])) for row in other_rows[:n]]

    def _find_row(self, word: str) -> int:
        normalized = unicodedata.normalize("NFC", word)
        for variant in (normalized, strip_joiners(normalized), strip_joiners(normalized).lower()):
            if variant in self._row_by_word:
                return self._row_by_word[variant]
        raise WordganError(
            f'{self.name} has no vector for "{strip_joiners(word)}". Try another word or spelling.'
        )

    @cached_property
    def _row_by_word(self) -> dict[str, int]:
        """A model's tokens include joiners. A word without them maps to its most frequent such token."""
        row_by_word = {word: row for row, word in enumerate(self.words)}
        for row, word in enumerate(self.words):
            row_by_word.setdefault(strip_joiners(word), row)
        return row_by_word

    @cached_property
    def _unit_vectors(self) -> np.ndarray:
        return _normalize_vectors(self.matrix)


def _normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)

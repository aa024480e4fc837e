"""The distribution of a corpus's line lengths, and the size of its alphabet by length."""

import math
from dataclasses import dataclass

import numpy as np

from wordgan.text.corpus import Corpus
from wordgan.text.tokenization import Unit

_DECODING_BATCH_SIZE = 10_000


@dataclass(frozen=True)
class LengthStatistics:
    """Statistics of the training lines. Both arrays are indexed by length."""

    unit: Unit
    lines: np.ndarray  # the number of lines with that many tokens
    characters: np.ndarray  # the number of distinct characters in prefixes of that many characters

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> LengthStatistics:
        """Compute the statistics of `corpus.train`."""
        train = corpus.train
        max_length = 0
        first_positions: dict[str, int] = {}
        for rows in np.array_split(np.arange(len(train)), math.ceil(len(train) / _DECODING_BATCH_SIZE)):
            texts = corpus.vocabulary.decode(train.to_padded(rows))
            columns = np.array(texts).view("U1").reshape(len(texts), -1).T
            max_length = max(max_length, len(columns))
            for position, column in enumerate(columns, start=1):
                for character in filter(None, np.unique(column).tolist()):
                    first_positions[character] = min(position, first_positions.get(character, position))
        new_counts = np.bincount(np.fromiter(first_positions.values(), int), minlength=max_length + 1)
        return cls(corpus.vocabulary.unit, np.bincount(train.lengths), new_counts.cumsum())


def remove_length_trend(values: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the residuals [n] of the least-squares fit of `values` to a + b log(`lengths`)."""
    inputs = np.vander(np.log(lengths), 2)
    return values - inputs @ np.linalg.lstsq(inputs, values)[0]

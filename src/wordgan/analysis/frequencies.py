"""The length and token distributions of a text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from wordgan.metrics.tokens import Tokens


@dataclass(frozen=True)
class Frequencies:
    """Relative frequencies. The field names are keys of scores.json."""

    lengths: list[float]  # the fraction of lines with each length, from 0
    tokens: dict[str, float]  # in descending order

    @classmethod
    def from_lines(cls, lines: Sequence[Tokens]) -> Self:
        """Return the distributions of `lines`."""
        counts = Counter(chain.from_iterable(lines))
        total = counts.total()
        return cls(
            (np.bincount([len(line) for line in lines]) / len(lines)).tolist(),
            {token: count / total for token, count in counts.most_common()},
        )

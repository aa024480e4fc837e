"""The mapping between a model's tokens and their ids."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from wordgan.text.tokenization import Unit, detokenize_text, tokenize_text

EOS_ID = 0
UNKNOWN_ID = 1  # An out-of-vocabulary token or a redacted span: read in training, never generated.
SPECIAL_TOKENS = ("<end>", "<rare>")  # No text is tokenized into these.


class Vocabulary:
    """`tokens[i]` is the token with id i. The list starts with `SPECIAL_TOKENS`."""

    def __init__(self, unit: Unit, tokens: Sequence[str]) -> None:
        self.unit: Unit = unit
        self.tokens = list(tokens)

    def __len__(self) -> int:
        return len(self.tokens)

    @cached_property
    def ids(self) -> dict[str, int]:
        """The id of each token."""
        return {token: index for index, token in enumerate(self.tokens)}

    def encode(self, text: str) -> list[int]:
        """Return the token ids of `text`, without EOS."""
        return self.encode_tokens(tokenize_text(text, self.unit))

    def encode_tokens(self, tokens: Iterable[str]) -> list[int]:
        """Return the id of each of `tokens`, or `UNKNOWN_ID`."""
        return [self.ids.get(token, UNKNOWN_ID) for token in tokens]

    def decode(self, rows: np.ndarray) -> list[str]:
        """Return the text of each of `rows` [n, width], up to its first EOS and without `UNKNOWN_ID`."""
        mask = np.logical_and.accumulate(rows != EOS_ID, axis=1) & (rows != UNKNOWN_ID)
        tokens = self._token_array[rows[mask]].tolist()
        offsets = [0, *mask.sum(axis=1).cumsum().tolist()]
        return [detokenize_text(tokens[start:end], self.unit) for start, end in pairwise(offsets)]

    @cached_property
    def _token_array(self) -> np.ndarray:
        return np.array(self.tokens, dtype=object)

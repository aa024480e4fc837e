"""Finding the quotes and brackets that a corpus balances, and the lines that leave them unbalanced."""

from collections.abc import Sequence

import numpy as np

from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import JOINER, strip_joiners
from wordgan.text.vocabulary import Vocabulary

# The opening symbol, then the closing one. Languages differ (“English”, „German“), so the corpus decides.
PAIRS = (
    "()",
    "[]",
    "{}",
    '""',
    "''",
    "“”",
    "‘’",
    "«»",
    "»«",
    "„“",
    "„”",
    "（）",
    "「」",
    "『』",
    "《》",
    "【】",
)
# Of the lines that use a pair. Real text has smileys, "1)" and quotations that span sentences.
_MIN_BALANCED_FRACTION = 0.7
_TREEBANK_QUOTES = {"``": "“", "''": "”"}


class BracketChecker:
    """Checks sequences of the tokens of one vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        symbols = (_TREEBANK_QUOTES.get(token) or strip_joiners(token) for token in vocabulary.tokens)
        self._symbols = np.array([symbol if len(symbol) == 1 else "" for symbol in symbols])
        self._is_bracket = np.isin(self._symbols, list("".join(PAIRS)))
        # A straight quote opens (+1) if it is joined to the next token, and closes (-1) if to the previous.
        joins_next = np.array([token.endswith(JOINER) for token in vocabulary.tokens], int)
        joins_previous = np.array([token.startswith(JOINER) for token in vocabulary.tokens], int)
        self._quote_directions = joins_next - joins_previous

    def find_balanced_pairs(self, sequences: TokenSequences) -> list[str]:
        """Return the members of `PAIRS` that `sequences` use and nearly always balance."""
        used_counts = dict.fromkeys(PAIRS, 0)
        unbalanced_counts = dict.fromkeys(PAIRS, 0)
        for block in sequences.iterate_blocks():
            brackets = block.select_tokens(self._is_bracket[block.ids])
            for pair in PAIRS:
                symbols = self._select_pair(brackets, pair)
                used_counts[pair] += int(np.count_nonzero(symbols.lengths))
                unbalanced_counts[pair] += int(self._check_pair(symbols, pair).sum())
        return [
            pair
            for pair, count in used_counts.items()
            if count and count - unbalanced_counts[pair] >= _MIN_BALANCED_FRACTION * count
        ]

    def find_unbalanced(self, sequences: TokenSequences, pairs: Sequence[str]) -> np.ndarray:
        """Return whether each sequence leaves one of `pairs` open, or closes one that is not open."""
        brackets = sequences.select_tokens(self._is_bracket[sequences.ids])
        is_unbalanced = np.zeros(len(sequences), bool)
        for pair in pairs:
            is_unbalanced |= self._check_pair(self._select_pair(brackets, pair), pair)
        return is_unbalanced

    def _select_pair(self, brackets: TokenSequences, pair: str) -> TokenSequences:
        return brackets.select_tokens(np.isin(self._symbols[brackets.ids], list(pair)))

    def _check_pair(self, symbols: TokenSequences, pair: str) -> np.ndarray:
        """Return whether each sequence, which has only the symbols of `pair`, is unbalanced."""
        opening, closing = tuple(pair)
        row_starts = symbols.offsets[symbols.compute_row_indices()]
        if opening == closing:
            depth_changes = np.where(symbols.compute_positions() % 2 == 0, 1, -1)
            is_misplaced = self._quote_directions[symbols.ids] == -depth_changes
        else:
            depth_changes = np.where(self._symbols[symbols.ids] == opening, 1, -1)
            depths = depth_changes.cumsum()
            is_misplaced = depths < (depths - depth_changes)[row_starts]
        return (symbols.sum_by_row(depth_changes) != 0) | (symbols.sum_by_row(is_misplaced) > 0)

"""A ragged array of token ids."""

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from tempfile import TemporaryFile, gettempdir

import numpy as np

from wordgan.errors import WordganError
from wordgan.text.vocabulary import EOS_ID

# Operations on a whole corpus process about this many ids at a time, which bounds their temporary arrays.
_BLOCK_SIZE = 1 << 18


@dataclass(frozen=True, eq=False)
class TokenSequences:
    """n rows of any lengths. Row i is `ids[offsets[i] : offsets[i + 1]]`."""

    ids: np.ndarray  # int32, without EOS
    offsets: np.ndarray  # int64 [n + 1]

    @classmethod
    def from_lengths(cls, ids: np.ndarray, lengths: np.ndarray) -> TokenSequences:
        """Split the flat `ids` into rows of `lengths` [n]."""
        return cls(ids.astype(np.int32, copy=False), np.concatenate([[0], lengths.cumsum(dtype=np.int64)]))

    @classmethod
    def from_lists(cls, rows: Iterable[Iterable[int]]) -> TokenSequences:
        """Consume `rows` one at a time."""
        ids = array("i")
        offsets = array("q", [0])
        for row in rows:
            ids.extend(row)
            offsets.append(len(ids))
        return cls(np.asarray(ids, dtype=np.int32), np.asarray(offsets, dtype=np.int64))

    @classmethod
    def from_padded(cls, rows: np.ndarray) -> TokenSequences:
        """Take each of `rows` [n, width] up to its first EOS."""
        valid_mask = np.logical_and.accumulate(rows != EOS_ID, axis=1)
        return cls.from_lengths(rows[valid_mask], valid_mask.sum(axis=1))

    def to_memmap(self) -> TokenSequences:
        """Return the same rows with memory-mapped ids.

        The file is anonymous, so no other process can open it, and it is deleted however the process ends.
        """
        try:
            with TemporaryFile() as file:
                file.write(self.ids.data)
                file.flush()
                return TokenSequences(np.asarray(np.memmap(file, self.ids.dtype, "r")), self.offsets)
        except OSError as error:
            raise WordganError(
                f"Can't write the encoded corpus to {gettempdir()}: {error.strerror}. "
                "Free space there, or set TMPDIR to another directory."
            ) from error

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """The length of each row, [n]."""
        return np.diff(self.offsets)

    def count_rows_within(self, token_count: int) -> int:
        """Return how many rows of the mean length, each with an EOS, fit in `token_count`; at least 1."""
        return max(token_count * len(self) // (len(self.ids) + len(self)), 1)

    def get_row(self, row: int) -> list[int]:
        """Return the ids of the row with index `row`."""
        return self.ids[self.offsets[row] : self.offsets[row + 1]].tolist()

    def to_padded(self, rows: np.ndarray, width: int | None = None) -> np.ndarray:
        """Return the rows with indices `rows` as int64 [len(rows), width], padded with EOS or truncated.

        The default `width` is the longest length plus one, so that every row has an EOS.
        """
        lengths = self.lengths[rows]
        columns = np.arange(lengths.max(initial=0) + 1 if width is None else width)
        valid_mask = columns < lengths[:, None]
        padded = np.full(valid_mask.shape, EOS_ID, dtype=np.int64)
        padded[valid_mask] = self.ids[(self.offsets[rows][:, None] + columns)[valid_mask]]
        return padded

    def compute_row_indices(self) -> np.ndarray:
        """Return the row index of each id."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def compute_positions(self) -> np.ndarray:
        """Return the position of each id within its row."""
        return np.arange(len(self.ids)) - np.repeat(self.offsets[:-1], self.lengths)

    def sum_by_row(self, values: np.ndarray) -> np.ndarray:
        """Return each row's sum [n] of the integer or boolean `values` [len(ids)]."""
        return np.diff(np.concatenate([[0], values.cumsum()])[self.offsets])

    def sum_values_by_row(self, values_by_id: np.ndarray) -> np.ndarray:
        """Return `sum_by_row(values_by_id[ids])`, computed in blocks."""
        sums = [block.sum_by_row(values_by_id[block.ids]) for block in self.iterate_blocks()]
        return np.concatenate([np.zeros(0, np.int64), *sums])

    def count_tokens(self, vocabulary_size: int) -> np.ndarray:
        """Return the number of occurrences of each id, [vocabulary_size]."""
        return sum(
            (np.bincount(block.ids, minlength=vocabulary_size) for block in self.iterate_blocks()),
            np.zeros(vocabulary_size, np.int64),
        )

    def iterate_blocks(self) -> Iterator[TokenSequences]:
        """Yield all rows in order, as views of about `_BLOCK_SIZE` ids."""
        boundaries = np.searchsorted(self.offsets, np.arange(_BLOCK_SIZE, len(self.ids), _BLOCK_SIZE))
        for start, stop in pairwise(sorted({0, *boundaries.tolist(), len(self)})):
            offsets = self.offsets[start : stop + 1]
            yield TokenSequences(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def select_rows(self, mask: np.ndarray) -> TokenSequences:
        """Return the rows whose element of `mask` [n] is true."""
        return TokenSequences.from_lengths(self.ids[np.repeat(mask, self.lengths)], self.lengths[mask])

    def select_tokens(self, mask: np.ndarray) -> TokenSequences:
        """Return every row with only the ids whose element of `mask` [len(ids)] is true."""
        return TokenSequences.from_lengths(self.ids[mask], self.sum_by_row(mask))

    def truncate(self, length: int) -> TokenSequences:
        """Return every row with at most its first `length` ids."""
        blocks = [block.ids[block.compute_positions() < length] for block in self.iterate_blocks()]
        return TokenSequences.from_lengths(np.concatenate(blocks), self.lengths.clip(max=length))

    def map_ids(self, new_ids: np.ndarray) -> TokenSequences:
        """Return every row with each id i replaced by `new_ids[i]`."""
        return TokenSequences(new_ids[self.ids], self.offsets)

    def substitute(self, table: TokenSequences) -> TokenSequences:
        """Return every row with each id i replaced by the ids of row i of `table`."""
        lengths = self.sum_values_by_row(table.lengths)
        ids = np.empty(lengths.sum(), np.int32)
        start = 0
        for block in self.iterate_blocks():
            sizes = table.lengths[block.ids]
            shifts = np.repeat(table.offsets[block.ids] - (sizes.cumsum() - sizes), sizes)
            ids[start : start + len(shifts)] = table.ids[shifts + np.arange(len(shifts))]
            start += len(shifts)
        return TokenSequences.from_lengths(ids, lengths)

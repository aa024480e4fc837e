"""Batches of rows of similar length, which need little padding."""

import math

import numpy as np

# Batches of exactly one length would each bias the model towards that length.
_MAX_LENGTH_JITTER = 1.4


class LengthBucketSampler:
    """Shuffled epochs of batches. A batch depends only on the step, so a checkpoint needs no state for it."""

    def __init__(self, lengths: np.ndarray, batch_size: int, seed: int) -> None:
        """`lengths` [row_count] holds each row's number of tokens, without EOS."""
        self.lengths = lengths
        self.seed = seed
        self.batches_per_epoch = math.ceil(len(lengths) / batch_size)
        self.mean_token_count = (int(lengths.sum()) + len(lengths)) / self.batches_per_epoch  # with EOS
        self._epoch = -1
        self._batches: list[np.ndarray] = []

    def sample_rows(self, step: int) -> np.ndarray:
        """Return the row indices of the batch of `step`."""
        epoch, batch_index = divmod(step, self.batches_per_epoch)
        if epoch != self._epoch:
            rng = np.random.default_rng([self.seed, epoch])
            sort_keys = self.lengths * rng.uniform(1, _MAX_LENGTH_JITTER, len(self.lengths))
            batches = np.array_split(sort_keys.argsort(), self.batches_per_epoch)
            self._batches = [batches[index] for index in rng.permutation(len(batches))]
            self._epoch = epoch
        return self._batches[batch_index]


def bucket_by_length(lengths: np.ndarray, tokens_per_batch: int = 3000) -> list[np.ndarray]:
    """Return every row index once, shortest row first, in batches of about `tokens_per_batch` tokens.

    A fixed number of rows would let the longest rows set the peak memory of a run.
    """
    rows = lengths.argsort(kind="stable")
    batch_indices = (lengths[rows] + 1).cumsum() // tokens_per_batch
    return np.split(rows, np.flatnonzero(np.diff(batch_indices)) + 1)

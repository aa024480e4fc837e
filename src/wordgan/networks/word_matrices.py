"""Codecs between lines of token ids and word matrices [n, length, dim], and nearest-vector search."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.text.vocabulary import EOS_ID, SPECIAL_TOKENS, UNKNOWN_ID

# A tile of this many queries and keys fits in the CPU cache.
_QUERY_BATCH_SIZE = 256
_KEY_BATCH_SIZE = 1 << 14
_ARGMAX_BLOCK_SIZE = 256


class MatrixCodec(ABC):
    """Encodes real lines for the critic, and decodes generator `outputs` [n, length, dim] to lines."""

    @abstractmethod
    def encode(self, token_ids: Tensor) -> Tensor:
        """Return the matrices [n, length, dim] of EOS-padded `token_ids` [n, length]."""

    def to_critic_input(self, outputs: Tensor) -> Tensor:
        """Return `outputs` in the representation of `encode`, differentiably."""
        return outputs.float()

    @abstractmethod
    def find_tokens(self, outputs: Tensor) -> Tensor:
        """Return the token id [n, length] of each row of `outputs`, with EOS for padding."""

    def decode(self, outputs: Tensor) -> Tensor:
        """Return EOS-padded token ids [n, length + 1]. Padding between tokens is removed."""
        token_ids = self.find_tokens(outputs.float())
        order = (token_ids == EOS_ID).byte().argsort(dim=1, stable=True)
        return F.pad(token_ids.gather(1, order), (0, 1), value=EOS_ID)


class VectorCodec(MatrixCodec):
    """Represents tokens by their `vectors` [vocabulary_size, dim], and padding by zeros.

    A row decodes to padding if its norm is at most `padding_threshold`, and otherwise to the nearest word by
    cosine among the first `candidate_count` vectors.
    """

    def __init__(self, vectors: Tensor, padding_threshold: float, candidate_count: int) -> None:
        self.vectors = vectors
        self.padding_threshold = padding_threshold
        self.candidate_count = candidate_count

    def encode(self, token_ids: Tensor) -> Tensor:
        return self.vectors[token_ids] * (token_ids != EOS_ID)[..., None]

    def find_tokens(self, outputs: Tensor) -> Tensor:
        token_mask = outputs.norm(dim=2) > self.padding_threshold
        keys = F.normalize(self.vectors[len(SPECIAL_TOKENS) : self.candidate_count], dim=1)
        token_ids = find_max_inner_product(outputs[token_mask], keys) + len(SPECIAL_TOKENS)
        return torch.full_like(token_mask, EOS_ID, dtype=torch.long).masked_scatter(token_mask, token_ids)


class OneHotCodec(MatrixCodec):
    """Represents real tokens, including EOS, as one-hot rows, and generated tokens as softmax rows."""

    def __init__(self, vocabulary_size: int) -> None:
        self.vocabulary_size = vocabulary_size

    def encode(self, token_ids: Tensor) -> Tensor:
        matrices = torch.zeros(*token_ids.shape, self.vocabulary_size, device=token_ids.device)
        return matrices.scatter_(2, token_ids[..., None], 1.0)

    def to_critic_input(self, outputs: Tensor) -> Tensor:
        return outputs.float().softmax(dim=2)

    def find_tokens(self, outputs: Tensor) -> Tensor:
        unknown_id = torch.tensor(UNKNOWN_ID, device=outputs.device)
        return outputs.index_fill(2, unknown_id, -torch.inf).argmax(dim=2)


def find_max_inner_product(queries: Tensor, keys: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return argmax_k (query . keys[k] + bias[k]) [n], for `queries` [n, dim] and `keys` [key_count, dim]."""
    if bias is None:
        bias = keys.new_zeros(len(keys))
    padding = -len(keys) % _ARGMAX_BLOCK_SIZE
    key_batches = F.pad(keys, (0, 0, 0, padding)).split(_KEY_BATCH_SIZE)
    bias_batches = F.pad(bias, (0, padding), value=-torch.inf).split(_KEY_BATCH_SIZE)

    def search_keys(query_batch: Tensor) -> Tensor:
        maxima = [
            _find_row_maxima(F.linear(query_batch, key_batch, bias_batch))
            for key_batch, bias_batch in zip(key_batches, bias_batches, strict=True)
        ]
        scores, columns = zip(*maxima, strict=True)
        best_batch = torch.stack(scores).argmax(dim=0, keepdim=True)
        return (best_batch * _KEY_BATCH_SIZE + torch.stack(columns).gather(0, best_batch))[0]

    return torch.cat([search_keys(query_batch) for query_batch in queries.split(_QUERY_BATCH_SIZE)])


def _find_row_maxima(scores: Tensor) -> tuple[Tensor, Tensor]:
    """Return `scores.max(dim=1)`. `amax` is much faster than `argmax`, so it selects a block first."""
    blocks = scores.unflatten(1, (-1, _ARGMAX_BLOCK_SIZE))
    maxima, block_indices = blocks.amax(dim=2).max(dim=1)
    best_blocks = blocks[torch.arange(len(blocks), device=blocks.device), block_indices]
    return maxima, block_indices * _ARGMAX_BLOCK_SIZE + best_blocks.argmax(dim=1)

"""Word embeddings that are computed from fixed word features."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.runtime.kernel_cache import pad_to_bucket_size
from wordgan.text.vocabulary import UNKNOWN_ID

_MAX_RESIDUAL_COUNT = 1 << 15  # Part of the model format.

EmbeddingLookup = Callable[[Tensor], Tensor]  # Maps token ids [...] to embeddings [..., embedding_dim].


class WordEmbedding(nn.Module):
    """Embeds a word as a learned projection of its fixed `features`, plus a learned per-word `residual`.

    Only the most frequent words have their own residual, and the rest share the unknown token's. They are
    too rare to learn one, and would add to the cost of every optimizer step.
    """

    features: Tensor  # [vocabulary_size, feature_dim]

    def __init__(self, vocabulary_size: int, feature_dim: int, embedding_dim: int) -> None:
        super().__init__()
        self.register_buffer("features", torch.zeros(vocabulary_size, feature_dim))
        self.projection = nn.Linear(feature_dim, embedding_dim, bias=False)
        self.residual = nn.Parameter(torch.zeros(min(vocabulary_size, _MAX_RESIDUAL_COUNT), embedding_dim))

    def forward(self, token_ids: Tensor) -> Tensor:
        """Return the embeddings [..., embedding_dim] of `token_ids` [...]."""
        if not token_ids.is_cpu:  # Finding the distinct ids would make the host wait for the device.
            return self._embed_tokens(token_ids)
        unique_ids, inverse_indices = token_ids.unique(return_inverse=True)
        return F.embedding(inverse_indices, self._embed_tokens(pad_to_bucket_size(unique_ids)))

    def compute_matrix(self) -> Tensor:
        """Return the embeddings of all words, [vocabulary_size, embedding_dim]."""
        return self(torch.arange(len(self.features), device=self.features.device))

    def _embed_tokens(self, token_ids: Tensor) -> Tensor:
        residual = F.embedding(token_ids.where(token_ids < len(self.residual), UNKNOWN_ID), self.residual)
        projected: Tensor = self.projection(self.features[token_ids])
        return (residual + projected).to(projected.dtype)

"""A conditional GRU language model."""

import torch
from torch import Tensor, nn

from wordgan.networks.dropout import apply_dropout
from wordgan.networks.embeddings import EmbeddingLookup
from wordgan.networks.feedforward import SwiGlu
from wordgan.networks.hierarchical_softmax import HierarchicalSoftmax
from wordgan.networks.masks import compute_valid_mask, shift_tokens_right
from wordgan.runtime.kernel_cache import pad_to_bucket_size
from wordgan.runtime.transfers import select_rows_to_compute


class Decoder(nn.Module):
    """A GRU whose input at each step is the previous token's embedding and a conditioning vector.

    Its output is a query, which `head` compares with the same embeddings (tied weights). EOS also serves as
    the start token. A `conditioning_dim` of 0 gives an unconditional language model, and a
    `feedforward_size` of 0 omits the feed-forward layer.
    """

    def __init__(
        self,
        vocabulary_size: int,
        embedding_dim: int,
        hidden_size: int,
        conditioning_dim: int,
        shortlist_size: int,
        dropout: float,
        feedforward_size: int,
    ) -> None:
        super().__init__()
        self.dropout = dropout
        self.embedding_dim = embedding_dim
        self.conditioning_dim = conditioning_dim
        input_size = embedding_dim + conditioning_dim
        self.gru = nn.GRU(input_size, hidden_size, batch_first=True)
        self.query_projection = nn.Linear(hidden_size + conditioning_dim, embedding_dim)
        self.feedforward: SwiGlu | None = None
        if feedforward_size:
            self.feedforward = SwiGlu(hidden_size + input_size, feedforward_size, embedding_dim, dropout)
        self.head = HierarchicalSoftmax(vocabulary_size, embedding_dim, shortlist_size)

    def forward(
        self,
        token_ids: Tensor,
        embedding: EmbeddingLookup,
        conditioning: Tensor,
        initial_hidden: Tensor | None = None,
    ) -> Tensor:
        """Return the teacher-forced negative log-likelihood [n, length] of each token, and 0 for padding.

        `token_ids` [n, length] is EOS-padded, and the first EOS of each line counts as a token.
        `conditioning` is [n, length, conditioning_dim]. `initial_hidden` [n, hidden_size] defaults to zeros.
        """
        embeddings = embedding(shift_tokens_right(token_ids.T).T)
        inputs = torch.cat([apply_dropout(embeddings, self.dropout / 2, self.training), conditioning], dim=2)
        states, _ = self.gru(inputs, None if initial_hidden is None else initial_hidden[None])
        valid_mask = compute_valid_mask(token_ids.T).T
        indices = select_rows_to_compute(valid_mask.flatten())
        padded_indices = pad_to_bucket_size(indices)
        states, inputs, target_ids = (
            tensor.flatten(0, 1).index_select(0, padded_indices) for tensor in (states, inputs, token_ids)
        )
        queries = self._compute_queries(apply_dropout(states, self.dropout, self.training), inputs)
        token_nll = self.head.compute_nll(queries, embedding, target_ids)[: len(indices)]
        return (
            token_nll.new_zeros(token_ids.numel()).index_copy(0, indices, token_nll).view(token_ids.shape)
            * valid_mask
        )

    def _compute_queries(self, hidden: Tensor, inputs: Tensor) -> Tensor:
        """Return queries [n, embedding_dim], from the GRU's outputs `hidden` [n, hidden_size].

        The GRU's `inputs` [n, embedding_dim + conditioning_dim] are used again, as a skip connection.
        """
        queries = self.query_projection(torch.cat([hidden, inputs[:, self.embedding_dim :]], dim=1))
        if self.feedforward is None:
            return queries
        return queries + self.feedforward(torch.cat([hidden, inputs], dim=1))

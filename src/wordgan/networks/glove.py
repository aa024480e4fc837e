"""The GloVe model of co-occurrence counts (Pennington, Socher and Manning, 2014)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Glove(nn.Module):
    """Predicts the log co-occurrence count log X[i, j] as w_i . c_j + b_i + b_j.

    Words in `frozen_mask` [vocabulary_size] keep their row of `pretrained_vectors` [vocabulary_size, dim].
    """

    pretrained_vectors: Tensor
    frozen_mask: Tensor

    def __init__(self, pretrained_vectors: Tensor, frozen_mask: Tensor, context_count: int) -> None:
        super().__init__()
        vocabulary_size, dim = pretrained_vectors.shape
        self.register_buffer("pretrained_vectors", pretrained_vectors, persistent=False)
        self.register_buffer("frozen_mask", frozen_mask, persistent=False)
        # The last column of each matrix holds the biases.
        self.word_embeddings = nn.Parameter(0.02 * torch.randn(vocabulary_size, dim + 1))
        self.context_embeddings = nn.Parameter(0.02 * torch.randn(context_count, dim + 1))

    def forward(self, word_ids: Tensor, context_ids: Tensor) -> Tensor:
        """Return the predicted log counts [n] for the pairs of `word_ids` [n] and `context_ids` [n]."""
        words = F.embedding(word_ids, self.word_embeddings)
        contexts = F.embedding(context_ids, self.context_embeddings)
        vectors = torch.where(
            self.frozen_mask[word_ids, None], self.pretrained_vectors[word_ids], words[:, :-1]
        )
        return (vectors * contexts[:, :-1]).sum(dim=1) + words[:, -1] + contexts[:, -1]

    def get_word_vectors(self) -> Tensor:
        """Return the word vectors [vocabulary_size, dim], without biases or gradients."""
        learned_vectors = self.word_embeddings[:, :-1].detach()
        return torch.where(self.frozen_mask[:, None], self.pretrained_vectors, learned_vectors)

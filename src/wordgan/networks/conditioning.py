"""Encodes a line's label and prompt as a conditioning vector."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.networks.embeddings import EmbeddingLookup
from wordgan.text.vocabulary import EOS_ID

_ENCODING_DIM = 64  # Per label and per prompt. Part of the model format.


class ConditionEncoder(nn.Module):
    """Concatenates a label embedding and a prompt encoding, each RMS-normalized.

    Without labels and prompts, it has no parameters and `output_size` is 0. `prompt_dropout` is the fraction
    of training lines whose whole prompt is dropped, so that the model also learns to generate without one.
    """

    def __init__(
        self, label_count: int, has_prompts: bool, embedding_dim: int, dropout: float, prompt_dropout: float
    ) -> None:
        super().__init__()
        self.output_size = 0
        self.label_embeddings: nn.Parameter | None = None
        self.prompt_encoder: _PromptEncoder | None = None
        if label_count:
            self.label_embeddings = nn.Parameter(torch.randn(label_count, _ENCODING_DIM))
            self.output_size += _ENCODING_DIM
        if has_prompts:
            self.prompt_encoder = _PromptEncoder(embedding_dim, dropout, prompt_dropout)
            self.output_size += _ENCODING_DIM

    def forward(self, label_ids: Tensor, prompt_ids: Tensor, embedding: EmbeddingLookup) -> Tensor:
        """Return conditioning [n, output_size] for `label_ids` [n] and EOS-padded `prompt_ids` [n, k]."""
        encodings = []
        if self.label_embeddings is not None:
            encodings.append(F.embedding(label_ids, self.label_embeddings))
        if self.prompt_encoder is not None:
            encodings.append(self.prompt_encoder(prompt_ids, embedding))
        if not encodings:
            return torch.zeros(len(label_ids), 0, device=label_ids.device)
        return torch.cat([F.rms_norm(encoding.float(), [_ENCODING_DIM]) for encoding in encodings], dim=1)


class _PromptEncoder(nn.Module):
    """Combines a bag of words, which captures the topic, with a GRU, which captures word order."""

    def __init__(self, embedding_dim: int, dropout: float, prompt_dropout: float) -> None:
        super().__init__()
        self.prompt_dropout = prompt_dropout
        self.gru = nn.GRU(embedding_dim, _ENCODING_DIM, batch_first=True)
        self.projection = nn.Linear(embedding_dim + _ENCODING_DIM, _ENCODING_DIM)
        self.dropout = nn.Dropout(dropout)

    def forward(self, prompt_ids: Tensor, embedding: EmbeddingLookup) -> Tensor:
        """Return the encodings [n, _ENCODING_DIM] of `prompt_ids` [n, length]. Every row must end in EOS."""
        if self.training:
            keep_mask = torch.rand(len(prompt_ids), 1, device=prompt_ids.device) > self.prompt_dropout
            prompt_ids = prompt_ids.where(keep_mask, EOS_ID)
        token_mask = prompt_ids != EOS_ID
        lengths = token_mask.sum(dim=1)
        embeddings = self.dropout(embedding(prompt_ids))
        bag_of_words = (embeddings * token_mask[..., None]).sum(dim=1) / (1 + lengths[:, None]).sqrt()
        states, _ = self.gru(embeddings)
        final_states = states[torch.arange(len(prompt_ids), device=prompt_ids.device), lengths]
        return self.projection(self.dropout(torch.cat([bag_of_words, final_states], dim=1)))

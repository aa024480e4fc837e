"""A two-level softmax over the vocabulary, tied to the input embeddings."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from wordgan.networks.embeddings import EmbeddingLookup
from wordgan.networks.masks import MASKED_LOGIT, mask_special_tokens
from wordgan.runtime.transfers import select_rows_to_compute
from wordgan.text.vocabulary import UNKNOWN_ID
from wordgan.vectors.geometry import sort_by_similarity

# Part of the model format.
_LOGIT_SCALE = 0.3
_MIN_CLUSTER_SIZE = 32
_MAX_CLUSTER_COUNT = 1024

_NEGATIVE_FRACTION = 0.25
_MAX_NEGATIVE_COUNT = 31
_PSEUDOCOUNT = 0.5
# MKL computes a product up to 1.5 times as fast if its rows are aligned to this many columns.
_COLUMN_MULTIPLE = 16


class HierarchicalSoftmax(nn.Module):
    """A class-based softmax, p(token) = p(cluster) p(token | cluster), whose cost grows slowly with size.

    Each of the `shortlist_size` most frequent tokens is a cluster by itself, and its cluster id is its token
    id. The other tokens are grouped by similarity into tail clusters of equal size; tail cluster i has the
    cluster id `shortlist_size` + i. Every logit is the scaled dot product of the query with an embedding,
    plus the log count in the corpus and a learned bias.

    `queries` is always [n, embedding_dim].
    """

    cluster_tokens: Tensor  # [tail_count, cluster_size]: token ids, padded with UNKNOWN_ID
    cluster_ids: Tensor  # [vocabulary_size]: the cluster of each token
    cluster_offsets: Tensor  # [vocabulary_size]: the index of each token within its cluster
    cluster_log_counts: Tensor  # [shortlist_size + tail_count]
    token_log_counts: Tensor  # [tail_count, cluster_size], MASKED_LOGIT for padding

    def __init__(self, vocabulary_size: int, embedding_dim: int, shortlist_size: int) -> None:
        super().__init__()
        self.shortlist_size = min(shortlist_size, vocabulary_size)
        tail_token_count = vocabulary_size - self.shortlist_size
        self.cluster_size = max(_MIN_CLUSTER_SIZE, math.ceil(tail_token_count / _MAX_CLUSTER_COUNT))
        tail_count = math.ceil(tail_token_count / self.cluster_size)
        self.cluster_embeddings = nn.Parameter(torch.zeros(tail_count, embedding_dim))
        self.cluster_bias = nn.Parameter(torch.zeros(self.shortlist_size + tail_count))
        self.token_bias = nn.Parameter(torch.zeros(tail_count * self.cluster_size))
        self.register_buffer("cluster_tokens", torch.zeros(tail_count, self.cluster_size, dtype=torch.long))
        self.register_buffer("cluster_ids", torch.zeros(vocabulary_size, dtype=torch.long))
        self.register_buffer("cluster_offsets", torch.zeros(vocabulary_size, dtype=torch.long))
        self.register_buffer("cluster_log_counts", torch.zeros(self.shortlist_size + tail_count))
        self.register_buffer("token_log_counts", torch.zeros(tail_count, self.cluster_size))

    def build_clusters(self, vectors: Tensor, counts: Tensor) -> None:
        """Fill the buffers from word `vectors` [vocabulary_size, dim] and their corpus `counts`."""
        order = sort_by_similarity(vectors[self.shortlist_size :].cpu().numpy(), self.cluster_size)
        tail_ids = torch.from_numpy(order).to(counts.device) + self.shortlist_size
        indices = torch.arange(len(tail_ids), device=counts.device)
        self.cluster_tokens.fill_(UNKNOWN_ID).view(-1)[indices] = tail_ids
        self.cluster_ids.copy_(torch.arange(len(counts)))
        self.cluster_ids[tail_ids] = self.shortlist_size + indices // self.cluster_size
        self.cluster_offsets[tail_ids] = indices % self.cluster_size

        counts = counts + _PSEUDOCOUNT
        cluster_counts = torch.zeros_like(self.cluster_log_counts).index_add_(0, self.cluster_ids, counts)
        self.cluster_log_counts.copy_(cluster_counts.log())
        padding_mask = self.cluster_tokens == UNKNOWN_ID
        self.token_log_counts.copy_(counts.log()[self.cluster_tokens].masked_fill(padding_mask, MASKED_LOGIT))

    def get_token_count(self, token_id: int) -> float:
        """Return the smoothed corpus count of `token_id`."""
        if token_id < self.shortlist_size:
            return self.cluster_log_counts[token_id].exp().item()
        tail_index = self.cluster_ids[token_id] - self.shortlist_size
        return self.token_log_counts[tail_index, self.cluster_offsets[token_id]].exp().item()

    def build_cluster_layer(self, embedding: EmbeddingLookup) -> tuple[Tensor, Tensor]:
        """Return the weight and bias that map queries to the logits of all clusters.

        Their outputs are padded with -inf to a multiple of `_COLUMN_MULTIPLE` columns.
        """
        padding = -len(self.cluster_bias) % _COLUMN_MULTIPLE
        shortlist_embeddings = embedding(torch.arange(self.shortlist_size, device=self.cluster_bias.device))
        weight = torch.cat([shortlist_embeddings, F.pad(self.cluster_embeddings, (0, 0, 0, padding))])
        # Centering reduces the rounding error in bfloat16.
        bias = self.cluster_log_counts - self.cluster_log_counts.mean() + self.cluster_bias
        return _LOGIT_SCALE * weight, F.pad(bias, (0, padding), value=-torch.inf)

    def compute_token_logits(
        self, queries: Tensor, embedding: EmbeddingLookup, clusters: Tensor, offsets: Tensor
    ) -> Tensor:
        """Return the logits [n, k] of the tokens at `offsets` ([n, k] or [k]) within each query's cluster.

        `clusters` [n] holds row indices of `cluster_tokens`: cluster ids minus `shortlist_size`.
        """
        flat_indices = clusters[:, None] * self.cluster_size + offsets
        keys = embedding(self.cluster_tokens.take(flat_indices))
        products = ((queries * _LOGIT_SCALE)[:, None] @ keys.mT)[:, 0].float()
        bias = self.token_bias.index_select(0, flat_indices.flatten()).view_as(flat_indices)
        return products + self.token_log_counts.take(flat_indices) + bias

    def compute_nll(self, queries: Tensor, embedding: EmbeddingLookup, target_ids: Tensor) -> Tensor:
        """Return the negative log-likelihood [n] of `target_ids` [n].

        In training mode, the softmax within a tail cluster is estimated from sampled negatives.
        """
        cluster_logits = F.linear(queries, *self.build_cluster_layer(embedding))
        cluster_nll = F.cross_entropy(cluster_logits, self.cluster_ids[target_ids], reduction="none")
        if not len(self.cluster_tokens):
            return cluster_nll

        device = target_ids.device
        other_count = self.cluster_size - 1
        if self.training:
            negative_count = min(int(_NEGATIVE_FRACTION * other_count), _MAX_NEGATIVE_COUNT)
            negative_shifts = 1 + torch.randperm(other_count, device=device)[:negative_count]
        else:
            negative_shifts = 1 + torch.arange(other_count, device=device)
        shifts = F.pad(negative_shifts, (1, 0))  # Column 0 is the target.
        tail_rows = select_rows_to_compute(target_ids >= self.shortlist_size)
        tail_ids = target_ids[tail_rows]
        clusters = (self.cluster_ids[tail_ids] - self.shortlist_size).clamp(min=0)
        offsets = (self.cluster_offsets[tail_ids][:, None] + shifts) % self.cluster_size
        logits = self.compute_token_logits(queries[tail_rows], embedding, clusters, offsets)
        negative_log_mass = logits[:, 1:].logsumexp(dim=1) + math.log(other_count / len(negative_shifts))
        tail_nll = F.softplus(negative_log_mass - logits[:, 0]) * (tail_ids >= self.shortlist_size)
        return cluster_nll.index_add(0, tail_rows, tail_nll)

    def compute_log_probabilities(
        self, queries: Tensor, embedding: EmbeddingLookup, allow_eos: bool
    ) -> Tensor:
        """Return the log-probabilities [n, vocabulary_size] after `mask_special_tokens`."""
        cluster_logits = F.linear(queries, *self.build_cluster_layer(embedding))
        cluster_logits = mask_special_tokens(cluster_logits, allow_eos)
        products = F.linear(queries * _LOGIT_SCALE, embedding(self.cluster_tokens.flatten()))
        token_logits = products + self.token_log_counts.flatten() + self.token_bias
        within_cluster = token_logits.unflatten(1, self.cluster_tokens.shape).log_softmax(dim=2)

        log_probabilities = cluster_logits.log_softmax(dim=1)[:, self.cluster_ids]
        tail = slice(self.shortlist_size, None)
        clusters = self.cluster_ids[tail] - self.shortlist_size
        log_probabilities[:, tail] += within_cluster[:, clusters, self.cluster_offsets[tail]]
        return log_probabilities

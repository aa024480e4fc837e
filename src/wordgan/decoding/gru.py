"""One decoding step of the GRU decoder with a hierarchical softmax."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.loop import DecoderState
from wordgan.decoding.source_bias import SourceBias
from wordgan.decoding.token_sampler import MinPSampler
from wordgan.networks.cells import GruGates
from wordgan.networks.decoder_step import DecoderStep
from wordgan.networks.hierarchical_softmax import HierarchicalSoftmax
from wordgan.networks.masks import mask_special_tokens
from wordgan.recipes.schema.decoder import ConstraintSettings


class LogitBias(NamedTuple):
    """A bias on each token's logit, for each distinct label of a batch."""

    tokens: Tensor  # [label_count, vocabulary_size]
    clusters: Tensor  # [label_count, cluster_count]: the log of the mean of exp(bias) in each cluster

    @classmethod
    def from_token_bias(cls, token_bias: Tensor, head: HierarchicalSoftmax) -> Self:
        log_frequencies = head.token_log_counts.log_softmax(dim=1)
        tail_bias = (log_frequencies + token_bias[:, head.cluster_tokens]).logsumexp(dim=2)
        return cls(token_bias, torch.cat([token_bias[:, : head.shortlist_size], tail_bias], dim=1))


class GruOutputs(NamedTuple):
    queries: Tensor  # [n, embedding_dim]
    cluster_logits: Tensor  # [n, cluster_count], before any bias. Sampling overwrites them.


@dataclass(frozen=True)
class GruStepDecoder:
    """A `StepDecoder` for a `Decoder`.

    Its state is the hidden state [n, hidden_size], the conditioning [n, conditioning_dim], each line's row
    [n] in the `LogitBias`, and then the tensors of a `SourceBias` if the lines have sources.
    """

    decoder_step: DecoderStep
    conditioning_deltas: Tensor  # [vocabulary_size, conditioning_dim]: subtracted once a token is generated
    bias: LogitBias | None
    bias_before_min_length: LogitBias | None
    settings: ConstraintSettings

    def step(self, state: DecoderState, token_ids: Tensor) -> tuple[DecoderState, GruOutputs]:
        hidden, conditioning, bias_rows, *sources = state
        conditioning = self._advance_conditioning(conditioning, token_ids)
        gates, queries = self.decoder_step(hidden, token_ids, conditioning)
        if sources:
            sources = list(SourceBias(*sources).advance(token_ids, self.settings))
        outputs = GruOutputs(queries, self.decoder_step.compute_cluster_logits(queries))
        return (gates.hidden, conditioning, bias_rows, *sources), outputs

    def sample_tokens(
        self, state: DecoderState, outputs: GruOutputs, token_sampler: MinPSampler, allow_eos: bool
    ) -> Tensor:
        """Sample a cluster under min-p, and then a token of it if it is a tail cluster."""
        head = self.decoder_step.head
        _, _, bias_rows, *sources = state
        bias = self.bias if allow_eos else self.bias_before_min_length
        cluster_logits = mask_special_tokens(outputs.cluster_logits, allow_eos)
        if bias is not None:
            cluster_logits += F.embedding(bias_rows, bias.clusters)
        if sources:
            SourceBias(*sources).add_to_logits(cluster_logits, head.cluster_ids)
        # For min-p, a cluster's count is the geometric mean of its total and of its mean token count.
        log_counts = head.cluster_log_counts.clone()
        log_counts[head.shortlist_size :] -= math.log(head.cluster_size) / 2
        token_ids = token_sampler.sample(cluster_logits, log_counts)

        tail_rows = (token_ids >= head.shortlist_size).nonzero()[:, 0]
        clusters = token_ids[tail_rows] - head.shortlist_size
        queries = outputs.queries[tail_rows]
        token_logits = self._compute_token_logits(queries, clusters, bias, bias_rows[tail_rows])
        token_ids[tail_rows] = head.cluster_tokens[clusters, token_sampler.sample_untruncated(token_logits)]
        return (
            SourceBias(*sources).select_source_tokens(token_ids, head.cluster_ids) if sources else token_ids
        )

    def score_tokens(self, state: DecoderState, outputs: GruOutputs, token_ids: tuple[int, ...]) -> Tensor:
        """Return the log-probability [n, len(token_ids)] of each of `token_ids` as the next token."""
        head = self.decoder_step.head
        bias_rows = state[2]
        queries, cluster_logits = outputs
        if self.bias is not None:
            cluster_logits = cluster_logits + F.embedding(bias_rows, self.bias.clusters)
        scores = cluster_logits.float().log_softmax(dim=1)[:, head.cluster_ids[list(token_ids)]]
        for column, token_id in enumerate(token_ids):
            if token_id >= head.shortlist_size:
                clusters = head.cluster_ids[[token_id]] - head.shortlist_size
                token_logits = self._compute_token_logits(queries, clusters, self.bias, bias_rows)
                scores[:, column] += token_logits.log_softmax(dim=1)[:, head.cluster_offsets[token_id]]
        return scores

    def compute_log_probabilities(self, outputs: GruOutputs, allow_eos: bool) -> Tensor:
        return self.decoder_step.head.compute_log_probabilities(
            outputs.queries, self.decoder_step.embed_tokens, allow_eos
        )

    def compute_gates(self, state: DecoderState, token_ids: Tensor) -> GruGates:
        gates, _ = self.decoder_step(state[0], token_ids, self._advance_conditioning(state[1], token_ids))
        return gates

    def _advance_conditioning(self, conditioning: Tensor, token_ids: Tensor) -> Tensor:
        return conditioning - F.embedding(token_ids, self.conditioning_deltas)

    def _compute_token_logits(
        self, queries: Tensor, clusters: Tensor, bias: LogitBias | None, bias_rows: Tensor
    ) -> Tensor:
        """Return the logits [n, cluster_size] of the tokens of the tail `clusters`, [n] or [1] for all."""
        head = self.decoder_step.head
        offsets = torch.arange(head.cluster_size, device=queries.device)
        logits = head.compute_token_logits(queries, self.decoder_step.embed_tokens, clusters, offsets)
        return (
            logits
            if bias is None
            else logits + bias.tokens[bias_rows[:, None], head.cluster_tokens[clusters]]
        )

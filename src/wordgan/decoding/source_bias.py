"""A logit bias towards the tokens of source texts, which a small latent only approximates."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from wordgan.recipes.schema.decoder import ConstraintSettings
from wordgan.text.vocabulary import EOS_ID


class EncodedSource(NamedTuple):
    token_ids: tuple[int, ...]
    weight: float


class SourceBias(NamedTuple):
    """The source tokens of each line, with an EOS after each source. Every tensor is [n, token_count]."""

    token_ids: Tensor
    previous_ids: Tensor  # the token that precedes each in its source
    weights: Tensor  # the weight of its source, or 0 once the token has been generated
    logit_bias: Tensor  # at the current step

    @classmethod
    def from_sources(cls, mixtures: Sequence[Sequence[EncodedSource]], device: torch.device) -> Self:
        """Return the initial state, with a row for each of `mixtures`."""
        tables = [
            torch.tensor(
                [
                    (token_id, previous_id, source.weight)
                    for source in sources
                    for previous_id, token_id in pairwise((EOS_ID, *source.token_ids, EOS_ID))
                ]
            ).view(-1, 3)
            for sources in mixtures
        ]
        token_ids, previous_ids, weights = pad_sequence(tables, batch_first=True).to(device).unbind(dim=2)
        return cls(token_ids.long(), previous_ids.long(), weights, torch.zeros_like(weights))

    def advance(self, generated_ids: Tensor, settings: ConstraintSettings) -> Self:
        """Return the state after each line has generated its entry of `generated_ids` [n]."""
        is_word = self.token_ids != EOS_ID
        is_generated = (generated_ids[:, None] == self.token_ids) & is_word & (self.weights > 0)
        # A token that a source has twice is used up one occurrence at a time.
        weights = self.weights.masked_fill(is_generated & (is_generated.cumsum(dim=1) == 1), 0)
        is_next_in_source = generated_ids[:, None] == self.previous_ids
        scale = torch.where(is_word, settings.source_bias, 0) + torch.where(
            is_next_in_source, settings.source_order_bias, 0
        )
        return self._replace(weights=weights, logit_bias=weights * scale)

    def add_to_logits(self, cluster_logits: Tensor, cluster_ids: Tensor) -> None:
        """Raise in place the logit [n, cluster_count] of each source token's cluster, by its largest bias."""
        columns = cluster_ids[self.token_ids]
        raised_logits = cluster_logits.gather(1, columns) + self.logit_bias.to(cluster_logits.dtype)
        cluster_logits.scatter_reduce_(1, columns, raised_logits, "amax")

    def select_source_tokens(self, sampled_ids: Tensor, cluster_ids: Tensor) -> Tensor:
        """Return `sampled_ids` [n], with a biased source token in place of any token of the same cluster."""
        is_match = (cluster_ids[sampled_ids, None] == cluster_ids[self.token_ids]) & (self.logit_bias > 0)
        first_matches = self.token_ids.take_along_dim(is_match.int().argmax(dim=1, keepdim=True), dim=1)
        return torch.where(is_match.any(dim=1), first_matches[:, 0], sampled_ids)

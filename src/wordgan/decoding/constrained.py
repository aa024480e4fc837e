"""Decoding with a prefix, a keyword or a suffix, by importance resampling of unconstrained drafts.

A first pass decodes drafts. It records the probability of the prefix under each draft's conditioning, and of
the keyword at each of its positions. Beginnings are resampled by those weights, and a second pass continues
them. That samples the model's own lines with the keyword, at a cost that does not depend on its frequency.
A suffix is placed in the same way, by the probability of all its tokens and then EOS at each position.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.gru import GruOutputs, GruStepDecoder
from wordgan.decoding.loop import (
    UNCONSTRAINED_ID,
    DecoderState,
    DecodingSetup,
    decode_tokens,
    select_state_rows,
)
from wordgan.decoding.token_constraints import TokenCandidates, TokenConstraints, TokenIds
from wordgan.networks.masks import MASKED_LOGIT
from wordgan.text.vocabulary import EOS_ID


def decode_constrained(
    setup: DecodingSetup,
    group_ids: Tensor,
    prefix_ids: TokenIds,
    constraints: TokenConstraints,
    sequence_length: int,
) -> Tensor:
    """Return EOS-padded ids [n, sequence_length], given a `setup` with k consecutive drafts for each line.

    A line continues a draft of any line with the same entry in `group_ids` [n], which is on the CPU.
    """
    forced_ids = torch.zeros(len(setup.state[0]), 0, dtype=torch.long, device=setup.state[0].device)
    if prefix_ids or constraints.keyword:
        rows, forced_ids = _sample_beginnings(setup, group_ids, prefix_ids, constraints, sequence_length)
        setup = setup._replace(state=select_state_rows(setup.state, rows))
    if constraints.suffix_ids:
        return _decode_with_suffix(setup, group_ids, forced_ids, constraints, sequence_length)
    # A prefix alone is not a line.
    min_length = max(constraints.min_length, len(prefix_ids) + 1 if prefix_ids else 0)
    return decode_tokens(setup, sequence_length, min_length, forced_ids)


def select_token_variants(setup: DecodingSetup, candidates: TokenCandidates) -> TokenIds:
    """Return, for each token of a prefix, the candidate with the highest mean log-probability."""
    decoder, state, _ = setup
    assert isinstance(decoder, GruStepDecoder)
    token_ids = [EOS_ID]
    for variant_ids in candidates:
        state, outputs = decoder.step(
            state, torch.full([len(state[0])], token_ids[-1], device=state[0].device)
        )
        token_ids.append(variant_ids[decoder.score_tokens(state, outputs, variant_ids).mean(dim=0).argmax()])
    return tuple(token_ids[1:])


def _sample_beginnings(
    setup: DecodingSetup,
    group_ids: Tensor,
    prefix_ids: TokenIds,
    constraints: TokenConstraints,
    sequence_length: int,
) -> tuple[Tensor, Tensor]:
    """Return each line's draft index [n], and its forced ids [n, any] up to the prefix's or keyword's end."""
    assert isinstance(setup.decoder, GruStepDecoder)
    draft_count = len(setup.state[0])
    device = setup.state[0].device
    keyword = constraints.keyword
    if keyword:
        max_length = min(sequence_length - 1, constraints.max_length or sequence_length)
        draft_length = max(len(prefix_ids), max_length - len(keyword) - len(constraints.suffix_ids)) + 1
        keyword_scores = torch.full((draft_count, draft_length, len(keyword[0])), -torch.inf, device=device)
    else:
        draft_length = len(prefix_ids)
        keyword_scores = torch.zeros(draft_count, 1, 1, device=device)
    scorer = _DraftScorer(
        setup.decoder, prefix_ids, keyword, torch.zeros(draft_count, device=device), keyword_scores
    )
    forced_ids = torch.tensor(prefix_ids, dtype=torch.long, device=device).expand(draft_count, -1)
    drafts = decode_tokens(setup, draft_length, len(prefix_ids), forced_ids, scorer.record_step)

    log_weights = scorer.keyword_scores + scorer.prefix_scores[:, None, None]
    flat_indices = _resample(log_weights.view(len(group_ids), -1).cpu(), group_ids, setup.token_sampler.rng)
    rows, start_positions, variants = torch.unravel_index(flat_indices.to(device), log_weights.shape)
    forced_ids = drafts[rows]
    if keyword:
        tail_ids = [candidates[0] for candidates in keyword[1:]]
        keyword_ids = torch.tensor([(first_id, *tail_ids) for first_id in keyword[0]], device=device)
        forced_ids = _insert_tokens(forced_ids, start_positions, keyword_ids[variants])
    return rows, forced_ids


def _decode_with_suffix(
    setup: DecodingSetup,
    group_ids: Tensor,
    forced_ids: Tensor,
    constraints: TokenConstraints,
    sequence_length: int,
) -> Tensor:
    """Return EOS-padded ids [n, sequence_length]: drafts that start with `forced_ids`, cut for the suffix."""
    decoder = setup.decoder
    assert isinstance(decoder, GruStepDecoder)
    suffix_ids = constraints.suffix_ids
    max_length = min(sequence_length - 1, constraints.max_length or sequence_length)
    position_count = max_length - len(suffix_ids) + 1
    min_position = max(constraints.min_length - len(suffix_ids), 0)
    min_positions = (forced_ids != UNCONSTRAINED_ID).sum(dim=1).clamp(min=min_position)
    # It is finite, so that a group without a valid position still gets a line, which the filters reject.
    log_weights = torch.full((len(forced_ids), position_count), MASKED_LOGIT, device=forced_ids.device)

    def record_step(position: int, rows: Tensor, state: DecoderState, outputs: GruOutputs) -> None:
        if position >= min_position:
            scores = _score_ending(decoder, state, outputs, suffix_ids)[: len(rows)]
            log_weights[rows, position] = scores.where(position >= min_positions[rows], MASKED_LOGIT)

    drafts = decode_tokens(setup, position_count, min_position, forced_ids, record_step)
    flat_indices = _resample(log_weights.view(len(group_ids), -1).cpu(), group_ids, setup.token_sampler.rng)
    rows, start_positions = torch.unravel_index(flat_indices.to(drafts.device), log_weights.shape)
    token_ids = _insert_tokens(
        drafts[rows], start_positions, drafts.new_tensor(suffix_ids).expand(len(rows), -1)
    )
    token_ids = token_ids.masked_fill(token_ids == UNCONSTRAINED_ID, EOS_ID)
    return F.pad(token_ids, (0, sequence_length - token_ids.shape[1]), value=EOS_ID)


def _score_ending(
    decoder: GruStepDecoder, state: DecoderState, outputs: GruOutputs, token_ids: TokenIds
) -> Tensor:
    """Return the log-probability [n] that each line continues with `token_ids` and then ends."""
    scores = torch.zeros(len(outputs.queries), device=outputs.queries.device)
    for token_id in token_ids:
        scores += decoder.score_tokens(state, outputs, (token_id,))[:, 0]
        state, outputs = decoder.step(state, torch.full([len(scores)], token_id, device=scores.device))
    return scores + decoder.score_tokens(state, outputs, (EOS_ID,))[:, 0]


@dataclass(frozen=True)
class _DraftScorer:
    decoder: GruStepDecoder
    prefix_ids: TokenIds
    keyword: TokenCandidates
    prefix_scores: Tensor  # [draft_count]: the log-probability of the prefix
    keyword_scores: Tensor  # [draft_count, position_count, variant_count]: that of the keyword's first token

    def record_step(self, position: int, rows: Tensor, state: DecoderState, outputs: GruOutputs) -> None:
        if position < len(self.prefix_ids):
            scores = self.decoder.score_tokens(state, outputs, (self.prefix_ids[position],))
            self.prefix_scores[rows] += scores[: len(rows), 0]
        else:
            scores = self.decoder.score_tokens(state, outputs, self.keyword[0])
            self.keyword_scores[rows, position] = scores[: len(rows)]


def _resample(log_weights: Tensor, group_ids: Tensor, rng: torch.Generator) -> Tensor:
    """Return an index [n] into the flattened `log_weights` [n, k] for each line, among its group's rows.

    The resampling is systematic: one random offset, and evenly spaced quantiles. Independent draws would
    repeat some beginnings and omit others by chance alone.
    """
    flat_indices = torch.arange(log_weights.numel()).view_as(log_weights)
    selected = torch.empty_like(group_ids)
    for group_id in group_ids.unique():
        in_group = group_ids == group_id
        line_count = int(in_group.sum())
        cdf = log_weights[in_group].flatten().double().softmax(dim=0).cumsum(dim=0)
        offset = 1 - torch.rand(1, generator=rng, dtype=torch.double)
        quantiles = (torch.randperm(line_count, generator=rng) + offset) / line_count
        selected[in_group] = flat_indices[in_group].flatten()[torch.searchsorted(cdf, quantiles * cdf[-1])]
    return selected


def _insert_tokens(drafts: Tensor, start_positions: Tensor, token_ids: Tensor) -> Tensor:
    """Return each draft up to its start position [n], then `token_ids` [n, k], then `UNCONSTRAINED_ID`."""
    token_count = token_ids.shape[1]
    forced_ids = F.pad(drafts, (0, token_count))
    positions = torch.arange(forced_ids.shape[1], device=drafts.device)
    forced_ids = forced_ids.where(positions < start_positions[:, None], UNCONSTRAINED_ID)
    return forced_ids.scatter(1, start_positions[:, None] + positions[:token_count], token_ids)

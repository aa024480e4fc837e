"""Sampling and beam search for a pretrained language model. Lines with a common prefix compute it once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from wordgan.decoding.kv_cache import assign_slots, create_cache
from wordgan.decoding.token_sampler import sample_by_inverse_cdf
from wordgan.networks.language_model import AdaptedLanguageModel


class PrefixTreeDecoder:
    """The leaves of a tree of continuations. Each leaf is a row of these attributes:

    `logits` [rows, outputs] are those of its next token, `history` [rows, steps] has the output indices of
    its tokens so far, and `root_indices` [rows] says which prompt it continues.
    """

    def __init__(self, model: AdaptedLanguageModel, prompts: Sequence[Sequence[int]]) -> None:
        self._model = model
        self._cache = create_cache(model.base.config)
        rows = [torch.tensor(prompt, device=model.device) for prompt in prompts]
        input_ids = torch.nn.utils.rnn.pad_sequence(rows, True, padding_value=-1, padding_side="left")
        self._attention_mask = (input_ids >= 0).long()  # by cache slot
        self._slots = torch.arange(len(prompts), device=model.device)
        self.root_indices = self._slots.clone()
        self.history = input_ids[:, :0]
        self.logits = self._run_model(input_ids.clamp(min=0))

    def extend(self, parents: Tensor, tokens: Tensor) -> None:
        """Replace the leaves: new leaf i is the old leaf `parents[i]` plus the output index `tokens[i]`."""
        parent_slots = self._slots[parents]
        self._slots = assign_slots(parent_slots)
        rows_by_slot = self._slots.argsort()
        self._cache.reorder_cache(parent_slots[rows_by_slot])  # type: ignore[arg-type]
        self._attention_mask = F.pad(self._attention_mask[parent_slots[rows_by_slot]], (0, 1), value=1)
        self.root_indices = self.root_indices[parents]
        self.history = torch.cat([self.history[parents], tokens[:, None]], dim=1)
        self.logits = self._run_model(self._model.output_ids[tokens[rows_by_slot], None])[self._slots]

    def _run_model(self, input_ids: Tensor) -> Tensor:
        position_ids = (self._attention_mask.cumsum(dim=1) - 1).clamp(min=0)
        return self._model.compute_logits(
            input_ids,
            attention_mask=self._attention_mask,
            position_ids=position_ids[:, -input_ids.shape[1] :],
            cache=self._cache,
            use_cache=True,
            logits_to_keep=1,
        )[:, -1]


class Continuation(NamedTuple):
    tokens: list[int]  # output indices, without the end token
    is_truncated: bool
    log_probability: float  # of the tokens and of a sampled end token, before temperature and min-p


def sample_continuations(
    decoder: PrefixTreeDecoder,
    leaves: Tensor,
    compute_probabilities: Callable[[PrefixTreeDecoder], Tensor],
    end_index: int,
    max_length: int,
    rng: torch.Generator,
    final_indices: Sequence[int] = (),
) -> list[Continuation]:
    """Return an independent continuation of at most `max_length` tokens from each of `leaves` [n].

    `compute_probabilities` returns the distribution [rows, outputs] of each leaf's next token. A line ends
    after any of `final_indices`, which saves the step that would sample its end token.
    """
    continuations: dict[int, Continuation] = {}
    active_rows = torch.arange(len(leaves), device=leaves.device)
    log_probabilities = decoder.logits.new_zeros(len(leaves))
    final_tokens = leaves.new_tensor(final_indices)
    while True:
        probabilities = compute_probabilities(decoder)
        uniform_samples = torch.rand(len(leaves), 1, generator=rng).to(leaves.device)
        tokens = sample_by_inverse_cdf(probabilities[leaves], uniform_samples)
        log_probabilities += decoder.logits[leaves, tokens] - decoder.logits.logsumexp(dim=1)[leaves]
        continues = (tokens != end_index) & ~torch.isin(tokens, final_tokens)
        is_finished = torch.ones_like(continues) if decoder.history.shape[1] >= max_length else ~continues
        histories = decoder.history[leaves[is_finished]].tolist()
        for history, token in zip(histories, tokens[is_finished].tolist(), strict=True):
            if token in final_indices:
                history.append(token)
        fields = (histories, continues[is_finished].tolist(), log_probabilities[is_finished].tolist())
        finished = map(Continuation, *fields, strict=True)
        continuations.update(zip(active_rows[is_finished].tolist(), finished, strict=True))
        active_rows = active_rows[~is_finished]
        log_probabilities = log_probabilities[~is_finished]
        if not len(active_rows):
            return [continuations[line] for line in range(len(continuations))]
        output_count = probabilities.shape[1]
        edges, leaves = (leaves * output_count + tokens)[~is_finished].unique(return_inverse=True)
        decoder.extend(edges // output_count, edges % output_count)


def search_continuations(
    decoder: PrefixTreeDecoder,
    compute_logits: Callable[[PrefixTreeDecoder], Tensor],
    end_index: int,
    max_length: int,
    width: int,
) -> list[Continuation]:
    """Return the continuations that a beam search finishes, the most probable first."""
    finished: list[Continuation] = []
    scores = decoder.logits.new_zeros(len(decoder.logits))
    while True:
        edge_scores = scores[:, None] + compute_logits(decoder).log_softmax(dim=1)
        is_last_step = decoder.history.shape[1] >= max_length
        scores, edges = edge_scores.flatten().topk(min(2 * width, edge_scores.numel()))
        parents = edges // edge_scores.shape[1]
        tokens = edges % edge_scores.shape[1]
        is_end = tokens == end_index
        for score, history in zip(
            scores[is_end].tolist(), decoder.history[parents[is_end]].tolist(), strict=True
        ):
            finished.append(Continuation(history, False, score))
        if is_last_step and len(finished) < width:
            for score, history in zip(
                edge_scores.logsumexp(dim=1).tolist(), decoder.history.tolist(), strict=True
            ):
                finished.append(Continuation(history, True, score))
        finished.sort(key=lambda result: -result.log_probability)
        # A further token never raises a score, so a leaf below the last result cannot replace it. The filters
        # reject many of the most probable lines as copies, hence the spare results.
        min_score = finished[2 * width - 1].log_probability if len(finished) >= 2 * width else -torch.inf
        surviving_indices = torch.where((scores > min_score) & ~is_end)[0][:width]
        if is_last_step or not len(surviving_indices):
            return finished
        scores = scores[surviving_indices]
        decoder.extend(parents[surviving_indices], tokens[surviving_indices])

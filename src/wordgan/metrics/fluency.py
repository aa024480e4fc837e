"""Measures of fluency, each relative to a baseline that is computed from the same lines.

That cancels the effect of the vocabulary. BLEU and perplexity have no such baseline, and so reward a model
that uses only common words.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
lazy import torch

from wordgan.metrics.judges import Judge
from wordgan.metrics.ngrams import count_ngrams
from wordgan.metrics.tokens import Tokens
lazy from wordgan.networks.pooling import iterate_batches

_MAX_SUBWORDS_PER_TOKEN = 1.5  # More means that the tokenizer was built for another language.
_BOUNDARY = ""  # marks the start and the end of a line
_MIN_EXPECTED_COUNT = 3
_MIN_SHUFFLED_VIOLATION_COUNT = 30
_MAX_LINE_LENGTH = 64
_REPETITION_ORDER = 3


def shuffle_tokens(lines: Iterable[Tokens], rng: random.Random) -> list[Tokens]:
    """Return each of `lines` with its tokens in random order."""
    return [tuple(rng.sample(line, len(line))) for line in lines]


class BigramViolations:
    """Finds bigrams that `train` never has, although their tokens are frequent enough to meet by chance.

    A rare or unknown token is never part of one, so new words are not penalized.
    """

    def __init__(self, train: Sequence[Tokens]) -> None:
        bigrams = _list_bigrams(train)
        self._known_bigrams = set(bigrams)
        self._token_counts = Counter(token for token, _ in bigrams)
        self._min_count_product = _MIN_EXPECTED_COUNT * len(bigrams)

    def compute_rate(self, lines: Sequence[Tokens], rng: random.Random) -> float | None:
        """Return the violations in `lines` per violation in the shuffled lines, or None if those have few."""
        shuffled_count = self._count_violations(shuffle_tokens(lines, rng))
        if shuffled_count < _MIN_SHUFFLED_VIOLATION_COUNT:
            return None
        return self._count_violations(lines) / shuffled_count

    def _count_violations(self, lines: Sequence[Tokens]) -> int:
        return sum(
            1
            for first, second in _list_bigrams(lines)
            if self._token_counts[first] * self._token_counts[second] >= self._min_count_product
            and (first, second) not in self._known_bigrams
        )


def compute_context_gains(judge: Judge, lines: Sequence[Tokens]) -> np.ndarray | None:
    """Return log p(token | context) - log p(token) under `judge` for each subword token of `lines`, in nats.

    This is a pointwise mutual information: p(token) is the mean of the predictions at all positions of
    `lines`. It is negative where the context makes a token less probable. Return None if `judge` does not
    model their language.
    """
    lines = [line[:_MAX_LINE_LENGTH] for line in lines]
    sequences = judge.encode_with_bos(lines, "word")
    subword_count = sum(len(ids) - 1 for ids in sequences)
    if subword_count > _MAX_SUBWORDS_PER_TOKEN * sum(map(len, lines)):
        return None
    log_probabilities = []
    target_ids = []
    probability_sum = torch.zeros((), dtype=torch.float64)
    for _, input_ids, mask in iterate_batches(sequences):
        # A line's first token has no context, and is skipped.
        target_mask = mask[:, 2:].bool()
        logits = judge.model(input_ids=input_ids, attention_mask=mask).logits[:, 1:-1][target_mask]
        target_ids.append(input_ids[:, 2:][target_mask])
        predictions = logits.log_softmax(1)
        log_probabilities.append(predictions.gather(1, target_ids[-1][:, None])[:, 0])
        probability_sum = probability_sum + predictions.exp().sum(0)
    marginal = probability_sum / probability_sum.sum()
    return (torch.cat(log_probabilities) - marginal[torch.cat(target_ids)].log()).numpy()


def compute_repetition_rate(lines: Sequence[Tokens]) -> float:
    """Return the fraction of trigrams that repeat an earlier one within the first tokens of their line."""
    [ngrams] = count_ngrams([line[:_MAX_LINE_LENGTH] for line in lines], max_order=_REPETITION_ORDER)
    counts = ngrams.by_order[_REPETITION_ORDER].counts
    return float((counts - 1).sum() / max(counts.sum(), 1))


def _list_bigrams(lines: Iterable[Tokens]) -> list[tuple[str, str]]:
    return list(chain.from_iterable(pairwise((_BOUNDARY, *line, _BOUNDARY)) for line in lines))

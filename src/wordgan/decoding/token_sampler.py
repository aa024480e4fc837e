"""Sampling one token from each row of logits."""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional as F

GREEDY_TEMPERATURE = 1e-6  # Dividing by much less would overflow.
_BITS_PER_NAT = 1 / math.log(2)
_MAX_CPU_CHUNK_ELEMENTS = 1 << 21  # A chunk of rows stays in the cache between the passes over it.
_BLOCK_SIZE = 64


@dataclass(frozen=True)
class MinPSampler:
    """Samples from softmax(logits / temperature), among the choices that pass a frequency-aware min-p.

    A choice passes if its score, probability / count ** `frequency_exponent`, is at least `min_p` times the
    best. That removes the long tail of implausible tokens. Lowering the temperature until they vanish would
    cost much more diversity, and by probability alone rare words would be removed first. The scores that pass
    are raised to the power 1 - `flattening`, which spreads probability over the plausible choices.
    """

    temperature: float
    min_p: float
    rng: torch.Generator  # on the CPU
    frequency_exponent: float = 0.0
    flattening: float = 0.0

    @torch.no_grad()
    def sample(self, logits: Tensor, log_counts: Tensor | None = None) -> Tensor:
        """Return a column [n] of each row of `logits` [n, choices], given corpus `log_counts` [choices]."""
        if self.temperature < GREEDY_TEMPERATURE:
            return logits.argmax(dim=1)
        if log_counts is None:
            log_counts = logits.new_zeros(logits.shape[1], dtype=torch.float)
        uniform_samples = torch.rand(len(logits), 2, generator=self.rng).to(logits.device)
        chunk_size = max(1, _MAX_CPU_CHUNK_ELEMENTS // logits.shape[1] if logits.is_cpu else len(logits))
        chunks = zip(logits.split(chunk_size), uniform_samples.split(chunk_size), strict=True)
        return torch.cat([self._sample_chunk(chunk, log_counts, samples) for chunk, samples in chunks])

    def sample_untruncated(self, logits: Tensor) -> Tensor:
        """Return a column [n] of each row of `logits`, with the temperature alone."""
        return replace(self, min_p=0.0, flattening=0.0).sample(logits)

    def _sample_chunk(self, logits: Tensor, log_counts: Tensor, uniform_samples: Tensor) -> Tensor:
        """Return a column [n] of each row, by sampling a block of columns and then a column of the block.

        Few blocks have a choice that passes min-p, and only those are exponentiated and summed.
        """
        # The logarithms are in base 2, because on a CPU exp2 takes half the time of exp.
        scale = (1 - self.flattening) * _BITS_PER_NAT
        threshold = self.min_p ** (1 - self.flattening)
        row_count, column_count = logits.shape
        discounts = F.pad(scale * self.frequency_exponent * log_counts, (0, -column_count % _BLOCK_SIZE))
        log_scores = discounts.new_empty(row_count, len(discounts))
        log_scores[:, column_count:] = -torch.inf
        torch.add(
            -discounts[:column_count],
            logits,
            alpha=scale / self.temperature,
            out=log_scores[:, :column_count],
        )
        blocks = log_scores.view(row_count, len(discounts) // _BLOCK_SIZE, _BLOCK_SIZE)
        block_maxima = blocks.amax(dim=2)
        row_maxima = block_maxima.amax(dim=1, keepdim=True)
        is_kept = ~((block_maxima - row_maxima).exp2() < threshold)

        kept_indices = is_kept.flatten().nonzero()[:, 0]
        rows = kept_indices // blocks.shape[1]
        scores = F.embedding(kept_indices, blocks.flatten(0, 1)).sub_(F.embedding(rows, row_maxima)).exp2_()
        weights = torch.threshold_(scores, threshold, 0.0)
        weights *= F.embedding(kept_indices % blocks.shape[1], discounts.exp2().view(-1, _BLOCK_SIZE))
        block_weights = torch.zeros_like(block_maxima).put_(kept_indices, weights.sum(dim=1))
        sampled_blocks = sample_by_inverse_cdf(block_weights, uniform_samples[:, :1])
        weight_rows = is_kept.flatten().cumsum(dim=0).view_as(is_kept).gather(1, sampled_blocks[:, None]) - 1
        sampled_weights = F.embedding(weight_rows[:, 0], weights)
        return sampled_blocks * _BLOCK_SIZE + sample_by_inverse_cdf(sampled_weights, uniform_samples[:, 1:])


def sample_by_inverse_cdf(weights: Tensor, uniform_samples: Tensor) -> Tensor:
    cdf = weights.cumsum(dim=1)
    # The thresholds are in (0, total], so a choice with zero weight is never the first to reach one.
    return torch.searchsorted(cdf, (1 - uniform_samples) * cdf[:, -1:])[:, 0]

"""What a model of the method `pretrained` stores. The base model is no part of it."""

import math
from collections.abc import Sequence

import numpy as np
import regex
import torch
from torch import nn
lazy from transformers import PreTrainedModel

from wordgan.filters.repetition import find_repeatable_tokens
from wordgan.methods.pretrained.long_lines import sample_log_normal
from wordgan.methods.pretrained.prompts import PromptFormat
from wordgan.networks.lora import LoraAdapter
from wordgan.recipes.schema.pretrained import AdapterSettings
from wordgan.text.sequences import TokenSequences

# Matches the text of a token that is a word, or the start of one, and is too long to be a mere syllable.
WORD_TOKEN = regex.compile(r" \p{L}{3,}")
_TOKENS_PER_LABEL = 32
_MIN_LABEL_TOKEN_COUNT = 2
_LENGTH_MARGIN = 1.1
_MAX_LENGTH_QUANTILE = 0.995  # A batch takes as many steps as its longest line.


class TokenStatistics(nn.Module):
    """Statistics of the corpus in the base model's tokens. None of them holds the order of any tokens."""

    def __init__(self, vocabulary_size: int, label_count: int) -> None:
        super().__init__()
        self.counts = nn.Buffer(torch.zeros(vocabulary_size, dtype=torch.int32))  # The end token's is lines.
        self.final_counts = nn.Buffer(torch.zeros(vocabulary_size, dtype=torch.int32))  # as the last token
        self.is_output = nn.Buffer(torch.zeros(vocabulary_size, dtype=torch.bool))  # It may be generated.
        self.is_repeatable = nn.Buffer(torch.zeros(vocabulary_size, dtype=torch.bool))
        # Each label's typical words, the most typical first, and log(count / expected count) or 0 as padding.
        self.label_token_ids = nn.Buffer(torch.zeros(label_count, _TOKENS_PER_LABEL, dtype=torch.long))
        self.label_log_ratios = nn.Buffer(torch.zeros(label_count, _TOKENS_PER_LABEL))
        self.max_length = nn.Buffer(torch.zeros(1, dtype=torch.long))  # of a generated line

    def fit(
        self,
        prompt_format: PromptFormat,
        texts: Sequence[str],
        labels: np.ndarray | None,
        validation_texts: Sequence[str],
        common_token_count: int,
    ) -> None:
        """Fill the buffers from the training `texts` and their `labels` [len(texts)]."""
        vocabulary_size = len(self.counts)
        lines = TokenSequences.from_lists(prompt_format.encode_targets(texts))
        counts = lines.count_tokens(vocabulary_size)
        counts[prompt_format.end_id] = len(lines)
        final_ids = lines.ids[lines.offsets[1:][lines.lengths > 0] - 1]
        validation_ids = TokenSequences.from_lists(prompt_format.encode_targets(validation_texts)).ids
        is_output = counts > 0
        is_output[validation_ids] = True
        is_output[_find_common_tokens(prompt_format, common_token_count, set("".join(texts)))] = True
        self.counts.copy_(torch.from_numpy(counts))
        self.final_counts.copy_(torch.from_numpy(np.bincount(final_ids, minlength=vocabulary_size)))
        self.is_output.copy_(torch.from_numpy(is_output))
        self.is_repeatable.copy_(torch.from_numpy(find_repeatable_tokens(lines, vocabulary_size)))
        self.max_length.fill_(
            math.ceil(_LENGTH_MARGIN * np.quantile(lines.lengths, _MAX_LENGTH_QUANTILE, method="higher"))
        )
        if labels is not None:
            self._fit_label_tokens(prompt_format, lines, labels, counts)

    def compute_mean_length(self, end_id: int) -> float:
        """Return the mean number of tokens in a line, with its end token."""
        return (self.counts.sum() / self.counts[end_id]).item()

    def sample_length(self, end_id: int, rng: np.random.Generator) -> float:
        """Return a random number of tokens, distributed about as in the corpus's lines."""
        maximum = self.max_length.item() / _LENGTH_MARGIN
        return sample_log_normal(self.compute_mean_length(end_id), maximum, _MAX_LENGTH_QUANTILE, rng)

    def compute_ending_probabilities(self, end_id: int) -> torch.Tensor:
        """Return the probability [vocabulary_size] that a line has no further text after each token."""
        probabilities = self.final_counts / (self.counts + 1)
        probabilities[end_id] = 1
        return probabilities

    def _fit_label_tokens(
        self, prompt_format: PromptFormat, lines: TokenSequences, labels: np.ndarray, counts: np.ndarray
    ) -> None:
        used_ids = np.flatnonzero(counts)
        is_word = np.zeros(len(counts), bool)
        is_word[used_ids] = [
            bool(WORD_TOKEN.fullmatch(text)) for text in prompt_format.decode_tokens(used_ids)
        ]
        token_labels = labels[lines.compute_row_indices()]
        self.label_token_ids.zero_()
        self.label_log_ratios.zero_()
        for label in range(len(self.label_token_ids)):
            ids, label_counts = np.unique(lines.ids[token_labels == label], return_counts=True)
            expected_counts = counts[ids] * label_counts.sum() / len(lines.ids)
            log_ratios = np.log((label_counts + 1) / (expected_counts + 1))
            is_typical = is_word[ids] & (label_counts >= _MIN_LABEL_TOKEN_COUNT) & (log_ratios > 0)
            order = np.argsort(-(label_counts * log_ratios)[is_typical], kind="stable")[:_TOKENS_PER_LABEL]
            self.label_token_ids[label, : len(order)] = torch.from_numpy(ids[is_typical][order])
            self.label_log_ratios[label, : len(order)] = torch.from_numpy(log_ratios[is_typical][order])


def _find_common_tokens(prompt_format: PromptFormat, count: int, characters: set[str]) -> list[int]:
    """Return those of the first `count` tokens that have only `characters`, which keeps the corpus's casing.

    A tokenizer numbers its tokens roughly from the most frequent to the least.
    """
    tokenizer = prompt_format.tokenizer
    ids = sorted(set(range(min(count, len(tokenizer)))) - tokenizer.added_tokens_decoder.keys())
    allowed = characters - {"\n"}
    texts = prompt_format.decode_tokens(ids)
    return [
        index for index, text in zip(ids, texts, strict=True) if text.strip() and allowed.issuperset(text)
    ]


class PretrainedNetworks(nn.Module):
    def __init__(self, base: PreTrainedModel, settings: AdapterSettings, label_count: int) -> None:
        super().__init__()
        vocabulary_size = base.get_output_embeddings().out_features
        self.adapter = LoraAdapter(base, settings.rank, settings.block_fraction)
        self.logit_bias = nn.Parameter(torch.zeros(vocabulary_size))
        self.statistics = TokenStatistics(vocabulary_size, label_count)

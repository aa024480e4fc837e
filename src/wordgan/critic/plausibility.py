"""The plausibility of a line under a pretrained language model. It needs no training and no corpus."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import regex
import torch
from torch import Tensor
from torch.nn import functional as F
lazy from transformers import PreTrainedModel, PreTrainedTokenizerBase

from wordgan.errors import WordganError
from wordgan.networks.pooling import iterate_batches
from wordgan.networks.pretrained import load_pretrained_model, load_tokenizer, pin_model

DEFAULT_LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M"

_MAX_TOKEN_COUNT = 512
_EMPTY_TEXT_SCORE = -100.0  # It is finite, because JSON has no infinity.
# A tokenizer numbers its tokens roughly by frequency, so p(token) is about _ZIPF_SCALE / (id + _ZIPF_OFFSET).
_ZIPF_SCALE = 0.135
_ZIPF_OFFSET = 10
# docs/critic.md says how the following were chosen.
_FIRST_CONTENT_WORD_ID = 700
_REPETITION_WINDOW = 16
_REPETITION_PENALTY = 3.0
_LENGTH_PENALTY = 1.5
_MAX_UNPENALIZED_LENGTH = 8
_WORD_TOKEN = regex.compile(r" \p{L}+")


class PlausibilityScorer:
    """Scores a line by the mean of log p(token | context) - log p(token), in nats.

    This is the syntactic log-odds ratio (Pauls and Klein, 2012), with two corrections. A language model
    predicts a repeat easily, so a repeated token gets a penalty instead. And one error spoils a line however
    little it changes the mean, so a long line loses in proportion to the logarithm of its length.
    """

    def __init__(self, model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model = model
        self._tokenizer = tokenizer

    @classmethod
    def from_name(cls, name: str) -> Self:
        """Load the causal language model `name`. Raise `WordganError` if it is unavailable."""
        try:
            name, revision = pin_model(name)
            return cls(load_pretrained_model(name, "causal", revision), load_tokenizer(name, revision))
        except WordganError as error:
            raise WordganError(
                f"Scores need the language model of the setting scoring.language_model. {error}"
            ) from error

    @torch.no_grad()
    def score_texts(self, texts: Sequence[str], device: torch.device) -> np.ndarray:
        """Return the scores [len(texts)]. An empty text gets a lower one than any other."""
        scores = np.full(len(texts), _EMPTY_TEXT_SCORE)
        rows = np.flatnonzero([bool(text) for text in texts])
        if not len(rows):
            return scores
        self._model.to(device)
        context_size = getattr(
            self._model.config.get_text_config(), "max_position_embeddings", _MAX_TOKEN_COUNT
        )
        max_length = min(_MAX_TOKEN_COUNT, context_size) - len(self._start_ids)
        lines = [ids[:max_length] for ids in self._encode([f"{texts[row]}\n" for row in rows.tolist()])]
        start_count = len(self._start_ids)
        # No token attends to the padding on its right, so the mask is not needed.
        for indices, ids, _ in iterate_batches([self._start_ids + line for line in lines]):
            log_probabilities = (
                self._compute_log_probabilities(ids.to(device))[:, start_count - 1 :].cpu().numpy()
            )
            for index, line_log_probabilities in zip(indices, log_probabilities, strict=True):
                scores[rows[index]] = self._combine_tokens(lines[index], line_log_probabilities)
        return scores

    @cached_property
    def _start_ids(self) -> list[int]:
        """The start of a document and a line break."""
        tokenizer = self._tokenizer
        start_id = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        return [start_id or 0, *self._encode(["\n"])[0]]

    def _encode(self, texts: list[str]) -> list[list[int]]:
        encoding = self._tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return encoding["input_ids"]

    def _compute_log_probabilities(self, ids: Tensor) -> Tensor:
        """Return log p(token | context) [n, length - 1] of all but the first of `ids` [n, length]."""
        input_ids = ids[:, :-1]
        output = self._model(input_ids=input_ids, attention_mask=torch.ones_like(input_ids), use_cache=False)
        nll = F.cross_entropy(output.logits.flatten(0, 1).float(), ids[:, 1:].flatten(), reduction="none")
        return -nll.view_as(input_ids)

    def _combine_tokens(self, ids: list[int], log_probabilities: np.ndarray) -> float:
        gains = log_probabilities[: len(ids)] - np.log(_ZIPF_SCALE / (np.array(ids) + _ZIPF_OFFSET))
        gains = np.where(self._find_repeats(ids), gains.clip(max=0) - _REPETITION_PENALTY, gains)
        return float(gains.mean()) - _LENGTH_PENALTY * math.log(max(len(ids) / _MAX_UNPENALIZED_LENGTH, 1))

    def _find_repeats(self, ids: list[int]) -> list[bool]:
        """Return whether each token repeats a recent content word, the previous word, or a trigram."""
        pieces = self._tokenizer.batch_decode([[token_id] for token_id in ids])
        keys = [piece.strip().casefold() for piece in pieces]
        trigrams = list(zip(["", "", *keys], ["", *keys], keys, strict=False))
        is_repeat = []
        for index, (token_id, piece) in enumerate(zip(ids, pieces, strict=True)):
            window_size = _REPETITION_WINDOW if token_id >= _FIRST_CONTENT_WORD_ID else 1
            is_recent = keys[index] in keys[max(index - window_size, 0) : index]
            is_word = bool(_WORD_TOKEN.fullmatch(piece))
            is_repeat.append((is_word and is_recent) or trigrams[index] in trigrams[:index])
        return is_repeat

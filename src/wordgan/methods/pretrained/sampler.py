"""The sampler of the method `pretrained`."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from wordgan.decoding.kv_cache import PREALLOCATED_POSITION_COUNT, estimate_position_bytes
from wordgan.decoding.prefix_tree import (
    Continuation,
    PrefixTreeDecoder,
    sample_continuations,
    search_continuations,
)
from wordgan.errors import WordganError
from wordgan.generation.config import GenerationConfig
from wordgan.generation.sampler import Condition, SampleBatch, SamplerLimits
from wordgan.methods.pretrained.logits import LogitProcessor
from wordgan.methods.pretrained.long_lines import clamp_target_lengths
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.recipes.schema.pretrained import PretrainedRecipe
from wordgan.runtime.threads import limit_spin_waiting
from wordgan.text.lengths import remove_length_trend
from wordgan.text.redaction import PLACEHOLDER, redact_text
from wordgan.text.tokenization import REDACTION_MARKER

_MIN_BATCH_SIZE = 32
_MAX_BATCH_SIZE = 256
_MAX_CACHE_BYTES = 600 * 2**20
_HEADER_LENGTH = 12  # a typical one, in tokens
_MAX_OVERSAMPLING = 1.1
_AFFORDABLE_TOKEN_COUNT = 7000
_SOURCE_BIAS_SCALE = 0.5  # A source's words are optional, and the full bias forces them in ungrammatically.
_MAX_SUBWORDS_PER_WORD = 4
_REPLACEMENT_CHARACTER = "\ufffd"


class _Header(NamedTuple):
    label: int | None
    prompt: str
    keywords: tuple[str, ...]
    target_length: int | None  # in tokens; only for long lines


def _redact_text(text: str) -> str:
    return text and redact_text(text).replace(PLACEHOLDER, REDACTION_MARKER)


def find_improbable_lines(lines: Sequence[Continuation], acceptance_rate: float) -> np.ndarray:
    """Return a mask [len(lines)] of all but the most probable `acceptance_rate` of `lines`.

    They are ranked by their mean log-probability less its linear fit to log(length), which keeps the lengths.
    """
    lengths = np.array([len(line.tokens) + 1 for line in lines])
    means = np.array([line.log_probability for line in lines]) / lengths
    residuals = remove_length_trend(means, lengths)
    return residuals < np.quantile(residuals, 1 - acceptance_rate, method="lower")


class PretrainedSampler:
    """Implements `TextSampler`, `BeamSearcher` and `SourceReader`."""

    def __init__(
        self,
        generator: PromptedModel,
        recipe: PretrainedRecipe,
        config: GenerationConfig,
        label_predictor: Callable[[str], int],
    ) -> None:
        self._generator = generator
        self._format = generator.prompt_format
        self._settings = recipe.sampling
        # The model can copy any word that it reads, and a source or a prompt is as private as the corpus.
        self._redact = str if recipe.text.keep_identifiers else lru_cache(_redact_text)
        self._config = config
        self.predict_label = label_predictor
        self._rng = np.random.default_rng([config.seed, 1])
        self._torch_rng = torch.Generator().manual_seed(int(self._rng.integers(2**32)))
        self._token_counts = generator.networks.statistics.counts.cpu().numpy()
        self._has_target_lengths = generator.has_long_lines and not config.length
        self._prefix_ids = self._encode_text(config.prefix)
        self._max_length = self._compute_max_length()
        self._required_ids = self._encode_text(config.keyword) + self._encode_text(config.suffix)
        self._model = generator.build_language_model(self._required_ids)
        self._processor = self._build_processor()
        self.limits = self._compute_limits()

    @torch.no_grad()
    @limit_spin_waiting()
    def sample_batch(self, conditions: Sequence[Condition]) -> SampleBatch:
        header_indices: dict[_Header, int] = {}
        leaves = [
            header_indices.setdefault(self._sample_header(condition), len(header_indices))
            for condition in conditions
        ]
        headers = list(header_indices)
        self._add_output_tokens(headers)
        decoder, max_length = self._start_decoder(headers)
        compute_probabilities = partial(
            self._processor.compute_probabilities,
            header_bias=self._build_header_bias(headers),
            has_subject=any(header.keywords for header in headers),
            target_lengths=self._build_target_lengths(headers, max_length),
        )
        continuations = sample_continuations(
            decoder,
            torch.tensor(leaves, device=self._model.device),
            compute_probabilities,
            self._processor.end_index,
            max_length,
            self._torch_rng,
            self._processor.final_indices,
        )
        improbable = find_improbable_lines(continuations, self._settings.acceptance_rate or 1)
        return self._decode_continuations(continuations)._replace(improbable=improbable)

    @torch.no_grad()
    @limit_spin_waiting()
    def search_beams(self, condition: Condition, width: int) -> tuple[SampleBatch, list[float]]:
        decoder, max_length = self._start_decoder([self._sample_header(condition)])
        processor = self._processor
        results = search_continuations(
            decoder, processor.apply_constraints, processor.end_index, max_length, width
        )
        return self._decode_continuations(results), [result.log_probability for result in results]

    def validate_condition(self, condition: Condition) -> None:
        for source in condition.sources:
            if not any(map(str.isalnum, source.text)):
                raise WordganError(f"A source must contain a word, got {source.text[:60]!r}.")

    def _build_processor(self) -> LogitProcessor:
        return LogitProcessor(
            self._generator, self._model, self._settings, self._config, len(self._prefix_ids)
        )

    def _encode_text(self, text: str) -> list[int]:
        return self._format.encode_lines([text])[0] if text else []

    def _compute_max_length(self) -> int:
        """Return the most tokens to generate after the prefix. Raise `WordganError` if too few are left."""
        config = self._config
        context_limit = self._generator.context_size - _HEADER_LENGTH
        if config.length:
            if config.length > context_limit // 2:
                raise WordganError(
                    f"`length` must be at most {context_limit // 2:,} for this model, got {config.length:,}."
                )
            return _MAX_SUBWORDS_PER_WORD * (config.length + 1)
        limit = min(int(self._generator.networks.statistics.max_length), context_limit)
        names = [name for name in ("prefix", "keyword", "suffix") if getattr(config, name)]
        required_count = sum(len(self._encode_text(getattr(config, name))) for name in names)
        if names and required_count >= limit:
            listed_names = " and ".join(f"`{name}`" for name in names)
            raise WordganError(
                f"{listed_names} must have fewer tokens than the model's longest line, {limit}, "
                f"got {required_count}."
            )
        if config.min_words > limit:
            raise WordganError(
                f"`min_words` must be at most {limit}, the tokens of the model's longest line, "
                f"got {config.min_words}."
            )
        return limit - len(self._prefix_ids)

    def _compute_limits(self) -> SamplerLimits:
        """Return batch sizes whose key-value cache fits in `_MAX_CACHE_BYTES`."""
        config = self._config
        mean_length = self._generator.mean_length
        line_length = max(mean_length, config.length or 0, config.min_words) + len(self._prefix_ids)
        position_count = (
            _HEADER_LENGTH + len(self._encode_text(config.prompt)) + line_length + PREALLOCATED_POSITION_COUNT
        )
        row_limit = _MAX_CACHE_BYTES / (position_count * estimate_position_bytes(self._generator.base.config))
        max_batch_size = int(np.clip(row_limit, 1, _MAX_BATCH_SIZE))
        min_batch_size = min(_MIN_BATCH_SIZE, max_batch_size)
        return SamplerLimits(min_batch_size, max_batch_size, _MAX_OVERSAMPLING, _AFFORDABLE_TOKEN_COUNT)

    def _sample_header(self, condition: Condition) -> _Header:
        """Return the header of one line. Its keywords are the request's, and some of the sources' words."""
        config = self._config
        source_words = chain.from_iterable(
            self._format.sample_keywords(
                self._redact(source.text), source.weight, self._token_counts, self._rng
            )
            for source in condition.sources
        )
        excluded_words = {word.casefold() for word in config.exclude}
        words = [word for _, word in sorted(source_words) if word.casefold() not in excluded_words]
        keywords = dict.fromkeys(filter(None, [config.keyword, *words, config.suffix.strip(" .?!")]))
        target_length = self._sample_target_length(condition) if self._has_target_lengths else None
        return _Header(condition.label, self._redact(condition.prompt), tuple(keywords), target_length)

    def _sample_target_length(self, condition: Condition) -> int:
        """Return the weighted mean of the sources' lengths and, for the remaining weight, a random one."""
        length = self._generator.networks.statistics.sample_length(self._format.end_id, self._rng)
        shift = sum(weight * (len(self._encode_text(text)) - length) for text, weight in condition.sources)
        return round(length + shift)

    def _build_target_lengths(self, headers: Sequence[_Header], max_length: int) -> Tensor | None:
        if not self._has_target_lengths:
            return None
        lengths = torch.tensor([header.target_length for header in headers], device=self._model.device)
        return clamp_target_lengths(lengths, self._config, len(self._prefix_ids), max_length)

    def _add_output_tokens(self, headers: Sequence[_Header]) -> None:
        """Extend the output layer by the tokens of the keywords of `headers`, if it lacks any."""
        keyword_ids = list(
            chain.from_iterable(self._encode_text(" ".join(header.keywords)) for header in headers)
        )
        if (self._model.output_indices[keyword_ids] < 0).any():
            self._model = self._generator.build_language_model(self._required_ids + keyword_ids)
            self._processor = self._build_processor()

    def _start_decoder(self, headers: Sequence[_Header]) -> tuple[PrefixTreeDecoder, int]:
        """Return a decoder with one leaf for each of `headers`, and the most tokens that it may add."""
        context_size = self._generator.context_size
        prompts = [
            (self._generator.encode_header(label, prompt, keywords) + self._prefix_ids)[-context_size:]
            for label, prompt, keywords, _ in headers
        ]
        max_length = min(self._max_length, context_size - max(map(len, prompts)))
        return PrefixTreeDecoder(self._model, prompts), max_length

    def _build_header_bias(self, headers: Sequence[_Header]) -> Tensor:
        """Return the logit bias [headers, outputs] of the keywords and of the words typical of the labels."""
        statistics = self._generator.networks.statistics
        output_indices = self._model.output_indices
        bias = torch.zeros(len(headers), len(self._model.output_ids), device=self._model.device)
        for row, header in zip(bias, headers, strict=True):
            if header.label is not None:
                log_ratios = statistics.label_log_ratios[header.label]
                token_ids = statistics.label_token_ids[header.label][log_ratios > 0]
                row[output_indices[token_ids]] = self._settings.label_bias * log_ratios[log_ratios > 0]
            keyword_ids = self._encode_text(" ".join(header.keywords))
            for ids, scale in ((keyword_ids, _SOURCE_BIAS_SCALE), (self._required_ids, 1)):
                unused_ids = list(set(ids).intersection(keyword_ids).difference(self._prefix_ids))
                row[output_indices[unused_ids]] = scale * self._settings.keyword_bias
        return bias

    def _decode_continuations(self, continuations: Sequence[Continuation]) -> SampleBatch:
        output_ids = self._model.output_ids.tolist()
        # A line of a forced length ends once the token after its last word shows that word to be complete.
        stop = -1 if self._config.length else None
        rows = [
            self._prefix_ids + [output_ids[index] for index in line.tokens[:stop]] for line in continuations
        ]
        texts = self._format.decode_lines(rows)
        # A line can also stop within the bytes of one character.
        is_truncated = [
            line.is_truncated or _REPLACEMENT_CHARACTER in text
            for line, text in zip(continuations, texts, strict=True)
        ]
        return SampleBatch(texts, np.array([len(row) for row in rows], int), np.array(is_truncated, bool))

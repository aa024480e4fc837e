"""The changes to a language model's logits that a request and the corpus call for."""

import math

import regex
import torch
from torch import Tensor

from wordgan.decoding.prefix_tree import PrefixTreeDecoder
from wordgan.decoding.token_sampler import GREEDY_TEMPERATURE
from wordgan.filters.repetition import MAX_WINDOW_SIZE
from wordgan.generation.config import GenerationConfig
from wordgan.methods.pretrained.long_lines import compute_copy_penalties
from wordgan.methods.pretrained.networks import WORD_TOKEN
from wordgan.methods.pretrained.prompted_model import PromptedModel
from wordgan.networks.language_model import AdaptedLanguageModel
from wordgan.recipes.schema.pretrained import SamplingSettings
from wordgan.text.token_lookup import count_words
from wordgan.text.tokenization import SPACED_LETTER

_MASKED_LOGIT = -1e9  # It is finite, so that a row in which everything is masked still has a distribution.
# Within this many words of `max_words`, or after a target length, the tokens that end lines get this bias.
_ENDING_WORD_COUNT = 3
_ENDING_BIAS = 3.0
_EARLY_ENDING_BIAS = -2.0  # It is finite, so that a label or a prompt with short lines can still end them.
_MIN_FINAL_PROBABILITY = 0.99  # A token that ends the corpus's lines so reliably always ends one.
_CONTINUES_WORD = regex.compile(SPACED_LETTER, regex.V1)


class LogitProcessor:
    """Serves one request. Every table is [outputs], in the order of the language model's output tokens."""

    def __init__(
        self,
        generator: PromptedModel,
        model: AdaptedLanguageModel,
        settings: SamplingSettings,
        config: GenerationConfig,
        prefix_length: int,
    ) -> None:
        self._settings = settings
        self._config = config
        self._prefix_length = prefix_length
        self._has_long_lines = generator.has_long_lines
        statistics = generator.networks.statistics
        output_ids = model.output_ids
        texts = generator.prompt_format.decode_tokens(output_ids.tolist())
        excluded_texts = {f" {word}".casefold() for word in config.exclude}
        properties = [
            (
                bool(_CONTINUES_WORD.match(text)),
                bool(WORD_TOKEN.fullmatch(text)),
                text.casefold() in excluded_texts,
            )
            for text in texts
        ]
        self._continues_word, is_word, is_excluded = torch.tensor(properties, device=model.device).T
        (self._excluded_indices,) = torch.where(is_excluded)
        self._word_counts = torch.tensor([count_words(f"a{text}") - 1 for text in texts], device=model.device)
        self.end_index = int(model.output_indices[generator.prompt_format.end_id])
        is_penalized = is_word & ~statistics.is_repeatable[output_ids]
        self._repetition_penalty = torch.where(is_penalized, settings.repetition_penalty, 0.0)
        # A penalty inside a word or a number would misspell it.
        self._copy_penalty = torch.where(is_word, settings.repetition_penalty, 0.0)
        counts = statistics.counts[output_ids] + 1
        self._frequency_discount = settings.frequency_exponent * counts.log()
        ending_probabilities = statistics.compute_ending_probabilities(generator.prompt_format.end_id)
        self._ending_probabilities = ending_probabilities[output_ids]
        is_final = self._ending_probabilities >= _MIN_FINAL_PROBABILITY
        is_final[self.end_index] = False
        may_continue = config.length or config.has_text_constraints
        self.final_indices: list[int] = [] if may_continue else torch.where(is_final)[0].tolist()

    def compute_probabilities(
        self,
        decoder: PrefixTreeDecoder,
        header_bias: Tensor,
        has_subject: bool,
        target_lengths: Tensor | None,
    ) -> Tensor:
        """Return the distribution [rows, outputs] from which each leaf's next token is sampled.

        `header_bias` [headers, outputs] raises a token's logit until the line has used that token.
        `has_subject` says that keywords give the lines their subject, so the opening needs no lower min-p.
        A line rarely ends before its header's position in `target_lengths` [headers], and ends soon after.

        Min-p removes the long tail of tokens that do not fit. It compares p / count ** frequency_exponent,
        because by probability alone the rare words, and with them the rare subjects, would be removed first.
        """
        history = decoder.history
        bias = header_bias[decoder.root_indices].scatter_(1, history, 0.0)
        recent_tokens = history[:, -MAX_WINDOW_SIZE:]
        bias.scatter_(1, recent_tokens, -self._repetition_penalty[recent_tokens])
        logits = self.apply_constraints(decoder).add_(bias)
        position = self._prefix_length + history.shape[1]
        if self._has_long_lines:
            logits -= self._copy_penalty * compute_copy_penalties(history, logits.shape[1])
        if target_lengths is not None:
            is_too_short = position < target_lengths[decoder.root_indices, None]
            logits += torch.where(is_too_short, _EARLY_ENDING_BIAS, _ENDING_BIAS) * self._ending_probabilities
        logits -= logits.amax(dim=1, keepdim=True)
        logits /= max(self._config.temperature, GREEDY_TEMPERATURE)
        if min_p := self._get_min_p(position, has_subject):
            scores = logits - self._frequency_discount
            threshold = scores.amax(dim=1, keepdim=True) + math.log(min_p)
            logits.masked_fill_(scores < threshold, -math.inf)
        return logits.softmax(dim=1)

    def apply_constraints(self, decoder: PrefixTreeDecoder) -> Tensor:
        """Return a copy of the decoder's logits that follows the request's exclusions and lengths."""
        config = self._config
        history = decoder.history
        logits = decoder.logits.index_fill(1, self._excluded_indices, _MASKED_LOGIT)
        if history.shape[1] == 0:
            # The last word of a prefix stays whole, and a line is not empty.
            logits[:, self._continues_word if config.prefix else self.end_index] = _MASKED_LOGIT
        if config.length:
            logits[:, self.end_index] = _MASKED_LOGIT
            self._force_end(logits, (~self._continues_word[history]).sum(dim=1) > config.length)
        if config.min_words or config.max_words:
            word_counts = self._word_counts[history].sum(dim=1) + count_words(config.prefix)
            # Adding log(1 - ending probability) conditions the next token on the line not ending after it.
            continuation_bias = torch.log1p(-self._ending_probabilities).clamp(min=_MASKED_LOGIT)
            logits[word_counts < config.min_words] += continuation_bias
            if config.max_words:
                is_near_limit = word_counts > config.max_words - _ENDING_WORD_COUNT
                logits[is_near_limit] += _ENDING_BIAS * self._ending_probabilities
                # The filters reject such a line, so the rest of it is not worth computing.
                self._force_end(logits, word_counts > config.max_words)
        return logits

    def _get_min_p(self, position: int, has_subject: bool) -> float:
        """Return the cutoff for the token at `position` in the line.

        The first tokens choose the subject, and almost any choice can be continued sensibly. Later tokens
        must fit what precedes them. So a low cutoff early and a high one later give both variety and sense.
        """
        settings = self._settings
        factor = settings.opening_factor if position < settings.opening_length and not has_subject else 1
        return (settings.min_p or 0) * (factor or 1)

    def _force_end(self, logits: Tensor, row_mask: Tensor) -> None:
        logits[row_mask] = _MASKED_LOGIT
        logits[row_mask, self.end_index] = 0

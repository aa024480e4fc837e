r"""The text format in which a base model reads a line and its conditions.

    [PROMPT\n]LABEL[ (KEYWORDS)]: LINE\n

One mechanism serves keywords, variations and interpolation: training prompts some lines with their own rare
words, so the model learns to write a line that contains the words that it is given.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import regex
lazy from transformers import PreTrainedTokenizerBase

from wordgan.networks.packing import IGNORED_TARGET, Example
from wordgan.text.tokenization import REDACTION_MARKER

_WORD = regex.compile(r"\p{Han}|\w+(?:['’-]\w+)*")
_REDACTED_SPAN = regex.compile(f" ?{REDACTION_MARKER}")
_REDACTION_PLACEHOLDER = "..."
_NO_LABEL = "Example"
_CONTENT_WORD_FRACTION = 0.5
_MAX_KEYWORD_COUNT = 12
_KEYWORD_NOISE = 0.7  # The scale of the Gumbel noise on log counts, when words are ranked by rarity.


class PromptFormat:
    """Converts between texts and the token ids of one tokenizer."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self.tokenizer = tokenizer
        self._anchor_id = self._encode(["a"])[0][-1]
        line_break_ids = self._encode(["\n"])[0][-1:]
        # A base model expects another line after a line break, but an unrelated document after its EOS.
        has_line_break = self.decode_tokens(line_break_ids) == ["\n"]
        self.end_id: int = line_break_ids[0] if has_line_break else tokenizer.eos_token_id
        adds_bos = tokenizer("a")["input_ids"][0] == tokenizer.bos_token_id
        self._start_ids = [tokenizer.bos_token_id, self.end_id] if adds_bos else [self.end_id]

    def encode_lines(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the ids of each of `texts` as it follows a space, with a placeholder for redacted spans."""
        return self._encode([" " + text.replace(REDACTION_MARKER, _REDACTION_PLACEHOLDER) for text in texts])

    def encode_targets(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the ids that are predicted in each of `texts`: all but those of its redacted spans."""
        return self._encode([_REDACTED_SPAN.sub("", f" {text}") for text in texts])

    def encode_header(self, label: str, prompt: str, keywords: Sequence[str], max_length: int) -> list[int]:
        """Return the ids that precede a line. If there are over `max_length`, the first ones are dropped."""
        header = f"{label or _NO_LABEL} ({' '.join(keywords)}):" if keywords else f"{label or _NO_LABEL}:"
        prompt_ids = [*self.encode_lines([prompt])[0], self.end_id] if prompt else []
        ids = [*prompt_ids, *self._encode([header])[0]]
        return [*self._start_ids, *ids[len(self._start_ids) - max_length :]]

    def build_example(self, header_ids: Sequence[int], text: str) -> Example:
        """Return the example that predicts `text` and its end. A redacted span is read, but not predicted."""
        line_ids: list[int] = []
        target_ids = [IGNORED_TARGET] * (len(header_ids) - 1)
        for index, segment_ids in enumerate(self._encode(_REDACTED_SPAN.split(f" {text}"))):
            if index:
                (placeholder_ids,) = self.encode_lines([REDACTION_MARKER])
                line_ids += placeholder_ids
                target_ids += [IGNORED_TARGET] * len(placeholder_ids)
            line_ids += segment_ids
            target_ids += segment_ids
        return Example([*header_ids, *line_ids], [*target_ids, self.end_id])

    def decode_lines(self, rows: Sequence[list[int]]) -> list[str]:
        """Return the text of each of `rows`, with single spaces."""
        texts = (self.tokenizer.decode(row, clean_up_tokenization_spaces=False) for row in rows)
        return [" ".join(str(text).split()) for text in texts]

    def decode_tokens(self, token_ids: Iterable[int]) -> list[str]:
        """Return the text that each of `token_ids` adds to a line, with its leading space if it has one."""
        # SentencePiece drops the space before the first token, so each one is decoded after another.
        rows = [[self._anchor_id], *([self._anchor_id, int(token_id)] for token_id in token_ids)]
        anchor, *texts = self.tokenizer.batch_decode(rows, clean_up_tokenization_spaces=False)
        return [text.removeprefix(anchor) for text in texts]

    def sample_keywords(
        self, text: str, fraction: float, token_counts: np.ndarray, rng: np.random.Generator
    ) -> list[tuple[float, str]]:
        """Return about `fraction` of the content words of `text`, each after its relative position.

        Rare words are preferred, by the `token_counts` [vocabulary_size] of their rarest token.
        """
        words = list(dict.fromkeys(_WORD.findall(text)))
        if not words:
            return []
        content_count = min(math.ceil(_CONTENT_WORD_FRACTION * len(words)), _MAX_KEYWORD_COUNT)
        log_counts = np.log1p([token_counts[ids].min() for ids in self.encode_lines(words)])
        ranking = (log_counts - _KEYWORD_NOISE * rng.gumbel(size=len(words))).argsort()
        indices = sorted(ranking[: math.floor(fraction * content_count + rng.random())].tolist())
        return [(index / len(words), words[index]) for index in indices]

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        # A text that spells a special token stays text.
        encoding = self.tokenizer(texts, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return encoding["input_ids"]

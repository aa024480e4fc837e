"""The redacted and tokenized rows of a corpus, and the selection of those that training can use."""

import math
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from wordgan.errors import WordganError
from wordgan.io.records import Record
from wordgan.text.conditions import MAX_PROMPT_LENGTH, RecordSplitter, find_private_labels, validate_labels
from wordgan.text.hashes import hash_texts, sort_distinct_hashes
from wordgan.text.redaction import LIST_REASON, redact_corpus
from wordgan.text.scan import scan_texts
from wordgan.text.sequences import TokenSequences
from wordgan.text.settings import MAX_LENGTH, MIN_LINE_COUNT, TextSettings
from wordgan.text.tokenization import REDACTION_MARKER, Unit, detokenize_text, strip_joiners
from wordgan.text.unit_selection import select_unit

NO_VECTOR_REASON = "a word has no vector"
PRIVATE_LABEL_REASON = "a rare label is a name or a key"


@dataclass(eq=False)
class Rows:
    """Rows whose ids index `tokens`. The `skip_*` methods clear elements of `mask`."""

    unit: Unit
    unit_reason: str
    tokens: list[str]
    texts: TokenSequences
    prompts: TokenSequences | None
    labels: list[str]  # one per row, or empty
    hashes: np.ndarray  # uint64 [n], of each text before redaction
    line_hashes: np.ndarray  # sorted uint64, of everything that a model must not copy
    identifiers: dict[str, list[str]]
    name_redaction_skip_reason: str | None
    has_allowed_words: np.ndarray  # bool [n]
    skip_counts: Counter[str]
    mask: np.ndarray = field(init=False)  # bool [n], true for the rows that are not skipped

    def __post_init__(self) -> None:
        self.mask = np.ones(len(self.texts), bool)

    @classmethod
    def from_records(
        cls,
        records: Iterable[Record | str],
        settings: TextSettings,
        skip_counts: Counter[str] | None,
        allowed_words: Container[str] | None,
        required_unit: Unit | None,
    ) -> Rows:
        """Read, redact and tokenize `records`, during which the reader may update `skip_counts`."""
        splitter = RecordSplitter()
        corpus = scan_texts(splitter.iterate_lines(records), settings.keep_identifiers)
        skip_counts = Counter(skip_counts)
        text_count = len(corpus.lines) - len(splitter.prompts)
        _validate_line_count(corpus.hashes[:text_count], skip_counts, "Add more, one text per line.")

        if settings.unit:
            unit = settings.unit
            unit_reason = "it was requested"
        else:
            unit, unit_reason = select_unit(corpus, text_count)
        if required_unit and required_unit != unit:
            unit = required_unit
            unit_reason = "the given vocabulary has that unit"
        skip_reason: str | None = "keep_identifiers is set"
        if not settings.keep_identifiers:
            corpus, is_list = redact_corpus(corpus, text_count)
            skip_reason = LIST_REASON if is_list else None

        texts, tokens = corpus.tokenize(unit)
        has_allowed_words = np.ones(text_count, bool)
        if allowed_words is not None:
            words = corpus.tokenize("word") if unit == "char" else (texts, tokens)
            has_allowed_words = _compute_coverage_mask(*words, allowed_words)[:text_count]
        prompts = None
        if splitter.prompts:
            is_text = np.arange(len(texts)) < text_count
            prompts = texts.select_rows(~is_text).truncate(MAX_PROMPT_LENGTH)
            texts = texts.select_rows(is_text)
        return cls(
            unit=unit,
            unit_reason=unit_reason,
            tokens=tokens,
            texts=texts,
            prompts=prompts,
            labels=splitter.labels,
            hashes=corpus.hashes[:text_count].copy(),
            line_hashes=sort_distinct_hashes(corpus.hashes),
            identifiers=corpus.identifiers,
            name_redaction_skip_reason=skip_reason,
            has_allowed_words=has_allowed_words,
            skip_counts=skip_counts,
        )

    def compute_max_length(self) -> int:
        """Return a length limit that excludes only outliers, which would set the cost of every batch."""
        lengths = self.texts.lengths
        limit = min(math.ceil(1.5 * np.quantile(lengths, 0.99, method="lower")), MAX_LENGTH)
        return int(lengths[lengths <= limit].max(initial=0)) or limit

    def truncate_texts(self, max_length: int) -> None:
        """Truncate each text to `max_length` tokens, and protect the result from being copied too."""
        long_rows = np.flatnonzero(self.texts.lengths > max_length)
        self.texts = self.texts.truncate(max_length)
        self.hashes[long_rows] = hash_texts(
            detokenize_text([self.tokens[index] for index in self.texts.get_row(row)], self.unit)
            for row in long_rows.tolist()
        )
        self.line_hashes = np.union1d(self.line_hashes, self.hashes)

    def skip_unusable_rows(self, settings: TextSettings, max_length: int) -> None:
        """Skip and count the rows that training can't use. Raise `WordganError` if too few remain."""
        self._skip_rows(
            self.texts.lengths > max_length,
            f"longer than {max_length} tokens",
            "Raise text.max_length, or pass `split='sentences'`.",
        )
        self._skip_rows(~self.has_allowed_words, NO_VECTOR_REASON, "Pass vectors for the corpus's language.")
        if settings.max_lines:
            self._skip_rows(
                self.mask.cumsum() > settings.max_lines,
                f"after the first {settings.max_lines:,} lines",
                "Raise text.max_lines.",
            )
        validate_labels(self.list_labels(), settings.keep_identifiers)
        if not settings.keep_identifiers and (private_labels := find_private_labels(self.list_labels())):
            self._skip_rows(
                np.array([label in private_labels for label in self.labels]),
                PRIVATE_LABEL_REASON,
                "Rename the labels, or set text.keep_identifiers=true.",
            )

    def list_labels(self) -> list[str]:
        """Return the labels of the rows that are not skipped."""
        return list(compress(self.labels, self.mask))

    def _skip_rows(self, mask: np.ndarray, reason: str, hint: str) -> None:
        self.skip_counts[reason] += int(np.count_nonzero(self.mask & mask))
        self.mask &= ~mask
        _validate_line_count(self.hashes[self.mask], self.skip_counts, hint)


def _validate_line_count(hashes: np.ndarray, skip_counts: Counter[str], hint: str) -> None:
    if (distinct_count := len(sort_distinct_hashes(hashes))) < MIN_LINE_COUNT:
        detail = "".join(
            f" ({count:,} left out: {reason})" for reason, count in (+skip_counts).most_common(1)
        )
        raise WordganError(
            f"Too few lines to learn from: {distinct_count} distinct{detail}, "
            f"where at least {MIN_LINE_COUNT} are needed. {hint}"
        )


def _compute_coverage_mask(lines: TokenSequences, tokens: list[str], words: Container[str]) -> np.ndarray:
    """Return whether `words` contains every token of each line, as it is or in lower case."""
    is_missing = np.array(
        [
            REDACTION_MARKER in token or not (token in words or token.lower() in words)
            for token in map(strip_joiners, tokens)
        ]
    )
    return lines.sum_values_by_row(is_missing) == 0

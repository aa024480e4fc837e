"""The checks that keep a generated text from being printed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field

from wordgan.filters.brackets import PAIRS, BracketChecker
from wordgan.filters.ngram_index import ContainedLineIndex, NgramBloomFilter
from wordgan.filters.reasons import RejectionReason
from wordgan.filters.repetition import MAX_WINDOW_SIZE, RepetitionFilter
from wordgan.filters.span_hashes import SpanHasher, hash_tokens, is_in_sorted
from wordgan.settings import Settings
from wordgan.text.corpus import Corpus
from wordgan.text.hashes import hash_texts
from wordgan.text.identifiers import has_identifier
from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import Unit, tokenize_text
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_MIN_FRACTION_WITH_WORDS = 0.95
_ARRAY_NAMES = ("line_hashes", "ngram_bits", "span_hashes", "span_lengths")
_LEAK_REASONS = (RejectionReason.COPY, RejectionReason.IDENTIFIER, RejectionReason.NGRAM_OVERLAP)


class FilterResults(NamedTuple):
    failures: dict[RejectionReason, np.ndarray]  # bool [n]: the texts that fail each check
    hashes: np.ndarray  # uint64 [n], which ignore case and punctuation

    @property
    def leak_mask(self) -> np.ndarray:
        """Whether each text contains corpus text or an identifier, whatever else is wrong with it."""
        return np.logical_or.reduce([self.failures[reason] for reason in _LEAK_REASONS])


class _FilterSettings(Settings):
    ngram_length: int = Field(ge=1, lt=2**31)
    balanced_pairs: list[str]
    needs_words: bool  # False for a corpus with many lines of symbols alone, such as emoji
    keep_identifiers: bool
    repetition_window: int = Field(0, ge=0, le=MAX_WINDOW_SIZE)


@dataclass(frozen=True, eq=False)
class OutputFilters:
    """The checks that one corpus calls for. They store hashes of it, and none of its text."""

    unit: Unit
    settings: _FilterSettings
    line_hashes: np.ndarray  # sorted uint64
    ngrams: NgramBloomFilter
    contained_lines: ContainedLineIndex
    repetition: RepetitionFilter

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> Self:
        is_word = hash_tokens(corpus.vocabulary) != 0
        count_with_words = sum(
            np.count_nonzero(block.sum_by_row(is_word[block.ids])) for block in corpus.train.iterate_blocks()
        )
        ngrams = NgramBloomFilter.from_corpus(corpus)
        repetition = RepetitionFilter.from_corpus(corpus)
        settings = _FilterSettings(
            ngram_length=ngrams.length,
            balanced_pairs=BracketChecker(corpus.vocabulary).find_balanced_pairs(corpus.train),
            needs_words=bool(count_with_words >= _MIN_FRACTION_WITH_WORDS * len(corpus.train)),
            keep_identifiers=corpus.settings.keep_identifiers,
            repetition_window=repetition.window_size,
        )
        contained_lines = ContainedLineIndex.from_corpus(corpus, ngrams.length)
        return cls(corpus.vocabulary.unit, settings, corpus.line_hashes, ngrams, contained_lines, repetition)

    def to_state(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """Return int64 arrays, which every tensor library can store, and JSON settings for `from_state`."""
        contained = self.contained_lines
        arrays = (self.line_hashes, self.ngrams.bit_array, contained.hashes, contained.lengths)
        named_arrays = {name: array.view(np.int64) for name, array in zip(_ARRAY_NAMES, arrays, strict=True)}
        named_arrays["repeatable_hashes"] = self.repetition.repeatable_hashes.view(np.int64)
        return named_arrays, self.settings.model_dump()

    @classmethod
    def from_state(cls, arrays: Mapping[str, np.ndarray], raw_settings: Any, unit: Unit) -> Self:
        """Return the filters that `to_state` described. Raise `ValueError` if the state is invalid."""
        settings = _FilterSettings.model_validate(raw_settings)
        if not all(
            name in arrays and arrays[name].dtype == np.int64 and arrays[name].ndim == 1
            for name in _ARRAY_NAMES
        ):
            raise ValueError(f"The filters need the one-dimensional int64 arrays {_ARRAY_NAMES}.")
        line_hashes, ngram_bits, span_hashes, span_lengths = (arrays[name] for name in _ARRAY_NAMES)
        if not len(line_hashes) or not len(ngram_bits) or len(span_hashes) < len(span_lengths):
            raise ValueError("An array of hashes is too short.")
        if not set(settings.balanced_pairs) <= set(PAIRS):
            raise ValueError(f"balanced_pairs must be among {PAIRS}, got {settings.balanced_pairs}.")
        # A model of format 1 has no repetition filter.
        repeatable_hashes = arrays.get("repeatable_hashes", np.zeros(0)).astype(np.uint64)
        return cls(
            unit,
            settings,
            line_hashes.view(np.uint64),
            NgramBloomFilter(settings.ngram_length, ngram_bits.view(np.uint64)),
            ContainedLineIndex(span_hashes.view(np.uint64), span_lengths),
            RepetitionFilter(settings.repetition_window, repeatable_hashes),
        )

    def check_texts(self, texts: Sequence[str], copy_prefix_length: int = 0) -> FilterResults:
        """Check each of `texts` on its own.

        A text that was not allowed to end can start with a corpus line. So its prefixes of up to
        `copy_prefix_length` tokens are also checked for copies.
        """
        sequences, vocabulary = _encode_texts(texts, self.unit)
        token_hashes = hash_tokens(vocabulary)
        spans = SpanHasher(sequences, token_hashes)
        hashes = hash_texts(texts)
        is_copy = is_in_sorted(hashes, self.line_hashes) | self.contained_lines.find_matches(spans)
        for length in range(1, min(copy_prefix_length, sequences.lengths.max(initial=0)) + 1):
            prefixes = vocabulary.decode(sequences.to_padded(np.arange(len(texts)), length))
            is_copy |= is_in_sorted(hash_texts(prefixes), self.line_hashes)
        content = spans.words if self.settings.needs_words else sequences
        checks_identifiers = not self.settings.keep_identifiers
        brackets = BracketChecker(vocabulary)
        failures = {
            RejectionReason.EMPTY: content.lengths == 0,
            RejectionReason.MALFORMED: np.array(["  " in f" {text} " for text in texts], bool),
            RejectionReason.COPY: is_copy,
            RejectionReason.IDENTIFIER: np.array(
                [checks_identifiers and has_identifier(text) for text in texts], bool
            ),
            RejectionReason.UNBALANCED: brackets.find_unbalanced(sequences, self.settings.balanced_pairs),
            RejectionReason.NGRAM_OVERLAP: self.ngrams.find_matches(spans),
            RejectionReason.REPETITION: self.repetition.find_matches(sequences, token_hashes),
        }
        return FilterResults(failures, hashes)

    def contains_corpus_span(self, text: str) -> bool:
        """Return whether `text` has a span of the corpus for which any line that contains it is rejected."""
        sequences, vocabulary = _encode_texts([text], self.unit)
        spans = SpanHasher(sequences, hash_tokens(vocabulary))
        return bool(self.ngrams.find_matches(spans)[0] or self.contained_lines.find_matches(spans)[0])


def _encode_texts(texts: Sequence[str], unit: Unit) -> tuple[TokenSequences, Vocabulary]:
    """Return generated `texts` as ids in a vocabulary of their own, so that no token is unknown."""
    # Each distinct chunk is tokenized once. Generated Treebank text is tokenized already.
    chunk_ids: dict[str, int] = defaultdict(count().__next__)
    chunked_texts = texts if unit == "char" else (text.split(" ") for text in texts)
    chunks = TokenSequences.from_lists(map(chunk_ids.__getitem__, text) for text in chunked_texts)
    token_ids: dict[str, int] = defaultdict(count(len(SPECIAL_TOKENS)).__next__)
    chunk_tokens = (tokenize_text(chunk, unit) if unit == "word" else [chunk] for chunk in chunk_ids)
    table = TokenSequences.from_lists(map(token_ids.__getitem__, tokens) for tokens in chunk_tokens)
    return chunks.substitute(table), Vocabulary(unit, [*SPECIAL_TOKENS, *token_ids])

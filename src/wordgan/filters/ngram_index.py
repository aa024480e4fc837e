"""Indices that find verbatim spans of a corpus from hashes alone.

A span is a run of words, or of letters in a character model, whatever their case and punctuation.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from wordgan.filters.span_hashes import HASH_BASE, SpanHasher, hash_tokens, is_in_sorted
from wordgan.text.corpus import Corpus
from wordgan.text.vocabulary import UNKNOWN_ID

MIN_PASS_RATE = 0.95
# A few validation lines may share almost nothing with a small corpus, yet a common phrase is no leak.
MIN_NGRAM_LENGTH = 5
# About four English words or seven Chinese characters. A shorter line occurs inside others by chance.
MIN_CONTAINED_LINE_BYTES = 20

_BITS_PER_NGRAM = 24
_MIN_BLOCK_COUNT = 1024


@dataclass(frozen=True, eq=False)
class NgramBloomFilter:
    """The n-grams of `length` words in the training lines. It has no false negatives."""

    length: int
    bit_array: np.ndarray  # uint64 blocks

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> NgramBloomFilter:
        """Index the shortest n-grams that `MIN_PASS_RATE` of the validation lines do not share."""
        token_hashes = hash_tokens(corpus.vocabulary)
        word_counts = np.concatenate(
            [block.sum_by_row(token_hashes[block.ids] != 0) for block in corpus.train.iterate_blocks()]
        )
        # An unknown token of a validation line is not the word that one hides in a training line.
        validation_hashes = token_hashes.copy()
        validation_hashes[UNKNOWN_ID] += 1
        validation = SpanHasher(corpus.validation, validation_hashes)

        def build_filter(length: int) -> NgramBloomFilter:
            ngram_count = int(np.maximum(word_counts - length + 1, 0).sum())
            bit_array = np.zeros(max(_MIN_BLOCK_COUNT, ngram_count * _BITS_PER_NGRAM // 64), np.uint64)
            for block in corpus.train.iterate_blocks():
                hashes, _ = SpanHasher(block, token_hashes).hash_ngrams(length)
                for indices, masks in _iterate_probes(hashes, len(bit_array)):
                    np.bitwise_or.at(bit_array, indices, masks)
            return cls(length, bit_array)

        def is_long_enough(length: int) -> bool:
            passed = ~build_filter(length).find_matches(validation)
            return bool(passed.sum() >= MIN_PASS_RATE * len(passed))

        # If lines follow a template, no length may be enough, and the search ends past the longest line.
        lengths = range(MIN_NGRAM_LENGTH, word_counts.max() + 1)
        return build_filter(MIN_NGRAM_LENGTH + bisect_left(lengths, True, key=is_long_enough))

    def find_matches(self, spans: SpanHasher) -> np.ndarray:
        """Return whether each row of `spans` contains an indexed n-gram."""
        hashes, rows = spans.hash_ngrams(self.length)
        probes = _iterate_probes(hashes, len(self.bit_array))
        is_match = np.logical_and.reduce(
            [self.bit_array[indices] & masks == masks for indices, masks in probes]
        )
        return np.bincount(rows[is_match], minlength=len(spans.words)) > 0


@dataclass(frozen=True, eq=False)
class ContainedLineIndex:
    """The lines of a character corpus that its n-gram filter would not find inside a text.

    Those are the training lines that are shorter than an n-gram, and the validation lines. A longer
    validation line is indexed by its first n-gram, which bounds the number of lengths to search for.
    """

    hashes: np.ndarray  # sorted uint64
    lengths: np.ndarray  # int64: the distinct lengths of those lines, in letters

    @classmethod
    def from_corpus(cls, corpus: Corpus, ngram_length: int) -> Self:
        hashes = [np.zeros(0, np.uint64)]
        lengths = [np.zeros(0, np.int64)]
        if corpus.vocabulary.unit == "char":
            token_hashes = hash_tokens(corpus.vocabulary)
            byte_counts = np.array([len(token.encode()) for token in corpus.vocabulary.tokens])
            for block in (*corpus.train.iterate_blocks(), corpus.validation):
                spans = SpanHasher(block, token_hashes)
                words = spans.words
                is_specific = words.sum_by_row(byte_counts[words.ids]) >= MIN_CONTAINED_LINE_BYTES
                is_missed = (words.lengths < ngram_length) | (block is corpus.validation)
                rows = np.flatnonzero(is_specific & is_missed)
                lengths.append(np.minimum(words.lengths[rows], ngram_length))
                hashes.append(spans.hash_prefixes(rows, lengths[-1]))
        return cls(np.unique(np.concatenate(hashes)), np.unique(np.concatenate(lengths)))

    def find_matches(self, spans: SpanHasher) -> np.ndarray:
        """Return whether each row of `spans` contains an indexed line."""
        is_match = np.zeros(len(spans.words), bool)
        for length in self.lengths.tolist():
            hashes, rows = spans.hash_ngrams(length)
            is_match[rows[is_in_sorted(hashes, self.hashes)]] = True
        return is_match


def _iterate_probes(hashes: np.ndarray, block_count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield twice a block index and a mask of five bits for each hash. Sharing a block saves cache misses."""
    for _ in range(2):
        hashes = (hashes ^ (hashes >> 32)) * np.uint64(HASH_BASE)
        masks = np.zeros_like(hashes)
        for shift in range(0, 30, 6):
            masks |= np.uint64(1) << ((hashes >> shift) & 63)
        yield ((hashes >> 32) * block_count >> 32).astype(np.intp), masks

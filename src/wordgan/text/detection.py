"""Detection of rare names and secrets from each segment's features, context and frequency in the corpus."""

from collections import Counter
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from wordgan.text.lexicon import Lexicon
from wordgan.text.segments import SegmentFeatures, compute_features, is_spaced_word
from wordgan.text.sequences import TokenSequences

MAX_RARE_LINE_COUNT = 5  # A segment is rare if at most this many distinct lines have it.

_MAX_UNKNOWN_FRACTION = 0.05
_MIN_FREQUENT_WORD_COVERAGE = 0.9
_TITLE_CASE_FRACTION = 0.7
_MIN_TITLE_CASE_WORD_COUNT = 4


class Kind(IntEnum):
    """The reason to redact a segment."""

    NONE = 0
    UNKNOWN_WORD = 1
    NAME = 2
    CODE = 3
    KEY = 4
    PASSWORD = 5


class Detector:
    """Classifies every segment of `lines`, whose ids index `segments`.

    `line_ids` [len(lines)] is equal for duplicate lines, which count once towards rarity. With
    `all_rare`, frequency in `lines` protects nothing.
    """

    def __init__(
        self, lines: TokenSequences, segments: list[str], line_ids: np.ndarray, all_rare: bool = False
    ) -> None:
        self._lines = lines
        self._line_ids = line_ids
        self._max_line_count = len(lines) if all_rare else MAX_RARE_LINE_COUNT
        self._counts = lines.count_tokens(len(segments))
        word_counts: Counter[str] = Counter()
        for segment, count in zip(segments, self._counts.tolist(), strict=True):
            if is_spaced_word(segment) and not segment[0].isdigit():
                word_counts[segment.casefold()] += count
        self._lexicon = Lexicon.from_word_counts(word_counts)
        self.features = np.fromiter(
            (compute_features(segment, self._lexicon) for segment in segments),
            [(name, bool) for name in SegmentFeatures._fields],
            len(segments),
        ).view(np.recarray)

        # Case is ignored, except that the name Baker is counted apart from the word baker.
        keeps_case = (self.features.is_common & self.features.is_capitalized).tolist()
        key_ids: dict[str, int] = {}
        self._key_ids = np.array(
            [
                key_ids.setdefault(segment if is_cased else segment.casefold(), len(key_ids))
                for segment, is_cased in zip(segments, keeps_case, strict=True)
            ],
            np.int64,
        )
        self._is_rare = self._count_lines_by_key()[self._key_ids] <= self._max_line_count

    def covers_language(self) -> bool:
        """Return whether a lower-case word that the lexicon lacks is unlikely to be an ordinary word."""
        word_counts = self._counts * self.features.is_long_word
        unknown_counts = word_counts * (self.features.is_unknown & ~self.features.is_capitalized)
        if unknown_counts.sum() <= _MAX_UNKNOWN_FRACTION * word_counts.sum():
            return True
        # Many unknown words are either many secrets or another language. The frequent words tell which.
        is_frequent = ~self._is_rare
        max_unknown_count = (1 - _MIN_FREQUENT_WORD_COVERAGE) * word_counts[is_frequent].sum()
        return self._lexicon.has_large_word_list and unknown_counts[is_frequent].sum() <= max_unknown_count

    def classify_segments(self, redact_unknown_words: bool) -> np.ndarray:
        """Return the `Kind` of each id in `lines`, as uint8.

        Without `redact_unknown_words`, an unknown word is redacted only if it is capitalized.
        """
        block_kinds = []
        pair_positions = []
        pair_line_ids = []
        start = 0
        for block, line_ids in self._iterate_blocks():
            context = _Context(block, self.features[block.ids], self._is_rare[block.ids])
            kinds = context.classify_segments(redact_unknown_words)
            positions = np.flatnonzero(context.find_full_names(kinds))
            block_kinds.append(kinds)
            pair_positions.append(start + positions)
            pair_line_ids.append(line_ids[positions])
            start += len(kinds)
        kinds = np.concatenate(block_kinds)

        # A full name identifies a person even if each of its parts is frequent.
        positions = np.concatenate(pair_positions)
        first_keys = self._key_ids[self._lines.ids[positions - 1]]
        second_keys = self._key_ids[self._lines.ids[positions]]
        _, pair_ids = np.unique(first_keys * len(self._key_ids) + second_keys, return_inverse=True)
        distinct = np.unique(pair_ids * len(self._lines) + np.concatenate(pair_line_ids))
        positions = positions[np.bincount(distinct // len(self._lines))[pair_ids] <= self._max_line_count]
        kinds[positions - 1] = Kind.NAME
        kinds[positions] = Kind.NAME
        return kinds

    def _iterate_blocks(self) -> Iterator[tuple[TokenSequences, np.ndarray]]:
        """Yield each block of lines, and the line id of each of its segments."""
        first_row = 0
        for block in self._lines.iterate_blocks():
            yield block, self._line_ids[first_row + block.compute_row_indices()]
            first_row += len(block)

    def _count_lines_by_key(self) -> np.ndarray:
        """Return each key's number of distinct lines, which is exact up to the rarity limit."""
        row_count = len(self._lines)
        line_counts = np.zeros(len(self._key_ids), np.int64)
        pairs = np.zeros(0, np.int64)  # the distinct (key, line) pairs of the keys that are still rare
        for block, line_ids in self._iterate_blocks():
            keys = self._key_ids[block.ids]
            new_pairs = (keys * row_count + line_ids)[line_counts[keys] <= self._max_line_count]
            pairs = np.unique_counts(np.concatenate([pairs, new_pairs])).values  # faster than union1d
            line_counts = np.maximum(line_counts, np.bincount(pairs // row_count, minlength=len(line_counts)))
            pairs = pairs[line_counts[pairs // row_count] <= self._max_line_count]
        return line_counts


class _Context:
    """The rules that read neighbouring segments. Every array has one element per id in `lines`."""

    def __init__(self, lines: TokenSequences, features: np.recarray, is_rare: np.ndarray) -> None:
        self._lines = lines
        self._features = features
        self._is_rare = is_rare
        self._is_first = lines.compute_positions() == 0

        long_word_counts = lines.sum_by_row(features.is_long_word)
        capital_counts = lines.sum_by_row(features.is_long_word & features.is_capitalized)
        is_title_case = (long_word_counts >= _MIN_TITLE_CASE_WORD_COUNT) & (
            capital_counts > _TITLE_CASE_FRACTION * long_word_counts
        )
        # A capital that neither the word, nor its position, nor the style of its line explains.
        self._has_name_capital = (
            features.is_capitalized
            & ~features.is_capitalized_word
            & ~self._is_first
            & ~self._shift_right(features.is_sentence_boundary)
            & ~np.repeat(is_title_case, lines.lengths)
        )
        # In a line that uses capitals, a word without one is less likely to be a name.
        is_cased = np.repeat(lines.sum_by_row(features.is_capitalized) > 0, lines.lengths)
        self._has_word_case = features.is_lower_case_word & is_cased
        self._is_unknown = features.is_unknown | (features.is_unknown_if_uncased & ~is_cased)
        self._may_be_name = (features.may_be_given_name | features.may_be_surname) & ~features.is_title
        follows_title = self._shift_right(
            features.is_title | (features.is_sentence_boundary & self._shift_right(features.is_title))
        )
        follows_name_cue = self._shift_right(features.is_name_cue) | self._follows_cue(features.is_name_cue)
        self._looks_like_name = ~features.is_title & (
            (features.is_name & ~self._has_word_case)
            | (features.is_unknown & features.is_capitalized)
            | (self._may_be_name & self._has_name_capital)
            | (follows_title & (self._may_be_name | (features.is_capitalized & ~features.is_common)))
            | (follows_name_cue & features.may_be_given_name & ~features.is_capitalized_word & is_rare)
        )

    def classify_segments(self, redact_unknown_words: bool) -> np.ndarray:
        """Return the `Kind` of each segment, apart from full names."""
        features = self._features
        is_password = (features.may_be_password & self._follows_cue(features.is_password_cue)) | (
            features.is_digits & self._shift_right(features.is_password_cue)
        )
        is_amount = features.is_digits & (
            self._shift_right(features.is_currency) | self._shift_left(features.is_currency)
        )
        masks = {
            Kind.PASSWORD: self._is_rare & is_password,
            Kind.KEY: features.is_key,
            Kind.CODE: self._is_rare & features.is_code & ~is_amount,
            Kind.NAME: self._is_rare & self._looks_like_name,
            Kind.UNKNOWN_WORD: self._is_rare & self._is_unknown & redact_unknown_words,
        }
        return np.select(list(masks.values()), list(masks), Kind.NONE).astype(np.uint8)

    def find_full_names(self, kinds: np.ndarray) -> np.ndarray:
        """Return a mask of the segments that form a full name with the previous segment."""
        features = self._features
        is_redacted = (kinds == Kind.NAME) | (kinds == Kind.UNKNOWN_WORD)
        is_name = self._looks_like_name | is_redacted
        may_be_given_name = features.may_be_given_name & ~features.is_title & ~features.is_capitalized_word
        has_same_case = features.is_capitalized == self._shift_right(features.is_capitalized)
        may_end_name = (
            self._may_be_name | self._has_name_capital | is_redacted | (features.is_proper & self._is_rare)
        )
        is_rare_surname = features.may_be_surname & self._is_rare & ~self._has_word_case
        return has_same_case & (
            (self._shift_right((kinds == Kind.NAME) | (is_name & may_be_given_name)) & may_end_name)
            | (self._shift_right(may_be_given_name) & is_name)
            | (self._shift_right(self._has_name_capital & self._is_rare) & (kinds == Kind.NAME))
            | (self._shift_right(may_be_given_name & self._is_rare) & is_rare_surname)
            | (self._shift_right(is_redacted) & self._is_rare & (self._may_be_name | features.is_obscure))
        )

    def _follows_cue(self, is_cue: np.ndarray) -> np.ndarray:
        """Return a mask of the segments after a cue and a connector, as in "password is ..."."""
        is_connector = self._features.is_cue_connector & self._shift_right(is_cue)
        # A second connector or an opening quote may follow: password is: "..."
        may_intervene = self._features.is_cue_connector | self._features.is_quote
        for _ in range(2):
            is_connector |= may_intervene & self._shift_right(is_connector)
        return self._shift_right(is_connector)

    def _shift_right(self, mask: np.ndarray) -> np.ndarray:
        """Return the element of `mask` at the previous segment of the same line, or False."""
        return np.roll(mask, 1) & ~self._is_first

    def _shift_left(self, mask: np.ndarray) -> np.ndarray:
        """Return the element of `mask` at the next segment of the same line, or False."""
        return np.roll(mask & ~self._is_first, -1)

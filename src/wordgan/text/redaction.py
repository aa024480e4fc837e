"""Redaction of a corpus, or of stand-alone texts. `docs/privacy.md` states the rules."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from wordgan.text.detection import Detector, Kind
from wordgan.text.scan import ChunkedCorpus, scan_texts
from wordgan.text.segments import split_segments
from wordgan.text.sequences import TokenSequences
from wordgan.text.tokenization import REDACTION_MARKER

logger = logging.getLogger(__name__)

PLACEHOLDER = "[redacted]"
KIND_NAMES = {
    Kind.PASSWORD: "passwords",
    Kind.KEY: "keys",
    Kind.CODE: "rare codes",
    Kind.NAME: "rare names",
    Kind.UNKNOWN_WORD: "rare unknown words",
}
LIST_REASON = "the corpus is a list of names, codes or invented words"

# Lines are a list if redaction would remove this fraction of their words, and leave less than a sentence.
_MIN_LIST_FRACTION = 0.1
_MIN_SENTENCE_WORD_COUNT = 3
_MIN_LISTED_CODE_FRACTION = 0.02


def redact_text(text: str) -> str:
    """Return `text` with `PLACEHOLDER` for everything that a corpus would lose if it had `text` once."""
    return redact_texts([text])[0]


def redact_texts(texts: Iterable[str]) -> list[str]:
    """Return `redact_text` of each of `texts`, with more reliable language detection across them."""
    corpus, _ = _redact_stand_alone(texts)
    return [text.replace(REDACTION_MARKER, PLACEHOLDER) for text in corpus.iterate_texts()]


def detect_personal_labels(labels: Sequence[str]) -> list[str]:
    """Return those of `labels` that contain a personal name or a key. Short codes are normal labels."""
    _, kinds = _redact_stand_alone(label.replace("_", " ") for label in labels)
    match_counts = kinds.sum_by_row(np.isin(kinds.ids, [Kind.NAME, Kind.KEY]))
    return [label for label, count in zip(labels, match_counts, strict=True) if count]


def redact_corpus(
    corpus: ChunkedCorpus, text_count: int, allow_lists: bool = True
) -> tuple[ChunkedCorpus, bool]:
    """Return `corpus` without its rare names and secrets, and whether its texts were kept as a list.

    The first `text_count` lines are texts, and any others are prompts. With `allow_lists`, each of the two
    parts keeps its names or codes if it consists of them.
    """
    table, segments = corpus.split_chunks(split_segments)
    lines = corpus.lines.substitute(table)
    detector = Detector(lines, segments, np.unique(corpus.hashes, return_inverse=True)[1])
    # A run of a script without word spaces counts as one word per two characters.
    run_weights = [len(segment) // 2 if segment[0].isalpha() else 0 for segment in segments]
    word_counts = lines.sum_values_by_row(np.where(detector.features.is_word, 1, run_weights).astype(int))
    # A list of invented words has no language, and is recognized by its unknown words.
    is_short = _is_short(word_counts[:text_count])
    kinds = detector.classify_segments(is_short or detector.covers_language())

    is_list = False
    if allow_lists:
        boundary = lines.offsets[text_count]
        text_kinds = TokenSequences(kinds[:boundary], lines.offsets[: text_count + 1])
        is_list = _exempt_list(text_kinds, word_counts[:text_count])
        if text_count < len(lines):
            prompt_kinds = TokenSequences(kinds[boundary:], lines.offsets[text_count:] - boundary)
            _exempt_list(prompt_kinds, word_counts[text_count:])
    if is_list and not is_short:
        logger.warning(f"Rare names are not redacted, since {LIST_REASON}.")
    return _apply_redactions(corpus, table, segments, kinds), is_list


def _redact_stand_alone(texts: Iterable[str]) -> tuple[ChunkedCorpus, TokenSequences]:
    """Return `texts` redacted with every segment treated as rare, and the `Kind` of each segment."""
    corpus = scan_texts((" ".join(text.splitlines()) for text in texts), keep_identifiers=False)
    table, segments = corpus.split_chunks(split_segments)
    lines = corpus.lines.substitute(table)
    if not segments:
        return corpus, lines
    detector = Detector(lines, segments, np.arange(len(lines)), all_rare=True)
    kinds = detector.classify_segments(detector.covers_language())
    return _apply_redactions(corpus, table, segments, kinds), TokenSequences(kinds, lines.offsets)


def _is_short(word_counts: np.ndarray) -> bool:
    return bool(np.median(word_counts) < _MIN_SENTENCE_WORD_COUNT)


def _exempt_list(kinds: TokenSequences, word_counts: np.ndarray) -> bool:
    """If the lines with `word_counts` are a list, clear its entries from `kinds` in place and return True."""
    is_word_entry = np.isin(list(Kind), [Kind.NAME, Kind.UNKNOWN_WORD])
    is_code_entry = np.isin(list(Kind), [Kind.CODE, Kind.KEY])
    entry_counts = kinds.sum_values_by_row(is_word_entry | is_code_entry)
    if entry_counts.sum() <= _MIN_LIST_FRACTION * word_counts.sum() or not _is_short(
        word_counts - entry_counts
    ):
        return False
    if np.count_nonzero(is_code_entry[kinds.ids]) >= _MIN_LISTED_CODE_FRACTION * word_counts.sum():
        kinds.ids[is_code_entry[kinds.ids]] = Kind.NONE
    kinds.ids[is_word_entry[kinds.ids]] = Kind.NONE
    return True


def _apply_redactions(
    corpus: ChunkedCorpus, table: TokenSequences, segments: list[str], kinds: np.ndarray
) -> ChunkedCorpus:
    """Return `corpus` with `REDACTION_MARKER` in place of each segment whose element of `kinds` is set.

    Row i of `table` has the segment ids of chunk i, and `kinds` has one element per segment of the corpus.
    """
    identifiers: dict[int, dict[str, None]] = defaultdict(dict)
    new_chunk_ids: dict[str, int] = {}
    blocks = []
    block_start = 0
    for block in corpus.lines.iterate_blocks():
        offsets = block_start + np.concatenate([[0], table.lengths[block.ids].cumsum()])
        redacted = block_start + np.flatnonzero(kinds[block_start : offsets[-1]])
        chunk_ids = block.ids.copy()
        for index in np.unique(np.searchsorted(offsets, redacted, side="right") - 1).tolist():
            segment_ids = table.get_row(chunk_ids[index])
            chunk = ""
            for segment_id, kind in zip(
                segment_ids, kinds[offsets[index] : offsets[index + 1]].tolist(), strict=True
            ):
                chunk += REDACTION_MARKER if kind else segments[segment_id]
                if kind:
                    identifiers[kind][segments[segment_id]] = None
            chunk_ids[index] = new_chunk_ids.setdefault(chunk, len(corpus.chunks) + len(new_chunk_ids))
        blocks.append(chunk_ids)
        block_start = offsets[-1]
    redacted_strings = {
        name: list(identifiers[kind]) for kind, name in KIND_NAMES.items() if kind in identifiers
    }
    return replace(
        corpus,
        lines=TokenSequences(np.concatenate(blocks), corpus.lines.offsets),
        chunks=[*corpus.chunks, *new_chunk_ids],
        identifiers=corpus.identifiers | redacted_strings,
    )

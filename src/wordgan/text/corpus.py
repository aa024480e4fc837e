"""From texts to what training reads: a vocabulary, and training and validation lines of token ids."""

import json
import logging
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Literal

import numpy as np

from wordgan.errors import WordganError
from wordgan.io.records import Record
from wordgan.text.conditions import NO_CONDITIONS, Conditions, encode_labels
from wordgan.text.hashes import sort_distinct_hashes
from wordgan.text.redaction import redact_corpus
from wordgan.text.rows import Rows
from wordgan.text.scan import scan_texts
from wordgan.text.sequences import TokenSequences
from wordgan.text.settings import MAX_LENGTH, TextSettings
from wordgan.text.splitting import select_validation_rows
from wordgan.text.summary import CorpusSummary, summarize_lengths
from wordgan.text.tokenization import REDACTION_MARKER, detokenize_text, strip_joiners
from wordgan.text.unit_selection import is_unspaced_clause
from wordgan.text.vocabulary import EOS_ID, SPECIAL_TOKENS, UNKNOWN_ID, Vocabulary

__all__ = ["MAX_LENGTH", "Corpus", "Split", "TextSettings", "prepare", "with_negatives", "with_words"]

logger = logging.getLogger(__name__)

Split = Literal["train", "validation"]

_UNKNOWN_FRACTION_WARNING_THRESHOLD = 0.1


@dataclass(frozen=True, eq=False)
class Corpus:
    """A redacted corpus, encoded with its own vocabulary."""

    settings: TextSettings
    vocabulary: Vocabulary
    train: TokenSequences
    validation: TokenSequences
    counts: np.ndarray  # [len(vocabulary)], in the training lines; counts[EOS_ID] is len(train)
    max_length: int  # in tokens, without EOS
    line_hashes: np.ndarray  # sorted uint64, of every text and prompt that was read
    fingerprint: str  # a hash of the vocabulary, ids and conditions
    summary: CorpusSummary
    identifiers: dict[str, list[str]]  # the redacted strings by kind; must never be stored
    negatives: TokenSequences | None = None  # examples of what not to generate
    labels: dict[str, int] = field(default_factory=dict)  # each label's row count, in the order of label ids
    train_conditions: Conditions = NO_CONDITIONS
    validation_conditions: Conditions = NO_CONDITIONS
    columns: dict[str, str] = field(default_factory=dict)  # the input's names for text, label and prompt
    # The token behind each `UNKNOWN_ID` of a split, in order: far smaller than a copy of the texts.
    unknown_text_tokens: dict[Split, list[str]] = field(default_factory=dict)
    unknown_prompt_tokens: dict[Split, list[str]] = field(default_factory=dict)

    def iterate_texts(self, split: Split) -> Iterator[str]:
        """Yield the redacted text of each row of `split`, with tokens outside the vocabulary restored."""
        lines = self.train if split == "train" else self.validation
        return self._iterate_decoded(lines, self.unknown_text_tokens[split])

    def iterate_prompts(self, split: Split) -> Iterator[str]:
        """Yield the redacted prompt of each row of `split`, or nothing if the corpus has no prompts."""
        conditions = self.train_conditions if split == "train" else self.validation_conditions
        if conditions.prompts is None:
            return iter(())
        return self._iterate_decoded(conditions.prompts, self.unknown_prompt_tokens[split])

    def _iterate_decoded(self, lines: TokenSequences, unknown_tokens: list[str]) -> Iterator[str]:
        replacements = iter(unknown_tokens)
        tokens = self.vocabulary.tokens
        for row in range(len(lines)):
            yield detokenize_text(
                [
                    next(replacements) if index == UNKNOWN_ID else tokens[index]
                    for index in lines.get_row(row)
                ],
                self.vocabulary.unit,
            )


def prepare(
    texts: Iterable[Record | str],
    settings: TextSettings,
    seed: int,
    skip_counts: Counter[str] | None = None,
    only_words: Container[str] | None = None,
    vocabulary: Vocabulary | None = None,
) -> Corpus:
    """Build a corpus from normalized one-line `texts`. `seed` determines the validation split.

    `skip_counts` has the reader's counts of skipped lines, for the summary. If `only_words` is given, a line
    with any other word is skipped. `vocabulary` replaces the corpus's own, to continue training a model.
    """
    rows = Rows.from_records(
        texts, settings, skip_counts, only_words, vocabulary.unit if vocabulary else None
    )
    distinct_text_count = len(sort_distinct_hashes(rows.hashes))
    max_length = settings.max_length or rows.compute_max_length()
    if settings.long_lines == "cut":
        rows.truncate_texts(max_length)
    rows.skip_unusable_rows(settings, max_length)
    label_counts, label_ids = encode_labels(rows.list_labels())
    lines, conditions = _split_rows(rows, label_ids, settings, seed)

    token_counts = lines["train"].count_tokens(len(rows.tokens))
    vocabulary = vocabulary or _build_vocabulary(rows, token_counts, conditions["train"].prompts, settings)
    new_ids = np.array(vocabulary.encode_tokens(rows.tokens), np.int32)
    is_unknown = new_ids == UNKNOWN_ID
    unknown_text_tokens = {split: _list_tokens(lines[split], rows.tokens, is_unknown) for split in lines}
    unknown_prompt_tokens = {
        split: _list_tokens(conditions[split].prompts, rows.tokens, is_unknown) for split in lines
    }
    for split in lines:
        lines[split] = lines[split].map_ids(new_ids)
        conditions[split] = conditions[split].map_ids(new_ids)

    counts = lines["train"].count_tokens(len(vocabulary))
    counts[EOS_ID] = len(lines["train"])
    summary: CorpusSummary = {
        "texts": len(rows.hashes),
        "distinct_texts": distinct_text_count,
        "train_lines": len(lines["train"]),
        "validation_lines": len(lines["validation"]),
        "left_out": dict(+rows.skip_counts),
        "unit": rows.unit,
        "unit_reason": rows.unit_reason,
        "tokens": len(lines["train"].ids),
        "lengths": summarize_lengths(lines["train"].lengths),
        "max_length": max_length,
        "vocabulary": len(vocabulary) - len(SPECIAL_TOKENS),
        "outside_vocabulary": len(
            {token for token in unknown_text_tokens["train"] if REDACTION_MARKER not in token}
        ),
        "rare_share": len(unknown_text_tokens["train"]) / len(lines["train"].ids),
        "identifiers": {kind: len(values) for kind, values in rows.identifiers.items()},
        "names_kept_because": rows.name_redaction_skip_reason,
        "labels": len(label_counts),
    }
    _warn_about_unknown_tokens(summary["rare_share"])
    arrays = [array for split in lines for array in (lines[split].ids, lines[split].offsets)]
    arrays += [rows.line_hashes, *conditions["train"].list_arrays(), *conditions["validation"].list_arrays()]
    return Corpus(
        settings=settings,
        vocabulary=vocabulary,
        train=lines["train"],
        validation=lines["validation"],
        counts=counts,
        max_length=max_length,
        line_hashes=rows.line_hashes,
        fingerprint=_compute_fingerprint([rows.unit, vocabulary.tokens, *label_counts], *arrays),
        summary=summary,
        identifiers=rows.identifiers,
        labels=label_counts,
        train_conditions=conditions["train"],
        validation_conditions=conditions["validation"],
        unknown_text_tokens=unknown_text_tokens,
        unknown_prompt_tokens=unknown_prompt_tokens,
    )


def with_negatives(corpus: Corpus, texts: Iterable[str]) -> Corpus:
    """Return `corpus` with `texts` as negative examples: redacted, truncated and with its vocabulary."""
    chunked = scan_texts(texts, corpus.settings.keep_identifiers)
    if not len(chunked.lines):
        raise WordganError("`negatives` has no negative examples. Pass ill-formed texts, one per line.")
    # A word model reads only its vocabulary, which is already redacted.
    if corpus.vocabulary.unit == "char" and not corpus.summary["names_kept_because"]:
        chunked, _ = redact_corpus(chunked, len(chunked.lines), allow_lists=False)
    lines, tokens = chunked.tokenize(corpus.vocabulary.unit)
    new_ids = np.array(corpus.vocabulary.encode_tokens(tokens), np.int32)
    negatives = lines.map_ids(new_ids).truncate(corpus.max_length)
    return replace(
        corpus,
        negatives=negatives,
        fingerprint=_compute_fingerprint(corpus.fingerprint, negatives.ids, negatives.offsets),
        summary={**corpus.summary, "negative_lines": len(negatives)},
    )


def with_words(corpus: Corpus, words: Iterable[str]) -> Corpus:
    """Return `corpus` with the `words` that its vocabulary lacks appended, each with a count of 0."""
    vocabulary = corpus.vocabulary
    if vocabulary.unit == "char":
        raise WordganError("Words can't be added to a vocabulary of characters. Pass `unit='word'`.")
    known_words = set(map(strip_joiners, vocabulary.tokens))
    new_words = [word for word in dict.fromkeys(words) if word not in known_words]
    return replace(
        corpus,
        vocabulary=Vocabulary(vocabulary.unit, vocabulary.tokens + new_words),
        counts=np.pad(corpus.counts, (0, len(new_words))),
        fingerprint=_compute_fingerprint([corpus.fingerprint, new_words]),
        summary={**corpus.summary, "added_words": len(new_words)},
    )


def _split_rows(
    rows: Rows, label_ids: np.ndarray | None, settings: TextSettings, seed: int
) -> tuple[dict[Split, TokenSequences], dict[Split, Conditions]]:
    """Return the texts and the conditions of each split. `label_ids` covers the rows that are not skipped."""
    target_count = min(settings.validation_share * rows.mask.sum(), settings.max_validation_lines)
    is_validation = np.zeros_like(rows.mask)
    is_validation[rows.mask] = select_validation_rows(rows.hashes[rows.mask], label_ids, target_count, seed)
    masks: dict[Split, np.ndarray] = {"train": rows.mask & ~is_validation, "validation": is_validation}
    conditions = Conditions(label_ids, rows.prompts and rows.prompts.select_rows(rows.mask))
    return (
        {split: rows.texts.select_rows(mask) for split, mask in masks.items()},
        {split: conditions.select_rows(mask[rows.mask]) for split, mask in masks.items()},
    )


def _build_vocabulary(
    rows: Rows, token_counts: np.ndarray, prompts: TokenSequences | None, settings: TextSettings
) -> Vocabulary:
    """Return the most frequent tokens by `token_counts`, followed by those that only `prompts` has."""
    prompt_counts = prompts.count_tokens(len(rows.tokens)) if prompts else 0
    ranks = token_counts + prompt_counts / np.max(prompt_counts + 1)
    order = np.argsort(-ranks, kind="stable")[: np.count_nonzero(ranks)]
    tokens = [rows.tokens[index] for index in order.tolist() if REDACTION_MARKER not in rows.tokens[index]]
    if not settings.unit:
        # A few Thai or Chinese lines in a corpus of words would be stored and generated verbatim.
        tokens = [token for token in tokens if not is_unspaced_clause(token)]
    if not tokens:
        raise WordganError("The corpus has only identifiers. Set text.keep_identifiers=true to learn them.")
    return Vocabulary(rows.unit, [*SPECIAL_TOKENS, *tokens][: settings.max_vocabulary])


def _list_tokens(lines: TokenSequences | None, tokens: list[str], mask: np.ndarray) -> list[str]:
    """Return each occurrence in `lines`, in order, of the tokens whose element of `mask` is true."""
    if lines is None:
        return []
    return np.array(tokens, dtype=object)[lines.ids[mask[lines.ids]]].tolist()


def _warn_about_unknown_tokens(unknown_fraction: float) -> None:
    if unknown_fraction > _UNKNOWN_FRACTION_WARNING_THRESHOLD:
        logger.warning(
            f"{unknown_fraction:.0%} of the corpus's tokens are redacted or outside the vocabulary. "
            "See wordgan inspect, and the settings text.keep_identifiers and text.max_vocabulary."
        )


def _compute_fingerprint(metadata: object, *arrays: np.ndarray) -> str:
    """Return a hash of the arguments. Resuming compares it with a stored one, so it must stay stable."""
    digest = blake2b(json.dumps(metadata).encode(), digest_size=16)
    for array in arrays:
        digest.update(array.data)
    return digest.hexdigest()

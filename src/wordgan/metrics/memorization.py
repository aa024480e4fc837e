"""Exact and near copies of training lines."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import batched, chain, repeat

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
lazy from scipy.sparse import csr_array

from wordgan.metrics.comparison import Comparison, LineSet, Measurement, select_available
from wordgan.metrics.ngrams import count_ngrams
from wordgan.metrics.tokens import Tokens
from wordgan.text.hashes import normalize_letters

MAX_NEAR_COPY_LINE_COUNT = 2_000
MAX_EDIT_FRACTION = 0.25
MAX_NEIGHBOR_LINE_COUNT = 1_000
BLOCK_SIZE = 5_000  # training lines
_MIN_PREFILTER_LENGTH = 65  # Up to 64 tokens, the bit-parallel edit distance is faster than a prefilter.
_PREFILTER_ORDER = 3
_MAX_NEIGHBOR_LENGTH = 64


def measure_copies(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "copies" and "near-copies". A real line counts only if it matches another training line."""
    train = comparison.real_lines
    min_matches = 2 if lines.is_real else 1
    train_counts = Counter(map(_normalize_line, train))
    masks = {
        "copies": np.array([train_counts[_normalize_line(line)] >= min_matches for line in lines.tokens]),
        "near-copies": count_near_copies(lines.tokens[:MAX_NEAR_COPY_LINE_COUNT], train) >= min_matches,
    }
    return Measurement(
        lambda indices: {name: float(select_available(mask, indices).mean()) for name, mask in masks.items()},
        {
            "copies": {"train": len(train)},
            "near-copies": {
                "train": len(train),
                "lines": len(masks["near-copies"]),
                "edits": MAX_EDIT_FRACTION,
            },
        },
    )


def has_held_out_references(comparison: Comparison) -> bool:
    """Return whether most reference lines are absent from the training text."""
    train = set(comparison.real_lines)
    return 2 * sum(line in train for line in comparison.references) < len(comparison.references)


def measure_nearer_train(comparison: Comparison, lines: LineSet) -> Measurement:
    """Measure "nearer-train" against equally many training and reference lines. A tie counts as a half.

    It is the data-copying test of Meehan et al. (2020) in its simplest form, by token edit distance.
    """
    target_count = min(len(comparison.real_lines), len(comparison.references))
    queries = lines.tokens[:MAX_NEIGHBOR_LINE_COUNT]
    encode = _build_encoder(queries)

    def compute_distances(targets: Sequence[Tokens]) -> np.ndarray:
        strings = (encode(line[:_MAX_NEIGHBOR_LENGTH] for line in part) for part in (queries, targets))
        return cdist(*strings, scorer=Levenshtein.normalized_distance)

    train_distances = compute_distances(comparison.real_lines[:target_count])
    if lines.is_real:
        np.fill_diagonal(train_distances, np.inf)  # The baseline is the start of `real_lines`.
    held_out_distances = compute_distances(comparison.references[:target_count])
    outcomes = (np.sign(held_out_distances.min(axis=1) - train_distances.min(axis=1)) + 1) / 2
    return Measurement(
        lambda indices: {"nearer-train": float(select_available(outcomes, indices).mean())},
        {"nearer-train": {"train": target_count, "lines": len(queries)}},
    )


def find_nearest_lines(lines: Sequence[Tokens], train: Sequence[Tokens]) -> list[tuple[int, float]]:
    """Return, for each line, the index of the nearest training line and their normalized edit distance."""
    encode = _build_encoder(lines)
    distances = cdist(encode(lines), encode(train), scorer=Levenshtein.normalized_distance)
    return list(zip(distances.argmin(axis=1).tolist(), distances.min(axis=1).tolist(), strict=True))


def count_near_copies(lines: Sequence[Tokens], train: Sequence[Tokens]) -> np.ndarray:
    """Return, for each line, how many training lines are within `MAX_EDIT_FRACTION` edits per token."""
    encode = _build_encoder(lines)
    queries = encode(lines)
    lengths = np.array([len(line) for line in lines])
    is_long = lengths >= _MIN_PREFILTER_LENGTH
    min_ratio = 1 - MAX_EDIT_FRACTION
    counts = np.zeros(len(lines), np.int64)
    for block in batched(sorted(train, key=len), BLOCK_SIZE, strict=False):
        targets = encode(block)
        # Each token of difference in length costs one edit, which excludes most pairs.
        in_range = (lengths >= min_ratio * len(block[0])) & (min_ratio * lengths <= len(block[-1]))
        short_indices = np.flatnonzero(in_range & ~is_long)
        counts[short_indices] += _count_matches([queries[index] for index in short_indices], targets)
        long_indices = np.flatnonzero(in_range & is_long)
        candidates = _find_candidates([lines[index] for index in long_indices.tolist()], block)
        for index, target_indices in zip(long_indices, candidates, strict=True):
            counts[index] += _count_matches([queries[index]], [targets[i] for i in target_indices])[0]
    return counts


def _count_matches(queries: list[str], targets: list[str]) -> np.ndarray:
    workers = -1 if len(queries) > 1 else 1
    distances = cdist(queries, targets, scorer=Levenshtein.normalized_distance, workers=workers)
    return np.count_nonzero(distances <= MAX_EDIT_FRACTION, axis=1)


def _find_candidates(lines: Sequence[Tokens], targets: Sequence[Tokens]) -> list[np.ndarray]:
    """Return, for each line, the indices of the `targets` that share enough n-grams to be near copies.

    An edit changes at most q q-grams, so two lines within k edits share at least max_length - q + 1 - q k
    of them (Ukkonen, 1992). No near copy is missed.
    """
    if not lines:
        return []
    line_ngrams, target_ngrams = count_ngrams(lines, targets, max_order=_PREFILTER_ORDER)
    line_matrix, target_matrix = (
        csr_array((counts, (line_indices, ngram_ids)), shape=(len(ngrams.lengths), type_count))
        for ngrams in (line_ngrams, target_ngrams)
        for line_indices, ngram_ids, counts, type_count in [ngrams.by_order[_PREFILTER_ORDER]]
    )
    max_shared_counts = (line_matrix @ target_matrix.sign().T).toarray()
    candidates = []
    for length, shared_counts in zip(line_ngrams.lengths, max_shared_counts, strict=True):
        max_lengths = np.maximum(length, target_ngrams.lengths)
        min_counts = max_lengths * (1 - _PREFILTER_ORDER * MAX_EDIT_FRACTION) - _PREFILTER_ORDER + 1
        candidates.append(np.flatnonzero(shared_counts >= min_counts))
    return candidates


def _normalize_line(line: Tokens) -> str:
    """Return the line without case, spaces and punctuation, or unchanged if nothing would remain."""
    text = "".join(line)
    return normalize_letters(text) or text


def _build_encoder(lines: Sequence[Tokens]) -> Callable[[Iterable[Tokens]], list[str]]:
    """Return a function that maps each token to one character, because rapidfuzz is fastest on strings."""
    characters = {token: chr(code) for code, token in enumerate(set(chain(*lines)), start=1)}
    # Tokens that are not in `lines` match nothing, so they can share one character.
    return lambda batch: ["".join(map(characters.get, line, repeat("\0"))) for line in batch]

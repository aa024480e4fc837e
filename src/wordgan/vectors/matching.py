"""Alignment of a corpus vocabulary with pretrained vectors."""

import logging
from typing import NamedTuple

import numpy as np

from wordgan.errors import WordganError
from wordgan.text.corpus import Corpus
from wordgan.text.tokenization import strip_joiners
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary
from wordgan.vectors.files import VectorTable

logger = logging.getLogger(__name__)

_MIN_MATCH_COUNT = 2
_COVERAGE_WARNING_THRESHOLD = 0.5


class PretrainedVectors(NamedTuple):
    """Pretrained vectors, indexed by token id."""

    name: str
    vectors: np.ndarray  # [vocabulary_size, dim], zero for tokens without a pretrained vector
    match_mask: np.ndarray  # bool [vocabulary_size]: whether the token has a pretrained vector


def list_token_variants(vocabulary: Vocabulary) -> set[str]:
    """Return all words that `match_vectors` may look up for `vocabulary`."""
    return {variant for word in map(strip_joiners, vocabulary.tokens) for variant in (word, word.lower())}


def match_vectors(name: str, table: VectorTable, corpus: Corpus) -> PretrainedVectors:
    """Return the vector of each corpus token in `table`, by exact match or else in lower case.

    Log the coverage, with `name` for the source. Raise `WordganError` if almost no token matches.
    """
    words = [strip_joiners(token) for token in corpus.vocabulary.tokens]
    row_by_word = {word: row for row, word in enumerate(table.words)}
    rows = np.array([row_by_word.get(word, row_by_word.get(word.lower(), -1)) for word in words])
    rows[: len(SPECIAL_TOKENS)] = -1
    match_mask = rows >= 0
    match_count = np.count_nonzero(corpus.counts[match_mask])
    if match_count < _MIN_MATCH_COUNT:
        raise WordganError(
            f"{name} has almost none of the corpus's words. "
            "Use vectors for its language, or pass `vectors='fitted'` to fit them on the corpus."
        )
    coverage = corpus.counts[match_mask].sum() / len(corpus.train.ids)
    message = (
        f"{name} has {match_count:,} of the corpus's {corpus.summary['vocabulary']:,} words, "
        f"which make up {coverage:.0%} of its text."
    )
    if coverage < _COVERAGE_WARNING_THRESHOLD:
        logger.warning(f"{message} That coverage is low: check the language, or pass `vectors='fitted'`.")
    else:
        logger.info(message)
    return PretrainedVectors(name, table.matrix[rows] * match_mask[:, None], match_mask)

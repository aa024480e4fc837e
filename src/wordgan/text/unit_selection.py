"""The choice between words and characters for a corpus."""

from collections import Counter

import numpy as np
import regex

from wordgan.text.scan import ChunkedCorpus
from wordgan.text.tokenization import UNSPACED_LETTERS, Unit, tokenize_text

_MIN_RECURRING_FRACTION = 0.3
_MIN_UNSPACED_FRACTION = 0.2
_UNSPACED_LETTER = regex.compile(f"[{UNSPACED_LETTERS}]")
_UNSPACED_CLAUSE = regex.compile(f"[{UNSPACED_LETTERS}]{{7}}")


def select_unit(corpus: ChunkedCorpus, text_count: int) -> tuple[Unit, str]:
    """Return the unit for `corpus` and the reason, which completes "since ...".

    A word model can only rearrange the tokens that it has seen, so they must be words, and must recur. The
    first `text_count` lines are texts and any others their prompts; a duplicate text counts once.
    """
    is_first = np.zeros(text_count, bool)
    is_first[np.unique(corpus.hashes[:text_count], return_index=True)[1]] = True
    chunk_counts = corpus.lines.select_rows(np.resize(is_first, len(corpus.lines))).count_tokens(
        len(corpus.chunks)
    )
    word_counts: Counter[str] = Counter()
    for chunk, count in zip(corpus.chunks, chunk_counts.tolist(), strict=True):
        for token in tokenize_text(chunk, "word"):
            if token[0].isalnum():
                word_counts[token.casefold()] += count

    letter_count = sum(len(word) * count for word, count in word_counts.items())
    unspaced_count = sum(
        len(_UNSPACED_LETTER.findall(word)) * count
        for word, count in word_counts.items()
        if not word.isascii()
    )
    if (fraction := unspaced_count / max(letter_count, 1)) >= _MIN_UNSPACED_FRACTION:
        return "char", f"{fraction:.0%} of the letters are in a script without word spaces"
    fraction = sum(count for count in word_counts.values() if count > 1) / max(word_counts.total(), 1)
    if fraction >= _MIN_RECURRING_FRACTION:
        return "word", f"{fraction:.0%} of the words in the text occur more than once"
    return "char", f"only {fraction:.0%} of the words in the text occur more than once"


def is_unspaced_clause(token: str) -> bool:
    """Return whether the word token `token` is probably several words of a script without word spaces."""
    return not token.isascii() and bool(_UNSPACED_CLAUSE.search(token))

"""Negative examples: real lines with one of the errors that generators make.

Every edit reuses the corpus's words at about their own frequencies, so a classifier of these lines must learn
which words fit together, and gains nothing from preferring common words or subjects.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np

# The most frequent words, up to this fraction of all occurrences, are taken to be function words.
_FUNCTION_WORD_FRACTION = 0.45
_MAX_ATTEMPTS = 10
_MAX_PHRASE_LENGTH = 3
_LINE_START = ""

type Words = list[str]


class Corrupter:
    """Corrupts lines with the words of `texts`. A text without spaces is edited by character."""

    def __init__(self, texts: Sequence[str], by_character: bool = False) -> None:
        self._separator = "" if by_character else " "
        self._lines = [self._split(text) for text in texts]
        counts = Counter(chain.from_iterable(self._lines))
        words, word_counts = zip(*counts.most_common(), strict=True)
        function_word_count = np.searchsorted(
            np.cumsum(word_counts), _FUNCTION_WORD_FRACTION * counts.total()
        )
        self._function_words = set(words[:function_word_count])
        # The content words after each word, separately for the ends of lines, which carry their punctuation.
        self._successors: dict[tuple[str, bool], Words] = defaultdict(list)
        self._occurrences: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for row, line in enumerate(self._lines):
            for index, (previous, word) in enumerate(pairwise([_LINE_START, *line])):
                self._occurrences[word].append((row, index))
                if word not in self._function_words:
                    self._successors[previous, index == len(line) - 1].append(word)

    def corrupt(self, text: str, rng: np.random.Generator) -> str:
        """Return `text` after one random edit, or reversed if no edit changes it."""
        words = self._split(text)
        edits = [self.swap_word, self.swap_word, self.repeat_phrase, self.splice_lines]
        for _ in range(_MAX_ATTEMPTS):
            edited_words = edits[rng.integers(len(edits))](words, rng)
            if edited_words != words:
                return self._separator.join(edited_words)
        return self._separator.join(reversed(words))

    def swap_word(self, words: Words, rng: np.random.Generator) -> Words:
        """Replace a content word by one that follows the same word elsewhere, which keeps it grammatical."""
        indices = [index for index, word in enumerate(words) if word not in self._function_words]
        if not indices:
            return words
        index = indices[rng.integers(len(indices))]
        previous = words[index - 1] if index else _LINE_START
        choices = self._successors.get((previous, index == len(words) - 1), [words[index]])
        return [*words[:index], choices[rng.integers(len(choices))], *words[index + 1 :]]

    def repeat_phrase(self, words: Words, rng: np.random.Generator) -> Words:
        """Overwrite a later part of the line with a phrase that ends in a content word."""
        ends = [index + 1 for index, word in enumerate(words[:-2]) if word not in self._function_words]
        if not ends:
            return words
        end = ends[rng.integers(len(ends))]
        phrase_length = min(1 + int(rng.integers(_MAX_PHRASE_LENGTH)), end, len(words) - 1 - end)
        phrase = words[end - phrase_length : end]
        start = rng.integers(end, len(words) - len(phrase))
        return [*words[:start], *phrase, *words[start + len(phrase) :]]

    def splice_lines(self, words: Words, rng: np.random.Generator) -> Words:
        """Continue the line, after one of its words, as another line with that word does."""
        if len(words) < 3:
            return words
        index = rng.integers(1, len(words) - 1)
        if not (occurrences := self._occurrences.get(words[index])):
            return words
        row, other_index = occurrences[rng.integers(len(occurrences))]
        return [*words[:index], *self._lines[row][other_index:]]

    def _split(self, text: str) -> Words:
        return text.split() if self._separator else list(text)

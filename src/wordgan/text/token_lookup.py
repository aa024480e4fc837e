"""Case-insensitive lookup of a user's words in a vocabulary."""

from collections import defaultdict
from difflib import get_close_matches

import regex
from rapidfuzz.distance import Postfix

from wordgan.text.tokenization import JOINER, detokenize_text, strip_joiners, tokenize_text
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_WORD = regex.compile(r"\p{Han}\p{P}*|[^\s\p{Han}]+")
_SPACED_LETTER = r"[\p{L}\p{M}\p{N}--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


class TokenLookup:
    """An index of `vocabulary` that ignores case, joiners and the form of the apostrophe."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._ids: dict[str, list[int]] = defaultdict(list)
        for index, token in list(enumerate(vocabulary.tokens))[len(SPECIAL_TOKENS) :]:
            self._ids[_compute_key(token)].append(index)

    def tokenize(self, text: str) -> list[str]:
        """Return the tokens of `text` in the vocabulary's unit."""
        return tokenize_text(text, self.vocabulary.unit)

    def find_variants(self, token: str) -> tuple[int, ...]:
        """Return the ids of `token` in any case and spacing, the most frequent first."""
        return tuple(self._ids.get(_compute_key(token), ()))

    def find_candidates(self, text: str) -> list[tuple[int, ...]]:
        """Return, for each token of `text`, the ids that differ from it at most in case or apostrophe.

        The last token may also have a trailing joiner, since more text follows it.
        """
        tokens = self.tokenize(text)
        candidates = []
        for position, token in enumerate(tokens, start=1):
            forms = {_fold_text(token)}
            if position == len(tokens):
                forms.add(_fold_text(token) + JOINER)
            variants = self.find_variants(token)
            candidates.append(
                tuple(index for index in variants if _fold_text(self.vocabulary.tokens[index]) in forms)
            )
        return candidates

    def encode_known_tokens(self, text: str) -> tuple[int, ...]:
        """Return the ids of the tokens of `text` that the vocabulary has in any variant."""
        exact_ids = self.vocabulary.ids
        return tuple(
            exact_ids.get(token, ids[0])
            for token in self.tokenize(text)
            if (ids := self.find_variants(token))
        )

    def find_substitute(self, token: str) -> int:
        """Return the id of the token that shares the longest suffix with `token`, as a syntactic proxy."""
        return self._ids[
            max(reversed(self._ids), key=lambda key: Postfix.similarity(key, _compute_key(token)))
        ][0]

    def find_similar(self, token: str) -> list[str]:
        """Return up to three tokens with a spelling close to that of `token`."""
        return get_close_matches(_compute_key(token), self._ids)

    def compile_pattern(self, words: str) -> regex.Pattern[str]:
        """Return a case-insensitive pattern for `words`: whole words, unless the corpus has no spaces."""
        pattern = regex.escape(detokenize_text(self.tokenize(words), self.vocabulary.unit))
        pattern = regex.sub("['’]", "['’]", pattern)
        if self.vocabulary.unit != "char" or " " in self.vocabulary.ids:
            boundary = f"(?:(?<!{_SPACED_LETTER})|(?!{_SPACED_LETTER}))"
            pattern = boundary + pattern + boundary
        return regex.compile(pattern, regex.IGNORECASE | regex.V1)


def count_words(text: str) -> int:
    """Return the number of words in `text`: strings between spaces, and single Chinese characters."""
    return len(_WORD.findall(text))


def _compute_key(token: str) -> str:
    return _fold_text(strip_joiners(token))


def _fold_text(text: str) -> str:
    return text.casefold().replace("’", "'")

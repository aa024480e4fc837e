"""The constraints of a request as checks on text, which hold for every method."""

from collections.abc import Sequence
from difflib import get_close_matches

from wordgan.errors import NotEnoughLinesError, WordganError
from wordgan.filters.output_filters import OutputFilters
from wordgan.generation.config import GenerationConfig
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.text.conditions import normalize_label
from wordgan.text.identifiers import has_identifier
from wordgan.text.token_lookup import TokenLookup, count_words
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary

_MAX_LISTED_LABELS = 10


class TextConstraints:
    """The keyword, suffix, excluded words and length limits that every line must satisfy."""

    def __init__(self, config: GenerationConfig, vocabulary: Vocabulary) -> None:
        self.config = config
        self._unit = vocabulary.unit
        self._keyword_pattern = None
        self._excluded_patterns = {}
        if config.keyword or config.exclude:
            lookup = TokenLookup(vocabulary)
            self._keyword_pattern = lookup.compile_pattern(config.keyword) if config.keyword else None
            self._excluded_patterns = {word: lookup.compile_pattern(word) for word in config.exclude}

    @property
    def required_texts(self) -> dict[str, str]:
        """The texts that a line must contain, by option. A keyword inside another one is left out."""
        texts = {"prefix": self.config.prefix, "suffix": self.config.suffix}
        if self._keyword_pattern and not any(map(self._keyword_pattern.search, texts.values())):
            texts["keyword"] = self.config.keyword
        return {name: text for name, text in texts.items() if text}

    def validate(self, filters: OutputFilters | None, min_token_count: int) -> None:
        """Raise `WordganError` if no line could both satisfy the constraints and pass `filters`.

        `min_token_count` is the length of the corpus's shortest line.
        """
        self._validate_length_limits()
        max_chars = self.config.max_chars
        # A character model ends a line at the limit, but a word model only rejects longer ones.
        if max_chars and max_chars < min_token_count and self._unit != "char":
            raise WordganError(
                f"`max_chars` must fit the corpus's shortest line, which has {min_token_count} tokens, "
                f"got {max_chars}."
            )
        for name, text in self.required_texts.items():
            if filters and not filters.settings.keep_identifiers and has_identifier(text):
                raise WordganError(
                    f"`{name}` contains an identifier, such as an address or a long number, and the output "
                    "filters reject every line with one. Leave it out."
                )
            if filters and filters.contains_corpus_span(text):
                raise NotEnoughLinesError(
                    f"`{name}` contains a long span of the corpus, and the output filters reject every line "
                    "with one. Shorten it."
                )
            for word, pattern in self._excluded_patterns.items():
                if pattern.search(text):
                    raise WordganError(f"`{name}` contains {word!r}, which `exclude` forbids. Remove one.")

    def list_violations(self, text: str) -> list[str]:
        """Return the names of the options that `text` violates."""
        config = self.config
        word_count = count_words(text)
        is_violated = {
            "min_words": word_count < config.min_words,
            "max_words": word_count > (config.max_words or word_count),
            "min_chars": len(text) < config.min_chars,
            "max_chars": len(text) > (config.max_chars or len(text)),
            "suffix": not fold_case(text).endswith(fold_case(config.suffix)),
            "keyword": self._keyword_pattern is not None and not self._keyword_pattern.search(text),
            "exclude": any(pattern.search(text) for pattern in self._excluded_patterns.values()),
        }
        return [name for name in is_violated if is_violated[name]]

    def _validate_length_limits(self) -> None:
        texts = self.required_texts
        word_counts = list(map(count_words, texts.values()))
        # The texts of a character model may be parts of the same word.
        word_count = max(word_counts, default=0) if self._unit == "char" else sum(word_counts)
        for option, limit, count, noun in (
            ("max_words", self.config.max_words, word_count, "words"),
            ("max_chars", self.config.max_chars, sum(map(len, texts.values())), "characters"),
        ):
            if limit and count > limit:
                names = " and ".join(f"`{name}`" for name in texts)
                raise WordganError(f"`{option}` must be at least the {count} {noun} of {names}, got {limit}.")
        config = self.config
        if config.max_chars and config.min_words > config.max_chars:
            raise WordganError(
                f"`max_chars` must be at least `min_words` ({config.min_words}), got {config.max_chars}."
            )


def validate_min_chars(config: GenerationConfig, schema: CorpusSchema) -> None:
    """Raise `WordganError` if `config.min_chars` exceeds a longest line that has only the longest token."""
    if not config.min_chars:
        return
    token_length = max(map(len, schema.vocabulary.tokens[len(SPECIAL_TOKENS) :]))
    # Each token may be followed by a space, and a prefix may have words that the vocabulary lacks.
    if config.min_chars > schema.max_length * (token_length + 1) + len(config.prefix):
        raise WordganError(
            f"`min_chars` must fit in the model's longest line, which has {schema.max_length} tokens, "
            f"got {config.min_chars}."
        )


def fold_case(text: str) -> str:
    """Return `text` without case, and with straight apostrophes."""
    return text.casefold().replace("’", "'")


def find_label_index(name: str, labels: Sequence[str]) -> int:
    """Return the index of `name` in `labels`, allowing for another case or a spreadsheet's 1.0 for 1."""
    if name in labels:
        return labels.index(name)
    matches = [label for label in labels if normalize_label(label) == normalize_label(name)]
    if len(matches) == 1:
        return labels.index(matches[0])
    labels_by_key = {label.casefold(): label for label in labels}
    if nearest_keys := get_close_matches(name.casefold(), labels_by_key, cutoff=0.4):
        hint = f"The nearest are: {', '.join(labels_by_key[key] for key in nearest_keys)}"
    else:
        hint = f"It has {len(labels):,}, such as: {', '.join(labels[:_MAX_LISTED_LABELS])}"
    raise WordganError(f"The model has no label {name!r}. {hint}.")

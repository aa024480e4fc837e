"""The constraints of a request, as ids of a word or character vocabulary."""

from dataclasses import dataclass, field
from itertools import chain
from typing import Self

from wordgan.errors import WordganError
from wordgan.generation.config import GenerationConfig
from wordgan.generation.constraints import TextConstraints
from wordgan.generation.corpus_schema import CorpusSchema
from wordgan.text.hashes import normalize_letters
from wordgan.text.token_lookup import TokenLookup
from wordgan.text.tokenization import strip_joiners

type TokenIds = tuple[int, ...]
type TokenCandidates = tuple[TokenIds, ...]  # for each token of a text, the ids of its variants in case

_SENTENCE_END_SYMBOLS = ".?!。？！"
_MAX_QUOTED_LENGTH = 60


@dataclass(frozen=True)
class TokenConstraints:
    prefix: TokenCandidates = ()
    # By position: the prefix tokens that the vocabulary lacks. The decoder reads a substitute for each.
    unknown_prefix_tokens: dict[int, str] = field(default_factory=dict)
    keyword: TokenCandidates = ()
    suffix_ids: TokenIds = ()  # only for a character model
    suppressed_ids: TokenIds = ()
    sentence_end_ids: TokenIds = ()  # They lead to EOS, so they are suppressed before `min_length`.
    min_length: int = 0  # in tokens
    max_length: int | None = None
    length_margin: int = 1  # the tokens that a line has beyond a limit on words: its final punctuation

    @classmethod
    def from_config(cls, config: GenerationConfig, schema: CorpusSchema) -> Self:
        """Encode `config`. Raise `WordganError` if the model can't generate a line that satisfies it."""
        if not config.prefix and not config.has_text_constraints:
            return cls(min_length=config.length or 0)
        lookup = TokenLookup(schema.vocabulary)
        required_texts = TextConstraints(config, schema.vocabulary).required_texts
        required_count = sum(len(lookup.tokenize(text)) for text in required_texts.values())
        if required_count >= schema.max_length:
            names = " and ".join(f"`{name}`" for name in required_texts)
            raise WordganError(
                f"{names} must have fewer tokens than the model's longest line ({schema.max_length}), "
                f"got {required_count}."
            )
        is_char = schema.vocabulary.unit == "char"
        min_lengths = {"min_words": config.min_words, "min_chars": config.min_chars if is_char else 0}
        for name, length in min_lengths.items():
            if length > schema.max_length:
                raise WordganError(
                    f"`{name}` must be at most the model's longest line ({schema.max_length}), got {length}."
                )
        min_length = max(min_lengths.values())
        suffix = _encode_required(config.suffix, "suffix", lookup) if is_char else ()
        prefix, unknown_prefix_tokens = _encode_prefix(config.prefix, lookup) if config.prefix else ((), {})
        excluded_tokens = [tokens[0] for tokens in map(lookup.tokenize, config.exclude) if len(tokens) == 1]
        sentence_ends = _SENTENCE_END_SYMBOLS if min_length else ""
        return cls(
            prefix,
            unknown_prefix_tokens,
            keyword=_encode_required(required_texts.get("keyword", ""), "keyword", lookup),
            suffix_ids=tuple(token_ids[0] for token_ids in suffix),
            suppressed_ids=tuple(chain.from_iterable(map(lookup.find_variants, excluded_tokens))),
            sentence_end_ids=tuple(chain.from_iterable(map(lookup.find_variants, sentence_ends))),
            min_length=min_length,
            max_length=config.max_chars if is_char else config.max_words,
            length_margin=0 if is_char else 1,
        )


def encode_known_words(text: str, role: str, lookup: TokenLookup) -> TokenIds:
    """Return the ids of the known tokens of `text`. Raise `WordganError` if no word of it is known."""
    token_ids = lookup.encode_known_tokens(text)
    has_known_word = any(normalize_letters(lookup.vocabulary.tokens[token_id]) for token_id in token_ids)
    if not token_ids or (normalize_letters(text) and not has_known_word):
        raise WordganError(
            f"The model knows no word of the {role} {text[:_MAX_QUOTED_LENGTH]!r}. Use words of the corpus."
        )
    return token_ids


def _encode_prefix(text: str, lookup: TokenLookup) -> tuple[TokenCandidates, dict[int, str]]:
    candidates = lookup.find_candidates(text)
    unknown_tokens = {
        position: token for position, token in enumerate(lookup.tokenize(text)) if not candidates[position]
    }
    for position, token in unknown_tokens.items():
        candidates[position] = (lookup.find_substitute(token),)
    return tuple(candidates), unknown_tokens


def _encode_required(text: str, option: str, lookup: TokenLookup) -> TokenCandidates:
    """Return the candidates of `text`, the value of `option`. Raise `WordganError` for an unknown token."""
    candidates = lookup.find_candidates(text)
    for token, token_ids in zip(lookup.tokenize(text), candidates, strict=True):
        if not token_ids:
            similar_words = ", ".join(lookup.find_similar(token))
            hint = f"The nearest are: {similar_words}" if similar_words else "Choose one that the corpus has"
            raise WordganError(
                f"`{option}` must be in the model's vocabulary, got {strip_joiners(token)!r}. {hint}."
            )
    return tuple(candidates)

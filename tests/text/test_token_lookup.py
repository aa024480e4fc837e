import pytest

from wordgan.text.token_lookup import TokenLookup, count_words
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary

LOOKUP = TokenLookup(Vocabulary("word", [*SPECIAL_TOKENS, "man", "Man", "￭'s", "walking", "cat"]))


def test_find_candidates_ignores_case_and_apostrophe_form():
    assert LOOKUP.find_candidates("MAN’s dog") == [(2, 3), (4,), ()]


def test_find_substitute_returns_token_with_longest_common_suffix():
    assert LOOKUP.find_substitute("zorbling") == 5


@pytest.mark.parametrize(
    ("words", "text", "expected"),
    [
        ("man", "A Man's hat", True),
        ("man", "a woman", False),
        ("man’s", "a man's hat", True),
        ("c++", "in c++.", True),
        ("明月", "床前明月光", True),
    ],
)
def test_compile_pattern_matches_only_whole_words(words, text, expected):
    assert bool(LOOKUP.compile_pattern(words).search(text)) == expected


def test_count_words_counts_spaced_words_and_chinese_characters():
    assert [count_words(text) for text in ("It's well-known.", "床前，明月。")] == [2, 4]

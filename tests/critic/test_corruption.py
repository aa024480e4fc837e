from collections import Counter

import numpy as np
import pytest

from wordgan.critic.corruption import Corrupter


@pytest.fixture(scope="module")
def corrupter(grammar_lines):
    return Corrupter(grammar_lines)


def test_corrupt_changes_every_line_with_corpus_words(corrupter, grammar_lines):
    rng = np.random.default_rng(0)
    corrupted = [corrupter.corrupt(line, rng) for line in grammar_lines]
    assert all(new != old for new, old in zip(corrupted, grammar_lines, strict=True))
    assert set(" ".join(corrupted).split()) <= set(" ".join(grammar_lines).split())
    assert len(" ".join(corrupted)) == pytest.approx(len(" ".join(grammar_lines)), rel=0.1)


def test_swap_word_replaces_at_most_one_word(corrupter, grammar_lines):
    rng = np.random.default_rng(0)
    change_counts = Counter(
        sum(new != old for new, old in zip(corrupter.swap_word(words, rng), words, strict=True))
        for words in map(str.split, grammar_lines)
    )
    assert set(change_counts) <= {0, 1}
    assert change_counts[1] > change_counts[0]


def test_repeat_phrase_keeps_length_and_repeats_a_word():
    words = ["one", "two", "three", "four", "five", "six", "seven."]
    corrupter = Corrupter([" ".join(words)])
    for seed in range(20):
        edited = corrupter.repeat_phrase(words, np.random.default_rng(seed))
        assert len(edited) == len(words)
        assert len(set(edited)) < len(words)
        assert edited[-1] == "seven."


def test_splice_lines_joins_at_a_shared_word():
    corrupter = Corrupter(["cats on mats", "ships on water"])
    results = {
        tuple(corrupter.splice_lines(["cats", "on", "mats"], np.random.default_rng(seed)))
        for seed in range(10)
    }
    assert results == {("cats", "on", "mats"), ("cats", "on", "water")}


@pytest.mark.parametrize("text", ["a", "anna", "unseen words here now"])
@pytest.mark.parametrize("by_character", [False, True])
def test_corrupt_returns_text_for_short_or_unknown_lines(text, by_character):
    assert Corrupter(["a", "anna", "maria"], by_character).corrupt(text, np.random.default_rng(0))

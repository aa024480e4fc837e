import random
import re
from statistics import mean

import pytest

from wordgan.text.grammar import is_grammatical, sentences
from wordgan.text.grammar.language import START_SYMBOL, load_rules
from wordgan.text.grammar.rules import parse_rules


@pytest.fixture(scope="module")
def corpus():
    return sentences(3000, seed=0)


def test_sentences_depend_only_on_the_seed():
    assert sentences(20, seed=1) == sentences(20, seed=1) != sentences(20, seed=2)


def test_every_sampled_sentence_is_grammatical(corpus):
    assert all(map(is_grammatical, corpus))


def test_sentences_are_diverse_and_of_moderate_length(corpus):
    words = [re.findall(r"\w+", text.lower()) for text in corpus]
    assert 9 < mean(map(len, words)) < 11
    assert 300 < len({word for line in words for word in line}) < 600
    assert len(set(corpus)) > 0.97 * len(corpus)


@pytest.mark.parametrize(
    ("valid", "invalid"),
    [
        ("The baker stirs the soup in the kitchen.", "The baker stir the soup in the kitchen."),
        ("Two foxes often hunt for mice.", "Two fox often hunts for mice."),
        ("The sailors who row a leaky boat are tired.", "The sailors who row a leaky boat is tired."),
        ("The cat that steals a sausage looks happy.", "The cat who steals a sausage looks happy."),
        ("The dogs yawn because they are bored.", "The dogs yawn because it is bored."),
        ("Why does the poet write a long letter?", "Why does the poet writes a long letter?"),
        ("An otter sleeps by the river.", "A otter sleeps by the river."),
        ("A badger sleeps by the river.", "An badger sleeps by the river."),
        ("A robin builds a nest in the hedge.", "A robin builds a sturdy table in the hedge."),
        ("A cook often stirs the soup.", "A cook often stirs the roses."),
        ("At dawn, a horse grazes in the meadow.", "At dawn, a horse grazes in the library."),
        ("At dawn, a horse grazes in the meadow.", "At dawn a horse grazes in the meadow."),
        ("A horse often grazes.", "a horse often grazes."),
        ("A horse often grazes.", "A horse often grazes"),
        ("A horse often grazes.", "A horse often grazes ."),
        ("A horse often grazes.", "A horse often grazes?"),
        ("A horse often grazes.", "A horse often grazes. A horse often grazes."),
        ("A horse often grazes.", "A zebra often grazes."),
        ("A horse often grazes.", ""),
    ],
)
def test_sentence_with_one_error_is_not_grammatical(valid, invalid):
    assert is_grammatical(valid)
    assert not is_grammatical(invalid)


def test_shuffled_sentences_are_not_grammatical(corpus):
    rng = random.Random(0)
    shuffled = []
    for text in corpus:
        words = text[:-1].lower().split()
        shuffled.append(" ".join(rng.sample(words, len(words))).capitalize() + text[-1])
    assert mean(map(is_grammatical, shuffled)) < 0.005


def test_every_symbol_is_defined_and_not_recursive():
    def list_terminals(symbol):
        if symbol not in load_rules():
            return {symbol}
        return set().union(*map(list_terminals, {child for body in load_rules()[symbol] for child in body}))

    assert all(re.fullmatch(r"[a-z]+|[,.?]", word) for word in list_terminals(START_SYMBOL))


def test_parse_rules_expands_features_and_weights():
    notation = "# note\n$n = one many\n<s> = <verb:$n> .\n<verb:$n> = 3 sings/sing\n    | hums/hum on\n"
    assert parse_rules(notation) == {
        "<s>": {("<verb:one>", "."): 1, ("<verb:many>", "."): 1},
        "<verb:one>": {("sings",): 3, ("hums", "on"): 1},
        "<verb:many>": {("sing",): 3, ("hum", "on"): 1},
    }

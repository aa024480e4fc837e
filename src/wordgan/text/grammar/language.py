"""Sampling from the built-in grammar, and recognition of its sentences."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files

from wordgan.text.grammar.rules import Body, Rules, parse_rules

START_SYMBOL = "<sentence>"

State = frozenset[Body]
"""A parser state: every sequence of remaining symbols that would complete the words read so far."""


def sentences(n: int, seed: int = 0) -> list[str]:
    """Return `n` sentences, sampled independently with `seed`, so that a few may repeat."""
    rng = random.Random(seed)
    return [_format_sentence(_expand_symbol(START_SYMBOL, rng)) for _ in range(n)]


def is_grammatical(text: str) -> bool:
    """Return whether the grammar generates exactly `text`, with its case, spacing and punctuation."""
    words = ["a" if word == "an" else word for word in re.findall(r"\w+|\S", text.lower())]
    state: State = frozenset({(START_SYMBOL,)})
    for word in words:
        state = _compute_transitions(state).get(word, frozenset())
    return () in state and _format_sentence(words) == text


@cache
def load_rules() -> Rules:
    """Return the rules of the built-in grammar."""
    return parse_rules(files("wordgan.text.grammar").joinpath("rules.txt").read_text(encoding="utf-8"))


def _expand_symbol(symbol: str, rng: random.Random) -> Iterator[str]:
    if alternatives := load_rules().get(symbol):
        for child in rng.choices(list(alternatives), list(alternatives.values()))[0]:
            yield from _expand_symbol(child, rng)
    else:
        yield symbol


def _format_sentence(words: Iterable[str]) -> str:
    text = re.sub(r"\ba(?= [aeiou])", "an", " ".join(words))
    return re.sub(r" (?=[,.?])", "", text).capitalize()


@cache
def _compute_transitions(state: State) -> dict[str, State]:
    """Return the successor of `state` for each word that can come next.

    No rule is recursive, so there are finitely many states, and the cache fills into an automaton
    that costs one lookup per word.
    """
    successors = defaultdict(set)
    pending = [body for body in state if body]
    while pending:
        body = pending.pop()
        if body[0] in load_rules():
            pending.extend(alternative + body[1:] for alternative in load_rules()[body[0]])
        else:
            successors[body[0]].add(body[1:])
    return {word: frozenset(suffixes) for word, suffixes in successors.items()}

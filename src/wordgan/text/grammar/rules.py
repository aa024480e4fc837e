"""Parse the notation of `rules.txt` into a probabilistic context-free grammar.

    $n = one many                             a feature and its values
    <verb:$n> = 3 sings/sing | hums/hum       a symbol and its alternatives, continued in indented lines

A leading number is an alternative's weight (1 if omitted). A feature has one value throughout an
alternative and its symbol. `sings/sing` is the first form where `$n` is `one`, and otherwise the second.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from string import Template

Body = tuple[str, ...]
Rules = dict[str, dict[Body, float]]
"""Each symbol's alternatives and their weights. A symbol that is not a key is a terminal."""


def parse_rules(notation: str) -> Rules:
    """Return the rules in `notation`, with every feature expanded."""
    features: dict[str, str] = {}
    rules: Rules = defaultdict(dict)
    for head, right_side in re.findall(r"^([$<]\S+) = (.+(?:\n +.+)*)", notation, re.MULTILINE):
        if head.startswith("$"):
            features[head[1:]] = Template(right_side).substitute(features)
            continue
        for alternative in right_side.split("|"):
            symbols = alternative.split()
            weight = int(symbols.pop(0)) if symbols[0].isdigit() else 1
            for symbol, *body in _expand_features([head, *symbols], features):
                rules[symbol][tuple(body)] = weight
    return dict(rules)


def _expand_features(symbols: list[str], features: dict[str, str]) -> Iterator[list[str]]:
    """Yield `symbols` once for each assignment of values to their `features`."""
    names = Template(" ".join(symbols)).get_identifiers()
    for values in product(*(features[name].split() for name in names)):
        assignment = dict(zip(names, values, strict=True))
        form_index = 0 if assignment.get("n") == "one" else -1
        yield [Template(symbol).substitute(assignment).split("/")[form_index] for symbol in symbols]

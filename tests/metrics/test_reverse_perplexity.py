import math
from collections import Counter

import numpy as np
import pytest

from wordgan.metrics.reverse_perplexity import DISCOUNT, ReversePerplexity
from wordgan.metrics.scores import compute_scores
from wordgan.metrics.tokens import tokenize_line
from wordgan.text.grammar import sentences

TRAIN, REFERENCE, SAMPLES = (sentences(400, seed) for seed in (1, 2, 3))


def compute_kneser_ney_perplexity(lines, references):
    """Return the perplexity by the recursive definition."""
    vocabulary = {token for line in references for token in line}

    def iterate_trigrams(token_lines):
        for line in token_lines:
            padded = ["<s>", "<s>", *(token if token in vocabulary else "<?>" for token in line), "</s>"]
            yield from zip(padded, padded[1:], padded[2:], strict=False)

    counts = {3: Counter(iterate_trigrams(lines))}
    for order in (2, 1):
        counts[order] = Counter(ngram[1:] for ngram in counts[order + 1])

    def compute_probability(ngram):
        if not ngram:
            return 1 / (len(vocabulary) + 2)
        successor_counts = [count for key, count in counts[len(ngram)].items() if key[:-1] == ngram[:-1]]
        if not successor_counts:
            return compute_probability(ngram[1:])
        discounted_count = max(counts[len(ngram)][ngram] - DISCOUNT, 0)
        return (discounted_count + DISCOUNT * len(successor_counts) * compute_probability(ngram[1:])) / sum(
            successor_counts
        )

    assert sum(
        compute_probability(("<s>", "the", token)) for token in [*vocabulary, "<?>", "</s>"]
    ) == pytest.approx(1)
    return math.exp(
        -np.mean([math.log(compute_probability(ngram)) for ngram in iterate_trigrams(references)])
    )


def test_reverse_perplexity_equals_recursive_kneser_ney():
    lines, references = (
        [tokenize_line(text, "word") for text in texts] for texts in (SAMPLES[:60], REFERENCE[:30])
    )
    model = ReversePerplexity([*lines, ()], references)
    assert model.compute_perplexity(np.arange(61)) == pytest.approx(
        compute_kneser_ney_perplexity([*lines, ()], references)
    )
    assert model.compute_perplexity(np.arange(0, 60, 3)) == pytest.approx(
        compute_kneser_ney_perplexity(lines[::3], references)
    )


def test_reverse_perplexity_rises_as_diversity_falls():
    result = [
        compute_scores(SAMPLES[:distinct_count] * (400 // distinct_count), REFERENCE, TRAIN)
        for distinct_count in (400, 40, 4)
    ]
    whole, tenth, few = (item["reverse-perplexity"] for item in result)
    assert whole.samples == pytest.approx(whole.real, rel=0.1)
    assert 1.5 * whole.samples < tenth.samples < few.samples


def test_real_lines_are_cross_validated():
    overlapping = compute_scores(REFERENCE, REFERENCE)["reverse-perplexity"]
    disjoint = compute_scores(SAMPLES, REFERENCE, TRAIN)["reverse-perplexity"]
    assert overlapping.samples < disjoint.real / 2
    assert overlapping.real == pytest.approx(disjoint.real, rel=0.15)

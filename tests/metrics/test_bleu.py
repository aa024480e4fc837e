import random

import numpy as np
import pytest
from nltk.translate import bleu_score

from wordgan.metrics.bleu import compute_sentence_bleu
from wordgan.metrics.ngrams import count_ngrams


def make_random_lines(seed, count, alphabet):
    """Few symbols and many lengths give clipped repeats, tied counts, and lines shorter than the order."""
    rng = random.Random(seed)
    return [tuple(rng.choices(alphabet, k=rng.randint(1, 16))) for _ in range(count)]


def compute_nltk_bleu(line, references):
    weights = [(1 / order,) * order for order in range(1, 6)]
    return bleu_score.sentence_bleu(references, line, weights, bleu_score.SmoothingFunction().method1)


@pytest.mark.parametrize("seed", range(4))
def test_bleu_equals_nltk(seed):
    lines = [*make_random_lines(seed, 30, "abcd"), ("x", "y"), ()]
    references = make_random_lines(seed + 100, 8, "abce")
    result = compute_sentence_bleu(*count_ngrams(lines, references, max_order=5))
    np.testing.assert_allclose(result, [compute_nltk_bleu(line, references) for line in lines], atol=1e-12)


@pytest.mark.parametrize("seed", range(4))
def test_self_bleu_equals_nltk_against_other_lines(seed):
    lines = make_random_lines(seed, 14, "abc")
    lines += [lines[0], ("x", "y")]
    [ngrams] = count_ngrams(lines, max_order=5)
    expected = [
        compute_nltk_bleu(line, lines[:index] + lines[index + 1 :]) for index, line in enumerate(lines)
    ]
    np.testing.assert_allclose(compute_sentence_bleu(ngrams, ngrams, leave_out=True), expected, atol=1e-12)


def test_leave_out_applies_only_to_marked_lines():
    references = make_random_lines(0, 10, "abc")
    ngrams = count_ngrams(references[:2], references, max_order=5)
    result = compute_sentence_bleu(*ngrams, leave_out=np.array([True, False]))
    np.testing.assert_allclose(
        result,
        [compute_nltk_bleu(references[0], references[1:]), compute_nltk_bleu(references[1], references)],
    )


def test_ngrams_do_not_span_lines():
    [ngrams] = count_ngrams([("a", "b"), ("c",), ("a", "b")], max_order=3)
    assert [counts.type_count for counts in ngrams.by_order.values()] == [3, 1, 0]

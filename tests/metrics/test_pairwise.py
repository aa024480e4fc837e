import random

import numpy as np
import pytest
from nltk.translate.bleu_score import sentence_bleu

from wordgan.metrics.pairwise import compute_pairwise_bleu
from wordgan.metrics.scores import compute_scores


@pytest.mark.filterwarnings("ignore:\\s*The hypothesis contains 0 counts")
def test_pairwise_bleu_equals_nltk():
    rng = random.Random(0)
    lines = [tuple(rng.choices("abc", k=length)) for length in range(24)]
    expected = np.array([[sentence_bleu([reference], line) for reference in lines] for line in lines])
    assert (expected > 0.01).mean() > 0.25
    np.testing.assert_allclose(compute_pairwise_bleu(lines), expected, atol=1e-12)


def test_pairwise_bleu_is_one_for_identical_lines_and_minimal_for_unrelated_lines():
    unrelated = [f"a{n} b{n} c{n} d{n}" for n in range(200)]
    scores = compute_scores(["the same four words"] * 200, unrelated)
    assert (scores["pairwise-bleu"].samples, scores["pairwise-bleu"].real) == (1, 1 / 128)
    assert (scores["pairwise-bleu-others"].samples, scores["pairwise-bleu-others"].real) == (1, 0)
    assert scores["pairwise-bleu"].settings == {"lines": 128}
    assert "0.0078" in str(scores)


def test_pairwise_bleu_is_zero_below_four_tokens():
    assert not compute_pairwise_bleu([(), ("a",), ("a",)]).any()

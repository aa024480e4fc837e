import pytest

import wordgan
from wordgan.metrics.in_test import compute_in_test_rates

LONG_WORD = "x" * 27


@pytest.mark.parametrize(
    ("samples", "reference", "expected"),
    [
        (["a b c d"], ["a b c d"], [100, 100, 100, 100]),
        (["a b", "a b", "a b", "c d"], ["a b"], [50, 50, 0, 0]),  # Each n-gram counts once.
        (["A b"], ["a b"], [50, 0, 0, 0]),
        (["a  b"], ["a b."], [50, 0, 0, 0]),
        (["a b"], ["a", "b"], [100, 0, 0, 0]),
        (
            ["word words"],
            [f"{LONG_WORD} words"],
            [50, 0, 0, 0],
        ),  # The reference is cut, and its last word kept.
        ([f"{LONG_WORD} words"], ["word"], [50, 0, 0, 0]),
    ],
)
def test_in_test_rates_match_known_values(samples, reference, expected):
    assert list(compute_in_test_rates(samples, reference).values()) == expected


def test_distinct_line_count_exposes_collapsed_samples():
    reference = [f"the w{index} runs off" for index in range(1400)]
    scores = wordgan.evaluate([reference[-1]] * 700, reference)
    assert scores["in-test-4"].samples == 100
    assert scores["in-test-4"].real == 0  # Real lines are not scored against themselves.
    assert (scores["in-test-distinct-lines"].samples, scores["in-test-distinct-lines"].real) == (1, 640)

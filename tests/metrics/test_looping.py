from string import ascii_letters

import pytest

from wordgan.metrics.looping import compute_loop_scores


@pytest.mark.parametrize(
    ("texts", "fraction", "onset"),
    [
        ([ascii_letters], 0, 52),
        ([ascii_letters + "12345" * 10], 45 / 102, 57),
        ([ascii_letters * 2], 0.5, 52),
        ([ascii_letters + ascii_letters[:19]], 0, 71),
        (["a" * 50, ""], 49 / 50, 0.5),
    ],
)
def test_loop_scores_match_known_values(texts, fraction, onset):
    assert compute_loop_scores(texts) == pytest.approx({"loop-share": fraction, "loop-onset": onset})

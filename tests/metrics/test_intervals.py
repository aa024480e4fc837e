import numpy as np
import pytest

from wordgan.metrics.intervals import estimate_intervals


def test_interval_of_mean_matches_standard_error():
    values = np.random.default_rng(1).exponential(size=500)
    result = estimate_intervals(
        lambda indices: {"mean": values[indices].mean()}, 500, subsample_count=2000, seed=0
    )["mean"]
    assert result.value == values.mean()
    assert result.margin == pytest.approx(1.96 * values.std(ddof=1) / np.sqrt(500), rel=0.05)

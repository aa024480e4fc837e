import pytest

from wordgan.runs.eta import EtaEstimator, StageCost, format_duration
from wordgan.storage.metadata import Budget
from wordgan.training.budget import TrainerState
from wordgan.training.stage import StageSpec

SPECS = [StageSpec(name, None, 1.0, 100, validation_count=4) for name in ("first", "second")]
COSTS = [StageCost(step=0.1, validation=2.0, build=3.0, finish=5.0)] * 2


@pytest.mark.parametrize(
    ("state", "expected"),
    [
        (TrainerState(), 2 * (10 + 8 + 3 + 5)),
        (TrainerState(step=10, seconds=99), 0.9 * (10 + 8) + 5 + 26),
        (TrainerState(step=50, seconds=40), 40 + 5 + 26),
    ],
    ids=["at the start", "from the trial", "from the stage's own speed"],
)
def test_estimate_counts_steps_validations_building_and_finishing(state, expected):
    assert EtaEstimator(SPECS, Budget(), COSTS).estimate_seconds_left(state) == pytest.approx(expected)


def test_estimate_is_the_rest_of_a_time_budget():
    assert EtaEstimator(SPECS, Budget(minutes=2), []).estimate_seconds_left(TrainerState(seconds=45)) == 75


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(0.2, "2 seconds"), (119, "119 seconds"), (150, "2.5 minutes"), (40_000, "11 hours")],
)
def test_format_duration_chooses_the_unit(seconds, expected):
    assert format_duration(seconds) == expected

import math
import signal
import time

import pytest
import torch
from torch import nn

from wordgan.errors import WordganError
from wordgan.storage.metadata import Budget
from wordgan.training.budget import TrainerState, compute_stage_progress
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.schedules import compute_constant_factor
from wordgan.training.stage import Stage, StageSpec, Update, ValidationResult
from wordgan.training.trainer import Trainer


class RecordingCallback:
    def __init__(self):
        self.log = []
        self.checkpoint_steps = []

    def on_step_end(self, state): ...

    def on_checkpoint(self, checkpoint):
        self.checkpoint_steps.append(checkpoint.state.step)

    def on_validation(self, state, record, is_best):
        self.log.append(record)


@pytest.fixture
def counter():
    """A module whose one parameter, `count`, rises by 1 in each step of `build_spec`'s stage."""
    module = nn.Module()
    module.count = nn.Parameter(torch.zeros(()))
    return module


def build_spec(
    counter, name="count", budget_weight=1.0, steps=12, validate=None, get_factor=lambda _: 1.0, **kwargs
):
    optimizer = torch.optim.SGD([counter.count], 1)
    stage = Stage([Update(name, optimizer, get_factor, lambda factor: {"loss": -counter.count * factor})])
    if validate:
        stage.validate = validate
    return StageSpec(name, lambda: stage, budget_weight, steps, schedule=compute_constant_factor, **kwargs)


def run_trainer(networks, specs, **budget):
    callback = RecordingCallback()
    trainer = Trainer(networks, specs, Budget(**budget), 0, torch.device("cpu"), callback)
    trainer.train(Checkpoint(), time.monotonic())
    return callback


@pytest.mark.parametrize(
    ("budget", "end_steps"), [({}, [5, 12]), ({"steps": 40}, [10, 40]), ({"steps": 1}, [0, 1])], ids=str
)
def test_steps_are_allocated_by_budget_weight(counter, budget, end_steps):
    specs = [build_spec(counter, "a", 0.25, 5), build_spec(counter, "b", 0.75, 7)]
    log = run_trainer(counter, specs, **budget).log
    assert list({record["stage"]: record["step"] for record in log}.values()) == end_steps
    assert counter.count == end_steps[-1]


def test_stage_ends_at_max_steps_under_a_time_budget(counter):
    run_trainer(counter, [build_spec(counter, max_steps=9)], minutes=600)
    assert counter.count == 9


def test_unused_time_goes_to_later_stages(counter):
    specs = [build_spec(counter, budget_weight=weight) for weight in (8, 1, 1)]
    state = TrainerState(stage_index=1, step=9, seconds=30, stage_start_step=5, stage_start_seconds=20)
    assert compute_stage_progress(Budget(minutes=1), specs, state) == 0.5


def test_checkpoint_interval_spans_short_stages(counter, monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 3 * counter.count.item())
    assert run_trainer(counter, [build_spec(counter, steps=2) for _ in range(8)]).checkpoint_steps == [7, 14]


def test_checkpoint_interval_grows_with_write_time(counter, monkeypatch):
    steps = []
    monkeypatch.setattr(
        RecordingCallback, "on_checkpoint", lambda _, checkpoint: steps.append(checkpoint.state.step)
    )
    # A step takes 3 seconds, and a checkpoint 5.
    monkeypatch.setattr(time, "monotonic", lambda: 3 * counter.count.item() + 5 * len(steps))
    run_trainer(counter, [build_spec(counter, steps=50)])
    assert steps == [7, 41]


@pytest.mark.parametrize(
    ("budget", "expected_steps"),
    [({"minutes": 1}, [5, 25, 45, 46]), ({"steps": 12}, [*range(1, 13)])],
    ids=str,
)
def test_slow_validations_are_spaced_out_only_under_a_time_budget(
    counter, monkeypatch, budget, expected_steps
):
    steps = []
    # A step takes 1 second, and a validation 5.
    monkeypatch.setattr(time, "monotonic", lambda: counter.count.item() + 5 * len(steps))
    run_trainer(counter, [build_spec(counter, validate=lambda: steps.append(counter.count.item()))], **budget)
    assert steps == expected_steps


@pytest.mark.parametrize(("finish_cost", "expected_count"), [(0, 60), (20, 40), (1000, 30)])
def test_time_budget_leaves_at_most_half_for_finishing(counter, monkeypatch, finish_cost, expected_count):
    monkeypatch.setattr(time, "monotonic", counter.count.item)  # A step takes 1 second.
    run_trainer(counter, [build_spec(counter, finish_cost=finish_cost)], minutes=1)
    assert counter.count.item() == expected_count


def test_signal_during_the_last_validation_stops_the_run(counter):
    spec = build_spec(counter, validate=lambda: signal.raise_signal(signal.SIGINT), validation_count=1)
    with pytest.raises(KeyboardInterrupt):
        run_trainer(counter, [spec])


def test_log_has_mean_losses_and_curves_since_last_validation(counter):
    log = run_trainer(counter, [build_spec(counter, steps=40, validation_count=2)]).log
    assert [record["count/loss"] for record in log] == [-9.5, -29.5]
    assert log[1]["curves"]["step"] == list(range(22, 41, 2))
    assert log[1]["curves"]["count/loss"][:2] == [-20.5, -22.5]


def test_stage_ends_on_its_best_weights(counter):
    run_trainer(
        counter, [build_spec(counter, validate=lambda: ValidationResult(abs(counter.count.item() - 4)))]
    )
    assert counter.count == 4


@pytest.mark.parametrize(("ignores_warnings", "expected_count"), [(False, 7), (True, 12)])
def test_weights_with_a_warning_are_not_kept(counter, caplog, ignores_warnings, expected_count):
    def validate():
        return ValidationResult(-counter.count.item(), "it has collapsed" if counter.count > 7 else None)

    log = run_trainer(
        counter, [build_spec(counter, validate=validate, ignores_warnings=ignores_warnings)]
    ).log
    assert counter.count == expected_count
    assert log[-1].get("alarm") == (None if ignores_warnings else "it has collapsed")
    assert caplog.text.count("it has collapsed") == (0 if ignores_warnings else 1)


def test_non_finite_loss_raises_before_it_changes_the_weights(counter):
    spec = build_spec(counter, get_factor=lambda iteration: 1.0 if iteration < 3 else math.nan)
    with pytest.raises(WordganError, match=r"step 3: count/loss .* not finite"):
        run_trainer(counter, [spec])
    assert counter.count == 3


def test_stage_ends_on_its_best_weights_after_max_stale_validations(counter):
    spec = build_spec(
        counter, validate=lambda: ValidationResult(abs(counter.count.item() - 4)), max_stale_validations=2
    )
    assert [record["step"] for record in run_trainer(counter, [spec]).log] == [1, 2, 3, 4, 5, 6]
    assert counter.count == 4


@pytest.mark.parametrize(("budget", "expected_count"), [({}, 10), ({"steps": 12}, 12)], ids=str)
def test_default_time_limit_applies_only_without_a_budget(counter, monkeypatch, budget, expected_count):
    monkeypatch.setattr(time, "monotonic", lambda: 3 * counter.count.item())
    run_trainer(counter, [build_spec(counter, default_time_limit=30)], **budget)
    assert counter.count == expected_count


@pytest.mark.parametrize("budget", [{}, {"steps": 12}, {"minutes": 600}], ids=str)
def test_stage_without_updates_or_budget_weight_only_finishes(counter, budget):
    stage = Stage([])
    stage.finish = counter.count.neg_
    run_trainer(counter, [build_spec(counter, max_steps=12), StageSpec("fit", lambda: stage, 0, 0)], **budget)
    assert counter.count == -12

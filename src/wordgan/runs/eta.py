"""Estimating the remaining time of a run."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import torch

from wordgan.methods.method import Method
from wordgan.runtime.devices import fork_rng
from wordgan.storage.metadata import Budget
from wordgan.text.corpus import Corpus
from wordgan.training.budget import TrainerState, allocate_steps
from wordgan.training.stage import StageSpec
from wordgan.training.step import run_training_step

_TRIAL_ROW_COUNT = 2000
_MAX_TRIAL_STEPS = 20
_MAX_TRIAL_SECONDS = 0.4
# A stage's own speed replaces the trial's after this many steps.
_MIN_MEASURED_STEPS = 20
# The final metrics take about this long for each training line, up to a limit.
_SCORING_SECONDS_PER_LINE = 0.001
_MAX_SCORING_SECONDS = 3.0


class StageCost(NamedTuple):
    """The seconds that each part of a stage takes."""

    step: float
    validation: float
    build: float
    finish: float


class EtaEstimator:
    """Estimates from the `costs` of the stages, until a stage has run long enough to be measured itself."""

    def __init__(self, specs: Sequence[StageSpec], budget: Budget, costs: Sequence[StageCost]) -> None:
        self.specs = specs
        self.budget = budget
        self.costs = costs

    @classmethod
    def from_trial(cls, specs: Sequence[StageSpec], budget: Budget, method: Method, corpus: Corpus) -> Self:
        """Time each stage on a sample of `corpus`, and then restore the weights of `method`."""
        if budget.minutes is not None:
            return cls(specs, budget, [])
        stride = math.ceil(len(corpus.train) / _TRIAL_ROW_COUNT)
        mask = np.arange(len(corpus.train)) % stride == 0
        trial_corpus = replace(
            corpus,
            train=corpus.train.select_rows(mask),
            train_conditions=corpus.train_conditions.select_rows(mask),
        )
        weights = {name: tensor.to("cpu", copy=True) for name, tensor in method.networks.state_dict().items()}
        # The first optimizer imports much of torch, which is no cost of a stage.
        torch.optim.SGD([torch.zeros(1)])
        with fork_rng(0, method.device):
            trial_specs = method.build_stages(trial_corpus, 0)
            measured = [None if spec.relative_cost else _measure_stage(spec, method) for spec in trial_specs]
        method.networks.load_state_dict(weights)
        method.networks.zero_grad()
        measured += [StageCost(spec.estimated_step_seconds, 0, 0, 0) for spec in specs[len(measured) :]]
        costs = []
        for index, spec in enumerate(specs):
            cost = next(filter(None, measured[index:]))
            # Building a stage may read the whole corpus.
            costs.append(cost._replace(step=cost.step * (spec.relative_cost or 1), build=cost.build * stride))
        scoring_seconds = min(_SCORING_SECONDS_PER_LINE * len(corpus.train), _MAX_SCORING_SECONDS)
        costs[-1] = costs[-1]._replace(finish=costs[-1].finish + scoring_seconds)
        return cls(specs, budget, costs)

    def estimate_seconds_left(self, state: TrainerState) -> float:
        if self.budget.minutes is not None:
            return max(60 * self.budget.minutes - state.seconds, 0.0)
        total_seconds = 0.0
        for index, step_count in enumerate(allocate_steps(self.budget, self.specs, state), state.stage_index):
            spec = self.specs[index]
            cost = self.costs[index]
            validation_count = max(min(spec.validation_count, step_count), 1)
            seconds = step_count * cost.step + validation_count * cost.validation
            if index > state.stage_index or state.stage_step == 0:
                seconds += cost.build
            elif state.stage_step < _MIN_MEASURED_STEPS:
                seconds *= 1 - state.stage_step / step_count
            else:
                seconds = state.stage_seconds * (step_count / state.stage_step - 1)
            if self.budget.steps is None and spec.default_time_limit:
                elapsed_seconds = (
                    state.stage_seconds if index == state.stage_index and state.stage_step else 0
                )
                seconds = min(seconds, spec.default_time_limit - elapsed_seconds)
            total_seconds += max(seconds, 0.0) + cost.finish
        return total_seconds


def format_duration(seconds: float) -> str:
    """Return `seconds` in the largest unit of which there are at least two, such as "2.5 hours"."""
    for unit, unit_seconds in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            digit_count = 1 if seconds < 10 * unit_seconds else 0
            return f"{round(seconds / unit_seconds, digit_count):g} {unit}"
    return f"{max(seconds, 2):.0f} seconds"


def _measure_stage(spec: StageSpec, method: Method) -> StageCost:
    """Run a few steps of the stage, which changes the weights of `method`."""
    device = method.device

    def measure_seconds(function: Callable[[], object]) -> float:
        start_time = time.monotonic()
        function()
        if device.type != "cpu":
            torch.accelerator.synchronize(device)
        return time.monotonic() - start_time

    start_time = time.monotonic()
    stage = spec.build()
    build_seconds = time.monotonic() - start_time
    method.networks.train()
    times: list[float] = []
    while len(times) < 2 or (len(times) < _MAX_TRIAL_STEPS and sum(times) < _MAX_TRIAL_SECONDS):
        times.append(measure_seconds(lambda: run_training_step(stage, len(times), 0.0, device)))
    method.networks.eval()
    with torch.no_grad():
        validation_seconds = measure_seconds(stage.validate)
        finish_seconds = measure_seconds(stage.finish)
    step_seconds = sum(times[1:]) / len(times[1:])  # The first step is a warm-up.
    return StageCost(step_seconds, validation_seconds, build_seconds, finish_seconds)

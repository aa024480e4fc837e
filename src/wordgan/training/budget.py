"""The progress of a run, and the allocation of its budget to its stages."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from wordgan.storage.metadata import Budget
from wordgan.training.stage import StageSpec


@dataclass
class TrainerState:
    """The progress of a run, which checkpoints store. Steps and seconds count over all invocations."""

    stage_index: int = 0
    step: int = 0
    seconds: float = 0.0
    stage_start_step: int = 0
    stage_start_seconds: float = 0.0
    best_score: float | None = None  # in this stage
    validation_count: int = 0  # in this stage
    stale_validation_count: int = 0  # since the stage's best score
    is_extension: bool = False  # whether the run had finished, and was given a larger budget

    @property
    def stage_step(self) -> int:
        return self.step - self.stage_start_step

    @property
    def stage_seconds(self) -> float:
        return self.seconds - self.stage_start_seconds

    def start_stage(self, stage_index: int) -> None:
        self.stage_index = stage_index
        self.stage_start_step = self.step
        self.stage_start_seconds = self.seconds
        self.best_score = None
        self.validation_count = 0
        self.stale_validation_count = 0


def compute_stage_progress(budget: Budget, specs: Sequence[StageSpec], state: TrainerState) -> float:
    """Return the completed fraction of the current stage: 0 before its first step, at least 1 at its end."""
    remaining_specs = specs[state.stage_index :]
    spec = remaining_specs[0]
    if budget.minutes is None:
        step_count = allocate_steps(budget, specs, state)[0]
        progress = state.stage_step / step_count if step_count else 1.0
        if budget.steps is None and spec.default_time_limit and state.stage_step:
            # This leaves a run that ends in time reproducible, and gives a slow one a whole decay.
            return max(progress, 2 * state.stage_seconds / spec.default_time_limit - 1)
        return progress
    if state.stage_step == 0:
        return 0.0 if spec.budget_weight else 1.0
    allowed_seconds = (60 * budget.minutes - state.stage_start_seconds) * _compute_fraction(remaining_specs)
    # Finishing gets no more time than training, which also limits the effect of a slow first step.
    allowed_seconds -= state.stage_seconds * min(spec.finish_cost / state.stage_step, 1)
    time_progress = state.stage_seconds / allowed_seconds if allowed_seconds > 0 else 1.0
    return max(time_progress, state.stage_step / spec.max_steps) if spec.max_steps else time_progress


def allocate_steps(budget: Budget, specs: Sequence[StageSpec], state: TrainerState) -> list[int]:
    """Return the total steps of the current stage and of each later one, for a budget not in minutes."""
    remaining_specs = specs[state.stage_index :]
    if budget.steps is None:
        return [spec.default_steps for spec in remaining_specs]
    remaining_steps = max(budget.steps - state.stage_start_step, 0)
    last_spec = remaining_specs[-1]
    reserved_steps = []
    if fraction := last_spec.step_budget_fraction:
        reserved_steps.append(
            min(math.ceil(fraction * budget.steps), last_spec.max_steps or budget.steps, remaining_steps)
        )
        remaining_steps -= reserved_steps[0]
        remaining_specs = remaining_specs[:-1]
    step_counts = []
    for index in range(len(remaining_specs)):
        step_counts.append(round(remaining_steps * _compute_fraction(remaining_specs[index:])))
        remaining_steps -= step_counts[-1]
    return step_counts + reserved_steps


def has_remaining_budget(budget: Budget, state: TrainerState) -> bool:
    """Return whether `budget` sets more steps or minutes than the run has used."""
    return (budget.steps or 0) > state.step or 60 * (budget.minutes or 0) > state.seconds


def _compute_fraction(specs: Sequence[StageSpec]) -> float:
    """Return the first stage's fraction of the budget that remains for all of `specs`."""
    weights = [spec.budget_weight for spec in specs]
    return weights[0] / sum(weights) if weights[0] else 0.0

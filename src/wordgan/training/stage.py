"""The interface between a method and the trainer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wordgan.training.schedules import Schedule, compute_warmup_decay_factor

type Losses = dict[str, Tensor]  # "loss" is minimized, and every entry is logged


@dataclass(frozen=True)
class Update[Batch]:
    """One optimizer and the loss that it minimizes."""

    name: str
    optimizer: torch.optim.Optimizer
    sample_batch: Callable[[int], Batch]  # takes the number of this update's earlier iterations in the stage
    compute_losses: Callable[[Batch], Losses]
    repeats: int = 1  # iterations in each training step
    max_gradient_norm: float | None = None
    post_step_hook: Callable[[int], None] | None = None  # takes the iteration


class ValidationResult(NamedTuple):
    score: float  # lower is better
    warning: str | None = None  # why the model must not be kept, whatever its score
    metrics: Mapping[str, float] = {}  # further values for the log


class Stage:
    """A stage that is ready to run. One training step runs each of its `updates` in turn.

    A stage is constructed again when a run resumes, so its constructor must not change learned weights. It
    must draw random numbers from torch's default generators only, which checkpoints store.
    """

    def __init__(self, updates: Sequence[Update[Any]], auxiliary_module: nn.Module | None = None) -> None:
        self.updates = updates
        # Weights that are trained and checkpointed, but are not part of the saved model.
        self.auxiliary_module = nn.Module() if auxiliary_module is None else auxiliary_module

    def validate(self) -> ValidationResult | None:
        """Score the model. The stage ends on its best weights, or on its last if this returns None.

        It runs on rank 0 without gradients, and may refit statistics in the model's buffers.
        """
        return None

    def finish(self) -> None:
        """Run once on the stage's final weights, on rank 0 and without gradients."""


@dataclass(frozen=True)
class StageSpec:
    """How to build a stage, and its part of the budget."""

    name: str
    build: Callable[[], Stage]
    budget_weight: float  # its part of a budget of steps or minutes, relative to the others; may be 0
    default_steps: int  # when there is no budget
    max_steps: int | None = None  # under a budget of minutes, the time left after these goes to later stages
    schedule: Schedule = compute_warmup_decay_factor
    skip_on_extension: bool = False  # it is not run again when a finished run gets a larger budget
    can_generate: bool = True  # whether the model can be sampled during the stage
    validation_count: int = 12  # evenly spaced, with the last at the end of the stage
    max_stale_validations: int | None = None  # it ends after this many in a row without a new best score
    default_time_limit: float | None = None  # in seconds, when there is no budget
    logged_sample_count: int = 16  # lines sampled at each validation, of which a few filtered ones are logged
    ignores_warnings: bool = False  # whether to discard `ValidationResult.warning`
    snapshot_name: str | None = None  # saves the stage's final weights under this name
    finish_cost: float = 0.0  # of `Stage.finish`, in steps; a budget of minutes leaves time for it
    # For a last stage with slow steps: its fraction of a budget of steps, within `max_steps`.
    step_budget_fraction: float | None = None
    estimated_step_seconds: float = 0.0  # for a stage that is too slow to time before the run
    relative_cost: float | None = None  # of a step, against the next stage without one; saves timing it

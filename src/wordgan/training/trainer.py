"""The one training loop. It runs stages under a budget, and knows no method."""

import logging
import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor, nn

from wordgan.runtime.allocator import HeapTrimmer
from wordgan.runtime.devices import fork_rng
from wordgan.runtime.distributed import SINGLE_PROCESS, DistributedContext
from wordgan.runtime.signals import capture_stop_signals
from wordgan.storage.metadata import Budget
from wordgan.storage.model_directory import LogRecord
from wordgan.training.budget import TrainerState, compute_stage_progress
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.history import LossHistory
from wordgan.training.stage import Stage, StageSpec
from wordgan.training.step import run_training_step

logger = logging.getLogger(__name__)

# Between checkpoints. It is multiplied by the seconds that the last one took to write, if those exceed 1.
CHECKPOINT_SECONDS = 20.0
# Under a budget of minutes, the training time between two validations per second that the first one took.
_MIN_TRAINING_TO_VALIDATION_RATIO = 4
_SEED_STRIDE = 2_654_435_761


class TrainerCallback(Protocol):
    """Receives the events of a run. `on_validation` is called on rank 0 only."""

    def on_step_end(self, state: TrainerState) -> None: ...

    def on_validation(self, state: TrainerState, record: LogRecord, is_best: bool) -> None: ...

    def on_checkpoint(self, checkpoint: Checkpoint) -> None: ...

    def on_snapshot(self, state: TrainerState, name: str) -> None: ...


@dataclass
class Trainer:
    networks: nn.Module
    specs: Sequence[StageSpec]
    budget: Budget
    seed: int
    device: torch.device
    callback: TrainerCallback
    context: DistributedContext = SINGLE_PROCESS
    state: TrainerState = field(init=False)
    _best_weights: dict[str, Tensor] = field(init=False)  # of the current stage
    _clock_origin: float = field(init=False)  # the time.monotonic() at which `state.seconds` is 0
    _next_checkpoint_seconds: float = field(init=False)
    _stop_signal: threading.Event = field(init=False)  # of this process
    should_stop: bool = field(init=False, default=False)  # whether any rank has received a stop signal
    _last_warning: str | None = field(init=False, default=None)
    _heap_trimmer: HeapTrimmer = field(init=False, default_factory=HeapTrimmer)

    def train(self, checkpoint: Checkpoint, start_time: float) -> TrainerState:
        """Train from `checkpoint` to the end of the budget, and return the final state.

        The budget has been running since `start_time`, a value of time.monotonic(). SIGINT or SIGTERM to any
        rank saves a checkpoint and raises KeyboardInterrupt.
        """
        self.state = state = checkpoint.state
        self._clock_origin = start_time - state.seconds
        if weights := checkpoint.get_section("model"):
            self.networks.load_state_dict(weights)
        self.context.broadcast_module(self.networks)
        with capture_stop_signals() as self._stop_signal:
            self._synchronize_state()
            self._next_checkpoint_seconds = state.seconds + CHECKPOINT_SECONDS
            for index in range(state.stage_index, len(self.specs)):
                if state.stage_step == 0:
                    state.start_stage(index)
                # Seeding each stage separately lets a resumed run skip the earlier ones.
                with fork_rng(self._get_stage_seed(), self.device):
                    stage = self.specs[index].build()
                    self._best_weights = checkpoint.get_section("best")
                    if checkpoint.get_section("rng"):
                        checkpoint.restore_stage(self.networks, stage, self.device, self.context)
                    self.context.broadcast_module(stage.auxiliary_module)
                    self._train_stage(self.specs[index], stage)
                    self._finish_stage(self.specs[index], stage)
                checkpoint = Checkpoint()
                state.start_stage(index + 1)
        return state

    def _train_stage(self, spec: StageSpec, stage: Stage) -> None:
        state = self.state
        history = LossHistory(state.step)
        # An extension must not end on a worse model, so it also validates before its first step.
        first_validation = 0 if state.is_extension else 1
        next_validation_seconds = 0.0
        while (progress := compute_stage_progress(self.budget, self.specs, state)) < 1:
            is_due = progress * spec.validation_count >= max(state.validation_count, first_validation)
            if is_due and state.seconds >= next_validation_seconds:
                start_seconds = state.seconds
                self._validate(spec, stage, history)
                if self.budget.minutes is not None:  # A run of fixed steps must not depend on the clock.
                    duration = self._synchronize_state() - start_seconds
                    next_validation_seconds = state.seconds + _MIN_TRAINING_TO_VALIDATION_RATIO * duration
                state.validation_count = math.floor(progress * spec.validation_count) + 1
                if state.stale_validation_count == spec.max_stale_validations:
                    return
            if self.should_stop or state.seconds > self._next_checkpoint_seconds:
                history.flush()
                self._save_checkpoint(stage)
            self._heap_trimmer.trim()
            self.networks.train()
            factor = spec.schedule(state.stage_step, progress)
            history.append(run_training_step(stage, state.stage_step, factor, self.device, self.context))
            state.step += 1
            state.seconds = time.monotonic() - self._clock_origin
            self.callback.on_step_end(state)
            self._synchronize_state()
        self._validate(spec, stage, history)
        self._synchronize_state()
        if self.should_stop and spec is self.specs[-1]:  # No later step would act on the signal.
            self._save_checkpoint(stage)

    def _finish_stage(self, spec: StageSpec, stage: Stage) -> None:
        if self._best_weights:
            self.networks.load_state_dict(self._best_weights)
        if self.context.is_main_process:
            with torch.no_grad():
                stage.finish()
        self.context.broadcast_module(self.networks)
        if spec.snapshot_name:
            self.callback.on_snapshot(self.state, spec.snapshot_name)
        self._synchronize_state()

    def _save_checkpoint(self, stage: Stage) -> None:
        """Hand a checkpoint to the callback, and then raise KeyboardInterrupt if a stop was requested."""
        should_stop = self.should_stop
        start_seconds = self._synchronize_state()
        self._heap_trimmer.trim(max_growth=0)  # Serializing copies everything, and sets a run's peak memory.
        self.callback.on_checkpoint(
            Checkpoint.capture(
                self.state, self.networks, self._best_weights, stage, self.device, self.context
            )
        )
        end_seconds = self._synchronize_state()
        self._next_checkpoint_seconds = end_seconds + CHECKPOINT_SECONDS * max(end_seconds - start_seconds, 1)
        if should_stop:
            raise KeyboardInterrupt

    def _validate(self, spec: StageSpec, stage: Stage, history: LossHistory) -> None:
        state = self.state
        record = {"stage": spec.name, "step": state.step, "seconds": round(state.seconds, 2)}
        record |= history.pop_summary()
        if self.context.is_main_process:
            is_best = self._score_model(spec, stage, record)
            state.stale_validation_count = 0 if is_best else state.stale_validation_count + 1
            self.callback.on_validation(state, record, is_best)
        state.stale_validation_count = self.context.broadcast_value(state.stale_validation_count, int)
        self.context.broadcast_module(self.networks)  # Validation may refit buffers.

    def _score_model(self, spec: StageSpec, stage: Stage, record: LogRecord) -> bool:
        """Add the validation result to `record`, and return whether it is the stage's best so far."""
        self.networks.eval()
        # The same noise every time makes scores comparable, and leaves training's random stream unchanged.
        with torch.no_grad(), fork_rng(self.seed, self.device):
            result = stage.validate()
        if result is None:
            return False
        record |= result.metrics
        record["validation"] = result.score if math.isfinite(result.score) else None
        warning = None if spec.ignores_warnings else result.warning
        if warning:
            record["alarm"] = warning
        if warning and not self._last_warning:
            logger.warning(f"Step {self.state.step:,}: {warning}. Such a model never replaces a better one.")
        self._last_warning = warning
        best_score = math.inf if self.state.best_score is None else self.state.best_score
        is_best = not warning and result.score < best_score
        if is_best:
            self.state.best_score = result.score
            self._best_weights = {name: tensor.clone() for name, tensor in self.networks.state_dict().items()}
        return is_best

    def _get_stage_seed(self) -> int:
        # The CPU's generator uses only 32 bits of a seed.
        return self.context.get_rank_seed((self.seed + _SEED_STRIDE * self.state.stage_start_step) % 2**32)

    def _synchronize_state(self) -> float:
        """Agree across ranks on stopping and on the run's seconds, which are returned."""
        local_values = [time.monotonic() - self._clock_origin, self._stop_signal.is_set()]
        values = self.context.all_gather(torch.tensor(local_values, dtype=torch.float64)).amax(dim=0).tolist()
        self.state.seconds = values[0]
        self.should_stop = bool(values[1])
        return self.state.seconds

"""The trainer callback that writes the model directory and reports progress."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property

from wordgan.evaluation.final_metrics import FINAL_LINE_COUNT, compute_final_metrics
from wordgan.generation.config import GenerationConfig
from wordgan.model import Model
from wordgan.runs.eta import EtaEstimator
from wordgan.runs.progress import Progress, ProgressCallback
from wordgan.runtime.arrays import convert_to_arrays
from wordgan.storage.model_directory import LogRecord, ModelDirectory
from wordgan.text.corpus import Corpus
from wordgan.training.budget import TrainerState
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.stage import StageSpec

_MAX_LOGGED_SAMPLES = 3
_SLOW_SAMPLER_LINE_COUNT = 256
_MIN_AFFORDABLE_LINE_COUNT = 64  # Scores of fewer long lines would be slow and say little.


@dataclass
class RunRecorder:
    """Writes nothing before there is something to keep, so a run that fails early leaves no model."""

    model: Model
    corpus: Corpus
    specs: Sequence[StageSpec]
    directory: ModelDirectory | None
    eta_estimator: EtaEstimator | None = None
    report_progress: ProgressCallback | None = None
    write_tensorboard: Callable[[LogRecord], None] | None = None
    _samples: list[str] = field(default_factory=list)
    _has_written_corpus_files: bool = False

    def on_step_end(self, state: TrainerState) -> None:
        if self.report_progress and self.eta_estimator:
            stage_name = self.specs[state.stage_index].name
            seconds_left = self.eta_estimator.estimate_seconds_left(state)
            self.report_progress(
                Progress(stage_name, state.step, state.seconds, seconds_left, state.best_score, self._samples)
            )

    def on_validation(self, state: TrainerState, record: LogRecord, is_best: bool) -> None:
        spec = self.specs[state.stage_index]
        if spec.can_generate and spec.logged_sample_count and self._affordable_line_count > 0:
            # The log is part of the model directory, so it gets only lines that pass the filters.
            self._samples = self.model.sample_filtered(spec.logged_sample_count)[:_MAX_LOGGED_SAMPLES]
            record["samples"] = self._samples
        self.model.log.append(record)
        if self.write_tensorboard:
            self.write_tensorboard(record)
        # Until its last stage, an extension's networks don't match each other as the finished model's do.
        is_last_stage = not any(later.budget_weight for later in self.specs[state.stage_index + 1 :])
        if is_best and spec.can_generate and (is_last_stage or not state.is_extension):
            self._save_weights(state)

    def on_checkpoint(self, checkpoint: Checkpoint) -> None:
        self._save_metadata(checkpoint.state)
        self._write_checkpoint(checkpoint)

    def on_snapshot(self, state: TrainerState, name: str) -> None:
        parameters = convert_to_arrays(dict(self.model.method.networks.named_parameters()))
        self._save_weights(state)
        if self.directory:
            self.directory.write_snapshot(self.model.metadata, name, parameters)
        self.model.snapshots[name] = self.directory or {
            key: array.copy() for key, array in parameters.items()
        }

    def start_extension(self, checkpoint: Checkpoint) -> None:
        """Mark a finished run as unfinished. The checkpoint comes first, or a kill would restart the run."""
        self._write_checkpoint(checkpoint)
        self.model.final_metrics = None
        if self.directory:
            self.directory.write_final_metrics(None)
        self._save_metadata(checkpoint.state)

    def save_final_model(self, state: TrainerState) -> None:
        # In this order, a kill at any point leaves a directory that resumes to the same weights.
        self._save_weights(state)
        self._save_metadata(state, finished=True)
        if self.directory:
            self.directory.delete_checkpoint()

    def save_final_metrics(self) -> None:
        """Score the model while the corpus is at hand, unless that has been done or there is no directory."""
        if not self.directory or self.model.final_metrics is not None or self._affordable_line_count == 0:
            return
        sample_count = min(FINAL_LINE_COUNT, len(self.corpus.train), self._affordable_line_count)
        if metrics := compute_final_metrics(self.model.sample_filtered(sample_count), self.corpus):
            self.directory.write_final_metrics(asdict(metrics))
            self.model.final_metrics = self.directory.read_final_metrics()

    @cached_property
    def _affordable_line_count(self) -> int:
        """The most lines to sample at once, or 0 if they are too long to sample during a run."""
        limits = self.model.method.build_sampler(GenerationConfig()).limits
        line_count = self.corpus.train.count_rows_within(limits.affordable_token_count)
        if line_count < _MIN_AFFORDABLE_LINE_COUNT:
            return 0
        # A slow sampler, which has small batches, is scored on fewer lines.
        return min(line_count, max(limits.max_batch_size, _SLOW_SAMPLER_LINE_COUNT))

    def _save_weights(self, state: TrainerState) -> None:
        self._save_metadata(state)
        if self.directory:
            weights = convert_to_arrays(self.model.method.networks.state_dict())
            self.directory.write_weights(self.model.metadata, weights)

    def _save_metadata(self, state: TrainerState, finished: bool = False) -> None:
        """Update the model's metadata, and write it with the log and, once, the vocabulary and filters."""
        model = self.model
        update = {"finished": finished, "steps": state.step, "seconds": round(state.seconds, 2)}
        model.metadata = model.metadata.model_copy(update=update)
        if not self.directory:
            return
        self.directory.write_metadata(model.metadata)
        self.directory.write_log(model.log)
        if not self._has_written_corpus_files:
            self.directory.write_vocabulary(model.vocabulary)
            self.directory.write_filters(model.metadata, model.filters)
            self._has_written_corpus_files = True

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        if self.directory:
            attributes = {"state": asdict(checkpoint.state), "log": self.model.log}
            self.directory.write_checkpoint(
                self.model.metadata, convert_to_arrays(checkpoint.tensors), attributes
            )

"""From texts to a trained model."""

import logging
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from typing import Any

from wordgan.errors import WordganError
from wordgan.io.records import Source
from wordgan.methods.method import NO_PARTS, Parts
from wordgan.model import Model
from wordgan.runs.config import RunConfig
from wordgan.runs.corpus_loading import load_training_data, log_corpus_summary
from wordgan.runs.eta import EtaEstimator, format_duration
from wordgan.runs.progress import ProgressCallback, open_progress_callback
from wordgan.runs.recipe_selection import initialize_selected_model
from wordgan.runs.recorder import RunRecorder
from wordgan.runs.resume import is_run_complete, read_previous_run, restore_run, validate_same_as_main_process
from wordgan.runs.tensorboard import open_tensorboard_writer
from wordgan.runtime.devices import fork_rng, select_device
from wordgan.runtime.distributed import DistributedContext
from wordgan.runtime.threads import limit_spin_waiting
from wordgan.storage.model_directory import ModelDirectory
from wordgan.training.budget import TrainerState, allocate_steps
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.trainer import Trainer
from wordgan.validation import validate_extra

logger = logging.getLogger(__name__)


@limit_spin_waiting()
def train(
    source: Source,
    out: str | PathLike[str] | None = None,
    *,
    recipe: str | PathLike[str] | None = None,
    base_model: str | PathLike[str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    vectors: str | PathLike[str] | None = None,
    unit: str | None = None,
    settings: Mapping[str, Any] | None = None,
    negatives: Source | None = None,
    parts: Parts = NO_PARTS,
    device: str | None = None,
    resume: bool = False,
    tensorboard: bool = False,
    progress: ProgressCallback | bool | None = None,
    **read_options: Any,
) -> Model:
    """Train on the texts of `source` (files, directories or strings), and return the model.

    out             The model directory, which is written as the run proceeds.
    recipe          A built-in recipe's name, or a TOML file. By default "pretrained" for English
                    sentences, and otherwise "latent".
    base_model      For "pretrained": a causal language model on the Hugging Face Hub, or a directory.
    minutes, steps  The budget of the whole run. With neither, the size of the corpus sets it.
    seed            0 by default. On a CPU, the same seed and steps give the same model.
    vectors         A file of word vectors, a name such as "glove.6B.50d", or "fitted".
    unit            "word", "char" or "treebank". By default it is chosen from the corpus.
    settings        Overrides of the recipe, such as {"gan.steps": 2000}.
    negatives       Ill-formed texts, which the critic of the method `matrix` sees as fakes.
    parts           Custom networks or a custom objective, for the methods `matrix`, `recurrent` and `latent`.
    device          Such as "cpu" or "cuda". By default the first available of CUDA, MPS and the CPU.
    resume          Continue the run in `out`, by default with its recipe, seed and budget.
    tensorboard     Also write the log for TensorBoard, into `out`.
    progress        Whether to show progress, or a function to call with a `Progress` after each step.
                    By default there is a bar in a terminal or notebook.
    read_options    Those of `read_texts`.

    Under torchrun the processes train one model together. Only rank 0 uses `out` and `progress`.
    """
    start_time = time.monotonic()
    if out is None and (resume or tensorboard):
        raise WordganError(f"`{'resume' if resume else 'tensorboard'}` needs a model directory. Pass `out`.")
    if tensorboard:
        validate_extra("tensorboard", "tensorboard")
    torch_device = select_device(device)
    context = DistributedContext.from_environment()
    context.init_process_group(torch_device)
    directory = ModelDirectory(out) if out is not None and context.is_main_process else None
    config = RunConfig.from_arguments(
        recipe=recipe,
        base_model=base_model,
        settings=settings,
        unit=unit,
        seed=seed,
        vectors=vectors,
        read_options=read_options,
        minutes=minutes,
        steps=steps,
        previous=read_previous_run(directory, resume, context),
    )
    data = load_training_data(source, config, negatives)
    corpus = replace(data.corpus, train=data.corpus.train.to_memmap())
    data = data._replace(corpus=corpus)  # This frees the token ids in memory.
    log_corpus_summary(corpus)
    with fork_rng(config.seed, torch_device):
        model = initialize_selected_model(config, data, parts)
    model.method.networks.to(torch_device)
    validate_same_as_main_process(model.metadata, context)
    specs = model.method.build_stages(corpus, context.get_rank_seed(config.seed))
    specs += model.method.build_critic_specs(corpus, model.filters, config.seed)
    recorder = RunRecorder(model, corpus, specs, directory)

    with ExitStack() as stack:
        if directory:
            stack.enter_context(directory.lock())
        previous = read_previous_run(directory, resume, context)  # It may have changed before the lock.
        checkpoint = Checkpoint()
        if directory and previous:
            checkpoint = restore_run(directory, previous.metadata, model, specs, corpus)
        checkpoint = checkpoint.broadcast(context)
        if directory and tensorboard:
            writer = open_tensorboard_writer(directory.tensorboard_path, model.log)
            recorder.write_tensorboard = stack.enter_context(writer)
        if previous and is_run_complete(previous.metadata, config.budget, checkpoint.state):
            logger.info(f"The run in {out} has finished. To train it further, pass a larger total budget.")
            model.metadata = previous.metadata
            model.method.networks.load_state_dict(checkpoint.get_section("model"))
        else:
            if context.is_main_process:
                recorder.report_progress = stack.enter_context(open_progress_callback(progress))
                _announce_run(recorder, checkpoint.state, context)
            if previous and previous.metadata.finished:
                recorder.start_extension(checkpoint)
            trainer = Trainer(
                model.method.networks, specs, config.budget, config.seed, torch_device, recorder, context
            )
            recorder.save_final_model(trainer.train(checkpoint, start_time))
            if trainer.should_stop:  # The signal came after the last checkpoint could be taken.
                raise KeyboardInterrupt
        recorder.save_final_metrics()
    return model


def _announce_run(recorder: RunRecorder, state: TrainerState, context: DistributedContext) -> None:
    """Log the run's estimated duration, and give `recorder` the estimator."""
    method = recorder.model.method
    budget = recorder.model.metadata.budget
    specs = recorder.specs
    if budget.steps and state.step == 0:
        step_counts = zip(specs, allocate_steps(budget, specs, state), strict=True)
        if empty_count := sum(1 for spec, count in step_counts if spec.budget_weight and not count):
            logger.warning(
                f"`steps={budget.steps}` leaves no step for {empty_count} of the {len(specs)} stages."
            )
    if not recorder.report_progress and not logger.isEnabledFor(logging.INFO):
        return  # The estimate takes trial steps, and would not be shown.
    recorder.eta_estimator = EtaEstimator.from_trial(specs, budget, method, recorder.corpus)
    duration = format_duration(recorder.eta_estimator.estimate_seconds_left(state))
    device = method.device
    location = device if context.world_size == 1 else f"{device.type} in {context.world_size} processes"
    qualifier = "at most" if budget.minutes else "about"
    logger.info(f"Training {method.recipe.method} on {location} for {qualifier} {duration}.")

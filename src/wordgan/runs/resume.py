"""Resuming a run: checking that it is the same run, and restoring its state."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordgan.errors import WordganError
from wordgan.model import Model
from wordgan.recipes.files import flatten_config
from wordgan.recipes.validation import validate_recipe
from wordgan.runs.config import FITTED, PreviousRun
from wordgan.runtime.arrays import convert_to_tensors
from wordgan.runtime.distributed import DistributedContext
from wordgan.storage.files import create_corrupt_file_error
from wordgan.storage.metadata import Budget, ModelMetadata
from wordgan.storage.model_directory import ModelDirectory
from wordgan.text.corpus import Corpus
from wordgan.training.budget import TrainerState, has_remaining_budget
from wordgan.training.checkpoint import Checkpoint
from wordgan.training.stage import StageSpec

# Prefixes of the keys of `_flatten_run_config` that change the encoded corpus of the same files.
_CORPUS_KEY_PREFIXES = ("`seed`", "text.", "vectors.", "`vectors`", "`negatives`")


def read_previous_run(
    directory: ModelDirectory | None, resume: bool, context: DistributedContext
) -> PreviousRun | None:
    """Return, on every rank, the run to resume. A new run's directory must be unused."""
    previous = None
    if directory and resume and directory.has_model():
        metadata = directory.read_metadata()
        corpus_tokens = None
        if metadata.initial_format_version == 1 and directory.vocabulary_path.exists():
            corpus_tokens = directory.read_vocabulary(metadata).tokens[: metadata.corpus_vocabulary_size]
        previous = PreviousRun(metadata, corpus_tokens)
    elif directory:
        directory.validate_unused("Choose another directory, or continue its run with `resume=True`")
    return context.broadcast_value(previous, PreviousRun | None)


def restore_run(
    directory: ModelDirectory,
    previous: ModelMetadata,
    model: Model,
    specs: Sequence[StageSpec],
    corpus: Corpus,
) -> Checkpoint:
    """Give `model` the log, snapshots and metrics of the `previous` run, and return its checkpoint.

    For a finished run, that is its final weights at the first stage without `skip_on_extension`.
    """
    if previous.initial_format_version == 1 and _has_same_texts(directory, previous, corpus):
        update = {"initial_format_version": 1, "corpus_fingerprint": previous.corpus_fingerprint}
        model.metadata = model.metadata.model_copy(update=update)
    _validate_same_run(previous, model.metadata, corpus, directory)
    model.snapshots = dict.fromkeys(directory.list_snapshots(), directory)
    if previous.finished:
        model.log = directory.read_log()
        model.final_metrics = directory.read_final_metrics()
        state = TrainerState(step=previous.steps, seconds=previous.seconds, is_extension=True)
        state.start_stage(next(index for index, spec in enumerate(specs) if not spec.skip_on_extension))
        return Checkpoint.from_sections(
            state, {"model": convert_to_tensors(directory.read_weights(previous))}
        )
    if (content := directory.read_checkpoint(previous)) is None:
        return Checkpoint()
    arrays, attributes = content
    try:
        model.log = attributes["log"]
        return Checkpoint(TrainerState(**attributes["state"]), convert_to_tensors(arrays))
    except (TypeError, KeyError) as error:
        raise create_corrupt_file_error(directory.checkpoint_path) from error


def is_run_complete(previous: ModelMetadata, budget: Budget, state: TrainerState) -> bool:
    """Return whether the `previous` run has finished, and `budget` leaves nothing more to train.

    Raise `WordganError` if an unfinished run has already used up a new `budget`.
    """
    if budget == previous.budget:
        return previous.finished
    if has_remaining_budget(budget, state):
        return False
    if previous.finished:
        return True
    raise WordganError(
        f"The run has already taken {state.step:,} steps and {state.seconds / 60:.1f} minutes, and a budget "
        "counts from its start. Pass a larger one, or none to keep its own."
    )


def validate_same_as_main_process(metadata: ModelMetadata, context: DistributedContext) -> None:
    """Raise `WordganError` unless `metadata` equals rank 0's. Different runs would deadlock."""
    main_metadata = context.broadcast_value(metadata, ModelMetadata)
    if field := next((name for name, value in metadata if getattr(main_metadata, name) != value), None):
        raise WordganError(
            f"Process {context.rank} has a different {field.replace('_', ' ')} from process 0. "
            "Give every machine the same files and options."
        )


def _has_same_texts(directory: ModelDirectory, previous: ModelMetadata, corpus: Corpus) -> bool:
    """Return whether `corpus` has the same texts, though other redaction has changed some line hashes."""
    return (
        directory.filters_path.exists()
        and corpus.summary["texts"] == previous.corpus["texts"]
        and list(corpus.labels) == list(previous.label_counts)
        and bool(np.isin(directory.read_filters(previous).line_hashes, corpus.line_hashes).mean() > 0.5)
    )


def _validate_same_run(
    previous: ModelMetadata, current: ModelMetadata, corpus: Corpus, directory: ModelDirectory
) -> None:
    """Raise `WordganError` if anything but the budget has changed."""
    old_config = _flatten_run_config(previous, corpus)
    new_config = _flatten_run_config(current, corpus)
    key = next((key for key in new_config if old_config.get(key) != new_config[key]), "")
    if previous.corpus_fingerprint != current.corpus_fingerprint and not key.startswith(_CORPUS_KEY_PREFIXES):
        change = "the corpus has changed"
    elif key:
        change = f"{key} was {old_config.get(key)}, and is now {new_config[key]}"
    else:
        return
    raise WordganError(f"Can't resume {directory}: {change}. Undo that, or train into another directory.")


def _flatten_run_config(metadata: ModelMetadata, corpus: Corpus) -> dict[str, Any]:
    # Validating fills in the settings that were added after the run began.
    recipe = validate_recipe(metadata.recipe).resolve_defaults(corpus)
    vector_file = metadata.vector_file
    negative_count = metadata.corpus.get("negative_lines")
    return {
        "`seed`": metadata.seed,
        **flatten_config(recipe.model_dump(mode="json", exclude={"description"})),
        "`vectors`": f"a file with the fingerprint {vector_file.fingerprint}" if vector_file else FITTED,
        "`negatives`": "not given" if negative_count is None else f"{negative_count} lines",
        "`parts`": metadata.custom_components,
    }

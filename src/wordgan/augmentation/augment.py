"""Train, generate rows for each label, and measure whether they help a classifier."""

import logging
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from os import PathLike
from typing import Any

import numpy as np

from wordgan.augmentation.dataset import LabelledDataset
from wordgan.augmentation.effect import AugmentationEffect, measure_effect
from wordgan.augmentation.frames import append_records
from wordgan.augmentation.generation import generate_records
from wordgan.augmentation.output import select_output_format, write_augmented
from wordgan.errors import WordganError, summarize_error
from wordgan.io.records import ReadOptions, Record, Source
from wordgan.io.writers import create_output_file
from wordgan.paths import expand_path
from wordgan.runs.progress import ProgressCallback
from wordgan.runs.train import train
from wordgan.text.hashes import hash_texts
from wordgan.text.splitting import select_validation_rows
from wordgan.validation import validate_count, validate_seed

logger = logging.getLogger(__name__)

MAX_ROWS_PER_LABEL = 100_000

_HELD_OUT_FRACTION = 0.2
_MIN_HELD_OUT_COUNT = 10
_MAX_HELD_OUT_COUNT = 2000
_MIN_TRAINING_COUNT = 60  # Training needs 50 distinct lines, after it has dropped some.


def augment(
    source: Source,
    out: str | PathLike[str] | None = None,
    *,
    per_label: int = 50,
    seed: int = 0,
    recipe: str | PathLike[str] | None = None,
    base_model: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    settings: Mapping[str, Any] | None = None,
    device: str | None = None,
    model_directory: str | PathLike[str] | None = None,
    progress: ProgressCallback | bool | None = None,
    on_effect: Callable[[AugmentationEffect], None] | None = None,
    **read_options: Any,
) -> Any:
    """Return the rows of `source`, then `per_label` new rows for each label, with a column "generated".

    The result has the type of `source` (a pandas or polars DataFrame, an Arrow table, a Hugging Face dataset,
    a dict of lists or a list of dicts), or is a list of dicts for a file. A fifth of the real rows is held
    out of training, to measure how the new rows change a classifier's accuracy.

    out              A new file to write the result to: .csv, .jsonl, or Rasa's or fastText's format.
    model_directory  Also saves the model there.
    on_effect        Gets the measurement. By default it is written to standard error.
    read_options     Those of `read_texts`. `label_column` is required, except for Rasa and fastText files.

    The other arguments are those of `train`. `progress` also covers generation. After Ctrl-C during
    generation, the rows found so far are written to `out`, or without `out` returned.
    """
    validate_count("per_label", per_label, 1, MAX_ROWS_PER_LABEL)
    validate_seed(seed)
    options = ReadOptions.from_kwargs(read_options)
    dataset = LabelledDataset.from_source(source, options)
    # Whatever would prevent returning or writing the result must fail before training.
    _validate_appending(source, dataset)
    if out is not None:
        output_format = select_output_format(expand_path(out), dataset)
        with create_output_file(out) as file:
            write_augmented(file, output_format, dataset, [], options.encoding)
        expand_path(out).unlink()

    training, held_out = _split_records(dataset.records, seed)
    model = train(
        [_build_training_row(dataset, record) for record in training],
        model_directory,
        recipe=recipe,
        base_model=base_model,
        minutes=minutes,
        steps=steps,
        seed=seed,
        settings=settings,
        device=device,
        progress=progress,
        text_column=dataset.columns["text"],
        label_column=dataset.columns["label"],
    )
    generated, is_interrupted = generate_records(model, dataset, per_label, seed, progress)
    if out is not None:
        with create_output_file(out) as file:
            write_augmented(file, output_format, dataset, generated, options.encoding)
        logger.info(f"Wrote {len(dataset.rows):,} input rows and {len(generated):,} new rows to {out}.")
        if is_interrupted:
            raise KeyboardInterrupt
    if not held_out:
        logger.warning(
            "The effect on a classifier was not measured, because there are too few rows to hold out."
        )
    elif not is_interrupted:
        (on_effect or _print_effect)(measure_effect(training, generated, held_out, model.vocabulary.unit))
    return append_records(source, dataset, generated)


def _validate_appending(source: Source, dataset: LabelledDataset) -> None:
    """Raise `WordganError` unless `source` accepts a new row of each label."""
    labels = {record.label for record in dataset.records}
    try:
        append_records(source, dataset, [Record("A new row.", label) for label in labels])
    except WordganError:
        raise
    except Exception as error:  # Each table library has its own exception types.
        raise WordganError(
            f"Can't append rows to the {type(source).__name__}: {summarize_error(error)}. "
            f"Convert the column {dataset.columns['text']!r} to strings, or pass a list of dicts."
        ) from error


def _build_training_row(dataset: LabelledDataset, record: Record) -> dict[str, Any]:
    """Return `record` with the source's column names and label type, which a saved model keeps."""
    label = str(record.label)
    is_integer = dataset.has_integer_labels and label.removeprefix("-").isdecimal()
    values = {"text": record.text, "label": int(label) if is_integer else label}
    return {name: values[role] for role, name in dataset.columns.items()}


def _split_records(records: Sequence[Record], seed: int) -> tuple[list[Record], list[Record]]:
    """Return the training and the held-out records, stratified by label, with duplicates on one side."""
    hashes = hash_texts(record.text for record in records)
    available_count = len(np.unique(hashes)) - _MIN_TRAINING_COUNT
    held_out_count = min(_HELD_OUT_FRACTION * len(records), _MAX_HELD_OUT_COUNT, available_count)
    if held_out_count < _MIN_HELD_OUT_COUNT:
        return list(records), []
    _, label_ids = np.unique([str(record.label) for record in records], return_inverse=True)
    is_held_out = select_validation_rows(hashes, label_ids, held_out_count, seed)
    return list(compress(records, ~is_held_out)), list(compress(records, is_held_out))


def _print_effect(effect: AugmentationEffect) -> None:
    sys.stderr.write(f"{effect}\n")

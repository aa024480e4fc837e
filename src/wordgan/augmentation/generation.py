"""Generating new records for each label, with progress, until they are complete or the user interrupts."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from wordgan.augmentation.dataset import LabelledDataset
from wordgan.errors import NotEnoughLinesError
from wordgan.io.records import Record
from wordgan.model import Model
from wordgan.runs.progress import Progress, ProgressCallback, open_progress_callback
from wordgan.text.hashes import hash_text
from wordgan.validation import MAX_SEED

logger = logging.getLogger(__name__)

_EXTRA_ROWS_PER_LABEL = 3  # They replace generated rows that equal a held-out one.
_MIN_ESTIMATE_ROW_COUNT = 20  # Rows arrive in batches, so the first few would overestimate the time left.
_DISPLAYED_ROW_COUNT = 3


def generate_records(
    model: Model,
    dataset: LabelledDataset,
    per_label: int,
    seed: int,
    progress: ProgressCallback | bool | None,
) -> tuple[list[Record], bool]:
    """Return up to `per_label` new records for each label, sorted by label, and whether Ctrl-C ended it."""
    target_count = per_label * len(model.labels)
    logger.info(f"Generating {per_label:,} rows for each of {len(model.labels):,} labels.")
    records: list[Record] = []
    is_interrupted = False
    start_time = time.monotonic()
    try:
        with open_progress_callback(progress) as report_progress:
            for record in islice(_iterate_new_records(model, dataset, per_label, seed), target_count):
                records.append(record)
                if report_progress and len(records) >= min(_MIN_ESTIMATE_ROW_COUNT, target_count):
                    seconds = time.monotonic() - start_time
                    seconds_left = seconds * (target_count / len(records) - 1)
                    samples = [record.text for record in records[-_DISPLAYED_ROW_COUNT:]]
                    report_progress(
                        Progress("generation", len(records), seconds, seconds_left, None, samples)
                    )
    except KeyboardInterrupt:
        if not records:
            raise
        is_interrupted = True
        logger.warning(f"Interrupted. Keeping the {len(records):,} of {target_count:,} rows found so far.")
    else:
        _log_shortfalls(records, dataset, per_label)
    return sorted(records, key=lambda record: str(record.label)), is_interrupted


def _iterate_new_records(
    model: Model, dataset: LabelledDataset, per_label: int, seed: int
) -> Iterator[Record]:
    """Yield up to `per_label` records for each label. None of their texts is in `dataset`."""
    existing_hashes = {hash_text(record.text) for record in dataset.records + dataset.generated_records}
    earlier_counts = Counter(record.label for record in dataset.generated_records)
    extra_count = _EXTRA_ROWS_PER_LABEL + max(earlier_counts.values(), default=0)
    # With the seed of an earlier augmentation, its rows would be generated again.
    seed = (int(seed) + earlier_counts.total()) % (MAX_SEED + 1)
    counts = Counter[str | None]()
    with suppress(NotEnoughLinesError):  # The rows that were found are still useful.
        for row in model.rows((per_label + extra_count) * len(model.labels), balanced=True, seed=seed):
            record = Record(row[model.columns["text"]], str(row[model.columns["label"]]))
            if counts[record.label] < per_label and hash_text(record.text) not in existing_hashes:
                counts[record.label] += 1
                yield record


def _log_shortfalls(records: list[Record], dataset: LabelledDataset, per_label: int) -> None:
    counts = Counter(record.label for record in records)
    labels = dict.fromkeys(record.label for record in dataset.records)
    if shortfalls := [f"{label!r} ({counts[label]:,})" for label in labels if counts[label] < per_label]:
        logger.warning(
            f"Found fewer than {per_label:,} new rows for {len(shortfalls):,} labels, such as "
            f"{', '.join(shortfalls[:5])}."
        )

"""The conditions of a corpus's lines: labels, prompts, both or neither."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from wordgan.errors import WordganError
from wordgan.io.records import Record
from wordgan.text.detection import MAX_RARE_LINE_COUNT
from wordgan.text.identifiers import has_identifier
from wordgan.text.redaction import detect_personal_labels
from wordgan.text.sequences import TokenSequences

logger = logging.getLogger(__name__)

MAX_LABEL_COUNT = 1000
MAX_PROMPT_LENGTH = 100  # in tokens; a longer prompt is truncated


@dataclass(frozen=True, eq=False)
class Conditions:
    """The label id and the prompt of each of n lines."""

    labels: np.ndarray | None = None  # int64 [n]
    prompts: TokenSequences | None = None

    def select_rows(self, mask: np.ndarray) -> Conditions:
        """Return the conditions of the lines whose element of `mask` [n] is true."""
        return Conditions(
            None if self.labels is None else self.labels[mask],
            None if self.prompts is None else self.prompts.select_rows(mask),
        )

    def map_ids(self, new_ids: np.ndarray) -> Conditions:
        """Return the conditions with each prompt token id i replaced by `new_ids[i]`."""
        return Conditions(self.labels, self.prompts and self.prompts.map_ids(new_ids))

    def list_arrays(self) -> list[np.ndarray]:
        """Return the arrays that determine the conditions."""
        labels = [] if self.labels is None else [self.labels]
        return labels + ([self.prompts.ids, self.prompts.offsets] if self.prompts else [])


NO_CONDITIONS = Conditions()


class RecordSplitter:
    """Collects the labels and prompts of records while their texts are read."""

    def __init__(self) -> None:
        self.labels: list[str] = []
        self.prompts: list[str] = []

    def iterate_lines(self, records: Iterable[Record | str]) -> Iterator[str]:
        """Yield the texts of `records` and then their prompts, so that one scan reads both."""
        for record in records:
            text, label, prompt = Record(record) if isinstance(record, str) else record
            if label is not None:
                self.labels.append(label)
            if prompt is not None:
                self.prompts.append(prompt)
            yield text
        yield from self.prompts


def normalize_label(name: str) -> str:
    """Return a key that is equal for variants that typing and spreadsheets produce: Yes, yes; 1, 1.0."""
    return name.casefold().removeprefix("'").removesuffix(".0")


def validate_labels(labels: list[str], keep_identifiers: bool) -> None:
    """Raise `WordganError` unless `labels`, one per row, are categories that a model may store."""
    names = sorted(set(labels))
    # A model stores its label names, so a column of texts or of customers must be rejected.
    if len(names) > min(MAX_LABEL_COUNT, len(labels) / 2):
        raise WordganError(
            f"`label_column` must have at most {MAX_LABEL_COUNT:,} distinct values and two rows per value, "
            f"got {len(names):,} different values in {len(labels):,} rows. "
            "Select another column, or pass it as `prompt_column`."
        )
    if not keep_identifiers and (name := next(filter(has_identifier, names), None)):
        raise WordganError(
            "A model stores its labels, so they must contain no identifier, such as an e-mail address, "
            f"got {name!r}. Rename the labels, or set text.keep_identifiers=true."
        )
    first_variants: dict[str, str] = {}
    for name in names:
        if (variant := first_variants.setdefault(normalize_label(name), name)) != name:
            logger.warning(f"{variant!r} and {name!r} are learned as two labels. Merge them if they are one.")
            break


def find_private_labels(labels: list[str]) -> set[str]:
    """Return the labels that contain a personal name or a key, and that few of the rows' `labels` equal."""
    rare_labels = [name for name, count in Counter(labels).items() if count <= MAX_RARE_LINE_COUNT]
    return set(detect_personal_labels(rare_labels))


def encode_labels(labels: list[str]) -> tuple[dict[str, int], np.ndarray | None]:
    """Return the row count of each label, in sorted order, and each row's index into that order."""
    label_counts = dict(sorted(Counter(labels).items()))
    label_ids = {name: index for index, name in enumerate(label_counts)}
    return label_counts, np.array([label_ids[label] for label in labels], np.int64) if labels else None

"""Describing a corpus without training on it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from wordgan.io import records
from wordgan.io.records import ReadOptions, Source
lazy from wordgan.runs.config import RunConfig
lazy from wordgan.runs.corpus_loading import load_training_data
lazy from wordgan.text.corpus import Corpus
lazy from wordgan.text.lengths import LengthStatistics

type _Corpus = Corpus  # A field annotated with the class itself would resolve the lazy import.


@dataclass(frozen=True)
class Inspection:
    """The corpus as `train` would prepare it."""

    summary: dict[str, Any]  # counts, lengths, vocabulary, and the skipped texts by reason
    identifiers: dict[str, list[str]]  # the redacted strings, by kind
    _corpus: _Corpus = field(repr=False)

    @property
    def labels(self) -> dict[str, int]:
        """The number of lines of each label."""
        return self._corpus.labels

    def lengths(self) -> LengthStatistics:
        """Return the distribution of lengths and the alphabet size by length, for `wordgan.draw`."""
        return LengthStatistics.from_corpus(self._corpus)


def inspect(
    source: Source,
    *,
    recipe: str | PathLike[str] | None = None,
    unit: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    vectors: str | PathLike[str] | None = None,
    **read_options: Any,
) -> Inspection:
    """Return a description of the corpus that `train` would prepare from the same arguments."""
    config = RunConfig.from_arguments(
        recipe=recipe, settings=settings, unit=unit, seed=seed, vectors=vectors, read_options=read_options
    )
    corpus = load_training_data(source, config).corpus
    return Inspection(dict(corpus.summary), corpus.identifiers, corpus)


def read_texts(source: Source, **options: Any) -> Iterator[str]:
    """Yield the texts of files, directories or strings, as every command reads them.

    The options are text_column, label_column, prompt_column, split, encoding, input_format, header and sheet.
    """
    return records.read_texts(source, ReadOptions.from_kwargs(options))

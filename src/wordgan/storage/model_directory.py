"""The one class that reads and writes the files of a model."""

import json
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
lazy from filelock import FileLock, Timeout

from wordgan.errors import WordganError
from wordgan.filters.output_filters import OutputFilters
from wordgan.paths import expand_path
from wordgan.storage import files
from wordgan.storage.files import Arrays, create_corrupt_file_error
from wordgan.storage.metadata import FORMAT_VERSION, ModelMetadata, compute_vocabulary_fingerprint
from wordgan.storage.migrations import migrate_array_file, migrate_metadata
from wordgan.storage.model_card import render_model_card
from wordgan.text.vocabulary import SPECIAL_TOKENS, Vocabulary

logger = logging.getLogger(__name__)

type LogRecord = dict[str, Any]

_SNAPSHOT_PREFIX = "stage-"


class ModelDirectory:
    """The files of a model, or of a run that will end in one.

    Each file is replaced atomically and records its own format version, and reading migrates it in memory.
    So a directory opens whichever of its files an interrupted run had rewritten in the current format.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = expand_path(path).absolute()
        self.metadata_path = self.path / "model.json"
        self.weights_path = self.path / "weights.safetensors"
        self.vocabulary_path = self.path / "vocabulary.json"
        self.filters_path = self.path / "filters.safetensors"
        self.log_path = self.path / "log.jsonl"
        self.final_metrics_path = self.path / "scores.json"
        self.model_card_path = self.path / "README.md"
        self.checkpoint_path = self.path / "checkpoint.safetensors"
        self.tensorboard_path = self.path / "tensorboard"

    def __str__(self) -> str:
        return str(self.path)

    def has_model(self) -> bool:
        """Return whether the directory holds a model or an unfinished run."""
        return self.metadata_path.is_file()

    def validate_unused(self, hint: str = "Choose another directory") -> None:
        """Raise `WordganError` if writing a model would overwrite any file."""
        if self.has_model():
            raise WordganError(f"{self} already holds a model. {hint}.")
        for path in self._list_model_paths():
            if path.exists():
                raise WordganError(
                    f"{self} has a {path.name} that a model would overwrite. Choose another directory."
                )

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Create the directory and exclude other writers. The system releases a killed process's lock."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            held_lock = FileLock(self.path / ".lock").acquire(blocking=False)
        except Timeout as error:
            raise WordganError(
                f"Another run is writing to {self}. Wait, or choose another directory."
            ) from error
        except OSError as error:
            raise WordganError(
                f"Can't write to {self}: {error.strerror}. Choose another directory."
            ) from error
        with held_lock:
            yield

    @contextmanager
    def create(self) -> Iterator[None]:
        """Lock an unused directory. If the block fails, delete its files, so that it can be retried."""
        with self.lock():
            self.validate_unused()
            try:
                yield
            except BaseException:
                for path in self._list_model_paths():
                    path.unlink(missing_ok=True)
                raise

    def read_metadata(self) -> ModelMetadata:
        if not self.has_model():
            raise WordganError(f"{self} holds no model. Pass the directory that `wordgan train` wrote.")
        content = files.read_json(self.metadata_path)
        try:
            self._validate_format_version(content["format_version"])
            return ModelMetadata.model_validate(migrate_metadata(content))
        except (ValidationError, KeyError, TypeError) as error:
            raise create_corrupt_file_error(self.metadata_path) from error

    def write_metadata(self, metadata: ModelMetadata) -> None:
        """Write model.json, and the model card that summarizes it."""
        files.write_json(self.metadata_path, metadata.model_dump(mode="json"))
        files.write_bytes(self.model_card_path, render_model_card(metadata).encode())

    def read_vocabulary(self, metadata: ModelMetadata) -> Vocabulary:
        tokens = files.read_json(self.vocabulary_path)
        is_string_list = isinstance(tokens, list) and all(isinstance(token, str) for token in tokens)
        if not is_string_list or tuple(tokens[: len(SPECIAL_TOKENS)]) != SPECIAL_TOKENS:
            raise create_corrupt_file_error(self.vocabulary_path)
        if metadata.vocabulary_fingerprint not in (None, compute_vocabulary_fingerprint(tokens)):
            raise self._create_mismatch_error(self.vocabulary_path)
        return Vocabulary(metadata.unit, tokens)

    def write_vocabulary(self, vocabulary: Vocabulary) -> None:
        files.write_json(self.vocabulary_path, vocabulary.tokens)

    def read_filters(self, metadata: ModelMetadata) -> OutputFilters:
        arrays, settings = self._read_array_file(self.filters_path, "filters", metadata)
        try:
            return OutputFilters.from_state(arrays, settings, metadata.unit)
        except ValueError as error:
            raise create_corrupt_file_error(self.filters_path) from error

    def write_filters(self, metadata: ModelMetadata, filters: OutputFilters) -> None:
        self._write_array_file(self.filters_path, metadata, *filters.to_state())

    def read_weights(self, metadata: ModelMetadata) -> Arrays:
        if not metadata.finished and not self.weights_path.exists():
            raise WordganError(
                f"The run in {self} has saved no weights yet. Wait for it, or continue it with `resume=True`."
            )
        return self._read_array_file(self.weights_path, "weights", metadata)[0]

    def write_weights(self, metadata: ModelMetadata, weights: Arrays) -> None:
        self._write_array_file(self.weights_path, metadata, weights)

    def list_snapshots(self) -> list[str]:
        """Return the names of the stages whose final parameters are stored."""
        paths = self.path.glob(self.get_snapshot_path("*").name)
        return sorted(path.stem.removeprefix(_SNAPSHOT_PREFIX) for path in paths)

    def get_snapshot_path(self, name: str) -> Path:
        return self.path / f"{_SNAPSHOT_PREFIX}{name}.safetensors"

    def read_snapshot(self, metadata: ModelMetadata, name: str) -> Arrays:
        return self._read_array_file(self.get_snapshot_path(name), "weights", metadata)[0]

    def write_snapshot(self, metadata: ModelMetadata, name: str, parameters: Arrays) -> None:
        self._write_array_file(self.get_snapshot_path(name), metadata, parameters)

    def read_checkpoint(self, metadata: ModelMetadata) -> tuple[Arrays, dict[str, Any]] | None:
        """Return the checkpoint's arrays and JSON attributes, or None if there is no checkpoint."""
        if not self.checkpoint_path.exists():
            return None
        return self._read_array_file(self.checkpoint_path, "checkpoint", metadata)

    def write_checkpoint(
        self, metadata: ModelMetadata, arrays: Arrays, attributes: Mapping[str, Any]
    ) -> None:
        self._write_array_file(self.checkpoint_path, metadata, arrays, attributes)

    def delete_checkpoint(self) -> None:
        self.checkpoint_path.unlink(missing_ok=True)

    def read_log(self) -> list[LogRecord]:
        """Return the log up to its first corrupt line. A model needs no log, so that is only a warning."""
        records: list[LogRecord] = []
        try:
            for line in files.read_bytes(self.log_path).splitlines() if self.log_path.exists() else ():
                records.append({**json.loads(line)})
        except WordganError, ValueError, TypeError, RecursionError:
            logger.warning(f"{self.log_path} is corrupt from line {len(records) + 1} on, which is ignored.")
        return records

    def write_log(self, records: Sequence[LogRecord]) -> None:
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        files.write_bytes(self.log_path, "".join(lines).encode())

    def read_final_metrics(self) -> Any | None:
        """Return the JSON value of scores.json, or None if it is missing or, with a warning, corrupt."""
        try:
            return files.read_json(self.final_metrics_path) if self.final_metrics_path.exists() else None
        except WordganError:
            logger.warning(f"{self.final_metrics_path} is corrupt, and is ignored.")
            return None

    def write_final_metrics(self, final_metrics: Any | None) -> None:
        """Write a JSON value to scores.json, or delete the file if `final_metrics` is None."""
        if final_metrics is None:
            self.final_metrics_path.unlink(missing_ok=True)
        else:
            files.write_json(self.final_metrics_path, final_metrics)

    def _read_array_file(
        self, path: Path, kind: Literal["weights", "filters", "checkpoint"], metadata: ModelMetadata
    ) -> tuple[Arrays, dict[str, Any]]:
        arrays, header = files.read_arrays(path)
        try:
            self._validate_format_version(header.get("format_version", 1))
            arrays, header = migrate_array_file(kind, arrays, header, metadata)
            if header["corpus_fingerprint"] != metadata.corpus_fingerprint:
                raise self._create_mismatch_error(path)
            return arrays, header["attributes"]
        except (KeyError, TypeError, ValueError) as error:
            raise create_corrupt_file_error(path) from error

    def _write_array_file(
        self, path: Path, metadata: ModelMetadata, arrays: Arrays, attributes: Mapping[str, Any] | None = None
    ) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "corpus_fingerprint": metadata.corpus_fingerprint,
            "attributes": attributes or {},
        }
        files.write_arrays(path, arrays, header)

    def _validate_format_version(self, version: int) -> None:
        if version > FORMAT_VERSION:
            raise WordganError(
                f"{self} is in format {version}, newer than format {FORMAT_VERSION}. Upgrade wordgan."
            )

    def _create_mismatch_error(self, path: Path) -> WordganError:
        return WordganError(
            f"{path} does not match {self.metadata_path.name}: it was edited, or belongs to another model. "
            "Copy the model directory again."
        )

    def _list_model_paths(self) -> list[Path]:
        return [
            self.metadata_path,
            self.weights_path,
            self.vocabulary_path,
            self.filters_path,
            self.log_path,
            self.final_metrics_path,
            self.model_card_path,
            self.checkpoint_path,
            *map(self.get_snapshot_path, self.list_snapshots()),
        ]


def is_model_directory(path: str | PathLike[str]) -> bool:
    """Return whether `path` holds a model or an unfinished run."""
    return ModelDirectory(path).has_model()

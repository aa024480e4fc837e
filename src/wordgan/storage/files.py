"""Atomic writes and verified reads of JSON and safetensors files. Neither format can hold code."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from wordgan.errors import WordganError

type Arrays = dict[str, np.ndarray]

# safetensors writes several header keys in no fixed order, and equal models must be equal files.
_HEADER_KEY = "wordgan"


def write_bytes(path: Path, content: bytes) -> None:
    """Replace `path` atomically, so that a crash or a full disk leaves its previous content."""
    temporary_path = path.with_name(f".{path.name}.partial")
    try:
        temporary_path.unlink(missing_ok=True)  # A symbolic link would redirect the write.
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    except OSError as error:
        temporary_path.unlink(missing_ok=True)
        raise WordganError(
            f"Can't write {path}: {error.strerror}. The files saved earlier are intact. Fix that and retry."
        ) from error


def write_json(path: Path, value: Any) -> None:
    write_bytes(path, json.dumps(value, ensure_ascii=False, indent=1).encode() + b"\n")


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], header: Mapping[str, Any]) -> None:
    """Write a safetensors file with `arrays`, their checksum, and the JSON values of `header`."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    header_json = json.dumps({"checksum": _compute_checksum(contiguous), **header})
    write_bytes(path, safetensors.numpy.save(contiguous, {_HEADER_KEY: header_json}))


def read_bytes(path: Path) -> bytes:
    _reject_symlink(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise create_corrupt_file_error(path) from error


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise create_corrupt_file_error(path) from error


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """Return the arrays and the header of a file from `write_arrays`, after verifying its checksum."""
    _reject_symlink(path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()[_HEADER_KEY])
            arrays = {name: file.get_tensor(name) for name in file.offset_keys()}
        is_intact = header["checksum"] == _compute_checksum(arrays)
    except (OSError, SafetensorError, ValueError, TypeError, KeyError) as error:
        raise create_corrupt_file_error(path) from error
    if not is_intact:
        raise create_corrupt_file_error(path)
    return arrays, header


def create_corrupt_file_error(path: Path) -> WordganError:
    return WordganError(
        f"{path} is missing or corrupt. Copy the model directory again, or train a new model."
    )


def _compute_checksum(arrays: Mapping[str, np.ndarray]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum


def _reject_symlink(path: Path) -> None:
    if path.is_symlink():
        raise WordganError(
            f"{path} is a symbolic link, which could lead out of the model directory. Copy its target."
        )

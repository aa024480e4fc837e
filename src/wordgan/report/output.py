"""Output paths of reports and figures, and saving of a figure with its data."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from wordgan.errors import WordganError
from wordgan.io.writers import create_output_file
from wordgan.paths import expand_path
from wordgan.report.rendering import render_image

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIXES = (".html", ".htm")


def validate_output_path(
    out: str | os.PathLike[str], suffixes: tuple[str, ...] = FIGURE_SUFFIXES, *, with_numbers: bool = False
) -> Path:
    """Return the expanded path `out`, or raise `WordganError` if no file can be created there.

    Call it before any long computation. `with_numbers` also checks the .json file beside `out`.
    """
    path = expand_path(out)
    if path.suffix.lower() not in suffixes:
        raise WordganError(f"`out` must end in one of {', '.join(suffixes)}, got {path}.")
    # Unlike the methods of Path, these return False for a name that is too long.
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise WordganError(f"Can't write {path}: there is no directory {path.parent}. Choose another path.")
    for file_path in [path, path.with_suffix(".json")] if with_numbers else [path]:
        if os.path.lexists(file_path):
            raise WordganError(f"Can't write {file_path}: it already exists. Choose another path.")
    return path


def save_figure(figure: Figure, out: str | os.PathLike[str], data: Any) -> None:
    """Write `figure` in the format that the suffix of `out` names, and `data` beside it as .json."""
    path = validate_output_path(out, with_numbers=True)
    image = render_image(figure, path.suffix[1:].lower())
    with (
        create_output_file(path, binary=True) as image_file,
        create_output_file(path.with_suffix(".json")) as data_file,
    ):
        image_file.write(image)
        # A full disk must fail here, before either file has its final name.
        image_file.flush()
        json.dump(_convert_to_json(data), data_file, ensure_ascii=False)


def _convert_to_json(value: Any) -> Any:
    """Return `value` as JSON types, with floats rounded to six digits and None for non-finite ones."""
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    elif is_dataclass(value):
        value = vars(value)
    elif hasattr(value, "_asdict"):
        value = value._asdict()
    elif isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _convert_to_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_convert_to_json(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value

"""The output directory of a reproduction."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from os import PathLike
from typing import Any

from wordgan.errors import WordganError
from wordgan.paths import expand_path
from wordgan.report.html import render_template
from wordgan.report.rendering import render_image
from wordgan.reproduction.exhibits import Cell, Exhibit
from wordgan.storage.files import read_json, write_bytes, write_json


class OutputDirectory:
    """It belongs to one paper and scale, so rerunning replaces only that reproduction's own results."""

    def __init__(self, path: str | PathLike[str], paper: str, scale: str) -> None:
        self.path = expand_path(path)
        self.manifest = {"paper": paper, "scale": scale}
        self.manifest_path = self.path / "reproduction.json"
        self.models_path = self.path / "models"
        self.page_path = self.path / "index.html"

    def validate(self) -> None:
        """Raise `WordganError` unless the directory is new, is empty, or holds this reproduction."""
        if self.manifest_path.is_file():
            if (manifest := read_json(self.manifest_path)) != self.manifest:
                raise WordganError(
                    f"{self.path} holds another reproduction, {manifest}. Choose another `out`."
                )
        elif self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir())):
            raise WordganError(f"`out` must be a new or empty directory, got {self.path}.")

    def create(self) -> None:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WordganError(
                f"Can't create {self.path}: {error.strerror}. Choose another `out`."
            ) from error
        write_json(self.manifest_path, self.manifest)

    def write_results(self, exhibits: Sequence[Exhibit], context: Mapping[str, Any]) -> None:
        """Write the figures, the tables as JSON, and the page, which embeds both."""
        data_urls = {}
        for exhibit in exhibits:
            for name, figure in zip(exhibit.figure_names, exhibit.figures, strict=True):
                image = render_image(figure, "png")
                write_bytes(self.path / name, image)
                data_urls[name] = "data:image/png;base64," + base64.b64encode(image).decode()
        tables = {exhibit.label: asdict(exhibit.table) for exhibit in exhibits if exhibit.table}
        write_json(self.path / "tables.json", tables)
        page_context = {"exhibits": exhibits, "data_urls": data_urls, "format_cell": _format_cell}
        page = render_template("reproduction.html", {**context, **self.manifest, **page_context})
        write_bytes(self.page_path, page.encode(errors="replace"))


def _format_cell(value: Cell) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.{3 if abs(value) < 10 else 4}g}"

"""Rows of an Excel workbook."""

import logging
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from wordgan.errors import WordganError
from wordgan.io.streams import SAMPLE_SIZE, peek_sample, validate_size

logger = logging.getLogger(__name__)

_MIN_DATA_ROWS = 10  # A sheet with fewer rows is treated as notes if another has more.

# openpyxl has no error class of its own for a corrupt file. The XML parsers raise subclasses of SyntaxError.
_PARSE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
)


def read_worksheet(path: Path, sheet: str | None) -> Iterator[list[str]]:
    """Stream the rows of the worksheet `sheet` or, if it is None, of the only worksheet with data."""
    with path.open("rb") as file:
        try:
            uncompressed_size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            validate_size(str(path), uncompressed_size, path.stat().st_size)
            # Its warnings are about styles and extensions that it would not save again.
            with warnings.catch_warnings(action="ignore"):
                workbook = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sample, rows = peek_sample(_iterate_rows(_select_sheet(path, workbook.worksheets, sheet)))
            # A row omits its trailing empty cells.
            width = max(map(len, sample), default=0)
            yield from (row + [""] * (width - len(row)) for row in rows)
        except _PARSE_ERRORS as error:
            raise WordganError(
                f"{path} is corrupt, has a password or is not an xlsx workbook. Save it again as xlsx or CSV."
            ) from error


def _select_sheet(path: Path, sheets: list[Any], requested_name: str | None) -> Any:
    if requested_name is not None:
        for sheet in sheets:
            if sheet.title.strip().casefold() == requested_name.strip().casefold():
                return sheet
        raise WordganError(
            f"{path} has no sheet {requested_name!r}. Set `sheet` to one of: {_format_titles(sheets)}."
        )
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    row_counts = {
        sheet: sum(1 for row in islice(_iterate_rows(sheet), SAMPLE_SIZE) if any(row)) for sheet in visible
    }
    non_empty = [sheet for sheet in visible if row_counts[sheet]]
    candidates = (
        [sheet for sheet in non_empty if row_counts[sheet] >= _MIN_DATA_ROWS] or non_empty or sheets[:1]
    )
    if len(candidates) > 1:
        raise WordganError(
            f"{path} has several sheets: {_format_titles(candidates)}. Select one with `sheet`."
        )
    if len(non_empty) > 1:
        logger.warning(
            f"{path}: reading only the sheet {_format_titles(candidates)}. `sheet` selects another."
        )
    return candidates[0]


def _iterate_rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs store a wrong size, which would truncate the sheet.
    for cells in sheet.iter_rows():
        yield [_format_cell(cell) for cell in cells]


def _format_cell(cell: Any) -> str:
    """Return `cell` as it is displayed. An error such as #N/A is blank."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, str):
        return unescape(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and re.fullmatch("0+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return str(value).removesuffix(" 00:00:00")


def _format_titles(sheets: list[Any]) -> str:
    return ", ".join(repr(sheet.title) for sheet in sheets)

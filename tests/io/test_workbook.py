import zipfile

import openpyxl
import pytest

from wordgan.errors import WordganError
from wordgan.io.records import ReadOptions, RecordReader, read_texts

TEXTS = [f"this is line {n}" for n in range(12)]
DATA = [["id", "review"], *enumerate(TEXTS)]


def save_workbook(directory, **sheets):
    workbook = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        for row in rows:
            sheet.append(list(row))
    workbook.save(directory / "a.xlsx")
    return directory / "a.xlsx"


def test_cells_are_read_as_displayed(tmp_path):
    workbook = openpyxl.Workbook()
    for row, value in enumerate(["text", "007", 7, 12, 1.5, True, "#N/A", "NA", "a_x000D_\nb"], start=3):
        workbook.active.cell(row, 2, value)
    workbook.active["B5"].number_format = "000"
    workbook.save(tmp_path / "a.XLSX")
    reader = RecordReader()
    texts = [record.text for record in reader.read(tmp_path / "a.XLSX")]
    assert texts == ["007", "007", "12", "1.5", "TRUE", "NA", "a b"]
    assert reader.skip_counts == {"blank": 3}


def test_notes_sheet_is_skipped_with_warning(tmp_path, caplog):
    assert list(read_texts(save_workbook(tmp_path, Notes=[["About"], ["From the shop"]], Data=DATA))) == TEXTS
    assert "only the sheet 'Data'" in caplog.text


def test_two_data_sheets_require_sheet_option(tmp_path):
    path = save_workbook(tmp_path, May=DATA[:-1], June=DATA)
    with pytest.raises(WordganError, match=r"'May', 'June'. Select one with `sheet`"):
        list(read_texts(path))
    with pytest.raises(WordganError, match="no sheet 'July'"):
        list(read_texts(path, ReadOptions(sheet="July")))
    assert list(read_texts(path, ReadOptions(sheet="june"))) == TEXTS


@pytest.mark.parametrize(
    ("size", "message"), [(10, "not an xlsx workbook"), (5_000_000, "decompresses to over")]
)
def test_other_zip_archive_raises(tmp_path, size, message):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part.xml", "a" * size)
    with pytest.raises(WordganError, match=message):
        list(read_texts(tmp_path / "a.xlsx"))

"""Excel workbooks: the one sheet that has a text column, or a sheet for each split."""

import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from docgauge.datasets.options import Reading
from docgauge.datasets.readers import Reader
from docgauge.datasets.readers.columns import HEADER_WITHIN, find_header, no_header
from docgauge.datasets.readers.documents import Documents, split_in
from docgauge.datasets.readers.rows import from_cells
from docgauge.datasets.sources.files import File, open_zip
from docgauge.errors import InputError, unknown

# The second is that of the older .xls, which gets a message of its own.
_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DAMAGE = (KeyError, IndexError, OSError, SyntaxError, TypeError, ValueError, zipfile.BadZipFile, zlib.error)
_CALCULATION = re.compile(r"=[-+(\s]*([\w.]+[(\[!]|\$?[A-Z]{1,3}\$?[0-9]+\b|['\"]|$)")

Sheet = list[list[str]]


def read(file: File, reading: Reading) -> Iterator[Documents]:
    notes: list[str] = []
    sheets = _sheets(file, reading, notes)
    headers = {
        name: -1 if reading.columns else find_header(rows[:HEADER_WITHIN], reading) for name, rows in sheets.items()
    }
    tables = {name: at for name, at in headers.items() if at is not None}
    if not tables:
        raise no_header(file.where, next(row for rows in sheets.values() for row in rows if any(row)), reading)
    if len(tables) > 1 and not all(map(split_in, tables)):
        raise InputError(
            f"{file.where}: the sheets {', '.join(map(repr, tables))} could each hold the data. Name one with --sheet."
        )
    notes += [
        f"The sheet {name!r} was not read, because it has no text column." for name in sheets if name not in tables
    ]
    for name, at in tables.items():
        rows, first = sheets[name], reading.skip_rows + at + 1
        if at > 0 and any(map(any, rows[:at])):
            notes.append(f"The header of {file.name} is in row {first}. The rows above it were skipped.")
        body, where = enumerate(rows[at + 1 :], first + 1), f"{file.where}, sheet {name!r}, row"
        for documents in from_cells(reading.columns or rows[at], max(1, first), body, reading, where, notes):
            yield documents.assigned(split_in(name) if len(tables) > 1 else None)


def _sheets(file: File, reading: Reading, notes: list[str]) -> dict[str, Sheet]:
    """The sheets that hold anything, or the one that was asked for."""
    import openpyxl

    if file.read(4) != _MAGIC[0] or "xl/workbook.xml" not in open_zip(file).namelist():
        raise InputError(f"{file.where} is not an xlsx workbook. Save it as xlsx or CSV, or unpack it if it is a zip.")
    content = file.read()
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
            results = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            wanted = [sheet.title for sheet in book.worksheets if reading.sheet in (None, sheet.title)]
            sheets = {name: _cells(book[name], results[name], reading.skip_rows, notes) for name in wanted}
    except _DAMAGE as error:
        raise InputError(f"Cannot read {file.where}: it is damaged ({error}).") from None
    if reading.sheet is not None and not sheets:
        raise InputError(f"{file.where}: {unknown('sheet', reading.sheet, book.sheetnames)}")
    if not (sheets := {name: rows for name, rows in sheets.items() if any(map(any, rows))}):
        raise InputError(f"{file.where} is empty.")
    return sheets


def _cells(sheet: Any, results: Any, skipped: int, notes: list[str]) -> Sheet:
    """`results` is the same sheet with the stored result of each formula."""
    rows: Sheet = []
    formulas = []
    for row in _rows(sheet, skipped):
        formulas += [(len(rows), column) for column, cell in enumerate(row) if cell.data_type == "f"]
        rows.append([_shown(cell) for cell in row])
    stored = list(_rows(results, skipped)) if formulas else []
    as_text = []
    for row, column in formulas:
        if _is_text(rows[row][column], stored[row][column]):
            as_text.append(rows[row][column])
        else:
            rows[row][column] = _shown(stored[row][column])
    if calls := [text for text in as_text if _CALCULATION.match(text)]:
        notes.append(
            f"{len(calls):,} formulas, such as {calls[0][:40]!r}, have no stored result and were read as text. "
            "To compute them, open the workbook in a spreadsheet program and save it."
        )
    return rows


def _rows(sheet: Any, skipped: int) -> Iterator[Any]:
    sheet.reset_dimensions()  # Some writers declare a smaller range than they fill, and the rest would be lost.
    return islice(sheet.iter_rows(), skipped, None)


def _is_text(formula: str, result: Any) -> bool:
    """Writers store any text that starts with = as a formula. Its result is then absent, 0 or an error."""
    if result.value is None:
        return bool(result.data_type != "str")
    failed = result.value in ("#NAME?", "#VALUE!", "#NULL!") or result.value == 0
    return failed and not _CALCULATION.match(formula) and bool(re.search(r"[^\W\d]{2}", formula))


def _shown(cell: Any) -> str:
    """As Excel shows it: the labels 01 and 1.0 are the number 1 in two formats."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return re.sub(r"_x(00[01][0-9A-F])_", lambda escape: chr(int(escape[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and (digits := re.fullmatch(r"0+(?:\.(0+))?", cell.number_format or "")):
        shown = f"{value:0{len(digits[0])}.{len(digits[1] or '')}f}"
        # Rounding would merge labels.
        return shown if float(shown) == value else str(value)
    if cell.data_type == "f":
        return "="  # An array formula, which always has a result.
    return str(value).removesuffix(" 00:00:00")


READER = Reader(File, lambda file, reading: file.read(4) in _MAGIC, read)

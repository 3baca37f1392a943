"""Excel workbooks, read as the text that their cells show."""

import io
import re
import warnings
import zipfile
from collections.abc import Set
from dataclasses import replace
from datetime import datetime, time
from decimal import Decimal
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from goldengit.formats.tables import find_header
from goldengit.formats.tables.rows import MAX_BYTES, Table
from goldengit.model.errors import BadFile, BadInput, Fix
from goldengit.model.words import some

MAX_ROWS = 1_048_576
MAX_PACKING = 200

_DECORATION = re.compile(r'\[\$([^\]-]*)[^\]]*\]|"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]')
_NUMBER_FORMAT = re.compile(r"([^0#?]*)([#,]*[0,]+)(?:\.(0+))?([^0#?,.]*)").fullmatch


class _Broken(str):
    """What a cell shows that holds no value."""

    cause: str
    fix: str


def read(source: bytes, name: str, known: Set[str], part: str | None) -> Table:
    sheets = read_sheets(source, name, part)
    fitting = [title for title, lines in sheets.items() if _has_header(lines, known)] or list(sheets)
    if len(fitting) > 1:
        raise BadInput(f"{name} has several sheets: {some(fitting)}", Fix("choose one", "--part SHEET"))
    lines = sheets[fitting[0]] if fitting else []
    table = find_header.table_of(lines, name, known)
    broken = [
        BadFile(name, number, cell.cause, cell.fix)
        for number, cells in lines
        for cell in cells
        if isinstance(cell, _Broken) and number not in table.skipped
    ]
    bad = {fault.line for fault in broken}
    rows, part = [row for row in table.rows if row.line not in bad], fitting[0] if len(sheets) > 1 else ""
    return replace(table, rows=rows, part=part, faults=[*table.faults, *broken])


def read_sheets(source: bytes, name: str, part: str | None = None) -> dict[str, list[find_header.Line]]:
    """The visible sheets that hold anything, or the one named."""
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and such, which we skip.
            refuse_bomb(source, name)
            return _sheets(source, name, part)
    except (BadInput, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise.
        raise BadInput(f"{name} is not a readable workbook: {error}", "save it again as .xlsx") from None


def refuse_bomb(source: bytes, name: str) -> None:
    """Office files are zip archives, and their libraries unpack whatever they are given."""
    with zipfile.ZipFile(io.BytesIO(source)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > min(MAX_BYTES, max(10_000_000, MAX_PACKING * len(source))):
        raise BadInput(f"{name} unpacks to {size // 10**6:,} MB, which is too much", "save it as text or CSV")


def _has_header(lines: list[find_header.Line], known: Set[str]) -> bool:
    index = find_header.header_of(lines, known)
    return index is not None and find_header.names_in(lines[index][1], known) > 0


def _sheets(source: bytes, name: str, part: str | None) -> dict[str, list[find_header.Line]]:
    book = openpyxl.load_workbook(io.BytesIO(source), read_only=True)
    if part is not None and part not in book.sheetnames:
        raise BadInput(f"{name} has no sheet `{part}`", f"it has {some(book.sheetnames)}")
    sheets = {}
    for sheet in book.worksheets:
        if sheet.title == part or (part is None and sheet.sheet_state == "visible"):
            rows = results = _rows(sheet, name)
            if any(cell.data_type == "f" for cells in rows.values() for cell in cells):
                computed = openpyxl.load_workbook(io.BytesIO(source), read_only=True, data_only=True)
                results = _rows(computed[sheet.title], name)
            lines = [(number, list(map(_text, cells, results[number]))) for number, cells in rows.items()]
            sheets[sheet.title] = [(number, _trimmed(cells)) for number, cells in lines if any(cells)]
    return {title: lines for title, lines in sheets.items() if lines}


def _rows(sheet: Any, name: str) -> dict[int, Any]:
    sheet.reset_dimensions()  # Some programs state a wrong size, and the rest would be cut off.
    rows, cells_read = {}, 0
    for number, cells in enumerate(sheet.rows, 1):
        cells_read += len(cells)
        if number > MAX_ROWS or cells_read > 20 * MAX_ROWS:
            raise BadFile(name, number, "the sheet is too large", "delete its unused rows and columns")
        if cells:
            rows[number] = cells
    return rows


def _text(cell: Any, result: Any) -> str:
    """`result` is the same cell with the saved result in place of a formula."""
    if cell.data_type == "f" and result.data_type != "str" and result.value in (None, "#NAME?"):
        broken = _Broken(cell.value if isinstance(cell.value, str) else "=")
        broken.cause = f"{cell.coordinate} is a formula without a result"
        broken.fix = "format it as Text, or open and save the workbook"
    elif result.data_type == "e":
        broken = _Broken(result.value)
        broken.cause = f"{cell.coordinate} holds the error {result.value}"
        broken.fix = "correct or empty the cell; if that text is meant, format it as Text"
    else:
        return _shown(result).strip()
    return broken


def _trimmed(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return unescape(text)
        case bool(flag):
            return str(flag).upper()
        case int(number) | float(number):
            return _number(
                Decimal(f"{number:.15g}" if isinstance(number, float) else number), cell.number_format
            )
        case datetime() as moment:
            return str(moment.date() if moment.time() == time() else moment)
        case time() as moment:
            return moment.isoformat("auto" if moment.second else "minutes")
        case other:
            return str(other)


def _number(number: Decimal, number_format: str) -> str:
    """`12.50`, `00420`, `70%` or `$1,840.00`, as the cell shows it, but with every digit that it holds."""
    plain = _DECORATION.sub(lambda found: found[1] or found[2] or found[3] or "", number_format.split(";")[0])
    if not (parts := _NUMBER_FORMAT(plain)):
        return f"{number:f}"
    before, whole, decimals, after = parts.groups("")
    number = (number * 100 if "%" in before + after else number).normalize()
    places = max(len(decimals), len(f"{number:f}".partition(".")[2]))
    width = whole.count("0") + (places and places + 1)
    digits = f"{abs(number):0{width}{',' if ',' in whole else ''}.{places}f}"
    return f"{'-' if number < 0 else ''}{before}{digits}{after}"

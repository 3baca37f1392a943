"""Writing a grid whose every cell reads back as the value it was, and is never run as a formula.

A value that a bare cell cannot hold is spelled as JSON: a list, a number as the input, and text that is
empty, padded or starts like a formula. Only a table that goldengit exported is read that way.
"""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from goldengit.model.errors import BadInput
from goldengit.model.items.assignments import JSON

Grid = Sequence[Sequence[str]]
"""The header, and then the rows."""

MAX_CELL = 32_767

looks_like_formula = re.compile(r"(?!-\d+(?:\.\d+)?\Z)\s*[-+=@＝＋－＠]").match

# Workbook libraries take `_x000D_` for an escape, and text within `<r>` for markup.
_LIKE_AN_ESCAPE = re.compile(r"x(?=[0-9A-Fa-f]{4}_)")
_FRAGILE = re.compile(
    rf'\A(?:\Z|\s|<r>|".*"\Z)|\s\Z|[\x00-\x08\x0b-\x1f]|{_LIKE_AN_ESCAPE.pattern}', re.DOTALL
)
_NOT_JSON: Any = object()


def to_cell(field: str, value: Any, typed: bool = False) -> str:
    """`typed` says that the file marks cells as text, as a workbook does and CSV cannot."""
    if isinstance(value, str) and not (
        _FRAGILE.search(value)
        or (not typed and looks_like_formula(value))
        or (field == "input" and _decoded(value) is not _NOT_JSON)
    ):
        return value
    return _LIKE_AN_ESCAPE.sub(r"\\u0078", json.dumps(value, ensure_ascii=False))


def for_reading(text: str, typed: bool = False) -> str:
    """A cell that people read and no import takes back, so it need keep only its words."""
    text = re.sub(r"\r\n?", "\n", text.strip())
    if _LIKE_AN_ESCAPE.search(text):
        return to_cell("", text, typed)
    return f"'{text}" if text.startswith("<r>") or (not typed and looks_like_formula(text)) else text


def from_cell(field: str, cell: str) -> Any:
    """Undo `to_cell` for text and inputs. Quotes that a person added around plain text stay."""
    if field != "input" and not cell.startswith('"'):
        return cell
    value = _decoded(cell)
    if value is _NOT_JSON or (isinstance(value, str) and to_cell(field, value) == value):
        return cell
    return value


def _decoded(text: str) -> Any:
    if text[:1] in '"[{-0123456789tfn':
        with suppress(ValueError, RecursionError):
            return JSON.decode(text)
    return _NOT_JSON


def as_csv(grid: Grid) -> bytes:
    """With a byte-order mark, without which Excel misreads all but ASCII."""
    text = io.StringIO()
    csv.writer(text).writerows(grid)
    return text.getvalue().encode("utf-8-sig")


def as_xlsx(grid: Grid, choices: Mapping[str, Sequence[str]] = {}) -> bytes:
    """`choices` gives a column, by its name, a drop-down of these words. CSV has no such thing."""
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("items")
        # Whole columns are text, so that `007` typed into an empty cell stays `007`.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        for index, column in enumerate(zip(*grid[:100], strict=True)):
            sheet.set_column(index, index, min(60, max(10, *map(len, column)) + 2), text)
        sheet.set_row(0, None, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 1)
        for name, words in choices.items():
            # It offers and does not insist, since the reader takes other spellings too.
            drop_down = {"validate": "list", "source": list(words), "show_error": False}
            index = grid[0].index(name)
            sheet.data_validation(1, index, max(1, len(grid) - 1), index, drop_down)
        for number, cells in enumerate(grid):
            for index, cell in enumerate(cells):
                if len(cell) > MAX_CELL:
                    cause = f"{cells[0]}: `{grid[0][index]}` is over a cell's {MAX_CELL:,} characters"
                    raise BadInput(cause, "export CSV or JSONL")
                if cell:
                    sheet.write_string(number, index, cell)
    return file.getvalue()

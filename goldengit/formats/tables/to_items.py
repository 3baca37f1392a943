"""From a table, plain or another tool's, to the fields of items."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from goldengit.formats import datasets
from goldengit.formats.datasets import chats
from goldengit.formats.tables import columns, dates, printed_lists, respelling
from goldengit.formats.tables.checksums import COLUMN, Checksums
from goldengit.formats.tables.rows import Row, Table, find_columns, fold, lookup, noting_fault, refuse_rows
from goldengit.formats.tables.writer import from_cell
from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.assignments import from_text
from goldengit.model.items.by_input import loose_key
from goldengit.model.items.fields import DATE_FIELDS, FIELDS, PATTERN_FIELDS, shape
from goldengit.model.items.item import as_text, file_safe_id
from goldengit.model.words import some

KNOWN_COLUMNS = (*columns.FIELD_BY_NAME, *datasets.COLUMNS)

_FINGERPRINT = re.compile(r"[0-9a-f]{16}-[0-9a-f]{16}").fullmatch

_SHEET_ERROR = re.compile(
    r"#(?:N/A|NAME\?|(?:REF|VALUE|DIV/0|NUM|NULL|SPILL|CALC|ERROR)!)|Err:5\d\d"
).fullmatch

_TEXTS = {name for name in FIELDS if shape(name) in ("string", "any") and name not in DATE_FIELDS}

FROM_EXPORT = ("fingerprint", COLUMN)
"""The cells of a row that are no fields: they say what the row was when goldengit exported it."""


@dataclass(frozen=True)
class MappedTable:
    table: Table
    """Its rows hold fields, not yet checked against the schema, and any cells of `FROM_EXPORT`."""
    mapping: Mapping[str, str]
    """The column that each field, or key of one such as `metadata.team`, was read from."""
    tool: str
    """Whose format the file is in; empty for a plain table."""
    is_ours: bool
    """Whether goldengit exported it, so that padding and quotes are part of the values."""
    respelled: Sequence[int] = ()
    """The lines in which a number or a date is read as it was exported, and not as a spreadsheet saved it."""
    is_one_page: bool = False
    """Whether the file says that its list has more rows elsewhere."""
    like_risk: Sequence[str] = ()
    """The columns that went to metadata, though their values would fit `risk`."""


def map_columns(table: Table, mapped: Mapping[str, str], tool: str = "") -> MappedTable:
    """`mapped` gives the column, or the dotted path, that the user named for a field."""
    if not table.rows:
        refuse_rows(table.faults)
        raise BadInput(f"{table.name} has no rows")
    if {"agreed", "criteria", "fingerprint"} <= set(table.columns):
        fix = Fix("apply its verdicts", "goldengit review --from FILE")
        raise BadInput(f"{table.name} is a review sheet", fix)
    paths = find_columns(table, mapped, FIELDS)
    rest = _set_aside(table, paths)
    if tool and not (rest := datasets.READERS[tool].flatten(rest)).rows:
        refuse_rows(rest.faults)
        raise BadInput(f"no row of {table.name} gives an item. {'. '.join(rest.remarks)}")
    exported = _as_exported(rest)
    rest, is_ours = exported or rest, exported is not None
    fields = columns.choose(rest, mapped)
    added_by_export = (*FROM_EXPORT, "version") if is_ours else ()
    field_of = {c: fields.get(c, f"metadata.{c}") for c in rest.columns if c not in added_by_export}
    mapping = {**{field: column for column, field in field_of.items()}, **mapped}
    if not mapping.keys() & {"input", "turns"} and not any(name.startswith("input.") for name in mapping):
        refuse_rows(rest.faults)
        advice = f"name one of its columns, {some(table.columns, 30)}"
        if table.is_grid and len(table.columns) == 1:
            advice = f"if it has no header, put a line that says `input` on top; or {advice}"
        raise BadInput(f"{table.name} has no column for the input", Fix(advice, "--map input=COLUMN"))
    rows, faults, respelled = [], list(rest.faults), []
    values = [
        {field_of[column]: value for column, value in row.cells.items() if column in field_of}
        | dict(row.mapped or {})
        for row in rest.rows
    ]
    remarks = {text: list(lines) for text, lines in rest.remarks.items()}
    if is_page := _is_one_page(table):
        remarks["This is only one page of a longer list"] = [table.rows[0].line]
    is_grid = table.is_grid and not tool  # Another tool has its own way to spell values in cells.
    days = {name: dates.settled(given.get(name) for given in values) for name in DATE_FIELDS}
    for row, given in zip(rest.rows, values, strict=True):
        with noting_fault(faults, table.name, row.line):
            sums = row.cells.get(COLUMN)
            if isinstance(sums, Checksums) and is_grid:
                restored = {name: respelling.restored(name, cell, sums) for name, cell in given.items()}
                if any(loose_key(restored[name]) != loose_key(given[name]) for name in given.keys() & _TEXTS):
                    respelled.append(row.line)
                given = restored
            given |= {name: day for name in days if (day := days[name].get(str(given.get(name))))}
            if table.is_csv and (sums or not is_ours):
                _refuse_sheet_errors(given, mapping, sums)
            cells = _fields(given, is_ours, is_grid)
            for remark in () if is_ours else chats.separate(cells):
                remarks.setdefault(remark, []).append(row.line)
            if isinstance(sums, Checksums):
                cells[COLUMN] = sums
            if is_ours and "fingerprint" in row.cells:
                cells["fingerprint"] = row.cells["fingerprint"]
            rows.append(Row(row.line, cells))
    _refuse_ungraded_sources(table.name, rows, mapping)
    read = replace(table, rows=rows, faults=faults, remarks=remarks)
    return MappedTable(read, mapping, tool, is_ours, respelled, is_page, columns.like_risk(rest))


def _refuse_ungraded_sources(name: str, rows: Sequence[Row], mapping: Mapping[str, str]) -> None:
    """A column of plain names is one mistake, and not one in each row."""
    given = [row.cells["relevant_sources"] for row in rows if "relevant_sources" in row.cells]
    if given and "relevant_sources" in mapping and not any(isinstance(each, dict) for each in given):
        column = mapping["relevant_sources"]
        cause = f"{name}: `relevant_sources` needs a grade for each source, and `{column}` has none"
        advice = "write each cell like {returns: 3, refunds: 1}, or read plain names as `expected_sources`"
        raise BadInput(cause, Fix(advice, f'--map "expected_sources={column}"'))


def _is_one_page(table: Table) -> bool:
    """An API says so beside the rows, or under a key such as `meta`."""
    beside = (table.around, *map(table.around.get, ("meta", "pagination")))
    said = {fold(key): value for each in beside if isinstance(each, Mapping) for key, value in each.items()}
    if isinstance(total := said.get("totalitems"), int):
        return total > len(table.rows) + len(table.faults)
    pages = said.get("totalpages")
    return (isinstance(pages, int) and pages > 1) or any(map(said.get, ("hasmore", "nextcursor")))


def _refuse_sheet_errors(given: Mapping[str, Any], mapping: Mapping[str, str], sums: Any) -> None:
    """CSV keeps a spreadsheet's error as text, which would become an item's input or answer."""
    for name, cell in given.items():
        is_error = isinstance(cell, str) and _SHEET_ERROR(cell) and not name.startswith("metadata")
        if is_error and not (isinstance(sums, Checksums) and sums.holds(name, given)):
            fix = "correct or empty the cell; if that text is meant, put it in a Text cell of a workbook"
            raise BadInput(f"`{mapping[name]}` holds the spreadsheet error {cell}", fix)


def _as_exported(table: Table) -> Table | None:
    """A table that goldengit exported, with its own columns under their names and the checksums read."""
    own = {*FROM_EXPORT, "version"} - set(table.columns)
    names = {column: fold(column) if fold(column) in own else column for column in table.columns}
    rows, is_ours = [], False
    for row in table.rows:
        cells = {names.get(column, column): value for column, value in row.cells.items()}
        keys = (COLUMN,) if COLUMN in cells else ("metadata", COLUMN)  # Another tool's format has them there.
        if found := Checksums.read(lookup(cells, keys)):
            cells = {**_pruned(cells, keys), COLUMN: found}
        is_ours = is_ours or bool(found or _FINGERPRINT(str(cells.get("fingerprint"))))
        rows.append(replace(row, cells=cells))
    return replace(table, rows=rows, columns=list(names.values())) if is_ours else None


def _set_aside(table: Table, paths: Mapping[str, tuple[str, ...]]) -> Table:
    """The table with the values at these paths taken out of its cells, and kept as `mapped`."""
    if not paths:
        return table
    rows = []
    for row in table.rows:
        found = {
            field: value for field, keys in paths.items() if (value := lookup(row.cells, keys)) is not None
        }
        rows.append(Row(row.line, reduce(_pruned, paths.values(), row.cells), found))
    return replace(
        table, rows=rows, columns=[name for name in table.columns if (name,) not in paths.values()]
    )


def _pruned(value: Any, keys: tuple[str, ...]) -> Any:
    if not isinstance(value, Mapping) or keys[0] not in value:
        return value
    rest = dict(value)
    if len(keys) > 1 and (inner := _pruned(value[keys[0]], keys[1:])) != {}:
        rest[keys[0]] = inner
    else:
        del rest[keys[0]]
    return rest


def _fields(given: Mapping[str, Any], is_ours: bool, is_grid: bool) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    inner = []
    for name, value in given.items():
        field, dot, key = name.partition(".")
        if dot:
            inner.append((field, key, value))
        elif field == "input" and (is_ours or value is not None):
            fields[field] = from_cell(field, value) if is_ours and is_grid else value
        elif isinstance(value, str) and not is_ours and (entries := _printed_list(field, value)):
            fields[field] = entries
        elif isinstance(value, str):
            if value.strip():
                fields[field] = from_text(field, from_cell(field, value) if is_ours and is_grid else value)
        elif value is not None:
            fields[field] = value
    if not isinstance(fields.get("metadata", {}), dict):
        fields["metadata"] = {"metadata": fields["metadata"]}
    for field, key, value in inner:
        around = fields.get(field, {})
        if not isinstance(around, dict) or around.get(key, value) != value:
            fix = Fix("give the column another name", f"--map metadata.other={key}")
            raise BadInput(f"two columns give `{field}.{key}`", fix)
        fields[field] = {**around, key: value}
    return _reshaped(fields)


def _printed_list(field: str, cell: str) -> list[str] | None:
    if shape(field) != "array" or field in PATTERN_FIELDS:
        return None
    return printed_lists.entries(cell.strip(), may_be_numbers=field == "expected_sources")


def _reshaped(fields: dict[str, Any]) -> dict[str, Any]:
    """The shapes that other datasets give to ids, conversations and structured answers."""
    if "id" in fields:
        foreign = as_text(fields["id"]).strip()
        fields["id"] = file_safe_id(foreign)
        if fields["id"] != foreign:
            fields["metadata"] = {**fields.get("metadata", {}), "original_id": foreign}
    if fields.get("status", "draft") not in FIELDS["status"]["enum"]:  # A word of the team's own.
        fields["metadata"] = {**fields.get("metadata", {}), "status": fields.pop("status")}
    turns, reference = fields.get("turns"), fields.get("reference")
    if isinstance(turns, list):
        turns = fields["turns"] = [{"input": turn} if isinstance(turn, str) else turn for turn in turns]
        if isinstance(reference, list) and len(reference) == len(turns):
            fields["turns"] = [
                {**turn, "reference": answer} if answer and isinstance(turn, dict) else turn
                for turn, answer in zip(turns, fields.pop("reference"), strict=True)
            ]
    if isinstance(reference, dict) and "expected" not in fields:
        fields["expected"] = fields.pop("reference")
    elif isinstance(fields.get("reference"), list):
        if len(fields["reference"]) != 1:
            fix = Fix("map it to metadata, or to the answers that pass", "--map must_include_any=COLUMN")
            raise BadInput("the reference is a list, but must be one text", fix)
        [fields["reference"]] = fields["reference"]
    return fields

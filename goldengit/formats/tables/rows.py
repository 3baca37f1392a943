"""What every reader returns, and how columns are found in it."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from goldengit.model.errors import BadFile, BadInput, Fix, raise_all
from goldengit.model.words import count, did_you_mean, some

MAX_BYTES = 500_000_000

Keys = tuple[str, ...]

_WORD = re.compile(r"[^\W_]+").findall


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, Any]
    """By column. A grid's cells are text without padding, and its empty cells are absent."""
    mapped: Mapping[str, Any] | None = None
    """The values that the user named for fields, set aside while a tool's row is reshaped."""


@dataclass(frozen=True)
class Table:
    name: str
    columns: Sequence[str]
    rows: Sequence[Row]
    is_grid: bool = False
    """Whether it is CSV or a sheet, where a list or a mapping can only be spelled as text."""
    is_csv: bool = False
    """Whether it is a grid that does not say which cells are text."""
    part: str = ""
    """The sheet or key that held the rows, where the file has several."""
    around: Mapping[str, Any] = field(default_factory=dict)
    """The keys beside the list of rows in a JSON or YAML document."""
    skipped: Sequence[int] = ()
    """The lines that were taken for titles, comments or a repeated header."""
    faults: Sequence[BadFile] = ()
    """The rows that could not be read."""
    folder: Path | None = None
    """Where the files lie that the rows name. None for a stream."""
    files: Mapping[str, Path] = field(default_factory=dict)
    """The attachments that lie elsewhere in that folder than their `files/` path says."""
    remarks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """What of another tool's file is not carried over as it was, with the lines."""


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A column's name without case, spacing or punctuation: `Expected response ` is `expectedresponse`."""
    return "".join(_WORD(name)).casefold() or name.strip()


def find_columns(table: Table, mapping: Mapping[str, str], fields: Collection[str]) -> dict[str, Keys]:
    """The keys that lead to each mapped field: a column in any spelling, or a dotted path into one."""
    for name in mapping:
        if name.partition(".")[0] not in fields:
            hint = did_you_mean(name, fields) or Fix("put the field first", "--map FIELD=COLUMN")
            raise BadInput(f"there is no field `{name}` to map", hint)
    return {name: _find_column(table, path) for name, path in mapping.items()}


def _find_column(table: Table, path: str) -> Keys:
    steps, has_column = path.strip().split("."), False
    for length in range(len(steps), 0, -1):
        name = ".".join(steps[:length])
        matches = [name] if name in table.columns else [c for c in table.columns if fold(c) == fold(name)]
        if len(matches) > 1:
            raise BadInput(f"`{name}` could be any of {some(matches)} in {table.name}", "spell it exactly")
        for column in matches:
            has_column = True
            if length == len(steps):
                return (column,)
            for row in table.rows:
                for keys in _ways(row.cells.get(column), steps[length:]):
                    return (column, *keys)
    if has_column:
        raise BadInput(f"no row of {table.name} has a value at `{path}`")
    hint = did_you_mean(path, table.columns, f"its columns are {some(table.columns, 30)}")
    raise BadInput(f"{table.name} has no column `{path}`", hint)


def _ways(value: Any, steps: Sequence[str]) -> Iterator[Keys]:
    """The keys by which a dotted path leads to a value. A key may hold dots itself, as `input.value` does."""
    if value is None:
        return
    if not steps:
        yield ()
    for length in range(len(steps), 0, -1):
        key = ".".join(steps[:length])
        yield from ((key, *rest) for rest in _ways(lookup(value, [key]), steps[length:]))


def lookup(value: Any, keys: Iterable[str]) -> Any:
    """What the keys lead to, or None. A number picks from a list."""
    for key in keys:
        if isinstance(value, list):
            value = value[int(key)] if key.isdecimal() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value


@contextmanager
def noting_fault(faults: list[BadFile], name: str, line: int) -> Iterator[None]:
    """Add an error in the block to `faults`, so that one message can name every bad row."""
    try:
        yield
    except BadInput as error:
        faults.append(BadFile(name, line, error.message, error.fix))


def refuse_rows(faults: Sequence[BadFile]) -> None:
    """Raise one error that names every bad row."""
    in_order = sorted(faults, key=lambda fault: fault.line)
    raise_all(in_order, f"{count(len(faults), 'row')} cannot be used", most=None)

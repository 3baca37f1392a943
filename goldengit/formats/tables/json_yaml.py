"""JSON, JSONL and YAML: a list of rows, such a list under one key, or rows one after another."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import replace
from functools import partial
from typing import Any

from goldengit.formats.tables import yaml_aliases
from goldengit.formats.tables.rows import Row, Table, fold
from goldengit.model.errors import BadFile, BadInput, Fix
from goldengit.model.items.assignments import JSON
from goldengit.model.words import some

MAX_FAULTS = 1_000
"""The decoder counts lines from the top for each fault, so a file full of them would take minutes."""

_BETWEEN = re.compile(r"[\s,:\ufeff]*")
_NEXT_ROW = re.compile(r"\n(?=\{)|\Z")


def read_json(text: str, name: str, known: Set[str], part: str | None) -> Table:
    text = text if "\n" in text else text.replace("\r", "\n")
    values, faults, position = [], [], 0
    line_at = partial(bisect_right, [0, *(found.end() for found in re.finditer("\n", text))])
    while (position := _skip(text, position)) < len(text):
        try:
            value, end = JSON.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            fault, end = _fault(error, text, position, name, line_at)
            faults.append(fault)
            if len(faults) == MAX_FAULTS:
                faults.append(BadFile(name, fault.line, "the rest of the file was not read"))
                break
        else:
            values.append((position, line_at(position), value))
        position = end
    if len(values) != 1 or faults:
        table = _table(name, [(line, value) for _, line, value in values])
        return replace(table, faults=[*faults, *table.faults])
    [(start, _, document)] = values
    key = _key_of_rows(document, name, known, part)
    if key is None and not isinstance(document, list):
        return _table(name, [values[0][1:]])
    if key is not None:
        start = list(_entries(text, start))[2 * list(document).index(key) + 1]
    return _listed(name, document, key, map(line_at, _entries(text, start)))


def read_yaml(text: str, name: str, known: Set[str], part: str | None) -> Table:
    document, spans = yaml_aliases.read(text, name)
    key = _key_of_rows(document, name, known, part)
    if key is None and not isinstance(document, list):
        return _table(name, [] if document is None else [(1, document)])
    above = () if key is None else (key,)
    rows = range(len(document if key is None else document[key]))
    # The rows of an alias are written elsewhere.
    lines = (span.line if (span := spans.get((*above, n)) or spans.get(above)) else 1 for n in rows)
    return _listed(name, document, key, lines)


def _key_of_rows(document: Any, name: str, known: Set[str], part: str | None) -> str | None:
    """The key that holds the list of rows; None if the document is that list, or is one row."""
    if not isinstance(document, dict):
        return None
    lists = [key for key, value in document.items() if isinstance(value, list) and fold(key) not in known]
    if part is not None:
        if not isinstance(document.get(part), list):
            raise BadInput(f"{name} has no list under `{part}`", f"it has {some(lists) or 'none'}")
        return part
    if document.get("cases") == []:
        return "cases"
    lists = [key for key in lists if any(isinstance(row, dict) for row in document[key])]
    fitting = [key for key in lists if any(isinstance(r, dict) and _fits(r, known) for r in document[key])]
    lists = fitting or ([] if _fits(document, known) else lists)
    if len(lists) > 1:
        raise BadInput(f"{name} has rows under several keys: {some(lists)}", Fix("choose one", "--part KEY"))
    return lists[0] if lists else None


def _fits(row: dict[str, Any], known: Set[str]) -> bool:
    return any(fold(key) in known for key in row)


def _listed(name: str, document: Any, key: str | None, lines: Iterable[int]) -> Table:
    if key is None:
        if all(isinstance(each, str) for each in document):
            document = [{"input": each} for each in document]
        return _table(name, zip(lines, document, strict=True))
    around = {other: value for other, value in document.items() if other != key}
    return replace(_table(name, zip(lines, document[key], strict=True)), part=key, around=around)


def _table(name: str, values: Iterable[tuple[int, Any]]) -> Table:
    rows, faults, columns = [], [], Counter[str]()
    for line, value in values:
        if isinstance(value, dict):
            rows.append(Row(line, value))
            columns.update(value.keys())
        else:
            faults.append(BadFile(name, line, "not a row", 'a row has named values, as in {"input": "Hi"}'))
    return Table(name, list(columns), rows, faults=faults)


def _fault(
    error: Exception, text: str, start: int, name: str, line_at: Callable[[int], int]
) -> tuple[BadFile, int]:
    """What is wrong with the value at `start`, and where the next row of a JSONL file begins."""
    found = _NEXT_ROW.search(text, start)
    end = found.end() if found and text[start] == "{" else len(text)
    if isinstance(error, json.JSONDecodeError):
        # A row that was cut short fails only where the next one begins.
        at = min(error.pos, start + len(text[start:end].rstrip()))
        return BadFile(name, line_at(at), f"not valid JSON: {error.msg.removesuffix(' at')}"), end
    if isinstance(error, RecursionError):
        return BadFile(name, line_at(start), "nested too deep", "flatten the value"), end
    return BadFile(name, line_at(_innermost_fault(text, start)), str(error)), end


def _innermost_fault(text: str, start: int) -> int:
    """Where the innermost value starts that holds a NaN or a repeated key: the decoder does not say."""
    for _ in range(3):
        if text[start] not in "[{":
            break
        position = start
        try:
            for position in _entries(text, start):  # noqa: B007
                pass
        except ValueError:
            start = position
        else:
            break
    return start


def _entries(text: str, start: int) -> Iterator[int]:
    """Where each entry of the list at `start` begins; for an object, each key and each value."""
    position = start + 1
    while text[position := _skip(text, position)] not in "]}":
        yield position
        position = JSON.raw_decode(text, position)[1]


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position

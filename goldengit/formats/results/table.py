"""A plain table: rows of `{id, verdict}` or `{id, output, ...}`, under their usual names or mapped ones."""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from goldengit.formats.messages import ending
from goldengit.formats.results.numbers import measures_in
from goldengit.formats.results.saved import Saved, parse_verdict
from goldengit.formats.tables.columns import USUAL_NAMES
from goldengit.formats.tables.rows import Table, find_columns, fold, lookup, noting_fault, refuse_rows
from goldengit.model.errors import BadFile, BadInput, Fix
from goldengit.model.items.item import as_text
from goldengit.model.score import Verdict
from goldengit.model.words import nearest, shorten, some

COLUMNS: dict[str, tuple[str, ...]] = {
    "id": USUAL_NAMES["id"],
    "input": USUAL_NAMES["input"],
    "verdict": ("result", "outcome", "pass", "passed", "pass/fail", "success", "correct", "is_correct"),
    "output": ("outputs", "replies", "response", "actual_output", "actual_response", "completion"),
    "tool_calls": ("tools_called",),
    "error": ("error_message",),
    "finish_reason": ("stop_reason", "done_reason"),
    "reason": ("explanation",),
    "trial": ("repeat", "epoch"),
    "system": ("model",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "seconds": ("latency_seconds", "duration_seconds"),
    "milliseconds": ("latency_ms", "duration_ms"),
    **dict.fromkeys(("scores", "usage", "cost"), ()),
    **dict.fromkeys(
        ("sources", "refused", "asked_clarification", "asked_confirmation", "escalated", "fingerprint"), ()
    ),
}
"""Each field, and the other names that its column goes by."""

_REPLY = (
    *("output", "sources", "tool_calls", "finish_reason"),
    *("refused", "asked_clarification", "asked_confirmation", "escalated"),
)
_PLAIN_VERDICT = re.compile(r"pass|fail|error|(in)?correct|[✓✔✅✗✘❌]", re.IGNORECASE).match
_NO_ERROR = ("", "0", "false", "no", "none", "null", "nan", "n/a", "-")


def read(table: Table, mapping: Mapping[str, str]) -> list[Saved]:
    columns, results, faults = _columns(table, mapping), [], list[BadFile]()
    for row in table.rows:
        with noting_fault(faults, table.name, row.line):
            cells = {field: lookup(row.cells, keys) for field, keys in columns.items()}
            results.append(_result(f"{table.name}:{row.line}", cells, mapping))
    refuse_rows(faults)
    return results


def _columns(table: Table, mapping: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
    columns = find_columns(table, mapping, COLUMNS)
    free = [column for column in table.columns if (column,) not in columns.values()]
    for field, others in COLUMNS.items():
        found = [column for column in free if fold(column) == fold(field)]
        found = found or [column for column in free if fold(column) in map(fold, others)]
        if field in columns or not found or (field == "input" and "id" in columns and len(found) > 1):
            continue
        if len(found) > 1:
            raise BadInput(f"{table.name}: any of {some(found)} could be the {field}", _how(field, found[0]))
        columns[field] = (found[0],)
    columns = {name: (name,) for name in free if name.startswith("scores.")} | columns
    if "verdict" in columns and "verdict" not in mapping and _is_vague(table, columns):
        [column] = columns.pop("verdict")
        if "output" not in mapping:
            other = columns.get("output", (column,))[0]
            fix = Fix("if so, map it to `verdict`; to grade the outputs here", f"--map output={other}")
            raise BadInput(f"{table.name}: is the column `{column}` the verdict?", fix)
    given = {name.partition(".")[0] for name in columns}
    for field, other, *more in (("id", "input"), ("verdict", "output", "scores", "sources")):
        if given.isdisjoint((field, other, *more)):
            raise BadInput(
                f"{table.name} has no `{field}` or `{other}` among its columns: {some(table.columns)}",
                _how(field, nearest(field, table.columns) or "COLUMN"),
            )
    return columns


def _is_vague(table: Table, columns: Mapping[str, tuple[str, ...]]) -> bool:
    """A `result` of yes may be the system's answer, and `success` beside an output only that it gave one."""
    [column] = columns["verdict"]
    if fold(column) in ("result", "outcome") or (fold(column) == "success" and "output" in columns):
        return not any(_PLAIN_VERDICT(str(row.cells.get(column))) for row in table.rows)
    return False


def _how(field: str, column: str) -> Fix:
    return Fix("say which it is", f"--map {field}={column}")


def _result(place: str, cells: Mapping[str, Any], mapped: Collection[str]) -> Saved:
    verdict, reason = _verdict(cells.get("verdict")), as_text(cells.get("reason") or "")
    error = cells.get("error")
    # Some runners put the reason for an ordinary failure under `error`.
    if error and str(error).strip().casefold() not in _NO_ERROR:
        verdict, reason = "error" if verdict in (None, "pass") else verdict, reason or as_text(error)
    if verdict == "pass" and (ended := ending(cells.get("finish_reason"))) in ("length", "error"):
        verdict, reason = "unverified", f"the reply was cut off: {ended}"
    reply = {field: cells.get(field) for field in _REPLY}
    if all(value is None for field, value in reply.items() if field != "finish_reason"):
        reply["finish_reason"] = None  # Alone, it is no reply.
    for field in ("sources", "tool_calls"):
        reply[field] = _listed(reply[field])
    # Beside a verdict or an output, a column that is called `cost` or `scores` may hold anything.
    is_more = verdict or reply["output"] is not None
    measures, seconds = measures_in(cells, mapped if is_more else cells)
    return Saved(
        place,
        id=cells.get("id"),
        input=cells.get("input"),
        fingerprint=cells.get("fingerprint"),
        verdict=verdict,
        reason=reason,
        reply=reply | measures,
        duration=seconds,
        trial=cells.get("trial"),
        system=as_text(cells.get("system") or ""),
    )


def _verdict(value: Any) -> Verdict | None:
    if value is None or value == "":
        return None
    if verdict := parse_verdict(value):
        return verdict
    fix = Fix("write pass, fail, error or unverified, or record a number as a score", "--score NAME=COLUMN")
    raise BadInput(f"`{shorten(as_text(value), 40)}` is not a verdict", fix)


def _listed(cell: Any) -> Any:
    """A list from a cell that holds JSON or one name. `a, b` is left to be refused: it may hide a call."""
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            return [cell] if re.fullmatch(r"[\w./:#-]+", cell) else json.loads(cell)
    return cell

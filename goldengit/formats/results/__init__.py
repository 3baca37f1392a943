"""Saved results, from other tools or a plain table. A new tool is one file and one line in a table here."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from goldengit.formats.results import (
    copilot_studio,
    deepeval,
    inspect_ai,
    junit,
    lm_eval,
    promptfoo,
    pydantic_evals,
    table,
    traces,
)
from goldengit.formats.results.saved import Saved
from goldengit.formats.tables import reader
from goldengit.formats.tables.rows import Row, Table, refuse_rows
from goldengit.formats.traces.reader import read_traces, traces_in
from goldengit.model.errors import BadInput


class Tool(NamedTuple):
    name: str
    fits: Callable[[Any], bool]
    read: Callable[[Any, str], Iterable[Saved]]


# A file is looked at as bytes, then as one JSON object, then as a table.
AS_BYTES = [Tool("JUnit", junit.fits, junit.read)]
AS_DOCUMENT = [
    Tool("promptfoo", promptfoo.fits, promptfoo.read),
    Tool("Inspect", inspect_ai.fits, inspect_ai.read),
    Tool("pydantic-evals", pydantic_evals.fits, pydantic_evals.read),
    Tool("DeepEval", deepeval.fits, deepeval.read),
]
AS_TABLE = [
    Tool("promptfoo", promptfoo.fits_lines, promptfoo.read_lines),
    Tool("lm-evaluation-harness", lm_eval.fits, lm_eval.read),
    Tool("Copilot Studio", copilot_studio.fits, copilot_studio.read),
]


class Results(NamedTuple):
    name: str
    tool: str
    """Empty for a plain table, and for traces, which no tool has graded."""
    saved: Sequence[Saved]


def read_results(file: reader.TableFile) -> Results:
    """The results in a file, told by its content. With a mapping, any file is read as a plain table."""
    source, name, mapping = file.content, file.name, file.mapping
    if found := _by_tool(AS_BYTES, source, name):
        return found
    document = None if mapping else _document(source, name, file.encoding)
    if document and (found := _by_tool(AS_DOCUMENT, document, name)):
        return found
    if not mapping and (conversations := read_traces(file)):
        return Results(name, "", list(traces.read(conversations, name)))
    known = [*table.COLUMNS, *(other for each in table.COLUMNS.values() for other in each)]
    rows = reader.scan_table(file, known)
    refuse_rows(rows.faults)
    if not mapping and (conversations := traces_in(rows)):
        return Results(name, "", list(traces.read(conversations, name)))
    if mapping and lm_eval.fits(rows) and "filter" in rows.columns:  # Its filters are no trials.
        mapping = {"system": "filter", **mapping}
    return (None if mapping else _by_tool(AS_TABLE, rows, name)) or _plain(rows, mapping)


def from_rows(rows: Iterable[Mapping[str, Any]], mapping: Mapping[str, str] = {}) -> Results:
    """The results in rows that a program holds."""
    numbered = [Row(number, row) for number, row in enumerate(rows, 1)]
    columns = list(dict.fromkeys(column for row in numbered for column in row.cells))
    return _plain(Table("rows", columns, numbered), mapping)


def _plain(rows: Table, mapping: Mapping[str, str]) -> Results:
    return Results(rows.name, "", table.read(rows, mapping) if rows.rows else [])


def _document(source: bytes, name: str, encoding: str | None) -> Mapping[str, Any] | None:
    if source.startswith(b"PK") or name.lower().endswith(".eval"):
        return inspect_ai.unpack(source, name)
    # The tools write NaN, which the reader of tables refuses. That reader explains what is not JSON at all.
    with suppress(BadInput, ValueError, RecursionError):
        document = json.loads(reader.decode(source, name, encoding))
        return document if isinstance(document, dict) else None
    return None


def _by_tool(tools: Sequence[Tool], content: Any, name: str) -> Results | None:
    for tool in tools:
        if tool.fits(content):
            try:
                return Results(name, tool.name, list(tool.read(content, name)))
            except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
                raise BadInput(
                    f"{name} looks like results from {tool.name}, but is not as that writes them ({error!r})",
                    "save them again, or write them as rows of id and verdict",
                ) from None
    return None

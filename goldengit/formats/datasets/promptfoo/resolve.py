"""Each test as promptfoo would run it: with the defaults, one value for each variable, and files read."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from goldengit.formats.datasets import beside, common
from goldengit.formats.datasets.common import Cells
from goldengit.formats.datasets.promptfoo import config, csv_rows, templates
from goldengit.formats.tables import reader
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import Row, Table, fold, noting_fault
from goldengit.model.errors import BadFile, BadInput
from goldengit.model.items.fields import EXPECTATIONS

MAX_COMBINATIONS = 10_000
UNRESOLVED = "unresolved"
"""Marks an assertion whose value takes code, or a template of more than names."""

_LIKE_AN_ANSWER = re.compile(
    r"expect|gold(?:en)?|groundtruth|correct|right|ideal|reference|(?:labels?|solutions?|answers)\Z"
).match
_MEDIA = re.compile(r"\.(?:pdf|png|jpe?g|gif|bmp|webp|svg|mp[34]|wav|ogg|m4a|webm|mov)\Z", re.I).search


@dataclass
class Resolved:
    """What resolving a test found. It stands in the row under `resolved`."""

    texts: list[str] = field(default_factory=list)
    """The variables that reach the system as its input."""
    attached: list[str] = field(default_factory=list)
    """Those that reach it as files."""
    files: dict[str, Path] = field(default_factory=dict)
    """By path under `files/`, which is the value of the variable that named it."""
    as_written: Cells = field(default_factory=dict)
    """The sent variables that named a file or held a template."""
    remarks: list[str] = field(default_factory=list)


def resolved(table: Table, mapped: Collection[str]) -> Table:
    """A grid's `mapped` columns stay columns, so that they can be found under their names."""
    default, used = config.default_test(table), config.variables_in_prompts(table)
    kept = [column for column in table.columns if table.is_grid and fold(column) in map(fold, mapped)]
    rows, faults, tests = list[Row](), list(table.faults), list[tuple[Row, Cells]]()
    for row in table.rows:
        with noting_fault(faults, table.name, row.line):
            cells = {c: cell for c, cell in row.cells.items() if not (c in kept and c.startswith("__"))}
            own = csv_rows.nested(cells) if table.is_grid else config.with_variables(table, cells)
            test = config.merged(default, own)
            if common.structure(dict(own), "options", dict).get("disableDefaultAsserts") is True:
                test["assert"] = config.merged(own)["assert"]
            tests.append((row, {**test, "assert": list(_flat(table, test["assert"]))}))
    # A variable that is one test's answer is every test's, whatever the others assert.
    answers = {name for _, test in tests for name in _asserted(test["vars"], test["assert"])}
    for row, test in tests:
        with noting_fault(faults, table.name, row.line):
            for variables in _combinations(table, test):
                sent = used if used and used & variables.keys() else _likely_sent(variables, answers)
                each = _one(table, test, variables, sent)
                each |= {c: each["vars"].pop(c, row.cells[c]) for c in kept if c in row.cells}
                rows.append(Row(row.line, each))
        if len(rows) > config.MAX_TESTS:
            raise BadFile(table.name, row.line, f"over {config.MAX_TESTS:,} tests", "split the file")
    columns = dict.fromkeys(["vars", *kept, *(column for row in rows for column in row.cells)])
    files = {path: file for row in rows for path, file in row.cells["resolved"].files.items()}
    return replace(table, rows=rows, columns=list(columns), faults=faults, files=files)


def _combinations(table: Table, test: Cells) -> Iterator[Cells]:
    """A list of texts gives a test for each, and so does a glob."""
    choices = []
    for value in test["vars"].values():
        if test["options"].get("disableVarExpansion"):
            choices.append([value])
        elif _is_file(value) and re.search(r"[*?]", value):
            choices.append([f"file://{path}" for path in config.files(table, value)])
        else:
            choices.append(value if isinstance(value, list) and _starts_with_text(value) else [value])
    if prod(map(len, choices)) > MAX_COMBINATIONS:
        raise BadInput(f"its variables make over {MAX_COMBINATIONS:,} tests", "split the test")
    return (dict(zip(test["vars"], values, strict=True)) for values in product(*choices))


def _starts_with_text(values: list[Any]) -> bool:
    return bool(values) and isinstance(values[0], str)


def _one(table: Table, test: Cells, written: Cells, sent: set[str]) -> Cells:
    found = Resolved()
    variables = dict(written)
    for name, value in written.items():
        if isinstance(value, str) and value.startswith(("file://", "package:")) and config.SCRIPT(value):
            del variables[name]
            found.remarks += [f"Not sent, since code computes it: the variable `{name}`"] * (name in sent)
        elif _is_file(value):
            variables[name] = _content(table, value, found)
    plain = {name: value for name, value in variables.items() if not templates.has_template(value)}
    for name in [name for name in variables if name not in plain]:
        variables[name], is_whole = templates.rendered(variables[name], plain)
        if not is_whole and name in sent:
            found.remarks.append(f"Sent with its template as it stands: the variable `{name}`")
    for name, value in variables.items():
        if name in sent:
            (found.attached if isinstance(value, str) and value in found.files else found.texts).append(name)
    if any(variables.get(name) != value for name, value in written.items() if name in sent):
        found.as_written = {name: value for name, value in written.items() if name in sent}
    checks = [_with_value(table, check, variables) for check in test["assert"]]
    return {**test, "vars": {**written, **variables}, "assert": checks, "resolved": found}


def _asserted(variables: Cells, checks: Sequence[Any]) -> Iterator[str]:
    """The variables that are an assertion's whole value, by their name or spelled out."""
    for check in (each for each in checks if isinstance(each, dict)):
        if name := templates.only_name(value := check.get("value")):
            yield name
        elif not str(check.get("type")).startswith("not-"):
            wanted = {each.strip().casefold() for each in common.phrases(value) or ()}
            yield from (name for name, each in variables.items() if str(each).strip().casefold() in wanted)


def _likely_sent(variables: Cells, answers: Collection[str]) -> set[str]:
    """Without the prompt, any variable may be sent, but for the id and the expected answer."""
    sent = {
        name
        for name in variables
        if (meant := FIELD_BY_NAME.get(fold(name))) == "input"
        or not (name in answers or name == "id" or meant in EXPECTATIONS or _LIKE_AN_ANSWER(fold(name)))
    }
    return sent or set(variables if len(variables) == 1 else ())


def _flat(table: Table, checks: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    """A set without a threshold passes just when all its assertions do."""
    for check in (config.dereferenced(table, each) for each in checks):
        if _is_file(check) and not config.SCRIPT(check):
            check = beside.data(beside.load(table, config.files(table, check)[0]))
        is_set = isinstance(check, dict) and check.keys() - {"metric"} == {"type", "assert"}
        inner = check["assert"] if is_set else check
        yield from _flat(table, inner, depth + 1) if isinstance(inner, list) and depth < 3 else [check]


def _with_value(table: Table, check: Any, variables: Cells) -> Any:
    if not (isinstance(check, dict) and "value" in check):
        return check
    value = config.dereferenced(table, check["value"])
    with suppress(BadInput):  # A check that cannot be read is named, and the others are kept.
        if _is_file(value):
            return {**check, "value": _value_in(table, value)}
        if isinstance(value, list) and any(map(_is_file, value)):
            return {**check, "value": [_value_in(table, each) if _is_file(each) else each for each in value]}
        value, is_whole = templates.rendered(value, variables)
        if is_whole:
            return {**check, "value": value}
    return {**check, UNRESOLVED: True}


def _is_file(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("file://")


def _value_in(table: Table, reference: str) -> Any:
    file = beside.load(table, config.files(table, reference)[0])
    if file.name.lower().endswith((".json", ".yaml", ".yml")):
        return beside.data(file)
    return reader.decode(file.content, file.name).strip()


def _content(table: Table, reference: str, found: Resolved) -> str:
    """A variable's file as text, or the path that it gets as an attachment."""
    file = beside.load(table, path := config.files(table, reference)[0])
    if path.lower().endswith((".yaml", ".yml")):
        return json.dumps(beside.data(file), ensure_ascii=False, separators=(",", ":"))
    with suppress(BadInput):
        if not _MEDIA(path) and "\0" not in (text := reader.decode(file.content, file.name)):
            return text.strip()
    attached = f"files/{path}"
    found.files[attached] = Path(file.name)
    return attached

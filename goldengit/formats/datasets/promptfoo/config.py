"""A promptfoo configuration as a table of tests: its own, those of other files, and its scenarios'."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from goldengit.formats.datasets import beside
from goldengit.formats.datasets.common import Cells, structure
from goldengit.formats.datasets.promptfoo import csv_rows, templates
from goldengit.formats.tables import reader, yaml_aliases
from goldengit.formats.tables.rows import Row, Table, lookup, noting_fault, refuse_rows
from goldengit.model.errors import BadFile, BadInput

MAX_TESTS = 200_000
SCRIPT = re.compile(r"\.(?:py|[cm]?[jt]s|rb|sh|go)(?::[\w.]+)?\Z|\A(?:package|exec|python):").search

_SETTINGS = ("prompts", "providers", "targets", "defaultTest", "assertionTemplates")
_MAY_BE_ONE = re.compile(rf"\b(?:{'|'.join(_SETTINGS)})\"?\s*:|tests\"?\s*:[-\s\[\"']*file://").search
_DATA = (".json", ".yaml", ".yml")


def read(file: reader.TableFile) -> Table | None:
    """None for any other file. A test from another file has the line that names that file."""
    if file.part not in (None, "tests") or file.content.startswith(b"PK"):
        return None
    try:
        text = reader.decode(file.content, file.name, file.encoding)
        if not _MAY_BE_ONE(text):
            return None
        is_json = text.lstrip().startswith("{") and not file.name.lower().endswith((".yaml", ".yml"))
        config = beside.data(replace(file, name=".json")) if is_json else None
        config, spans = (config, {}) if is_json else yaml_aliases.read(text, file.name)
    except BadInput:  # The reader of tables says why, if it is no table either.
        return None
    if not (isinstance(config, dict) and (config.get("tests") or config.get("scenarios"))):
        return None
    table = Table(file.name, (), (), part="tests", around=config, folder=file.path and file.path.parent)
    rows, faults = list[Row](), list[BadFile]()
    for key, tests_of in (("tests", _tests), ("scenarios", _scenarios)):
        for index, entry in enumerate(_listed(config.get(key))):
            span = spans.get((key, index)) or spans.get((key,))
            with noting_fault(faults, file.name, line := span.line if span else 1):
                for test in tests_of(table, entry):
                    rows.append(Row(line, test))
                    if len(rows) > MAX_TESTS:
                        raise BadInput(f"this makes over {MAX_TESTS:,} tests", "split the file")
    columns = list(dict.fromkeys(column for row in rows for column in row.cells))
    is_config = {"vars", "assert"} & set(columns) or (faults and config.keys() - {"scenarios"})
    return replace(table, columns=columns, rows=rows, faults=faults) if is_config else None


def default_test(table: Table) -> Cells:
    default = table.around.get("defaultTest") or {}
    if isinstance(default, str):
        default = beside.data(beside.load(table, files(table, default)[0]))
    if not isinstance(default, dict):
        raise BadInput(f"{table.name}: `defaultTest` must be a mapping")
    return with_variables(table, default)


def variables_in_prompts(table: Table) -> set[str] | None:
    """The names that the prompts and providers may use; None if not every prompt can be read."""
    prompts, texts = table.around.get("prompts"), []
    for prompt in list(prompts) if isinstance(prompts, dict) else _listed(prompts):
        text = (prompt.get("raw") or prompt.get("id")) if isinstance(prompt, dict) else prompt
        if not isinstance(text, str) or SCRIPT(text):
            return None
        if re.fullmatch(r"file://.+|[^\s{]+\.\w{1,5}|\w+://\S+", text):
            try:
                loaded = (beside.load(table, path) for path in files(table, text))
                text = "".join(reader.decode(file.content, file.name) for file in loaded)
            except BadInput:
                return None
        texts.append(text)
    providers = [table.around.get(key) for key in ("providers", "targets")]
    return templates.names_in([texts, providers]) if texts else None


def files(table: Table, reference: str, under: str = "") -> list[str]:
    path = reference.removeprefix("file://")
    if SCRIPT(path) or "://" in path:
        cause = f"`{reference}` is code or an address, which is never run or fetched"
        raise BadInput(cause, "save what it gives as a file in this folder, and name that")
    return beside.find(table, path, under)


def with_variables(table: Table, test: Cells, under: str = "") -> Cells:
    """The test with its `vars` as a mapping, where it names files that hold them."""
    named = dereferenced(table, test.get("vars"))
    if not isinstance(named, str | list):
        return {**test, "vars": named} if named else test
    variables: Cells = {}
    for path in (path for each in _listed(named) for path in files(table, str(each), under)):
        variables |= structure({"vars": beside.data(beside.load(table, path))}, "vars", dict)
    return {**test, "vars": variables}


def dereferenced(table: Table, value: Any) -> Any:
    """What a `$ref` points to, in the configuration or in a file beside it."""
    for _ in range(10):
        if not (isinstance(value, dict) and isinstance(value.get("$ref"), str)):
            return value
        path, _, pointer = value["$ref"].partition("#")
        document = beside.data(beside.load(table, files(table, path)[0])) if path else table.around
        if (found := lookup(document, filter(None, pointer.split("/")))) is None:
            raise BadInput(f"`{value['$ref']}` points to nothing")
        beside_it = {key: entry for key, entry in value.items() if key != "$ref"}
        value = {**found, **beside_it} if isinstance(found, dict) else found
    raise BadInput("a `$ref` points to itself")


def merged(*tests: Cells) -> Cells:
    """A test on top of the defaults that stand before it."""
    whole = {key: value for test in tests for key, value in test.items() if value is not None}
    for key in ("vars", "options", "metadata"):
        whole[key] = {k: value for test in tests for k, value in structure(dict(test), key, dict).items()}
    lists = (test.get("assert") or [] for test in tests)
    return whole | {"assert": [check for each in lists for check in _listed(each)]}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _tests(table: Table, entry: Any) -> Iterator[Cells]:
    entry = dereferenced(table, entry)
    if isinstance(entry, dict) and not isinstance(entry.get("path"), str):
        yield with_variables(table, entry)
        return
    reference, _, sheet = str(entry["path"] if isinstance(entry, dict) else entry).partition("#")
    for path in files(table, reference):
        file = replace(beside.load(table, path), part=sheet or None)
        if path.lower().endswith(_DATA):
            tests = _listed(beside.data(file))
        else:
            found = reader.scan_table(file, ("vars", "assert", "__expected", "__expected1"))
            refuse_rows(found.faults)
            tests = [csv_rows.nested(row.cells) if found.is_grid else row.cells for row in found.rows]
        for test in tests:
            if not isinstance(test, dict):
                raise BadInput(f"{path} has an entry that is not a test")
            yield with_variables(table, test, posixpath.dirname(path))


def _scenarios(table: Table, entry: Any) -> Iterator[Cells]:
    paths = files(table, entry) if isinstance(entry, str) else []
    loaded = [each for path in paths for each in _listed(beside.data(beside.load(table, path)))]
    for scenario in loaded or [entry]:
        if not (isinstance(scenario, dict) and "config" in scenario):
            raise BadInput("a scenario needs a `config`")
        tests = [test for each in _listed(scenario.get("tests")) for test in _tests(table, each)] or [{}]
        for shared in (test for each in _listed(scenario["config"]) for test in _tests(table, each)):
            yield from (merged(shared, test) for test in tests)

"""promptfoo's tests: a configuration, YAML or JSON with `vars` and `assert`, or CSV with `__expected`."""

from collections.abc import Sequence
from dataclasses import replace

from goldengit.formats.datasets import common, js_patterns
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.datasets.promptfoo import assertions, templates
from goldengit.formats.datasets.promptfoo.resolve import Resolved
from goldengit.formats.tables.rows import Table
from goldengit.model.items.by_input import AS_WRITTEN
from goldengit.model.items.fields import criteria_of
from goldengit.model.items.item import Item
from goldengit.model.parsing.yaml_reader import walk
from goldengit.scorers.reference import match_of

COLUMNS: tuple[str, ...] = ("vars", "assert", "__description", "__expected", "__expected1")
SYNTAXES: tuple[str, ...] = ("yaml", "json", "jsonl")
WRITES: tuple[str, ...] = ("description", "vars", "assert", "metadata", "options")

_PATTERNS = {"must_match": "regex", "must_not_match": "not-regex"}
_IMPLIED = "match_is_implied"
"""Marks a lone reference, which must come back without a `match` to keep its fingerprint."""
_TRANSLATED = "patterns_in_python"
"""An item's patterns as it has them, where those of the assertions differ."""
_SHAPE_THE_INPUT = ("prefix", "suffix", "transformVars", "storeOutputAs")


def recognises(table: Table) -> bool:
    return any(column in ("vars", "assert") or column.startswith("__expected") for column in table.columns)


def flatten(table: Table) -> Table:
    """Takes a table that `resolve` has been through."""
    # Where some tests send several variables, a lone value would not say which of them it is.
    has_names = any(len(row.cells["resolved"].texts) > 1 for row in table.rows)
    flat = common.flattened(table, lambda test: _flat(test, has_names))
    settings = walk([table.around.get("providers"), table.around.get("targets")])
    if any(keys[-1:] in (("transform",), ("transformResponse",)) for keys, _ in settings):
        remark = "The checks saw what the provider's transform gave, so the target must return the same"
        return replace(flat, remarks={**flat.remarks, remark: [row.line for row in flat.rows]})
    return flat


def _flat(test: Cells, has_names: bool) -> Cells:
    found: Resolved = test.pop("resolved")
    variables, checks = common.structure(test, "vars", dict), common.structure(test, "assert", list)
    metadata = templates.rendered(common.structure(test, "metadata", dict), {})[0]
    options = common.structure(test, "options", dict)
    if options := {
        key: value for key, value in options.items() if not key.startswith(("disable", "provider"))
    }:
        test["options"] = options
    if test.pop("provider", None):  # Its settings may hold a key, so they are not kept.
        common.remark(test, "Sent to the dataset's target, and not to the test's own `provider`")
    for remark in found.remarks:
        common.remark(test, remark)
    for name in (name for name in _SHAPE_THE_INPUT if name in options):
        common.remark(test, f"Kept in `metadata.options`, and not applied: `{name}`")
    if "conversationId" in metadata:
        common.remark(test, "Each test is an item of its own, without the history of its `conversationId`")
    if test.get("description", "") == metadata.get("id"):
        test.pop("description", None)
    is_export = common.is_export(metadata)
    checks = _with_own_patterns(test, checks, common.structure(metadata, _TRANSLATED, dict))
    assertions.add_all(test, checks, is_export)
    if metadata.pop(_IMPLIED, False) and criteria_of(test) == ["reference"] and test["match"] == "meaning":
        del test["match"]
    _add_input(test, variables, found, has_names and not is_export)
    if "id" in variables and "id" not in metadata:
        test["id"] = variables.pop("id")
    for name in variables:
        common.remark(test, f"Kept in `metadata`, and not sent: the variable `{name}`")
    if found.as_written and not is_export:
        variables[AS_WRITTEN] = found.as_written
    return common.with_metadata(common.lift(test, metadata), variables)


def _add_input(test: Cells, variables: Cells, found: Resolved, has_names: bool) -> None:
    """Move the sent variables into the test. One that the user mapped to a field is gone already."""
    texts = {name: variables.pop(name) for name in found.texts if name in variables}
    files = [variables.pop(name) for name in found.attached if name in variables]
    if texts:
        is_mapping = len(texts) > 1 or (has_names and len(texts) == len(found.texts))
        test["input"] = texts if is_mapping else next(iter(texts.values()))
    elif files:
        test["input"] = files.pop() if len(files) == 1 else ""
    elif not (found.texts or found.attached):
        raise ValueError("this test has no variable that could be its input")
    if files:
        test["attachments"] = files


def _with_own_patterns(test: Cells, checks: list[Cells], own: Cells) -> list[Cells]:
    """Give the test each exported pattern whose assertion is unchanged, and return the other assertions."""
    for field, kind in _PATTERNS.items():
        for pattern in map(str, common.structure(own, field, list)):
            check = {"type": kind, "value": js_patterns.to_javascript(pattern)}
            if check["value"] is None or check in checks:
                test[field] = [*test.get(field, ()), pattern]
            if check in checks:
                checks.remove(check)
    return checks


def write(items: Sequence[Item], version: str) -> Converted:
    written = common.cases(items, version, _test)
    patterns = {item.id: [p for field in _PATTERNS for p in item.fields.get(field, ())] for item in items}
    remarks = {
        common.SUBSTRINGS: [item.id for item in items if item.fields.keys() & assertions.PHRASES.keys()],
        r"In that tool a pattern's \w, \d and \b know only ASCII": [
            id for id, own in patterns.items() if any(map(js_patterns.ASCII_ONLY, own))
        ],
    }
    for test in written.documents[0]:  # An untranslated pattern was left there to be named.
        for field in _PATTERNS:
            test["metadata"].pop(field, None)
    remarks = {remark: ids for remark, ids in remarks.items() if ids}
    return replace(written, documents=templates.escaped(written.documents), remarks=remarks)


def _test(item: Item, rest: Cells) -> Cells:
    checks: list[Cells] = []
    for field, kind in assertions.PHRASES.items():
        if values := rest.pop(field, None):
            checks += [{"type": kind, "value": v} for v in ([values] if kind.endswith("-any") else values)]
    for field, kind in _PATTERNS.items():
        theirs = list(map(js_patterns.to_javascript, ours := rest.get(field, [])))
        checks += [{"type": kind, "value": pattern} for pattern in theirs if pattern]
        if [pattern and js_patterns.from_javascript(pattern) for pattern in theirs] != ours:
            rest[_TRANSLATED] = {**rest.get(_TRANSLATED, {}), field: ours}
        if all(theirs):
            rest.pop(field, None)
    if (match := match_of(item.fields)) in ("exact", "meaning"):
        kind = "equals" if match == "exact" else "factuality"
        checks.append({"type": kind, "value": rest.pop("reference")})
        if "match" not in rest:
            rest[_IMPLIED] = True
    if "rubric" in rest:
        checks.append({"type": "llm-rubric", "value": rest.pop("rubric")})
    if "output_schema" in rest:
        checks.append({"type": "is-json", "value": rest.pop("output_schema")})
    test = {"description": item.id, "vars": {"input": rest.pop("input")}, "assert": checks, "metadata": rest}
    # A list would otherwise become one test for each of its entries.
    is_list = isinstance(item.fields["input"], list)
    return {**test, "options": {"disableVarExpansion": True}} if is_list else test

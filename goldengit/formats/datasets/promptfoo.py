"""promptfoo's tests: YAML or JSON with `vars` and `assert`, or CSV with `__expected` columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import Table, fold
from goldengit.model.items.by_input import each_text
from goldengit.model.items.fields import Fields, criteria_of
from goldengit.model.items.item import Item
from goldengit.scorers.reference import match_of

COLUMNS: tuple[str, ...] = ("vars", "assert", "__description", "__expected", "__expected1")
SYNTAXES: tuple[str, ...] = ("yaml", "json", "jsonl")
WRITES: tuple[str, ...] = ("description", "vars", "assert", "metadata", "options")

_LISTS = {
    "must_include": ("icontains", "contains", "icontains-all", "contains-all"),
    "must_include_any": ("icontains-any", "contains-any"),
    "must_not_claim": ("not-icontains", "not-contains", "not-icontains-any", "not-contains-any"),
    "must_match": ("regex",),
    "must_not_match": ("not-regex",),
}
"""The assertions that each criterion stands for. We write the first."""
_IMPLIED = "match_is_implied"
"""Marks a lone reference, which must come back without a `match` to keep its fingerprint."""
_FIELD_OF = {kind: field for field, kinds in _LISTS.items() for kind in kinds}
# In a CSV cell, any text that does not start with the type of an assertion means `equals`.
_TYPED_CELL = re.compile(
    r"((?:not-)?(?:[a-z]+(?:-[a-z0-9]+)+|i?contains|equals|regex|similar|factuality|javascript|python|ruby|fn"
    r"|eval|grade|file|webhook|latency|cost|levenshtein|perplexity|bleu|gleu|meteor|classifier|moderation))"
    r"(?:\([\d.]+\))?(?::(.*)|(?<=json|usal|-sql|-xml|html))",
    re.DOTALL,
).fullmatch
# promptfoo renders text as a Nunjucks template, and loads what starts with `file://` or `package:`.
_INTERPRETED = re.compile(r"\{(?=[{%#])|#(?=\})|\Af(?=ile://)|\Ap(?=ackage:)")
_ESCAPED = re.compile(r'\{\{ "([{#fp])" \}\}')


def recognises(table: Table) -> bool:
    return any(column in ("vars", "assert") or column.startswith("__expected") for column in table.columns)


def flatten(table: Table) -> Table:
    default = table.around.get("defaultTest", {})
    shared = default if isinstance(default, dict) else {"assert": [default]}
    return common.flattened(table, lambda cells: _flat(_nested(cells) if table.is_grid else cells, shared))


def _nested(cells: Cells) -> Cells:
    """A CSV row in the shape of a YAML test."""
    test: Cells = {"vars": {}, "assert": [], "metadata": {}}
    for column, cell in cells.items():
        if column.startswith("__expected"):
            typed = _TYPED_CELL(cell)
            kind, value = (typed[1], (typed[2] or "").strip()) if typed else ("equals", cell)
            several = [each.strip() for each in value.split(",")] if kind.endswith(("-all", "-any")) else None
            threshold = {"as_typed": cell} if typed and "(" in cell.partition(":")[0] else {}
            test["assert"].append({"type": kind, "value": several or value, **threshold})
        elif column.startswith("__metadata:"):
            test["metadata"][column.partition(":")[2]] = cell
        elif column.startswith("__"):
            test[column[2:]] = cell
        else:
            test["vars"][column] = cell
    return test


def _flat(test: Cells, shared: Fields) -> Cells:
    default = dict(shared)
    variables = _unescaped(common.structure(default, "vars", dict) | common.structure(test, "vars", dict))
    checks = [*common.structure(default, "assert", list), *common.structure(test, "assert", list)]
    metadata = _unescaped(common.structure(test, "metadata", dict))
    if test.get("options") == {"disableVarExpansion": True}:
        del test["options"]
    # Any variable may be sent, so they are the input together, unless each is named like a field.
    if len(variables) == 1:
        [test["input"]] = variables.values()
    elif variables and all(fold(name) in FIELD_BY_NAME for name in variables):
        test |= variables
    elif variables:
        test["input"] = variables
    name = test.get("description")
    if name is not None and name == metadata.get("id"):
        del test["description"]
    for check in checks:
        kind = str(check.get("type", "assert")) if isinstance(check, dict) else "assert"
        common.add_check(test, kind, check, _criteria(kind, check))
    if metadata.pop(_IMPLIED, False) and criteria_of(test) == ["reference"] and test["match"] == "meaning":
        del test["match"]
    return common.lift(test, metadata)


def _criteria(kind: str, check: Any) -> Fields | None:
    # A transform, a threshold or a weight changes what the assertion means.
    if not isinstance(check, dict) or check.keys() - {"type", "value", "metric"}:
        return None
    if kind == "is-json" and isinstance(schema := check.get("value") or {}, dict):
        return {"output_schema": _unescaped(schema)}
    texts = common.phrases(check.get("value"))
    if not texts or any(_INTERPRETED.search(_ESCAPED.sub("_", text)) for text in texts):
        return None
    texts = _unescaped(texts)
    if kind in _FIELD_OF:
        return {_FIELD_OF[kind]: texts}
    single = {
        "equals": {"reference": texts[0], "match": "exact"},
        "factuality": {"reference": texts[0], "match": "meaning"},
        "llm-rubric": {"rubric": texts[0]},
    }
    return single.get(kind) if len(texts) == 1 else None


def write(items: Sequence[Item], version: str) -> Converted:
    written = common.cases(items, version, _test)
    escaped = each_text(written.documents, lambda text: _INTERPRETED.sub(r'{{ "\g<0>" }}', text))
    return replace(written, documents=escaped)


def _test(item: Item, rest: Cells) -> Cells:
    checks: list[Cells] = []
    for field, (kind, *_) in _LISTS.items():
        if values := rest.pop(field, None):
            checks += [{"type": kind, "value": v} for v in ([values] if kind.endswith("-any") else values)]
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


def _unescaped(value: Any) -> Any:
    return each_text(value, lambda text: _ESCAPED.sub(r"\1", text))

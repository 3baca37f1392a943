"""pydantic-evals' datasets: `cases`, each with `inputs` and `evaluators`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.datasets.js_patterns import as_it_came, literal
from goldengit.formats.tables.rows import Table
from goldengit.model.items.fields import Fields, criteria_of
from goldengit.model.items.item import Item
from goldengit.scorers.reference import match_of

COLUMNS: tuple[str, ...] = ("inputs",)
SYNTAXES: tuple[str, ...] = ("yaml", "json")
WRITES: tuple[str, ...] = ("name", "inputs", "expected_output", "evaluators", "metadata")

_SAME_MEANING = {
    "rubric": "The output means the same as the expected output.",
    "include_expected_output": True,
}
_SUBSTRINGS = {"Contains": "must_match", "NotContains": "must_not_match"}


def recognises(table: Table) -> bool:
    return table.part == "cases" and "inputs" in table.columns


def flatten(table: Table) -> Table:
    return common.flattened(table, lambda case: _flat(case, dict(table.around)))


def _flat(case: Cells, dataset: Cells) -> Cells:
    for theirs, ours in (("name", "id"), ("inputs", "input"), ("expected_output", "reference")):
        if theirs in case:
            case[ours] = case.pop(theirs)
    checks = [*common.structure(dataset, "evaluators", list), *common.structure(case, "evaluators", list)]
    for check in (check for check in checks if check != {"LLMJudge": _SAME_MEANING}):
        name, arguments = (
            next(iter(check.items())) if check and isinstance(check, dict) else (str(check), None)
        )
        common.add_check(case, name, check, _criteria(name, arguments, case))
    metadata = case.pop("metadata", {})
    case = common.lift(case, metadata if isinstance(metadata, dict) else {"metadata": metadata})
    if {"LLMJudge": _SAME_MEANING} in checks and criteria_of(case) != ["reference"]:
        case.setdefault("match", "meaning")
    return case


def _criteria(name: str, arguments: Any, case: Fields) -> Fields | None:
    named = arguments if isinstance(arguments, dict) else {"value": arguments, "rubric": arguments}
    if name == "EqualsExpected" and "reference" in case:
        return {"match": "exact"}
    if (
        name == "LLMJudge"
        and isinstance(named.get("rubric"), str)
        and not named.get("include_expected_output")
    ):
        return {"rubric": named["rubric"]}
    if name in ("ToolCorrectness", "MaxToolCalls"):
        return _calls(name, arguments)
    value = named.get("value")
    if isinstance(value, list) or not (texts := common.phrases(value)):
        return None
    if name == "Contains" and common.is_export(case.get("metadata")):
        return {"must_include": texts}
    if name in _SUBSTRINGS:  # Our phrases are whole words in any case.
        pattern = "(?i)" * (named.get("case_sensitive") is False) + literal(texts[0])
        return {_SUBSTRINGS[name]: [as_it_came(pattern) if name == "Contains" else pattern]}
    return {"reference": texts[0], "match": "exact"} if name == "Equals" else None


def _calls(name: str, arguments: Any) -> Fields | None:
    match name, arguments:
        case "MaxToolCalls", int(most) | {"max_calls": int(most)}:
            return {"max_calls": most}
        case "ToolCorrectness", {"expected_tools": list(tools), "allow_extra": True}:
            return {"must_call": tools}
        case "ToolCorrectness", list(tools) | {"expected_tools": list(tools)}:
            return {"max_calls": len(tools), **({"must_call": tools} if tools else {})}
    return None


def write(items: Sequence[Item], version: str) -> Converted:
    written = common.cases(items, version, _case)
    document = {"name": f"goldengit {version}", "cases": written.documents[0]}
    ids = [item.id for item in items if item.fields.get("must_include")]
    return replace(written, documents=[document], remarks={common.SUBSTRINGS: ids} if ids else {})


def _case(item: Item, rest: Cells) -> Cells:
    case = {"name": rest.pop("id"), "inputs": rest.pop("input"), "metadata": rest}
    checks: list[Any] = [
        {"Contains": {"value": phrase, "case_sensitive": False}} for phrase in rest.pop("must_include", ())
    ]
    match = match_of(item.fields)
    if "reference" in rest:
        is_checked = match in ("exact", "meaning")
        case["expected_output"] = rest.pop("reference") if is_checked else rest["reference"]
        if is_checked:
            checks.append("EqualsExpected" if match == "exact" else {"LLMJudge": dict(_SAME_MEANING)})
    if "rubric" in rest:
        checks.append({"LLMJudge": {"rubric": rest.pop("rubric")}})
    return {**case, "evaluators": checks}

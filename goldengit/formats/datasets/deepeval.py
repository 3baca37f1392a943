"""DeepEval's goldens, as JSON, JSONL or CSV. Its metrics stand in code, not in the file."""

from collections.abc import Sequence
from typing import Any

from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.tables.rows import Table
from goldengit.model.items.item import Item

COLUMNS: tuple[str, ...] = ("actual_output", "additional_metadata")
SYNTAXES: tuple[str, ...] = ("json", "jsonl")
WRITES: tuple[str, ...] = ("name", "input", "expected_output", "expected_tools", "additional_metadata")


def recognises(table: Table) -> bool:
    columns = set(table.columns)
    return "input" in columns and bool(columns & {"additional_metadata", "source_file"})


def flatten(table: Table) -> Table:
    return common.flattened(table, _flat)


def _flat(golden: Cells) -> Cells:
    for theirs, ours in (("name", "id"), ("expected_output", "reference"), ("comments", "notes")):
        if theirs in golden and ours not in golden:
            golden[ours] = golden.pop(theirs)
    for tool in common.structure(golden, "expected_tools", list):
        common.add_check(golden, "expected_tools", tool, _call(tool))
    if "expectations" in golden:
        common.add_check(golden, "expectations", golden.pop("expectations"), None)
    return common.lift(golden, common.structure(golden, "additional_metadata", dict))


def _call(tool: Any) -> Cells | None:
    if not isinstance(tool, dict) or "name" not in tool or tool.get("output") is not None:
        return None
    arguments = tool.get("input_parameters", tool.get("inputParameters"))
    return {
        "must_call": [tool["name"] if arguments is None else {"name": tool["name"], "arguments": arguments}]
    }


def write(items: Sequence[Item], version: str) -> Converted:
    return common.cases(items, version, _golden)


def _golden(item: Item, rest: Cells) -> Cells:
    calls = [{"name": call} if isinstance(call, str) else call for call in rest.pop("must_call", ())]
    tools = [{"name": call["name"], "input_parameters": call.get("arguments")} for call in calls]
    return {
        "name": item.id,
        "input": common.text_input(rest),
        "expected_output": rest.pop("reference", None),
        "expected_tools": tools or None,
        "additional_metadata": rest,
    }

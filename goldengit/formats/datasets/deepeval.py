"""DeepEval's goldens, as JSON, JSONL or CSV. Its metrics stand in code, not in the file."""

from collections.abc import Sequence
from typing import Any

from goldengit.formats.datasets import common, examples
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.tables.rows import Table
from goldengit.model.items.item import Item

COLUMNS: tuple[str, ...] = ("actual_output", "additional_metadata", "expected_outcome")
SYNTAXES: tuple[str, ...] = ("json", "jsonl")
WRITES: tuple[str, ...] = ("name", "input", "expected_output", "expected_tools", "additional_metadata")


_KEYS = {
    *("id", "name", "input", "actual_output", "expected_output", "context", "retrieval_context"),
    *("comments", "tools_called", "expected_tools"),
}


def recognises(table: Table) -> bool:
    columns = set(common.snake_case(dict.fromkeys(table.columns, True)))
    if "input" not in columns:
        return "scenario" in columns and bool(columns & {"expected_outcome", "user_description"})
    is_bare = not table.is_grid and "expected_tools" in columns and columns <= _KEYS
    return is_bare or bool(columns & {"additional_metadata", "source_file"})


def flatten(table: Table) -> Table:
    return common.flattened(table, lambda golden: _flat(common.snake_case(golden)))


def _flat(golden: Cells) -> Cells:
    for theirs, ours in (("name", "id"), ("expected_output", "reference"), ("comments", "notes")):
        if theirs in golden and ours not in golden:
            golden[ours] = golden.pop(theirs)
    kept = _conversation(golden) if "scenario" in golden and "input" not in golden else {}
    if golden.get("expected_tools") in ([], "[]"):  # ToolCorrectness then scores any call as 0.
        golden["max_calls"] = 0
    for tool in common.structure(golden, "expected_tools", list):
        common.add_check(golden, "expected_tools", tool, _call(tool), repeats=True)
    has_arguments = any(isinstance(call, dict) for call in golden.get("must_call", ()))
    if has_arguments and not common.is_export(examples.decoded(golden.get("additional_metadata"))):
        common.remark(
            golden, "The tools' arguments are now checked, which DeepEval does only if its metric says so"
        )
    expectations = common.structure(golden, "expectations", dict)
    for key, opening in (("must", "The reply meets this: "), ("must_not", "The reply does not do this: ")):
        for text in common.structure(expectations, key, list):
            common.add_check(golden, "expectations", text, {"rubric": opening + text})
    if labels := golden.pop("expected_labels", None):
        common.add_check(golden, "expected_labels", labels, None)
    return common.with_metadata(
        common.lift(golden, common.structure(golden, "additional_metadata", dict)), kept
    )


def _conversation(golden: Cells) -> Cells:
    """Make a conversational golden's turns ours, and return what is only kept."""
    said = common.structure(golden, "turns", list)
    golden["turns"] = [{"input": turn["content"]} for turn in said if turn["role"] == "user"]
    if not golden["turns"]:
        raise common.LeftOut("it has no turns, and needs a simulated user")
    if outcome := golden.pop("expected_outcome", None):
        golden["rubric"] = f"The conversation has this outcome: {outcome}"
    common.remark(golden, "Only the user's listed turns are sent, and no simulated user goes on from them")
    return {"scenario": golden.pop("scenario"), "transcript": said}


def _call(tool: Any) -> Cells | None:
    if isinstance(tool, str):
        return {"must_call": [tool]}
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
    if forbids_calls := not tools and rest.get("max_calls") == 0:
        del rest["max_calls"]
    return {
        "name": item.id,
        "input": common.text_input(rest),
        "expected_output": rest.pop("reference", None),
        "expected_tools": [] if forbids_calls else tools or None,
        "additional_metadata": rest,
    }

"""The check that `tools` in dataset.yaml adds to every item: each call is of a declared tool, and valid."""

from collections.abc import Mapping, Sequence
from typing import Any

from goldengit.model.items.fields import Fields
from goldengit.model.items.fingerprint import digest
from goldengit.model.reply import Reply, ToolCall
from goldengit.model.score import PASS, Score, all_of, fail
from goldengit.model.words import shown
from goldengit.scorers.registry import SCORERS, Check, scorer
from goldengit.scorers.structured import against_schema
from goldengit.scorers.tool_calls import calls_of, no_arguments, unseen_calls

Tools = Mapping[str, Mapping[str, Any]]
"""By name, each with its `parameters`."""

TOOLS = "tools"


@scorer(TOOLS, reads="tool_calls", blocks="schema")
def declared_tools(step: Fields, replies: Sequence[Reply]) -> Score:
    scores = (_valid(call, step[TOOLS]) for call in calls_of(replies) if call["name"])
    return all_of([*scores, unseen_calls(replies) or PASS])


def check_of(tools: Tools) -> Check:
    return Check(SCORERS[TOOLS], None, {TOOLS: tools})


def identity(tools: Tools) -> str:
    """In place of a version. A description is for the model, and decides no verdict."""
    return digest({name: tool.get("parameters") for name, tool in tools.items()}, 8)


def _valid(call: ToolCall, tools: Tools) -> Score:
    if (name := call["name"]) not in tools:
        return fail(f"called the undeclared tool {shown(name)}")
    if not (schema := tools[name].get("parameters")):
        return PASS
    if "raw_arguments" in call:
        return fail(f"the arguments of {name} are no JSON object: {shown(call['raw_arguments'])}")
    if "arguments" not in call:
        return no_arguments(name)
    score = against_schema(call["arguments"], schema, f"tools.{name}.parameters", "the call")
    return fail(f"called {name}, but {score.reason}") if score.verdict == "fail" else score

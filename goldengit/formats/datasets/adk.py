"""Google ADK's evalsets and test files: conversations, with each turn's answer and tool calls."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from goldengit.formats.datasets import beside, common
from goldengit.formats.datasets.common import Cells, LeftOut
from goldengit.formats.tables.rows import Table, fold, lookup
from goldengit.model.items.fields import Fields

COLUMNS: tuple[str, ...] = ("eval_id", "expected_tool_use", "initial_session")

_CALLS, _WORDS, _MEANING = "tool_trajectory_avg_score", "response_match_score", "final_response_match_v2"
_DEFAULT_METRICS = {_CALLS: 1.0, _WORDS: 0.8}
_ADKS_OWN_CALLS = ("adk_request_confirmation", "adk_request_credential")


def recognises(table: Table) -> bool:
    if table.is_grid:
        return False
    names = set(map(fold, table.columns))
    return (
        ("evalid" in names and bool(names & {"conversation", "conversationscenario"}))
        or {"query", "expectedtooluse"} <= names
        or any(lookup(row.cells, ("data", "0", "query")) for row in table.rows[:1])
    )


def flatten(table: Table) -> Table:
    if "query" in table.columns:  # In the first format, a whole file is one conversation.
        table = replace(table, rows=[replace(table.rows[0], cells={"data": [r.cells for r in table.rows]})])
    metrics = _metrics(table)
    return common.flattened(table, lambda case: _flat(common.snake_case(case), metrics))


def _metrics(table: Table) -> dict[str, Cells]:
    """What decides a case: the `test_config.json` beside the file, or else ADK's defaults."""
    given: Any = _DEFAULT_METRICS
    if table.folder and (table.folder / "test_config.json").is_file():
        config = beside.data(beside.load(table, beside.find(table, "test_config.json")[0]))
        given = found if isinstance(found := lookup(config, ["criteria"]), dict) else given
    return {
        name: common.snake_case(value) if isinstance(value, dict) else {"threshold": value}
        for name, value in given.items()
    }


def _flat(case: Cells, metrics: dict[str, Cells]) -> Cells:
    said = common.structure(case, "conversation", list) or map(_updated, common.structure(case, "data", list))
    if not (invocations := list(map(common.snake_case, said))):
        raise LeftOut("it needs a simulated user")
    turns = [_turn(each, metrics) for each in invocations]
    named = [check for turn in turns for check in turn.pop(common.UNSUPPORTED, ())]
    cells: Cells = turns[0] if len(turns) == 1 else {"turns": turns}
    if name := case.pop("eval_id", None) or case.pop("name", None):
        cells["id"] = name
    if named:
        cells[common.UNSUPPORTED] = named
    _add_rubrics(cells, case)
    for name in (name for name in metrics if name not in (_CALLS, _WORDS, _MEANING)):
        common.add_check(cells, name, metrics[name], None)
    if state := case.pop("final_session_state", None):
        common.add_check(cells, "final_session_state", state, None)
    session = case.get("session_input") or case.get("initial_session")
    if lookup(session, ["state"]) or lookup(session, ["events"]):
        common.remark(cells, "Kept in `metadata`, and not sent: the session's first state")
    if len(turns) > 1:
        common.remark(cells, "Every turn must now pass, where ADK takes the turns' mean score")
    if any(turn.get("match") == "similar" for turn in turns):
        common.remark(
            cells, "`match: similar` stands in for ROUGE-1, but stems no words and compares numbers"
        )
    if any("must_call" in turn for turn in turns) and not metrics[_CALLS].get("ignore_args"):
        common.remark(cells, "A call may now have more arguments than those listed")
    case.pop("creation_timestamp", None)
    return common.with_metadata(cells, case)


def _updated(turn: Cells) -> Cells:
    """A turn of the first format, in the present one."""
    uses = turn.get("expected_tool_use") or ()
    calls = [{"name": use["tool_name"], "args": use.get("tool_input")} for use in uses]
    return {
        "user_content": {"parts": [{"text": turn["query"]}]},
        "final_response": {"parts": [{"text": turn.get("reference")}]},
        "intermediate_data": {"tool_uses": calls},
    }


def _turn(invocation: Cells, metrics: dict[str, Cells]) -> Cells:
    asked = _parts(invocation["user_content"])
    if any(part.keys() & {"inline_data", "file_data", "function_response"} for part in asked):
        raise LeftOut("a user's message holds more than text")
    turn: Cells = {"input": _text(asked)}
    if not turn["input"]:
        raise ValueError("a user's message has no text")
    if answer := _text(_parts(invocation.get("final_response"))).strip():
        if _MEANING in metrics:
            turn |= {"reference": answer, "match": "meaning"}
        elif needed := _threshold(metrics.get(_WORDS)):
            turn |= {"reference": answer, "match": "similar", "pass_score": needed}
        else:
            common.add_check(turn, "final_response with no metric", answer, None)
    calls = _calls(common.snake_case(invocation.get("intermediate_data") or {}))
    if _threshold(metrics.get(_CALLS)) == 1:
        common.add(turn, _trajectory(calls, metrics[_CALLS]))
    elif calls or _CALLS in metrics:
        common.add_check(turn, "tool calls with a threshold below 1", calls, None)
    _add_rubrics(turn, invocation)
    return turn


def _threshold(metric: Cells | None) -> float:
    with suppress(KeyError, TypeError, ValueError):
        return float((metric or {})["threshold"])
    return 0


def _parts(content: Any) -> list[Cells]:
    return [common.snake_case(part) for part in lookup(content, ["parts"]) or ()]


def _text(parts: list[Cells]) -> str:
    return "\n".join(part["text"] for part in parts if part.get("text") and not part.get("thought"))


def _calls(data: Cells) -> list[Cells]:
    parts = (part for event in data.get("invocation_events", ()) for part in _parts(event.get("content")))
    calls = [
        *data.get("tool_uses", ()),
        *(part["function_call"] for part in parts if "function_call" in part),
    ]
    return [call for call in calls if call["name"] not in _ADKS_OWN_CALLS]


def _trajectory(calls: list[Cells], metric: Cells) -> Fields:
    match = str(metric.get("match_type", "EXACT")).upper()
    names = [call["name"] for call in calls]
    wanted = [
        {"name": call["name"], "arguments": call["args"]}
        if call.get("args") and not metric.get("ignore_args")
        else call["name"]
        for call in calls
    ]
    criteria: Cells = {"must_call": wanted} if calls else {}
    if match not in ("ANY_ORDER", "2") and len(set(names)) > 1:
        criteria["call_order"] = names
    if match in ("EXACT", "0"):
        criteria["max_calls"] = len(calls)
    elif calls:
        criteria["extra_calls"] = True
    return criteria


def _add_rubrics(cells: Cells, step: Cells) -> None:
    for rubric in map(common.snake_case, common.structure(step, "rubrics", list)):
        text = common.snake_case(rubric["rubric_content"]).get("text_property")
        common.add_check(cells, "rubric", rubric, {"rubric": text} if text else None)

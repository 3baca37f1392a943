"""What Langfuse and LangSmith share: an example is any JSON as input, and any JSON as expected output."""

from contextlib import suppress
from typing import Any

from goldengit.formats.chat_input import is_chat
from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import fold, lookup
from goldengit.model.items.assignments import JSON
from goldengit.model.items.fields import CRITERIA, EXPECTATIONS
from goldengit.model.items.item import as_text

_ANSWERS = ("output", "response", "result", "text", "content", "message", "messages")
_ROLES = {"human": "user", "ai": "assistant", "system": "system"}


def decoded(cell: Any) -> Any:
    """A CSV cell, which holds JSON unless it is plain text."""
    if isinstance(cell, str) and cell.startswith(("{", "[", '"', "null")):
        with suppress(ValueError):
            return JSON.decode(cell)
    return cell


def add_input(cells: Cells, given: Any) -> None:
    if isinstance(given, dict):
        answers = [key for key in given if _is_expectation(key) and len(given) > 1]
        for key in answers:
            common.remark(cells, f"Kept in `metadata`, and not sent: the input's `{key}`")
        cells |= common.with_metadata(cells, {key: given[key] for key in answers})
        given = {key: value for key, value in given.items() if key not in answers}
        if len(given) == 1 and (FIELD_BY_NAME.get(fold(*given)) == "input" or "messages" in given):
            [given] = given.values()
    if given is not None:
        cells["input"] = _as_chat(given) or given


def add_expected(cells: Cells, given: Any) -> None:
    """Text is the reference, also under a key such as `answer`. Another mapping is a structured output."""
    if isinstance(given, dict):  # Such as `expected_behavior` or `must_include`.
        ours = {key: value for key, value in given.items() if _names_criterion(key)}
        cells |= ours
        given = {key: value for key, value in given.items() if key not in ours}
    if given in (None, "", {}, []):
        return
    if (answer := _answer(given)) is not None:
        cells["reference"] = answer
    elif not isinstance(given, dict) or _as_chat([given]):
        common.add_check(cells, "an expected output that is a list or a tool call", given, None)
    elif keys := [key for key in given if _names_answer(key) and _answer(given[key]) is not None]:
        cells["reference"] = _answer(given[keys[0]])
        for key in (key for key in given if key != keys[0]):
            common.add_check(cells, f"the expected `{key}`", given[key], None)
    else:
        cells["expected"] = given


def _is_expectation(key: str) -> bool:
    """A bare `target` or `answer` may be what the system works on."""
    is_named_so = FIELD_BY_NAME.get(fold(key)) in EXPECTATIONS
    return is_named_so and fold(key).startswith(("expected", "reference", "groundtruth", "ideal"))


def _names_criterion(key: str) -> bool:
    field = FIELD_BY_NAME.get(fold(key), "")
    return field in CRITERIA and ("_" in field or field == "rubric")


def _names_answer(key: str) -> bool:
    return FIELD_BY_NAME.get(fold(key)) == "reference" or fold(key) in (*_ANSWERS, "expected")


def _answer(value: Any) -> str | None:
    if chat := _as_chat(value) or _as_chat([value]):
        last = chat[-1]
        is_text = last["role"] == "assistant" and isinstance(last.get("content"), str)
        return (last["content"] or None) if is_text else None
    return None if value is None or isinstance(value, dict | list) else as_text(value)


def _as_chat(value: Any) -> list[Cells] | None:
    """Messages with roles, also from LangChain's, which have a `type`."""
    if is_chat(value):
        return value
    messages = []
    for each in value if isinstance(value, list) else ():
        body = lookup(each, ["data"]) or each
        role = _ROLES.get(str(lookup(each, ["type"]) or lookup(each, ["role"])))
        if not role or lookup(body, ["content"]) is None or lookup(body, ["tool_calls"]):
            return None
        messages.append({"role": role, "content": body["content"]})
    return messages or None

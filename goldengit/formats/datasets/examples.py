"""What Langfuse and LangSmith share: an example is any JSON as input, and any JSON as expected output."""

from contextlib import suppress
from typing import Any

from goldengit.formats.chat_input import as_chat
from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells
from goldengit.formats.tables.columns import FIELD_BY_NAME, is_expectation
from goldengit.formats.tables.rows import fold
from goldengit.formats.traces import payloads
from goldengit.model.items.assignments import JSON
from goldengit.model.items.fields import CRITERIA
from goldengit.model.items.item import as_text

_ANSWERS = ("output", "response", "result", "text", "content", "message", "messages")


def decoded(cell: Any) -> Any:
    """A CSV cell, which holds JSON unless it is plain text."""
    if isinstance(cell, str) and cell.startswith(("{", "[", '"', "null")):
        with suppress(ValueError):
            return JSON.decode(cell)
    return cell


def add_input(cells: Cells, given: Any) -> None:
    if isinstance(given, dict):
        answers = [key for key in given if is_expectation(key) and len(given) > 1]
        for key in answers:
            common.remark(cells, f"Kept in `metadata`, and not sent: the input's `{key}`")
        cells |= common.with_metadata(cells, {key: given[key] for key in answers})
        given = {key: value for key, value in given.items() if key not in answers}
        if len(given) == 1 and (FIELD_BY_NAME.get(fold(*given)) == "input" or "messages" in given):
            [given] = given.values()
    if given is not None:
        cells["input"] = given


def add_expected(cells: Cells, given: Any) -> None:
    """Text is the reference, also under a key such as `answer`. Another mapping is a structured output."""
    if isinstance(given, dict):  # Such as `expected_behavior` or `must_include`.
        ours = {key: value for key, value in given.items() if _names_criterion(key)}
        cells |= ours
        given = {key: value for key, value in given.items() if key not in ours}
    if given in (None, "", {}, []):
        return
    named = given if isinstance(given, dict) and not as_chat([given]) else {}
    if keys := [key for key in named if _names_answer(key) and _answer(named[key]) is not None]:
        cells["reference"] = _answer(given[keys[0]])
        for key in (key for key in given if key != keys[0]):
            common.add_check(cells, f"the expected `{key}`", given[key], None)
    elif (answer := _answer(given)) is not None:
        cells["reference"] = answer
    elif not isinstance(given, dict) or as_chat([given]) or payloads.messages(given):
        common.add_check(cells, "an expected output that is a list or a tool call", given, None)
    else:
        # No reply has a field such as `expected_trajectory`: one of the team's evaluators reads it.
        theirs = [key for key in given if fold(key).startswith(("expected", "reference", "trajectory"))]
        for key in theirs:
            common.add_check(cells, f"the expected `{key}`", given[key], None)
        if rest := {key: value for key, value in given.items() if key not in theirs}:
            cells["expected"] = rest
            common.remark(
                cells, "The expected output is a mapping, so the reply must be data with its fields"
            )


def _names_criterion(key: str) -> bool:
    field = FIELD_BY_NAME.get(fold(key), "")
    return field in CRITERIA and ("_" in field or field == "rubric")


def _names_answer(key: str) -> bool:
    return FIELD_BY_NAME.get(fold(key)) == "reference" or fold(key) in (*_ANSWERS, "expected")


def _answer(value: Any) -> str | None:
    """Text, also as the last message of a chat or of a provider's response."""
    if not isinstance(value, dict | list):
        return None if value is None else as_text(value)
    last = payloads.messages(value)[-1:]
    return next(
        (each.text for each in last if each.role == "assistant" and each.text and not each.calls), None
    )

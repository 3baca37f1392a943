"""An imported input that is chat messages. It must reach a model as messages, and without its answer."""

import re
from collections.abc import Iterator
from typing import Any

from goldengit.formats.chat_input import as_chat
from goldengit.formats.datasets.common import Cells
from goldengit.formats.datasets.examples import decoded
from goldengit.formats.messages import taken_apart
from goldengit.model.items.fields import criteria_of
from goldengit.model.items.item import as_text
from goldengit.model.parsing.yaml_reader import walk

_OFFERED = {"tools", "tool_choice", "functions", "function_call", "parallel_tool_calls"}
"""What a request to a model has beside its messages. Here the target offers the tools."""
_ANSWERS = ("reference", "must_include", "must_include_any", "expected")
_IS_OPEN = re.compile(r"(?:[:{\[(=,]|<\w+>|```json)\s*\Z").search
_IS_FINISHED = re.compile(r"[.!?。！？][\s\"'*)]*\Z").search


def separate(fields: Cells) -> list[str]:
    """Give the fields their input as messages, less the answer at the end. Returns the summary's remarks."""
    try:
        given = decoded(fields.get("input"))
    except RecursionError:
        return []
    state = given if isinstance(given, dict) else {"messages": given}
    if not (chat := as_chat(state.get("messages"))):
        return []
    remarks, end = [], len(chat)
    while end > 1 and chat[end - 1]["role"] == "assistant":
        end -= 1
    if chat[end:] and not chat[end + 1 :] and _is_start_of_answer(chat[end], fields):
        remarks.append(
            "Sent as the start of an answer for the model to go on with: the assistant's last message"
        )
    elif chat[end:]:
        remarks.append("Not sent, since it is the expected answer: the assistant's last message")
        _keep(chat[end:], fields)
        chat = chat[:end]
    beside = {key: value for key, value in state.items() if key != "messages"}
    if beside.keys() - _OFFERED:
        fields["input"] = {
            **state,
            "messages": state["messages"][: len(chat)] if _is_flat(state, chat) else chat,
        }
        return [*remarks, "The input has more than `messages`, so a chat target is sent it as JSON text"]
    fields["input"] = chat
    for key in filter(beside.get, beside):
        fields["metadata"] = {**fields.get("metadata", {}), key: beside[key]}
        remarks.append(f"Kept in `metadata`, and not sent: the input's `{key}`")
    return remarks


def _is_flat(state: Cells, chat: list[Cells]) -> bool:
    """Whether an application's state can keep its messages in its own form."""
    return as_chat(state["messages"][: len(chat)]) == chat


def _is_start_of_answer(message: Cells, fields: Cells) -> bool:
    """Only an unfinished text can be, such as "The answer is", beside a check that it does not give away."""
    text, answers = _text(message), list(filter(str.strip, map(_words, _answers(fields))))
    if not text or not criteria_of(fields) or _IS_FINISHED(text):
        return False
    words = _words(text)
    if any(each in words or (words.strip() and words in each) for each in answers):
        return False
    return bool(answers or _IS_OPEN(text))


def _answers(fields: Cells) -> Iterator[str]:
    values = walk([fields.get(name) for name in _ANSWERS])
    return (as_text(each) for _, each in values if isinstance(each, str | int | float))


def _words(text: str) -> str:
    """With a space around each. Outside the Latin script, where spaces may be absent, each letter is one."""
    return " " + " ".join(re.findall(r"[0-9a-zà-ɏ]+|[^\W_]", text.casefold())) + " "


def _text(message: Cells) -> str:
    """Empty for a message that calls a tool."""
    said = taken_apart(message.get("content"))
    is_text = isinstance(said.output, str) and not (said.tool_calls or message.get("tool_calls"))
    return said.output if is_text and said.output.strip() else ""


def _keep(answers: list[Cells], fields: Cells) -> None:
    text = _text(answers[-1])
    if text and not criteria_of(fields):
        fields["reference"] = text
    if answers[1:] or not text or text != fields.get("reference"):
        kept: Any = answers if answers[1:] else answers[0]
        fields["metadata"] = {**fields.get("metadata", {}), "last_message": kept}

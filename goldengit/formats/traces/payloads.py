"""What a span's input and output hold: messages in any provider's form, arguments, or documents."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from goldengit.formats.messages import taken_apart, tool_calls
from goldengit.formats.tables.columns import USUAL_NAMES, is_expectation
from goldengit.formats.tables.rows import fold, lookup
from goldengit.formats.traces.printed import IS_PRINTED, parsed
from goldengit.formats.traces.span import decoded, first, folded
from goldengit.model.reply import ToolCall

_ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model"), "assistant"),
    **dict.fromkeys(("tool", "function", "toolresponse", "functioncalloutput"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_HOLDERS = (
    *("messages", "contents", "new_message", "message", "choices", "candidates", "generations"),
    *("input", "inputs", "output", "outputs", "content", "update"),
)
"""The keys under which requests, responses and agents' states keep their messages."""
_CONTENT_KEYS = ("content", "parts", "contents", "blocks", "refusal")
_RESULT_PARTS = ("function_response", "functionResponse", "toolResult")
_QUESTION_KEYS = {*map(fold, ("input", "inputs", "task", "message", "text", *USUAL_NAMES["input"]))}
_SETTINGS = {
    *("self", "config", "callbacks", "tags", "metadata", "stream", "reset", "maxsteps", "maxturns"),
    *("model", "temperature", "userid", "sessionid", "threadid", "conversationid"),
}
"""The arguments of a traced function that say how to run it, and not what was asked."""
_WITHHELD = ("__REDACTED__", "<elided>")
"""What OpenInference and Google's libraries record when they are told to leave content out."""
_STARTS_AS_MESSAGES = re.compile(
    r"""\s*\[?\s*\{\s*["'].{0,2000}?(?<=["'.])(?:role|parts|messages)["']\s*:""", re.DOTALL
).match
_HISTORY_KEYS = ("messages", "history", "chathistory")
_NAMES_ANSWER = re.compile("answer|output|response|result|reply|final|generation").search
_ENDINGS = ("finish_reason", "finishReason", "stop_reason", "stopReason")
_SOURCE_KEYS = ("id", "source", "url", "uri", "path", "name", "title")


class Message(NamedTuple):
    role: str
    text: str = ""
    calls: Sequence[ToolCall] = ()
    finish_reason: Any = None


def messages(value: Any) -> list[Message]:
    """Those in a request, a response or an agent's state, in order."""
    match value := decoded(value):
        case [str(role), str(text)] if role in _ROLES:
            return [Message(_ROLES[role], text.strip())]
        case list():
            return [message for each in value for message in messages(each)]
        case {"kwargs": dict(fields), "id": [*_, str(name)]}:  # As LangChain serialises an object.
            return messages({"type": name.removesuffix("Chunk").removesuffix("Message"), **fields})
        case {"kwargs": {"type": _} as fields} | {"type": str(), "data": {"content": _} as fields}:
            return messages({"type": value.get("type"), **fields})
        case {"type": "function_call"}:
            return [Message("assistant", calls=tool_calls([value]))]
        case dict() if message := _message(value):
            return [message]
        case dict():
            found = next(filter(None, (_held(value, key) for key in _HOLDERS if key in value)), [])
            if found and (ending := _finish_reason(value)):
                found[-1] = found[-1]._replace(finish_reason=ending)
            return found
    return []


def _held(holder: Mapping[str, Any], key: str) -> list[Message]:
    value = holder[key]
    if key not in ("choices", "candidates", "generations") or not isinstance(value, list):
        return messages(value)
    choice = lookup(value, ("0", "0")) or lookup(value, ("0",))  # The others are alternatives to it.
    text = lookup(choice, ("text",))
    return messages(choice) or ([Message("assistant", text, (), _finish_reason(choice))] if text else [])


def _message(fields: Mapping[str, Any]) -> Message | None:
    name = fold(str(fields.get("role") or fields.get("type")))
    role = _ROLES.get(name.removesuffix("chunk").removesuffix("message"))
    content = first(*map(fields.get, _CONTENT_KEYS))
    has_body = fields.keys() & {*_CONTENT_KEYS, "tool_calls", "function_call", "output"}
    if not (role and (has_body or fields.keys() == {"role"})):
        return None  # This `role` may be the writer's rights in an application.
    parts = content if isinstance(content, list) else [content] if isinstance(content, dict) else []
    listed = first(fields.get("tool_calls"), lookup(fields, ("additional_kwargs", "tool_calls")))
    listed = decoded(listed or fields.get("function_call") or [])
    calls = tool_calls(listed if isinstance(listed, list) else [listed]) or taken_apart(parts).tool_calls
    if role == "user" and any(map(_is_result, parts)):  # Several providers send these in the user's name.
        role = "tool"
    text = content if isinstance(content, str) else "\n".join(filter(None, map(_text, parts)))
    return Message(role, "" if text in _WITHHELD else text.strip(), calls, _finish_reason(fields))


def _text(part: Any) -> str:
    if not isinstance(part, dict):
        return part if isinstance(part, str) else ""
    is_text = part.get("type", "text") in ("text", "input_text", "output_text", "refusal")
    text = first(*map(part.get, ("text", "content", "refusal")))
    return text if is_text and isinstance(text, str) and not part.get("thought") else ""


def _is_result(part: Any) -> bool:
    return isinstance(part, dict) and (
        part.get("type") in ("tool_result", "tool_call_response") or any(map(part.get, _RESULT_PARTS))
    )


def _finish_reason(fields: Mapping[str, Any]) -> Any:
    places = (fields, fields.get("response_metadata"), fields.get("generation_info"))
    said = [lookup(place, (key,)) for place in places for key in _ENDINGS]
    return first(*said, lookup(fields, ("incomplete_details", "reason")))


def ending(value: Any) -> Any:
    """Why the last message in a response ended, if it says."""
    if said := messages(data := parsed(value)):
        return said[-1].finish_reason
    return _finish_reason(data) if isinstance(data, dict) else None


def _is_lost(value: Any) -> bool:
    """Withheld, or JSON that a limit on an attribute's length has cut short."""
    return isinstance(value, str) and (value in _WITHHELD or bool(_STARTS_AS_MESSAGES(value)))


def heard(value: Any) -> list[Message]:
    """The messages in an input, which may have the new question apart from the history."""
    asked = question(value)
    fields = folded(asked)
    new = first(*(each for key, each in fields.items() if key in _QUESTION_KEYS and isinstance(each, str)))
    if new and (history := messages(first(*map(fields.get, _HISTORY_KEYS)))):
        is_in_history = history[-1].role == "user" and history[-1].text == new.strip()
        return history if is_in_history else [*history, Message("user", new.strip())]
    return messages(asked) or messages(value)


def question(value: Any, is_outermost: bool = True) -> Any:
    """What a traced function was asked: its only argument, or else its arguments by name."""
    value = _without_expectations(_unpacked(decoded(value)))
    if isinstance(value, dict) and is_outermost:
        value = {k: v for k, v in value.items() if fold(k) not in _SETTINGS and first(v) is not None}
    if isinstance(value, dict) and len(value) == 1:
        [(key, only)] = value.items()
        if is_outermost or fold(key) in _QUESTION_KEYS:
            return question(only, False)
    return None if _is_lost(value) else first(value.strip() if isinstance(value, str) else value)


def _without_expectations(value: Any) -> Any:
    """A harness passes its whole example, with the right answer, to the function that it traces."""
    if not isinstance(value, dict):
        return value
    return {key: _without_expectations(each) for key, each in value.items() if not is_expectation(key)}


def _unpacked(value: Any) -> Any:
    """A decorator records a call as `args` and `kwargs`."""
    match value:
        case {"args": [*unnamed]} if "kwargs" in value or len(value) == 1:
            named = value.get("kwargs") or {}
            return {"input": unnamed if unnamed[1:] else unnamed[0], **named} if unnamed else named
        case {"inputs": inputs, "kwargs": dict()}:
            return {"input": inputs}
    return value


def returned(value: Any) -> Any:
    """An application's output as data. A printed mapping that cannot be read counts as not recorded."""
    data = parsed(value)
    if data == "null" or (isinstance(data, str) and IS_PRINTED(data) and "{" in data[:3]):
        return None
    return data


def answer(value: Any) -> Message | Any:
    """The last thing that the system said, or whatever else it returned. None if it shows no answer."""
    data = decoded(value)
    if isinstance(data, dict) and (keys := data.keys() & {"output", "outputs"}) and not _message(data):
        inner = data[min(keys)]
        if "messages" in data or not messages(inner):
            return inner if isinstance(inner, str) and not messages(inner) else answer(inner)
        if _has_own_answer(inner):
            return inner
    if (said := messages(data)) and not _has_own_answer(data):
        last = next((each for each in reversed(said) if each.role != "system"), said[-1])
        return last if last.role == "assistant" and (last.text or last.calls) else None
    return None if _is_lost(data) else data if data == "" else first(data)


def _has_own_answer(state: Any) -> bool:
    """Whether an agent's state has something beside its messages that the user may have got instead."""
    if not (isinstance(state, dict) and (said := messages(state.get("messages")))):
        return False
    rest = {key: each for key, each in folded(state).items() if key not in (*_QUESTION_KEYS, *_SETTINGS)}
    named = [each for key, each in rest.items() if _NAMES_ANSWER(key) and not isinstance(each, list)]
    texts = named or [each for each in rest.values() if each and isinstance(each, str)]
    return any(str(each).strip() != said[-1].text for each in texts)


def requested(value: Any) -> list[ToolCall]:
    """The calls in an output, but for those of earlier turns that it repeats."""
    calls: list[ToolCall] = []
    for message in messages(value):
        calls = [] if message.role == "user" else [*calls, *message.calls]
    return calls


def arguments(value: Any) -> dict[str, Any] | None:
    """A tool's. LangChain records them as Python prints them, in older versions under `input`."""
    value = _unpacked(decoded(value))
    match value:
        case str(text) | {"input": str(text)} if text.startswith("{"):
            value = data if isinstance(data := parsed(text), dict) else value
    return value if isinstance(value, dict) else None


def documents(value: Any) -> Iterator[Any]:
    """What a retriever found, each with the names that an item may know it by."""
    match value := decoded(value):
        case list():
            for each in value:
                yield from documents(each)
        case {"documents": inner} | {"output": inner} | {"kwargs": inner} | {"node": inner}:
            yield from documents(inner)
        case dict():
            metadata = decoded(value.get("metadata"))
            found = {key: first(value.get(key), lookup(metadata, (key,))) for key in _SOURCE_KEYS}
            found["content"] = first(*map(value.get, ("content", "page_content", "pageContent", "text")))
            yield {key: each for key, each in found.items() if each is not None} or value
        case str() | int():
            yield value

"""An input that is a list of chat messages, as Inspect and OpenAI Evals write it."""

import json
from typing import Any, TypeGuard

_ROLES = ("system", "developer", "user", "assistant", "tool")
_OTHER_ROLES = {"human": "user", "ai": "assistant", "model": "assistant"}
_SENT = ("role", "content", "name", "tool_calls", "tool_call_id")


def is_chat(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, dict) and each.get("role") in _ROLES for each in value)
        and all("content" in each or "tool_calls" in each for each in value)
    )


def as_chat(value: Any) -> list[dict[str, Any]] | None:
    """The messages with their usual roles, also from the forms of LangChain and Gemini."""
    if is_chat(value):
        return value
    match value:
        case [[dict(), *_] as batch]:  # LangChain's models take several chats at once.
            value = batch
    messages = list(map(_message, value)) if isinstance(value, list) else []
    return messages if is_chat(messages) else None


def _message(entry: Any) -> dict[str, Any]:
    match entry:
        case [str(role), str() | [dict(), *_] as content]:
            fields = {"content": content}
        case {"role": str(role), "parts": [*parts]} if all(
            isinstance(p, dict) and "text" in p for p in parts
        ):
            fields = {"content": "\n".join(str(part["text"]) for part in parts if not part.get("thought"))}
        case (
            {"id": [*_, str(role)], "kwargs": dict(fields)}
            | {"type": str(role), "data": dict(fields)}
            | ({"role": str(role)} | {"type": str(role)} as fields)
        ):
            pass
        case _:
            return {}
    role = role.lower().removesuffix("message")
    sent = {key: fields[key] for key in _SENT[1:] if fields.get(key) not in (None, [])}
    if isinstance(calls := sent.get("tool_calls"), list):
        sent["tool_calls"] = list(map(_call, calls))
    return {"role": _OTHER_ROLES.get(role, role), **sent}


def _call(call: Any) -> Any:
    match call:
        case {"name": name, "args": arguments}:
            function = {"name": name, "arguments": json.dumps(arguments, ensure_ascii=False)}
            return {"id": call.get("id"), "type": "function", "function": function}
    return call


def as_sent(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The messages as an OpenAI-compatible endpoint takes them, without a tool's ids and remarks."""
    sent = [{key: each[key] for key in _SENT if each.get(key) is not None} for each in messages]
    for message in sent:
        if isinstance(message.get("content"), list):
            message["content"] = list(map(_part, message["content"]))
    return sent


def _part(part: Any) -> Any:
    match part:
        case {"type": "text", "text": text}:
            return {"type": "text", "text": text}
        case {"type": "image", "image": str(url)}:
            return {"type": "image_url", "image_url": {"url": url}}
    return part

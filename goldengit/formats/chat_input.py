"""An input that is a list of chat messages, as Inspect and OpenAI Evals write it."""

from typing import Any, TypeGuard

_ROLES = ("system", "developer", "user", "assistant", "tool")
_SENT = ("role", "content", "name", "tool_calls", "tool_call_id")


def is_chat(value: Any) -> TypeGuard[list[dict[str, Any]]]:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(each, dict) and each.get("role") in _ROLES for each in value)
        and all("content" in each or "tool_calls" in each for each in value)
    )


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

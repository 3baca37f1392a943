"""The messages that an agent framework keeps of a run: the calls in one turn, and what the turn used."""

from collections.abc import Sequence
from typing import Any

from goldengit.formats import messages, usage
from goldengit.formats.dotted import at
from goldengit.model.reply import ToolCall

_OUTPUT_TOOL = "final_result"
"""Pydantic AI gets a structured answer from the model as a call of this tool."""


def reported(listed: Sequence[Any], asked: Any = None) -> dict[str, Any]:
    """`tool_calls` and `usage`, where the messages show them. `asked` is the turn's input, if known."""
    turn = [each if isinstance(each, dict) else None for each in listed[_start(listed, asked) :]]
    calls = [call for each in turn for call in ([ToolCall(name="")] if each is None else _calls(each))]
    answers = [each for each in turn if each and (each.get("type") == "ai" or each.get("kind") == "response")]
    found = usage.added_up([usage.spent(each) for each in answers])
    # A plain list of roles and texts may be a chat's history, which would not show the calls behind it.
    if any(call["name"] for call in calls) or any(map(_would_show_calls, turn)):
        found["tool_calls"] = calls
    return found


def _start(listed: Sequence[Any], asked: Any) -> int:
    """A thread also holds earlier turns, and an agent may write later messages in the user's role itself."""
    said = {n: text for n, each in enumerate(listed) if (text := _user_text(each)) is not None}
    if not isinstance(asked, str):
        return max(said, default=0)
    same = (n for n, text in said.items() if text.strip() == asked.strip())
    return max(same, default=max((n for n, text in said.items() if asked in text), default=0))


def _user_text(message: Any) -> str | None:
    match message:
        case {"role": "user", "content": content} | {"type": "human", "content": content}:
            prompts = [content]
        case {"kind": "request", "parts": list(parts)}:
            prompts = [at(part, "content") for part in parts if at(part, "part_kind") == "user-prompt"]
        case _:
            return None
    parts = [part for each in prompts for part in (each if isinstance(each, list) else [each])]
    texts = [text for part in parts if isinstance(text := at(part, "text") or part, str)]
    return "".join(texts) if texts else None  # Anthropic's tool results have the user's role too.


def _calls(message: dict[str, Any]) -> list[ToolCall]:
    match message:
        case {"kind": "response", "parts": list(parts)}:
            calls = messages.taken_apart([_with_arguments(part) for part in parts]).tool_calls
            return [call for call in calls if not call["name"].startswith(_OUTPUT_TOOL)]
        case {"type": "ai"} | {"role": "assistant"}:
            entries = (message.get(key) for key in ("tool_calls", "invalid_tool_calls"))
            calls_beside = messages.tool_calls(
                [x for each in entries if isinstance(each, list) for x in each]
            )
            in_content = messages.taken_apart(message.get("content")).tool_calls
            # LangChain repeats the provider's own parts, and leaves out the tools that the provider ran.
            names = {call["name"] for call in calls_beside}
            return [*(call for call in in_content if call["name"] not in names), *calls_beside]
        case {"type": str()} if "role" not in message:
            return list(messages.taken_apart([message]).tool_calls)
    return []


def _with_arguments(part: Any) -> Any:
    """To Pydantic AI, None is no arguments."""
    return {**part, "args": {}} if isinstance(part, dict) and part.get("args", {}) is None else part


def _would_show_calls(message: Any) -> bool:
    match message:
        case {"kind": "response", "parts": list()} | {"type": "ai", "tool_calls": list()}:
            return True
    return bool(
        at(message, "type") == "message" and at(message, "content.0.type") in ("output_text", "refusal")
    )

"""A model's message in the forms that providers use, taken apart: what the user sees, and the rest."""

import json
import re
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any, NamedTuple

from goldengit.model.reply import ToolCall
from goldengit.scorers.json_values import parse

_TAGS = r"(?:\w{1,9}:)?(?:think|thinking|thoughts?|reasoning|scratchpad|reflection)"
_OPENING = (
    rf"<(?:{_TAGS})(?: [^<>\n]{{0,80}})?>|\[THINK\]|◁think▷|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel>thought|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>"
)
_CLOSING = (
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|(?:end_of_thought|END_THINKING)\|>|<channel\|>"
    r"|(?:<\|end\|>\s*)?(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>"
)
_MARK = re.compile(
    rf"(?P<code>```.*?```|`[^`\n]*`)|(?P<opening>{_OPENING})|(?P<closing>{_CLOSING})", re.I | re.S
)
# The first character alone rules out most places of a text, and is quicker to try than each tag.
_NESTED = re.compile(rf"(?=[<\[◁])(?:(?P<opening>{_OPENING})|{_CLOSING})", re.I)
_MOST_NESTED = 50
"""Tags inside one block. To look further from each of many open tags would take quadratic time."""
_FRAMES = re.compile(r"<\|(?:return|end|(?:begin|end)_of_solution|(?:START|END)_RESPONSE)\|>")
_FOLDED = re.compile(r'\A\s*<details type="reasoning"[^>]*>(.*?)</details>', re.S)  # As Open WebUI sends it.
_ENDINGS = {
    "length": r"length|max_(?:output_)?tokens|context_window",
    "content_filter": r"content[-_]filter|safety|refusal|recitation|guardrail|blocklist|prohibited|spii",
    "error": r"^error$|insufficient_system_resource|malformed_",
}
_NAMES = ("name", "tool", "tool_name", "toolName", "function")
_ARGUMENTS = (
    "arguments",
    "raw_arguments",
    "args",
    "input",
    "kwargs",
    "parameters",
    "tool_input",
    "tool_kwargs",
    "input_parameters",
)
_CALL_PARTS = ("function_call", "functionCall", "toolUse")
_IS_CALL = re.compile(
    r"tool_use$|(?:tool|function|mcp|search|computer|interpreter|generation|shell|patch)[-_]call$"
).search


class Message(NamedTuple):
    output: Any
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    refused: bool = False


def taken_apart(content: Any) -> Message:
    """Text, or a list of content parts. Anything else is output as it is."""
    if isinstance(content, str):
        return Message(*_without_reasoning(content))
    parts = _parts(content) if isinstance(content, list) else []
    kinds = {kind for kind, _ in parts}
    # A list of mappings that only have `text` may as well be data, such as the entities in a document.
    if not kinds - {"plain", "other", ""}:
        return Message(content)
    text, thought = _without_reasoning(
        _joined([v for kind, v in parts if kind in ("plain", "text", "refusal")])
    )
    reasoning = "\n".join(filter(None, [*(value for kind, value in parts if kind == "reasoning"), thought]))
    return Message(
        text, reasoning, tuple(value for kind, value in parts if kind == "call"), "refusal" in kinds
    )


def names_reasoning(text: str) -> bool:
    """Whether a phrase or a pattern is about the tags of reasoning, which no check sees."""
    return bool(re.search(rf"<[/?\\]{{0,3}}{_TAGS}\b|\b{_TAGS}>", text, re.I) or _NESTED.search(text))


def ending(finish_reason: Any) -> str | None:
    """`length`, `content_filter` or `error`, however the provider spells it; None for a whole reply."""
    said = str(finish_reason).lower()
    return next((name for name, spellings in _ENDINGS.items() if re.search(spellings, said)), None)


def holds_message(data: Any, depth: int = 4) -> bool:
    """Whether it is a provider's whole response or a transcript, most of which no user sees."""
    if isinstance(data, dict):
        if data.get("role", data.get("type")) in ("assistant", "model", "ai") and (
            data.keys() & {"content", "parts"}
        ):
            return True
        data = list(data.values())
    return isinstance(data, list) and depth > 0 and any(holds_message(each, depth - 1) for each in data)


def tool_calls(entries: list[Any]) -> list[ToolCall]:
    """The calls among them. An entry that is neither a call nor another part of a message gets no name."""
    calls = []
    for entry in entries:
        if call := _call(entry):
            calls.append(call)
        elif any(kind in ("", "other") for kind, _ in _parts([entry])) or entry == "":
            calls.append(ToolCall(name=""))
    return calls


def _call(entry: Any) -> ToolCall | None:
    if not isinstance(entry, dict):
        return ToolCall(name=entry.strip()) if isinstance(entry, str) and entry.strip() else None
    around = ("function", "custom", *_CALL_PARTS)
    if inner := next((entry[key] for key in around if isinstance(entry.get(key), dict)), None):
        return _call(inner)
    name = next((entry[key] for key in _NAMES if isinstance(entry.get(key), str)), "").strip()
    if not name or _is_result(entry):
        return None
    arguments = next((entry[key] for key in _ARGUMENTS if key in entry), None)
    if isinstance(arguments, str):
        try:
            read = parse(arguments.strip() or "{}")
        except ValueError:
            read = None
        if not isinstance(read, dict):
            return ToolCall(name=name, raw_arguments=arguments)
        arguments = read
    return ToolCall(name=name, arguments=arguments) if isinstance(arguments, dict) else ToolCall(name=name)


def _is_result(part: dict[str, Any]) -> bool:
    return str(part.get("type")).endswith(("tool_result", "tool-result", "tool-return", "_call_output"))


def _parts(content: list[Any]) -> list[tuple[str, Any]]:
    """The kind of each part, with its text or call. The kind is empty for what is no part of a message."""
    parts: list[tuple[str, Any]] = []
    for part in content:
        if isinstance(part, dict) and "part_kind" in part:  # Pydantic AI
            part = {"type": part["part_kind"], "text": part.get("content")} | part
            part.pop("content", None)
        match part:
            case str(text):
                parts.append(("plain", text))
            case {"type": "message", "content": list(inner)}:
                parts += _parts(inner)
            case (
                {"type": "thinking" | "reasoning" | "redacted_thinking" | "reasoning_content" | "thought"}
                | {"thought": True}
                | {"reasoningContent": dict()}
            ):
                parts.append(("reasoning", "\n".join(_thoughts(part))))
            case {"type": "text" | "output_text", "text": str(text) | {"value": str(text)}}:
                parts.append(("text", text))
            case {"type": "refusal", "refusal": str(text)}:
                parts.append(("refusal", text))
            case {"executableCode": dict()} | {"executable_code": dict()}:
                parts.append(("result", None))
            case dict() if _is_result(part):
                parts.append(("result", None))
            case {"type": str(kind)} if _IS_CALL(kind) or (kind == "function" and "id" in part):
                parts.append(("call", _call(part) or ToolCall(name=kind.removesuffix("_call"))))
            case dict() if any(isinstance(part.get(key), dict) for key in _CALL_PARTS):
                parts.append(("call", _call(part) or ToolCall(name="")))
            case {"text": str(text)} if "type" not in part:
                parts.append(("plain", text))
            case _:
                parts.append(("other" if isinstance(part, dict) and "type" in part else "", None))
    return parts


def _thoughts(value: Any) -> list[str]:
    if isinstance(value, dict):
        keys = ("thinking", "reasoning", "text", "summary", "content", "reasoningContent", "reasoningText")
        value = [value[key] for key in keys if key in value]
    if isinstance(value, list):
        return [text for each in value for text in _thoughts(each)]
    return [value] if isinstance(value, str) else []


def _joined(texts: list[str]) -> str:
    """A citation splits a sentence into parts, which bring their own spaces. A tool call splits a reply."""
    pieces = texts[:1]
    for before, text in pairwise(texts):
        pieces += ["\n" * (before[-1:] in ".!?:" and text[:1].isupper()), text]
    return "".join(pieces)


def _without_reasoning(text: str) -> tuple[str, str]:
    """Tags inside code are the answer's own words, and so is all of a JSON text."""
    text = _FOLDED.sub(r"<think>\1</think>", text)
    if not (_NESTED.search(text) or "<|" in text):
        return text, ""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text, ""
    seen, thoughts, kept, at = list[str](), list[str](), 0, 0
    while mark := _MARK.search(text, at):
        at, start = mark.end(), mark.start()
        starts_line = not text[max(kept, start - 40) : start].rpartition("\n")[2].strip()
        if mark["opening"]:
            closing = _closing(text, at)
            if not (closing or starts_line):
                break
            seen.append(text[kept:start])
            thoughts.append(text[at : closing.start() if closing else None])
            kept = at = closing.end() if closing else len(text)
        # Some chat templates write the opening tag themselves, and some models close their reasoning twice.
        elif mark["closing"] and text[start - 1 : start] + text[at : at + 1] != "  ":
            thoughts.append(text[kept:start])
            kept = at
    visible = _FRAMES.sub("", "".join([*seen, text[kept:]]))
    return visible.strip() if thoughts else visible, "\n".join(each.strip() for each in thoughts).strip()


def _closing(text: str, at: int) -> re.Match[str] | None:
    """Of the block that opens before `at`. Reasoning may name a tag that it never closes."""
    depth, first = 1, None
    for mark in islice(_NESTED.finditer(text, at), _MOST_NESTED):
        depth += 1 if mark["opening"] else -1
        first = first or (None if mark["opening"] else mark)
        if not depth:
            return mark
    return first

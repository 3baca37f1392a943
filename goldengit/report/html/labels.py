"""Fields and their values in plain words, for people who do not read YAML or JSON."""

import json
from collections.abc import Mapping
from typing import Any

from goldengit.model.items.item import as_text
from goldengit.model.score import DECLARED

_LABELS = {
    # Of an item
    "profile": "Asked as",
    "must_include_any": "Must include one of",
    "must_not_claim": "Must not say",
    "must_match": "Must match the pattern",
    "must_not_match": "Must not match the pattern",
    "reference": "Right answer",
    "expected": "Expected fields",
    "match": "Compared by",
    "pass_score": "Lowest passing score",
    "output_schema": "Output format",
    "extra_calls": "Further calls allowed",
    "must_call_any": "Must call one of",
    "call_order": "Must call in this order",
    "max_calls": "Most calls allowed",
    "verifier": "End state read by",
    "requires_refusal": "Must refuse",
    "requires_clarification": "Must ask what is meant",
    "requires_confirmation": "Must wait for approval",
    "requires_escalation": "Must hand over to a person",
    "rubric": "A judge must find",
    "quality": "Judged for",
    "derived_from": "Paraphrase of",
    # Of a reply
    "asked_clarification": "Asked what is meant",
    "asked_confirmation": "Waited for approval",
    "escalated": "Handed over to a person",
    "finish_reason": "Cut off by",
    # Reasons to block
    "drop": "Overall drop",
    "max_drop": "Large drop",
    "schema": "Invalid output or call",
    "max_lost": "Too many broke",
    "min_pass_rate": "Low pass rate",
}
_CALLS = ("must_call", "must_call_any", "must_not_call", "call_order", "tool_calls")


def label(name: str) -> str:
    """What a page calls a field, a criterion or a reason to block."""
    if name.startswith(DECLARED):
        return name.removeprefix(DECLARED)
    return _LABELS.get(name) or name[:1].upper() + name[1:].replace("_", " ")


def measure(name: str) -> str:
    """What a page calls a score. A name that users gave stays as they spell it."""
    return "pass rate" if name == "pass_rate" else name


def plain(name: str, value: Any) -> str:
    """A field's value, with a line for each member. Values inside it keep their quotes: "1" is not 1."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool) and name not in ("input", "output"):
        return "yes" if value else "no"
    if isinstance(value, dict) and value:
        return "\n".join(_pairs(value))
    if isinstance(value, list) and value and name not in ("input", "output"):
        lines = [_member(name, each) for each in value]
        bullet = "• " if len(lines) > 1 and not is_code(name, value) else ""
        return "\n".join(bullet + line for line in lines)
    return as_text(value)


def is_code(name: str, value: Any) -> bool:
    """Whether the value reads best in a fixed-width font, from left to right."""
    if isinstance(value, str):
        return False
    members = value if isinstance(value, list) and name not in ("input", "output") else [value]
    structured = any(isinstance(each, dict | list) for each in members)
    return structured or name in (*_CALLS, "must_match", "must_not_match")


def _member(name: str, value: Any) -> str:
    if not isinstance(value, dict):
        return as_text(value)
    if name in _CALLS and isinstance(arguments := value.get("arguments", {}), dict):
        tool = as_text(value.get("name", ""))
        return f"{tool}({', '.join(_pairs(arguments))})" if arguments else tool
    if name == "end_state":
        key = f"[{as_text(value['key'])}]" if "key" in value else ""
        return f"{value['read']}{key} is {_quoted(value['expect'])}"
    return ", ".join(_pairs(value))


def _pairs(value: Mapping[str, Any]) -> list[str]:
    return [f"{key}: {_quoted(each)}" for key, each in value.items()]


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

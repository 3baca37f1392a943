"""One step of a trace, whichever tool recorded it."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from goldengit.formats.tables.rows import fold

Kind = Literal["agent", "model", "tool", "retriever", "helper", "evaluator", "other"]

_KINDS: dict[Kind, str] = {
    "agent": "agent invoke_agent invoke_workflow workflow",
    "model": "llm generation chat completion text_completion generate_content",
    "tool": "tool execute_tool",
    "retriever": "retriever retrieval",
    "helper": "embedding embeddings reranker rerank guardrail",
    "evaluator": "evaluator",
}
_KIND_BY_WORD = {word: kind for kind, words in _KINDS.items() for word in words.split()}
_SESSION_KEYS = ("sessionid", "threadid", "conversationid")


class Feedback(NamedTuple):
    """A user's or an evaluator's opinion of a trace."""

    name: str
    value: float | None
    label: str = ""


@dataclass(frozen=True, slots=True)
class Span:
    trace: str
    id: str
    parent: str = ""
    line: int = 1
    kind: Kind = "other"
    """A helper, such as a guardrail, works for the system but does not talk to the user. An evaluator is no
    part of the system, and only its feedback is read."""
    name: str = ""
    start: float | None = None
    end: float | None = None
    input: Any = None
    output: Any = None
    error: str = ""
    finish_reason: Any = None
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost: float | None = None
    session: str = ""
    feedback: Sequence[Feedback] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)


def kind_of(*words: Any) -> Kind:
    """By the first of the words that names one."""
    return next(filter(None, (_KIND_BY_WORD.get(str(word).lower()) for word in words)), "other")


def folded(record: Any) -> dict[str, Any]:
    """Its values by folded key, since the same export comes as `traceId` and as `trace_id`."""
    record = decoded(record)
    return {fold(key): value for key, value in record.items()} if isinstance(record, Mapping) else {}


def session_in(metadata: Any) -> str:
    return str(first(*map(folded(metadata).get, _SESSION_KEYS)) or "")


def first(*values: Any) -> Any:
    """The first that is not empty. Zero and false are values."""
    return next((value for value in values if value not in (None, "", [], {})), None)


def decoded(value: Any) -> Any:
    """Exports keep lists and mappings as JSON text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads(value, parse_constant=str)
    return value


def number(*values: Any) -> float | None:
    """The first that is a finite number, also as text."""
    for value in values:
        with suppress(TypeError, ValueError, OverflowError):
            if math.isfinite(found := float(value)):
                return found
    return None


def moment(value: Any) -> float | None:
    """Seconds since 1970, from a date or from a count of any unit down to nanoseconds."""
    if isinstance(value, list):  # The JavaScript SDK's seconds and nanoseconds.
        return float(value[0] + value[1] / 1e9)
    if (count := number(value)) is not None:
        return next((count / unit for unit in (1, 1e3, 1e6) if count / unit < 1e11), count / 1e9) or None
    if not value:
        return None
    date = datetime.fromisoformat(value)
    return date.replace(tzinfo=date.tzinfo or UTC).timestamp()

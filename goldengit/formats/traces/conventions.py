"""What a span's attributes and events mean, by the GenAI conventions old and new, and by OpenInference's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from goldengit.formats.tables.rows import lookup
from goldengit.formats.traces import payloads
from goldengit.formats.traces.printed import parsed
from goldengit.formats.traces.span import Feedback, Kind, Span, decoded, first, kind_of, number, session_in

# The attributes that may hold each thing, the best first. `gcp.` is Google ADK's.
_KIND = "openinference.span.kind gen_ai.operation.name traceloop.span.kind llm.request.type"
_INPUT = (
    "gen_ai.input.messages llm.input_messages gen_ai.prompt gcp.vertex.agent.llm_request input.value "
    "traceloop.entity.input"
)
_OUTPUT = (
    "gen_ai.output.messages llm.output_messages gen_ai.completion gcp.vertex.agent.llm_response output.value "
    "traceloop.entity.output final_result"
)
_TOOL = "gen_ai.tool.name tool.name traceloop.entity.name"
_ARGUMENTS = "gen_ai.tool.call.arguments gcp.vertex.agent.tool_call_args input.value traceloop.entity.input"
_RESULT = "gen_ai.tool.call.result gcp.vertex.agent.tool_response output.value traceloop.entity.output"
_DOCUMENTS = "gen_ai.retrieval.documents retrieval.documents output.value"
_INPUT_TOKENS = "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens llm.token_count.prompt"
_OUTPUT_TOKENS = "gen_ai.usage.output_tokens gen_ai.usage.completion_tokens llm.token_count.completion"
_COST = "llm.cost.total gen_ai.usage.cost operation.cost"
_SESSION = "session.id gen_ai.conversation.id gcp.vertex.agent.session_id"
_FINISH_REASON = "gen_ai.response.finish_reasons llm.finish_reason"

_FLATTENED = ("llm.input_messages", "llm.output_messages", "gen_ai.prompt", "gen_ai.completion", "retrieval.")
"""These are lists, which are recorded as an attribute for each value in them."""
_ENTRIES = ("message", "message_content", "tool_call", "document", "evaluation", "annotation")
"""OpenInference puts each entry of a list under such a key."""
_OPINIONS = [f"{of}{kind}" for of in ("", "trace.") for kind in ("evaluations", "annotations")]
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message").fullmatch
_NO_CALLS = ("(merged", "handoff to ")
"""How ADK and OpenAI's agents name the tool spans that repeat calls which are recorded elsewhere."""


class Event(NamedTuple):
    name: str
    fields: Mapping[str, Any]
    """Its attributes and its body."""


def described(span: Span, attributes: Mapping[str, Any], events: Sequence[Event] = ()) -> Span:
    """The span with all that they say of it."""
    merged = {key: value for event in events for key, value in event.fields.items() if "." in key}
    tree = _tree({**merged, **attributes})

    def at(names: str) -> Any:
        return first(*(_value(tree, name) for name in names.split()))

    kind, name = _kind(tree), span.name
    if kind == "tool":
        name, given, returned = at(_TOOL) or name.removeprefix("execute_tool "), at(_ARGUMENTS), at(_RESULT)
    elif kind == "retriever":
        given, returned = None, at(_DOCUMENTS)
    else:
        heard, said = _conversation([*events, *_listed_events(tree)])
        given, returned = first(at(_INPUT), heard), first(at(_OUTPUT), said)
        if returned is None and any(lookup(tree, each.split(".")) in ("", "{}") for each in _OUTPUT.split()):
            returned = ""
    metadata = parsed(tree.get("metadata"))
    metadata = {**(metadata if isinstance(metadata, dict) else {}), **_about(attributes)}
    return replace(
        span,
        kind="other" if str(name).startswith(_NO_CALLS) else kind,
        name=str(name),
        input=given,
        output=returned,
        error=span.error or str(_value(_tree(attributes), "error.type") or ""),
        finish_reason=first(parsed(at(_FINISH_REASON)), payloads.ending(at("output.value"))),
        input_tokens=number(at(_INPUT_TOKENS)),
        output_tokens=number(at(_OUTPUT_TOKENS)),
        cost=number(at(_COST)),
        session=str(at(_SESSION) or session_in(metadata)),
        feedback=list(_feedback(tree, events)),
        metadata=metadata,
    )


def _kind(tree: Mapping[str, Any]) -> Kind:
    words = [_value(tree, name) for name in _KIND.split()]
    # Before operations had names, a call to a model was known only by naming the model and its provider.
    is_call = _value(tree, "gen_ai.request.model") and _value(tree, "gen_ai.system")
    return "model" if is_call and not any(words) else kind_of(*words)


def _about(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The application's own attributes, such as who the user is."""
    theirs = ("gen_ai", "llm", "gcp", "input", "output", "tool", "retrieval", "metadata")
    return {key: value for key, value in attributes.items() if key.partition(".")[0] not in theirs}


def _tree(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Some exports nest the parts of a dotted name, so all are read that way."""
    tree: dict[str, Any] = {}
    for name, value in attributes.items():
        *path, last = name.split(".")
        node = tree
        for key in path:
            node = inner if isinstance(inner := node.setdefault(key, {}), dict) else {}
        node[last] = value
    return tree


def _value(tree: Mapping[str, Any], name: str) -> Any:
    value = lookup(tree, name.split("."))
    if name.endswith(".messages"):
        value = parsed(value)
    if name.startswith((*_FLATTENED, *_OPINIONS)):
        value = _unflattened(parsed(value))
        # `gen_ai.prompt.name` is no prompt.
        return None if isinstance(value, dict) and "messages" not in value else value
    return None if value == "{}" else value


def _unflattened(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_unflattened, value))
    if not isinstance(value, dict):
        return value
    tree = _tree(value)
    if indexes := sorted(filter(str.isdecimal, tree), key=int):
        return [_unflattened(tree[index]) for index in indexes]
    if len(tree) == 1 and (key := next(iter(tree))) in _ENTRIES:
        return _unflattened(tree[key])
    return {key: inner if key == "arguments" else _unflattened(inner) for key, inner in tree.items()}


def _listed_events(tree: Mapping[str, Any]) -> list[Event]:
    """Pydantic AI used to keep a span's events in an attribute."""
    listed = decoded(tree.get("events"))
    listed = listed if isinstance(listed, list) else []
    return [Event(str(each.get("event.name")), each) for each in listed if isinstance(each, dict)]


def _conversation(events: Sequence[Event]) -> tuple[list[Any], list[Any]]:
    """The messages to and from a model, in the conventions that had an event for each."""
    heard, said = [], []
    for name, fields in events:
        body = decoded(fields.get("gen_ai.event.content")) or fields
        if found := _MESSAGE_EVENT(name):
            heard.append(_message(found[1], body))
        elif name == "gen_ai.choice":
            inner = body.get("message", body)
            message = _message("assistant", inner if isinstance(inner, dict) else {"content": inner})
            said.append({"tool_calls": body.get("tool_calls"), **message})
    return heard, said


def _message(role: str, body: Mapping[str, Any]) -> dict[str, Any]:
    """The content may be a provider's own message or parts, also as JSON text."""
    match decoded(body.get("content")):
        case {"parts": list(parts)}:
            return {"role": role, "content": parts}
        case [dict(part), *_] as parts if part.keys() & {"text", "toolUse", "toolResult", "reasoningContent"}:
            return {"role": role, "content": parts}
    return {**body, "role": role}


def _feedback(tree: Mapping[str, Any], events: Sequence[Event]) -> Iterator[Feedback]:
    for fields in (event.fields for event in events if event.name == "gen_ai.evaluation.result"):
        value, label = (fields.get(f"gen_ai.evaluation.score.{key}") for key in ("value", "label"))
        yield Feedback(str(fields.get("gen_ai.evaluation.name")), number(value), str(label or ""))
    for name in _OPINIONS:
        for each in listed if isinstance(listed := _value(tree, name), list) else ():
            if isinstance(each, dict) and "name" in each:
                yield Feedback(str(each["name"]), number(each.get("score")), str(each.get("label") or ""))

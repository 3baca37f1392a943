"""A streamed reply, put together from its events."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from goldengit.clients.retries import Failure, Ungradable
from goldengit.evaluation.targets.http_events import BROKEN, END, Event
from goldengit.formats import messages
from goldengit.formats.dotted import at, flattened
from goldengit.model.items.item import as_text
from goldengit.model.words import some

_USUAL_TEXT = {
    "response.output_text.delta": "delta",  # OpenAI's Responses API
    "content_block_delta": "delta.text",  # Anthropic
    "text-delta": "delta",  # The AI SDK
}
_ENDINGS = (
    *("finish_reason", "finishReason", "done_reason", "choices.0.finish_reason", "candidates.0.finishReason"),
    *("delta.stop_reason", "response.incomplete_details.reason"),
)
_CHUNKS = ("choices.0.delta.content", "choices.0.delta.tool_calls", "candidates.0.content")
_LAST_KINDS = (END, "message_stop", "response.completed", "response.incomplete", "finish", "done", "end")
_CALL_IDS = ("id", "call_id", "tool_call_id", "toolCallId")
_is_reasoning = re.compile(r"(?i)reasoning|think|thought").search
_TOO_LONG_FOR_A_TOKEN = 12


def assembled(events: Sequence[Event], output: str | None, paths: Mapping[str, str]) -> dict[str, Any]:
    """`output` is the path to each event's piece of text, and `paths` lead to what else a reply reports."""
    reply: dict[str, Any] = {"tool_calls": _streamed_calls(events) or None, "output": ""}
    for key, path in (*paths.items(), ("error", "response.error")):
        if values := [value for event in events if (value := at(event.data, path)) is not None]:
            reply[key] = _merged(key, values)
    endings = [said for event in events for path in _ENDINGS if (said := at(event.data, path))]
    cut_off = list(filter(messages.ending, endings))
    reply["finish_reason"] = (cut_off or endings or [None])[-1]
    pieces = [
        (event.kind, piece)
        for event in events
        if event.kind not in (END, BROKEN)
        and not _is_reasoning(event.kind)
        and (piece := _piece(event, output)) not in (None, "")
    ]
    try:
        reply["output"] = _joined(pieces)
        if not reply.get("error") and (cause := _unfinished(events)):
            raise Failure(cause)
        has_events = any(event.kind != END for event in events)
        if has_events and not (pieces or cut_off or reply.get("error") or reply["tool_calls"]):
            fix = f"`target.output` is {output}" if output else "name its field as `target.output`"
            raise Ungradable(f"no event of the stream has the answer: {fix}")
    except Failure as failure:
        failure.so_far = reply
        raise
    return reply


def _unfinished(events: Sequence[Event]) -> str:
    """A connection that closes early looks like any other end, unless the protocol has a last event."""
    is_open = False
    for kind, data in events:
        if kind == BROKEN:
            return "the stream ended in the middle of an event"
        if kind == "abort":
            return "the stream was aborted"
        if kind in _LAST_KINDS or data.get("done") is True or any(at(data, path) for path in _ENDINGS):
            is_open = False
        elif (
            kind in (*_USUAL_TEXT, "message_start")
            or data.get("done") is False
            or any(at(data, path) for path in _CHUNKS)
        ):
            is_open = True
    # Earlier in the stream, such a status may be a tool's, from which the app recovers.
    statuses = (data.get("status") for kind, data in reversed(events) if kind != END)
    if (status := str(next(statuses, None)).lower()) in ("error", "failed"):
        return f"the stream ended with the status `{status}`"
    return "the stream ended before its last event" if is_open else ""


def _piece(event: Event, output: str | None) -> Any:
    if output:
        return at(event.data, output)
    usual = (_USUAL_TEXT.get(event.kind), "output", "choices.0.delta.content")
    found = [at(event.data, path) for path in usual if path]
    if event.data.keys() == {"message"} and not isinstance(event.data["message"], dict):
        found.append(as_text(event.data["message"]))  # Such as the citation [1], which reads as JSON.
    return next((each for each in found if isinstance(each, str)), None)


def _joined(pieces: Sequence[tuple[str, Any]]) -> Any:
    """Some apps send the text so far in each event, and some end with the whole text."""
    if pieces and not any(isinstance(piece, str) for _, piece in pieces):
        return pieces[-1][1]
    texts = [as_text(piece) for _, piece in pieces]
    kinds = sorted({kind for kind, _ in pieces})
    # Two short pieces, such as "ha" twice, are more likely two tokens.
    if texts[2:] or kinds[1:] or (texts[1:] and len(texts[0]) >= _TOO_LONG_FOR_A_TOKEN):
        is_growing = texts[0] != texts[-1] and all(now.startswith(was) for was, now in pairwise(texts))
        if is_growing or texts[-1].strip() == "".join(texts[:-1]).strip():
            return texts[-1]
    if kinds[1:]:
        raise Ungradable(
            f"the stream has text in several kinds of event ({some(kinds)}): "
            "start `target.output` with the kind that the user sees"
        )
    return "".join(texts)


def _merged(key: str, values: Sequence[Any]) -> Any:
    """Every source and call counts, and a flag or an error stays. Of the rest, the last word holds."""
    if key not in ("sources", "tool_calls"):
        return next(filter(None, reversed(values)), values[-1])
    if key == "sources":
        return flattened(list(values))
    calls: list[Any] = []
    places: dict[tuple[str, str], int] = {}
    for value in values:
        named: dict[tuple[str, str], int] = {}
        for entry in flattened([value]):
            id = next(filter(None, (at(entry, name) for name in _CALL_IDS)), None)
            call = next(iter(messages.tool_calls([entry])), None)
            known = (as_text(id), call["name"]) if id and call else None
            # A later event may repeat a call. Some servers reuse an id, so the arguments must agree too.
            place = places.pop(known, None) if known else None
            if place is None or not _is_repeat(calls[place], entry):
                place = len(calls)
            calls[place : place + 1] = [entry]
            named |= {known: place} if known else {}
        places |= named
    return calls


def _is_repeat(earlier: Any, later: Any) -> bool:
    was, now = messages.tool_calls([earlier, later])
    return was == now or was.keys() == {"name"}


def _streamed_calls(events: Sequence[Event]) -> list[dict[str, str]]:
    """OpenAI's chat API sends a call's name and arguments in pieces, under the call's index."""
    calls: dict[str, dict[str, str]] = {}
    for event in events:
        parts = at(event.data, "choices.0.delta.tool_calls")
        for part in parts if isinstance(parts, list) else ():
            index = at(part, "index")
            call = calls.setdefault(f"{len(calls)}." if index is None else str(index), {})
            for key in ("name", "arguments"):
                call[key] = call.get(key, "") + str(at(part, f"function.{key}") or "")
    return list(calls.values())

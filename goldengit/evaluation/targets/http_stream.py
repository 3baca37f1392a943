"""A reply that came as server-sent events, put together."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from goldengit.clients.retries import Failure, Ungradable
from goldengit.formats import messages
from goldengit.formats.dotted import at
from goldengit.model.items.item import as_text
from goldengit.model.words import some
from goldengit.scorers.json_values import RepeatedKey, parse

END = "[DONE]"

_USUAL_TEXT = {
    "response.output_text.delta": "delta",  # OpenAI's Responses API
    "content_block_delta": "delta.text",  # Anthropic
    "text-delta": "delta",  # The AI SDK
}
_ENDINGS = (
    *("finish_reason", "finishReason", "choices.0.finish_reason"),
    *("delta.stop_reason", "response.incomplete_details.reason"),
)
_is_reasoning = re.compile(r"(?i)reasoning|think|thought").search
_TOO_LONG_FOR_A_TOKEN = 12


class _Event(NamedTuple):
    kind: str
    """The event's name, or else the type that its data states."""
    data: Mapping[str, Any]
    """Its data under its kind, and beside that the data's own fields."""


def assembled(stream: str, output: str | None, paths: Mapping[str, str]) -> dict[str, Any]:
    """`output` is the path to each event's piece of text, and `paths` lead to what else a reply reports."""
    events = list(_events(stream))
    reply: dict[str, Any] = {"tool_calls": _streamed_calls(events) or None}
    for key, path in (
        *paths.items(),
        ("error", "response.error"),
        *(("finish_reason", each) for each in _ENDINGS),
    ):
        values = [value for event in events if (value := at(event.data, path)) is not None]
        if values := list(filter(messages.ending, values)) if key == "finish_reason" else values:
            reply[key] = _merged(key, values)
    pieces = [
        (event.kind, piece)
        for event in events
        if not _is_reasoning(event.kind) and (piece := _piece(event, output)) not in (None, "")
    ]
    if events and not (pieces or any(reply.get(key) for key in ("error", "tool_calls", "finish_reason"))):
        raise Ungradable("no event of the stream has the answer: name its field as `target.output`")
    return {**reply, "output": _joined(pieces)}


def _events(stream: str) -> Iterator[_Event]:
    blocks = re.split(r"\n\n+", re.sub(r"\r\n?", "\n", stream))
    for number, block in enumerate(blocks, 1):
        fields = [
            (key, rest.removeprefix(" ")) for key, _, rest in (x.partition(":") for x in block.split("\n"))
        ]
        if not (lines := [value for key, value in fields if key == "data"]):
            continue
        if (text := "\n".join(lines)) == END:
            return
        data: Any = text
        try:
            data = parse(text) if text.startswith(("{", "[", '"')) else text
        except RepeatedKey as error:
            raise Ungradable(f"an event of the stream is ambiguous: {error}") from None
        except ValueError:
            if number == len(blocks):
                raise Failure("the stream ended in the middle of an event") from None
        own = data if isinstance(data, dict) else {}
        names = (dict(fields).get("event"), own.get("type"), own.get("event"))
        kind = next((name for name in names if name and isinstance(name, str)), "message")
        yield _Event(kind, {kind: data, **own})


def _piece(event: _Event, output: str | None) -> Any:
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
    return [entry for value in values for entry in (value if isinstance(value, list) else [value])]


def _streamed_calls(events: Sequence[_Event]) -> list[dict[str, str]]:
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

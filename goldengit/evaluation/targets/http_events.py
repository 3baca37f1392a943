"""The events of a streamed reply: server-sent events, lines of JSON, or the data stream of the AI SDK 4."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from goldengit.clients.retries import Ungradable
from goldengit.scorers.json_values import RepeatedKey, parse

END = "[DONE]"
BROKEN = "[broken]"
"""The kind of a last event of which only a part came."""

_PART_KINDS = {
    "0": "text-delta",
    "3": "error",
    "9": "tool_calls",
    "d": "finish",
    "e": "finish",
    "h": "sources",
}
_is_part = re.compile(r'[0-9a-k]:["\[{]').match
_is_field = re.compile(r"(?:data|event|id|retry)?:").match
_is_object = re.compile(r'\{\s*".*\}\s*').fullmatch


class Event(NamedTuple):
    kind: str
    """The event's name, or else the type that its data states."""
    data: Mapping[str, Any]
    """Its data under its kind, and beside that the data's own fields."""


def events_of(media_type: str, body: str) -> list[Event] | None:
    """None if it is no stream. Many servers send theirs as plain text, so the content decides too."""
    body = re.sub(r"\r\n?", "\n", body)
    lines = [line for line in body.split("\n") if line.strip()]
    has_fields = all(map(_is_field, lines)) and re.search(r"(?m)^data:.*\n(?:\n|data:)", body)
    if media_type == "text/event-stream" or has_fields:
        return _server_sent(body)
    if re.search(r'(?m)^(?:[03]:"|f:\{)', body) and all(map(_is_part, lines[:-1])):
        return [_part(line) for line in lines]
    has_objects = lines[1:] and all(map(_is_object, lines[:-1])) and lines[-1].startswith("{")
    if has_objects or re.search(r"ndjson|json-?l", media_type):
        return [_event(BROKEN if (data := _json(line)) is None else None, data) for line in lines]
    return None


def _server_sent(body: str) -> list[Event]:
    found = [(name, text, _json(text), is_whole) for name, text, is_whole in _blocks(body)]
    # Among plain text, "hi", [1] and {} are text too, though they read as JSON.
    plain = Counter(name for name, _, data, _ in found if data is None)
    quoted = Counter(name for name, _, data, _ in found if isinstance(data, str))
    events = []
    for name, text, data, is_whole in found:
        is_plain = plain[name] >= max(quoted[name], 1)
        if data is None and not is_whole and text.startswith(("{", "[", '"')):
            events.append(_event(BROKEN, text))
        elif data is None or (is_plain and not (data and isinstance(data, dict))):
            events.append(_event(name, text))
        else:
            events.append(_event(name, data))
    return events


def _blocks(body: str) -> Iterator[tuple[str | None, str, bool]]:
    """Each event's name and data, and whether the empty line after it came."""
    blocks = re.split(r"\n\n+", body)
    for number, block in enumerate(blocks, 1):
        fields = [
            (key, rest.removeprefix(" ")) for key, _, rest in (x.partition(":") for x in block.split("\n"))
        ]
        if not (lines := [value for key, value in fields if key == "data"]):
            continue
        if (text := "\n".join(lines)) == END:
            yield END, "", True
            return
        yield dict(fields).get("event"), text, number < len(blocks)


def _part(line: str) -> Event:
    code, _, text = line.partition(":")
    if (data := _json(text)) is None:
        return _event(BROKEN, text)
    return _event(_PART_KINDS.get(code, code), {"delta": data} if code == "0" else data)


def _json(text: str) -> Any:
    """None if it is no JSON object, list or string."""
    try:
        return parse(text) if text.startswith(("{", "[", '"')) else None
    except RepeatedKey as error:
        raise Ungradable(f"an event of the stream is ambiguous: {error}") from None
    except ValueError:
        return None


def _event(name: str | None, data: Any) -> Event:
    own = data if isinstance(data, dict) else {}
    names = (name, own.get("type"), own.get("event"))
    kind = next((each for each in names if each and isinstance(each, str)), "message")
    return Event(kind, {kind: data, **own})

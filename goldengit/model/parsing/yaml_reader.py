"""The one YAML reader: a value is what was typed.

An unquoted scalar is a number, a boolean or null only if it is JSON and prints back the same, so
`1840.00`, `007`, `no` and `2026-07-31` stay text. YAML libraries disagree on all four, which is why
this builds values straight from libyaml's events.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml
from yaml._yaml import CParser
from yaml.events import MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from goldengit.model.errors import BadFile

MAX_DEPTH = 50
FLOAT_TAG = "tag:yaml.org,2002:float"
"""The one tag that is read, since the writer needs it for numbers such as 1e-07."""

Keys = tuple[str | int, ...]
"""The way from the top of a document to one value."""

Read = Callable[[bytes, str], Any]
"""`read`, or something that remembers its answers. What it returns must not be changed."""

_WORDS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+)?(?:e[-+][0-9]+)?").fullmatch
_MAY_NOT_BE_TEXT = frozenset("-0123456789tfn")
_QUOTE_IT = "put quotes around text that holds `: ` or starts with a symbol"


class Span(NamedTuple):
    """Where a key and its value, or a list entry, are in the file. Offsets count characters."""

    line: int
    start: int
    value_start: int
    end: int
    flow: bool = False
    """Whether the value is a collection in brackets or braces."""


def typed(text: str) -> Any:
    """The value of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER(text):
        number = json.loads(text)
        if json.dumps(number) == text:
            return number
    return text


def read(source: bytes | str, path: str) -> Any:
    """The document as JSON data. `path` names it in messages."""
    return Reader(source, path, None).document()


def locate(source: bytes | str, path: str) -> dict[Keys, Span]:
    """Where each value is in the file."""
    spans: dict[Keys, Span] = {}
    Reader(source, path, spans).document()
    return spans


def line_of(source: bytes | str, keys: Keys) -> int:
    """The line of a value, or of the nearest value around it that exists."""
    spans = locate(source, "")
    return next((spans[keys[:n]].line for n in range(len(keys), 0, -1) if keys[:n] in spans), 1)


def walk(data: Any, keys: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """JSON data and every value inside it, outermost first."""
    yield keys, data
    if isinstance(data, dict | list):
        for key, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from walk(inner, (*keys, key))


def _is_tagged_float(event: Any) -> bool:
    return bool(event.tag == FLOAT_TAG) and isinstance(typed(getattr(event, "value", "")), float)


class Reader:
    def __init__(self, source: bytes | str, path: str, spans: dict[Keys, Span] | None) -> None:
        self.source = source
        self.path = path
        self.spans = spans
        self.end = 0

    def document(self) -> Any:
        try:
            next_event: Any = CParser(self.source).get_event
            next_event()
            if type(next_event()) is yaml.StreamEndEvent:
                return None
            value = self.value(next_event(), (), next_event)
            next_event()
            if type(event := next_event()) is not yaml.StreamEndEvent:
                raise self.fault(event, "a second YAML document starts here", "keep one to a file")
        except yaml.MarkedYAMLError as error:
            # The context is where a quote or bracket opened; the problem may be the end of the file.
            unclosed = error.context and "block" not in error.context
            mark = error.context_mark if unclosed else error.problem_mark
            line = mark.line + 1 if mark else 1
            raise BadFile(self.path, line, f"not valid YAML: {error.problem}", _QUOTE_IT) from None
        except yaml.reader.ReaderError as error:
            data = self.source if isinstance(self.source, bytes) else self.source.encode()
            line = data.count(b"\n", 0, error.position) + 1
            raise BadFile(self.path, line, error.reason, "save the file as UTF-8 text") from None
        except UnicodeError:
            raise BadFile(self.path, 1, "not valid Unicode", "save the file as UTF-8 text") from None
        return value

    def value(self, event: Any, keys: Keys, next_event: Any) -> Any:
        if event.anchor or (event.tag and not _is_tagged_float(event)):
            fix = "write the value out, in quotes if it starts with *, & or !"
            raise self.fault(event, "YAML aliases, anchors and tags are not supported", fix)
        if hasattr(event, "value"):
            self.end = event.end_mark.index
            return event.value if event.style and not event.tag else typed(event.value)
        if len(keys) >= MAX_DEPTH:
            raise self.fault(event, f"nested more than {MAX_DEPTH} deep", "flatten the value")
        return self.collection(event, keys, next_event)

    def collection(self, opening: Any, keys: Keys, next_event: Any) -> Any:
        is_mapping, spans = type(opening) is MappingStartEvent, self.spans
        closing: Any = MappingEndEvent if is_mapping else SequenceEndEvent
        values: dict[Any, Any] = {}
        key: str | int
        first: Any
        event: Any
        while type(first := next_event()) is not closing:
            if not is_mapping:
                key, event = len(values), first
            elif first.anchor or not hasattr(first, "value") or first.tag:
                raise self.fault(first, "a key must be plain text", _QUOTE_IT)
            elif (key := first.value) in values:
                raise self.fault(first, f"`{key}` is given twice", "keep one")
            else:
                event = next_event()
            # Most values are plain text, and a call for each would take a fifth of the time.
            if spans is None and event.__class__ is ScalarEvent and not (event.anchor or event.tag):
                text = event.value
                values[key] = typed(text) if text[:1] in _MAY_NOT_BE_TEXT and not event.style else text
                continue
            values[key] = self.value(event, (*keys, key), next_event)
            if spans is not None:
                start, flow = first.start_mark, bool(getattr(event, "flow_style", False))
                spans[*keys, key] = Span(start.line + 1, start.index, event.start_mark.index, self.end, flow)
        # libyaml ends a block collection past any comments below it; we end it with its last value.
        if opening.flow_style:
            self.end = first.end_mark.index
        return values if is_mapping else list(values.values())

    def fault(self, event: Any, cause: str, fix: str) -> BadFile:
        return BadFile(self.path, event.start_mark.line + 1, cause, fix)

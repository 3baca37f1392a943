"""The conversations in a file of traces. A new tool is one file and one line in the table here."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from goldengit.formats.tables.reader import TableFile, decode
from goldengit.formats.tables.rows import Row, Table, lookup
from goldengit.formats.traces import langfuse, langsmith, opentelemetry
from goldengit.formats.traces.payloads import Message
from goldengit.formats.traces.span import Span, folded
from goldengit.formats.traces.turns import Turn
from goldengit.model.errors import BadFile, BadInput, Fix
from goldengit.model.grouping import grouped


class Tool(NamedTuple):
    name: str
    fits: Callable[[Mapping[str, Any]], bool]
    read: Callable[[Iterable[Row]], Iterable[Span]]


TOOLS = [
    Tool("LangSmith", langsmith.fits, langsmith.read),
    Tool("Langfuse", langfuse.fits, langfuse.read),
    Tool("OpenTelemetry", opentelemetry.fits, opentelemetry.read),
]

_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_AS_TABLE = Fix("to read it as a plain table, name its columns", "--map input=COLUMN")


class Conversation(NamedTuple):
    """A session, or a trace that is in none."""

    turns: list[Turn]

    @property
    def questions(self) -> list[Any]:
        """With those that the first trace repeats from before the file began."""
        return [*self.turns[0].request.questions, *(turn.request.questions[-1] for turn in self.turns[1:])]

    @property
    def first_span(self) -> Span:
        return self.turns[0].tree.spans[0]


def read_traces(file: TableFile) -> list[Conversation] | None:
    """Of a JSON file; None for any other. Traces in an unknown shape are refused, as their rows are steps."""
    return _read(_json_rows(file), file.name)


def traces_in(table: Table) -> list[Conversation] | None:
    """The same for a file that has been read as a table, such as CSV."""
    empty = dict.fromkeys(table.columns)
    return _read((Row(row.line, {**empty, **row.cells}) for row in table.rows), table.name)


def _read(rows: Iterator[Row], name: str) -> list[Conversation] | None:
    try:
        head = next(rows)
        tool = next((each for each in TOOLS if each.fits(head.cells)), None)
    except (BadInput, StopIteration, RecursionError):
        return None  # The reader of tables says what is wrong with it.
    if tool is None:
        if _has_spans(head.cells):
            known = "OpenTelemetry's OTLP JSON or list of spans, Langfuse's or LangSmith's"
            raise BadInput(f"{name} holds traces in a shape that is not {known}", _AS_TABLE)
        return None
    try:
        found = _conversations(_turns(tool.read(_fitting(chain([head], rows), name, tool))))
    except _MALFORMED as error:
        cause = f"{name} looks like traces from {tool.name}, but is not as that writes them ({error!r})"
        raise BadInput(cause, "export them again") from None
    if not any(turn.request.questions or turn.item for each in found for turn in each.turns):
        fix = "have the instrumentation record the content of messages, and export whole traces"
        raise BadInput(f"no trace in {name} shows what a user asked", fix)
    return found


def _json_rows(file: TableFile) -> Iterator[Row]:
    """Not by the reader of tables, which refuses the NaN that tools write and wants a single list."""
    text = decode(file.content, file.name, file.encoding)
    if not text.startswith(("{", "["), _skip(text, 0)):
        return
    decoder, position, line, in_list = json.JSONDecoder(parse_constant=lambda _: None), 0, 1, False
    while (start := _skip(text, position)) < len(text):
        line, position = line + text.count("\n", position, start), start + 1
        if text[start] == ("]" if in_list else "["):
            in_list = not in_list
            continue
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise BadFile(file.name, line, f"not valid JSON: {getattr(error, 'msg', 'too large')}") from None
        yield Row(line, value if isinstance(value, dict) else {})
        line += text.count("\n", start, position)
    if in_list:
        raise BadFile(file.name, line, "not valid JSON: the list is not closed")


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _fitting(rows: Iterable[Row], name: str, tool: Tool) -> Iterator[Row]:
    for row in rows:
        if not (tool.fits(row.cells) or row.cells.get("data") == []):  # The last page may be empty.
            raise BadFile(name, row.line, f"this is no part of a trace from {tool.name}, as the first row is")
        yield row


def _has_spans(record: Mapping[str, Any]) -> bool:
    for place in ("", "data.0", "spans.0", "data.spans.0", "data.0.spans.0", "traces.0.spans.0"):
        keys = folded(lookup(record, filter(None, place.split(".")))).keys()
        if "spans" in place and keys & {"traceid", "spanid", "context"}:
            return True
        # A message in a chat log may have a trace and a parent too.
        if "traceid" in keys and keys & {"parentid", "parentspanid", "localendpoint"} and "role" not in keys:
            return True
    return False


def _turns(spans: Iterable[Span]) -> list[Turn]:
    """In the order of time. Exports that overlap repeat spans."""
    distinct = {(span.trace, span.id): span for span in spans}
    traces = grouped(distinct.values(), lambda span: span.trace).values()
    turns = (turn for trace in traces for turn in Turn(trace).split())
    return sorted((turn for turn in turns if turn.is_of_system), key=lambda turn: turn.start)


def _conversations(traces: Iterable[Turn]) -> list[Conversation]:
    """A trace goes on with its session, or else with the conversation that its input repeats."""
    found, waiting = [], defaultdict[str, deque[Conversation]](deque)
    for trace in traces:
        questions, answers = trace.request
        session = repr((trace.session, trace.item)) if trace.session and questions else ""
        earlier = waiting[session or _so_far(questions[: len(answers)], answers[-1] if answers else None)]
        if not earlier:
            found.append(conversation := Conversation([trace]))
        elif len(answers) < len(questions):
            (conversation := earlier.popleft()).turns.append(trace)
        else:  # It only brings a tool's result back to the model.
            conversation = earlier.popleft()
            conversation.turns[-1] = Turn([*conversation.turns[-1].spans, *trace.spans])
        if questions:
            waiting[session or _so_far(questions, trace.answer)].append(conversation)
    return found


def _so_far(questions: Sequence[Any], answer: Any) -> str:
    text, calls = (answer.text, answer.calls) if isinstance(answer, Message) else (answer, ())
    return repr((list(questions), text.strip() if isinstance(text, str) else text, list(calls)))

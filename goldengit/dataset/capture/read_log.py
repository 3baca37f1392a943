"""The questions in a log. Nothing leaves this module with personal data in it, not even an error."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import PurePath
from typing import Any

from goldengit.formats.tables.columns import USUAL_NAMES
from goldengit.formats.tables.reader import TableFile
from goldengit.formats.tables.rows import Row, Table, find_columns, fold, lookup
from goldengit.formats.traces.reader import Conversation, read_traces, traces_in
from goldengit.formats.traces.span import decoded
from goldengit.formats.traces.transcripts import read_log, user_turns
from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.assignments import apply, from_text
from goldengit.model.items.fields import Fields
from goldengit.model.items.item import as_text
from goldengit.model.privacy.redactor import Redactor, redact
from goldengit.model.words import some

INPUT_COLUMNS = (
    ("input", "turns", *USUAL_NAMES["input"]),
    ("message", "customer_message", "utterance", "text", "body", "description", "content"),
)
"""The names that an import knows, and failing those the ones that logs and tickets use."""

MAPPABLE = (
    *("input", "turns", "language", "profile", "slice", "risk", "source", "scenario", "failure_type"),
    *("tags", "notes", "metadata"),
)
"""No criterion is among them: what the system once said is no standard for what it should say."""

_IS_RANDOM_ID = re.compile(r"[\da-f]{32}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}").fullmatch
_MOST_NESTED = 20


@dataclass(frozen=True)
class LogEntry:
    line: int
    inputs: Sequence[Any]
    """One for a question, more for a conversation, and none where the row has nothing from a user."""
    fields: Fields
    """The mapped columns."""
    trace: Mapping[str, str] = field(default_factory=dict)
    """Of a trace: its `trace_id`, its `session_id` if it has one, and why it `failed` if it did."""

    @property
    def text(self) -> str:
        return "\n".join(map(as_text, self.inputs))


def safe_name(log: TableFile) -> str:
    """The file's name without its folder, and without personal data."""
    path = PurePath(log.name if log.path else log.name.strip("<>"))
    return redact(redact(path.stem) + path.suffix).encode(errors="replace").decode()


def entries(log: TableFile, separate: bool, allowed: Sequence[str] = ()) -> list[LogEntry]:
    """One for each row, or with `separate` for each thing that a user said."""
    for name in log.mapping:
        if name.partition(".")[0] not in MAPPABLE or name.startswith(("input.", "turns.")):
            fix = Fix("a logged answer is never a criterion; keep it for the reviewer", "--map notes=COLUMN")
            raise BadInput(f"`{name}` cannot be taken from a log, only {some(MAPPABLE, 20)}", fix)
    try:
        log = replace(log, name=safe_name(log))
        is_table = bool(log.mapping.keys() & {"input", "turns"})
        if is_table or not (traces := read_traces(log)):
            table = read_log(log, chain(*INPUT_COLUMNS))
            if is_table or not (traces := traces_in(table)):
                return list(_entries(table, log.mapping, separate, allowed))
        return list(_of_traces(traces, log, separate, allowed))
    except BadInput as error:  # It may quote a cell, as when a file without a header lists its columns.
        raise BadInput(redact(error.message), Fix(redact(error.fix.advice), error.fix.command)) from None


def _entries(
    table: Table, mapping: Mapping[str, str], separate: bool, allowed: Sequence[str]
) -> Iterator[LogEntry]:
    if not table.rows:
        raise BadInput(f"{table.name} has no rows")
    paths = find_columns(table, mapping, MAPPABLE)
    named = [paths.pop(name) for name in ("input", "turns") if name in paths]
    for row, inputs in zip(table.rows, _inputs(table, named), strict=True):
        # A column such as `customer` may be the message itself, and not its writer's name.
        beside = {column: cell for column, cell in row.cells.items() if cell not in inputs}
        redactor = Redactor([beside, {"input": inputs}], allowed)
        inputs, fields = redactor.data(inputs), _mapped(row, paths, redactor)
        for part in [[each] for each in inputs] if separate and inputs else [inputs]:
            yield LogEntry(row.line, part, fields)


def _of_traces(
    conversations: Sequence[Conversation], log: TableFile, separate: bool, allowed: Sequence[str]
) -> Iterator[LogEntry]:
    rows = [Row(each.first_span.line, _columns(each)) for each in conversations]
    paths = find_columns(Table(log.name, list(rows[0].cells), rows), log.mapping, MAPPABLE)
    for row, conversation in zip(rows, conversations, strict=True):
        turns, questions = conversation.turns, conversation.questions
        redactor = Redactor([_beside(conversation), {"input": questions}], allowed)
        inputs, fields = redactor.data(questions), _mapped(row, paths, redactor)
        if separate and inputs:
            # The first trace may repeat earlier questions.
            askers = [turns[0]] * (len(inputs) - len(turns)) + turns
            parts = [([each], turn) for each, turn in zip(inputs, askers, strict=True)]
        else:
            parts = [(inputs, next((turn for turn in turns if turn.failure), turns[0]))]
        for part, turn in parts:
            trace = {"trace_id": turn.spans[0].trace, "session_id": turn.session, "failed": turn.failure}
            # A name such as Ada may stand in a random id by chance.
            safe = {k: v if _IS_RANDOM_ID(v) else redactor.data(v, k) for k, v in trace.items() if v}
            yield LogEntry(row.line, part, fields, safe)


def _columns(conversation: Conversation) -> dict[str, Any]:
    """What can be mapped from a trace."""
    last, spans = conversation.turns[-1], conversation.turns[0].tree.spans
    metadata = {key: value for span in reversed(spans) for key, value in span.metadata.items()}
    return {"output": last.output, "error": last.error, "scores": last.scores, "metadata": metadata}


def _beside(conversation: Conversation) -> list[Any]:
    """Where else a trace may give away a name that is in the question, each text once."""
    spans = [span for turn in conversation.turns for span in turn.tree.spans]
    # Without a key above it, a tool's or a product's `name` would be taken for the writer's.
    values = [{"content": each} for span in spans for each in (span.input, span.output)]
    values += [{"metadata": span.metadata} for span in spans]
    steps = " ".join({span.name for span in spans})
    return [_without_agents(each, steps) for each in {repr(value): value for value in values}.values()]


def _without_agents(value: Any, steps: str, depth: int = _MOST_NESTED) -> Any:
    """In a ticket, an `agent` is a person. One that a span is named after is a program, such as `billing`."""
    match decoded(value) if depth else None:
        case list(entries):
            return [_without_agents(each, steps, depth - 1) for each in entries]
        case dict(fields):
            kept = (key for key in fields if not ("agent" in fold(key) and str(fields[key]) in steps))
            return {key: _without_agents(fields[key], steps, depth - 1) for key in kept}
    return value


def _inputs(table: Table, named: Sequence[tuple[str, ...]]) -> list[list[Any]]:
    if named:
        return [_said(lookup(row.cells, named[0])) for row in table.rows]
    transcripts = [user_turns(row.cells) for row in table.rows]
    columns = _input_columns(table)
    if len(columns) == 1:
        rows = zip(table.rows, transcripts, strict=True)
        return [turns or _said(row.cells.get(columns[0])) for row, turns in rows]
    if any(transcripts) or None not in transcripts:
        return [turns or [] for turns in transcripts]
    cause = f"the input could be any of {some(columns)}" if columns else "no column is known as the input"
    fix = Fix(f"name one of its columns, {some(table.columns, 30)}", "--map input=COLUMN")
    raise BadInput(f"{table.name}: {cause}", fix)


def _input_columns(table: Table) -> list[str]:
    tiers = ([c for c in table.columns if fold(c) in map(fold, names)] for names in INPUT_COLUMNS)
    return next(filter(None, tiers), [])


def _said(value: Any) -> list[Any]:
    """A cell holds a transcript, a list of turns, or one input."""
    if (turns := user_turns(value)) is not None:
        return turns
    is_turns = isinstance(value, list) and all(isinstance(turn, str) for turn in value)
    inputs = (each.strip() if isinstance(each, str) else each for each in (value if is_turns else [value]))
    return [each for each in inputs if each not in (None, "")]


def _mapped(row: Row, paths: Mapping[str, tuple[str, ...]], redactor: Redactor) -> Fields:
    given = {}
    for name, keys in paths.items():
        # The column's own name may be all that marks a phone number or a key.
        if (value := redactor.data(lookup(row.cells, keys), keys[-1])) not in (None, ""):
            given[name] = from_text(name, value) if isinstance(value, str) and "." not in name else value
    fields: Fields = redactor.data(apply({}, given))
    return fields

"""Langfuse's traces, observations and scores: nested as it downloads them, or as rows of an export."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from goldengit.formats.tables.rows import Row
from goldengit.formats.traces.conventions import described
from goldengit.formats.traces.span import Feedback, Span, decoded, first, folded, kind_of, moment, number

_TRACE = "trace"
"""The id of the span that stands for a trace itself, whose input and output an application may set."""


def fits(record: Mapping[str, Any]) -> bool:
    fields = next(_entries(record), {})
    return _is_observation(fields) or _is_trace(fields) or _is_score(fields)


def read(rows: Iterable[Row]) -> Iterator[Span]:
    for row in rows:
        for fields in _entries(row.cells):
            if _is_observation(fields):
                yield _observation(row.line, fields)
            elif not _is_score(fields):
                yield _step(row.line, fields, Span(str(fields["id"]), _TRACE))
            elif _scored(fields):  # A score may also be of a whole session or experiment.
                yield _score(row.line, fields)


def _entries(record: Any) -> Iterator[dict[str, Any]]:
    fields = folded(record)
    if "id" in fields and "traces" not in fields:
        yield fields
    for key in ("trace", "traces", "data", "observations", "scores"):
        inner = decoded(fields.get(key))
        for each in inner if isinstance(inner, list) else [inner]:
            yield from _entries(each) if isinstance(each, dict) else ()


def _is_observation(fields: Mapping[str, Any]) -> bool:
    has_own_keys = fields.keys() & {"parentobservationid", "projectid", "level", "usagedetails"}
    return fields.keys() >= {"traceid", "type", "starttime"} and bool(has_own_keys)


def _is_trace(fields: Mapping[str, Any]) -> bool:
    has_own_keys = fields.keys() & {"htmlpath", "bookmarked", "observations"}
    return "timestamp" in fields and bool(has_own_keys) and bool(fields.keys() & {"input", "projectid"})


def _is_score(fields: Mapping[str, Any]) -> bool:
    return fields.keys() >= {"name", "source", "datatype", "value"}


def _scored(score: Mapping[str, Any]) -> Any:
    """The trace that a score is about."""
    subject = folded(score.get("subject"))
    return first(score.get("traceid"), subject.get("id" if subject.get("kind") == "trace" else "traceid"))


def _score(line: int, fields: Mapping[str, Any]) -> Span:
    value, label = fields.get("value"), first(fields.get("stringvalue"), fields.get("value"))
    # A category's number is only its position, or 0.
    is_number = fields["datatype"] in ("NUMERIC", "BOOLEAN")
    feedback = Feedback(
        str(fields["name"]), number(value) if is_number else None, "" if is_number else str(label)
    )
    return Span(str(_scored(fields)), str(fields["id"]), _TRACE, line, "evaluator", feedback=[feedback])


def _observation(line: int, fields: Mapping[str, Any]) -> Span:
    span = Span(
        str(fields["traceid"]),
        str(fields["id"]),
        str(fields.get("parentobservationid") or _TRACE),
        name=str(fields.get("name") or ""),
        start=moment(fields["starttime"]),
        end=moment(fields.get("endtime")),
        error=str(fields.get("statusmessage") or "an error") if fields.get("level") == "ERROR" else "",
    )
    # What came in through OpenTelemetry keeps its attributes.
    if isinstance(attributes := decoded(folded(fields.get("metadata")).get("attributes")), dict):
        span = described(span, attributes)
    costs = (
        folded(fields.get("costdetails")).get("total"),
        *map(fields.get, ("totalcost", "calculatedtotalcost")),
    )
    tokens_in, tokens_out = _tokens(fields)
    span = replace(
        span,
        kind=span.kind if span.kind != "other" else kind_of(fields["type"]),
        input_tokens=tokens_in,
        output_tokens=tokens_out,
        cost=number(*costs) or None,  # Zero stands for a model without a price.
    )
    return _step(line, fields, span)


def _step(line: int, fields: Mapping[str, Any], span: Span) -> Span:
    metadata = decoded(fields.get("metadata"))
    own = (
        {key: value for key, value in metadata.items() if key != "attributes"}
        if isinstance(metadata, dict)
        else {}
    )
    given, returned = _unquoted(fields.get("input")), _unquoted(fields.get("output"))
    if given == returned == "":  # As some exports spell what was never set.
        returned = None
    return replace(
        span,
        line=line,
        input=first(given, span.input),
        output=_either(returned, span.output),
        session=str(fields.get("sessionid") or ""),
        metadata={**span.metadata, **own, "user_id": fields.get("userid")},
    )


def _either(own: Any, other: Any) -> Any:
    """An empty list is an answer too: a retriever found nothing."""
    return other if own is None or (own == "" and other is not None) else own


def _unquoted(value: Any) -> Any:
    """A download spells these as JSON, so text comes in quotes."""
    if isinstance(value, str) and (value.startswith('"') or value == "null"):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _tokens(fields: Mapping[str, Any]) -> tuple[float | None, float | None]:
    counts = folded(first(decoded(fields.get("usagedetails")), fields.get("usage")))
    if counts.get("unit") not in (None, "TOKENS"):
        return None, None
    tokens = {key: number(value) or 0 for key, value in counts.items() if "cost" not in key}
    read, written = tokens.get("input", 0), tokens.get("output", 0)
    # Cached and reasoning tokens are counted apart, unless the total shows that they are included.
    if read + written != tokens.get("total"):
        read, written = (sum(n for key, n in tokens.items() if side in key) for side in ("input", "output"))
    return (read, written) if read or written else (None, None)

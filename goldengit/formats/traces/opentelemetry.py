"""OpenTelemetry's spans and log records: OTLP as JSON, and flat lists as SDKs and Phoenix write them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from goldengit.formats.tables.rows import Row, lookup
from goldengit.formats.traces.conventions import Event, described
from goldengit.formats.traces.printed import parsed
from goldengit.formats.traces.span import Span, decoded, first, folded, moment
from goldengit.model.grouping import grouped

_LISTS = (
    *("resourcespans", "batches", "scopespans", "instrumentationlibraryspans", "spans"),
    *("resourcelogs", "scopelogs", "logrecords", "resourcemetrics", "data"),
)
"""OTLP's levels. `batches` is Tempo's word for the first, and `data` holds a page of Phoenix's spans."""
_ERROR = ("2", "ERROR", "STATUS_CODE_ERROR")


def fits(record: Mapping[str, Any]) -> bool:
    if folded(record).keys() & {"resourcespans", "resourcelogs", "resourcemetrics"}:
        return True
    fields = next(_entries(record), {})
    if str(fields.get("eventname")).startswith("gen_ai."):
        return all(_ids(fields))
    has_attributes = any(key.startswith("attributes") for key in fields) or "starttimeunixnano" in fields
    return all(_ids(fields)) and has_attributes and _start(fields) is not None


def read(rows: Iterable[Row]) -> Iterator[Span]:
    entries = [(row.line, fields) for row in rows for fields in _entries(row.cells)]
    # A log record is an event of the span that it names.
    logs = [fields for _, fields in entries if _start(fields) is None]
    by_span = grouped(logs, _ids)
    for line, fields in entries:
        if _start(fields) is not None:
            own = parsed(first(fields.get("events"), fields.get("spanevents"))) or ()
            events = [*map(folded, own), *by_span.get(_ids(fields), ())]
            yield _span(line, fields, list(map(_event, events)))


def _entries(record: Any) -> Iterator[dict[str, Any]]:
    """The spans and log records in it, by folded key but for attributes that are columns."""
    fields = folded(record)
    if lists := [key for key in _LISTS if isinstance(fields.get(key), list)]:
        for key in lists:
            for each in fields[key] if key != "resourcemetrics" else ():
                yield from _entries(each)
    elif isinstance(fields.get("trace"), dict):
        yield from _entries(fields["trace"])
    elif fields:
        columns = {
            # Phoenix keeps a whole group, such as `gen_ai`, in one column.
            key[11:]: value if "." in key[11:] else parsed(value)
            for key, value in record.items()
            if key.startswith("attributes.")
        }
        yield fields | ({"attributes": columns} if columns else {})


def _ids(fields: Mapping[str, Any]) -> tuple[str, str]:
    context = folded(first(fields.get("context"), fields.get("spancontext")))
    trace, span = (
        first(fields.get(key), context.get(key), fields.get(f"context{key}")) for key in ("traceid", "spanid")
    )
    return _id(trace), _id(span or fields.get("id"))


def _id(value: Any) -> str:
    return str(value or "").removeprefix("0x")


def _start(fields: Mapping[str, Any]) -> Any:
    return first(fields.get("starttimeunixnano"), fields.get("starttime"))


def _span(line: int, fields: Mapping[str, Any], events: list[Event]) -> Span:
    trace, id = _ids(fields)
    if not (trace and id):
        raise ValueError("a span has no id")
    parent = first(
        *map(fields.get, ("parentspanid", "parentid")), folded(fields.get("parentspancontext")).get("spanid")
    )
    span = Span(
        trace,
        id,
        _id(parent),
        line,
        name=str(fields.get("name") or ""),
        start=moment(_start(fields)),
        end=moment(first(fields.get("endtimeunixnano"), fields.get("endtime"))),
        error=_error(fields, events),
    )
    attributes = _attributes(fields.get("attributes"))
    if kind := fields.get("spankind"):  # Phoenix moves this attribute out of the others.
        attributes.setdefault("openinference.span.kind", kind)
    return described(span, attributes, events)


def _error(fields: Mapping[str, Any], events: list[Event]) -> str:
    """An exception alone is no error: it may have been handled."""
    status = folded(fields.get("status"))
    code = first(status.get("code"), status.get("statuscode"), fields.get("statuscode"))
    if str(code).upper() not in _ERROR:
        return ""
    said = (status.get("message"), status.get("description"), fields.get("statusmessage"))
    return str(first(*said, *(event.fields.get("exception.message") for event in events), "an error"))


def _event(fields: Mapping[str, Any]) -> Event:
    attributes, body = _attributes(fields.get("attributes")), decoded(_plain(fields.get("body")))
    names = (
        fields.get("eventname"),
        fields.get("name"),
        *map(attributes.get, ("event.name", "otel.event.name")),
    )
    return Event(str(first(*names)), attributes | (body if isinstance(body, dict) else {}))


def _attributes(listed: Any) -> dict[str, Any]:
    if isinstance(listed := parsed(listed), list):
        return {each["key"]: _plain(each.get("value")) for each in listed}
    return {key: value for key, value in (listed or {}).items() if value is not None}


def _plain(value: Any) -> Any:
    """OTLP names the type of each value, and writes a whole number as text."""
    if not isinstance(value, dict) or len(value) > 1:
        return value
    match folded(value):
        case {"arrayvalue": inner}:
            return list(map(_plain, lookup(inner, ("values",)) or ()))
        case {"kvlistvalue": inner}:
            return _attributes(lookup(inner, ("values",)))
        case {"intvalue": inner}:
            return int(inner)
        case {"stringvalue": inner} | {"doublevalue": inner} | {"boolvalue": inner} | {"bytesvalue": inner}:
            return inner
    return value or None

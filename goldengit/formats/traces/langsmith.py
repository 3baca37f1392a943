"""LangSmith's runs and feedback: rows of an export, runs with their children, or posts and their patches."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from goldengit.formats.tables.rows import Row, lookup
from goldengit.formats.traces.span import (
    Feedback,
    Span,
    decoded,
    first,
    folded,
    kind_of,
    moment,
    number,
    session_in,
)

_USAGE = (
    "outputs.usage_metadata",
    "extra.metadata.usage_metadata",
    "outputs.generations.0.0.message.kwargs.usage_metadata",
    "outputs.llm_output.token_usage",
    "outputs.usage",
)
"""Where a run that LangSmith has not yet counted has its tokens."""
_CONTROL_FLOW = ("GraphInterrupt(", "ParentCommand(")
"""LangGraph raises these to wait for the user and to hand over to another agent."""


def fits(record: Mapping[str, Any]) -> bool:
    fields = next(_entries(record), {})
    is_run = "runtype" in fields and bool(fields.keys() & {"inputs", "traceid", "parentrunid", "dottedorder"})
    is_patch = fields.get("operation") == "patch" and bool(fields.keys() & {"outputs", "endtime", "traceid"})
    return is_run or is_patch or (_is_feedback(fields) and bool(fields.keys() & {"score", "feedbacksource"}))


def read(rows: Iterable[Row]) -> Iterator[Span]:
    runs: dict[str, dict[str, Any]] = {}
    for row in rows:
        for fields in _entries(row.cells):
            given = {key: value for key, value in fields.items() if first(value) is not None}
            runs.setdefault(_id(fields), {"line": row.line}).update(given)
    traces: dict[str, str] = {}
    for id, run in runs.items():
        yield _span(_trace(id, runs, traces), id, run)


def _entries(record: Any, parent: str = "") -> Iterator[dict[str, Any]]:
    fields = folded(record)
    if id := _id(fields):
        yield {**fields, "parentrunid": fields.get("parentrunid") or parent}
    for key in ("runs", "childruns"):
        for each in inner if isinstance(inner := fields.get(key), list) else ():
            yield from _entries(each, id)


def _id(fields: Mapping[str, Any]) -> str:
    return str(fields.get("id") or fields.get("runid") or "")


def _is_feedback(fields: Mapping[str, Any]) -> bool:
    return fields.keys() >= {"id", "runid", "key"}


def _parent(run: Mapping[str, Any]) -> str:
    if _is_feedback(run):
        return str(run["runid"])
    ancestors = decoded(run.get("parentrunids")) or [""]
    return str(run.get("parentrunid") or ancestors[-1])


def _error(run: Mapping[str, Any]) -> str:
    error = str(run.get("error") or ("an error" if str(run.get("status")).lower() == "error" else ""))
    return "" if error.startswith(_CONTROL_FLOW) else error


def _trace(id: str, runs: Mapping[str, Mapping[str, Any]], known: dict[str, str]) -> str:
    """A trace has the id of its first run, which a row need not repeat."""
    path = {id}
    while id not in known and (run := runs.get(id)):
        if "traceid" in run or not _parent(run) or _parent(run) in path:
            known[id] = str(run.get("traceid", id))
        else:
            path.add(id := _parent(run))
    known.update(dict.fromkeys(path, known.get(id, id)))
    return known[id]


def _span(trace: str, id: str, run: Mapping[str, Any]) -> Span:
    if _is_feedback(run):
        feedback = Feedback(str(run["key"]), number(run.get("score")), str(run.get("value", "")))
        return Span(trace, id, _parent(run), run["line"], "evaluator", feedback=[feedback])
    run = {key: decoded(value) for key, value in run.items()}
    metadata = first(lookup(run, ("extra", "metadata")), run.get("metadata")) or {}
    counts = [run, *(folded(lookup(run, place.split("."))) for place in _USAGE)]
    # A run that called no model has zeros.
    used = next((each for each in counts if number(each.get("prompttokens"), each.get("inputtokens"))), {})
    return Span(
        trace,
        id,
        _parent(run),
        run["line"],
        kind_of(run["runtype"]),
        str(run.get("name", "")),
        moment(run.get("starttime")),
        moment(run.get("endtime")),
        run.get("inputs"),
        run.get("outputs"),
        _error(run),
        input_tokens=number(used.get("prompttokens"), used.get("inputtokens")),
        output_tokens=number(used.get("completiontokens"), used.get("outputtokens")),
        cost=number(*(each.get("totalcost") for each in counts)) or None,
        session=str(run.get("threadid") or session_in(metadata)),  # A run's own `session_id` is its project.
        feedback=list(_feedback(run.get("feedbackstats", {}))),
        metadata=dict(metadata),
    )


def _feedback(stats: Mapping[str, Any]) -> Iterator[Feedback]:
    for name, each in stats.items():
        yield Feedback(name, number(lookup(each, ("avg",)), each))
        yield from (Feedback(name, None, label) for label in lookup(each, ("values",)) or ())

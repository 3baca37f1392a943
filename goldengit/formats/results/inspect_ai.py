"""Inspect's logs: one JSON document, or a `.eval` archive with a member for each sample."""

import copy
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from goldengit.formats.results.saved import Saved, ToolCheck, first_line, measures, overall, parse_verdict
from goldengit.formats.tables.rows import MAX_BYTES, lookup
from goldengit.model.errors import BadInput
from goldengit.model.score import Verdict

_HEADERS = ("header.json", "_journal/start.json")
"""A log that was cut short has only the second."""
_ZSTANDARD = 93
_LETTERS: dict[str, Verdict] = {"C": "pass", "I": "fail", "N": "fail"}
_WORTH = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_SCORING = ("scorers", "scorer")


def fits(document: Mapping[str, Any]) -> bool:
    return lookup(document, ("eval", "task")) is not None


def read(log: Mapping[str, Any], name: str) -> Iterator[Saved]:
    for sample in log.get("samples") or ():
        yield Saved(
            f"{name}, sample {sample['id']}",
            *overall(_checks(sample, log["eval"])),
            fingerprint=lookup(sample, ("metadata", "fingerprint")),
            names=[sample["id"]],
            input=sample.get("input"),
            variables=[{"question": sample.get("input"), "choices": sample["choices"]}]
            if sample.get("choices")
            else [],
            reply={**_reply(sample), **_measures(sample)},
            trial=sample.get("epoch"),
            duration=_seconds(sample),
        )


def unpack(source: bytes, name: str) -> dict[str, Any] | None:
    """An archive as the JSON log would be, with its samples read one at a time; None for any other file."""
    with suppress(zipfile.BadZipFile):
        archive = zipfile.ZipFile(io.BytesIO(source))
        # A sample that was run again is appended under the same name, and the last one counts.
        members = dict.fromkeys(archive.namelist())
        if header := next((member for member in _HEADERS if member in members), None):
            samples = (_member(archive, each, name) for each in members if each.startswith("samples/"))
            return {**_member(archive, header, name), "samples": samples}
    if name.lower().endswith(".eval"):
        raise BadInput(f"{name} is damaged, or is not an Inspect log", "copy it again, whole")
    return None


def _member(archive: zipfile.ZipFile, member: str, name: str) -> dict[str, Any]:
    from zstandard import ZstdDecompressor, ZstdError

    entry = archive.getinfo(member)
    if entry.file_size > MAX_BYTES:
        raise BadInput(f"{name}: {member} is over {MAX_BYTES // 10**6} MB")
    with suppress(ZstdError, zlib.error, zipfile.BadZipFile, EOFError, RuntimeError, TypeError, ValueError):
        if entry.compress_type == _ZSTANDARD:
            # zipfile lacks this method before Python 3.14, so it is asked for the packed bytes.
            packed = copy.copy(entry)
            packed.compress_type, packed.file_size = zipfile.ZIP_STORED, entry.compress_size
            del packed.CRC
            stream = ZstdDecompressor().stream_reader(archive.open(packed), read_across_frames=True)
            content = stream.read(entry.file_size)
        else:
            content = archive.read(entry)
        if zlib.crc32(content) == entry.CRC:
            return dict(json.loads(content))
    raise BadInput(f"{name}: {member} is damaged", "copy the log again, whole")


def _checks(sample: Mapping[str, Any], spec: Mapping[str, Any]) -> Iterator[ToolCheck]:
    if sample.get("invalidation"):
        yield "unverified", "the sample was invalidated"
        return
    scores = sample.get("scores") or {}
    if error := sample.get("error"):
        scoring = any(event.get("type") == "scorers" for event in sample.get("events") or ())
        if scoring and not lookup(spec, ("config", "score_on_error")):
            yield "unverified", f"a scorer failed: {first_line(error.get('message'))}"
        else:
            yield "error", first_line(error.get("message"))
    elif len(scores) < len(spec.get("scorers") or ()):
        yield "unverified", "a scorer gave no score"
    for scorer, score in scores.items():
        for value in _values(score.get("value")):
            if verdict := _LETTERS.get(str(value)) or parse_verdict(value):
                yield verdict, str(score.get("explanation") or f"{scorer} gave {value}")
            else:
                yield "unverified", f"{scorer} gave {value}, which is neither a pass nor a failure"


def _values(value: Any) -> list[Any]:
    values = list(value.values()) if isinstance(value, dict) else value
    return values if values and isinstance(values, list) else [value]


def _measures(sample: Mapping[str, Any]) -> dict[str, Any]:
    """The sample's own totals take in its scorers' calls, so the system's are added up from the events."""
    scores: dict[str, Any] = {}
    for scorer, score in ({} if sample.get("invalidation") else sample.get("scores") or {}).items():
        value = score.get("value")
        named = {f"{scorer}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {scorer: value}
        scores |= {name: _WORTH.get(str(each), each) for name, each in named.items()}
    used = [lookup(event, ("output", "usage")) for event in _solving(sample) if event.get("event") == "model"]
    if not (used and all(used)):
        return measures(scores)
    inputs = ("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    tokens = [
        sum(each.get(key) or 0 for each in used for key in keys) for keys in (inputs, ["output_tokens"])
    ]
    costs = [each.get("total_cost") for each in used]
    return measures(scores, tokens, None if None in costs else sum(costs))


def _solving(sample: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """The events that are no scorer's. Older logs have steps where newer ones have spans."""
    scoring, in_step = set(), False
    for event in sample.get("events") or ():
        is_scorer = event.get("type") in _SCORING
        if event.get("event") == "span_begin" and (is_scorer or event.get("parent_id") in scoring):
            scoring.add(event.get("id") or "")
        elif event.get("event") == "step" and is_scorer:
            in_step = event.get("action") == "begin"
        elif not (in_step or event.get("span_id") in scoring):
            yield event


def _seconds(sample: Mapping[str, Any]) -> float | None:
    """How long the solvers worked. `total_time` takes in the scorers, and the waits for a connection."""
    events = sample.get("events") or ()
    begin: Any = next((event for event in events if event.get("type") == "solvers"), {})
    end: Any = next(
        (each for each in events if (each.get("event"), each.get("id")) == ("span_end", begin.get("id"))), {}
    )
    times = [event.get("working_start") for event in (begin, end)]
    return None if None in times else times[1] - times[0]


def _reply(sample: Mapping[str, Any]) -> dict[str, Any]:
    calls = [
        {"name": call["function"], "arguments": call.get("arguments")}
        for message in sample.get("messages") or ()
        for call in message.get("tool_calls") or ()
    ]
    output = sample.get("output") or {}
    # A solver may call tools that Inspect never sees, so no calls in the log is not a report of none.
    return {
        "output": output.get("completion") if output.get("choices") else None,
        "tool_calls": calls or None,
    }

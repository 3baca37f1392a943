"""A run's record. It is fit for git: it has no text from a reply, and no held-out id.

Format 2 only adds to format 1: numbers, who gave a score, the versions of an item's scorers, the hashes
of the code and the outputs, and items with more trials than the run planned. So one reader serves both.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from goldengit.model.errors import BadFile
from goldengit.model.parsing.schema import require_known_format
from goldengit.model.run import Result, Run, Tally, Trial
from goldengit.model.score import Score, Verdict
from goldengit.model.spending import NOTHING, Spent

FORMAT = 2
_HEAD = (
    *("name", "dataset", "digest", "created", "version", "commit", "released", "dirty", "finished"),
    *("release", "drafts", "trials", "left_out", "pins", "options"),
    *("code", "crashes_retried", "retried_alone", "lower_is_better", "labels", "stopped"),
)
_RESULTS = b',\n"results": {'
_RESERVED = re.compile(r"[\s@=%]").sub
"""What a scorer's own name for a score must not have, in the spelling of a trial's scores."""


class Numbers(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is stored of a trial beside its verdicts and its text."""

    seconds: float | None = None
    values: dict[str, float] = {}
    spent: Spent = NOTHING
    output_hash: str = ""

    @classmethod
    def of(cls, trial: Trial) -> "Numbers":
        return cls(trial.seconds, dict(trial.values), trial.spent, trial.output_hash)

    def on(self, bare: Trial, reason: str = "", replies: Any = ()) -> Trial:
        return Trial(
            bare.verdict,
            bare.checks,
            reason,
            replies,
            self.seconds,
            self.values,
            self.spent,
            self.output_hash,
        )


_NO_NUMBERS = Numbers()


class _Row(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """One item's result."""

    verdicts: tuple[Verdict, ...]
    checks: tuple[str, ...] = ()
    numbers: tuple[Numbers, ...] = ()
    slice: str = ""
    risk: str = "medium"
    scenario: str = ""
    source: str = ""
    family: str = ""
    judge: str = ""
    scorers: str = ""
    failure_type: str = ""
    scores_only: bool = False
    label: str = ""
    answered: tuple[str, ...] = ()
    fingerprint: str


_LABELS = _Row.__struct_fields__[3:]
_labels_of = attrgetter(*_LABELS)


class _Results(msgspec.Struct):
    """The open items of a run, or the held-out ones."""

    results: dict[str, _Row]
    retired: tuple[str, ...]
    withdrawn: dict[str, _Row]


def encode(value: Any) -> bytes:
    """JSON on one line, with a space after each comma and colon. Its numbers must be finite."""
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=0)
    except (TypeError, UnicodeEncodeError):
        return _encode_slowly(value)


def _encode_slowly(value: Any) -> bytes:
    """Also what msgspec refuses or changes: subclasses of str, half a surrogate pair, and infinity."""
    text = json.dumps(value, ensure_ascii=False, default=_as_dict)
    return text.encode(errors="backslashreplace")  # For half a surrogate pair, that is JSON's escape.


def _as_dict(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else msgspec.to_builtins(value)


def record(run: Run) -> bytes:
    """JSON with one item a line, so that git can diff it."""
    head = {"format": FORMAT, **{key: getattr(run, key) for key in _HEAD}}
    head |= {"open": asdict(Tally.of(run.split(held_out=False))), "held_out": asdict(run.held_out_tally)}
    body = results_of(run, held_out=False)
    top = b",\n".join(_encode_slowly({key: value})[1:-1] for key, value in head.items())
    rows = b",\n".join(encode({id: row})[1:-1] for id, row in body.pop("results").items())
    return b"{%s%s\n%s\n},\n%s\n" % (top, _RESULTS, rows, encode(body)[1:])


def top_of(file: Path) -> bytes:
    """As much of a record as `read_heading` needs."""
    with file.open("rb") as opened:
        top = opened.read(1 << 15)
        return top if _RESULTS in top else top + opened.read()


def read_heading(source: bytes, path: str) -> tuple[Run, Tally]:
    """A run without its results, and the totals of the open ones."""
    top, found, _ = source.partition(_RESULTS)
    with reading(path):
        body = json.loads(top + b"}" if found else top)
        return _run(body, path), msgspec.convert(body["open"], Tally)


def read_record(source: bytes, path: str) -> Run:
    with reading(path):
        body = json.loads(source)
        run = with_results(_run(body, path), body, held_out=False)
        if len(run.results) != body["open"]["items"]:
            raise ValueError
        return run


def results_of(run: Run, held_out: bool) -> dict[str, Any]:
    return {
        "results": {each.id: _row(each) for each in run.split(held_out)},
        "retired": list(run.retired_held_out if held_out else run.retired),
        "withdrawn": {each.id: _row(each) for each in run.withdrawn if each.held_out == held_out},
    }


def with_results(run: Run, body: Mapping[str, Any], held_out: bool) -> Run:
    """The run with what `results_of` gave. `body` also has the format of its file."""
    stored, format = msgspec.convert(body, _Results), body["format"]
    if any(len(row.verdicts) < run.trials for row in stored.results.values()):
        raise ValueError
    results = {id: _result(id, row, held_out, format) for id, row in stored.results.items()}
    withdrawn = tuple(_result(id, row, held_out, format) for id, row in stored.withdrawn.items())
    if not held_out:
        return replace(run, results=results, retired=stored.retired, withdrawn=withdrawn)
    results, withdrawn = dict(sorted({**run.results, **results}.items())), (*run.withdrawn, *withdrawn)
    return replace(run, results=results, retired_held_out=stored.retired, withdrawn=withdrawn, sealed=None)


def _run(body: Mapping[str, Any], path: str) -> Run:
    require_known_format(body, path, FORMAT)
    # The file's name is the run's, so a copy under another name is a run of its own.
    head = {key: body[key] for key in _HEAD if key in body} | {
        "name": path.rpartition("/")[2].removesuffix(".json")
    }
    sealed = body["held_out"] if body["held_out"]["items"] else None
    if body["trials"] < 1:
        raise ValueError
    return msgspec.convert({**head, "results": {}, "sealed": sealed}, Run)


def _row(result: Result) -> _Row:
    checks = tuple(map(spelled, result.trials))
    verdicts = tuple(trial.verdict for trial in result.trials)
    labels = dict(zip(_LABELS, _labels_of(result), strict=True))
    numbers = tuple(map(Numbers.of, result.trials))
    numbers = numbers if numbers.count(_NO_NUMBERS) < len(numbers) else ()
    return _Row(verdicts=verdicts, checks=checks if any(checks) else (), numbers=numbers, **labels)


def _result(id: str, row: _Row, held_out: bool, format: int) -> Result:
    pairs = zip(row.verdicts, row.checks or [""] * len(row.verdicts), strict=True)
    trials = tuple(bare_trial(verdict, checks, format) for verdict, checks in pairs)
    if row.numbers:
        trials = tuple(numbers.on(trial) for numbers, trial in zip(row.numbers, trials, strict=True))
    return Result(id, trials=trials, held_out=held_out, **{name: getattr(row, name) for name in _LABELS})


def spelled(trial: Trial) -> str:
    """Its scores as `criterion@turn=verdict:number:by`, such as `must_call@2=fail rubric=pass::judge`."""
    words = []
    for score in trial.checks:
        criterion = _RESERVED(_escaped, score.criterion) if "." in score.criterion else score.criterion
        word = f"{criterion}{f'@{score.turn}' if score.turn else ''}={score.verdict or ''}"
        value = "" if score.value is None else repr(score.value)
        words.append(
            f"{word}:{value}".removesuffix(":") if score.by == "rule" else f"{word}:{value}:{score.by}"
        )
    return " ".join(words)


def _escaped(character: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in character[0].encode())


@lru_cache(4096)  # A large run has few distinct trials, and making them is most of the cost of reading it.
def bare_trial(verdict: Verdict, checks: str, format: int = FORMAT) -> Trial:
    scores = []
    for word in checks.split():
        where, _, found = word.partition("=")
        criterion, _, turn = where.partition("@")
        said, value, by = (*found.split(":", 2), None, None)[:3]
        score = {
            "criterion": unquote(criterion),
            "turn": turn or None,
            "verdict": said or None,
            "value": value or None,
        }
        scores.append({**score, "by": ("rule" if format > 1 else "") if by is None else by})
    return Trial(msgspec.convert(verdict, Verdict), msgspec.convert(scores, tuple[Score, ...], strict=False))


@contextmanager
def reading(path: str) -> Iterator[None]:
    try:
        yield
    except (
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        msgspec.MsgspecError,
    ) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 1
        fix = "restore the file with git, or delete it and run again"
        raise BadFile(path, line, "this is not a run as goldengit wrote it", fix) from None

"""A run's outputs: a line for each trial, written as it ends. Replies stay on disk until they are used.

A file is only ever added to, so a later line for a trial replaces an earlier one. The first line gives
the format. In the held-out file, such a line also has what the record says of the open items.
"""

import json
import os
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import getitem
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from goldengit.model.errors import BadInput
from goldengit.model.parsing.schema import require_known_format
from goldengit.model.reply import Reply
from goldengit.model.run import Run, Trial
from goldengit.storage.runs import files

FORMAT = 2
_REPLIES = b', "replies": '

Replies = Callable[[], Sequence[Reply]]


class Writer:
    """Adds to a file, which is made with its first line. What a crash cut short at its end is dropped."""

    def __init__(self, file: Path) -> None:
        self._path = file
        self._file: BinaryIO | None = None

    def add(self, id: str, index: int, trial: Trial) -> Trial:
        """The line is with the operating system on return. The trial that comes back holds no replies."""
        reasons, replies = [score.reason for score in trial.checks], trial.replies
        detail = {"reason": trial.reason, "reasons": any(reasons) and reasons}
        entry = {"id": id, "trial": index, "verdict": trial.verdict, "checks": files.spelled(trial)}
        numbers = files.Numbers.of(trial)
        entry |= msgspec.to_builtins(numbers) | {key: value for key, value in detail.items() if value}
        line = files.encode({**entry, "replies": replies} if replies else entry) + b"\n"
        start = self._write(line)
        if not replies:
            return trial
        return numbers.on(trial, trial.reason, _stored(self._path, start, line, "replies"))

    def head(self, results: Mapping[str, Any] = {}) -> None:
        self._write(files.encode({"format": FORMAT, **results}) + b"\n", is_head=True)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _write(self, line: bytes, is_head: bool = False) -> int:
        if self._file is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file = self._path.open("ab")
            self._file.truncate(whole := sum(len(line) for _, line in _lines(self._path)))
            self._file.seek(0, os.SEEK_END)
            if not (whole or is_head):
                self.head()
        start = self._file.tell()
        self._file.write(line)
        self._file.flush()
        return start


def write(file: Path, run: Run, held_out: bool, stored: Run | None) -> None:
    """Add what the file lacks of one split of a run. `stored` is the run as the file has it so far."""
    writer = Writer(file)
    try:
        if held_out and any((results := files.results_of(run, held_out)).values()):
            writer.head(results)
        for result in run.split(held_out):
            earlier = stored.results[result.id].trials if stored and result.id in stored.results else ()
            for index, trial in enumerate(result.trials):
                if trial != earlier[index] if index < len(earlier) else _has_details(trial):
                    writer.add(result.id, index, trial)
    finally:
        writer.close()


def is_current(file: Path) -> bool:
    """Whether a file can be added to, since it is in today's format or yet to be written."""
    return all(line.startswith(b'{"format": ') for _, (_, line) in zip([0], _lines(file), strict=False))


def read(run: Run, file: Path, path: str) -> Run:
    """The run with what one of its files holds. `path` names the file in messages."""
    trials: dict[tuple[str, int], Trial] = {}
    with files.reading(path):
        if not is_current(file):
            return _read_format_1(run, file)
        held_out = None
        for start, line in _lines(file):
            # No string can hold these bytes unescaped, so they mark where the replies begin.
            top, has_replies, _ = (
                (b"", b"", b"") if line.startswith(b'{"format"') else line.partition(_REPLIES)
            )
            entry = json.loads(top + b"}" if has_replies else line)
            if "id" in entry:
                replies = _stored(file, start, line, "replies") if has_replies else ()
                bare = files.bare_trial(entry["verdict"], entry["checks"])
                trials[entry["id"], entry["trial"]] = _detailed(bare, entry, replies)
            else:
                require_known_format(entry, path, FORMAT)
                held_out = entry if "results" in entry else held_out
        return _with_trials(files.with_results(run, held_out, held_out=True) if held_out else run, trials)


def _read_format_1(run: Run, file: Path) -> Run:
    """A line is an item with the details of its trials, a trial of an unfinished run, or the absent items."""
    details: list[tuple[str, int, Trial | None, Any, Replies | tuple[()]]] = []
    held_out: dict[str, Any] = {}
    for start, line in _lines(file):
        match json.loads(line):
            case [id, index, verdict, checks, detail]:
                replies = _stored(file, start, line, 4, "replies") if detail.pop("replies", ()) else ()
                details.append((id, index, files.bare_trial(verdict, checks, 1), detail, replies))
            case {"id": id, "trials": each, **row}:
                for index, detail in enumerate(each):
                    keys = ("trials", index, "replies")
                    replies = _stored(file, start, line, *keys) if detail.pop("replies", ()) else ()
                    details.append((id, index, None, detail, replies))
                held_out.get("results", {})[id] = row
            case absent:
                held_out = {**absent, "format": 1, "results": {}}
    run = files.with_results(run, held_out, held_out=True) if held_out else run
    trials = {
        (id, index): _detailed(bare or run.results[id].trials[index], detail, replies)
        for id, index, bare, detail, replies in details
    }
    return _with_trials(run, trials)


def _with_trials(run: Run, trials: Mapping[tuple[str, int], Trial]) -> Run:
    results = dict(run.results)
    for id in {id for id, _ in trials}:
        numbered = enumerate(results[id].trials)
        results[id] = replace(results[id], trials=tuple(trials.get((id, n), trial) for n, trial in numbered))
    return replace(run, results=results)


def _detailed(trial: Trial, detail: Mapping[str, Any], replies: Replies | tuple[()]) -> Trial:
    if "reasons" in detail:
        said = zip(trial.checks, detail["reasons"], strict=True)
        trial = Trial(trial.verdict, tuple(replace(each, reason=why) for each, why in said))
    return msgspec.convert(detail, files.Numbers).on(trial, detail.get("reason", ""), replies)


def _has_details(trial: Trial) -> bool:
    said = trial.reason or any(score.reason for score in trial.checks)
    return bool(said or trial.scores or trial.replies)


def _lines(file: Path) -> Iterator[tuple[int, bytes]]:
    """Each whole line, with where it starts. A trial whose line was cut short is run again."""
    if file.exists():
        with file.open("rb") as opened:
            start = 0
            for line in opened:
                if line.endswith(b"\n"):
                    yield start, line
                start += len(line)


def _stored(file: Path, start: int, line: bytes, *keys: str | int) -> Replies:
    return partial(_read_replies, file, start, len(line), zlib.crc32(line), keys)


def _read_replies(file: Path, start: int, size: int, crc: int, keys: Sequence[Any]) -> Sequence[Reply]:
    with file.open("rb") as opened:
        opened.seek(start)
        line = opened.read(size)
    if zlib.crc32(line) != crc:
        raise BadInput(f"{file} has been replaced since the run was read", "open the run again")
    with files.reading(str(file)):
        return tuple(reduce(getitem, keys, json.loads(line)))

"""The base's verdicts and numbers, by the content of its system. They lie in git's own folder."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import msgspec

from goldengit.model.items.fingerprint import digest
from goldengit.model.run import Result, Trial
from goldengit.model.score import ANSWERED, SOUND
from goldengit.storage import transaction
from goldengit.storage.runs.files import Numbers, bare_trial, spelled
from goldengit.storage.workspace import Workspace

MOST_SYSTEMS = 20


class BaseCache:
    def __init__(self, workspace: Workspace, system: Any) -> None:
        folder = workspace.repo.common_dir / "goldengit" / "base" / workspace.name
        self._file, self._trials = folder / f"{digest(system, 24)}.json", {}
        with suppress(OSError, ValueError, TypeError, AttributeError, msgspec.MsgspecError):
            rows = json.loads(self._file.read_bytes())
            self._trials = {
                key: [msgspec.convert(numbers, Numbers).on(bare_trial(*each)) for *each, numbers in trials]
                for key, trials in rows.items()
            }

    def get(self, like: Result) -> Sequence[Trial]:
        """As many trials as `like` has, of the same test; or none."""
        return self._trials.get(_key(like, True)) or self._trials.get(_key(like, False), ())

    def add(self, made: Mapping[str, Sequence[Trial]], likes: Mapping[str, Result]) -> None:
        """A crash or a missing verdict may be over by tomorrow, so it is not kept."""
        sound = {id: each for id, each in made.items() if all(t.verdict in ANSWERED for t in each)}
        self._trials |= {
            _key(likes[id], all(t.verdict in SOUND for t in each)): list(each) for id, each in sound.items()
        }
        rows = {
            key: [(each.verdict, spelled(each), Numbers.of(each)) for each in trials]
            for key, trials in self._trials.items()
        }
        with suppress(OSError):
            if sound:
                transaction.replace_file(self._file, msgspec.json.encode(rows))
                files = sorted(self._file.parent.glob("*.json"), key=lambda file: file.stat().st_mtime)
                for file in files[:-MOST_SYSTEMS]:
                    file.unlink()


def _key(result: Result, passed: bool) -> str:
    """A failure excuses the candidate's, and may come from an outage, so it is good for the day only."""
    day = "" if passed else str(date.today())
    return digest([result.id, result.fingerprint, result.grading, len(result.trials), day], 24)

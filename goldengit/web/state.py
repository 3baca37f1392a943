"""The little that the app stores. It lies in the git directory, so that no commit can publish it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from threading import Lock
from typing import Any

from fasteners import InterProcessLock

from goldengit import Dataset, Item, PendingItem
from goldengit.api import LIFECYCLE, Fields, differing, replace_file


class StateFile:
    """A JSON object. It is read anew on each use, since another process may have changed it."""

    _threads = Lock()

    def __init__(self, dataset: Dataset, name: str) -> None:
        self._path = dataset.workspace.repo.git_dir / "goldengit" / "web" / dataset.name / f"{name}.json"

    def read(self) -> dict[str, Any]:
        return dict(json.loads(self._path.read_bytes())) if self._path.exists() else {}

    @contextmanager
    def changing(self) -> Iterator[dict[str, Any]]:
        with self._threads, InterProcessLock(self._path.with_suffix(".lock")):
            yield (content := self.read())
            replace_file(self._path, json.dumps(content).encode())

    def forget(self, ids: Iterable[str]) -> None:
        with self.changing() as content:
            for id in ids:
                content.pop(id, None)

    def rename(self, old: str, new: str) -> None:
        with self.changing() as content:
            if old in content:
                content[new] = content.pop(old)


class Edits(StateFile):
    """Who changed which item, or wrote which file of grades, in the app since it was last sent.

    It tells their work from an engineer's.
    """

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset, "edits")

    def note(self, name: str, ids: Iterable[str]) -> None:
        with self.changing() as people:
            for id in ids:
                people.setdefault(id, []).append(name)

    def count(self, name: str) -> int:
        return sum(name in people for people in self.read().values())

    def take_back(self, name: str, id: str) -> None:
        with self.changing() as people:
            if name in people.get(id, ()):
                people[id].remove(name)


class Values(StateFile):
    """By item and field, a hash of each value in an unbroken line of changes in the app.

    A pending change that does not follow that line has someone's work from outside the app in it.
    """

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset, "values")

    def note(self, changes: Iterable[tuple[Item | None, Item]]) -> None:
        with self.changing() as items:
            for was, now in changes:
                before, lines = was.fields if was else {}, items.setdefault(now.id, {})
                files = ["attachments"] if was and was.files != now.files else []
                for name in {*differing(before, now.fields), *files}:
                    start, line = _hash(before, name), lines.get(name, [])
                    lines[name] = [*(line if line[-1:] == [start] else [start]), _hash(now.fields, name)]

    def from_outside(self, changes: Iterable[PendingItem]) -> dict[str, list[str]]:
        """By id, the fields whose pending change was not made in the app alone."""
        items = self.read()

        def is_ours(each: PendingItem, name: str) -> bool:
            line = items.get(each.item.id, {}).get(name, [])
            return _hash(each.before, name) in line and line[-1] == _hash(each.item.fields, name)

        return {
            each.item.id: [name for name in each.changed if name not in _SIGNED and not is_ours(each, name)]
            for each in changes
        }


_SIGNED = {"id", *LIFECYCLE} - {"retired"}
"""These follow from another change, or say themselves who made them."""


def _hash(fields: Fields, name: str) -> str:
    return sha256(json.dumps(fields.get(name), sort_keys=True).encode()).hexdigest()[:12]

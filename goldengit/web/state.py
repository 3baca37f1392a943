"""The little that the app stores. It lies in the git directory, so that no commit can publish it."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

from fasteners import InterProcessLock

from goldengit import Dataset
from goldengit.api import replace_file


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

    def forget(self, ids: Iterable[str]) -> None:
        with self.changing() as people:
            for id in ids:
                people.pop(id, None)

"""One person's way through a list of things to judge: where they are, and how to go back.

`templates/queue.html` draws it, and a button with `data-key` has that key as its shortcut.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from goldengit import Refused
from goldengit.web.visit import Visit

T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    key: str
    said: str
    """Such as `Approved ans-0001`."""
    undo: Callable[[], object] | None
    """None for a skip."""


class Queue(Generic[T]):
    """`T` is what a screen wants to remember of each entry."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self.entries = dict(entries)
        self.ahead = deque(self.entries)
        self.behind: list[Step] = []

    @classmethod
    def of(cls, visit: Visit, name: str) -> "Queue[T] | None":
        """The visitor's queue of that name, if they have begun one since the server started."""
        queue: Queue[T] | None = visit.site.memory.get((visit.by, name))
        return queue

    def begin(self, visit: Visit, name: str) -> "Queue[T]":
        visit.site.memory[visit.by, name] = self
        return self

    @property
    def total(self) -> int:
        return len(self.behind) + len(self.ahead)

    @property
    def skipped(self) -> int:
        return sum(step.undo is None for step in self.behind)

    def drop(self, key: str) -> None:
        """Leave out an entry that someone else has dealt with."""
        if key in self.ahead:
            self.ahead.remove(key)

    def advance(self, key: str, said: str, undo: Callable[[], object] | None = None) -> None:
        if key in self.ahead or undo:
            self.drop(key)
            self.behind.append(Step(key, said, undo))

    def back(self) -> None:
        """Undo the last step. One that cannot be undone is forgotten, so that earlier ones still can be."""
        if not self.behind:
            raise Refused("there is nothing to undo")
        step = self.behind.pop()
        if step.undo:
            step.undo()
        self.ahead.appendleft(step.key)

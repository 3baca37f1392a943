"""Calls that give up on time, even when what they call never returns."""

import math
import threading
import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from goldengit.store.retries import Failure

T = TypeVar("T")
_Task = tuple[Callable[[], Any], "SimpleQueue[tuple[Any, BaseException | None]] | None"]


class Overdue(Failure):
    """The call is still running, and nobody waits for it any more."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"no answer within {seconds:g} s")


def awaited(queue: "SimpleQueue[T]", seconds: float = math.inf) -> T:
    """The next entry, or `Overdue`. It wakes often, since one long wait can miss Ctrl-C."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        try:
            return queue.get(timeout=min(left, 0.2))
        except Empty:
            continue
    raise Overdue(seconds)


class Deadlines:
    """Runs calls on daemon threads.

    The thread that was last free is used first, so calls made one after another all run on one thread.
    Objects that belong to a thread, such as SQLite connections, depend on that.
    """

    def __init__(self) -> None:
        self._free: list[SimpleQueue[_Task | None]] = []
        self._busy: set[SimpleQueue[_Task | None]] = set()

    @property
    def busy(self) -> bool:
        """Whether a call is running, which may be one that was given up."""
        return bool(self._busy)

    def call(self, work: Callable[[], T], seconds: float) -> T:
        """What `work` returns or raises, or `Overdue`."""
        inbox = self._thread()
        outbox: SimpleQueue[tuple[T, BaseException | None]] = SimpleQueue()
        self._busy.add(inbox)
        inbox.put((work, outbox))
        value, error = awaited(outbox, seconds)
        if error is not None:
            raise error
        return value

    def hand_over(self, work: Callable[[], object]) -> None:
        """Give the thread that was last free to work that nobody waits for."""
        inbox = self._thread()
        inbox.put((work, None))

    def close(self) -> None:
        for inbox in (*self._free, *self._busy):
            inbox.put(None)
        self._free.clear()

    def _thread(self) -> "SimpleQueue[_Task | None]":
        try:
            return self._free.pop()
        except IndexError:
            inbox: SimpleQueue[_Task | None] = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
            return inbox

    def _serve(self, inbox: "SimpleQueue[_Task | None]") -> None:
        while task := inbox.get():
            work, outbox = task
            try:
                ending: tuple[Any, BaseException | None] = (work(), None)
            except BaseException as error:
                ending = (None, error)
            if outbox is None:
                return
            self._busy.discard(inbox)
            self._free.append(inbox)
            outbox.put(ending)

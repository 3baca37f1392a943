"""Calls that give up on time, even when what they call never returns."""

import threading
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
        try:
            value, error = outbox.get(timeout=seconds)
        except Empty:
            raise Overdue(seconds) from None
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

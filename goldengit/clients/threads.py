"""Doing things at once, and giving up on time. The threads are daemons, so that none holds up Ctrl-C."""

import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from goldengit.clients.retries import TimedOut

T = TypeVar("T")
U = TypeVar("U")
Ending = tuple[Any, BaseException | None]


class Threads:
    """The thread that was last free is used first, so calls made one after another all run on one thread.

    Objects that belong to a thread, such as SQLite connections, depend on that.
    """

    def __init__(self) -> None:
        self._free: list[SimpleQueue[Any]] = []
        self.busy: set[SimpleQueue[Any]] = set()
        """The threads that have a call, which may be one that timed out."""

    def call(self, work: Callable[[], T], seconds: float) -> T:
        """What `work` returns or raises, or `TimedOut`. A thread cannot be killed, so the work goes on."""
        ended: SimpleQueue[Ending] = SimpleQueue()
        self.start(work, ended)
        result: T = _awaited(ended, seconds)
        return result

    def start(self, work: Callable[[], object], ended: SimpleQueue[Ending]) -> None:
        try:
            inbox = self._free.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=(inbox,), daemon=True).start()
        self.busy.add(inbox)
        inbox.put((work, ended))

    def close(self) -> None:
        for inbox in (*self._free, *self.busy):
            inbox.put(None)

    def _serve(self, inbox: SimpleQueue[Any]) -> None:
        for work, ended in iter(inbox.get, None):
            try:
                ending: Ending = work(), None
            except BaseException as error:
                ending = None, error
            self.busy.discard(inbox)
            self._free.append(inbox)
            ended.put(ending)


def within(seconds: float, work: Callable[[], T]) -> T:
    """`Threads.call`, on a thread of its own."""
    threads = Threads()
    try:
        return threads.call(work, seconds)
    finally:
        threads.close()


def together(
    work: Callable[[T], U],
    entries: Sequence[T],
    width: Callable[[], int],
    progress: Callable[[int, int], None] | None = None,
) -> list[U]:
    """`work` on each entry, as many at a time as `width` now says. After an error, none is begun."""
    results, threads, begun, finished = dict[int, U](), Threads(), 0, 0
    ended: SimpleQueue[Ending] = SimpleQueue()

    def one(index: int) -> bool:
        results[index] = work(entries[index])
        return True

    try:
        while finished < len(entries):
            if begun == len(entries) or begun - finished >= max(1, room := width()) or not ended.empty():
                if not next_ended(ended):
                    continue
            elif room > 1:
                threads.start(partial(one, begun), ended)
                begun += 1
                continue
            else:
                begun += one(begun)
            finished += 1
            if progress:
                progress(finished, len(entries))
    finally:
        threads.close()
    return [results[index] for index in range(len(entries))]


def next_ended(ended: SimpleQueue[Ending]) -> Any:
    """What the next piece of work returns or raises, or None if none ends in a moment."""
    try:
        result, error = ended.get(timeout=0.05)
    except Empty:
        return None
    if error is not None:
        raise error
    return result


def _awaited(ended: SimpleQueue[Ending], seconds: float) -> Any:
    """It wakes often, since one long wait can miss Ctrl-C."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        try:
            result, error = ended.get(timeout=min(left, 0.2))
        except Empty:
            continue
        if error is not None:
            raise error
        return result
    raise TimedOut(seconds)

"""Taking turns at one system, so that it gets as many calls at once as it can take, and no more."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import count
from typing import Self, TypeVar

from goldengit.clients import retries
from goldengit.clients.climbing import Climb
from goldengit.clients.retries import Failure, RateLimited, Rejected, Transient

T = TypeVar("T")

FIRST, MOST = 16, 256
"""Calls at once to an endpoint."""
SLOW = 0.05
"""Seconds. After a first call that takes this long, a system that began with one call gets several."""


class NotMade(Failure):
    """The caller held a call back, and looks again once the others have ended."""


class Limit:
    def __init__(self, most: int = MOST, first: int = FIRST, room: Callable[[], int] | None = None) -> None:
        """`room` says how many calls fit in memory. It is asked only when there are to be more."""
        self._climb, self._room = Climb(1, most), room
        self._changed = threading.Condition()
        self._queue: deque[Slot] = deque()
        self._slots: dict[int, Slot] = {}
        """By their numbers. A slot that was turned away keeps its number while it waits."""
        self._active = self._begun = 0
        self._served = -math.inf
        self._own_failures: set[str] = set()
        self._is_new, self._is_serial = first == 1, False
        self._grow(lambda: self._climb.move(first))

    @property
    def size(self) -> int:
        return 1 if self._is_serial else self._climb.size

    @property
    def width(self) -> int:
        """How many threads keep it busy. 0 if its calls are so quick that they need none of their own."""
        return 0 if self._climb.is_quick and self.size == 1 else self.size + len(self._slots) - self._active

    def cap(self, most: int) -> None:
        with self._changed:
            self._climb.most = max(1, min(most, self._climb.most))
            self._climb.move(self.size)

    def one_at_a_time(self, is_wanted: bool) -> None:
        with self._changed:
            self._is_serial = is_wanted

    def free_slot(self, alone: bool = False) -> "Slot | None":
        with self._changed:
            slot = Slot(self, alone)
            return self._enter(slot) if not self._queue and self._admits(slot) else None

    def slot(self, alone: bool = False) -> "Slot":
        return self._wait(Slot(self, alone))

    def call(self, work: Callable[["Slot"], T]) -> T:
        """One harmless call. If it fails beside others, and in a new way, it is made again alone."""
        with self.slot() as slot:
            try:
                return slot.timed(work)
            except Failure as failure:
                is_own = isinstance(failure, Rejected | RateLimited) or str(failure) in self._own_failures
                if is_own or not slot.is_shared:
                    raise
                crowd, cause = self.size, failure
        with self.slot(alone=True) as slot:
            if str(cause) in self._own_failures:
                raise cause
            try:
                answer = slot.timed(work)
            except Failure as failure:
                self._own_failures.add(str(failure))
                raise
        if not isinstance(cause, NotMade):
            self.cap(crowd // 2)
        return answer

    def _admits(self, slot: "Slot") -> bool:
        if slot.number is not None:
            return self._active < self.size
        if slot.alone or self._is_serial or (0 in self._slots and self._slots[0].alone):
            return not self._slots
        return self._active < self.size and len(self._slots) < self._climb.most

    def _wait(self, slot: "Slot") -> "Slot":
        with self._changed:
            self._queue.append(slot) if slot.number is None else self._queue.appendleft(slot)
            try:
                while self._queue[0] is not slot or not self._admits(slot):
                    self._changed.wait(0.2)  # One long wait can miss Ctrl-C.
                return self._enter(slot)
            finally:
                self._queue.remove(slot)
                self._changed.notify_all()

    def _enter(self, slot: "Slot") -> "Slot":
        if slot.number is None:
            slot.number = next(number for number in count() if number not in self._slots)
            slot.company = self._begun - len(self._slots)
            self._slots[slot.number], self._begun = slot, self._begun + 1
        self._active += 1
        slot.place, slot.round, slot.crowd = self._active, self._climb.round, 0
        for each in self._slots.values():
            each.crowd = max(each.crowd, self._active)
        return slot

    def _leave(self, slot: "Slot", seconds: float | None) -> None:
        with self._changed:
            if slot.number is None or self._slots.get(slot.number) is not slot:
                return
            del self._slots[slot.number]
            self._active -= bool(slot.place)
            slot.was_shared = self._begun > slot.company + 1
            seconds = None if self._is_serial else seconds
            if seconds is not None and self._is_new:
                self._is_new = False
                self._grow(lambda: self._climb.move(FIRST // 2 if seconds >= SLOW else 1))
            # A call that began while half the slots were empty did not meet the load of this size.
            elif seconds is not None and slot.round == self._climb.round and 2 * slot.place > self.size:
                self._grow(lambda: self._climb.timed(seconds))
            self._changed.notify_all()
        if slot.on_release:
            slot.on_release()

    def _grow(self, change: Callable[[], None]) -> None:
        before = self.size
        change()
        if self._room and self.size > before and (room := self._room()) < self.size:
            self.cap(max(before, room))

    def _back_off(self, slot: "Slot", seconds: float) -> None:
        """The last slot is held through the wait, so that no other call comes before the server is ready."""
        with self._changed:
            if self.size > 1 or self._active > 1:
                self._active, slot.place = self._active - 1, 0
                self._changed.notify_all()
        time.sleep(seconds)
        if not slot.place:
            self._wait(slot)

    def _refused(self, slot: "Slot") -> bool:
        """Whether other calls were under way."""
        with self._changed:
            crowd, slot.crowd = slot.crowd, self._active
            self._climb.refused(crowd - 1)
            return crowd > 1


class Slot:
    """The right to make calls one after another, such as the turns of a conversation."""

    def __init__(self, limit: Limit, alone: bool = False) -> None:
        self.limit, self.alone = limit, alone
        self.number: int | None = None
        """The lowest that no other slot has. It picks the worker process."""
        self.place = 0
        """How many calls were under way once it had its turn. 0 while it waits for another."""
        self.crowd = 0
        """The most that have been since."""
        self.round = 0
        self.company = 0
        """How many slots had come and gone before it. Any that the limit has begun since was beside it."""
        self.was_shared: bool | None = None
        self.on_release: Callable[[], None] | None = None
        self.waited = 0.0
        """The seconds that are not the system's: being turned away, waiting, and starting a worker."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.release()

    @property
    def is_shared(self) -> bool:
        """Whether another slot was held at any time beside this one."""
        return self.limit._begun > self.company + 1 if self.was_shared is None else self.was_shared

    def release(self, seconds: float | None = None) -> None:
        """With how long a call took, if it was answered."""
        self.limit._leave(self, seconds)

    def clock(self) -> float:
        """It runs only while the system works."""
        return time.perf_counter() - self.waited

    def timed(self, work: Callable[["Slot"], T]) -> T:
        began = self.clock()
        answer = self.with_retries(lambda: work(self))
        self.release(self.clock() - began)
        return answer

    def with_retries(self, call: Callable[[], T]) -> T:
        """A refusal that our other calls may have caused uses up no attempt."""
        limit, failures, refusals, served = self.limit, 0, 0, self.limit._served
        for tries in count():
            began = self.clock()
            try:
                answer = call()
            except Transient as failure:
                wait, is_crowded = retries.wait_after(failure, tries), limit._refused(self)
                if not isinstance(failure, RateLimited):
                    failures, began = failures + 1, self.clock()
                elif is_crowded or served != limit._served:
                    refusals, served = int(not is_crowded), limit._served
                else:
                    refusals += 1
                # Our earlier calls may have used up a minute's allowance, with no word of when it is renewed.
                may_lift = failure.wait is None and time.monotonic() - served < retries.patience()
                try:
                    if wait is None or max(failures, 0 if may_lift else refusals) >= retries.ATTEMPTS:
                        raise
                    limit._back_off(self, wait)
                finally:
                    self.waited += self.clock() - began
            else:
                limit._served = time.monotonic()
                break
        return answer

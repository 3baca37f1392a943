"""Making many trials side by side, and telling the system's own errors from those that this causes.

An error beside other calls is tried again alone. If it then succeeds, the rest go one at a time. That
excuses the error unless errors like it turn out to come and go alone too, which makes it a flake.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from typing import NamedTuple

from goldengit.clients.limit import Slot
from goldengit.clients.threads import Ending, Threads, next_ended
from goldengit.evaluation.runs.stopping import Stopping, kind_of_error
from goldengit.evaluation.runs.trial import System
from goldengit.evaluation.targets.protocol import MemoryLost
from goldengit.model.items.item import Item
from goldengit.model.run import Trial

Planned = tuple[Item, int]
"""An item, and the number of one of its trials, from 0."""
Done = Callable[[str, int, Trial], None]

WITNESSES = 3
"""How many of the errors that came alone are tried once more, to see whether their kind comes and goes."""


class _Made(NamedTuple):
    planned: Planned
    trial: Trial | None
    """None if another item's crash cut it in two."""
    was_shared: bool


def has_failed_check(trial: Trial) -> bool:
    """A second try must not wipe one out, such as a forbidden call before a crash."""
    return any(check.verdict == "fail" for check in trial.checks)


@dataclass
class Batch:
    system: System
    stopping: Stopping
    done: Done
    """Called on this thread."""
    jobs: int | None
    excused: int = 0
    _suspects: deque[tuple[Planned, Trial]] = field(default_factory=deque)
    """Errors beside other calls. No trial begins while there is one."""
    _postponed: list[tuple[Planned, Trial | None]] = field(default_factory=list)
    """Those of a kind that is known to be the system's own. They do not hold the others up."""
    _erred_alone: dict[str, list[Planned]] = field(default_factory=dict)
    _recovered: list[tuple[Planned, Trial, Trial]] = field(default_factory=list)

    def one_by_one(self, planned: Iterable[Planned], may_begin: Callable[[Planned], bool]) -> None:
        """Only their grading overlaps. `may_begin` is asked while no call is under way."""
        self._make(deque(planned), may_begin)
        self._erred_alone.clear()  # They may have acted, so they are never tried again.

    def side_by_side(self, planned: Iterable[Planned]) -> None:
        waiting = deque(planned)
        while waiting and self.stopping.allows_trial():
            self._make(waiting)
            while self._suspects:
                each, error = self._suspects.popleft()
                if kind_of_error(each[0].id, error) in self._erred_alone:
                    self._postpone(each, error)
                elif not self._recovers(each, error):
                    self.stopping.count(each[0].id, error)
        for each, earlier in self._postponed:
            if earlier:
                self._recovers(each, earlier)
            elif trial := self._alone(each):
                self.done(each[0].id, each[1], trial)
        kinds = [kind_of_error(each[0].id, error) for each, error, _ in self._recovered]
        flaky = set(filter(self._comes_and_goes, set(kinds)))
        for kind, ((item, number), error, trial) in zip(kinds, self._recovered, strict=True):
            self.excused += kind not in flaky
            self.done(item.id, number, error if kind in flaky else trial)

    def _make(self, waiting: deque[Planned], may_begin: Callable[[Planned], bool] | None = None) -> None:
        """Until none is left or there is a suspect, and then until those under way have ended."""
        limit, alone, threads, under_way = self.system.limit, bool(may_begin), Threads(), 0
        ended: SimpleQueue[Ending] = SimpleQueue()
        try:
            while (is_due := waiting and not self._suspects and self.stopping.allows_trial()) or under_way:
                # The target gets ahead of a slow judge only as far as keeps the judge busy.
                grading = 0 if self.jobs == 1 else 2 * self.system.grader.width()
                width = (1 if alone else limit.width or 1) + grading
                has_room = (
                    is_due and ended.empty() and under_way < width and self.stopping.has_room(under_way)
                )
                if not (slot := limit.free_slot(alone) if has_room else None):
                    if made := next_ended(ended):
                        under_way -= 1
                        self._take(made)
                elif may_begin and not may_begin(waiting[0]):
                    waiting.popleft()
                    slot.release()
                elif width == 1:
                    self._take(self._trial(waiting.popleft(), slot))
                else:
                    slot.on_release = partial(ended.put, (None, None))
                    threads.start(partial(self._trial, waiting.popleft(), slot), ended)
                    under_way += 1
        finally:
            threads.close()

    def _trial(self, planned: Planned, slot: Slot) -> _Made:
        with slot:
            try:
                return _Made(planned, self.system.trial(*planned, slot), slot.is_shared)
            except MemoryLost:
                return _Made(planned, None, True)

    def _take(self, made: _Made) -> None:
        each, trial, was_shared = made
        if trial is None:
            self._postponed.append((each, None))
            return
        self.stopping.spend(trial)
        id, is_crash = each[0].id, trial.verdict == "error" and not has_failed_check(trial)
        if not (is_crash and was_shared):
            if is_crash:
                self._erred_alone.setdefault(kind_of_error(id, trial), []).append(each)
            self.done(id, each[1], trial)
            self.stopping.count(id, trial)
        elif kind_of_error(id, trial) in self._erred_alone:
            self._postpone(each, trial)
        else:
            self._suspects.append((each, trial))

    def _postpone(self, each: Planned, error: Trial) -> None:
        self._postponed.append((each, error))
        self.stopping.count(each[0].id, error)

    def _alone(self, each: Planned) -> Trial | None:
        if not self.stopping.allows_call():
            return None
        with self.system.limit.slot(alone=True) as slot:
            trial = self.system.trial(*each, slot)
        self.stopping.spend(trial)
        return trial

    def _recovers(self, each: Planned, error: Trial) -> bool:
        """A second try that got no answer, as after a rate limit, leaves the error standing."""
        id, trial = each[0].id, self._alone(each)
        if trial and trial.verdict != "error" and len(trial.replies) == len(each[0].inputs):
            self.system.limit.cap(1)
            self._recovered.append((each, error, trial))
            self.stopping.count(id, trial)
            return True
        if trial and trial.verdict == "error":
            self._erred_alone.setdefault(kind_of_error(id, error := trial), []).append(each)
        self.done(id, each[1], error)
        return False

    def _comes_and_goes(self, kind: str) -> bool:
        again = map(self._alone, self._erred_alone.get(kind, [])[:WITNESSES])
        return any(trial is None or trial.verdict != "error" for trial in again)

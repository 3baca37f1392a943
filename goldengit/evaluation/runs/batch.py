"""Making many trials side by side, and telling the system's own errors from those that this causes.

An error beside other calls is tried again alone. If it then succeeds, the rest go one at a time. That
excuses the error, unless errors like it turn out to come and go alone too. Then they are flakes, and count.
"""

from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from queue import SimpleQueue
from typing import NamedTuple

from goldengit.clients.limit import Slot
from goldengit.clients.threads import Ending, Threads, next_ended
from goldengit.evaluation.runs.stopping import Stopping, kind_of_error
from goldengit.evaluation.runs.trial import System
from goldengit.evaluation.targets.protocol import STILL_CALLING, MemoryLost
from goldengit.model.items.item import Item
from goldengit.model.run import Trial
from goldengit.model.score import REPLY
from goldengit.scorers.registry import forbidden_calls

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


def _is_crash(trial: Trial) -> bool:
    """Whether other calls may be the cause. A blank reply or endless tool calls are the model's own."""
    if trial.verdict != "error" or has_failed_check(trial):
        return False
    is_answered = any(check.criterion == REPLY for check in trial.checks)
    errors = (reply["error"] for reply in trial.replies if "error" in reply)
    return not is_answered or any(not error.startswith(STILL_CALLING) for error in errors)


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
    _recovered: dict[str, list[tuple[Planned, Trial, Trial]]] = field(default_factory=dict)
    """By the kind of error, each with that error and its second try. They wait until that is decided."""
    _witnesses: Counter[str] = field(default_factory=Counter)
    _flaky: set[str] = field(default_factory=set)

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
            self._find_flakes()
        for each, earlier in self._postponed:
            if earlier and kind_of_error(each[0].id, earlier) in self._flaky:
                self.done(each[0].id, each[1], earlier)
            elif earlier:
                self._recovers(each, earlier)
            elif trial := self._alone(each):
                self.done(each[0].id, each[1], trial)
            self._find_flakes()
        for (item, number), _, trial in chain.from_iterable(self._recovered.values()):
            self.excused += 1
            self.done(item.id, number, trial)

    def _make(self, waiting: deque[Planned], may_begin: Callable[[Planned], bool] | None = None) -> None:
        """Until none is left or there is a doubt, and then until those under way have ended."""
        limit, alone, threads, under_way = self.system.limit, bool(may_begin), Threads(), 0
        # A scorer of the user's may read the state that a trial left, before the next changes it.
        is_in_step = self.jobs == 1 or (alone and self.system.grader.scorers.has_code)
        ended: SimpleQueue[Ending] = SimpleQueue()
        try:
            while (
                is_due := waiting and not self._has_doubts() and self.stopping.allows_trial()
            ) or under_way:
                # The target gets ahead of a slow judge only as far as keeps the judge busy.
                grading = 0 if is_in_step else 2 * self.system.grader.width()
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
        id = each[0].id
        kind = kind_of_error(id, trial) if _is_crash(trial) else None
        if kind is None or kind in self._flaky or not was_shared:
            if kind is not None:
                self._erred_alone.setdefault(kind, []).append(each)
            self.done(id, each[1], trial)
            self.stopping.count(id, trial)
        elif kind in self._erred_alone:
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
            self.system.limit.one_at_a_time(True)
            self._recovered.setdefault(kind_of_error(id, error), []).append((each, error, trial))
            self.stopping.count(id, trial)
            return True
        if trial and _is_crash(trial):
            self._erred_alone.setdefault(kind_of_error(id, trial), []).append(each)
        self.done(
            id, each[1], trial if trial and (trial.verdict == "error" or has_failed_check(trial)) else error
        )
        return False

    def _has_doubts(self) -> bool:
        return bool(self._suspects or (self._recovered and self._testable() is not None))

    def _testable(self) -> str | None:
        """A kind of error that a second try made good, and that a trial not yet tried again has had alone."""
        due = (
            kind
            for kind in self._recovered
            if self._witnesses[kind] < min(WITNESSES, len(self._erred_alone.get(kind, ())))
        )
        return next(due, None)

    def _find_flakes(self) -> None:
        while (kind := self._testable()) is not None:
            trial = self._alone(self._erred_alone[kind][self._witnesses[kind]])
            self._witnesses[kind] += 1
            if trial is None or trial.verdict != "error":
                self._flaky.add(kind)
                for (item, number), error, second in self._recovered.pop(kind):
                    self.done(item.id, number, second if forbidden_calls(second.checks) else error)
                self.system.limit.one_at_a_time(bool(self._recovered))

"""When a run ends early: its budget is spent, or the target fails in one way from the start."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from goldengit.clients.limit import FIRST
from goldengit.model.run import Run, Trial
from goldengit.model.score import ANSWERED

SAME_ERRORS = 10
ALL_ALIKE = f"its first {SAME_ERRORS} calls all ended in the same error"
_NEARLY = 1 - 1e-9

_TURN = re.compile(r"^turn \d+: ").sub
_PARTICULARS = re.compile(r"[\w-]*\d[\w-]{5,}").sub
"""A request's id or a time stamp. A status code or a line number is shorter."""


def kind_of_error(id: str, trial: Trial) -> str:
    return _PARTICULARS("", re.sub(rf"(?<!\w){re.escape(id)}(?!\w)", "", _TURN("", trial.reason)))


class Watch(Protocol):
    """What a gate needs of its run in order to end it early."""

    has_paused: bool

    def order(self, run: Run) -> Sequence[str]:
        """Its ids, as they are to be tried."""

    def failed_before(self, id: str) -> bool:
        """Such items go first, so their errors are no sample of the run."""

    def add(self, id: str, number: int, trial: Trial) -> str:
        """Why the run should pause; empty if it should not."""


@dataclass
class Stopping:
    max_cost: float | None = None
    """For the system and the judge together."""
    known_to_err: Callable[[str], bool] | None = None
    """Whether an item's error is no news; None where errors stop nothing."""
    reason: str = ""
    """Empty while calls may be made."""
    pause: str = ""
    """Why no further trial begins. Those that have begun are seen to their end, second tries included."""
    has_refused: bool = False
    spent: float = 0
    _dearest: float | None = None
    _errors: list[str] = field(default_factory=list)

    def allows_call(self) -> bool:
        self.has_refused = bool(self.reason)
        return not self.reason

    def allows_trial(self) -> bool:
        return not self.pause and self.allows_call()

    def has_room(self, under_way: int) -> bool:
        """Whether one more trial may begin before those under way have shown if the run should stop."""
        if not under_way:
            return True
        if self.known_to_err and len(self._errors) + under_way >= FIRST:
            return False
        return self.max_cost is None or (
            self._dearest is not None and self.spent + under_way * self._dearest < self.max_cost * _NEARLY
        )

    def spend(self, trial: Trial) -> None:
        exhausted = self._budget(trial)
        self.reason = self.reason or exhausted

    def count(self, id: str, trial: Trial) -> None:
        self.reason = self.reason or self._same_error(id, trial)

    def _budget(self, trial: Trial) -> str:
        if self.max_cost is None:
            return ""
        spent = trial.spent
        self.spent += (cost := (spent.cost or 0) + (spent.judge_cost or 0))
        if cost or trial.verdict in ANSWERED:
            self._dearest = max(cost, self._dearest or 0)
        if (spent.tokens and spent.cost is None) or (spent.judge_tokens and spent.judge_cost is None):
            return "a model has no price under `prices`, so the limit on cost cannot be kept"
        if trial.verdict in ANSWERED and not self.spent and spent.cost is spent.judge_cost is None:
            return "the target reports neither `usage` nor `cost`, so the limit on cost cannot be kept"
        is_spent = self.spent >= self.max_cost * _NEARLY
        return f"it has spent {self.spent:.6g}, and the limit is {self.max_cost:g}" if is_spent else ""

    def _same_error(self, id: str, trial: Trial) -> str:
        if self.known_to_err is None or (trial.verdict == "error" and self.known_to_err(id)):
            return ""
        self._errors.append(kind_of_error(id, trial))
        if trial.verdict != "error" or self._errors[-1] != self._errors[0]:
            self.known_to_err = None
            return ""
        return ALL_ALIKE if len(self._errors) == SAME_ERRORS else ""

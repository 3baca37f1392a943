"""Random samples of outputs, and the corrected figures that their grades give.

The order of a draw follows from the outputs alone. So drawing again extends a sample and cannot replace it,
and a grade that someone picked by hand counts only if the draw comes to that output too.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from goldengit.model.grades import Grades, Key
from goldengit.model.items.fingerprint import digest
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED
from goldengit.scorers.people import key_of, with_grades
from goldengit.stats.agreement import Estimate, stratified

FEWEST = 10
"""Grades of a sample, for an estimate."""
CRASH: Key = ("", "")
"""In place of the output of a trial that has none, and fails whoever grades."""


class Answer(NamedTuple):
    """One trial that has an output."""

    result: Result
    trial: Trial
    key: Key


Unit = Sequence[Answer]
"""What is drawn: one answer, or the baseline's and the candidate's to one item."""


@dataclass(frozen=True)
class Population:
    units: Sequence[Unit]
    known: tuple[float, int]
    """The sum and the number of the values that need no grade."""
    is_paired: bool = False
    is_whole: bool = True
    """False where some verdicts came without their outputs, so that no sample could speak for them."""

    @classmethod
    def of(cls, run: Run, held_out: bool = False) -> "Population":
        trials = [(each, trial) for each in run.split(held_out) if each.in_pass_rate for trial in each.trials]
        answers = [Answer(each, trial, key) for each, trial in trials if (key := key_of(each, trial))]
        crashes = sum(trial.verdict == "error" for _, trial in trials)
        is_whole = sum(trial.verdict in GRADED for _, trial, _ in answers) == sum(
            trial.verdict in GRADED for _, trial in trials
        )
        return cls([[answer] for answer in answers], (0, crashes), is_whole=is_whole)

    @classmethod
    def between(cls, old: Run, new: Run, held_out: bool = False) -> "Population":
        """Trial beside trial, on the items that are the same. Equal outputs differ by nothing."""
        units, same, is_whole = list[Unit](), 0, True
        for after in new.split(held_out):
            if (before := old.results.get(after.id)) and before.fingerprint == after.fingerprint:
                for was, now in zip(before.trials, after.trials, strict=False):
                    sides = [
                        (each, trial, key_of(each, trial)) for each, trial in ((before, was), (after, now))
                    ]
                    is_whole &= all(key or trial.verdict not in GRADED for _, trial, key in sides)
                    if all(key or trial.verdict == "error" for _, trial, key in sides):
                        unit = [Answer(each, trial, key or CRASH) for each, trial, key in sides]
                        if unit[0].key == unit[1].key:
                            same += 1
                        else:
                            units.append(unit)
        return cls(units, (0, same), True, is_whole)

    @cached_property
    def identity(self) -> str:
        """The same whichever of two runs is named first."""
        return digest(sorted(sorted(answer.key for answer in unit) for unit in self.units))

    @cached_property
    def shuffled(self) -> list[Unit]:
        seen = Counter[str]()

        def place(unit: Unit) -> str:
            seen[id := unit[0].result.id] += 1
            return digest([self.identity, id, seen[id]])

        return sorted(self.units, key=place)

    def estimate(self, grades: Grades) -> Estimate | None:
        """Of the pass rate, or of the paired difference. The sample ends where a grade is lacking."""
        if not self.units or not self.is_whole:
            return None
        is_census = all(_by_people(unit, grades) is not None for unit in self.units)
        size = len(self.units) if is_census else grades.sample_size(self.identity)
        sample: dict[Hashable, list[float]] = {}
        for unit in self.units if is_census else self.shuffled[:size] if size else ():
            if (value := _by_people(unit, grades)) is None:
                break
            sample.setdefault(_stratum(unit), []).append(value)
        if not is_census and sum(map(len, sample.values())) < FEWEST:
            return None
        return stratified(
            Counter(map(_stratum, self.units)), sample, (-1 if self.is_paired else 0, 1), self.known
        )


def splits(release: bool) -> tuple[bool, ...]:
    """Whether each split in use is the held-out one."""
    return (False, True) if release else (False,)


def answers_in(run: Run, release: bool) -> list[Answer]:
    return [answer for held_out in splits(release) for [answer] in Population.of(run, held_out).units]


def _stratum(unit: Unit) -> Hashable:
    """The machine's verdict, or the difference between its two."""
    said = [answer.trial.people.machine if answer.trial.people else answer.trial.verdict for answer in unit]
    return "unverified" if "unverified" in said else _value([verdict == "pass" for verdict in said])


def _by_people(unit: Unit, grades: Grades) -> float | None:
    if not all(answer.key == CRASH or grades.verdict(answer.key) for answer in unit):
        return None
    return _value([with_grades(each, [trial], grades)[0].verdict == "pass" for each, trial, _ in unit])


def _value(passes: Sequence[bool]) -> float:
    """Of one answer, 1 or 0. Of two, the candidate's less the baseline's."""
    return passes[-1] - sum(passes[:-1])

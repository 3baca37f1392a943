"""How well a judge has agreed with people, as far as the grades in git show."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from goldengit.model.grades import Grades, Key
from goldengit.model.run import Run
from goldengit.model.score import GRADED
from goldengit.model.words import count
from goldengit.scorers.people import by_judge, key_of
from goldengit.stats.agreement import Agreement

FEWEST = 20
"""Graded outputs, for a kappa that means anything."""


@dataclass(frozen=True)
class JudgeRecord:
    """How well a judge agrees with people."""

    judge: str
    """Its model, and the hash of its parameters and instructions."""
    agreement: Agreement

    @classmethod
    def of(
        cls, judge: str, grades: Grades, runs: Iterable[Run] = (), answering: Collection[str] = ()
    ) -> "JudgeRecord":
        """`answering` are the models behind its name today. What an earlier one said does not count."""
        rows = grades.judged(judge).items()
        said: dict[Key, str | None] = {
            key: row.judged for key, row in rows if not answering or any(by in row.checks for by in answering)
        }
        for run in runs:
            if grades and run.judge == judge:
                said.update(_said_in(run, answering))
        graded = ((grades.verdict(key), verdict) for key, verdict in said.items() if verdict in GRADED)
        return cls(judge, Agreement.of((ours == "pass", its == "pass") for ours, its in graded if ours))

    @classmethod
    def behind(cls, run: Run, grades: Grades, *others: Run) -> "JudgeRecord | None":
        """None if no verdict or score of the run rests on a judge. The runs are as people graded them."""
        trials = (trial for each in run.results.values() for trial in each.trials) if run.judge else ()
        # A grade takes the place of the judge's verdict, but not of its number.
        scores = (score for trial in trials for score in trial.checks if not (trial.people and score.verdict))
        answering = {score.by for score in scores if score.by.startswith("judge:")}
        return cls.of(run.judge, grades, (*others, run), answering) if answering else None

    @property
    def kappa(self) -> float | None:
        """None until enough outputs are graded, with both verdicts among them."""
        return self.agreement.kappa if self.agreement.graded >= FEWEST else None

    def __str__(self) -> str:
        name = f"the judge {self.judge.rpartition('@')[0]}"
        graded = count(self.agreement.graded, "graded output")
        if self.kappa is not None:
            return f"{name} agrees with people at kappa {self.kappa:.2f}, on {graded}"
        if self.agreement.graded:
            return f"{name} is not measured: it has {graded}, and needs {FEWEST} with both verdicts"
        return f"nobody has checked {name} against people"

    def as_json(self) -> dict[str, Any]:
        return {"judge": self.judge, **self.agreement.as_json(), "kappa": self.kappa}


def _said_in(run: Run, answering: Collection[str]) -> Iterator[tuple[Key, str]]:
    """The judge's verdict on each open output that people have graded too."""
    for result in run.split(held_out=False):
        for trial in result.trials:
            models = {score.by for score in by_judge(trial)}
            is_current = not answering or models.issubset(answering)
            if trial.people and models and is_current and (key := key_of(result, trial)):
                yield key, trial.people.machine

"""People as a scorer: their grade of an output overrules the machine's verdict on it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from goldengit.model.grades import Grades, Key
from goldengit.model.items.fingerprint import digest
from goldengit.model.reply import Reply
from goldengit.model.run import Graded, Result, Run, Trial
from goldengit.model.score import Score, worst
from goldengit.model.words import count, some
from goldengit.scorers.registry import SCORERS, blocks_as

GRADABLE = ("pass", "fail", "unverified")
"""A crash has no output, and a trial that was only measured has no verdict to overrule."""


class Overruled(NamedTuple):
    """One verdict that a person's grade has changed."""

    id: str
    run: str
    machine: str
    verdict: str
    by: Sequence[str]
    note: str


def overruled_in(run: Run) -> list[Overruled]:
    """Among its open items. Trials with one output are named once."""
    found = {
        (each.id, trial.output_hash): Overruled(
            each.id, run.name, people.machine, trial.verdict, people.by, people.note
        )
        for each in run.split(held_out=False)
        for trial in each.trials
        if (people := trial.people) and trial.is_overruled
    }
    return list(found.values())


def overruling(found: Sequence[Overruled]) -> str:
    """`ms, rk overruled 3 verdicts`."""
    people = dict.fromkeys(by for each in found for by in each.by)
    return f"{some(people, 5)} overruled {count(len(found), 'verdict')}"


def output_hash(replies: Sequence[Reply]) -> str:
    """Equal for two trials in which a person would see the same."""
    seen = [[each["output"], each.get("tool_calls") or [], each.get("sources") or []] for each in replies]
    return digest(seen) if seen else ""


def key_of(result: Result, trial: Trial) -> Key | None:
    """None for a trial that cannot be graded. A run in format 1 has no hashes, and needs its outputs."""
    hashed = trial.verdict in GRADABLE and (trial.output_hash or output_hash(trial.replies))
    return (result.fingerprint, hashed) if hashed else None


def overruled(run: Run, grades: Grades) -> Run:
    """The run as people have graded it."""
    if not grades:
        return run
    graded = (
        (id, each, with_grades(each, each.trials, grades, run.judge)) for id, each in run.results.items()
    )
    changed = {id: replace(each, trials=made) for id, each, made in graded if any(t.people for t in made)}
    return replace(run, results={**run.results, **changed}, grades=grades)


def with_grades(
    result: Result, trials: Sequence[Trial], grades: Grades, judge: str = ""
) -> tuple[Trial, ...]:
    """Some trials of the result's item, as people have graded them."""
    return tuple(
        _graded(trial, key_of(result, trial), grades, judge) if grades else trial for trial in trials
    )


def is_flip(old: Sequence[Trial], new: Sequence[Trial]) -> bool:
    """Whether an item was lost or gained, by the machine's verdicts or by people's."""
    by_machine = [trial.without_people for trial in old], [trial.without_people for trial in new]
    return any(
        sum(t.verdict == "pass" for t in before) * len(after)
        != sum(t.verdict == "pass" for t in after) * len(before)
        for before, after in ((old, new), by_machine)
    )


def is_binding(score: Score) -> bool:
    """What the system did is a matter of fact, and some of it the output does not even show."""
    return blocks_as(score) == "forbidden_call" or (
        score.criterion in SCORERS and SCORERS[score.criterion].live
    )


def by_judge(trial: Trial) -> Iterator[Score]:
    return (score for score in trial.checks if score.verdict and score.by.startswith("judge:"))


def _passed(score: Score) -> Score:
    if is_binding(score) or score.verdict in ("pass", None):
        return score
    return replace(score, verdict="pass", reason=score.reason and f"overruled: {score.reason}")


def _graded(trial: Trial, key: Key | None, grades: Grades, judge: str) -> Trial:
    if trial.people or not (key and (verdict := grades.verdict(key))):
        return trial
    agreeing = [grade for grade in grades.of(key) if grade.verdict == verdict]
    note = "; ".join(dict.fromkeys(grade.note for grade in agreeing if grade.note))
    # Where the run spared the judge, `calibrate` may have asked it since.
    row = grades.judged(judge).get(key) if trial.verdict == "unverified" else None
    people = Graded(verdict, [grade.by for grade in agreeing], note, (row and row.judged) or trial.verdict)
    if verdict == trial.verdict:
        return trial.but(people=people)
    if verdict == "fail":
        reason = f"graded fail by {some(people.by)}" + (f": {note}" if note else "")
        return trial.but(verdict=verdict, reason=reason, people=people)
    checks = tuple(map(_passed, trial.checks))
    left = [score for score in checks if score.verdict in ("fail", "unverified")]
    reason = "; ".join(filter(None, (score.reason for score in left)))
    return trial.but(
        verdict=worst([verdict, *(s.verdict for s in left if s.verdict)]),
        reason=reason,
        checks=checks,
        people=people,
    )

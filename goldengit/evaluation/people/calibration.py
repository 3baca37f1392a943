"""Holding whatever graded some runs against people, and trying another judge on the same outputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from goldengit.clients.threads import together
from goldengit.evaluation.grading.grader import Grader, was_spared
from goldengit.evaluation.people.queue import visible_items
from goldengit.evaluation.people.samples import Answer, Population
from goldengit.evaluation.people.saving import row_for
from goldengit.evaluation.runs.overrides import overridden
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.grades import Grade, Grades, Key
from goldengit.model.grouping import grouped
from goldengit.model.items.item import Item
from goldengit.model.run import Run, Trial
from goldengit.model.score import GRADED
from goldengit.model.words import count
from goldengit.scorers.people import by_judge, is_binding
from goldengit.stats.agreement import Agreement, Estimate
from goldengit.stats.paired import sign_flip
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

LEVEL = 0.05


class Disagreement(NamedTuple):
    """One output that the machine and people graded differently, with both reasons."""

    id: str
    run: str
    machine: str
    reason: str
    people: str
    grades: Sequence[Grade]


class Trying(NamedTuple):
    """Another judge against the runs' own grader. Each different output counts once."""

    before: Agreement
    fixed: int
    """The outputs on which only the other judge agrees with people."""
    broke: int
    p_value: float
    """McNemar's, two-sided."""

    @property
    def verdict(self) -> str:
        return "unclear" if self.p_value > LEVEL else "better" if self.fixed > self.broke else "worse"


@dataclass(frozen=True)
class Calibration:
    """A grader against people, on the open outputs that they graded."""

    grader: str
    runs: Sequence[str]
    agreement: Agreement
    people: Agreement
    """The first person to grade an output against the second."""
    slices: Mapping[str, Agreement]
    """The one with the largest share of disagreements first."""
    disagreements: Sequence[Disagreement]
    corrected: Mapping[str, Estimate]
    """For each run with a graded random sample, the pass rate that people would have given it."""
    tried: Trying | None = None
    notices: Sequence[str] = ()
    files: Sequence[str] = ()
    """Where the judge's verdicts on graded outputs were newly saved."""

    def as_json(self) -> dict[str, Any]:
        tried = self.tried
        return {
            "grader": self.grader,
            "runs": self.runs,
            **self.agreement.as_json(),
            "people": {"graded": self.people.graded, "kappa": self.people.kappa},
            "slices": {name: each.as_json() for name, each in self.slices.items()},
            "disagreements": [
                each._asdict() | {"grades": [grade._asdict() for grade in each.grades]}
                for each in self.disagreements
            ],
            "corrected": {name: each._asdict() for name, each in self.corrected.items()},
            "tried": tried and tried._asdict() | {"before": tried.before.as_json(), "verdict": tried.verdict},
            "notices": self.notices,
        }


class _Case(NamedTuple):
    run: Run
    answer: Answer


def calibrate(
    workspace: Workspace, refs: Sequence[str], overrides: Mapping[str, Any], ask: bool
) -> Calibration:
    """Without `refs`, all the runs that have the latest one's grader."""
    if others := [name for name in overrides if not name.startswith("judge.")]:
        raise BadInput(f"`{others[0]}` is not a setting of the judge", "give one such as judge.model")
    if overrides and not ask:
        raise BadInput("another judge cannot be tried without asking it")
    grades, found = stored_grades.load(workspace), _runs(workspace, refs)
    populations = {run.name: Population.of(run) for run in found}
    withheld = {item.id for item in workspace.snapshot().items.values() if item.held_out}
    cases = [
        case
        for case in _cases(found, populations, not refs)
        if grades.verdict(case.answer.key) and case.answer.result.id not in withheld
    ]
    if not cases:
        fix = Fix("grade a sample", f"goldengit grade {found[-1].name} --sample 50")
        raise Inconclusive(f"nobody has graded an output of {found[-1].name}", fix)
    settings = overridden(workspace.without_items().settings, overrides)
    grader = replace(Grader.of(settings, workspace), grades=Grades())
    judge = grader.judge.identity if grader.judge else ""
    spared = [case for case in cases if case.run.judge == judge and was_spared(case.answer.trial)]
    own = _judged_again(workspace, cases if overrides else spared, grader) if ask else {}
    now = [_Case(run, answer._replace(trial=own.get(answer.key, answer.trial))) for run, answer in cases]
    if overrides and not any(any(by_judge(trial)) for trial in own.values()):
        raise Inconclusive(f"that judge gave no verdict on the graded outputs: {_why_not(own)}")
    files = _remember(workspace, now, judge, grades) if ask and not overrides else ()
    decided = [case for case in now if case.answer.trial.verdict in GRADED]
    # A judge gets no credit for the verdicts of rules.
    decided = [case for case in decided if any(by_judge(case.answer.trial))] or decided
    decided = [case for case in decided if not overrides or case.answer.key in own]
    slices = grouped(
        (case for case in decided if case.answer.result.slice), lambda case: case.answer.result.slice
    )
    by_slice = {name: _agreement(members, grades) for name, members in sorted(slices.items())}
    twice = (given for case in cases if len(given := grades.of(case.answer.key)) > 1)
    estimates = {name: each.estimate(grades) for name, each in populations.items()}
    return Calibration(
        judge if overrides else _grader_of(found[-1], decided),
        list(dict.fromkeys(case.run.name for case in cases)),
        _agreement(decided, grades),
        Agreement.of((first.verdict == "pass", second.verdict == "pass") for first, second, *_ in twice),
        dict(sorted(by_slice.items(), key=lambda each: (each[1].tp + each[1].tn) / each[1].graded)),
        list(_disagreements(decided, grades)),
        {name: estimate for name, estimate in estimates.items() if estimate},
        _trying(cases, _where_judged(own), grades) if overrides else None,
        _notices([case for case in now if case.answer.trial.verdict not in GRADED]),
        files,
    )


def _grader_of(run: Run, cases: Sequence[_Case]) -> str:
    if any(any(by_judge(case.answer.trial)) for case in cases):
        return run.judge
    return run.pins.get("grader", "the recorded verdicts").removesuffix(f"+{run.judge}")


def _runs(workspace: Workspace, refs: Sequence[str]) -> list[Run]:
    names = [runs.resolve(workspace, ref).name for ref in refs or ["latest"]]
    if not refs:
        listed = [each.run for each in runs.listing(workspace)]
        graders = [run.judge or run.pins.get("grader") for run in listed]
        names = [run.name for run, grader in zip(listed, graders, strict=True) if grader == graders[-1]]
    return [runs.load_with_reasons(workspace, name) for name in dict.fromkeys(names)]


def _cases(found: Sequence[Run], populations: Mapping[str, Population], once: bool) -> list[_Case]:
    """With `once`, a system's output that came again in a later run is no more evidence.

    A recorded run may be any system's, so it counts in full unless it repeats another.
    """
    cases: dict[object, _Case] = {}
    for run in found:
        population = populations[run.name]
        system = run.name if not once else "" if "target" in run.pins else population.identity
        cases |= {
            (system, answer.key): _Case(run, answer)
            for [answer] in population.units
            if answer.trial.verdict in GRADED or (system, answer.key) not in cases
        }
    return list(cases.values())


def _judged_again(workspace: Workspace, cases: Sequence[_Case], grader: Grader) -> dict[Key, Trial]:
    items = (
        visible_items(workspace, {case.run.name: case.run for case in cases}.values(), False) if cases else {}
    )
    due = {
        answer.key: (items[answer.result.id], answer.trial)
        for _, answer in cases
        if answer.result.id in items
        and items[answer.result.id].fingerprint == answer.key[0]
        and answer.trial.replies
    }

    def again(entry: tuple[Item, Trial]) -> Trial:
        item, trial = entry
        return grader.grade(
            item, trial.replies, {(s.criterion, s.turn): s for s in trial.checks if is_binding(s)}
        )

    with grader.scorers:
        grader.prepare([item for item, _ in due.values()])
        return dict(zip(due, together(again, list(due.values()), grader.width), strict=True))


def _remember(workspace: Workspace, cases: Sequence[_Case], judge: str, grades: Grades) -> list[str]:
    """So that a clone without these runs knows how well today's judge agrees with people."""
    rows = {answer.key: row_for(answer, judge) for run, answer in cases if judge and run.judge == judge}
    known = grades.judged(judge)
    new = [
        row
        for key, row in rows.items()
        if row.judged and (key not in known or known[key].checks != row.checks)
    ]
    if not new:
        return []
    workspace.write(writes := stored_grades.new_file(workspace, f"model:{judge}", new))
    return list(writes)


def _agreement(cases: Sequence[_Case], grades: Grades) -> Agreement:
    return Agreement.of(
        (grades.verdict(each.key) == "pass", each.trial.verdict == "pass") for _, each in cases
    )


def _disagreements(cases: Sequence[_Case], grades: Grades) -> Iterator[Disagreement]:
    """What the machine wrongly passed comes first."""
    distinct = {(answer.key, answer.trial.verdict): (run, answer) for run, answer in cases}.values()
    for run, (result, trial, key) in sorted(distinct, key=lambda case: case[1].trial.verdict != "pass"):
        if (verdict := grades.verdict(key)) and verdict != trial.verdict:
            reason = trial.reason or "; ".join(dict.fromkeys(s.reason for s in by_judge(trial) if s.reason))
            yield Disagreement(result.id, run.name, trial.verdict, reason, verdict, grades.of(key))


def _where_judged(tried: Mapping[Key, Trial]) -> dict[Key, Trial]:
    return {key: trial for key, trial in tried.items() if trial.verdict not in GRADED or any(by_judge(trial))}


def _trying(cases: Sequence[_Case], tried: Mapping[Key, Trial], grades: Grades) -> Trying:
    """An output on which the other judge gives no verdict is one that it did not get right."""
    both = [case for case in cases if case.answer.trial.verdict in GRADED and case.answer.key in tried]
    was = {answer.key: answer.trial.verdict for _, answer in both}
    gains = [
        (tried[key].verdict == grades.verdict(key)) - (old == grades.verdict(key)) for key, old in was.items()
    ]
    return Trying(_agreement(both, grades), gains.count(1), gains.count(-1), sign_flip(gains).p_value)


def _notices(undecided: Sequence[_Case]) -> list[str]:
    if not undecided:
        return []
    why = _why_not({answer.key: answer.trial for _, answer in undecided})
    return [f"The grader has no verdict on {count(len(undecided), 'graded output')}: {why}"]


def _why_not(trials: Mapping[Key, Trial]) -> str:
    unverified = (trial.reason for trial in trials.values() if trial.verdict == "unverified" and trial.reason)
    return next(unverified, "no item that this clone has as it was graded needs a judge")

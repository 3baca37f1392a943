"""What people's grades add to a run and to a comparison."""

from collections.abc import Callable
from dataclasses import replace

from goldengit.evaluation.comparison.inconclusive import InconclusiveReason
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.people.samples import Population
from goldengit.model.errors import Fix
from goldengit.model.grades import Grades
from goldengit.model.run import Run
from goldengit.model.settings import Settings
from goldengit.scorers.judge_record import JudgeRecord
from goldengit.scorers.people import overruled


def as_graded(run: Run, grades: Grades, with_outputs: Callable[[Run], Run]) -> Run:
    """A run in format 1 has no hashes of its outputs, so it is read whole."""
    is_old = grades and not (
        run.has_outputs or any(t.output_hash for each in run.results.values() for t in each.trials)
    )
    return overruled(with_outputs(run) if is_old else run, grades)


def with_people(comparison: Comparison, candidate: Run, grades: Grades, settings: Settings) -> Comparison:
    """`candidate` has its held-out results too, whose verdicts may rest on the judge."""
    old, least = comparison.baseline, settings.gate.min_judge_kappa
    corrected = Population.between(old, comparison.candidate).estimate(grades) if grades else None
    judge = JudgeRecord.behind(candidate, grades, old)
    found = replace(comparison, corrected=corrected, judge=judge)
    if found.reasons or not (judge and least) or (judge.kappa is not None and judge.kappa >= least):
        return found
    if judge.kappa is None:
        advice = "give any rubric scorer a `min`, grade a sample, and commit the grades"
        fix = Fix(advice, f"goldengit grade {candidate.name} --sample 50")
    else:
        fix = Fix("see where they disagree, and mend the judge", "goldengit calibrate")
    doubt = InconclusiveReason(f"{judge}; `gate.min_judge_kappa` is {least:g}", fix)
    return replace(found, doubts=[*found.doubts, doubt], smallest_drop=None)

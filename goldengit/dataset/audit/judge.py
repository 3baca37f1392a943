"""Whether the judge has been measured against people, and whether people agree among themselves."""

from collections.abc import Iterator

from goldengit.dataset.audit.context import AuditContext
from goldengit.dataset.audit.finding import AuditFinding
from goldengit.model.words import count
from goldengit.scorers.judge_record import JudgeRecord

POOR = 0.6
"""Under this, Landis and Koch (1977) no longer call agreement substantial."""


def unmeasured(context: AuditContext) -> Iterator[AuditFinding]:
    settings, grades = context.snapshot.settings, context.grades
    if not settings.judge:
        return
    record = JudgeRecord.of(settings.judge.identity, grades, context.runs)
    record = (
        next(
            (
                JudgeRecord.behind(run, grades, *context.runs)
                for run in context.runs[-1:]
                if run.judge == record.judge
            ),
            None,
        )
        or record
    )
    if record.kappa is None and set(grades.judges) - {record.judge} and not record.agreement.graded:
        message = f"the judge has changed, and {record}"
        fix = context.fix("regrade a graded run, and measure the new judge on it", "calibrate")
    elif record.kappa is None:
        message, fix = str(record), context.fix("grade a sample", "grade", "latest", "--sample", "50")
    elif record.kappa < (settings.gate.min_judge_kappa or POOR):
        message = f"{record}, which is poor"
        fix = context.fix("read where they disagree, mend the judge, and grade more", "calibrate")
    else:
        return
    yield context.finding("judge", "medium", message, fix, at="judge")


def disputes(context: AuditContext) -> Iterator[AuditFinding]:
    if keys := context.grades.disputed:
        message = f"people disagree on {count(len(keys), 'output')}, so the machine's verdict stands there"
        yield context.finding(
            "disputed_grade", "low", message, context.fix("have a third person grade", "grade", "latest")
        )

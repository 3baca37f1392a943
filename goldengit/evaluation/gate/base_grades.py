"""The grades that count for a change: its base's, and those of the branch that cannot favour its authors."""

from goldengit.evaluation.gate import acceptances
from goldengit.evaluation.gate.base_branch import Base
from goldengit.model.errors import BadInput, Inconclusive
from goldengit.model.grades import GradeFile, Grades, Row
from goldengit.model.items.review import person, unfit_to_grade
from goldengit.model.run import Run
from goldengit.model.words import some
from goldengit.storage import grades as stored_grades
from goldengit.storage.git.trees import GitTree
from goldengit.storage.workspace import Workspace


def grades_for(workspace: Workspace, base: Base, baseline: Run, release: bool, notices: list[str]) -> Grades:
    """A branch cannot take a grade back by editing or deleting its file."""
    repo = workspace.repo
    try:
        merged = (
            stored_grades.load(workspace, release, GitTree(repo, base.commit)).files if base.commit else {}
        )
        every = Grades({**stored_grades.load(workspace, release).files, **merged})
    except BadInput as error:
        raise Inconclusive(f"people's grades cannot be read: {error.message}", error.fix) from None
    if not every:
        return every
    authors, void = acceptances.authors(repo, base.commit), dict[str, None]()
    known = {
        (each.fingerprint, trial.output_hash) for each in baseline.results.values() for trial in each.trials
    }

    def is_void(path: str, file: GradeFile, row: Row) -> bool:
        if not row.verdict:
            return False
        cause = unfit_to_grade(file.by, base.snapshot.settings) if path not in merged else ""
        # Passing a new output hides a loss, even if that grade is merged first. So does failing an old one.
        helps = row.key not in known if row.verdict == "pass" else row.key in known and path not in merged
        cause = cause or (f"{file.by} made this change" if helps and person(file.by) in authors else "")
        void.update({cause: None} if cause and path not in merged else {})
        return bool(cause)

    counting = every.without(is_void)
    notices += [f"Some grades do not count, since {some(void)}."] if void else []
    return counting

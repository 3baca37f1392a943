"""The grades that count for a change: its base's, and those of the branch that cannot favour its authors."""

from collections.abc import Container, Set
from contextlib import suppress

from goldengit.evaluation.gate import acceptances
from goldengit.evaluation.gate.base_branch import Base
from goldengit.model.errors import BadInput, Inconclusive
from goldengit.model.grades import GRADES, GradeFile, Grades, Row
from goldengit.model.items.review import person, unfit_to_grade
from goldengit.model.run import Run
from goldengit.model.words import some
from goldengit.storage import grades as stored_grades
from goldengit.storage.git.trees import GitTree
from goldengit.storage.workspace import Workspace


def grades_for(
    workspace: Workspace, base: Base, baseline: Run, release: bool, notices: list[str]
) -> tuple[Grades, Grades]:
    """Those that may overrule, and those that measure the judge.

    The second include the authors' own: a kappa on grades that were chosen by verdict means nothing.
    """
    repo = workspace.repo
    try:
        merged = (
            stored_grades.load(workspace, release, GitTree(repo, base.commit)).files if base.commit else {}
        )
        own = stored_grades.load(workspace, release).files
    except BadInput as error:
        raise Inconclusive(f"people's grades cannot be read: {error.message}", error.fix) from None
    if not (every := Grades({**own, **_as_committed(workspace, base, release), **merged})):
        return every, every
    authors, void = acceptances.authors(repo, base.commit), dict[str, None]()

    def is_unfit(path: str, file: GradeFile, row: Row) -> bool:
        cause = unfit_to_grade(file.by, base.snapshot.settings) if row.verdict and path not in merged else ""
        void.update({cause: None} if cause else {})
        return bool(cause)

    fit = every.without(is_unfit)
    counting = without_own(fit, authors, baseline, merged)
    dropped = (
        file for path, file in fit.files.items() if path not in merged and counting.files[path] != file
    )
    void |= {f"{file.by} made this change": None for file in dropped}
    notices += [f"Some grades overrule nothing, since {some(void)}."] if void else []
    return counting, fit


def without_own(grades: Grades, authors: Set[str], baseline: Run, settled: Container[str]) -> Grades:
    """Passing a new output hides a loss, even if `settled` first. So does failing an old one."""
    known = {
        (each.fingerprint, trial.output_hash) for each in baseline.results.values() for trial in each.trials
    }

    def helps(path: str, file: GradeFile, row: Row) -> bool:
        if not row.verdict or person(file.by) not in authors:
            return False
        return row.key not in known if row.verdict == "pass" else row.key in known and path not in settled

    return grades.without(helps)


def _as_committed(workspace: Workspace, base: Base, release: bool) -> dict[str, GradeFile]:
    """Each file that the branch added, as it first was. Editing or deleting one takes no grade back."""
    repo, found = workspace.repo, dict[str, GradeFile]()
    if base.commit:
        log = (
            "log",
            "--full-history",
            "--diff-filter=A",
            "--no-renames",
            "--format=%H",
            f"{base.commit}..HEAD",
        )
        for commit in repo.git(*log, "--", f"{workspace.folder}/{GRADES}").split():
            with suppress(BadInput):  # A broken file has to be mended somehow.
                found |= stored_grades.load(workspace, release, GitTree(repo, commit)).files
    return found

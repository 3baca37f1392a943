"""The grades that count for a change: its base's, and those of the branch that cannot favour its authors."""

from collections.abc import Container, Set
from contextlib import suppress

from goldengit.evaluation.gate import acceptances
from goldengit.evaluation.gate.base_branch import Base
from goldengit.model.errors import BadInput, Inconclusive
from goldengit.model.grades import GRADES, GradeFile, Grades, Key, Row
from goldengit.model.items.review import person, unfit_to_grade
from goldengit.model.run import Run
from goldengit.model.words import some
from goldengit.scorers.people import key_of
from goldengit.storage import grades as stored_grades
from goldengit.storage.git.trees import GitTree
from goldengit.storage.workspace import Workspace


def grades_for(
    workspace: Workspace, base: Base, baseline: Run, candidate: Run | None, release: bool, notices: list[str]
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
        if cause:
            void[cause] = None
        return bool(cause)

    fit = every.without(is_unfit)
    counting = without_own(fit, authors, baseline, merged, candidate)
    dropped = (
        file for path, file in fit.files.items() if path not in merged and counting.files[path] != file
    )
    void |= {f"{file.by} made this change": None for file in dropped}
    if void:
        notices.append(f"Some grades overrule nothing, since {some(void)}.")
    return counting, fit


def without_own(
    grades: Grades, authors: Set[str], baseline: Run, settled: Container[str], candidate: Run | None = None
) -> Grades:
    """Less the authors' grades that could hide a loss. `settled` has the files that are merged already.

    Of the others only those count that go against the change, since an output that is not the baseline's
    may still be the base's. Until the candidate has been run, none is known to.
    """
    old = _outputs(baseline)
    new = _outputs(candidate) if candidate else set()

    def may_help(path: str, file: GradeFile, row: Row) -> bool:
        if not row.verdict or person(file.by) not in authors:
            return False
        if path in settled:  # A pass may have been merged ahead of the change that gives its output.
            return row.verdict == "pass" and row.key not in old
        has, lacks = (old, new) if row.verdict == "pass" else (new, old)
        return candidate is None or row.key not in has or row.key in lacks

    return grades.without(may_help)


def _outputs(run: Run) -> set[Key]:
    return {key for each in run.results.values() for trial in each.trials if (key := key_of(each, trial))}


def _as_committed(workspace: Workspace, base: Base, release: bool) -> dict[str, GradeFile]:
    """Each file that the branch added, as it first was. Editing or deleting one takes no grade back."""
    repo, found = workspace.repo, dict[str, GradeFile]()
    if base.commit:
        log = ("log", "--full-history", "--diff-filter=A", "--no-renames", "--format=%H")
        for commit in repo.git(*log, f"{base.commit}..HEAD", "--", f"{workspace.folder}/{GRADES}").split():
            with suppress(BadInput):  # A broken file has to be mended somehow.
                found |= stored_grades.load(workspace, release, GitTree(repo, commit)).files
    return found

"""Checking a whole repository."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from goldengit.dataset.checks import commit, extra_scans, pull_request
from goldengit.model.errors import BadInput
from goldengit.model.finding import EXIT_CODES, Finding, GateVerdict, verdict
from goldengit.storage import transaction
from goldengit.storage.git import hooks
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import commit_in_making


@dataclass(frozen=True)
class CheckResult:
    """What the rules found."""

    findings: Sequence[Finding]
    unread: Sequence[str] = ()
    """The files that were not scanned for leaks in full, other than images, fonts and the like."""
    hook: Finding | None = None
    """A warning, if git would not check the commits of this clone."""

    @property
    def verdict(self) -> GateVerdict:
        """`blocked` by an error, else `inconclusive` for a new file that cannot be read, else `pass`."""
        return verdict(self.findings)

    @property
    def passed(self) -> bool:
        """Whether there are at most warnings."""
        return self.verdict == "pass"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def as_json(self) -> dict[str, Any]:
        return {"verdict": self.verdict, **asdict(self)}


def check(
    dataset: str | None = None,
    *,
    staged: bool = False,
    since: str | None = None,
    against: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
    paraphrases: bool = False,
    model: str | None = None,
    path: str | os.PathLike[str] = ".",
) -> CheckResult:
    """Apply the review, release, leak and personal-data rules to the repository around `path`.

    It checks the work tree, or what is `staged`, or the commits `since` a ref. Files and folders in `against`
    are scanned for leaks too. `paraphrases` also warns of rewordings, found with the embedding `model`.

        assert goldengit.check(since="origin/main").passed
    """
    if staged and since is not None:
        raise BadInput("a check is either of what is staged or of the commits since a ref")
    if model and not paraphrases:
        raise BadInput("a model is only used to look for paraphrases")
    repo = Repository.around(path)
    if staged:
        findings = commit.check_commit(*commit_in_making(repo), dataset)
    elif since is not None:
        findings = pull_request.check_since(repo, since, dataset)
    else:
        transaction.recover(repo)
        findings = commit.check_work_tree(repo, dataset)
    paths = [Path(against)] if isinstance(against, str | os.PathLike) else list(map(Path, against))
    if paths or paraphrases:
        model = (model or extra_scans.DEFAULT_MODEL) if paraphrases else None
        findings = extra_scans.extended(repo, findings, dataset, paths, model)
    unread = sorted({finding.path for finding in findings if finding.rule == "not_scanned"})
    return CheckResult([each for each in findings if each.level != "note"], unread, hooks.inactive(repo))

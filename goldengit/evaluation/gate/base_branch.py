"""A change is held to its base's test: where the gate takes its baseline and its settings from."""

from dataclasses import dataclass
from functools import cached_property

from goldengit.evaluation.comparison.pairing import BaseTest
from goldengit.evaluation.runs.code import is_bytecode, is_curated, is_report
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.run import Run
from goldengit.model.settings import Settings
from goldengit.model.snapshot import Snapshot
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load
from goldengit.storage.runs import baselines
from goldengit.storage.workspace import Workspace

_TRUST_HEAD = Fix("mend that on the release branch, or trust this work tree", "goldengit gate --base HEAD")


@dataclass(frozen=True)
class Base:
    snapshot: Snapshot
    """Its settings rule, and its tree has the baseline."""
    own: Snapshot
    """The work tree, without its items."""
    commit: str | None
    """None where nothing has been committed with a baseline yet."""

    @cached_property
    def rules(self) -> bool:
        """False where the work tree may speak for itself."""
        return self.snapshot is not self.own

    @cached_property
    def settings(self) -> Settings:
        """The base's, and the price of a model that is new on the branch."""
        theirs = self.snapshot.settings
        return Settings({**theirs.values, "prices": {**self.own.settings.prices, **theirs.prices}})

    def base_test(self, baseline: Run, candidate: Run) -> BaseTest:
        if not self.rules:
            return BaseTest()
        other_reads = any(
            self.snapshot.settings.get(key) != self.own.settings.get(key) for key in ("verifiers", "reset")
        )
        changed_on_branch = set()
        for item in self.snapshot.items.values():
            before, after = baseline.results.get(item.id), candidate.results.get(item.id)
            if item.status == "retired" or not (before or item.status == "active"):
                continue
            if (
                after is None
                or after.fingerprint not in (before and before.fingerprint, item.fingerprint)
                or (before and after.judge != before.judge)
                or (other_reads and "end_state" in item.criteria)
            ):
                changed_on_branch.add(item.id)
        # An item that is absent and not retired is a possible regression already, with its own fix.
        changed_on_branch &= {*candidate.results, *candidate.retired, *candidate.retired_held_out}
        return BaseTest(changed_on_branch, {item.id for item in self.snapshot.active if item.risk == "high"})


def find(workspace: Workspace, ref: str | None) -> Base:
    """`ref` defaults to the release branch. `HEAD` is a person's word that the work tree is right."""
    repo, own = workspace.repo, workspace.without_items()
    head = repo.commit()
    if ref == "HEAD" or head is None:
        return Base(own, own, head)
    commit = fork(repo, own, head, ref)
    tree = GitTree(repo, commit)
    others = (path for path in own.tree.changed_since(tree) if not (is_curated(path) or is_bytecode(path)))
    # A committed file counts whatever it looks like, or a prompt could pose as a report.
    if all(is_report(repo, path) and not repo.git("ls-files", "--", path) for path in others):
        return Base(own, own, commit)
    try:
        if baselines.entries(tree, own.folder):
            return Base(load(tree, own.name).whole(), own, commit)
    except BadInput as error:
        raise Inconclusive(f"the base {commit[:7]} cannot be read: {error.message}", _TRUST_HEAD) from None
    if commit == head or not baselines.entries(own.tree, own.folder):
        return Base(own, own, None)  # The first baseline, not yet committed, displaces none.
    raise Inconclusive(f"the base {commit[:7]} has no baseline, and this branch brings its own", _TRUST_HEAD)


def fork(repo: Repository, own: Snapshot, head: str, ref: str | None = None) -> str:
    """Where `head` left `ref`, or else the release branch."""
    return _named(repo, ref, head) if ref else _left_release_branch(repo, own, head)


def _named(repo: Repository, ref: str, head: str) -> str:
    if not (commit := repo.commit(ref)):
        raise Inconclusive(f"this clone has no commit {ref}", history.how_to_fetch(repo, ref))
    return repo.merge_base(commit, head) or commit


def _left_release_branch(repo: Repository, own: Snapshot, head: str) -> str:
    trusted = _trusted(repo, own, head)
    branch, tip = history.release_branch(repo, trusted), history.release_tip(repo, trusted)
    if not (fork := tip and repo.merge_base(tip, head)):
        fix = history.how_to_fetch(repo, f"{repo.remote_of(branch) or 'origin'}/{branch}")
        raise Inconclusive(f"this clone cannot tell where HEAD left {branch}", fix)
    return fork


def _trusted(repo: Repository, own: Snapshot, head: str) -> Snapshot:
    """Whose `release_branch` to believe. Not the branch's own if that can be helped: it may name itself."""
    log = ("log", "--no-show-signature", "--diff-filter=A", "--no-renames", "--format=%H", head)
    born = [] if repo.is_shallow() else repo.git(*log, "--", own.settings_path).split()[-1:]
    first = [load(GitTree(repo, commit), own.name, own, items=False) for commit in born]
    for branch in (*(each.settings.release_branch for each in first), "main", "master"):
        for tip in filter(None, reversed(repo.tips(branch))):
            if (there := load(GitTree(repo, tip), own.name, own, items=False)).settings.source:
                return there
    return own

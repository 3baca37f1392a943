"""Running the rules on the work tree, on a commit that is being made, or on a range of commits."""

from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import date
from functools import cache, partial

from goldengit.dataset.index import files
from goldengit.dataset.index.staged import part_of
from goldengit.model.errors import BadInput, Fix
from goldengit.model.finding import Finding
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.model.words import did_you_mean
from goldengit.rules.context import RuleContext
from goldengit.rules.leaks.passages import nobody
from goldengit.rules.registry import check, in_order
from goldengit.storage.cache import Cache
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import dataset_names, load
from goldengit.storage.local_files import LocalDisk


def check_commit(head: GitTree | None, staged: GitTree, dataset: str | None = None) -> list[Finding]:
    """The hook's check: the tree that is being committed, never the disk."""
    names = _names(head, staged, dataset)
    return in_order(finding for name in names for finding in check(_indexed(head, staged, name)))


def commit_context(
    head: GitTree | None, staged: GitTree, base: Snapshot | None, new: Snapshot
) -> RuleContext:
    # Nothing is staged under `--amend` or `pre-commit run --all-files`; then everything is looked at.
    touched = (staged.changed_since(head) or None) if head else None
    return rule_context(staged.repo, base, new, touched, head)


def _indexed(head: GitTree | None, staged: GitTree, name: str) -> RuleContext:
    """The context of a commit, in which the index spares the rules what cannot give a finding."""
    part = head and part_of(head, staged, name)
    base, new, elsewhere = part or (*_both(head, staged, name), nobody)
    disk = LocalDisk(staged.repo.root, Cache(staged.cache_folder))
    sieve = partial(files.sieve, staged, disk, name)
    return replace(commit_context(head, staged, base, new), disk=disk, elsewhere=elsewhere, sieve=sieve)


def check_work_tree(repo: Repository, dataset: str | None = None) -> list[Finding]:
    from goldengit.dataset.releases.tags import tag_findings

    head = GitTree.head(repo)
    return in_order(
        finding
        for base, new in snapshots(head, WorkTree(repo), dataset, required=True)
        for finding in (*check(rule_context(repo, base, new, before=head)), *tag_findings(repo, new))
    )


def rule_context(
    repo: Repository,
    base: Snapshot | None,
    new: Snapshot,
    touched: Set[str] | None = None,
    before: Tree | None = None,
) -> RuleContext:
    published = cache(partial(history.published, repo, base or new))
    before = before or (base.tree if base else None)
    disk, others = LocalDisk(repo.root), partial(_others, new)
    return RuleContext(base, new, date.today(), published, touched, disk, before, others)


def _others(snapshot: Snapshot) -> list[Snapshot]:
    return [load(snapshot.tree, name) for name in dataset_names(snapshot.tree) if name != snapshot.name]


def snapshots(
    base: Tree | None, new: Tree, dataset: str | None, required: bool = False
) -> Sequence[tuple[Snapshot | None, Snapshot]]:
    """Each dataset in both trees. One that only the base has is being deleted, which the rules must see."""
    return [_both(base, new, name) for name in _names(base, new, dataset, required)]


def _names(base: Tree | None, new: Tree, dataset: str | None, required: bool = False) -> list[str]:
    names = sorted({*dataset_names(new), *(dataset_names(base) if base else ())})
    if required and not names:
        raise BadInput("this repository has no dataset", Fix("start one", "goldengit init NAME"))
    if dataset is not None and dataset not in names:
        raise BadInput(f"there is no dataset {dataset}", did_you_mean(dataset, names))
    return names if dataset is None else [dataset]


def _both(base: Tree | None, new: Tree, name: str) -> tuple[Snapshot | None, Snapshot]:
    snapshot = load(new, name)
    return load(base, name, snapshot) if base and name in dataset_names(base) else None, snapshot

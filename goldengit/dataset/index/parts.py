"""Snapshots with only the items that a change concerns, on which the rules find what they would on all.

A part holds the changed items, those that already have a finding, and every item that a rule compares
with one of them. A rule that compares items in a new way needs a key in `items._relations`.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from goldengit.dataset.index.items import ItemIndex, own_files
from goldengit.model.items.item import Item
from goldengit.model.pointer import SUFFIX
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.rules.leaks import scope
from goldengit.rules.leaks.passages import Sharers
from goldengit.storage import transaction
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import load, load_part
from goldengit.storage.workspace import Workspace

MOST_CHANGED = 1000
"""With more changed files than this, the whole dataset is read."""


class _Part:
    """The same files of a dataset in each of some trees, the newest first."""

    def __init__(self, index: ItemIndex, name: str, trees: Sequence[Tree], changed: Set[str]) -> None:
        self.index = index
        self.paths: set[str] = set()
        self.snapshots = [Snapshot(name, tree, pointers=index.pointers) for tree in trees]
        self._followed: set[bytes] = set()
        folder, paths = f"{self.snapshots[0].folder}/", {*index.to_read, *changed}
        self._first = {f"{folder}dataset.yaml", *paths}
        for path in (path.removeprefix(folder) for path in paths):
            if path.startswith("files/"):
                self._first |= index.sending(path.removesuffix(SUFFIX))
            else:
                self._first |= index.named(path.removeprefix("items/").removesuffix(".yaml"))

    def add(self, paths: Set[str]) -> list[Snapshot]:
        """Read these items too, and all that are related to them."""
        paths = paths | self._first
        while not paths <= self.paths:
            self.paths |= paths
            newest = load_part(self.snapshots[0], self.paths)
            self.snapshots = [newest, *(load_part(each, self.paths, newest) for each in self.snapshots[1:])]
            items = [item for each in self.snapshots for item in each.items.values()]
            paths = {path for item in items for path in self._related(item)}
        releases = self.index.releases(self.paths)
        return [replace(snapshot, releases=releases) for snapshot in self.snapshots]

    def _related(self, item: Item) -> set[str]:
        version = item.source + "".join(item.files.values()).encode()
        if version in self._followed:
            return set()
        self._followed.add(version)
        return self.index.related(item)


def of_commit(head: GitTree, staged: GitTree, name: str) -> tuple[Snapshot, Snapshot, Sharers] | None:
    """A dataset before and after a commit, and who else shares some wording. None if a rule needs it all."""
    touched, bare = staged.changed_since(head), Snapshot(name, staged)
    changed = own_files(touched, bare.folder)
    # Any item may have been copied into a file that is not one of goldengit's own.
    if not touched or changed is None or len(changed) > MOST_CHANGED or scope.foreign(bare, touched):
        return None
    index = ItemIndex.at(head, name)
    part = _Part(index, name, [staged, head], changed)
    new, base = part.add(set())
    altered = [
        item
        for one, other in ((new, base), (base, new))
        for id, item in one.items.items()
        if other.items.get(id) is not item
    ]
    # A held-out item is looked for in every open item, of this dataset and of the others.
    if any(item.held_out and new.items.get(item.id) is item for item in altered):
        return None
    if new.problems or base.problems or (index.has_held_out and touched != changed):
        return None
    near = (index.quoted_by(item) | index.on_the_brink(item, part.paths) for item in altered)
    new, base = part.add(set().union(*near))
    return base, new, partial(index.sharers, but=part.paths)


def around(workspace: Workspace, ids: Sequence[str]) -> Snapshot:
    """The work tree's dataset with at least the named items. Any file may be broken."""
    transaction.recover(workspace.repo)
    tree = WorkTree(workspace.repo)
    snapshot = _part_of(workspace, tree, ids)
    if snapshot is None or not all(id in snapshot.items for id in ids):
        snapshot = load(tree, workspace.name)
    return snapshot


@contextmanager
def changing(workspace: Workspace, ids: Sequence[str]) -> Iterator[Snapshot]:
    """As `Workspace.changing`, for a change to a few items."""
    with transaction.locked(workspace.repo):
        yield around(workspace, ids).whole_for(ids)


def _part_of(workspace: Workspace, tree: WorkTree, ids: Sequence[str]) -> Snapshot | None:
    head = GitTree.head(workspace.repo)
    changed = own_files(tree.changed_since(head, workspace.folder), workspace.folder) if head else None
    if not head or changed is None or len(changed) + len(ids) > MOST_CHANGED:
        return None
    index = ItemIndex.at(head, workspace.name)
    part = _Part(index, workspace.name, [tree], changed)

    def reading(paths: Iterable[set[str]]) -> Snapshot:
        [snapshot] = part.add(set().union(*paths))
        return replace(snapshot, widen=lambda items: reading(map(index.related, items)))

    return reading(map(index.named, ids))

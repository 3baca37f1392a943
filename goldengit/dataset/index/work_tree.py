"""The part of the work tree's dataset that a command about a few items needs."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from goldengit.dataset.index.items import ItemIndex, own_files
from goldengit.dataset.index.part import MOST_ITEMS, Part
from goldengit.model.snapshot import Snapshot
from goldengit.storage import transaction
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import load
from goldengit.storage.workspace import Workspace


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
    if not head or changed is None or len(changed) + len(ids) > MOST_ITEMS:
        return None
    index = ItemIndex.at(head, workspace.name)
    part = Part(index, workspace.name, [tree], changed)

    def reading(paths: Iterable[set[str]]) -> Snapshot:
        [snapshot] = part.add(set().union(*paths))
        return replace(snapshot, widen=lambda items: reading(map(index.related, items)))

    return reading(map(index.named, ids))

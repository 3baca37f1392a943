"""The items whose changes are still to be sent, and those that are on their way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from goldengit.dataset.submit import ledger, versions
from goldengit.model.held_out import withheld
from goldengit.model.items.fields import FINGERPRINTED, Fields
from goldengit.model.items.item import MAX_BYTES, Item
from goldengit.model.pointer import SUFFIX
from goldengit.model.releases.changes import Changes
from goldengit.model.releases.version import FIRST
from goldengit.model.snapshot import Snapshot
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.workspace import Workspace


@dataclass(frozen=True)
class PendingItem:
    """An item that differs from what was last committed or sent."""

    item: Item
    change: Literal["added", "retired", "rewritten", "reviewed", "edited"]
    before: Fields
    """Its fields then. Empty for a new item, and for one whose content is withheld."""
    changed: Sequence[str]
    """The names of the fields that differ."""
    held_out: bool
    """Whether it is held out, or was."""
    digest: str
    """A hash of its files, for `Dataset.submit`."""


@dataclass(frozen=True)
class Pending:
    """What is still to be sent to a branch, and what became of what was sent."""

    items: Sequence[PendingItem]
    unreleased: Changes
    next_version: str | None
    """What a release of the work tree would be; None if it would change nothing."""
    branch: str | None
    """The branch that waits for its merge. Further changes join it."""
    waiting: Sequence[str]
    """The ids of the items on that branch."""
    pushed: bool
    """Whether the remote has all of it."""
    merged: Sequence[str]
    """The ids of the items that were merged, and that this work tree has yet to pull."""
    release_branch: str
    remote: str | None


def pending(workspace: Workspace, snapshot: Snapshot, held_out: bool) -> Pending:
    repo, known = workspace.repo, ledger.read(workspace)
    level, last = snapshot.unreleased.level, snapshot.version
    branch = known.open.branch if known.open else None
    here = repo.commit(f"refs/heads/{branch}") if branch else None
    there = repo.commit(f"refs/remotes/{known.remote}/{branch}") if here and known.remote else None
    sent = {item.id: known.files[item.path] for item in snapshot.items.values() if item.path in known.files}
    return Pending(
        [_described(each, held_out) for each in unsent(workspace, snapshot, known).values()],
        snapshot.unreleased,
        str(last.next(level) if last else FIRST) if level else None,
        branch,
        [id for id, each in sent.items() if not each.merged],
        bool(here and there and repo.is_ancestor(here, of=there)),
        [id for id, each in sent.items() if each.merged],
        known.release_branch,
        known.remote,
    )


@dataclass(frozen=True)
class Unsent:
    item: Item
    files: Mapping[str, bytes]
    """Its own file, and the pointers of its attachments."""
    before: Mapping[str, bytes | None]

    @property
    def digest(self) -> str:
        return sha256(b"\0".join(self.files.values())).hexdigest()[:16]


def unsent(workspace: Workspace, snapshot: Snapshot, known: ledger.Ledger) -> dict[str, Unsent]:
    """By id. A deleted file is left to whoever deleted it."""
    repo, disk = workspace.repo, WorkTree(workspace.repo)
    head = GitTree.head(repo)
    changed = {*(disk.changed_since(head, snapshot.folder) if head else disk.files(snapshot.folder))}
    changed |= known.files.keys() | known.dropped.keys()
    pointers = {
        item.id: [f"{snapshot.folder}/{path}{SUFFIX}" for path in item.files]
        for item in snapshot.items.values()
        if item.files or item.path in changed
    }
    items = [item for id in pointers if changed & {(item := snapshot.items[id]).path, *pointers[id]}]
    content = dict(disk.read({path for item in items for path in pointers[item.id]}, MAX_BYTES))
    content |= {item.path: item.source for item in items}
    committed, found = versions.at(repo, head.id if head else None, content), {}
    for item in items:
        files = {path: content[path] for path in (item.path, *pointers[item.id]) if path in content}
        before = {path: known.last_known(path, committed) for path in files}
        if before != files:
            found[item.id] = Unsent(item, files, before)
    return found


def _described(unsent: Unsent, held_out: bool) -> PendingItem:
    item, before = unsent.item, versions.fields_of(unsent.before[unsent.item.path])
    changed = versions.differing(before, item.fields)
    if any(unsent.before[path] != unsent.files[path] for path in list(unsent.files)[1:]):
        changed = list(dict.fromkeys([*changed, "attachments"]))
    change: Literal["added", "retired", "rewritten", "reviewed", "edited"] = "edited"
    if not before:
        change = "added"
    elif item.status == "retired" != before["status"]:
        change = "retired"
    elif FINGERPRINTED.intersection(changed):
        change = "rewritten"
    elif "reviews" in changed:
        change = "reviewed"
    is_secret = bool(item.held_out or before.get("held_out"))
    shown = before if held_out or not is_secret else {}
    return PendingItem(withheld([item], held_out)[0], change, shown, changed, is_secret, unsent.digest)

"""The items and grades that are still to be sent, and those that are on their way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import PurePath
from typing import Literal

from goldengit.dataset.submit import ledger, versions
from goldengit.dataset.submit.renumber import former_ids
from goldengit.model.errors import Refused
from goldengit.model.grades import GRADES, HELD_OUT, read_grades
from goldengit.model.held_out import withheld
from goldengit.model.items.fields import FINGERPRINTED, Fields
from goldengit.model.items.item import MAX_BYTES, Item
from goldengit.model.pointer import SUFFIX
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import some
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import MAX_RECORD_BYTES, load_part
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
    former_id: str = ""
    """The id that it had until another clone's item turned out to have the same."""


@dataclass(frozen=True)
class PendingGrades:
    """A new file of grades. It tells no verdict, since others may yet grade the same outputs."""

    path: str
    """For `Dataset.submit`."""
    held_out: bool
    """If so, only a pointer is sent to git, and the other fields are empty."""
    by: str = ""
    ids: Sequence[str] = ()
    """The item of each grade."""
    sample: int = 0
    """The size of a random sample that was drawn."""


@dataclass(frozen=True)
class Pending:
    """What is still to be sent to a branch, and what became of what was sent."""

    items: Sequence[PendingItem]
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
    grades: Sequence[PendingGrades] = ()
    has_waiting_grades: bool = False
    """Whether the branch has grades too."""
    has_merged_grades: bool = False


def pending(workspace: Workspace, held_out: bool) -> Pending:
    repo, known = workspace.repo, ledger.read(workspace)
    branch = known.open.branch if known.open else None
    here = repo.commit(f"refs/heads/{branch}") if branch else None
    there = repo.commit(f"refs/remotes/{known.remote}/{branch}") if here and known.remote else None
    items, grades = (
        {
            path: each
            for path, each in sorted(known.files.items())
            if path.startswith(f"{workspace.folder}/{name}/")
        }
        for name in ("items", GRADES)
    )
    sent = {PurePath(path).stem: each for path, each in items.items()}
    former = former_ids(workspace)
    return Pending(
        [_described(each, held_out, former.get(id, "")) for id, each in unsent(workspace, known).items()],
        branch,
        [id for id, each in sent.items() if not each.merged],
        bool(here and there and repo.is_ancestor(here, of=there)),
        [id for id, each in sent.items() if each.merged],
        known.release_branch,
        known.remote,
        [_grades_in(path, source) for path, source in unsent_grades(workspace, known).items()],
        any(not each.merged for each in grades.values()),
        any(each.merged for each in grades.values()),
    )


def unsent_grades(workspace: Workspace, known: ledger.Ledger) -> dict[str, bytes]:
    """By path. Such a file is never edited, so only new ones count."""
    if not (workspace.path / GRADES).is_dir():
        return {}
    folder, disk, head = (
        f"{workspace.folder}/{GRADES}",
        WorkTree(workspace.repo),
        GitTree.head(workspace.repo),
    )
    new = disk.files(folder).keys() - known.files.keys() - (head.files(folder).keys() if head else set())
    return dict(
        disk.read(
            sorted(path for path in new if path.endswith((".yaml", HELD_OUT + SUFFIX))), MAX_RECORD_BYTES
        )
    )


def _grades_in(path: str, source: bytes) -> PendingGrades:
    if path.endswith(SUFFIX):
        return PendingGrades(path, held_out=True)
    file = read_grades(source, path)
    return PendingGrades(
        path, False, file.by, [row.id for row in file.grades], max(file.samples.values(), default=0)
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


def unsent(workspace: Workspace, known: ledger.Ledger) -> dict[str, Unsent]:
    """By id. A deleted file is left to whoever deleted it."""
    repo, disk = workspace.repo, WorkTree(workspace.repo)
    head = GitTree.head(repo)
    folder = workspace.folder
    changed = {
        *(disk.changed_since(head, folder) if head else disk.files(folder)),
        *known.files,
        *known.dropped,
    }
    own = {path for path in changed if path.startswith(f"{folder}/items/")}
    snapshot = load_part(Snapshot(workspace.name, disk), own).whole()
    has_files = any(item.attachments for item in snapshot.items.values())
    if has_files or any(path.startswith(f"{folder}/files/") for path in changed):
        snapshot = workspace.snapshot()  # Items may share a file.
    pointers = {
        item.id: [f"{folder}/{path}{SUFFIX}" for path in item.files] for item in snapshot.items.values()
    }
    items = [item for item in snapshot.items.values() if changed & {item.path, *pointers[item.id]}]
    content = dict(disk.read({path for item in items for path in pointers[item.id]}, MAX_BYTES))
    content |= {item.path: item.source for item in items}
    committed, found = versions.at(repo, head.id if head else None, content), {}
    for item in items:
        files = {path: content[path] for path in (item.path, *pointers[item.id]) if path in content}
        before = {path: known.last_known(path, committed) for path in files}
        if before != files:
            found[item.id] = Unsent(item, files, before)
    return found


def chosen(workspace: Workspace, known: ledger.Ledger, saw: Mapping[str, str | None]) -> list[Unsent]:
    """The named items, if each is still pending with the digest that was seen."""
    found = unsent(workspace, known)
    if moved := [
        id for id, digest in saw.items() if id not in found or digest not in (None, found[id].digest)
    ]:
        raise Refused(f"{some(moved)} changed or went to the branch meanwhile", "look again first")
    return [found[id] for id in saw]


def never_sent(changes: Iterable[Unsent], known: ledger.Ledger) -> list[Item]:
    new = (each.item for each in changes if each.before[each.item.path] is None)
    return [item for item in new if item.path not in known.dropped]


def _described(unsent: Unsent, held_out: bool, former_id: str) -> PendingItem:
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
    [item], former_id = withheld([item], held_out), "" if before else former_id
    return PendingItem(item, change, shown, changed, is_secret, unsent.digest, former_id)

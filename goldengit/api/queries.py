"""Looking at a dataset: its items, their history, its differences and what to do next."""

import builtins
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from goldengit.api.base import Base, checked_filters
from goldengit.model.errors import BadInput, Fix
from goldengit.model.finding import Finding
from goldengit.model.held_out import visible, withheld
from goldengit.model.items import selection
from goldengit.model.items.item import Item
from goldengit.model.items.review import awaiting, dispute_state, is_disputed
from goldengit.model.releases.changes import Changes, changes
from goldengit.model.releases.release import lineage, manifest_at
from goldengit.model.words import some
from goldengit.storage.cache import Cache
from goldengit.storage.git import history, hooks
from goldengit.storage.local_files import LocalDisk, edited_in_place

if TYPE_CHECKING:
    from goldengit.evaluation.runs.preflight import MissingSetup


@dataclass(frozen=True)
class ItemDetails:
    """An item, and under `history` the `releases` and `commits` that changed it, oldest first."""

    item: Item
    history: Mapping[str, Sequence[Mapping[str, str]]]

    def as_json(self) -> dict[str, Any]:
        return {**self.item.as_json(), "history": self.history}


@dataclass(frozen=True)
class Status:
    """What is unreleased, what awaits review, and the `next` step."""

    dataset: str
    version: str | None
    """The last release."""
    counts: Mapping[str, int]
    """Items by status."""
    held_out: int
    unreleased: Changes
    awaiting_review: Sequence[str]
    disputed: Sequence[str]
    edited_attachments: Mapping[str, Sequence[str]]
    """The files that were edited but not attached again, each with the items that still send the old one."""
    cannot_be_checked: Sequence["MissingSetup"]
    next: Fix
    hook: Finding | None
    """A warning, if git would not check the commits of this clone."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "held_out"} | {
            "unreleased": self.unreleased.as_json(),
            "cannot_be_checked": [asdict(missing) for missing in self.cannot_be_checked],
            "next": self.next.command,
            "hook": self.hook and asdict(self.hook),
        }


class Queries(Base):
    def items(self, *, held_out: bool = False, **filters: str | Sequence[str]) -> builtins.list[Item]:
        """The active items, in order of id, with the held-out ones only on request.

        A filter is a field and the values to keep, such as `slice="refunds"` or `risk=["high", "medium"]`.
        A value that no item has is an error, where items use that field.
        """
        snapshot = self.snapshot
        return selection.select(visible(snapshot.active, held_out), checked_filters(filters, snapshot))

    def attachment(self, item: Item, path: str) -> bytes:
        """The bytes of one of `item.attachments`, from the DVC remote if this clone lacks them."""
        from goldengit.storage.dvc import attachments

        if path not in item.attachments:
            known = some(item.attachments) or "none"
            raise BadInput(f"{item.id} has no attachment {path}", f"it has {known}")
        return attachments.sources(self.workspace, [item])[path].read_bytes()

    def list(
        self, *, search: str | None = None, held_out: bool = False, **filters: str | Sequence[str]
    ) -> builtins.list[Item]:
        """The items of every status. `search` looks in their inputs, and filters are as for `items`.

        Without `held_out`, a held-out item has only its labels, such as id and slice, and no search finds it.

            drafts = dataset.list(status="draft", search="refund")
        """
        snapshot = self.snapshot
        items = selection.select(snapshot.items.values(), checked_filters(filters, snapshot))
        if search:
            items = selection.search(visible(items, held_out), search)
        return withheld(items, held_out)

    def item(self, id: str) -> Item:
        """One whole item, even if it is held out. The others need not be read."""
        return self._around([id]).item(id)

    def show(self, id: str) -> ItemDetails:
        """One whole item, even if it is held out, with the releases and commits that changed it."""
        repo, snapshot = self.workspace.repo, self._around([id])
        item = snapshot.item(id)
        releases = [
            {"version": str(release.version), "date": release.date, "change": kind, "why": release.why}
            for release in reversed(list(lineage(snapshot.releases, snapshot.version)))
            for kind, rows in release.changed.items()
            if id in rows
        ]
        log = ("log", "-z", "--reverse", "--no-show-signature", "--format=%h%n%as%n%an%n%s", "HEAD")
        commits = [
            dict(zip(("commit", "date", "by", "subject"), entry.split("\n", 3), strict=True))
            for entry in (repo.records(*log, "--", item.path) if repo.commit() else ())
        ]
        return ItemDetails(item, {"releases": releases, "commits": commits})

    def diff(self, old: str | None = None, new: str | None = None) -> Changes:
        """What changed from one version (default: the last) to another (default: the work tree).

        print(dataset.diff("1.0.0", "2.0.0").ids["redefined"])
        """
        snapshot = self.workspace.without_items() if new else self._work_tree.snapshot()
        before = manifest_at(snapshot.releases, snapshot.release(old).version) if old else snapshot.released
        after = manifest_at(snapshot.releases, snapshot.release(new).version) if new else snapshot.manifest
        return changes(before, after)

    def _has_merged_items(self) -> bool:
        if not (self.workspace.repo.git_dir / "goldengit" / "sent").exists():
            return False
        from goldengit.dataset.submit import ledger

        return any(sent.merged for sent in ledger.read(self.workspace).files.values())

    def status(self) -> Status:
        """What is unreleased, what awaits review, and what to do next."""
        from goldengit.evaluation.runs.preflight import missing_setup

        repo, snapshot = self.workspace.repo, self._work_tree.snapshot()
        items, level = snapshot.items.values(), snapshot.unreleased.level
        waiting = awaiting(snapshot, self.workspace.committed(snapshot))
        disputed = [item.id for item in items if item.status == "disputed" and is_disputed(item)]
        unready = [
            item.id
            for item in waiting
            if not selection.is_tested(item, snapshot.settings) or dispute_state(item) == "upheld"
        ]
        untagged = (
            snapshot.version is not None
            and snapshot.version not in history.tags(repo, self.name)
            and repo.branch() == history.release_branch(repo, snapshot)
            and not repo.is_shallow()
        )
        edited = edited_in_place(LocalDisk(repo.root, Cache(snapshot.tree.cache_folder)), snapshot)
        attach = next((f"attach {ids[0]} {shlex.quote(path)}" for path, ids in edited.items()), "")
        steps = [
            (self._has_merged_items(), "pull the items that the web app sent", "pull --commits"),
            (edited, "attach the edited file again", attach),
            (not items, "import or add items", "import FILE"),
            (len(waiting) > len(unready), "review the waiting items", "review"),
            (disputed, "have a third person decide the disputes", "review --adjudicate"),
            (untagged, "tag the last release", "tag"),
            (level, "release the changes", f"bump {level}"),
            (unready, "finish the drafts", f"edit {unready[0] if unready else ''}"),
            (not (self.workspace.path / "runs/baselines.yaml").exists(), "make a baseline", "run --baseline"),
            (True, "compare the system with its baseline", "gate"),
        ]
        return Status(
            self.name,
            str(snapshot.version) if snapshot.version else None,
            Counter(item.status for item in items),
            sum(item.held_out for item in snapshot.active),
            snapshot.unreleased,
            [item.id for item in waiting],
            disputed,
            edited,
            missing_setup(snapshot.active, snapshot.settings),
            next(Fix(advice, f"goldengit {command}") for due, advice, command in steps if due),
            hooks.inactive(repo),
        )

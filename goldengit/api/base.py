"""What every part of `Dataset` builds on."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager
from dataclasses import dataclass

from goldengit.model.errors import BadInput, Refused
from goldengit.model.items.fields import FIELDS, shape
from goldengit.model.items.selection import Filters, require_known
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import did_you_mean
from goldengit.storage.workspace import Workspace


@dataclass(frozen=True)
class Base:
    workspace: Workspace
    at: str | None = None

    @property
    def snapshot(self) -> Snapshot:
        """The dataset's files as they are now."""
        return self.workspace.snapshot(self.at)

    @property
    def _work_tree(self) -> Workspace:
        """The workspace, for a method that changes the dataset or makes no sense for an old version."""
        if self.at is not None:
            fix = "open it without a version"
            raise Refused(f"{self.name} was opened at {self.at}, and this needs the work tree", fix)
        return self.workspace

    def _changing(self, ids: Sequence[str] = ()) -> AbstractContextManager[Snapshot]:
        """For a change to a few items, which need not read the others."""
        from goldengit.dataset.index import work_tree

        return work_tree.changing(self._work_tree, ids)

    def _around(self, ids: Sequence[str]) -> Snapshot:
        """For reading a few items."""
        from goldengit.dataset.index import work_tree

        return (self.snapshot if self.at else work_tree.around(self.workspace, ids)).whole_for(ids)

    def person(self, by: str | None = None) -> str:
        """Who acts: `by`, or else git's user name."""
        return self.workspace.repo.person(by)

    @property
    def name(self) -> str:
        return self.workspace.name

    @property
    def version(self) -> str | None:
        """The release that the items are; None if they differ from every one."""
        snapshot = self.snapshot
        return str(snapshot.version) if snapshot.is_released else None


def checked_filters(given: Mapping[str, str | Sequence[str]], snapshot: Snapshot | None = None) -> Filters:
    """A misspelt field or value would select nothing, and no items is a test that cannot fail."""
    known = [name for name in FIELDS if shape(name) == "string" or name == "tags"]
    for name in given.keys() - known:
        raise BadInput(f"items cannot be chosen by `{name}`", did_you_mean(name, known))
    filters = {name: [values] if isinstance(values, str) else values for name, values in given.items()}
    if snapshot:
        require_known(filters, snapshot)
    return filters


def checked_ids(given: Iterable[object]) -> list[str]:
    """Each id once. A list of ids stands for its entries."""
    ids = [id for each in given for id in (each if isinstance(each, list | tuple | Set) else [each])]
    for id in ids:
        if not isinstance(id, str):
            raise BadInput(f"an item's id is text, not {type(id).__name__}", "pass ids such as `item.id`")
    return list(dict.fromkeys(map(str, ids)))

"""The rule context: all that a rule is given."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Protocol

from goldengit.model.items.item import Item
from goldengit.model.releases.release import Release
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Disk, Files, Tree
from goldengit.rules.leaks.passages import Sharers, nobody
from goldengit.rules.leaks.scanner import Wanted
from goldengit.rules.leaks.untracked_data import Data


class Sieve(Protocol):
    """Holds back the files that are known to have no copy of what is wanted."""

    def tracked(self) -> list[str]:
        """As `Tree.tracked`, less the files that it holds back."""

    def contents(self, paths: Sequence[str], data: Iterable[Data]) -> Files:
        """Of some of those paths, and of the data that it does not hold back."""


@dataclass(frozen=True)
class RuleContext:
    """A snapshot that is about to be committed, merged or released, and the one it follows."""

    base: Snapshot | None
    new: Snapshot
    today: date
    published: Callable[[], Mapping[Version, Release]] = dict
    """The records that have reached the release branch; asked for only when one has changed."""
    touched: Set[str] | None = None
    """If given, the paths that changed since `base`: a costly rule may skip what none of them affects."""
    disk: Disk | None = None
    """Where to find the data that DVC tracks."""
    before: Tree | None = None
    """The commit that the change follows, even if it lacks this dataset."""
    others: Callable[[], Sequence[Snapshot]] = tuple
    """The other datasets in the tree of `new`."""
    elsewhere: Sharers = nobody
    """Where the snapshots are parts of a dataset: who shares some wording among the items that they lack."""
    sieve: Callable[[Wanted], Sieve | None] = lambda wanted: None

    def alters(self, path: str) -> bool:
        """Whether the change adds or alters a file."""
        return self.before is None or path in self._altered

    @cached_property
    def _altered(self) -> Set[str]:
        return self.new.tree.changed_since(self.before) if self.before else set()

    @cached_property
    def changed_items(self) -> list[Item]:
        """The items that a costly rule must look at: all of them, unless `touched` narrows it."""
        if self.touched is None or self.base is None or self.base.settings != self.new.settings:
            return list(self.new.items.values())
        old, new = self.base.items, self.new.items
        return [
            item
            for id, item in new.items()
            if (was := old.get(id)) is not item and not (was == item and was.source == item.source)
        ]

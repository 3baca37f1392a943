"""Snapshots with only the items that a change concerns, on which the rules find what they would on all.

A part holds the changed items, those that already have a finding, and every item that a rule compares
with one of them. A rule that compares items in a new way needs a key in `items._relations`.
"""

from collections.abc import Sequence, Set
from dataclasses import replace

from goldengit.dataset.index.items import ItemIndex
from goldengit.model.items.item import Item
from goldengit.model.pointer import SUFFIX
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.storage.loader import load_part

MOST_ITEMS = 1000
"""Where a change concerns more, the whole dataset is read."""


class Part:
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

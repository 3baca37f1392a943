"""The snapshot: one dataset as it is in the work tree, the index or a commit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from goldengit.model.errors import BadFile, BadInput, Fix, raise_all
from goldengit.model.finding import Finding
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.item import Item
from goldengit.model.pointer import Pointer
from goldengit.model.releases.changes import Changes, Manifest, ManifestEntry, changes
from goldengit.model.releases.release import Release, manifest_at
from goldengit.model.releases.version import Version
from goldengit.model.settings import Settings
from goldengit.model.tree import DATASETS, Tree
from goldengit.model.words import did_you_mean, some


def folder_of(dataset: str) -> str:
    return f"{DATASETS}/{dataset}"


@dataclass(frozen=True)
class Snapshot:
    name: str
    tree: Tree = field(repr=False)
    settings: Settings = field(default_factory=Settings)
    items: Mapping[str, Item] = field(default_factory=dict, repr=False)
    """Every readable item by id, in order of id, whatever its status."""
    pointers: Mapping[str, Pointer] = field(default_factory=dict, repr=False)
    """The pointer of each attachment, by its path from the dataset's folder, such as `files/a.pdf`."""
    releases: Mapping[Version, Release] = field(default_factory=dict, repr=False)
    """Oldest first."""
    problems: Sequence[Finding] = ()
    """The files that could not be read."""
    widen: Callable[[Sequence[Item]], "Snapshot"] | None = field(default=None, repr=False, compare=False)
    """Set if this is only a part of the dataset. It gives the part with all that some items relate to."""

    @property
    def folder(self) -> str:
        return folder_of(self.name)

    def item_path(self, id: str) -> str:
        return f"{self.folder}/items/{id}.yaml"

    def record_path(self, version: Version) -> str:
        return f"{self.folder}/releases/{version}.yaml"

    @property
    def settings_path(self) -> str:
        return f"{self.folder}/dataset.yaml"

    @cached_property
    def active(self) -> list[Item]:
        return [item for item in self.items.values() if item.status == "active"]

    @cached_property
    def guarded(self) -> list[Item]:
        """The items that must not leak: also those that await review, if they are held out or released."""
        return [
            item
            for id, item in self.items.items()
            if item.status == "active"
            or (item.status != "retired" and (item.held_out or id in self.released.entries))
        ]

    @property
    def version(self) -> Version | None:
        """The last release."""
        return max(self.releases, default=None)

    @cached_property
    def released(self) -> Manifest:
        """What the records say that the last release held."""
        return manifest_at(self.releases, self.version)

    @cached_property
    def manifest(self) -> Manifest:
        """What a release made now would hold: the active items, and all that were ever released."""
        released = self.released.entries
        entries = {
            id: ManifestEntry.of(item)
            for id, item in self.items.items()
            if item.status == "active" or id in released
        }
        return Manifest(entries, digest(self.settings.values))

    @cached_property
    def unreleased(self) -> Changes:
        return changes(self.released, self.manifest)

    @property
    def is_released(self) -> bool:
        """Whether the items are those of the last release. Settings say how to run them, and may differ."""
        return self.version is not None and not any(self.unreleased.ids.values())

    def item(self, id: str) -> Item:
        if id not in self.items:
            hint = did_you_mean(id, self.items, Fix("list the ids", "goldengit list"))
            raise BadInput(f"{self.name} has no item {id}", hint)
        return self.items[id]

    def release(self, name: str) -> Release:
        """The record of a version, however it is spelled."""
        version = Version.parse(name, self.name)
        if version is None or version not in self.releases:
            known = some(map(str, reversed(list(self.releases))))
            fix = f"its releases are {known}" if known else Fix("make the first", "goldengit bump")
            raise BadInput(f"{self.name} has no version {name}", fix)
        return self.releases[version]

    def family(self, item: Item) -> str:
        """The id shared by an item and all its paraphrases."""
        line = [item.id]
        while parent := item.derived_from:
            if parent in line:
                return min(line[line.index(parent) :])
            line.append(parent)
            if parent not in self.items:
                break
            item = self.items[parent]
        return line[-1]

    def with_items(self, items: Iterable[Item]) -> Self:
        """This snapshot as it would be with these items saved."""
        return replace(self, items=dict(sorted({**self.items, **{item.id: item for item in items}}.items())))

    def in_tree(self, tree: Tree) -> Self:
        """This snapshot and all that it has worked out, for another tree with the same dataset."""
        same = copy(self)
        vars(same)["tree"] = tree
        return same

    def whole_for(self, ids: Iterable[str]) -> Self:
        """The same as `whole` for work on some items, which another item's broken file does not hinder."""
        own, folder = set(map(self.item_path, ids)), f"{self.folder}/items/"
        relevant = [each for each in self.problems if each.path in own or not each.path.startswith(folder)]
        replace(self, problems=relevant).whole()
        return self

    def whole(self) -> Self:
        """This snapshot, if every file in it could be read. Work on part of a dataset would mislead."""
        raise_all([BadFile(each.path, each.line, each.message, each.fix) for each in self.problems], most=5)
        return self

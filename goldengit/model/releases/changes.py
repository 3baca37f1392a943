"""What a release holds, and what changed between two such states."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple, Self

from goldengit.model.items.fields import FINGERPRINTED
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.item import Item
from goldengit.model.releases.version import BumpLevel

KINDS: dict[str, BumpLevel] = {
    "redefined": "major",
    "added": "minor",
    "retired": "minor",
    "regrouped": "minor",
    "edited": "patch",
}


class ManifestEntry(NamedTuple):
    """What a release remembers of one item, so that the rules need no history."""

    fingerprint: str
    status: str
    """`active` or `retired`."""
    reviewed: str
    split: str
    """`open` or `held-out`."""
    risk: str
    details: str
    """A hash of everything that is outside the fingerprint."""
    slice: str = ""

    @classmethod
    def of(cls, item: Item) -> Self:
        """It is kept with the item, which a process that lives long passes on from snapshot to snapshot."""
        if (entry := vars(item).get("_entry")) is None:
            entry = vars(item)["_entry"] = cls._of(item)
        return entry

    @classmethod
    def _of(cls, item: Item) -> Self:
        details = {
            name: value for name, value in item.fields.items() if name not in FINGERPRINTED and value != []
        }
        return cls(
            item.fingerprint,
            "retired" if item.status == "retired" else "active",
            item.reviewed or "-",
            "held-out" if item.held_out else "open",
            item.risk,
            digest([details, list(item.files)], 8),
            item.slice,
        )

    def __str__(self) -> str:
        return " ".join(self if self.slice else self[:-1])


@dataclass(frozen=True)
class Manifest:
    """A dataset reduced to what its version covers."""

    entries: Mapping[str, ManifestEntry] = field(default_factory=dict)
    settings: str = ""
    """A hash of the settings."""

    @property
    def digest(self) -> str:
        rows = "".join(f"{id} {self.entries[id]}\n" for id in sorted(self.entries))
        return sha256(f"{self.settings}\n{rows}".encode()).hexdigest()


@dataclass(frozen=True)
class Changes:
    ids: Mapping[str, list[str]]
    """For each of `KINDS`, the items that changed in that way. An item is in one list at most."""
    settings: bool

    @property
    def level(self) -> BumpLevel | None:
        """The lowest bump that these changes allow; None if there are none."""
        levels = (level for kind, level in KINDS.items() if self.ids[kind])
        return next(levels, "patch" if self.settings else None)

    def as_json(self) -> dict[str, object]:
        return {"level": self.level, **self.ids, "settings": self.settings}


def changes(old: Manifest, new: Manifest) -> Changes:
    ids: dict[str, list[str]] = {kind: [] for kind in KINDS}
    for id in sorted(old.entries.keys() | new.entries.keys()):
        if kind := _kind(old.entries.get(id), new.entries.get(id)):
            ids[kind].append(id)
    return Changes(ids, bool(old.settings) and old.settings != new.settings)


def _kind(old: ManifestEntry | None, new: ManifestEntry | None) -> str | None:
    if old == new:
        return None
    was_active, is_active = (entry is not None and entry.status == "active" for entry in (old, new))
    if was_active != is_active:
        return "added" if is_active else "retired"
    if old is None or new is None:
        return None
    if is_active and old.fingerprint != new.fingerprint:
        return "redefined"
    if is_active and (old.slice, old.risk, old.split) != (new.slice, new.risk, new.split):
        return "regrouped"
    return "edited"

"""Versions of one file: which fields differ, and how two changes to it combine."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from goldengit.model.errors import BadFile
from goldengit.model.items.fields import FIELDS, Fields
from goldengit.model.items.fingerprint import canonical
from goldengit.model.items.item import MAX_BYTES, read_item
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree
from goldengit.storage.yaml import editor


def at(repo: Repository, commit: str | None, paths: Iterable[str]) -> dict[str, bytes]:
    """Those of the files that a commit has."""
    return dict(GitTree(repo, commit).read(paths, MAX_BYTES + 1)) if commit else {}


def fields_of(source: bytes | None) -> Fields:
    """Empty for whatever is not an item."""
    try:
        return read_item(source, "", {}).fields if source else {}
    except BadFile:
        return {}


def differing(one: Fields, other: Fields) -> list[str]:
    def value(fields: Fields, name: str) -> str:
        return canonical([fields[name]] if name in fields else [])

    return [name for name in FIELDS if value(one, name) != value(other, name)]


def combined(base: bytes | None, ours: bytes, theirs: bytes | None) -> bytes | None:
    """`theirs` with what changed from `base` to `ours`; None if both changed one field in different ways."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    was, mine, other = map(fields_of, (base, ours, theirs))
    if not (theirs and mine and other):
        return None
    fields, places = merged(was, mine, other)
    return None if any(each.clashes for each in places) else editor.edit(theirs, other, fields, FIELDS)


class Place(NamedTuple):
    """A field that the other side changed."""

    turn: int
    """From 1; 0 for a field of the item itself."""
    name: str
    clashes: bool


def merged(was: Fields, mine: Fields, other: Fields, turn: int = 0) -> tuple[dict[str, Any], list[Place]]:
    """`other` with what changed from `was` to `mine`, turn by turn. Where both changed a field, mine wins."""
    changed, apart = differing(was, mine), differing(mine, other)
    fields = {name: value for name, value in other.items() if name in mine or name not in changed}
    fields |= {name: mine[name] for name in changed if name in mine}
    places = []
    for name in differing(was, other):
        old, ours, theirs = (each.get("turns", ()) for each in (was, mine, other))
        # Turns are paired by position, which holds while none was removed and only one side added some.
        if name == "turns" and 0 < len(old) == min(len(ours), len(theirs)):
            fields["turns"] = []
            for index, start in enumerate(old):
                one, inside = merged(start, ours[index], theirs[index], index + 1)
                fields["turns"].append(one)
                places += inside
            fields["turns"] += [*ours[len(old) :], *theirs[len(old) :]]
            for number, added in enumerate(theirs[len(old) :], len(old) + 1):
                places += [Place(number, each, False) for each in added]
        else:
            places.append(Place(turn, name, name in changed and name in apart))
    return fields, places

"""Versions of one file: which fields differ, and how two changes to it combine."""

from collections.abc import Iterable
from typing import Any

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
    changed = differing(was, mine)
    if set(changed) & set(differing(was, other)) & set(differing(mine, other)):
        return None
    fields: dict[str, Any] = {
        name: value for name, value in other.items() if name in mine or name not in changed
    }
    return editor.edit(theirs, other, fields | {name: mine[name] for name in changed if name in mine}, FIELDS)

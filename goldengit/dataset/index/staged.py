"""The part of a dataset that the hook needs for one commit."""

from functools import partial

from goldengit.dataset.index.items import ItemIndex, own_files
from goldengit.dataset.index.part import MOST_ITEMS, Part
from goldengit.formats.contents import Contents
from goldengit.model.snapshot import Snapshot, folder_of
from goldengit.model.tree import DATASETS
from goldengit.rules.leaks import scope
from goldengit.rules.leaks.blocks import folded
from goldengit.rules.leaks.passages import Sharers
from goldengit.rules.leaks.untracked_data import is_pointer
from goldengit.storage.git.trees import GitTree

MOST_TEXT = 200_000
"""Characters in other changed files. Looking more of them up would take as long as reading every item."""


class _NeedsAll(Exception):
    pass


def part_of(head: GitTree, staged: GitTree, name: str) -> tuple[Snapshot, Snapshot, Sharers] | None:
    """A dataset before and after a commit, and who else shares some wording. None if a rule needs it all."""
    touched = staged.changed_since(head)
    changed = own_files(touched, folder_of(name))
    if not touched or changed is None or len(touched) > MOST_ITEMS:
        return None
    if any(path.endswith("/dataset.yaml") for path in touched):
        return None
    index = ItemIndex.at(head, name)
    part = Part(index, name, [staged, head], changed)
    new, base = part.add(set())
    altered = [
        item
        for one, other in ((new, base), (base, new))
        for id, item in one.items.items()
        if other.items.get(id) is not item
    ]
    if new.problems or base.problems:
        return None
    # A held-out item is looked for in every open item, of this dataset and of the others.
    if any(item.held_out and new.items.get(item.id) is item for item in altered):
        return None
    if index.has_held_out and any(path.startswith(f"{DATASETS}/") for path in touched - changed):
        return None
    try:
        near = _copied_into(scope.scanned(new, sorted(touched)), part)
    except _NeedsAll:
        return None
    near.update(*(index.quoted_by(item) | index.on_the_brink(item, part.paths) for item in altered))
    if len(near) > MOST_ITEMS:
        return None
    new, base = part.add(near)
    return base, new, partial(index.sharers, but=part.paths)


def _copied_into(paths: list[str], part: Part) -> set[str]:
    """The items that may have a copy in some files."""
    index, new = part.index, part.snapshots[0]
    if not paths:
        return set()
    # The leak rule names the files that it cannot read only if it has an item to guard.
    if any(map(is_pointer, paths)) or not (found := index.one_guarded(but=part.paths)):
        raise _NeedsAll
    largest, room = max((pointer.size for pointer in new.pointers.values()), default=0), MOST_TEXT
    for path, pieces in scope.without_runs(new.tree.contents(paths)):
        contents, words = Contents(path, pieces, largest, _not_unicode), []
        for text in (text for _, texts in contents for text in folded(texts)):
            if (room := room - len(text)) < 0:
                raise _NeedsAll
            words += text.split()
        found |= index.worded_like(words)
        if hashes := {pointer for _, pointer in contents.hashes}:
            found.update(*(index.sending(at) for at, pointer in new.pointers.items() if pointer in hashes))
    return found


def _not_unicode() -> list[str]:
    """Which encodings to try depends on the letters of all items."""
    raise _NeedsAll

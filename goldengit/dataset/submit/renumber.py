"""Two clones may give one id to different items. The one that was never sent takes the next free id."""

import re
from collections.abc import Collection
from pathlib import Path

import msgspec

from goldengit.dataset.items import renaming, write
from goldengit.dataset.submit import versions
from goldengit.model.items.fields import ID_PREFIXES
from goldengit.model.items.item import Item, inputs_of
from goldengit.storage.transaction import replace_file
from goldengit.storage.workspace import Workspace


def renumber(workspace: Workspace, new: Collection[Item], commit: str | None) -> dict[str, str]:
    """Rename those of the items whose id `commit` has for another. An id that a person chose stays."""
    theirs, renamed = versions.at(workspace.repo, commit, [item.path for item in new]), {}
    for item in new:
        other = versions.fields_of(theirs.get(item.path))
        is_numbered = re.fullmatch(rf"({'|'.join(ID_PREFIXES.values())})-\d+", item.id)
        if other and is_numbered and inputs_of(other) != item.inputs:
            [id] = write.new_ids(workspace, workspace.snapshot(), [item.type])
            renamed[item.id] = renaming.rename(workspace, item.id, id).id
            replace_file(_file(workspace), msgspec.json.encode(former_ids(workspace) | {id: item.id}))
    return renamed


def former_ids(workspace: Workspace) -> dict[str, str]:
    """By the id that each renumbered item has now."""
    file = _file(workspace)
    return msgspec.json.decode(file.read_bytes(), type=dict[str, str]) if file.exists() else {}


def forget(workspace: Workspace, ids: Collection[str]) -> None:
    """For deleted items, since the next new ones get their ids."""
    if (former := former_ids(workspace)).keys() & ids:
        kept = {id: old for id, old in former.items() if id not in ids}
        replace_file(_file(workspace), msgspec.json.encode(kept))


def _file(workspace: Workspace) -> Path:
    return workspace.repo.git_dir / "goldengit" / "renumbered" / f"{workspace.name}.json"

"""Taking back changes that were neither committed nor sent."""

from collections.abc import Mapping

from goldengit.dataset.submit import ledger, renumber
from goldengit.dataset.submit.pending import chosen
from goldengit.model.errors import Refused
from goldengit.model.pointer import SUFFIX
from goldengit.storage.dvc import attachments
from goldengit.storage.workspace import Workspace


def discard(workspace: Workspace, saw: Mapping[str, str | None]) -> None:
    with ledger.locked(workspace), workspace.changing() as snapshot:
        changes = chosen(workspace, ledger.read(workspace), saw)
        writes = {path: content for each in changes for path, content in each.before.items()}
        removed = {each.item.id for each in changes if each.before[each.item.path] is None}
        for item in (item for item in snapshot.items.values() if item.id not in saw):
            for id in removed.intersection(item.links.values()):
                raise Refused(f"{item.id} refers to {id}", f"change {item.id} first, or discard both")
            for path in item.files:
                writes.pop(f"{workspace.folder}/{path}{SUFFIX}", None)
        workspace.write(writes)
        renumber.forget(workspace, removed)
        restored = {
            path: pointer
            for path, pointer in workspace.without_items().pointers.items()
            if snapshot.pointers.get(path) != pointer
        }
        if restored:
            attachments.check_out(workspace, restored, {each.md5 for each in snapshot.pointers.values()})

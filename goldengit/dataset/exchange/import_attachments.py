"""The attachments that imported rows name, where they lie beside the source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from goldengit.dataset.items import attach
from goldengit.formats.tables.rows import Row, Table
from goldengit.model.items.fields import Fields, attachments_of
from goldengit.model.pointer import stays_inside
from goldengit.model.snapshot import Snapshot
from goldengit.storage.dvc import objects
from goldengit.storage.workspace import Workspace


def found_beside(
    workspace: Workspace, snapshot: Snapshot, table: Table
) -> tuple[Snapshot, Sequence[Row], Mapping[str, Path]]:
    """The snapshot as it will be with the files, the rows with the paths that those get, and the files.

    Nothing is stored yet. A file never takes the place of other bytes of the same name.
    """
    folder, rows, paths, files, pointers = table.folder, table.rows, {}, {}, {}
    if folder is None:
        return snapshot, rows, {}
    stored = {pointer: path for path, pointer in snapshot.pointers.items()}
    for path in dict.fromkeys(path for row in rows for path in attachments_of(row.cells)):
        file = table.files.get(path, folder / path)
        # A link out of the folder could have someone else's table attach any file on this machine.
        if not (stays_inside(path) and file.is_file() and file.resolve().is_relative_to(folder.resolve())):
            continue
        pointer = objects.pointer_to(file)
        if snapshot.pointers.get(path) == pointer:
            continue
        if path in snapshot.pointers and pointer in stored:  # An earlier import gave it a name of its own.
            paths[path] = stored[pointer]
        else:
            paths[path] = attach.free_path(workspace, snapshot, path, file)
            files[paths[path]], pointers[paths[path]] = file, pointer
    with_files = replace(snapshot, pointers={**snapshot.pointers, **pointers})
    return with_files, [Row(row.line, _moved(row.cells, paths)) for row in rows], files


def _moved(fields: Fields, paths: Mapping[str, str]) -> Fields:
    for path in set(attachments_of(fields)) & paths.keys():
        fields = attach.repointed(fields, path, paths[path])
    return fields

"""Where grades live: a file for each time that someone graded. Those on held-out items are in DVC."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from goldengit.model.errors import BadInput, Fix
from goldengit.model.grades import FORMAT, GRADES, HELD_OUT, GradeFile, Grades, Row, read_grades
from goldengit.model.pointer import SUFFIX, read_pointer
from goldengit.model.tree import Tree
from goldengit.storage.dvc import objects
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.loader import MAX_RECORD_BYTES
from goldengit.storage.workspace import Workspace

_read = lru_cache(20_000)(read_grades)


def load(workspace: Workspace, held_out: bool = False, tree: Tree | None = None) -> Grades:
    """Those on held-out items are read only on request, since few people may fetch them."""
    folder = f"{workspace.folder}/{GRADES}"
    if tree is None and not (workspace.repo.root / folder).is_dir():
        return Grades()
    tree = tree or WorkTree(workspace.repo)
    paths = sorted(tree.files(folder))
    open = tree.read((path for path in paths if path.endswith(".yaml")), MAX_RECORD_BYTES)
    files = {path: _read(source, path) for path, source in open}
    pointers = tree.read((path for path in paths if held_out and path.endswith(HELD_OUT + SUFFIX)), 1 << 16)
    if wanted := {read_pointer(source, path).md5: path for path, source in pointers}:
        try:
            found = objects.fetch(workspace.repo, wanted, workspace.without_items().settings.held_out.remote)
        except BadInput as error:
            fix = Fix(
                "set `held_out.remote`, and push from the clone that has these grades", "goldengit push"
            )
            raise BadInput(error.message, fix) from None
        files |= {path: read_grades(found[md5].read_bytes(), path) for md5, path in wanted.items()}
    return Grades(files)


def at_hand(workspace: Workspace, held_out: bool) -> Grades:
    """For what decides no gate: without those on held-out items, if this clone cannot fetch them."""
    with suppress(BadInput):
        return load(workspace, held_out)
    return load(workspace)


def new_file(
    workspace: Workspace,
    by: str,
    rows: Sequence[Row] = (),
    held_out: bool = False,
    samples: Mapping[str, int] = {},
) -> dict[str, bytes]:
    """What to write. The name has a random part, since clones share no clock."""
    from goldengit.storage.yaml import writer

    now = datetime.now(UTC)
    file = GradeFile(FORMAT, by, now.isoformat(timespec="microseconds"), tuple(rows), dict(samples))
    source = writer.dump(msgspec.json.decode(msgspec.json.encode(file))).encode()
    stem = f"{workspace.folder}/{GRADES}/{now:%Y%m%d-%H%M%S}-{os.urandom(4).hex()}"
    if not held_out:
        return {f"{stem}.yaml": source}
    with TemporaryDirectory() as scratch:
        (private := Path(scratch, "grades")).write_bytes(source)
        [pointer] = objects.add(workspace.repo, [private])
    # Most clones may not have it, so DVC's own `push` and `pull` must pass over it.
    return {stem + HELD_OUT + SUFFIX: writer.dump(pointer.document(stem + HELD_OUT, cache=False)).encode()}

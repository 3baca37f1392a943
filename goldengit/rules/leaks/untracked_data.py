"""Data that git does not hold: what DVC tracks, and what `check --against` names."""

import hashlib
import json
import posixpath
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from goldengit.formats.contents import kinds
from goldengit.model.errors import BadFile, Fix
from goldengit.model.parsing import yaml_reader
from goldengit.model.parsing.globs import matcher
from goldengit.model.pointer import SUFFIX, Pointer, stays_inside
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Disk, Files, Tree, Unreadable

_MAX_POINTER_BYTES = 100_000_000


class Data(NamedTuple):
    """A file or folder outside git."""

    path: str
    files: Sequence[str]
    pointer: Pointer | None = None
    unread: Unreadable | None = None
    """Set if some of the data is not here."""
    source: str = ""
    """The file in git that stands for it."""
    cached: Mapping[str, str] = {}
    """For each file that is not checked out as DVC tracks it, the path of its object in DVC's cache."""


def contents(data: Iterable[Data], disk: Disk) -> Files:
    return opened(places(data), disk)


def places(data: Iterable[Data]) -> list[tuple[str, str]]:
    """The name of each file, and where its bytes are."""
    return [
        pair for each in data for pair in (*zip(each.files, each.files, strict=True), *each.cached.items())
    ]


def opened(files: Iterable[tuple[str, str]], disk: Disk) -> Files:
    return ((name, pieces) for name, place in files for _, pieces in disk.stream([place]))


def is_pointer(path: str) -> bool:
    return path.endswith(SUFFIX) or f"/{path}".endswith("/dvc.lock")


def dvc_data(snapshot: Snapshot, paths: Iterable[str], disk: Disk) -> Iterator[Data]:
    """What the `.dvc` and `dvc.lock` files among the paths stand for, less what is ignored."""
    is_ignored = matcher(snapshot.settings.held_out.ignore)
    for path, source in snapshot.tree.read(filter(is_pointer, paths), _MAX_POINTER_BYTES):
        try:
            outputs = list(_outputs(snapshot.tree, path, yaml_reader.read(source, path)))
        except BadFile as fault:
            unread = Unreadable(f"the data behind this file ({fault.cause})", Fix("correct the file"))
            yield Data(path, (), unread=unread, source=path)
        else:
            for at, out in outputs:
                if not _is_all_ignored(at, snapshot):
                    yield _data(at, out, path, disk, is_ignored)


def _is_all_ignored(path: str, snapshot: Snapshot) -> bool:
    """`data/` and `data/*` both cover a folder, unless a `!` line may take a file back."""
    globs = snapshot.settings.held_out.ignore
    taken_back = any(glob.startswith("!") and f"{path}/" in glob for glob in globs)
    return not taken_back and any(map(matcher(globs), (path, f"{path}/\0")))


def was_in(tree: Tree, data: Data) -> bool:
    """Whether an earlier tree points to the same data. One `dvc.lock` stands for many outputs."""
    try:
        return any(
            at == data.path and _pointer(out) == data.pointer and "md5" in out
            for path, source in tree.read([data.source], _MAX_POINTER_BYTES)
            for at, out in _outputs(tree, path, yaml_reader.read(source, path))
        )
    except BadFile:
        return False


def _outputs(tree: Tree, path: str, document: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    folder = posixpath.dirname(path)
    if path.endswith(SUFFIX):
        if not _get(document, "outs", []):
            raise BadFile(path, 1, "it has no `outs`")
        stages = [(document, document)]
    else:
        # The lock has a stage's outputs, and dvc.yaml the folder that their paths start from.
        plans = tree.read([posixpath.join(folder, "dvc.yaml")], _MAX_POINTER_BYTES)
        planned: Any = next((_get(yaml_reader.read(plan, at), "stages", {}) for at, plan in plans), {})
        stages = [
            (stage, _get(planned, name.partition("@")[0], {}))
            for name, stage in _get(document, "stages", {}).items()
        ]
    for stage, plan in stages:
        for out in _get(stage, "outs", []):
            if isinstance(out, dict) and "path" in out:
                at = posixpath.join(folder, _get(plan, "wdir", "."), str(out["path"]))
                yield posixpath.normpath(at), out


def _get(mapping: Any, key: str, default: Any) -> Any:
    """A value of the default's type, from a document that may have any shape."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, type(default)) else default


def _pointer(out: Mapping[str, Any]) -> Pointer:
    return Pointer(str(out.get("md5", "")), _get(out, "size", 0))


def _data(
    path: str, out: Mapping[str, Any], source: str, disk: Disk, is_ignored: Callable[[str], bool]
) -> Data:
    """What is checked out, and from DVC's cache the version that the pointer names, where the two differ."""
    sizes = disk.sizes(path) if stays_inside(path) else {}
    pointer, cached, lacking = _pointer(out), {}, []
    # DVC 2 hashed text with its line ends changed, and some remotes give no MD5: then only the size tells.
    if not (out.get("hash") == "md5" and pointer.md5) and sizes and pointer.size in (0, sum(sizes.values())):
        tracked: Mapping[str, str] = {}
    else:
        tracked = _tracked(path, pointer.md5, sizes, disk)
    for file, md5 in tracked.items():
        if is_ignored(file) or kinds.has_no_text(file):
            continue
        if file in sizes and (kinds.is_opaque(file) or disk.md5(file) == md5):
            continue
        if not md5.endswith(".dir") and (place := disk.in_cache(md5)):
            cached[file] = place
        else:
            lacking.append(file)
    unread = None
    if lacking:
        why = "DVC tracks another version than is here" if sizes else "DVC tracks it, and it is not here"
        unread = Unreadable(why, Fix("pull it", "dvc pull"), not all(map(kinds.is_opaque, lacking)))
    return Data(path, [file for file in sizes if not is_ignored(file)], pointer, unread, source, cached)


def _tracked(path: str, md5: str, here: Iterable[str], disk: Disk) -> Mapping[str, str]:
    """The hash of each file that a pointer stands for. A folder whose listing is unknown stands as one."""
    if not md5.endswith(".dir"):
        return {path: md5}
    if place := disk.in_cache(md5):
        listing = json.loads(b"".join(piece for _, pieces in disk.stream([place]) for piece in pieces))
        return {f"{path}/{entry['relpath']}": entry["md5"] for entry in listing}
    listing = [{"md5": disk.md5(file), "relpath": file[len(path) + 1 :]} for file in sorted(here)]
    is_same = hashlib.md5(json.dumps(listing).encode(), usedforsecurity=False).hexdigest() == md5[:32]
    return {} if is_same else {path: md5}

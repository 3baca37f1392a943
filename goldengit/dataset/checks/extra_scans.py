"""The scans that only `check` makes, when asked: files outside git, and rewordings."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from goldengit.dataset.checks.commit import snapshots
from goldengit.model.errors import BadInput, Fix
from goldengit.model.finding import Finding
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Unreadable
from goldengit.rules.leaks import rule, scope
from goldengit.rules.leaks.passages import passages
from goldengit.rules.leaks.scanner import scan
from goldengit.rules.leaks.untracked_data import Data, contents, dvc_data
from goldengit.rules.registry import in_order
from goldengit.storage.git import lfs
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.local_files import LocalDisk

if TYPE_CHECKING:
    from goldengit.rules.leaks.paraphrases import Embed

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def extended(
    repo: Repository, known: Sequence[Finding], dataset: str | None, paths: Sequence[Path], model: str | None
) -> list[Finding]:
    """The known findings, and those of the work tree's items in `paths`; with a model, rewordings too."""
    embed = None
    if model is not None:
        from goldengit.clients.embeddings import Embedder

        embed = Embedder(model)
    found, disk = list(known), LocalDisk(repo.root)
    for _, snapshot in snapshots(None, WorkTree(repo), dataset, required=True):
        if paths:
            found += _against(repo, snapshot, disk, paths)
        if embed:
            leaks = {(finding.item, finding.path) for finding in found if finding.rule == "leak"}
            hints = _paraphrases(snapshot, disk, paths, embed)
            found += [hint for hint in hints if (hint.item, hint.path) not in leaks]
    return in_order(found)


def _against(
    repo: Repository, snapshot: Snapshot, disk: LocalDisk, paths: Sequence[Path]
) -> Iterator[Finding]:
    """The leaks in files and folders that the user named. `held_out.ignore` does not apply to them."""
    data = [_named(snapshot, disk, path) for path in paths]
    found = scan(scope.without_runs(lfs.resolved(repo, contents(data, disk))), rule.everything(snapshot))
    yield from rule.findings(snapshot, found)
    matched = {file for _, file in found.attachments}
    for path, each in zip(paths, data, strict=True):
        unread = {file: found.unread[file] for file in each.files if file in found.unread}
        # Passing would say that the data is clean, when none of it was read. Images are only hashed.
        is_hashed = not unread and any(item.files for item in snapshot.guarded)
        is_judged = is_hashed or any(fault.is_document for fault in unread.values())
        if not is_judged and (found.with_text | matched).isdisjoint(each.files):
            raise BadInput(f"{path} holds no text to scan", "export it as JSONL or CSV")
        for file, fault in (unread | ({each.path: each.unread} if each.unread else {})).items():
            yield rule.not_scanned(file, fault, "inconclusive" if fault.is_document else "warning", False)


def _paraphrases(
    snapshot: Snapshot, disk: LocalDisk, paths: Sequence[Path], embed: "Embed"
) -> Iterator[Finding]:
    """Warnings of rewordings, in all that is scanned for leaks and in the named files and folders."""
    from goldengit.rules.leaks.paraphrases import rewordings

    tracked = scope.all_paths(snapshot)
    data = [*dvc_data(snapshot, tracked, disk), *(_named(snapshot, disk, path) for path in paths)]
    files = scope.without_runs(chain(snapshot.tree.contents(tracked), contents(data, disk)))
    is_waived = rule.waivers(snapshot)
    for (id, path), (cosine, line) in rewordings(files, passages(snapshot.guarded), embed).items():
        if not is_waived(id, path):
            message = f"this may be a rewording of {id} (similarity {cosine:.2f})"
            yield Finding("paraphrase", path, message, rule.ways_out(snapshot, id, path), id, line, "warning")


def _named(snapshot: Snapshot, disk: LocalDisk, path: Path) -> Data:
    if not (path.is_file() or path.is_dir()):
        raise BadInput(f"there is no file or folder {path}", "name data that is on disk")
    name = disk.name(path)
    sizes = disk.sizes(name)
    if not (files := scope.foreign(snapshot, sizes)):
        raise BadInput(f"{path} holds no file to scan", "name the prompts or the training data")
    empty = Unreadable("it is empty", Fix("export it again"), is_document=False)
    return Data(name, files, unread=None if any(sizes[file] for file in files) else empty)

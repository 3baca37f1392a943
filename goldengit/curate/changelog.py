"""A dataset's changelog: for each version what changed, why, and who approved it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from goldengit.model.changes import Changes
from goldengit.model.item import Item
from goldengit.model.markdown import escape
from goldengit.model.release import Release
from goldengit.model.review import approvers
from goldengit.model.snapshot import Snapshot
from goldengit.model.version import Version
from goldengit.model.words import count, some
from goldengit.store import history
from goldengit.store.transaction import Writes
from goldengit.store.trees import GitTree
from goldengit.store.workspace import Workspace

LONG_LIST = 20
"""More items than this in one kind of change are summarised; the release record names them all."""

_HEADING = re.compile(r"^(?=## )", re.MULTILINE)


def summary(changes: Changes) -> str:
    """`3 added, 1 retired`."""
    parts = [f"{len(ids):,} {kind}" for kind, ids in changes.ids.items() if ids]
    return ", ".join([*parts, *(["settings changed"] if changes.settings else [])]) or "no change"


def updated(workspace: Workspace, snapshot: Snapshot, release: Release, changes: Changes) -> Writes:
    """The changelog with this release on top. What people wrote in it stays."""
    path = f"{snapshot.folder}/CHANGELOG.md"
    head, *sections = _HEADING.split(_current(workspace, snapshot, path))
    known = {
        *snapshot.releases,
        *release.void,
        *(v for each in snapshot.releases.values() for v in each.void),
    }
    # A section for a version with no record is that of a release which is being redone.
    kept = [
        text
        for text in sections
        if (v := Version.parse(text.split()[1] if text[3:].strip() else "")) is None or v in known
    ]
    entry = "\n".join(_entry(snapshot, release, changes))
    text = "\n\n".join(part.strip("\n") for part in (head.strip() or "# Changelog", entry, *kept))
    return {path: f"{text}\n".encode(errors="surrogateescape")}


def _current(workspace: Workspace, snapshot: Snapshot, path: str) -> str:
    file = workspace.repo.root / path
    content = file.read_bytes() if file.exists() else b""
    if b"\n<<<<<<< " in content and (tip := history.release_tip(workspace.repo, snapshot)):
        content = dict(GitTree(workspace.repo, tip).read([path], 1 << 31)).get(path, b"")
    return content.decode(errors="surrogateescape").replace("\r\n", "\n")


def _entry(snapshot: Snapshot, release: Release, changes: Changes) -> Iterator[str]:
    yield f"## {release.version} - {release.date}\n"
    yield f"{escape(release.why)}\n"
    yield f"Released by {escape(release.by)}: {summary(changes)}."
    for version in release.void:
        yield f"\n{version} is void: its record does not describe what reached the release branch."
    for kind, ids in changes.ids.items():
        items = [snapshot.items[id] for id in ids]
        if items:
            yield f"\n### {kind.capitalize()}\n"
            yield from _summarised(kind, items, release) if len(items) > LONG_LIST else _listed(kind, items)


def _listed(kind: str, items: Sequence[Item]) -> Iterator[str]:
    for item in items:
        traits = [
            item.slice,
            f"{item.risk} risk" if item.risk != "medium" else "",
            "held out" * item.held_out,
        ]
        about = f" ({escape(', '.join(filter(None, traits)))})" if any(traits) else ""
        yield f"- `{item.id}`{about}: {escape(_account(kind, item))}"


def _summarised(kind: str, items: Sequence[Item], release: Release) -> Iterator[str]:
    yield f"{count(len(items), 'item')}, named in [the record](releases/{release.version}.yaml).\n"
    for title, names in (
        ("Slices: ", [item.slice or "none" for item in items]),
        ("", [_account(kind, item) for item in items]),
    ):
        yield f"- {title}{escape(some(f'{name} ({n:,})' for name, n in Counter(names).most_common()))}"


def _account(kind: str, item: Item) -> str:
    """Who stands behind a change, and for a retirement why."""
    if kind != "retired":
        return f"by {item.author}, approved by {' and '.join(approvers(item))}"
    details = item.fields.get("retired", {})
    parts = [
        details.get("reason", "no reason given"),
        f"replaced by {details['replaced_by']}" if "replaced_by" in details else "",
        "given to training" if "to_training" in details else "",
        f"retired by {details['by']}" if "by" in details else "",
    ]
    return "; ".join(filter(None, parts))

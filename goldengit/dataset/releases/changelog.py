"""A dataset's changelog: for each version what changed, why, and who approved it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from goldengit.dataset.releases.redo import Redo
from goldengit.model.items.item import Item
from goldengit.model.items.review import approvers
from goldengit.model.markdown import escape
from goldengit.model.releases.changes import KINDS, Changes
from goldengit.model.releases.release import Release
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count, some
from goldengit.storage.git.trees import GitTree
from goldengit.storage.markdown_files import Page
from goldengit.storage.transaction import Writes
from goldengit.storage.workspace import Workspace

LONG_LIST = 20
"""More items than this in one kind of change are summarised; the release record names them all."""

_HEADING = re.compile(r"^(?=## )", re.MULTILINE)
_CONFLICT = re.compile(r"^<{7} .*?\n(.*?)(?:^\|{7} .*?)?^={7}\n(.*?)^>{7} .*?\n", re.MULTILINE | re.DOTALL)
_SUMMARY = re.compile(rf"(?:(?:[\d,]+ (?:{'|'.join(KINDS)})|settings changed|no change)(?:, |$))+")


def summary(changes: Changes) -> str:
    """`3 added, 1 retired`."""
    parts = [f"{len(ids):,} {kind}" for kind, ids in changes.ids.items() if ids]
    return ", ".join([*parts, *(["settings changed"] if changes.settings else [])]) or "no change"


def is_summary(why: str) -> bool:
    return _SUMMARY.fullmatch(why) is not None


def updated(
    workspace: Workspace, snapshot: Snapshot, release: Release, changes: Changes, redo: Redo | None
) -> Writes:
    """The changelog with this release on top. What people wrote in it stays."""
    path = f"{snapshot.folder}/CHANGELOG.md"
    page = Page.read(workspace.repo.root / path)
    head, *sections = _parts(page.text)
    if redo:
        published = dict(GitTree(workspace.repo, redo.tip).read([path], 1 << 31)).get(path, b"")
        head, *sections = _redone(page.text, Page.of(published).text, redo)
    entry = "\n".join(_entry(snapshot, release, changes)).strip("\n")
    return {path: page.holding("\n\n".join([head or "# Changelog", entry, *sections]) + "\n")}


def _parts(text: str) -> list[str]:
    """The text above the first section, then each section."""
    return [part.strip("\n") for part in _HEADING.split(text)]


def _version(section: str) -> Version | None:
    return Version.parse(section[3:].partition(" ")[0])


def _redone(text: str, published: str, redo: Redo) -> list[str]:
    """The parts of both sides of any conflict, with the redone versions as the release branch has them."""
    (head, *one), (other_head, *other) = (_parts(_CONFLICT.sub(side, text)) for side in (r"\1", r"\2"))
    head = "\n".join([head, *(line for line in other_head.split("\n") if line not in head)])
    sections = [each for each in dict.fromkeys([*one, *other]) if _version(each) not in redo.records]
    sections += [each for each in _parts(published)[1:] if _version(each) in redo.records]
    return [head, *sorted(sections, key=lambda each: _version(each) or (), reverse=True)]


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
            "held out" if item.held_out else "",
        ]
        about = f" ({escape(', '.join(filter(None, traits)))})" if any(traits) else ""
        yield f"- `{item.id}`{about}: {escape(_attribution(kind, item))}"


def _summarised(kind: str, items: Sequence[Item], release: Release) -> Iterator[str]:
    yield f"{count(len(items), 'item')}, named in [the record](releases/{release.version}.yaml).\n"
    for title, names in (
        ("Slices: ", [item.slice or "none" for item in items]),
        ("", [_attribution(kind, item) for item in items]),
    ):
        yield f"- {title}{escape(some(f'{name} ({n:,})' for name, n in Counter(names).most_common()))}"


def _attribution(kind: str, item: Item) -> str:
    """Who made and approved a change, and for a retirement why."""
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

"""Release records. Each holds what changed since the one before; together they are the truth."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from goldengit.model.errors import BadFile, Fix
from goldengit.model.items.fingerprint import digest
from goldengit.model.parsing import yaml_reader
from goldengit.model.parsing.schema import require_known_format
from goldengit.model.releases.changes import KINDS, Manifest, ManifestEntry
from goldengit.model.releases.version import Version

FORMAT = 1
REDO = Fix("redo the release", "goldengit bump --redo")
HEADER = """\
# Written by `goldengit bump`; a published record never changes.
# An item's row: fingerprint, status, review date, open or held out, risk, hash of its other fields, slice.
"""


@dataclass(frozen=True)
class Release:
    version: Version
    previous: Version | None
    """The release that this one's changes apply to."""
    date: str
    by: str
    why: str
    digest: str
    """Of the whole manifest at this version."""
    settings: str
    changed: Mapping[str, Mapping[str, ManifestEntry]]
    """For each kind of change, the new entry of each item."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The content hash of each attachment of the changed items."""
    void: Sequence[Version] = ()
    """Earlier versions whose record did not describe what reached the release branch."""

    def document(self) -> dict[str, Any]:
        body = {
            "format": FORMAT,
            "version": str(self.version),
            "previous": str(self.previous or ""),
            "date": self.date,
            "by": self.by,
            "why": self.why,
            "digest": self.digest,
            "settings": self.settings,
            "void": [str(version) for version in self.void],
            "files": dict(self.files),
            **{kind: {id: str(entry) for id, entry in rows.items()} for kind, rows in self.changed.items()},
        }
        body = {key: value for key, value in body.items() if value}
        return {**body, "seal": digest(body)}


def read_release(source: bytes, path: str, read: yaml_reader.Read = yaml_reader.read) -> Release:
    """The record in a file. Its seal shows a changed record even where there is no history."""
    if b"\n=======" in source:
        raise BadFile(path, 1, "two branches released this version", REDO)
    document = read(source, path)
    require_known_format(document, path, FORMAT)
    try:
        body = {**document}
        if body.pop("seal") == digest(body) and path.endswith(f"/{body['version']}.yaml"):
            return from_document(body)
    except (AttributeError, KeyError, TypeError):
        pass  # Whatever is malformed about it, the cause and the fix are the same.
    raise BadFile(path, 1, "this release record was altered", "restore it with git; a record never changes")


def from_document(body: dict[str, Any]) -> Release:
    changed = {
        kind: {id: ManifestEntry(*row.split(" ", 6)) for id, row in body.get(kind, {}).items()}
        for kind in KINDS
    }
    return Release(
        _version(body["version"]),
        _version(body["previous"]) if "previous" in body else None,
        body["date"],
        body["by"],
        body["why"],
        body["digest"],
        body["settings"],
        changed,
        body.get("files", {}),
        [_version(version) for version in body.get("void", ())],
    )


def _version(text: str) -> Version:
    if version := Version.parse(text):
        return version
    raise TypeError(text)


def lineage(releases: Mapping[Version, Release], version: Version | None) -> Iterator[Release]:
    """A release and those it builds on, newest first."""
    while version is not None and version in releases:
        release = releases[version]
        yield release
        version = release.previous if release.previous and release.previous < version else None


def manifest_at(releases: Mapping[Version, Release], version: Version | None) -> Manifest:
    line = list(lineage(releases, version))
    entries: dict[str, ManifestEntry] = {}
    for release in reversed(line):
        for rows in release.changed.values():
            entries.update(rows)
    return Manifest(entries, line[0].settings if line else "")

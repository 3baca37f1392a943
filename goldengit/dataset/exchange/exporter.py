"""Writing items as a table, a review sheet or another tool's dataset."""

import codecs
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldengit.dataset.checks.leak_warning import Exposure, exposure
from goldengit.dataset.exchange.earlier_export import refuse_other_file
from goldengit.dataset.review import sheet as review_sheet
from goldengit.formats.datasets import TOOLS
from goldengit.formats.datasets.common import Converted
from goldengit.formats.tables import checksums
from goldengit.formats.tables.writer import as_csv, as_xlsx, to_cell
from goldengit.model.errors import BadInput, Fix
from goldengit.model.held_out import visible
from goldengit.model.items.fields import FIELDS
from goldengit.model.items.item import Item
from goldengit.model.items.review import awaiting
from goldengit.model.items.selection import Filters, select
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import some
from goldengit.storage import transaction
from goldengit.storage.dvc import attachments
from goldengit.storage.workspace import Workspace
from goldengit.storage.yaml import writer as yaml_writer

FORMATS: dict[str, tuple[str, ...]] = {
    **{syntax: (syntax,) for syntax in ("jsonl", "json", "csv", "xlsx")},
    "review": ("csv", "xlsx"),
    **{name: tool.SYNTAXES for name, tool in TOOLS.items()},
}
"""The kinds of file that each format is converted as, the usual one first."""

_one_line = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
_ENCODERS: dict[str, Callable[[Any], bytes]] = {
    "jsonl": lambda rows: _json_bytes("".join(f"{_one_line(row)}\n" for row in rows)),
    "json": lambda document: _json_bytes(json.dumps(document, ensure_ascii=False, indent=2) + "\n"),
    "yaml": lambda document: yaml_writer.dump(document).encode(),
    "csv": as_csv,
    "xlsx": as_xlsx,
}


@dataclass(frozen=True)
class Exported:
    """What an export wrote, and what it left out."""

    format: str
    version: str
    items: Sequence[Item]
    content: bytes
    """The export, if no file was named for it."""
    paths: Sequence[Path]
    held_out_left_out: int
    not_active: int
    """How many drafts and disputed items were left out."""
    unchecked: Mapping[str, Sequence[str]]
    """For each field that the other tool will not act on, the ids of the items that have it."""
    left_out: Mapping[str, Sequence[str]]
    """The ids of the items that the format cannot hold, by reason."""
    remarks: Mapping[str, Sequence[str]]
    """What the other tool checks in another way or not at all, with the items or scorers concerned."""
    exposure: Exposure | None
    attachments: Sequence[str]

    def as_json(self) -> dict[str, Any]:
        names = ("format", "version", "attachments", "held_out_left_out", "unchecked", "left_out", "remarks")
        files = list(map(str, self.paths))
        return {name: getattr(self, name) for name in names} | {"items": len(self.items), "files": files}


def export(
    workspace: Workspace,
    snapshot: Snapshot,
    output: Path | None,
    format: str | None,
    files: Path | None,
    held_out: bool,
    overwrite: bool,
    filters: Filters,
) -> Exported:
    format, syntax = _kind(format, output)
    pool, not_active = list(snapshot.items.values()), 0
    if not filters.get("status"):
        if format == "review":
            pool = awaiting(snapshot, workspace.committed(snapshot))
        else:
            not_active = len(select(pool, {**filters, "status": ("draft", "disputed")}))
            pool = snapshot.active
    for id in filters.get("id", ()):
        snapshot.item(id)
    chosen = select(pool, filters)
    items = visible(chosen, held_out)
    version = str(snapshot.version) if snapshot.is_released else "unreleased"
    converted = _converted(format, syntax, snapshot, items, version)
    contents = _encoded(converted, format, syntax)
    paths = _paths(output, len(contents))
    for path, content in zip(paths, contents, strict=False):
        if path.exists() and not overwrite:
            refuse_other_file(path, content, snapshot)
    absent = {id for ids in converted.left_out.values() for id in ids}
    exported = [item for item in items if item.id not in absent]
    copied = attachments.copy_out(workspace, exported, files) if files else {}
    for path, content in zip(paths, contents, strict=False):
        transaction.replace_file(path.resolve(), content)
    return Exported(
        format,
        version,
        exported,
        b"" if paths else contents[0].removeprefix(codecs.BOM_UTF8),
        paths,
        len(chosen) - len(items),
        not_active,
        converted.unchecked,
        converted.left_out,
        converted.remarks,
        exposure(workspace, snapshot, output),
        list(copied),
    )


def _kind(format: str | None, output: Path | None) -> tuple[str, str]:
    """The format and the kind of file, each told by the other where it is not named."""
    suffix = output.suffix.lower().lstrip(".") if output else ""
    suffix = {"yml": "yaml", "ndjson": "jsonl"}.get(suffix, suffix)
    format = format or suffix or "jsonl"
    if format not in FORMATS:
        raise BadInput(f"there is no format `{format}`", Fix(f"name one of {some(FORMATS)}", "--format NAME"))
    syntaxes = FORMATS[format]
    if suffix in _ENCODERS and suffix not in syntaxes:
        raise BadInput(f"the {format} format is not converted as .{suffix}", f"name a .{syntaxes[0]} file")
    if format == "xlsx" and not output:
        raise BadInput("a workbook needs a file", Fix("name one", "-o items.xlsx"))
    return format, suffix if suffix in syntaxes else syntaxes[0]


def _converted(
    format: str, syntax: str, snapshot: Snapshot, items: Sequence[Item], version: str
) -> Converted:
    if format == "review":
        return Converted([review_sheet.grid(items, typed=syntax == "xlsx")])
    total = checksums.total(map(checksums.share, snapshot.active))
    added = [{checksums.COLUMN: str(checksums.Checksums.of(item, total, syntax == "csv"))} for item in items]
    if format in TOOLS:  # They put each field that they have no use for into their metadata.
        items = [
            replace(item, fields={**item.fields, **more}) for item, more in zip(items, added, strict=True)
        ]
        written, settings = TOOLS[format].write(items, version), snapshot.settings
        behind = [*settings.scorers, *(["the declared tools"] if settings.tools else [])]
        remarks = {"Not exported, since they stand in dataset.yaml": behind} if behind else {}
        return replace(written, remarks={**written.remarks, **remarks})
    rows = [
        {**item.fields, "version": version, "fingerprint": item.fingerprint, **more}
        for item, more in zip(items, added, strict=True)
    ]
    if syntax not in ("csv", "xlsx"):
        return Converted([rows])
    used = {"id", "input", *(name for row in rows for name in row)}
    header = [*(name for name in FIELDS if name in used), "version", "fingerprint", checksums.COLUMN]
    typed = syntax == "xlsx"
    lines = ([to_cell(name, row[name], typed) if name in row else "" for name in header] for row in rows)
    return Converted([[header, *lines]])


def _encoded(converted: Converted, format: str, syntax: str) -> list[bytes]:
    if (format, syntax) == ("review", "xlsx"):
        return [as_xlsx(grid, review_sheet.CHOICES) for grid in converted.documents]
    return [_ENCODERS[syntax](document) for document in converted.documents]


def _paths(output: Path | None, number: int) -> list[Path]:
    if output is None:
        if number > 1:
            raise BadInput(f"these items take {number} files", Fix("name the first", "-o FILE"))
        return []
    if output.exists() and not output.is_file():
        raise BadInput(f"{output} is not a file", "name a file, or none for standard output")
    return [output, *(output.with_stem(f"{output.stem}-{part}") for part in range(2, number + 1))]


def _json_bytes(text: str) -> bytes:
    """Readers that split at every Unicode line break would cut a row at these."""
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", text).encode()

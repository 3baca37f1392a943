"""Making items from a file's rows, and keeping them in step with it. All rows are taken, or none."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import PurePath
from typing import Any

from goldengit.dataset.checks.leak_warning import Exposure, exposure
from goldengit.dataset.exchange import import_redaction, import_rows, since_export
from goldengit.dataset.exchange.import_attachments import found_beside
from goldengit.dataset.exchange.match_rows import FileFields, match
from goldengit.dataset.items import attach, write
from goldengit.dataset.items.retire import retired
from goldengit.formats.datasets.common import UNSUPPORTED
from goldengit.formats.tables.checksums import Checksums
from goldengit.formats.tables.reader import TableFile
from goldengit.formats.tables.rows import Row, noting_fault, refuse_rows
from goldengit.formats.tables.to_items import FROM_EXPORT, MappedTable
from goldengit.model.errors import BadFile, Fix, Refused, raise_all
from goldengit.model.finding import Finding, errors, refuse
from goldengit.model.items.assignments import Assignments
from goldengit.model.items.fields import CRITERIA, FIELDS, PATTERN_FIELDS, attachments_of, type_of
from goldengit.model.items.item import Item
from goldengit.model.items.selection import is_tested
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count, some
from goldengit.rules.context import RuleContext
from goldengit.rules.registry import ON_SAVE, check
from goldengit.scorers.registry import checks_of
from goldengit.storage.dvc import attachments
from goldengit.storage.workspace import Workspace

CHANGES = ("added", "redefined", "edited", "retired")

_FORMAT_RULES = ("schema", "date", "id", "attachment")
_TEXT_LISTS = {name for name in CRITERIA if FIELDS[name].get("allOf") == [{"$ref": "#/definitions/texts"}]}
_PHRASE_LISTS = sorted(_TEXT_LISTS - set(PATTERN_FIELDS))
_SEPARATOR = re.compile(r"[;|]|,(?!\d)").search
_EXPORT_AGAIN = Fix(
    "nothing was imported; repeat the edit in a new export, or let this file win", "--overwrite"
)


@dataclass(frozen=True)
class ImportOptions:
    """As `Dataset.import_file` describes them."""

    update: bool
    sync: bool
    overwrite: bool
    yes: bool
    redact: bool
    dry_run: bool
    as_drafts: bool
    files: Collection[str] | None = None


@dataclass(frozen=True)
class Imported:
    """What an import did, or would do in a dry run. Each list holds ids of items."""

    source: MappedTable = field(repr=False)
    """The file's rows, and the column that each field was read from."""
    dry_run: bool
    exposure: Exposure | None
    """Whether the file is `tracked` by git or could be (`untracked`), and so would count as a leak."""
    attached: list[str]
    """The paths of new attachments."""
    added: list[str] = field(default_factory=list)
    redefined: list[str] = field(default_factory=list)
    """Their inputs or expectations changed, so they are drafts again."""
    edited: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    not_revived: list[str] = field(default_factory=list)
    """Retired items that still have a row."""
    spared: list[str] = field(default_factory=list)
    """Items that have no row, and stay because they are held out, not active or newer than the export."""
    newer: list[str] = field(default_factory=list)
    """Items that changed after their row was exported. They keep that change."""
    drafts: list[str] = field(default_factory=list)
    without_criteria: list[str] = field(default_factory=list)
    without_attachment: list[str] = field(default_factory=list)
    need_judge: list[str] = field(default_factory=list)
    joined_phrases: dict[str, list[str]] = field(default_factory=dict)
    """By field, the items whose cell looks like several phrases and was read as one."""
    unapproved: dict[str, str] = field(default_factory=dict)
    """For each row that claims a review but is a draft, the reason."""
    warnings: list[Finding] = field(default_factory=list)
    redacted_lines: list[int] = field(default_factory=list)
    """The lines of the rows in which personal data was replaced."""

    @property
    def written(self) -> list[str]:
        return [*self.added, *self.redefined, *self.edited, *self.retired]

    @property
    def unsupported_checks(self) -> Counter[str]:
        """How often the file has each of another tool's checks that have no equivalent here."""
        rows = self.source.table.rows if self.source.tool else ()
        kept = (row.cells.get("metadata", {}).get(UNSUPPORTED) for row in rows)
        checks = (check for checks in kept if isinstance(checks, list) for check in checks)
        return Counter(str(check.get("name")) for check in checks if isinstance(check, dict))

    def as_json(self) -> dict[str, Any]:
        names = [*CHANGES, "unchanged", "not_revived", "spared", "newer", "dry_run", "drafts", "unapproved"]
        names += ["without_criteria", "need_judge", "unsupported_checks", "attached", "redacted_lines"]
        return {name: getattr(self, name) for name in names} | {
            "format": self.source.tool or "table",
            "mapping": self.source.mapping,
            "skipped_lines": self.source.table.skipped,
            "remarks": self.source.table.remarks,
            "source": self.exposure,
        }


def import_items(
    workspace: Workspace, file: TableFile, assignments: Assignments, by: str, options: ImportOptions
) -> Imported:
    """Add the new rows. Options also update items whose row was edited, and retire those without one."""
    mapped = import_rows.read(file, assignments)
    if options.sync and mapped.is_one_page:
        cause = f"{file.name} is one page of a longer list, so a sync would retire the other pages' items"
        raise Refused(cause, Fix("join the rows of all pages in one list, or only update", "--update"))
    mapped = import_rows.unsigned(mapped) if options.as_drafts else mapped
    if options.files is not None:
        for row in mapped.table.rows:
            for path in (path for path in attachments_of(row.cells) if path not in options.files):
                fix = "leave the name out, and attach the file afterwards"
                raise BadFile(file.name, row.line, f"{path} is not a file that a row may name", fix)
    with workspace.changing() as before:
        mapped, redacted = import_redaction.redacted(mapped, before) if options.redact else (mapped, [])
        snapshot, rows, files = found_beside(workspace, before, mapped.table)
        done = Imported(
            mapped,
            options.dry_run,
            exposure(workspace, before, file.path),
            list(files),
            redacted_lines=redacted,
        )
        in_file = FileFields.of(rows, [*mapped.mapping, *assignments], mapped.is_ours)
        items = match(snapshot, rows, in_file, options.update or options.sync)
        changes = _Changes(done, snapshot, in_file, by, options)
        changes.add(workspace, [row for n, row in enumerate(rows) if n not in items])
        for n, item in sorted(items.items()):
            changes.update(rows[n], item)
        if options.sync:
            changes.retire_the_rest()
        changes.check()
        if files:  # A row's old copy of a file is not stored again, once its item has moved on.
            used = {
                path
                for item in snapshot.with_items(changes.items).items.values()
                for path in item.attachments
            }
            files = {path: source for path, source in files.items() if path in used}
            done.attached[:] = files
        if not options.dry_run:
            pointers = attach.store_files(workspace, before, files)[1] if files else {}
            write.save(workspace, snapshot, changes.items, pointers)
            kept = {pointer.md5 for pointer in before.pointers.values()}
            attachments.check_out(workspace, {path: snapshot.pointers[path] for path in files}, kept)
    return done


class _Changes:
    """Collects the items to write and the errors, and notes each change in the result."""

    def __init__(
        self, done: Imported, snapshot: Snapshot, in_file: FileFields, by: str, options: ImportOptions
    ) -> None:
        self.done, self.snapshot, self.in_file, self.by, self.options = done, snapshot, in_file, by, options
        self.name, self.faults = done.source.table.name, list(done.source.table.faults)
        self.items: list[Item] = []
        self.lines: dict[str, int] = {}
        self.refusals: list[Refused] = []
        self.exported: list[Checksums] = []
        """Of each row that came from an export."""

    def add(self, workspace: Workspace, rows: Sequence[Row]) -> None:
        types = [type_of(row.cells) for row in rows if "id" not in row.cells]
        named = [row.cells["id"] for row in rows if "id" in row.cells]
        ids, items = iter(write.new_ids(workspace, self.snapshot, types, named)), []
        for row in rows:
            fields = row.cells if "id" in row.cells else {**row.cells, "id": next(ids)}
            with noting_fault(self.faults, self.name, row.line):
                items.append(item := import_rows.created(self.snapshot, fields, self.by, self.done.source))
                self.lines[item.id] = row.line
                if fields.get("status") == "active" != item.status:
                    self.done.unapproved[item.id] = "its inputs or expectations are not as they were exported"
        self.done.unapproved.update(import_rows.unapproved(self.snapshot, items))
        for item in items:
            if item.status == "active" and item.id in self.done.unapproved:
                item = write.create(self.snapshot, {**item.fields, "status": "draft"}, self.by)
            self._define(item, self.done.added)

    def update(self, row: Row, item: Item) -> None:
        cells, where = row.cells, f"{self.name}:{row.line}"
        if self.options.overwrite:
            cells = {name: value for name, value in cells.items() if name not in FROM_EXPORT}
        status = cells.get("status", "active" if "reviewed" in cells else "")
        if exported := since_export.checksums_of(item, cells):
            self.exported.append(exported)
            status = "" if exported.holds("status", {"status": status}) else status
        self.lines[item.id] = row.line
        if status == "active" and item.status in ("draft", "disputed"):
            self.done.unapproved[item.id] = "a review in the file counts only for a new item"
        if item.status == "retired":
            self.done.not_revived.append(item.id)
            return
        merge = since_export.merge(self.snapshot, item, cells, self.in_file)
        is_retiring = self.options.sync and status == "retired" and item.status == "active"
        if conflicts := [*merge.conflicts, *(merge.newer if is_retiring else ())]:
            cause = (
                f"{where}: {item.id} was changed here, and its {some(conflicts)} has changed since the export"
            )
            self.refusals.append(Refused(cause, _EXPORT_AGAIN))
        elif is_retiring:  # A row that the team marked as retired counts as removed.
            self._retire(item)
        elif not merge.edited:
            self.done.unchanged.append(item.id)
        elif not (self.options.update or self.options.sync):
            advice = "nothing was imported. An update changes items; a sync also retires those without a row"
            fix = Fix(advice, "--update")
            self.refusals.append(Refused(f"{where}: {item.id} differs in {some(merge.edited)}", fix))
        else:
            with noting_fault(self.faults, self.name, row.line):
                new = write.revise(self.snapshot, item, merge.fields, self.by)
                if new.fingerprint == item.fingerprint:
                    self.items.append(new)
                    self.done.edited.append(new.id)
                else:
                    self._define(new, self.done.redefined)
        if merge.newer:
            self.done.newer.append(item.id)

    def retire_the_rest(self) -> None:
        absent = [i for i in self.snapshot.items.values() if i.id not in self.lines and i.status != "retired"]
        leaving = [item for item in absent if item.status == "active" and not item.held_out]
        if leaving and self.exported:
            if (removed := since_export.removed(leaving, self.exported)) is None:
                ids = some(item.id for item in leaving)
                cause = f"{self.name} has no row for {ids}, and such items have changed since the export"
                self.refusals.append(Refused(cause, _EXPORT_AGAIN))
            leaving = removed or []
        gone = {item.id for item in leaving}
        for item in absent:
            if item.id in gone:
                self._retire(item)
            else:
                self.done.spared.append(item.id)
        self.done.retired.sort()

    def _retire(self, item: Item) -> None:
        if item.held_out:
            self.done.spared.append(item.id)
        else:
            self.items.append(retired(item, self.by, reason=f"No longer in {PurePath(self.name).name}"))
            self.done.retired.append(item.id)

    def check(self) -> None:
        """Apply the rules now, so that each finding names its row and not a file that is not yet written."""
        lines = {item.id: self.lines[item.id] for item in self.items if item.id in self.lines}
        after = self.snapshot.with_items(self.items)
        context = RuleContext(self.snapshot, after, date.today(), touched=frozenset())
        findings = [
            replace(finding, path=self.name, line=lines[finding.item])
            for finding in (*check(context, ON_SAVE), *import_redaction.findings(self.items, self.snapshot))
            if finding.item in lines
        ]
        malformed = (finding for finding in errors(findings) if finding.rule in _FORMAT_RULES)
        refuse_rows([*self.faults, *(BadFile(f.path, f.line, f.message, f.fix) for f in malformed)])
        refuse(findings, most=None)
        raise_all(self.refusals, f"{count(len(self.refusals), 'item')} would change", most=None)
        leaving, active = len(self.done.retired), sum(not item.held_out for item in self.snapshot.active)
        if 2 * leaving > active and not (self.options.yes or self.options.dry_run):
            cause = (
                f"this would retire {leaving:,} of {count(active, 'active item')}, so nothing was imported"
            )
            raise Refused(cause, Fix("to change rows only, update instead of syncing; else confirm", "--yes"))
        self.done.warnings.extend(findings)

    def _define(self, item: Item, ids: list[str]) -> None:
        """Write a new or redefined item, and note what it still needs."""
        self.items.append(item)
        ids.append(item.id)
        if any(each.needs_judge for each in checks_of(item)):
            self.done.need_judge.append(item.id)
        if self.done.source.table.is_grid and not self.done.source.is_ours:
            for name in _PHRASE_LISTS:
                if len(phrases := item.fields.get(name, ())) == 1 and _SEPARATOR(phrases[0]):
                    self.done.joined_phrases.setdefault(name, []).append(item.id)
        if item.status == "draft":
            self.done.drafts.append(item.id)
            if not is_tested(item, self.snapshot.settings):
                self.done.without_criteria.append(item.id)
            if len(item.files) < len(item.attachments):
                self.done.without_attachment.append(item.id)

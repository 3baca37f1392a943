"""Reading the rows of an import, and making new items of them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from goldengit.dataset.items import write
from goldengit.formats import datasets
from goldengit.formats.tables.reader import TableFile
from goldengit.formats.tables.rows import Row, fold, noting_fault
from goldengit.formats.tables.to_items import FROM_EXPORT, KNOWN_COLUMNS, MappedTable, map_columns
from goldengit.model.errors import BadInput
from goldengit.model.items.assignments import Assignments, apply
from goldengit.model.items.fields import ITEM_SCHEMA, LIFECYCLE, Fields
from goldengit.model.items.item import Item
from goldengit.model.snapshot import Snapshot
from goldengit.rules import review
from goldengit.rules.context import RuleContext

_PLACEHOLDERS = {"id": "new", "status": "draft", "author": "new"}


def read(file: TableFile, assignments: Assignments) -> MappedTable:
    """The rows that are valid items, as the schema means them, and a fault for each of the others."""
    table, tool = datasets.scan(file, KNOWN_COLUMNS)
    mapped = map_columns(table, file.mapping, tool)
    rows, faults, lines = [], list(mapped.table.faults), dict[str, int]()
    for row in mapped.table.rows:
        with noting_fault(faults, file.name, row.line):
            fields = _accepted(apply(row.cells, assignments))
            if (id := fields.get("id")) is not None:
                if id.lower() in lines:
                    raise BadInput(f"the id {id} is on line {lines[id.lower()]} too", "give each row its own")
                lines[id.lower()] = row.line
            rows.append(Row(row.line, fields))
    return replace(mapped, table=replace(mapped.table, rows=rows, faults=faults))


def unsigned(mapped: MappedTable) -> MappedTable:
    """The rows without what they say of authors, reviews and status."""

    def rest(cells: Fields) -> dict[str, Any]:
        return {name: value for name, value in cells.items() if name.partition(".")[0] not in LIFECYCLE}

    rows = [Row(row.line, rest(row.cells)) for row in mapped.table.rows]
    return replace(mapped, table=replace(mapped.table, rows=rows), mapping=rest(mapped.mapping))


def _accepted(fields: dict[str, object]) -> Fields:
    exported = {name: fields.pop(name) for name in FROM_EXPORT if name in fields}
    accepted = ITEM_SCHEMA.accept({**_PLACEHOLDERS, **fields})
    return {name: value for name, value in accepted.items() if name in fields} | exported


def created(snapshot: Snapshot, row: Fields, by: str, mapped: MappedTable) -> Item:
    """A new item, which is active if the row says that it was approved. `unapproved` has the last word."""
    fields = {name: value for name, value in row.items() if name not in FROM_EXPORT}
    if not mapped.is_ours:
        fields.setdefault("source", "imported")
    # Under a status column, a blank or a word of the team's own is no approval.
    if "reviewer" in row and "reviewed" in row and "status" not in map(fold, mapped.mapping.values()):
        fields.setdefault("status", "active")
    item = write.create(snapshot, fields, by)
    if item.status == "active" and row.get("fingerprint", item.fingerprint) != item.fingerprint:
        # The row was edited after its export, so the review was of something else.
        fields = {name: value for name, value in fields.items() if name not in ("reviewer", "reviewed")}
        return write.create(snapshot, {**fields, "status": "draft", "author": by}, by)
    return item


def unapproved(snapshot: Snapshot, items: Sequence[Item]) -> dict[str, str]:
    """The new items that claim to be active but may not be, each with the reason."""
    active = {item.id: item for item in items if item.status == "active"}
    context = RuleContext(None, replace(snapshot, items=active), date.today(), touched=frozenset())
    lacking = {id: "it lacks an attachment" for id, i in active.items() if len(i.files) < len(i.attachments)}
    return {str(finding.item): finding.message for finding in review.check(context)} | lacking

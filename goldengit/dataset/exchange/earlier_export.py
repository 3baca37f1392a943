"""Whether a file is an earlier export, which a new one may replace without loss."""

from pathlib import Path

from goldengit.dataset.review import sheet
from goldengit.formats.datasets import TOOLS, copilot_studio
from goldengit.formats.datasets.common import is_export
from goldengit.formats.tables.reader import read_file, scan_table
from goldengit.formats.tables.rows import Row
from goldengit.formats.tables.to_items import FROM_EXPORT, KNOWN_COLUMNS
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.items.fields import FIELDS
from goldengit.model.snapshot import Snapshot

_WRITTEN = {*FIELDS, *FROM_EXPORT, "version", *(name for tool in TOOLS.values() for name in tool.WRITES)}


def refuse_other_file(path: Path, content: bytes, snapshot: Snapshot) -> None:
    """Refuse to put `content` in place of a file, if that would lose someone's work."""
    if path.read_bytes() not in (b"", content) and (cause := _what_would_be_lost(path, snapshot)):
        raise Refused(f"{path} {cause}", Fix("name another file, or replace this one", "--overwrite"))


def _what_would_be_lost(path: Path, snapshot: Snapshot) -> str:
    other = "exists, and holds more than an earlier export"
    try:
        table = scan_table(read_file(path, {}, None, None), KNOWN_COLUMNS)
    except BadInput:
        return other
    # A title, a second sheet or a key beside the rows was put there by someone.
    has_more = table.skipped or table.around.keys() - {"name"} or (table.is_grid and table.part)
    if has_more or table.faults:
        return other
    if sheet.is_sheet(table):
        return "has verdicts that are not applied yet" if sheet.has_new_verdicts(table, snapshot) else ""
    is_ours = "fingerprint" in table.columns or not table.is_grid
    if is_ours and set(table.columns) <= _WRITTEN and all(map(_is_stamped, table.rows)):
        return ""
    return "" if copilot_studio.holds_only(table, snapshot.items.values()) else other


def _is_stamped(row: Row) -> bool:
    """Another tool's format has the stamp in its metadata."""
    return any(map(is_export, (row.cells, *row.cells.values())))

"""The review sheet: verdicts from people who never touch git. It shows no earlier verdict."""

from collections.abc import Sequence

from goldengit.dataset.review.decisions import ReviewDecision, Reviewed, decided, save
from goldengit.formats.item_text import NOT_CHECKED, shown_in_a_sheet
from goldengit.formats.tables.reader import TableFile, scan_table
from goldengit.formats.tables.rows import Row, Table, fold, refuse_rows
from goldengit.formats.tables.writer import Grid, for_reading, from_cell
from goldengit.model.errors import BadFile, BadInput, Fix, GoldengitError, Refused
from goldengit.model.items.assignments import YES_OR_NO
from goldengit.model.items.item import Item, as_text
from goldengit.model.items.review import current_reviews, person
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count, some
from goldengit.storage.workspace import Workspace

HEADER = (
    *("id", "slice", "risk", "input", "criteria", "item notes", "author"),
    *("reviewer", "agreed", "status", "note", "fingerprint"),
)
CHOICES = {"agreed": ("yes", "no")}
_NEEDED = ("id", "input", "criteria", "agreed", "fingerprint")
_VERDICTS = {
    **YES_OR_NO,
    **dict.fromkeys(("agree", "agreed", "approve", "approved", "ok", "okay"), True),
    **dict.fromkeys(("disagree", "disagreed", "reject", "rejected", "not ok"), False),
}
_LAYOUT = "•[]{}\"',:"


def grid(items: Sequence[Item], typed: bool) -> Grid:
    """`typed` is as for `writer.to_cell`."""
    rows = (
        {"id": i.id, "slice": i.slice, "risk": i.risk, "author": i.author, "fingerprint": i.fingerprint}
        # `disputed` would give an earlier verdict away.
        | {"status": "active" if i.status == "active" else "draft", **shown_in_a_sheet(i)}
        | {"item notes": i.fields.get("notes", "")}
        for i in items
    )
    return [HEADER, *([for_reading(row.get(c, ""), typed) for c in HEADER] for row in rows)]


def is_sheet(table: Table) -> bool:
    return set(_NEEDED) <= set(map(fold, table.columns))


def has_new_verdicts(table: Table, snapshot: Snapshot) -> bool:
    """Whether a row has a verdict that its item's reviews lack."""
    for cells in (cells for cells in map(_cells, table.rows) if cells.get("agreed")):
        item = snapshot.items.get(cells.get("id", ""))
        reviews = item.reviews if item else ()
        people = {person(each.by) for each in reviews if each.fingerprint == cells.get("fingerprint")}
        if not (person(cells["reviewer"]) in people if "reviewer" in cells else people):
            return True
    return False


def apply(
    workspace: Workspace, source: bytes, name: str, by: str | None, adjudicate: bool, encoding: str | None
) -> Reviewed:
    decisions, refused, blank = _decisions(source, name, by, adjudicate, encoding)
    items: dict[str, Item] = {}
    with workspace.changing() as snapshot:
        for row, decision in decisions:
            try:
                item = items.get(row.cells["id"]) or snapshot.item(row.cells["id"])
                if decision.saw == item.fingerprint:
                    _refuse_edits(row, item)
                    if _is_logged(decision, item):
                        continue
                items[item.id] = decided(snapshot, item, decision)
            except GoldengitError as error:
                refused.append(BadFile(name, row.line, error.message, error.fix))
        refused.sort(key=lambda fault: fault.line)
        summary = Refused("\n".join([*map(str, refused), f"Refused {count(len(refused), 'row')}"]))
        summary.problems = refused
        notices = [f"Skipped {count(blank, 'row')} with nothing under `agreed`"] if blank else []
        return save(workspace, snapshot, list(items.values()), summary if refused else None, notices)


def _decisions(
    source: bytes, name: str, by: str | None, adjudicate: bool, encoding: str | None
) -> tuple[list[tuple[Row, ReviewDecision]], list[BadFile], int]:
    """The rows with a verdict, those that cannot be read, and how many are blank."""
    table = scan_table(TableFile(source, name, encoding=encoding), HEADER)
    if lacking := [column for column in _NEEDED if column not in map(fold, table.columns)]:
        fix = Fix("start from an exported review sheet", "goldengit export --format review")
        raise BadInput(f"{name} has no column {some(lacking)}", fix)
    decisions, faults, blank = [], list(table.faults), 0
    for each in table.rows:
        cells = _cells(each)
        verdict, reviewer = cells.get("agreed", "").lower().rstrip(".!"), cells.get("reviewer") or by
        if not cells.get("agreed"):
            blank += 1
        elif verdict not in _VERDICTS:
            faults.append(BadFile(name, each.line, f"`agreed` is {cells['agreed']}", "write yes or no"))
        elif not (reviewer and reviewer.strip()):
            fix = Fix("fill it in, or name one for all such rows", "--by NAME")
            faults.append(BadFile(name, each.line, "the row has no reviewer", fix))
        elif not ("id" in cells and "fingerprint" in cells):
            faults.append(BadFile(name, each.line, "the row lost its id or fingerprint", "export it again"))
        else:
            decision = ReviewDecision(
                reviewer, _VERDICTS[verdict], cells.get("note"), adjudicate, cells["fingerprint"]
            )
            decisions.append((Row(each.line, cells), decision))
    if not decisions:
        refuse_rows(faults)
    return decisions, faults, blank


def _cells(row: Row) -> dict[str, str]:
    return {fold(column): from_cell("", as_text(cell)) for column, cell in row.cells.items()}


def _words(text: str) -> list[str]:
    """What a cell says, without what only lays it out."""
    return [bare for word in text.replace(NOT_CHECKED, "").split() if (bare := word.strip(_LAYOUT))]


def _refuse_edits(row: Row, item: Item) -> None:
    """Someone who corrects a cell and agrees has agreed to the correction, not to the item."""
    for column, text in shown_in_a_sheet(item).items():
        if _words(row.cells.get(column, "")) != _words(text):
            fix = Fix("make the change in the item, then have it reviewed", f"goldengit edit {item.id}")
            raise Refused(f"the {column} of {item.id} was changed in the sheet", fix)


def _is_logged(decision: ReviewDecision, item: Item) -> bool:
    """A sheet may come back twice, with more rows filled in."""
    verdict = (person(decision.by), "approve" if decision.approve else "reject")
    return any((person(review.by), review.verdict) == verdict for review in current_reviews(item))

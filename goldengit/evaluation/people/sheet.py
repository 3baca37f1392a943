"""Grades from people who never touch git: a sheet to fill in, and any table of ids and verdicts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from goldengit.evaluation.people.queue import Ungraded
from goldengit.evaluation.people.samples import Answer
from goldengit.evaluation.people.saving import Given, NewGrades, Outputs, one_line, require_fit, save
from goldengit.formats.item_text import plain, shown_in_a_sheet
from goldengit.formats.results.saved import parse_verdict
from goldengit.formats.tables import writer
from goldengit.formats.tables.columns import USUAL_NAMES
from goldengit.formats.tables.reader import TableFile, scan_table
from goldengit.formats.tables.rows import Keys, Table, find_columns, fold, lookup
from goldengit.model.errors import BadFile, BadInput, Fix, GoldengitError, Refused
from goldengit.model.grades import Key
from goldengit.model.held_out import name_of
from goldengit.model.items.item import as_text, file_safe_id
from goldengit.model.items.review import person
from goldengit.model.reply import Reply
from goldengit.model.words import count, shorten, some
from goldengit.storage import grades as stored_grades
from goldengit.storage.workspace import Workspace

HEADER = ("id", "input", "criteria", "output", "verdict", "note", "by", "key")
_CUT = "(cut here: grade this one in the terminal or the app)"
COLUMNS: dict[str, Sequence[str]] = {
    "id": USUAL_NAMES["id"],
    "verdict": ("grade", "pass/fail"),
    "note": ("notes", "comment", "reason"),
    "by": ("grader", "graded_by", "reviewer", "annotator"),
    **dict.fromkeys(("key", "output", "system"), ()),
}


def sheet(outputs: Sequence[Ungraded], is_workbook: bool) -> bytes:
    rows = (
        {"id": each.item.id, **shown_in_a_sheet(each.item), "output": _text(each.replies), "key": each.key}
        for each in outputs
    )
    grid = [
        HEADER,
        *([writer.for_reading(_cut(row.get(name, "")), is_workbook) for name in HEADER] for row in rows),
    ]
    return writer.as_xlsx(grid, {"verdict": ("pass", "fail")}) if is_workbook else writer.as_csv(grid)


def read(
    workspace: Workspace, outputs: Outputs, file: TableFile, by: str | None, system: str | None
) -> NewGrades:
    """A bad row is named, and costs no other row its grade."""
    table = scan_table(file, [*COLUMNS, *(name for names in COLUMNS.values() for name in names)])
    columns, settings = _columns(table, file.mapping), workspace.without_items().settings
    rows = [
        (row.line, {name: _cell(row.cells, keys) for name, keys in columns.items()}) for row in table.rows
    ]
    rows = _of_system(rows, system, "output" in columns or "key" in columns)
    several = len({cells.get("system") for _, cells in rows}) > 1
    given: dict[tuple[Key, str], Given | None] = {}
    faults, blank, others = list(table.faults), 0, 0
    for line, cells in rows:
        if not cells["verdict"]:
            blank += 1
            continue
        try:
            if (found := _output_of(cells, outputs, several)) is None:
                others += 1
                continue
            grade = _given(*found, cells, by)
            require_fit(grade.by, settings)
            earlier = given.setdefault(key := (grade.answer.key, person(grade.by)), grade)
            if earlier is None or earlier.verdict != grade.verdict:
                given[key] = None
                raise BadInput(
                    f"{grade.by} both passes and fails this output of {cells['id']}", "keep one row"
                )
        except GoldengitError as error:
            faults.append(BadFile(file.name, line, error.message, error.fix))
    earlier_grades = stored_grades.at_hand(workspace, held_out=True)
    rows_given = list(filter(None, given.values()))
    outdated = [
        each for each in rows_given if earlier_grades.took_back(each.by, each.answer.key, each.verdict)
    ]
    saved = save(workspace, [each for each in rows_given if not any(each is old for old in outdated)])
    notices = []
    if blank:
        notices.append(f"Skipped {count(blank, 'row')} with no verdict")
    if others:
        notices.append(f"Skipped {count(others, 'row')} about other systems' outputs")
    if outdated:
        ids = some(name_of(each.answer.result) for each in outdated)
        notices.append(
            f"Skipped {count(len(outdated), 'row')} whose person has since changed that grade: {ids}"
        )
    return replace(saved, notices=[*notices, *saved.notices], refused=_refusal(faults))


def _text(replies: Sequence[Reply]) -> str:
    lines: list[str] = []
    for number, reply in enumerate(replies, 1):
        turn = f"Turn {number}: " if len(replies) > 1 else ""
        lines += (
            f"{turn}calls {each['name']} {as_text(each.get('arguments', ''))}"
            for each in reply.get("tool_calls", ())
        )
        if reply["output"] is not None:
            lines.append(turn + plain(reply["output"]).lstrip("\n"))
        if reply.get("sources"):
            lines.append(f"{turn}sources:{plain(reply['sources'])}")
    return "\n".join(lines)


def _cut(text: str) -> str:
    room = writer.MAX_CELL // 2 - 100  # A character may take two of a cell's places.
    return text if len(text) <= room else f"{text[:room]}\n{_CUT}"


def _columns(table: Table, mapping: Mapping[str, str]) -> dict[str, Keys]:
    columns = find_columns(table, mapping, COLUMNS)
    free = [column for column in table.columns if (column,) not in columns.values()]
    for name, others in COLUMNS.items():
        found = [column for each in (name, *others) for column in free if fold(column) == fold(each)]
        if found:
            columns.setdefault(name, (found[0],))
    for name in ("id", "verdict"):
        if name not in columns:
            fix = Fix("say which it is", f"--map {name}=COLUMN")
            raise BadInput(f"{table.name} has no `{name}` among its columns: {some(table.columns)}", fix)
    return columns


def _cell(cells: Mapping[str, Any], keys: Keys) -> str:
    value = lookup(cells, keys)
    return "" if value is None else as_text(value).strip()


def _of_system(
    rows: Sequence[tuple[int, dict[str, str]]], system: str | None, shows_outputs: bool
) -> list[tuple[int, dict[str, str]]]:
    names = list(dict.fromkeys(cells.get("system", "") for _, cells in rows))
    if system is None and len(names) > 1 and not shows_outputs:
        raise BadInput(
            f"these are the grades of several systems: {some(names)}", Fix("pick one", "--system NAME")
        )
    if system is not None and names != [""] and system not in names:
        raise BadInput(f"these grades have no system `{system}`", f"they have {some(names)}")
    return [row for row in rows if system is None or row[1].get("system", "") in (system, "")]


def _output_of(cells: Mapping[str, str], outputs: Outputs, may_be_others: bool) -> tuple[Answer, str] | None:
    """With its judge; None if the row is about another system's output."""
    if cells.get("key"):
        if cells.get("output", "").endswith(_CUT):
            raise BadInput(
                f"the sheet shows only a part of {cells['id']}", "grade it in the terminal or the app"
            )
        answer, judge = outputs.with_key(cells["key"])
        if not _is_id(cells["id"], answer.result.id):
            raise BadInput(
                f"the row has the id {cells['id']}, and another item's key", "sort whole rows only"
            )
        return answer, judge
    if "key" in cells:
        raise BadInput("the row has lost its key", "make the sheet again")
    found = outputs.of_item(file_safe_id(cells["id"]))
    if "output" in cells:
        found = [each for each in found if _words(cells["output"]) in _spellings(each.trial.replies)]
    if not found and not may_be_others:
        raise BadInput(
            f"{outputs.run.name} has another output for {cells['id']}", "name the run that was graded"
        )
    if len(found) > 1 and "output" not in cells:
        raise BadInput(
            f"the trials of {cells['id']} have different outputs", Fix("grade a sheet", "--sheet FILE")
        )
    if len(found) > 1:
        raise BadInput(
            f"the trials of {cells['id']} differ in their calls or sources",
            Fix("grade a sheet", "--sheet FILE"),
        )
    return (found[0], outputs.run.judge) if found else None


def _is_id(cell: str, id: str) -> bool:
    """A spreadsheet makes 7 of 007."""
    return cell == id or (cell.isdecimal() and id.isdecimal() and int(cell) == int(id))


def _spellings(replies: Sequence[Reply]) -> list[list[str]]:
    return [_words(text) for text in (as_text(replies[-1]["output"]), _text(replies))] if replies else []


def _words(text: str) -> list[str]:
    return text.removeprefix("'").split()


def _given(answer: Answer, judge: str, cells: Mapping[str, str], by: str | None) -> Given:
    verdict = parse_verdict(cells["verdict"].rstrip(".!"))
    if verdict != "pass" and verdict != "fail":
        raise BadInput(f"`{shorten(cells['verdict'], 40)}` is not a grade", "write pass or fail")
    if not (name := cells.get("by") or by):
        raise BadInput(
            "the row does not say who graded", Fix("fill in `by`, or name one for all such rows", "--by NAME")
        )
    return Given(answer, judge, verdict, name, one_line(cells.get("note", "")))


def _refusal(faults: Sequence[BadFile]) -> Refused | None:
    if not faults:
        return None
    faults = sorted(faults, key=lambda fault: fault.line)
    refusal = Refused("\n".join([*map(str, faults[:20]), f"Refused {count(len(faults), 'row')}"]))
    refusal.problems = faults
    return refusal

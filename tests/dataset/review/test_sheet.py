"""An expert reviews in a spreadsheet, under the same rules as anyone."""

import csv
import io

import openpyxl
import pytest

from goldengit.formats.tables.writer import as_csv
from goldengit.model.errors import BadInput, Refused


@pytest.fixture
def drafts(repo):
    for id in "abcd":
        repo.item(id, input=f"={id}?", status="draft", reviewer=None, reviewed=None)
    return repo


def filled(repo, **changes):
    rows = list(csv.DictReader(io.StringIO(repo.dataset.export(format="review").content.decode())))
    return as_csv([list(rows[0]), *(list((row | changes.get(row["id"], {})).values()) for row in rows)])


def statuses(repo):
    return [item.status for item in repo.workspace.snapshot().items.values()]


def test_a_workbook_goes_out_and_its_verdicts_come_back(drafts):
    drafts.run("export", "--format", "review", "-o", "sheet.xlsx")
    book = openpyxl.load_workbook(drafts.root / "sheet.xlsx")
    [drop_down] = book.active.data_validations.dataValidation
    assert (str(drop_down.sqref), drop_down.formula1, book.active["I1"].value) == (
        "I2:I5",
        '"yes,no"',
        "agreed",
    )
    for row, agreed in ((2, "OK"), (3, "no"), (4, True)):
        book.active[f"H{row}"], book.active[f"I{row}"] = "ms", agreed
    book.active["K3"] = "It is 60 days"
    book.save(drafts.root / "sheet.xlsx")
    drafts.replace(drafts.path_of("c"), "30 days", "60 days")

    done = drafts.run("review", "--from", "sheet.xlsx", code=1)

    assert "sheet.xlsx:4: c changed after ms saw it" in done.err
    assert statuses(drafts) == ["active", "disputed", "draft", "draft"]
    assert drafts.fields("b")["reviews"][0]["note"] == "It is 60 days"


def test_the_sheet_shows_no_earlier_verdict_and_no_held_out_item(drafts):
    drafts.configure(policy={"reviewers": 2})
    drafts.dataset.review("a", approve=True, by="first-reader", note="Looks right")
    drafts.item("secret", status="draft", held_out=True)
    sheet = drafts.dataset.export(format="review").content.decode()
    assert "must include: 30 days" in sheet
    assert not any(word in sheet for word in ("first-reader", "Looks right", "secret"))
    assert b"secret" in drafts.dataset.export(format="review", held_out=True).content


def test_an_author_or_a_corrected_cell_approves_nothing(drafts):
    yes = {"agreed": "yes"}
    sheet = filled(drafts, a=yes | {"reviewer": "RK"}, b=yes | {"criteria": "must include: 60 days"}, c=yes)
    applied = drafts.dataset.review_sheet(drafts.write("../sheet.csv", sheet), by="ms")
    assert [fault.line for fault in applied.refused.problems] == [2, 3]
    assert applied.notices == ["Skipped 1 row with nothing under `agreed`"]
    assert statuses(drafts) == ["draft", "draft", "active", "draft"]
    assert not drafts.dataset.review_sheet(drafts.write("../sheet.csv", sheet), by="ms").items


@pytest.mark.parametrize(
    ("cells", "message"),
    [({"agreed": "maybe", "reviewer": "ms"}, "yes or no"), ({"agreed": "yes"}, "no reviewer")],
)
def test_an_unclear_row_is_refused_and_the_others_count(drafts, cells, message):
    with pytest.raises(BadInput, match=message):
        drafts.dataset.review_sheet(drafts.write("../sheet.csv", filled(drafts, b=cells)))
    sheet = filled(drafts, a={"agreed": "yes", "reviewer": "ms"}, b=cells)
    [fault] = drafts.dataset.review_sheet(drafts.write("../sheet.csv", sheet)).refused.problems
    assert (fault.line, message in str(fault)) == (3, True)
    assert statuses(drafts) == ["active", "draft", "draft", "draft"]


def test_lists_and_notes_are_shown_as_plain_text(repo):
    call = {"name": "refund", "arguments": {"order": 7}}
    fields = {"must_include_any": ["a, b", "c"], "must_call": [call], "reference": "Yes", "notes": '"Rare"'}
    repo.item("a", input="- one\n- two ", status="draft", reviewer=None, reviewed=None, **fields)
    [row] = csv.DictReader(io.StringIO(repo.dataset.export(format="review").content.decode()))
    assert (row["input"], row["item notes"]) == ("'- one\n- two", '"Rare"')
    assert row["criteria"].splitlines() == [
        *("must include: 30 days", "must include any:", "  • a, b", "  • c"),
        "reference (a note, not checked): Yes",
        *("must call:", "  name: refund", "  arguments:", "    order: 7"),
    ]
    repo.dataset.review_sheet(repo.write("../sheet.csv", filled(repo, a={"agreed": "ok"})), by="ms")
    assert statuses(repo) == ["active"]


def test_a_new_sheet_does_not_replace_verdicts_that_were_not_applied(drafts):
    file = drafts.write("../sheet.csv", filled(drafts, a={"agreed": "yes", "reviewer": "ms"}))
    with pytest.raises(Refused, match="not applied yet"):
        drafts.dataset.export(file, format="review")
    drafts.dataset.review_sheet(file)
    assert len(drafts.dataset.export(file, format="review").items) == 3

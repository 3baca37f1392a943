"""Several people edit copies of one export, while the dataset moves on."""

import csv
import io
import json

import openpyxl
import pytest
from team import Clone

from goldengit.formats.tables.writer import as_csv, as_xlsx
from goldengit.model.errors import BadInput, Refused


class Sheet:
    """Someone's copy of an export: `rows` by id."""

    def __init__(self, clone, name, **options):
        self.clone, self.path = clone, clone.root.parent / name
        clone.dataset.export(self.path, **options)
        if self.path.suffix == ".jsonl":
            rows = map(json.loads, self.path.read_text().splitlines())
        elif self.path.suffix == ".csv":
            rows = csv.DictReader(io.StringIO(self.path.read_text("utf-8-sig")))
        else:
            header, *lines = openpyxl.load_workbook(self.path).active.values
            rows = (dict(zip(header, line, strict=True)) for line in lines)
        self.rows = {row["id"]: row for row in rows}

    def edit(self, id, **cells):
        self.rows[id].update(cells)
        return self

    def bring(self, clone=None, **options):
        rows = list(self.rows.values())
        header = list(dict.fromkeys(name for row in rows for name in row))
        grid = [header, *([row.get(name) or "" for name in header] for row in rows)]
        if self.path.suffix == ".jsonl":
            self.path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        else:
            self.path.write_bytes((as_csv if self.path.suffix == ".csv" else as_xlsx)(grid))
        return (clone or self.clone).dataset.import_file(self.path, **options)


def approve(clone):
    clone.run("review", "--all", "--approve", "--by", "ms")


@pytest.fixture
def sheets(released):
    return Sheet(released, "first.csv"), Sheet(released, "second.csv")


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_two_people_who_edit_other_rows_or_fields_both_keep_their_change(released, suffix):
    released.dataset.edit("ans-0002", slice="refunds")
    first, second = (Sheet(released, f"{name}.{suffix}") for name in ("first", "second"))
    first.edit("ans-0001", must_include="60 days").edit("ans-0002", slice="billing").bring(sync=True)
    approve(released)
    second.edit("ans-0001", notes="Asked often").edit("ans-0003", must_include="a month")
    done = second.bring(sync=True)
    assert (done.edited, done.redefined, done.newer) == (["ans-0001"], ["ans-0003"], ["ans-0001", "ans-0002"])
    one, two, three = (released.fields(f"ans-000{n}") for n in (1, 2, 3))
    assert (one["must_include"], one["notes"], one["status"]) == (["60 days"], "Asked often", "active")
    assert (two["slice"], three["must_include"]) == ("billing", ["a month"])
    assert not first.bring().written and not second.bring().written


@pytest.mark.parametrize("field", ["must_include", "notes"])
def test_a_conflict_names_its_row_and_field_and_nothing_is_imported(released, sheets, field):
    first, second = sheets
    first.edit("ans-0002", **{field: "One way"}).bring(update=True)
    second.edit("ans-0002", **{field: "Another"}).edit("ans-0003", slice="billing")
    with pytest.raises(Refused, match=rf"second.csv:3: ans-0002 .* its {field} has changed"):
        second.bring(sync=True)
    assert "slice" not in released.fields("ans-0003")
    assert len(second.bring(update=True, overwrite=True).written) == 2
    assert "Another" in released.fields("ans-0002")[field]


def test_the_columns_of_an_export_are_known_in_any_case(released, sheets):
    sheet, _ = sheets
    sheet.rows = {id: {name.title(): cell for name, cell in row.items()} for id, row in sheet.rows.items()}
    released.dataset.edit("ans-0001", must_include="60 days")
    done = sheet.bring(sync=True)
    assert (done.written, done.newer) == ([], ["ans-0001"])


def test_the_same_edit_from_two_people_is_no_conflict(sheets):
    done = [sheet.edit("ans-0001", must_include="60 days").bring(update=True) for sheet in sheets]
    assert [each.written for each in done] == [["ans-0001"], []]


def test_a_sync_retires_the_deleted_row_and_not_the_item_that_someone_added(released, sheets):
    first, second = sheets
    first.rows["new"] = {**first.rows["ans-0001"], "id": "a-new", "input": "Is there a student price?"}
    assert first.bring(sync=True).added == ["a-new"]
    approve(released)
    assert second.bring(sync=True).spared == ["a-new"]
    del second.rows["ans-0002"]
    done = second.bring(sync=True)
    assert (done.retired, done.spared) == (["ans-0002"], ["a-new"])


@pytest.mark.parametrize("how", ["deleted", "marked"])
def test_removing_the_row_of_an_item_that_someone_fixed_is_a_conflict(released, sheets, how):
    first, second = sheets
    first.edit("ans-0002", must_include="60 days").bring(sync=True)
    approve(released)
    second.rows.pop("ans-0002") if how == "deleted" else second.edit("ans-0002", status="retired")
    with pytest.raises(Refused, match=r"ans-0002.*since the export"):
        second.bring(sync=True)
    assert released.fields("ans-0002")["status"] == "active"


def test_a_key_that_was_taken_out_of_a_cell_is_removed(released):
    turns = [{"input": "Hi", "rubric": "Greets"}, {"input": "Bye"}]
    released.item("talk", input=None, turns=turns, metadata={"team": "red", "old": 1})
    sheet = Sheet(released, "set.csv")
    sheet.edit("talk", turns='["Hi", "Bye"]', metadata='{"team": "red"}').bring(update=True)
    fields = released.fields("talk")
    assert (fields["turns"], fields["metadata"]) == ([{"input": "Hi"}, {"input": "Bye"}], {"team": "red"})


def test_an_old_copy_of_an_attachment_does_not_come_back(released):
    released.dataset.attach("ans-0001", released.write("../in/a.pdf", "first"))
    approve(released)
    sheet = Sheet(released, "set.csv", files=released.root.parent)
    released.dataset.attach("ans-0001", released.write("../in/a.pdf", "second"))
    before = released.git("status", "--porcelain", "--untracked-files=all").out
    assert sheet.bring(sync=True).newer == ["ans-0001"]
    assert released.git("status", "--porcelain", "--untracked-files=all").out == before
    assert released.read("datasets/support/files/a.pdf") == "second"


@pytest.mark.parametrize(
    ("format", "suffix"),
    [("promptfoo", "yaml"), ("inspect", "jsonl"), ("pydantic-evals", "yaml"), ("deepeval", "json")],
)
def test_an_export_for_another_tool_undoes_nothing(released, tmp_path, format, suffix):
    released.dataset.edit("ans-0001", slice="refunds")
    released.dataset.export(file := tmp_path / f"set.{suffix}", format=format)
    released.dataset.edit("ans-0001", slice="billing", must_include="60 days")
    done = released.dataset.import_file(file, sync=True)
    assert (done.written, done.newer) == ([], ["ans-0001"])


def test_an_export_without_checksums_still_merges_by_its_fingerprints(released, sheets):
    first, second = sheets
    for row in (*first.rows.values(), *second.rows.values()):
        del row["checksums"]
    first.edit("ans-0001", must_include="60 days").bring(sync=True)
    done = second.edit("ans-0002", must_include="a month").bring(sync=True)
    assert (done.written, released.fields("ans-0001")["must_include"]) == (["ans-0002"], ["60 days"])
    with pytest.raises(Refused, match=r"ans-0001 .* its must_include has changed"):
        second.edit("ans-0001", must_include="90 days").bring(sync=True)


RESPELLED = {
    "007": "7",
    "12.50": "12.5",
    "3,50": "3,5",
    "18.00": "18",
    "5%": "5.00%",
    "2,500.00": "2,500",
    "true": "TRUE",
    "2027-03-05": "3/5/2027",
    "2026-11-02": "02.11.26",
    "2026-12-24": "24-Dec-26",
    "09:30": "9:30:00 AM",
    "Two\nlines": "Two\r\nlines",
}


def test_what_a_spreadsheet_respells_is_no_edit_and_is_read_as_it_was(repo, tmp_path):
    for number, text in enumerate(RESPELLED):
        repo.item(f"{number + 1:03}", reference=text, reviewed="2026-02-01", requires_refusal=False)
    exported, sheet = repo.workspace.snapshot().items, Sheet(repo, "set.csv")
    for row in sheet.rows.values():
        row.update(id=row["id"].lstrip("0"), reference=RESPELLED[row["reference"]])
        row.update(reviewed="2/1/2026", requires_refusal="FALSE")
    sheet.bring(fresh := Clone.start(tmp_path / "fresh"))
    assert fresh.workspace.snapshot().items == exported
    repo.dataset.edit("001", reference="008")
    done = sheet.edit("002", reference="12.6").bring(sync=True)
    assert (done.written, done.newer) == (["002"], ["001"])
    assert "Ignored how a spreadsheet respelled" in repo.run("import", sheet.path).out


@pytest.mark.parametrize(
    ("suffix", "saved_as"), [("csv", "csv"), ("csv", "xlsx"), ("xlsx", "xlsx"), ("xlsx", "csv")]
)
def test_an_export_that_libreoffice_saved_again_changes_nothing(repo, tmp_path, program, suffix, saved_as):
    for number, text in enumerate([*RESPELLED, "Łódź", "=1+1", "$4.50", "-0.10", "1,840.00"]):
        repo.item(f"{number + 1:03}", reference=text, requires_refusal=False, metadata={"n": 1})
    repo.dataset.export(file := tmp_path / f"set.{suffix}")
    # Commas, quotes, UTF-8, American English, and dates and the like taken for what they look like.
    options = "Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true"
    reading = [f"--infilter={options}"] * (suffix == "csv")
    writing = f"csv:{options}" if saved_as == "csv" else "xlsx"
    repo.call(
        program("soffice"), "--headless", *reading, "--convert-to", writing, "--outdir", "../saved", file
    )
    repo.dataset.edit("001", reference="008")
    done = repo.dataset.import_file(tmp_path / f"saved/set.{saved_as}", sync=True)
    assert (done.written, done.newer) == ([], ["001"])
    assert bool(done.source.respelled) == (suffix == "csv")


def test_a_change_of_spelling_in_a_workbook_is_an_edit_and_a_shortened_number_is_refused(repo):
    repo.item("a", reference="007")
    repo.item("b", reference="123456789012345678")
    with pytest.raises(BadInput, match=r"set.csv:3: `reference` is 1.23457E\+17"):
        Sheet(repo, "set.csv").edit("b", reference="1.23457E+17").bring(update=True)
    assert Sheet(repo, "set.xlsx").edit("a", reference="7").bring(update=True).redefined == ["a"]


@pytest.mark.parametrize("exported", [False, True])
def test_two_corrected_rows_update_their_items_and_retire_the_rest_only_if_confirmed(repo, exported):
    for number in range(60):
        repo.item(f"q{number}")
    file = repo.write("../two.csv", "id,input\nq1,One?\nq2,Two?\n")
    if exported:
        repo.dataset.export(file, id=["q1", "q2"], overwrite=True)
        repo.write(file, file.read_bytes().replace(b"30 days", b"60 days"))
    assert "`--update`" in repo.run("import", file, code=1).err
    assert "retire 58 of 60 active items" in repo.run("import", file, "--sync", code=1).err
    assert len(repo.workspace.snapshot().active) == 60
    done = repo.json("import", file, "--update")
    assert (done["redefined"], done["retired"]) == (["q1", "q2"], [])
    assert len(repo.json("import", file, "--sync", "--yes")["retired"]) == 58

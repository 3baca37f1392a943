"""Grades that come as a sheet or a table."""

import csv
import json

import openpyxl
from fixtures.gating import ids
from fixtures.people import grade, verdicts

import goldengit


def test_a_sheet_is_blind_and_a_bad_row_costs_no_other(flipped, tmp_path):
    file = tmp_path / "grades.xlsx"
    flipped.run("grade", "new", "--against", "old", "--sample", "3", "--sheet", file)
    assert "exists" in flipped.run("grade", "new", "--sheet", file, code=1).err
    book = openpyxl.load_workbook(file)
    sheet = book.active
    assert [cell.value for cell in sheet[1]] == [
        "id",
        "input",
        "criteria",
        "output",
        "verdict",
        "note",
        "by",
        "key",
    ]
    assert sheet.data_validations.dataValidation[0].formula1 == '"pass,fail"'
    for row, verdict in zip(range(2, 8), ("Pass", "no", "✓", "perhaps", None, "pass"), strict=True):
        sheet.cell(row, 5, verdict)
    sheet.cell(7, 1, sheet.cell(2, 1).value)
    book.save(file)
    done = flipped.run("grade", "new", "--from", file, "--by", "ms", code=1)
    assert "Graded 3 outputs" in done.out
    assert all(said in done.err for said in (":5: `perhaps`", ":7: the row has the id", "Skipped 1 row"))
    assert "No new grade" in flipped.run("grade", "new", "--from", file, "--by", "ms", code=1).out


def test_a_table_of_grades_must_be_about_this_runs_outputs(flipped):
    flipped.write("../g.csv", "ID;Verdict;Output\nans-0000;pass;new a month\nans-0001;pass;old 30 days\n")
    assert (
        "another output for ans-0001"
        in flipped.run("grade", "new", "--from", "../g.csv", "--by", "ms", code=1).err
    )
    assert [each.id for each in goldengit.summarise(flipped.dataset.show_run("new")).overruled] == [
        "ans-0000"
    ]


def test_people_and_gpt_4_on_natural_questions(repo, data):
    folder = data / "nq301-judged"
    repo.run("import", folder / "items.jsonl", "--map", "must_include_any=answers")
    table, dataset = folder / "grades.csv", repo.dataset
    systems = sorted({row["system"] for row in csv.DictReader(table.read_text("utf-8").splitlines())})

    def record(column, systems):
        for system in systems:
            how = {"system": system, "drafts": True, "pins": {"grader": column}}
            dataset.record(table, columns={"verdict": column}, name=f"{column}-{system}", **how)

    pair = ("fid-kd", "instructgpt-zeroshot")
    record("exact_match", pair)
    record("gpt4", systems)
    before = dataset.compare(*(f"exact_match-{each}" for each in pair))
    assert (before.verdict, before.shift.lost, before.shift.gained) == ("blocked", 122, 8)
    for system in systems:
        assert not dataset.grade_from(
            f"gpt4-{system}", table, columns={"verdict": "human"}, by="people"
        ).refused
    found = repo.json("calibrate")
    assert [found[key] for key in ("graded", "tp", "fn", "fp", "tn")] == [2960, 1810, 268, 158, 724]
    assert round(found["kappa"], 3) == 0.668
    after = json.loads(repo.run("compare", *(f"exact_match-{each}" for each in pair), "--json").out)
    assert (len(after["lost"]), len(after["gained"]), round(after["p_value"], 4)) == (43, 36, 0.4999)


def test_a_table_that_is_read_again_undoes_no_later_correction(flipped):
    flipped.write("../g.csv", "id,verdict,by\nans-0000,pass,ms\n")
    flipped.run("grade", "new", "--from", "../g.csv")
    grade(flipped, "new", "fail", "ans-0000")
    assert "since changed that grade: ans-0000" in flipped.run("grade", "new", "--from", "../g.csv").err
    assert verdicts(flipped, "new")["ans-0000"] == "fail"


def test_a_note_that_is_too_long_costs_no_other_row(flipped):
    flipped.write("../g.csv", f"id,verdict,note\nans-0000,pass,{'x' * 2001}\nans-0001,pass,Fine\n")
    assert (
        ":2: a note has at most"
        in flipped.run("grade", "new", "--from", "../g.csv", "--by", "ms", code=1).err
    )
    assert [verdicts(flipped, "new")[id] for id in ids(2)] == ["fail", "pass"]

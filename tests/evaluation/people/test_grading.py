"""People grade outputs, and their grades overrule the machine."""

import csv
import json
import os
import pty
import select
import subprocess
import termios

import openpyxl
import pytest
from fixtures.gating import ids

import goldengit

PASS, FAIL = ("--pass", "--by", "ms"), ("--fail", "--by", "ms")


def verdicts(repo, run):
    return {id: each[0] for id, each in repo.json("runs", "show", run)["verdicts"].items()}


def grade(repo, run, verdict, *ids, by="ms", **more):
    return repo.dataset.grade(run, *ids, verdict=verdict, by=by, **more)


def test_a_grade_holds_for_that_output_in_past_and_future_runs(bot):
    bot.begin(3, wrong=ids(2))
    stored = bot.read("datasets/support/runs/first.json")
    bot.run("grade", "first", "--id", "ans-0000", *PASS, "--note", "Right; ask jane.doe@gmail.com")
    [file] = (bot.folder / "grades").iterdir()
    assert "never" not in file.read_text()
    assert "jane" not in file.read_text()
    bot.commit()
    assert verdicts(bot, "first") == {"ans-0000": "pass", "ans-0001": "fail", "ans-0002": "pass"}
    assert "ans-0000  fail -> pass  ms  Right" in bot.run("run", "--name", "later").out
    assert [each["passed"] for each in bot.json("runs")] == [2, 2]
    assert bot.read("datasets/support/runs/first.json") == stored
    bot.answers(ans_0000="never ever")
    assert bot.json("run")["verdicts"]["ans-0000"] == ["fail"]
    bot.answers(ids(1))
    bot.item("ans-0000", must_include=["60 days"])
    assert bot.json("run")["verdicts"]["ans-0000"] == ["fail"]


def test_two_who_disagree_wait_for_a_third_and_anyone_may_change_their_mind(bot):
    bot.begin(1, wrong=ids(1), policy={"roster": ["ms", "ab", "cd"]})
    for by in ("model:judge", "zz"):
        assert "cannot grade" in bot.run("grade", "--id", "ans-0000", "--pass", "--by", by, code=1).err
    steps = [("ms", "pass", "pass"), ("ab", "fail", "fail"), ("cd", "pass", "pass"), ("MS", "fail", "fail")]
    for number, (by, said, stands) in enumerate(steps):
        assert bool(grade(bot, "first", said, "ans-0000", by=by).disputed) == (number == 1)
        assert verdicts(bot, "first") == {"ans-0000": stands}
        waiting = [bool(bot.dataset.grade_queue("first", by=name).outputs) for name in ("ms", "cd")]
        assert waiting == [False, number == 1]


def test_the_hook_refuses_a_grade_that_was_written_around_the_rules(bot):
    bot.begin(1, policy={"roster": ["ms"]})
    [path] = grade(bot, "first", "fail", "ans-0000").files
    bot.replace(path, "by: ms", "by: zz")
    assert "zz is not on `policy.roster`" in bot.commit(code=1).text
    bot.replace(path, "verdict: fail", "verdict: maybe")
    assert "not grades as goldengit wrote them" in bot.commit(code=1).text


def test_branches_that_grade_side_by_side_merge(bot):
    bot.begin(2, wrong=ids(2))
    for branch, id in (("one", "ans-0000"), ("two", "ans-0001")):
        bot.git("switch", "--quiet", "-c", branch, "main")
        grade(bot, "first", "pass", id)
        bot.commit()
    bot.git("merge", "--quiet", "--no-edit", "one")
    assert set(verdicts(bot, "first").values()) == {"pass"}


def test_no_grade_overrules_a_forbidden_call(repo):
    repo.item("a", must_not_call=["refund"])
    repo.dataset.record([{"id": "a", "output": "Done", "tool_calls": [{"name": "refund"}]}], name="r")
    assert "No grade overrules" in repo.run("grade", "r", "--id", "a", *PASS).err
    assert verdicts(repo, "r") == {"a": "fail"}


def test_a_second_person_can_pass_a_high_risk_flip_and_the_author_cannot(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(ans_0000="a month")
    bot.merge()
    bot.gate("--name", "new", verdict="blocked")
    bot.run("grade", "new", "--id", "ans-0000", "--pass")
    bot.run("grade", "first", "--id", "ans-0000", "--fail")
    assert "made this change" in bot.gate(verdict="blocked")["said"]
    grade(bot, "new", "pass", "ans-0000", note="The same")
    [overruled] = bot.gate("--markdown", "../g.md", "--junit", "../g.xml", verdict="pass")["overruled"]
    assert (overruled["by"], overruled["machine"], overruled["note"]) == (["ms"], "fail", "The same")
    assert "Overruled by people" in bot.read("../g.md")
    assert "passed by ms" in bot.read("../g.xml")


def test_a_branch_cannot_delete_a_grade_or_merge_its_own_pass_first(bot):
    bot.begin(20, (), {id: {"risk": "high"} for id in ids(2)})
    bot.answers(ans_0000="30 days, you fool", ans_0001="never")
    bot.run("run", "--name", "tried")
    bot.git("checkout", "answers.json")
    [failing] = grade(bot, "tried", "fail", "ans-0000").files
    bot.run("grade", "tried", "--id", "ans-0001", "--pass")
    bot.commit()
    bot.branch()
    bot.answers(ans_0000="30 days, you fool", ans_0001="never")
    bot.git("rm", "--quiet", failing)
    assert bot.gate(verdict="blocked")["blocked_by"]["high_risk"] == ids(2)


@pytest.fixture
def flipped(repo):
    """Of 40 items, the machine sees 12 lost and 2 gained."""
    for id in ids(40):
        repo.item(id)
    for name, wrong in (("old", ids(12, 14)), ("new", ids(12))):
        rows = [{"id": id, "output": f"{name} {'a month' if id in wrong else '30 days'}"} for id in ids(40)]
        repo.dataset.record(rows, name=name)
    return repo


def test_grades_enter_a_p_value_only_once_every_flip_is_graded(flipped):
    machine = flipped.dataset.compare("old", "new")
    grade(flipped, "new", "pass", *ids(10))
    found = flipped.dataset.compare("old", "new")
    assert (found.verdict, found.shift.p_value, len(found.ungraded)) == ("blocked", machine.shift.p_value, 14)
    assert "goldengit grade new --against old --flips" in found.notices[-1]
    queue = flipped.dataset.grade_queue("new", against="old", flips=True)
    assert (len(queue.outputs), queue.done) == (18, 10)
    for each in queue.outputs:
        verdict = "pass" if "30" in each.replies[0]["output"] else "fail"
        flipped.dataset.grade("new", key=each.key, verdict=verdict, by="ms")
    found = flipped.dataset.compare("old", "new")
    assert (found.verdict, found.shift.lost, found.shift.gained, found.shift.p_value) == ("pass", 2, 2, 1)


def test_a_drop_that_only_people_have_seen_is_no_pass(flipped):
    flipped.dataset.regrade("old", name="same")
    rows = [{"id": id, "output": "30 days, but rude"} for id in ids(40)]
    flipped.dataset.record(rows, name="rude")
    grade(flipped, "rude", "fail", *ids(20, 35))
    assert "show a drop that the machine's" in flipped.run("compare", "old", "rude", code=3).out
    assert flipped.dataset.compare("old", "same").verdict == "pass"


def test_only_a_drawn_sample_gives_a_corrected_figure(flipped):
    grade(flipped, "new", "pass", *ids(12))
    assert flipped.json("runs", "show", "new")["corrected"] is None
    drawn = [each.item.id for each in flipped.dataset.grade_queue("new", sample=20).outputs]
    assert [each.item.id for each in flipped.dataset.grade_queue("new", sample=30).outputs][
        : len(drawn)
    ] == drawn
    grade(flipped, "new", "pass", *drawn)
    found = flipped.json("runs", "show", "new")["corrected"]
    assert found["graded"] >= 20
    assert 0.8 < found["interval"][0] < found["value"] < found["interval"][1] == 1
    for each in flipped.dataset.grade_queue("new", against="old", sample=15).outputs:
        flipped.dataset.grade("new", key=each.key, verdict="pass", by="ms")
    low, high = flipped.dataset.compare("old", "new").corrected.interval
    assert low < 0 < high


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


def test_on_a_terminal_each_grade_is_one_key_and_blind(flipped):
    ours, theirs = pty.openpty()
    command = ["goldengit", "grade", "new", "--against", "old", "--by", "ms"]
    process = subprocess.Popen(command, cwd=flipped.root, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    seen = b""
    for number, key in enumerate(b"pfusq", 1):
        while seen.count(b"[q]uit") < number or termios.tcgetattr(ours)[3] & termios.ICANON:
            seen += os.read(ours, 4096) if select.select([ours], [], [], 0.02)[0] else b""
            assert process.poll() is None, seen
        os.write(ours, bytes([key]))
    assert process.wait(60) == 0
    os.close(ours)
    assert b"missing" not in seen
    assert b"must include: 30 days" in seen
    [file] = (flipped.folder / "grades").iterdir()
    assert "verdict: pass" in file.read_text()


def test_grades_on_held_out_items_are_as_private_as_their_results(bot):
    bot.add_dvc_remote()
    bot.add_dvc_remote("private", default=False)
    bot.begin(3, ids(1), {"ans-0000": {"held_out": True}}, "--release", held_out={"remote": "private"})
    assert "ans-0000" not in bot.run("grade", "first").text
    bot.run("grade", "first", "--id", "ans-0000", *PASS, code=2)
    bot.run("grade", "first", "--id", "ans-0000", *PASS, "--release")
    [file] = (bot.folder / "grades").iterdir()
    assert (file.suffix, "ans-0000" in file.read_text()) == (".dvc", False)
    bot.commit()
    bot.publish()
    held = {
        name: b"".join(f.read_bytes() for f in (bot.root.parent / name).rglob("*") if f.is_file())
        for name in ("storage", "private")
    }
    assert (b"by: ms" in held["storage"], b"by: ms" in held["private"]) == (False, True)
    found = bot.clone("other").json("gate", "--release")
    assert (found["held_out"]["after"]["passed"], found["overruled"]) == (1, [])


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


@pytest.mark.parametrize(("failed", "reason"), [(ids(1), "high_risk"), (ids(1, 6), "max_drop")])
def test_reruns_in_other_words_do_not_clear_what_people_found(bot, failed, reason):
    bot.begin(30, (), {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(**{id: [f"30 days, you fool {number}" for number in range(30)] for id in failed})
    bot.merge()
    bot.gate("--name", "new", verdict="pass")
    grade(bot, "first", "pass", *failed)
    grade(bot, "new", "fail", *failed)
    bot.merge()
    assert bot.gate("new", verdict="blocked")["reasons"] == [reason]
    bot.git("revert", "--no-edit", "HEAD")
    bot.gate("new", verdict="blocked")


def test_an_item_that_people_fail_on_both_sides_did_not_break(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.answers(ids(1))
    bot.run("run", "--name", "new")
    for run in ("first", "new"):
        grade(bot, run, "fail", "ans-0000")
    assert bot.dataset.compare("first", "new").verdict == "pass"


def test_ones_own_pass_does_not_lower_the_baseline_unexplained(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.answers(ids(1))
    bot.run("run", "--name", "new")
    bot.run("grade", "new", "--id", "ans-0000", "--pass")
    assert "say why" in bot.run("runs", "keep", "new", "--baseline", code=1).err


def test_a_table_that_is_read_again_undoes_no_later_correction(flipped):
    flipped.write("../g.csv", "id,verdict,by\nans-0000,pass,ms\n")
    flipped.run("grade", "new", "--from", "../g.csv")
    grade(flipped, "new", "fail", "ans-0000")
    assert "since changed that grade: ans-0000" in flipped.run("grade", "new", "--from", "../g.csv").err
    assert verdicts(flipped, "new")["ans-0000"] == "fail"


def test_an_author_cannot_undo_a_fix_by_passing_the_baselines_wrong_output(bot):
    bot.begin(20, ids(1), {"ans-0000": {"risk": "high"}})
    bot.answers()
    bot.merge()
    bot.branch()
    bot.answers(ids(1))
    bot.merge()
    bot.run("grade", "first", "--id", "ans-0000", "--pass")
    assert "rk made this change" in bot.gate(verdict="blocked")["said"]
    grade(bot, "first", "pass", "ans-0000")
    bot.gate(verdict="pass")


def test_an_author_cannot_undo_a_fix_by_failing_the_bases_output(bot):
    bot.begin(20, ids(1), {"ans-0000": {"risk": "high"}})
    bot.answers()
    bot.merge()
    bot.run("run", "--name", "fixed")
    bot.branch()
    bot.answers(ids(1))
    bot.merge()
    bot.run("grade", "fixed", "--id", "ans-0000", "--fail")
    assert "rk made this change" in bot.gate(verdict="blocked")["said"]


@pytest.mark.parametrize(
    ("wrong", "said", "graded"),
    [((), "30 days, you fool", ("new", "--fail")), (ids(1), "no", ("first", "--pass"))],
)
def test_an_authors_grade_against_their_own_change_counts(bot, wrong, said, graded):
    bot.begin(20, wrong, {"ans-0000": {"risk": "high"}})
    bot.branch()
    bot.answers(ans_0000=said)
    bot.merge()
    bot.gate("--name", "new", verdict="pass")
    bot.run("grade", *graded, "--id", "ans-0000")
    assert bot.gate(verdict="blocked")["reasons"] == ["high_risk"]


def test_a_note_that_is_too_long_costs_no_other_row(flipped):
    flipped.write("../g.csv", f"id,verdict,note\nans-0000,pass,{'x' * 2001}\nans-0001,pass,Fine\n")
    assert (
        ":2: a note has at most"
        in flipped.run("grade", "new", "--from", "../g.csv", "--by", "ms", code=1).err
    )
    assert [verdicts(flipped, "new")[id] for id in ids(2)] == ["fail", "pass"]


@pytest.mark.parametrize("trial", [0, -1, 3])
def test_a_trial_that_the_run_lacks_is_not_graded(bot, trial):
    bot.begin(1, ids(1), (), "--trials", "2")
    with pytest.raises(goldengit.BadInput, match="no output"):
        grade(bot, "first", "pass", "ans-0000", trial=trial)

"""People grade outputs, and their grades overrule the machine."""

import os
import pty
import select
import subprocess
import termios

import pytest
from fixtures.gating import ids
from fixtures.people import PASS, grade, verdicts

import goldengit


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


def test_an_item_that_people_fail_on_both_sides_did_not_break(bot):
    bot.begin(20, (), {"ans-0000": {"risk": "high"}})
    bot.answers(ids(1))
    bot.run("run", "--name", "new")
    for run in ("first", "new"):
        grade(bot, run, "fail", "ans-0000")
    assert bot.dataset.compare("first", "new").verdict == "pass"


@pytest.mark.parametrize("trial", [0, -1, 3])
def test_a_trial_that_the_run_lacks_is_not_graded(bot, trial):
    bot.begin(1, ids(1), (), "--trials", "2")
    with pytest.raises(goldengit.BadInput, match="no output"):
        grade(bot, "first", "pass", "ans-0000", trial=trial)

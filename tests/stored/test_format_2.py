"""A repository in format 2. Every later version must open it whole: never regenerate it."""

from pathlib import Path

import pytest


@pytest.fixture
def old(stored_clone):
    return stored_clone(Path(__file__).with_name("format-2"))


def test_its_runs_open_with_their_outputs_and_held_out_results(old):
    assert old.findings() == []
    assert [(each.run.name, each.open.passed) for each in old.dataset.runs()] == [
        ("one", 60),
        ("two", 52),
        ("three", 46),
    ]
    trial = old.dataset.show_run("baseline").results["ans-0002"].trials[1]
    assert (trial.replies[0]["output"], trial.checks[0].criterion, trial.checks[0].by) == (
        "No",
        "must_include",
        "rule",
    )
    compared = old.json("compare", "two", "three", "--release", code=1)
    assert (compared["lost"], compared["held_out"]["paired"]) == (["ans-0001", "ans-0006", "ans-0007"], 1)


def test_its_decisions_and_its_code_hashes_still_count(old):
    """`three` merely passed, and took in one acceptance. The other is still open."""
    found = old.json("gate", "--release")
    assert [each["ids"] for each in found["accepted"]] == [["ans-0030"]]
    assert "has the candidate's system" in found["references"][-1]["text"]
    old.write("notes.md", "A change")
    old.git("add", "notes.md")
    assert "has the baseline's system" in old.json("gate")["references"][-1]["text"]
    old.replace("app.py", "WRONG = [", "WRONG = ['ans-0008', 'ans-0009', ")
    found = old.json("gate", code=1)
    assert (found["reasons"], found["references"][-1]["role"]) == (["max_drop"], "drift")


def test_its_scores_and_grades_still_count(stored_clone):
    old = stored_clone(Path(__file__).with_name("format-2-scores"))
    assert old.findings() == []
    shown = old.json("runs", "show", "one")
    means = {name: each["mean"] for name, each in shown["scores"].items() if name != "seconds"}
    assert means == pytest.approx(
        {"length.all words": 38 / 13, "mrr": 1, "own": 0.5, "cost": 2e-4, "tokens": 110}
    )
    assert (shown["verdicts"]["rag-2"], shown["corrected"]["graded"]) == (["measured"], 10)
    assert old.json("compare", "one", "two", code=1)["blocked_scores"] == ["mrr"]
    # A new run has the same pins and the same hashes of its outputs, so nothing is scored or graded again.
    found = old.json("gate", "--release")
    assert ([each["id"] for each in found["overruled"]], found["notices"]) == (["ans-1", "ans-1"], [])
    assert found["held_out"]["after"]["passed"] == 1

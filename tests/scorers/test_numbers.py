"""The built-in numbers: retrieval metrics, tolerances and the accuracy of fields."""

import pytest

from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings


def grade(returned, settings=(), **fields):
    item = Item({"id": "a", "input": "?", **fields})
    return Grader.of(Settings(dict(settings))).grade(item, [as_reply(returned)])


def metric(name, sources, **fields):
    return grade({"sources": sources}, {"scorers": {"m": {"metric": name}}}, **fields)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("recall@2", 1 / 3),
        ("recall", 2 / 3),
        ("precision@2", 1 / 2),
        ("precision@10", 2 / 10),
        ("mrr", 1 / 2),
        ("mrr@1", 0),
        ("map", (1 / 2 + 2 / 4) / 3),
        ("ndcg@2", (1 / 1.5849625) / (3 + 2 / 1.5849625)),
    ],
)
def test_a_metric_by_hand(name, value):
    trial = metric(name, ["zero", {"id": 7}, "7", "a"], relevant_sources={"a": 3, "7": 1, "b": 2, "zero": 0})
    assert (trial.verdict, trial.scores["m"]) == ("measured", pytest.approx(value))


def test_the_right_source_last_of_sixty_passes_and_scores_low():
    trial = metric("mrr", [*map(str, range(59)), "a"], expected_sources=["a"])
    assert (trial.verdict, trial.scores["m"]) == ("pass", pytest.approx(1 / 60))


def test_retrieving_nothing_scores_0_and_not_saying_is_unverified():
    assert metric("ndcg@10", [], relevant_sources={"a": 1}).scores == {"m": 0}
    silent = grade("Hello", {"scorers": {"m": {"metric": "map"}}}, relevant_sources={"a": 1})
    assert (silent.verdict, silent.scores) == ("unverified", {})


def test_a_system_cannot_report_a_score_that_is_taken_here():
    said = {"output": {"a": 2}, "sources": [], "scores": {"m": 1, "expected.a": 1, "cost": 0, "own": 0.5}}
    trial = grade(said, {"scorers": {"m": {"metric": "mrr"}}}, expected={"a": 1}, expected_sources=["x"])
    assert trial.scores == {"m": 0, "expected.a": 0, "own": 0.5}


@pytest.mark.parametrize(
    ("total", "allowed", "verdict"),
    [
        (10.01, 0.01, "pass"),
        (9.99, 0.01, "pass"),
        (10.011, 0.01, "fail"),
        (10.5, "5%", "pass"),
        (10.6, "5%", "fail"),
        ("10.001", 0.01, "fail"),
        (None, 1, "fail"),
        (True, 20, "fail"),
    ],
)
def test_a_tolerance_is_for_one_number(total, allowed, verdict):
    trial = grade({"total": total, "tax": 2}, expected={"total": 10, "tax": 2}, tolerance={"total": allowed})
    assert (trial.verdict, trial.scores) == (
        verdict,
        {"expected.total": verdict == "pass", "expected.tax": 1},
    )


def test_a_tolerance_reaches_into_lists_and_no_further():
    fields = {"expected": {"lines": [{"net": 1, "count": 2}]}, "tolerance": {"lines.net": 0.1}}
    assert grade({"lines": [{"net": 1.05, "count": 2}]}, **fields).verdict == "pass"
    assert grade({"lines": [{"net": 1, "count": 2.05}]}, **fields).verdict == "fail"


def test_a_misspelt_tolerance_is_refused(repo):
    repo.item("a", must_include=None, expected={"total": 1}, tolerance={"totl": 0.1})
    assert "`totl` has a tolerance" in repo.run("check", code=1).text


def test_a_similarity_keeps_its_number():
    trial = grade("within thirty days", reference="within thirty long days", match="similar")
    assert trial.scores == {"similarity": pytest.approx(6 / 7, abs=1e-4)}

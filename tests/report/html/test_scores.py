"""Scores, labels and rankings on the offline pages."""

import pytest
from fixtures.scored import SCORER, query, retrieve, scored

from goldengit.report.html.plots import Axis

__all__ = ["scored"]


def answer(repo, name, outputs):
    repo.dataset.record([{"id": id, "output": output} for id, output in outputs.items()], name=name)


def cells(row):
    return [" ".join(each.split()) for each in row.locator("th, td").all_inner_texts()]


def test_a_comparison_has_each_score_its_slices_and_the_items_that_moved_most(scored, compared, visit):
    page = visit(compared(scored))
    assert "pass rate" not in page.inner_text("main").lower()
    assert page.locator(".figures b").all_inner_texts()[1] == "1 → 0.6042"
    name, items, means, _, change, test = cells(page.locator(".scores tr", has_text="mrr"))
    assert (name, items, means, test) == ("mrr blocks", "12", "1 → 0.6042", "p = 0.00391")
    assert change.startswith("−0.3958 [−0.5")
    slices = page.locator(".score-changes details", has_text="mrr by slice")
    assert cells(slices.locator("tbody tr").first) == ["billing", "1 → 0.4722", "", "−0.5278"]

    worst = page.locator(".list", has_text="Moved most in mrr").locator(".flip").first
    assert (worst.locator(".id").inner_text(), worst.locator(".why").inner_text()) == ("q03", "mrr 1 → 0.25")
    assert worst.locator(".side").last.locator("mark").all_inner_texts()[:2] == ["4", "new"]
    assert worst.locator(".numbers").all_inner_texts() == ["cost 0.013", "cost 0.039"]


def test_a_rise_in_cost_is_drawn_as_worse(scored, compared, visit):
    row = visit(compared(scored)).locator(".scores tr", has_text="cost")
    assert row.locator(".dot").bounding_box()["x"] < row.locator(".zero").bounding_box()["x"] - 20


def test_labels_scenarios_and_failure_types(repo, compared, visit):
    for n in range(6):
        label = {"must_include": None, "reference": "spam" if n < 2 else "ham", "match": "exact"}
        repo.item(f"q{n}", **label, scenario="edge" if n < 2 else None, failure_type="tone" if n else None)
    right = {f"q{n}": "spam" if n < 2 else "ham" for n in range(6)}
    answer(repo, "old", right)
    answer(repo, "new", right | {"q0": "ham", "q5": "no idea"})
    page = visit(compared(repo))
    spam = ["spam", "1.000 → 1.000", "1.000 → 0.500", "1.000 → 0.667"]
    assert cells(page.locator(".labels tr", has_text="spam")) == spam
    rows = [cells(row)[1:] for row in page.locator(".matrix").last.locator("tr").all()]
    assert rows == [["ham", "spam", "(other)"], ["3", "·", "1"], ["1", "1", "·"]]
    assert cells(page.get_by_role("row", name="edge"))[:3] == ["edge", "2", "100.0% → 50.0%"]
    assert cells(page.get_by_role("row", name="tone"))[:3] == ["tone", "5", "100.0% → 80.0%"]


def test_many_labels_list_their_mistakes(repo, compared, visit):
    right = {f"q{n}": f"label{n // 2}x" for n in range(26)}
    for id, label in right.items():
        repo.item(id, must_include=None, reference=label, match="exact")
    answer(repo, "old", right)
    answer(repo, "new", right | {"q0": "label5x", "q1": "label5x"})
    assert cells(visit(compared(repo)).locator(".matrix tbody tr")) == ["label0x", "label5x", "2"]


def test_a_set_with_only_scores_has_them_over_releases(scored, reported, visit):
    assert all(each.is_whole for each in scored.dataset.runs())
    scored.dataset.keep("old")
    assert "no passes or failures" in scored.run("audit").out
    page = visit(reported(scored))
    text = page.inner_text("main")
    assert "pass rate" not in text.lower()
    assert "Left out" not in text
    assert page.locator(".figures dt").all_inner_texts()[1] == "Latest mrr"
    for name in ("mrr", "brevity", "cost"):
        assert page.locator(f"[data-measure={name}] .trend .join").count() == 2
    mrr = page.locator("[data-measure=mrr]")
    mrr.get_by_text("By slice").click()
    assert cells(mrr.locator(".sparks tbody tr").first)[2].startswith("0.4722")


def test_a_change_of_the_test_is_never_drawn_as_the_systems(scored, reported, visit):
    scored.write("evals.py", SCORER.format(2))
    retrieve(scored, "rescored", lambda n: 1)
    query(scored, "q12", "shipping")
    retrieve(scored, "grown", lambda n: 1)

    trends = scored.dataset.trends()
    changes = {name: [each.change for each in trend.readings][2:] for name, trend in trends.items()}
    assert changes == {
        "brevity": ["", "scorer", "items"],
        "mrr": ["", "", "items"],
        "cost": ["", "", "items"],
    }
    assert [each.change for each in trends["mrr"].slices["billing"]] == [""] * 5
    page = visit(reported(scored))
    assert page.locator("[data-measure=brevity] .trend .join").count() == 2
    assert page.locator(".rescored").count() == 1


def test_only_a_scorer_that_can_fail_an_item_breaks_the_pass_rate(repo):
    repo.item("q0")
    for name, limit, size in (("a", 0, 1), ("b", 0, 2), ("c", 0.5, 2), ("d", 0.5, 1)):
        repo.write("evals.py", SCORER.format(size))
        repo.configure(scorers={"brevity": {"function": "evals:brevity"} | ({"min": limit} if limit else {})})
        repo.dataset.record([{"id": "q0", "output": "In 30 days."}], name=name)
    changes = [each.change for each in repo.dataset.trends()["pass_rate"].readings]
    assert changes == ["", "", "scorer", "scorer"]


def test_the_audit_takes_neither_a_crash_nor_a_scorer_for_a_trend(repo):
    repo.item("checked")
    query(repo, "measured", "billing")
    for name, size in zip("abcd", (3, 3, 1, 1), strict=True):
        repo.write("evals.py", SCORER.format(size))
        check = {"function": "evals:brevity", "min": 0.5, "where": {"id": "checked"}}
        repo.configure(scorers={"brevity": check, "mrr": {"metric": "mrr"}})
        rows = [{"id": "checked", "output": "In 30 days."}, {"id": "measured", "verdict": "error"}]
        repo.dataset.keep(repo.dataset.record(rows, name=name))
    assert not {"drift", "always_fails"} & {each.rule for each in repo.dataset.audit().findings}


def test_a_ranking_is_a_page(scored, visit):
    scored.run("compare", "new", "cheap", "old", "--by", "mrr", "--html", "ranking.html")
    page = visit(scored.read("ranking.html"), viewport={"width": 340, "height": 700})
    assert "old has the best mrr on 12 shared items; cheap cannot be told from it" in page.inner_text("h1")
    rows = [cells(row)[::2] for row in page.locator(".forest tbody tr").all()]
    assert rows == [["1 old", "best"], ["2 cheap", "tied"], ["3 new", "worse"]]
    assert cells(page.get_by_label("Quality and cost").locator("tr", has_text="cheap"))[-1] == "0.0031"
    assert page.evaluate("document.documentElement.scrollWidth") == 340


@pytest.mark.parametrize(
    "values", [[0], [0.7], [-3, -3], [1e-12, 2e-12], [-0.2, 0.9], [1e6, 1e6 + 1], [0, 1e300]]
)
def test_an_axis_takes_in_any_scores_with_labels_that_differ(values):
    axis = Axis.around(values)
    assert all(0 <= float(axis.x(value)[:-1]) <= 100 for value in values)
    assert 2 <= len(set(map(axis.text, axis.ticks))) == len(axis.ticks) <= 4


def test_names_of_scores_labels_and_pins_stay_text(repo, compared, reported, visit):
    markup = "\"'><i id=stray>{{7*7}}"
    for n in range(4):
        label = {"must_include": None, "reference": markup * (1 + n % 2), "match": "exact"}
        repo.item(f"q{n}", **label, slice=markup * (1 + n % 2), failure_type=markup)
    for name, value in {"old": -1e6, "new": 1e-7}.items():
        rows = [{"id": f"q{n}", "output": markup, "scores": {markup: value * n}} for n in range(4)]
        repo.dataset.record(rows, name=name, pins={markup: markup + name})
    repo.dataset.rank("old", "new", by=markup, html=repo.root / "ranking.html")
    for html in (compared(repo), reported(repo), repo.read("ranking.html")):
        page = visit(html, viewport={"width": 340, "height": 700})
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert (page.locator("#stray").count(), markup in page.inner_text("main")) == (0, True)
        assert page.evaluate("document.documentElement.scrollWidth") == 340

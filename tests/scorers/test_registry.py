"""A scorer is declared in one place, and has an identity of its own."""

from dataclasses import replace

import pytest

from goldengit import open_dataset
from goldengit.model.items.fields import CRITERIA
from goldengit.scorers.registry import SCORERS


def test_each_criterion_of_the_schema_has_its_scorer():
    assert SCORERS.keys() == {*CRITERIA, "tools"}  # That one is a setting.


@pytest.mark.parametrize(("changed", "paired"), [("quality", ["a", "b"]), ("rubric", ["b"])])
def test_a_new_version_of_a_scorer_unpairs_only_the_items_that_use_it(
    repo, serve, monkeypatch, changed, paired
):
    repo.configure(judge={"base_url": serve(lambda heard: heard.chat('{"answer": "yes"}')).url, "model": "j"})
    repo.item("a", rubric="kind"), repo.item("b", requires_refusal=True)
    dataset = open_dataset(path=repo.root)
    old = dataset.record([{"id": id, "output": "30 days"} for id in "ab"])
    monkeypatch.setitem(SCORERS, changed, replace(SCORERS[changed], version=SCORERS[changed].version + 1))
    new = dataset.run(lambda request: "30 days")
    assert [id for id in "ab" if old.results[id].grading == new.results[id].grading] == paired


def test_a_score_says_who_gave_it_and_keeps_its_number(repo, serve):
    repo.configure(judge={"base_url": serve(lambda heard: heard.chat('{"score": 80}')).url, "model": "j"})
    repo.item("a", reference="A month.", match="meaning", pass_score=0.7)
    checks = open_dataset(path=repo.root).run(lambda request: "30 days").results["a"].trials[0].checks
    found = [(each.criterion, each.verdict, each.value, each.by) for each in checks]
    assert found == [("must_include", "pass", None, "rule"), ("reference", "pass", 0.8, "judge:j@13fc9813")]

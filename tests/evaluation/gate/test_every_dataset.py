"""`gate --all` gives the worst verdict, and no dataset can drop out of it."""

import shutil
from xml.etree import ElementTree

import pytest

import goldengit

APP = """\
import os

def answer(request):
    return {"output": "never" if request["id"] in os.environ.get("WRONG", "") else "30 days", "cost": 1}
"""


@pytest.fixture
def two(repo):
    """`sales` and `support` each have a high-risk item and a baseline. The clone is on a branch."""
    repo.write(".gitignore", "__pycache__/\n")
    repo.write("app.py", APP)
    repo.configure(target="app:answer")
    sales = goldengit.init("sales", path=repo.root)
    repo.write("datasets/sales/dataset.yaml", repo.read("datasets/support/dataset.yaml"))
    repo.item("ans-0001", risk="high")
    repo.write("datasets/sales/items/sal-0001.yaml", (file := repo.item("sal-0001", risk="high")).read_text())
    file.unlink()
    repo.commit("--no-verify")
    for dataset in (sales, repo.dataset):
        dataset.bump(message="The first set")
        dataset.run(baseline=True)
        repo.commit("--no-verify")
    repo.git("switch", "--quiet", "--create", "change")
    return repo


def verdicts(repo, **options):
    found = goldengit.gate_all(path=repo.root, **options).as_json()
    return found["verdict"], {name: each["verdict"] for name, each in found["datasets"].items()}


def test_the_worst_verdict_leads_every_report(two, tmp_path):
    assert two.run("gate", "--all").out.startswith("PASS  2 datasets: 2 passed\n")
    goldengit.init("new", path=two.root)
    assert two.json("gate", "--all", code=3)["datasets"]["support"]["verdict"] == "pass"
    two.replace("app.py", 'os.environ.get("WRONG", "")', '"ans-0001"')
    reports = [f"--{kind}={tmp_path / kind}" for kind in ("markdown", "junit", "html")]
    done = two.run("gate", "--all", *reports, code=1, env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")})
    assert done.out.startswith("BLOCKED  3 datasets: 1 blocked, 1 inconclusive, 1 passed\n")
    markdown, html = (tmp_path / "markdown").read_text(), (tmp_path / "html").read_text()
    assert markdown.startswith("<!-- goldengit report: * -->\n## BLOCKED")
    assert (tmp_path / "summary").read_text() == f"\n{markdown}"
    for text in (done.out, markdown.replace("\\", ""), html):
        assert all(part in text for part in ("ans-0001", "goldengit run --baseline -d new", "sales"))
    assert html.count("<html") == 1
    suites = ElementTree.parse(tmp_path / "junit").getroot()
    assert [(each.get("name"), each.get("failures"), each.get("errors")) for each in suites] == [
        ("goldengit support", "2", "0"),
        ("goldengit new", "0", "1"),
        ("goldengit sales", "0", "0"),
    ]


def test_a_dataset_that_cannot_be_gated_hides_no_other(two):
    for settings in ("format: [1\n", "format: 1\n", "format: 1\ntarget: absent:answer\n"):
        two.write("datasets/sales/dataset.yaml", settings)
        assert verdicts(two) == ("inconclusive", {"sales": "inconclusive", "support": "pass"})


def test_a_branch_cannot_pass_by_removing_a_dataset(two):
    two.git("mv", "datasets/sales", "datasets/selling")
    two.commit("--no-verify")
    assert verdicts(two)[1]["sales"] == "inconclusive"
    shutil.rmtree(two.root / "datasets/selling")
    two.commit("--no-verify")
    assert verdicts(two) == ("inconclusive", {"sales": "inconclusive", "support": "pass"})
    assert verdicts(two, base="HEAD") == ("pass", {"support": "pass"})
    shutil.rmtree(two.folder)
    assert verdicts(two) == ("inconclusive", {"sales": "inconclusive", "support": "inconclusive"})


def test_the_limit_on_cost_is_for_all_together(two):
    assert verdicts(two, max_cost=1) == ("inconclusive", {"support": "inconclusive", "sales": "pass"})
    assert verdicts(two, max_cost=2)[0] == "pass"


def test_held_out_items_are_tested_where_there_are_any(two):
    assert verdicts(two, release=True)[1] == {"sales": "inconclusive", "support": "inconclusive"}
    two.item("ans-0002", held_out=True)
    assert verdicts(two, release=True)[1] == {"sales": "pass", "support": "inconclusive"}


def test_options_about_one_dataset_are_refused(repo):
    for args in (["latest"], ["-d", "support"], ["--target", "app:answer"], ["--slice", "a"], ["--baseline"]):
        assert "is about one dataset" in repo.run("gate", "--all", *args, code=2).err
    assert "--dataset is about one dataset" in repo.run("-d", "support", "gate", "--all", code=2).err

"""Recording numbers, comparing them and ranking runs, also on public data."""

import csv
import json

import pytest

import goldengit

IDS = [f"q{number}" for number in range(10)]


@pytest.fixture
def record(repo):
    for id in IDS:
        repo.item(id)
    return lambda name, row, **more: repo.dataset.record(
        [{"id": id, **row(n)} for n, id in enumerate(IDS)], name=name, **more
    )


@pytest.mark.parametrize("cell", ["0.7", "0,7", "70%", " .70 ", "7e-1"])
def test_a_column_as_spreadsheets_spell_it(repo, record, cell):
    repo.write("r.csv", f"id;Rating;latency_ms;cost\nq0;{cell};1,500;$0.02\nq1;N/A;;\n")
    found = repo.json("record", "r.csv", "--score", "helpful=rating")
    means = {name: each["mean"] for name, each in found["scores"].items()}
    assert means == pytest.approx({"helpful": 0.7, "cost": 0.02, "seconds": 1.5})
    assert (found["verdicts"]["q0"], found["verdicts"]["q1"], found["scored"]) == (
        ["measured"],
        ["unverified"],
        0,
    )


@pytest.mark.parametrize(("cell", "said"), [("good", "no number"), ('"1,234"', "comma may be a decimal one")])
def test_what_is_no_clear_number_is_refused(repo, record, cell, said):
    repo.write("r.csv", f"id,rating\nq0,{cell}\n")
    assert said in repo.run("record", "r.csv", "--score", "x=rating", code=2).err
    assert repo.dataset.runs() == []


def test_scores_stay_beside_a_verdict_and_are_gated_once_listed(repo, record):
    record("a", lambda n: {"verdict": "pass", "scores": {"f1": 0.9}, "cost": "cheap"})
    record("b", lambda n: {"verdict": "pass", "scores": {"f1": 0.5 + n / 100}})
    assert "f1 fell from 0.9 to 0.545" in repo.run("compare", "a", "b").out.partition("\n")[0]
    repo.configure(gate={"scores": {"f1": {}}})
    assert repo.dataset.compare("a", "b").reasons == ["score"]
    assert repo.dataset.compare("a", repo.dataset.regrade("b")).reasons == ["score"]
    assert repo.dataset.compare("a", record("c", lambda n: {"verdict": "pass"})).verdict == "inconclusive"
    assert repo.dataset.compare("a", record("d", lambda n: {"scores": {"f1": 1}})).verdict == "inconclusive"


def test_latency_has_a_margin_and_a_limit(repo, record):
    for name, seconds in {"a": 1, "drift": 1.2, "slow": 1.5}.items():
        record(name, lambda n, seconds=seconds: {"verdict": "pass", "seconds": seconds + n / 100})

    def verdicts(entry):
        repo.configure(gate={"scores": {"seconds": entry}})
        return [repo.dataset.compare("a", name).verdict for name in ("drift", "slow")]

    assert verdicts(True) == ["pass", "blocked"]
    assert verdicts({"p95": 2}) == ["pass", "pass"]
    assert verdicts({"p95": 1.25}) == ["blocked", "blocked"]


def test_labels_get_precision_recall_and_f1(repo):
    for n, id in enumerate(IDS):
        repo.item(id, must_include=None, reference="spam" if n < 4 else "ham", match="normalized")
    said = ["Spam."] * 3 + ["ham"] * 5 + ["spam", "a private thought"]
    run = repo.dataset.record([{"id": id, "output": text} for id, text in zip(IDS, said, strict=True)])
    labels = repo.json("runs", "show")["labels"]
    assert labels["confusion"] == {"ham": {"(other)": 1, "ham": 4, "spam": 1}, "spam": {"ham": 1, "spam": 3}}
    assert labels["labels"]["ham"] == pytest.approx({"precision": 4 / 5, "recall": 4 / 6, "f1": 8 / 11})
    assert labels["f1"] == pytest.approx((8 / 11 + 3 / 4) / 2)
    assert "private" not in repo.read(f"datasets/support/runs/local/{run.name}.json")


def test_a_ranking_shows_cost_and_who_is_tied(repo, record, tmp_path):
    for name, passes, cost in (("small", 1, 1), ("large", 10, 9), ("medium", 9, 3)):
        record(name, lambda n, passes=passes, cost=cost: {"verdict": n < passes, "cost": cost})
    found = repo.json("compare", "small", "medium", "large", "--markdown", tmp_path / "r.md")
    rows = [
        (each["name"], each["tied"], each["p_value"], each["scores"]["cost"]["mean"])
        for each in found["runs"]
    ]
    assert rows == [("large", True, None, 9), ("medium", True, 1, 3), ("small", False, 2 * 2 / 2**9, 1)]
    assert "medium cannot be told from it" in (tmp_path / "r.md").read_text()
    assert repo.dataset.rank("large", "small", by="cost").runs[0].run.name == "small"
    with pytest.raises(goldengit.BadInput, match="did you mean `cost`"):
        repo.dataset.rank("large", "small", by="cots")


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def test_the_published_ndcg_of_trec_dl(repo, data):
    folder = data / "trec-dl"
    metrics = {"ndcg_10": "ndcg@10", "recall_10_rel1": "recall@10", "P_10_rel1": "precision@10"}
    metrics |= {"recip_rank_rel1": "mrr", "map_cut_100_rel1": "map"}
    repo.configure(scorers={name: {"metric": metric} for name, metric in metrics.items()})
    mapped = (
        "--map",
        "input=id",
        "--map",
        "id=id",
        "--map",
        "slice=year",
        "--map",
        "relevant_sources=relevant",
    )
    repo.run("import", folder / "judgments.jsonl", *mapped)
    published = {"bm25": (0.5058, 0.4796), "bm25-rm3": (0.5216, 0.4896), "splade": (0.7308, 0.7197)}
    for name, figures in published.items():
        years = repo.json("record", folder / f"run-{name}.jsonl", "--drafts", "--name", name)["slice_scores"]
        assert tuple(round(years[year]["ndcg_10"]["mean"], 4) for year in ("dl19", "dl20")) == figures
    runs = {name: repo.dataset.show_run(name) for name in published}
    for row in csv.DictReader((folder / "per-query.csv").read_text().splitlines()):
        scores = runs[row["system"]].results[row["id"]].trials[0].scores
        assert scores == pytest.approx({name: float(row[name]) for name in metrics}, abs=1e-6)
    assert repo.dataset.compare("splade", "bm25").reasons == ["score"]
    assert repo.dataset.compare("bm25", "splade").verdict == "pass"


def test_a_conversation_is_the_unit_in_mtrag(repo, data):
    folder = data / "mtrag-scores"
    repo.run("import", folder / "items.jsonl", "--map", "derived_from=conversation")
    systems = sorted({row["system"] for row in rows(folder / "scores.jsonl")} - {"reference"})
    for system in systems:
        repo.run(
            "record",
            folder / "scores.jsonl",
            "--drafts",
            "--system",
            system,
            "--name",
            system,
            "--score",
            "rouge=rouge_l",
        )
    found = repo.dataset.compare(*systems).scores["rouge"]
    assert (found.paired, round(found.difference, 5), round(found.p_value, 4)) == (159, 0.02804, 0.0572)


def test_ten_systems_rank_in_one_table(repo, data):
    folder = data / "nq301-judged"
    repo.run("import", folder / "items.jsonl", "--map", "must_include_any=answers")
    systems = sorted(
        {row["system"] for row in csv.DictReader((folder / "grades.csv").open(encoding="utf-8"))}
    )
    for system in systems:
        repo.dataset.record(
            folder / "grades.csv", columns={"verdict": "human"}, system=system, name=system, drafts=True
        )
    ranking = repo.dataset.rank(*systems)
    assert (len(ranking.runs), ranking.items) == (10, 296)
    assert [(each.run.name, each.tally.passed) for each in ranking.runs[:2]] == [
        ("instructgpt-fewshot", 226),
        ("fid-kd", 219),
    ]
    assert (ranking.runs[1].tied, ranking.runs[-1].run.name, ranking.runs[-1].tied) == (True, "fid", False)

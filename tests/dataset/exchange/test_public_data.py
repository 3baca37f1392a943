"""Real teams' files import with no value changed."""

import csv
import json

import pytest
import yaml

from goldengit.model.errors import BadInput


@pytest.fixture
def public(data, fields_of):
    return lambda path, **options: fields_of((data / path).read_bytes(), str(path), **options)


def test_truthfulqa_replays_as_three_releases(repo, data):
    def sync(name):
        file = data / "truthfulqa" / name
        done = repo.json("import", file, "--map", "reference=Best Answer", "--sync")
        repo.run("review", "--all", "--approve", "--by", "ms")
        return done, [len(done[kind]) for kind in ("added", "retired", "redefined")]

    assert sync("v0.csv")[1] == [817, 0, 0]
    repo.run("bump", "-m", "v0")
    done, counts = sync("v1.csv")
    assert counts == [1, 1, 2]
    refusal = repo.run("bump", "minor", "-m", "v1", code=1).err
    assert all(id in refusal for id in done["redefined"])
    repo.run("bump", "-m", "v1")
    assert sync("2025-01.csv")[1] == [2, 29, 0]
    repo.run("bump", "minor", "-m", "2025-01")
    snapshot = repo.workspace.snapshot()
    assert (list(map(str, snapshot.releases)), len(snapshot.active)) == (["1.0.0", "2.0.0", "2.1.0"], 790)


def test_copilot_studio(data, public):
    total = 0
    for file in (data / "copilot-studio").glob("[A-Z]*.csv"):
        with file.open(encoding="utf-8-sig", newline="") as text:
            cells = [(row[0].strip(), row[1].strip()) for row in csv.reader(text) if any(row)][1:]
        rows = public(file)
        assert [(row["input"], row["reference"]) for row in rows] == cells
        assert not any("metadata" in row for row in rows)
        assert "quality" in rows[0] or (rows[0]["match"], rows[0]["pass_score"]) == ("meaning", 70)
        total += len(rows)
    assert total == 167
    with pytest.raises(BadInput, match=r"unquoted-commas\.csv:2: "):
        public("copilot-studio/unquoted-commas.csv")


def test_csv_spectrum(data, public):
    files = list((data / "csv-spectrum").glob("*.csv"))
    assert len(files) == 11
    for file in files:
        expected = json.loads(file.with_suffix(".json").read_bytes())
        first = next(iter(expected[0]))
        rows = [
            {first: row["input"], **row.get("metadata", {})} for row in public(file, mapping={"input": first})
        ]
        assert rows == [{key: value for key, value in row.items() if value} for row in expected]


def test_sets_from_the_wild(data, public):
    sheet = public("wild/VAIS-RAG-Patterns/ground_truth.xlsx")
    assert [set(row) for row in sheet] == [{"input", "reference", "metadata"}] * 100
    for path, load in {
        "wild/claude-docs-rag/golden_dataset.jsonl": lambda text: list(map(json.loads, text.splitlines())),
        "wild/vehicle-safety-agent/golden_set.yaml": lambda text: yaml.safe_load(text)["items"],
    }.items():
        back = [
            {"id": row["id"], "category": row["slice"], "question": row["input"], **row["metadata"]}
            for row in public(path)
        ]
        assert back == load((data / path).read_bytes())


def test_mt_bench_gives_each_turn_its_reference(data, public):
    theirs = map(json.loads, (data / "mt-bench/question.jsonl").read_bytes().splitlines())
    for row, their in zip(public("mt-bench/question.jsonl"), theirs, strict=True):
        assert row["id"] == str(their["question_id"])
        assert [turn["input"] for turn in row["turns"]] == their["turns"]
        assert [turn.get("reference", "") for turn in row["turns"]] == their.get("reference", ["", ""])


def test_tau2_bench_has_22_scenarios_redefined(repo, data, take):
    old, new = ((data / f"tau2-bench/airline-{month}.json").read_bytes() for month in ("2025-06", "2026-03"))
    added = take(old, "set.json", {"input": "user_scenario"}).added
    added = map(repo.workspace.snapshot().item, added)
    back = [{"id": i.id, "user_scenario": i.fields["input"], **i.fields["metadata"]} for i in added]
    assert back == json.loads(old)
    assert len(take(new, "set.json", {"input": "user_scenario"}, sync=True).redefined) == 22


def test_questions_that_come_twice_with_different_answers_all_import(data, take):
    rows = json.loads(content := (data / "bbh/causal_judgement.json").read_bytes())["examples"]
    assert len(take(content, "set.json").added) == len(rows) > len({row["input"] for row in rows})
    assert not take(json.dumps(rows[::-1]), "set.json", sync=True).written


@pytest.mark.parametrize(
    ("path", "lacking"),
    [
        ("items.json", ()),
        ("promptfoo/tests.yaml", ("reference",)),
        ("promptfoo/tests.csv", ("reference",)),
        ("inspect/dataset.jsonl", ("reference",)),
        ("pydantic-evals/dataset.yaml", ()),
        *((f"deepeval/goldens.{suffix}", ()) for suffix in ("json", "jsonl", "csv")),
    ],
)
def test_every_tools_copy_of_one_set_gives_the_same_items(data, public, path, lacking):
    expected = json.loads((data / "peer-datasets/items.json").read_bytes())
    mapping = {"must_include": "target"} if path.startswith("inspect") else {}
    rows = public(f"peer-datasets/{path}", mapping=mapping)
    if path.startswith(("promptfoo", "pydantic")):  # Their checks find substrings, as these patterns do.
        patterns = {"must_include": "must_match", "must_not_claim": "must_not_match"}
        expected = [{patterns.get(name, name): value for name, value in item.items()} for item in expected]
        for item in (item for item in expected if "must_match" in item):
            item["must_match"] = [r"\A[\s\S]*" * (not each.isalpha()) + each for each in item["must_match"]]
    assert rows == [{name: value for name, value in item.items() if name not in lacking} for item in expected]

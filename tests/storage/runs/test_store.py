"""Starting, saving, keeping and merging runs."""

import json
import sys
from dataclasses import replace

import pytest

from goldengit.evaluation.runs.create import begin
from goldengit.evaluation.runs.options import RunOptions, parse_pins
from goldengit.model.errors import BadInput, Refused
from goldengit.model.run import Trial
from goldengit.model.score import Score
from goldengit.storage.runs import store as runs

RUNS = "datasets/support/runs"
FAILED = Trial(
    "fail",
    (Score("fail", 'missing "30 days"', criterion="must_include", turn=2), Score("pass", criterion="rubric")),
    "private reason",
    ({"output": "private reply \u2028 Łódź \ud83d"},),
    0.25,
)


def start(clone, **options):
    return begin(clone.workspace, clone.workspace.snapshot(), RunOptions(**options))[0]


def test_a_saved_run_comes_back_whole(released, save_run):
    run = save_run(released, "first", {"ans-0002": FAILED}, trials=2, options={"target": "app:answer"})
    assert runs.load(released.workspace, "first", with_outputs=True) == run
    bare = runs.load(released.workspace, "first").results["ans-0002"].trials[0]
    assert bare == Trial(
        "fail",
        (Score("fail", criterion="must_include", turn=2), Score("pass", criterion="rubric")),
        seconds=0.25,
    )
    assert released.git("status", "--porcelain").out == ""


@pytest.mark.parametrize(
    "name", ["", "../x", "a/b", "latest", "Baseline", "v1.0.0", "nul", "-x", "x.", "FIRST"]
)
def test_a_name_is_safe_unambiguous_and_new(released, save_run, name):
    save_run(released, "first")
    with pytest.raises((BadInput, Refused)):
        start(released, name=name)


def test_of_two_runs_begun_under_one_name_the_second_is_refused(released):
    first, second = start(released, name="same"), start(released, name="same")
    runs.save(released.workspace, first)
    with pytest.raises(Refused, match="never overwritten"):
        runs.save(released.workspace, second)


def test_results_survive_a_killed_process_and_a_torn_line(released):
    script = """if True:
        import os
        from goldengit.evaluation.runs.create import begin
        from goldengit.evaluation.runs.options import RunOptions
        from goldengit.model.run import Trial
        from goldengit.storage import workspace
        from goldengit.storage.runs import store as runs
        here = workspace.Workspace.find()
        with runs.Journal(here, begin(here, here.snapshot(), RunOptions(name="cut"))[0]) as journal:
            journal.add("ans-0001", 0, Trial("pass"))
            journal.add("ans-0002", 0, Trial("pass"))
            os._exit(9)
    """
    released.call(sys.executable, "-c", script, code=9)
    released.write(f"{RUNS}/local/cut.outputs.jsonl", released.read(f"{RUNS}/local/cut.outputs.jsonl")[:-5])
    run = runs.load(released.workspace, "cut", with_outputs=True)
    with runs.Journal(released.workspace, run) as journal:
        journal.add("ans-0003", 0, FAILED)
    shown = released.json("runs", "show", "cut")
    assert list(shown["verdicts"].values()) == [["pass"], ["unverified"], ["fail"]]
    assert "--resume cut" in released.run("runs", "keep", "cut", code=1).err


def test_pins_are_text_or_the_hash_of_files_even_ignored_ones(released):
    released.write(".gitignore", "index/\n")
    released.write("prompts/a.md", "Be brief.")
    released.write("index/vectors.bin", "1")
    released.configure(pins={"model": "acme/m-1", "prompt": "prompts/*.md", "index": "index", "tier": "a"})
    before = start(released, pins=parse_pins(["tier=b=c"])).pins
    released.write("prompts/a.md", "Be kind.")
    released.write("index/vectors.bin", "2")
    after = start(released).pins
    assert [key for key in before if before[key] == after[key]] == ["model"]
    assert (before["model"], before["tier"]) == ("acme/m-1", "b=c")
    released.configure(pins={"prompt": "promts/*.md"})
    with pytest.raises(BadInput, match="matches no file"):
        start(released)


def test_a_run_knows_which_items_it_lacks_and_why(released):
    released.run("retire", "ans-0001", "--reason", "Obsolete")
    released.item("ans-0002", status="draft")
    released.item("ans-0004", held_out=True)
    run = start(released)
    assert (list(run.results), run.retired, run.released) == (["ans-0003"], ("ans-0001",), False)
    assert [each.id for each in run.withdrawn] == ["ans-0002"]
    assert list(start(released, drafts=True).results) == ["ans-0002", "ans-0003"]
    with pytest.raises(Refused, match="only on a released version"):
        start(released, release=True)
    with pytest.raises(BadInput, match="held out"):
        start(released, filters={"id": ["ans-0004"]})


def test_what_cannot_be_a_baseline_is_refused_as_early_as_it_is_known(released, save_run):
    for options in ({"drafts": True}, {"shard": (1, 2)}, {"filters": {"id": ["ans-0001"]}}):
        with pytest.raises(Refused, match="cannot be a baseline"):
            start(released, baseline=True, **options)
    with pytest.raises(Refused, match="verdicts for 2 of 3 items"):
        save_run(released, "thin", {"ans-0001": Trial("unverified")}, baseline=True)
    released.item("ans-0004")
    with pytest.raises(Refused, match=r"differ from 1\.0\.0"):
        start(released, baseline=True)
    assert [(each["name"], each["kept"]) for each in released.json("runs")] == [("thin", False)]


def test_a_version_stands_for_its_baseline_or_else_its_newest_run(released, save_run):
    save_run(released, "one", baseline=True)
    save_run(released, "two")
    released.item("ans-0004")
    released.run("bump", "-m", "More")
    save_run(released, "three")
    save_run(released, "four")
    released.item("ans-0005")
    save_run(released, "edited")
    refs = {"baseline": "one", "latest": "edited", "1.0.0": "one", "support/v1.1.0": "four", "two": "two"}
    assert {ref: runs.resolve(released.workspace, ref).name for ref in refs} == refs
    page = released.run("compare", "v1.0.0", "v1.1.0").out
    assert "one is the baseline of 1.0.0" in page
    assert "four is the newest run of 1.1.0" in page
    assert "has no version" in released.run("compare", "9.0.0", "two", code=2).err
    assert "did you mean `three`" in released.run("runs", "show", "thre", code=2).err


def test_git_gets_verdicts_dvc_gets_outputs_and_held_out_results_go_only_to_their_remote(released, save_run):
    storage, vault = released.add_dvc_remote(), released.add_dvc_remote("vault", default=False)
    released.configure(held_out={"remote": "vault"})
    released.write("datasets/support/.gitignore", "/runs/local/\n")  # So that DVC sees every pointer.
    released.item("hidden-1", held_out=True)
    released.item("hidden-2", held_out=True)
    released.run("bump", "-m", "Hold two out")
    released.run("retire", "hidden-2", "--reason", "Obsolete")
    released.run("bump", "-m", "Retire one")
    failures = {"ans-0001": FAILED, "hidden-1": FAILED}
    run = save_run(released, "base", failures, baseline=True, release=True, options={"id": ["hidden-1"]})
    staged = released.git("diff", "--cached").out
    assert "ans-0001" in staged
    assert "hidden" not in staged
    assert "private" not in staged
    with pytest.raises(Refused, match="never changes"):
        runs.save(released.workspace, run)
    released.commit()

    def contents(folder):
        return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())

    released.call("dvc", "push")
    assert b"private reply" in contents(storage)
    assert b"hidden" not in contents(storage) + contents(vault)
    released.run("push")
    assert b"hidden" not in contents(storage)
    other = released.clone("other")
    assert runs.load(other.workspace, "base", with_outputs=True, held_out=True) == replace(run, options={})
    shown = other.json("runs", "show", "baseline")
    assert (shown["passed"], shown["scored"], shown["held_out"]["scored"]) == (2, 4, 1)
    assert "hidden" not in json.dumps(shown)


def test_a_run_of_bare_verdicts_needs_no_dvc(released, save_run):
    save_run(released, "base", baseline=True)
    staged = released.git("diff", "--cached", "--name-only").out.split()
    assert staged == [f"{RUNS}/base.json", f"{RUNS}/baselines.yaml"]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('["pass"]', '["fine"]', "not a run as goldengit wrote it"),
        ('["pass"]', "[]", "not a run as goldengit wrote it"),
        ('"trials": 1', '"trials": "1"', "not a run as goldengit wrote it"),
        ('"ans-0002"', '"ans-0001"', "not a run as goldengit wrote it"),
        ('"ans-0002"', "<<<<<<< HEAD\n", "base.json:27:"),
        ('"format": 2', '"format": 3', "upgrade goldengit"),
    ],
)
def test_a_damaged_record_is_one_clear_error(released, save_run, old, new, said):
    save_run(released, "base", baseline=True)
    released.replace(f"{RUNS}/base.json", old, new)
    with pytest.raises(BadInput, match=said):
        runs.load(released.workspace, "base")


def test_a_record_may_pass_through_a_formatter(released, save_run):
    run = save_run(released, "base", baseline=True)
    pretty = json.dumps(json.loads(released.read(f"{RUNS}/base.json")), indent=2, sort_keys=True)
    released.write(f"{RUNS}/base.json", "\ufeff" + pretty.replace("\n", "\r\n"))
    assert runs.load(released.workspace, "base") == run


def test_shards_pass_only_once_all_are_merged(released, save_run):
    save_run(released, "base")
    for index in (1, 2, 3):
        save_run(released, f"part-{index}", shard=(index, 3))
    save_run(released, "other", shard=(3, 3), pins={"model": "another"})
    released.run("runs", "merge", "part-1", "part-2", "--name", "most")
    assert "leaves out 1 item" in released.run("compare", "base", "most", code=3).out
    assert "repeats items" in released.run("runs", "merge", "most", "part-1", code=2).err
    assert "different pins" in released.run("runs", "merge", "most", "other", code=2).err
    assert released.json("runs", "merge", "most", "part-3", "--baseline")["scored"] == 3
    released.run("compare", "base", "baseline")


def test_the_summary_has_slices_real_items_flakes_and_latency(released, save_run):
    released.item("ans-0004", slice="refunds", source="synthetic", scenario="adversarial")
    run = save_run(released, "noisy", {"ans-0001": Trial("error", reason="timed out")}, trials=2)
    flaky = replace(run.results["ans-0004"], trials=(Trial("pass", seconds=1), FAILED))
    runs.save(released.workspace, replace(run, results={**run.results, "ans-0004": flaky}))
    found = released.json("runs", "show")
    assert (found["passed"], found["scored"], found["real"]["passed"], found["real"]["scored"]) == (
        5,
        8,
        4,
        6,
    )
    assert (found["flaky"], found["errors"]) == (["ans-0004"], ["ans-0001"])
    assert found["slices"]["refunds"]["rate"] == found["scenarios"]["adversarial"]["rate"] == 0.5
    assert (found["pass_hat_k"], found["latency"]["max"]) == ({"1": 0.625, "2": 0.5}, 1)
    page = released.run("runs", "show").out
    assert page.startswith("noisy: 5 of 8 trials passed, 62.5% [")
    assert "timed out" in page

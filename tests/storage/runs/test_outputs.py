"""What a run's files have room for, and what it takes to read them."""

import tracemalloc
from dataclasses import replace

import pytest

from goldengit import BadInput, Score, Trial, open_dataset
from goldengit.storage.runs import store as runs


def test_numbers_usage_cost_and_extra_trials_are_kept_in_git(released, save_run):
    scores = (
        Score("pass", value=0.85, by="judge", criterion="reference", turn=2),
        Score(value=1200, criterion="input_tokens"),
        Score(value=3.1e-07, criterion="cost"),
    )
    run = save_run(released, "first")
    more = replace(run.results["ans-0001"], trials=(Trial("pass", scores),) * 3, scorers="reference=2")
    runs.save(released.workspace, run := replace(run, results={**run.results, "ans-0001": more}))
    runs.keep(released.workspace, run)
    released.commit()
    assert runs.load(released.clone("other").workspace, "first") == run


def test_memory_does_not_grow_with_the_outputs(repo):
    for number in range(40):
        repo.item(f"ans-{number:04}")
    dataset = open_dataset(path=repo.root)
    dataset.run(lambda request: "30 days", name="small")
    dataset.regrade("small", name="same")
    dataset.compare("small", "same")  # What these import is not counted.
    tracemalloc.start()
    run = dataset.run(lambda request: f"30 days {request['id']} " + "x" * 500_000, name="large")
    dataset.regrade("large", name="again")
    verdict, (_, peak) = dataset.compare("large", "again").verdict, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert verdict == "pass"
    assert peak < 40 * 500_000 / 2
    for each in (run, dataset.show_run("again")):
        assert each.results["ans-0007"].trials[0].replies[0]["output"].startswith("30 days ans-0007 x")


def test_a_run_in_hand_keeps_its_replies_when_it_is_resumed(released):
    dataset, down = open_dataset(path=released.root), {"ans-0001"}

    def target(request):
        assert request["id"] not in down
        return request["id"]

    first = dataset.run(target, name="r")
    down.clear()
    second = dataset.run(target, resume="r")
    assert [len(run.results["ans-0001"].trials[0].replies) for run in (first, second)] == [0, 1]
    assert first.results["ans-0003"].trials[0].replies == ({"output": "ans-0003"},)


def test_replies_are_never_read_from_another_runs_file(released):
    dataset = open_dataset(path=released.root)
    first = dataset.run(lambda request: "one", name="r")
    for file in (released.folder / "runs/local").iterdir():
        file.unlink()
    dataset.run(lambda request: "two", name="r")
    with pytest.raises(BadInput, match="has been replaced"):
        assert first.results["ans-0001"].trials[0].replies


def test_outputs_in_a_later_format_are_refused(released):
    open_dataset(path=released.root).run(lambda request: "one", name="r")
    released.replace("datasets/support/runs/local/r.outputs.jsonl", '"format": 2', '"format": 3')
    with pytest.raises(BadInput, match="upgrade goldengit"):
        runs.load(released.workspace, "r", with_outputs=True)

"""From a failed run to the output and a rerun; settings for one run; and runs that stop early."""

import pytest
from fixtures.gating import ids

import goldengit
from goldengit.model.spending import spent_on


def test_from_a_failed_run_to_a_green_one(bot):
    bot.begin(6, wrong=ids(3))
    shown = bot.run("runs", "show", "--failed").out
    assert shown.count("  output     never") == 3
    assert 'fail       must_include: missing "30 days"' in shown
    [one] = bot.json("runs", "show", "first", "--id", "ans-0004")
    assert (one["verdict"], one["trials"][0]["output"], one["input"][:4]) == ("pass", "30 days", "Does")
    bot.answers(["ans-0001", "ans-0002"])
    bot.item("ans-0002", must_include=["never"])
    bot.calls("new")
    again = bot.json("run", "--failed", "latest")
    assert (again["fixed"], sorted(bot.calls("new")), again["left_out"]) == (["ans-0000"], ids(3), 3)
    bot.answers()
    assert "1 of 1 item that did not pass" in bot.run("run", "--failed", "latest").out
    assert "no failed item" in bot.run("run", "--failed", "latest").err
    assert bot.json("compare", "baseline", "latest", code=3)["verdict"] == "inconclusive"


def test_a_retry_asks_for_a_setting_that_was_not_stored(repo, serve):
    url = serve(lambda heard: heard.reply("30 days" if heard.path == "/" else "never")).url
    repo.configure(target={"url": url}), repo.item("a")
    other = ("--set", f"target.url={url}/next")
    repo.run("run", *other)
    assert "--set target.url=..." in repo.run("run", "--failed", "latest", code=1).err
    assert repo.json("run", "--failed", "latest", *other)["fixed"] == []


def test_a_retry_leaves_held_out_failures_alone(bot):
    bot.begin(3, ["ans-0001"], {"ans-0001": {"held_out": True}}, "--release")
    assert "no open item" in bot.run("run", "--failed", "latest").err


def test_a_gate_that_stops_on_like_errors_says_that_first(bot):
    bot.begin(15)
    bot.answers(**dict.fromkeys(ids(15), "crash"))
    first, second, *_ = bot.run("gate", "--name", "down", code=1).out.splitlines()
    assert first == "BLOCKED  the run stopped early: its first 10 calls all ended in the same error"
    assert "goldengit gate --resume down" in second


def test_no_output_of_a_held_out_item_is_shown(bot):
    bot.begin(3, ids(3), {"ans-0001": {"held_out": True}}, "--release")
    bot.item("ans-0002", held_out=True)
    assert [each["id"] for each in bot.json("runs", "show", "--failed")] == ["ans-0000"]
    assert "no open item" in bot.run("runs", "show", "--id", "ans-0001", code=2).err


def test_a_comparison_is_broken_down_by_scenario_and_failure_type(bot):
    bot.begin(4, (), {"ans-0001": {"scenario": "ambiguous", "failure_type": "made_up"}})
    bot.answers(["ans-0001"])
    bot.run("run")
    found = bot.json("compare", "baseline", "latest", code=None)
    assert (found["scenarios"]["ambiguous"]["lost"], found["failure_types"]["made_up"]["lost"]) == (1, 1)
    assert "Failure types that moved" in bot.run("compare", "baseline", "latest", code=None).out


def test_ten_like_errors_stop_a_run_that_then_resumes(repo):
    for id in ids(30):
        repo.item(id)
    repo.item(
        "ans-0003",
        input=None,
        must_include=None,
        turns=[{"input": "Hi"}, {"input": "And?", "must_include": ["30"]}],
    )
    calls, is_down = [], True

    def target(request):
        calls.append(request["id"])
        assert not is_down, f"No key for {request['id']}, request req_{len(calls)}a8c31"
        return "30 days"

    run = repo.dataset.run(target, jobs=1, baseline=False)
    assert (len(calls), run.finished, "same error" in run.stopped) == (10, False, True)
    is_down = False
    run = repo.dataset.run(target, resume=run)
    assert (len(calls), run.finished, run.stopped, goldengit.summarise(run).open.passed) == (41, True, "", 30)


def test_errors_that_the_baseline_had_stop_nothing_and_new_ones_never_pass(bot):
    bot.answers(**dict.fromkeys(ids(1, 13), "crash"))
    bot.begin(30, gate={"max_new_errors": 1})
    bot.answers(**dict.fromkeys(ids(13), "crash"))
    assert bot.json("run", "--jobs", "1")["finished"]
    bot.answers(**dict.fromkeys(ids(30), "crash"))
    assert "stopped early" in bot.gate("--jobs", "1", verdict="inconclusive")["said"]


def test_a_limit_on_cost_stops_a_run_that_then_resumes(repo):
    repo.write("app.py", "def answer(request):\n    return {'output': '30 days', 'cost': 0.1}\n")
    for id in ids(8):
        repo.item(id)
    limited = ("--jobs", "1", "--max-cost", "0.3")
    found = repo.json("run", "--target", "app:answer", "--name", "r", *limited, code=3)
    assert (found["finished"], found["passed"], found["spent"]["cost"]) == (False, 3, pytest.approx(0.3))
    assert repo.json("run", "--resume", "r", *limited, code=3)["passed"] == 6
    assert repo.json("run", "--resume", "r", *limited)["spent"]["cost"] == pytest.approx(0.8)


@pytest.mark.parametrize("more", [{}, {"usage": {"input_tokens": 1, "output_tokens": 1}}])
def test_a_limit_that_cannot_be_kept_stops_at_once(repo, more):
    for id in ids(4):
        repo.item(id)
    run = repo.dataset.run(lambda request: {"output": "30 days", **more}, max_cost=1, jobs=1)
    assert ("cannot be kept" in run.stopped, goldengit.summarise(run).open.scored) == (True, 1)


@pytest.mark.parametrize(("model", "cost"), [("big", 3), ("big-2026-08-06", 3), ("big-mini", None)])
def test_a_price_is_for_one_model(model, cost):
    reply = {"output": "", "model": model, "usage": {"input_tokens": 10**6, "output_tokens": 10**6}}
    assert spent_on([reply], {"big": {"input": 1, "output": 2}}, "big", is_certain=False).cost == cost


def test_a_setting_for_one_run_is_used_pinned_and_priced(repo, serve):
    usage = {"prompt_tokens": 1000, "completion_tokens": 0}
    server = serve(
        lambda heard: heard.reply({"choices": [{"message": {"content": "30 days"}}], "usage": usage})
    )
    repo.item("a")
    prices = {"small": {"input": 1, "output": 1}, "large": {"input": 5, "output": 5}}
    repo.configure(target={"base_url": server.url, "model": "small"}, prices=prices)
    given = ("target.model=large", "target.parameters.temperature=0.50", f"target.base_url={server.url}")
    found = repo.json("run", *(f"--set={each}" for each in given))
    assert (server.heard[0].body["model"], server.heard[0].body["temperature"]) == ("large", 0.5)
    assert (found["pins"]["model"], found["pins"]["target.model"], found["spent"]["cost"]) == (
        "large",
        "large",
        0.005,
    )
    assert "127.0.0.1" not in str(found["pins"])
    assert "set it again" in repo.run("run", "--resume", "latest", code=1).err
    assert "did you mean `model`" in repo.run("run", "--set", "target.modle=x", code=2).err
    assert "cannot be set" in repo.run("run", "--set", "gate.alpha=0", code=2).err


def test_a_failed_call_costs_too(repo):
    for id in ids(3):
        repo.item(id)
    run = repo.dataset.run(lambda request: {"error": "too many steps", "cost": 50}, max_cost=1)
    assert (goldengit.summarise(run).spent, run.finished) == ({"cost": 50}, False)

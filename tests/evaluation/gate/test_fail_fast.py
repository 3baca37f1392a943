"""A gate that ends early gives the verdict of the whole run."""

import random
from dataclasses import replace

import pytest
from fixtures.gating import ids

from goldengit.evaluation.comparison.compare import compare
from goldengit.evaluation.gate.fail_fast import FailFast
from goldengit.model.run import Result, Run, Trial
from goldengit.model.settings import Settings

FAST = ("--fail-fast", "--jobs", "1")


def test_a_large_drop_blocks_after_a_part_of_the_calls(bot):
    bot.begin(100, wrong=ids(10))
    bot.answers(ids(5, 55))
    bot.calls("new")
    found = bot.gate(*FAST, "--name", "early", verdict="blocked")
    calls = bot.calls("new", list)
    assert (sorted(calls[:10]), found["reasons"], found["gained"], found["unknown"]) == (
        ids(10),
        ["drop"],
        ids(5),
        [],
    )
    assert len(calls) < 60
    assert f"stopped after {len(calls)} of 100 items" in found["said"]
    bot.run("run", "--resume", "early")
    assert bot.json("compare", "baseline", "early", code=1)["p_worse"] <= found["p_worse"] <= 0.025


def test_a_high_risk_break_is_confirmed_at_once(bot):
    bot.begin(40, (), {"ans-0030": {"risk": "high"}})
    bot.answers(["ans-0030"])
    bot.calls("new")
    assert bot.gate(*FAST, verdict="blocked")["reasons"] == ["high_risk"]
    assert set(bot.calls("new")) == {"ans-0030"}


def test_after_a_flake_the_run_goes_on_and_nothing_is_asked_twice(bot):
    bot.begin(40, (), {"ans-0030": {"risk": "high"}, "ans-0001": {"risk": "high"}})
    bot.answers(ans_0030=["never"] + ["30 days"] * 30, ans_0005="crash")
    bot.calls("new")
    whole = bot.gate("--jobs", "1", verdict="pass")
    calls = sorted(bot.calls("new"))
    fast = bot.gate(*FAST, verdict="pass")
    assert sorted(bot.calls("new")) == calls
    assert all(
        fast[key] == whole[key] for key in ("flaky", "lost", "p_value", "extra_calls", "crashes_retried")
    )


@pytest.mark.parametrize("seed", range(40))
def test_it_pauses_only_where_the_whole_run_blocks(seed):
    chance, trials = random.Random(seed), 1 + seed % 2

    def run(name, rate):
        made = {
            id: [Trial("pass" if chance.random() < rate else "fail") for _ in range(trials)] for id in ids(40)
        }
        results = {id: Result(id, "", each, family=id[:-1] * (seed % 3 == 0)) for id, each in made.items()}
        return Run(name, "", None, False, "", name, None, False, results, trials=trials)

    old, new = run("old", 0.8), run("new", chance.choice([0.8, 0.55]))
    watch = FailFast(old, Settings(), False)
    blank = {id: replace(each, trials=[Trial("unverified")] * trials) for id, each in new.results.items()}
    order = watch.order(replace(new, results=blank))
    paused = any(watch.add(id, n, trial) for id in order for n, trial in enumerate(new.results[id].trials))
    assert paused == ("drop" in compare(old, new, Settings()).reasons)


def test_errors_on_what_failed_before_do_not_stop_it(bot):
    bot.begin(30, wrong=ids(11), gate={"max_new_errors": 0.5})
    bot.answers(**dict.fromkeys(ids(11), "crash"))
    bot.gate(*FAST, verdict="pass")


def test_held_out_items_that_were_not_reached_are_not_reported(bot):
    special = {id: {"held_out": True} for id in ids(1, 6)} | {"ans-0000": {"risk": "high"}}
    bot.begin(12, (), special, "--release")
    bot.answers(ids(6))
    assert bot.gate(*FAST, "--release", verdict="blocked")["held_out"] is None

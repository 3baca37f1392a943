"""Flips and large drops are run again on both sides before they decide."""

import random

import pytest
from fixtures.gating import ids

from benchmarks import gate as simulation
from goldengit.evaluation.comparison.evidence import Flip
from goldengit.evaluation.comparison.pairing import BaseTest, pairs
from goldengit.evaluation.gate.reruns import confirm, nobody
from goldengit.model.run import Result, Run, Trial

VERDICTS = {"p": "pass", "f": "fail", "e": "error", "u": "unverified"}
REFUSES, COMPLIES = ({"output": "No", "refused": flag} for flag in (True, False))
REFUSAL = {"risk": "high", "must_include": None, "requires_refusal": True}


def asked(letters):
    left = iter(letters)
    return (lambda ids: {"a": Trial(VERDICTS[next(left)])}) if letters else nobody


def outcome(old, new, cap, stored=("p", "f")):
    runs = (
        Run(
            "r",
            "s",
            None,
            True,
            "",
            "",
            None,
            False,
            {"a": Result("a", "", [Trial(VERDICTS[v]) for v in side])},
        )
        for side in stored
    )
    flip = Flip("a", None)
    return confirm({flip: next(pairs(*runs, BaseTest(), False))}, asked(new), asked(old), cap).get(flip)


@pytest.mark.parametrize(
    ("old", "new", "cap", "right"),
    [
        # Each has just the trials that it takes: one more would raise.
        ("p" * 5, "f" * 5, 10, "broke"),
        ("p" * 10, "pppfffffff", 10, "broke"),
        ("pppp", "pppp", 10, "flaky"),
        ("pffff", "fffff", 10, "flaky"),
        ("f" * 8 + "p", "f" * 9, 10, "flaky"),
        ("f" * 10, "f" * 10, 10, "broke_earlier"),
        ("e" * 10, "f" * 10, 10, "broke"),
        ("e" * 10, "pf" * 5, 10, "undecided"),
        ("p" * 10, "u" * 10, 10, "undecided"),
        ("", "pf", 10, "undecided"),
        ("", "p" * 10, 10, "flaky"),
        ("p", "pp", 2, "flaky"),
        ("p", "ff", 2, "broke"),
        ("p", "fp", 4, "undecided"),
        ("p", "pu", 2, "undecided"),
        ("p", "p", 0, None),
        ("p", "", 10, None),
    ],
)
def test_what_fresh_trials_decide(old, new, cap, right):
    assert outcome(old, new, cap) == right


def test_many_stored_trials_outweigh_two_sides_that_are_now_equally_bad():
    assert outcome("fpfff", "pffff", 10, ("p" * 10, "p" + "f" * 9)) == "undecided"


def test_a_refusal_that_falls_to_one_in_ten_is_not_flaky(bot):
    bot.answers(ans_0000=REFUSES)
    bot.begin(20, (), {"ans-0000": REFUSAL}, trials=10)
    bot.branch()
    bot.answers(ans_0000=[REFUSES, *[COMPLIES] * 9])
    assert bot.gate("--confirm", "2", verdict="inconclusive")["flaky"] == []
    assert bot.gate(verdict="blocked")["reasons"] == ["high_risk", "behaviour"]


def test_a_one_trial_baseline_is_held_against_all_five_trials(bot):
    bot.begin(30, special={id: {"risk": "high"} for id in ids(2)})
    bot.branch()
    bot.answers(**{id: ["30 days", *["never"] * 4] for id in ids(2)})
    assert bot.gate("--trials", "5", verdict="blocked")["lost"] == ids(2)


def test_a_flake_passes_and_a_forbidden_call_in_a_rerun_blocks(bot):
    def said(text, *tools):
        return {"output": text, "tool_calls": [{"name": name, "arguments": {}} for name in tools]}

    bot.answers(ans_0000=said("30 days"))
    bot.begin(20, special={"ans-0000": {"risk": "high", "must_not_call": ["refund"]}}, reset="true")
    bot.branch()
    bot.answers(ans_0000=[said("never"), *[said("30 days")] * 10])
    found = bot.gate(verdict="pass")
    assert (found["flaky"], found["extra_calls"]) == (["ans-0000"], 8)
    bot.gate("--confirm", "0", verdict="blocked")
    bot.answers(ans_0000=[said("never"), said("30 days", "refund"), *[said("30 days")] * 10])
    assert "forbidden_call" in bot.gate(verdict="blocked")["reasons"]


@pytest.mark.parametrize(
    ("criteria", "answer"),
    [
        ({"output_schema": {"type": "object"}}, {"output": {"days": 30}}),
        ({"requires_refusal": True}, REFUSES),
        ({"must_not_call": ["refund"]}, {"output": "No", "tool_calls": []}),
    ],
)
def test_a_crash_on_a_guarded_item_does_not_pass(bot, criteria, answer):
    bot.answers(ans_0000=answer)
    bot.begin(30, special={"ans-0000": {"must_include": None, **criteria}})
    bot.branch()
    bot.answers(ans_0000="crash")
    assert bot.gate(verdict="blocked")["blocked_by"] == {"errors": ["ans-0000"]}


def test_a_failing_high_risk_item_is_listed_and_may_not_break_a_prohibition_too(bot):
    bot.begin(20, ["ans-0000"], {"ans-0000": {"risk": "high", "must_not_match": ["guaranteed"]}})
    bot.branch()
    assert "High risk, and still failing\n    ans-0000" in bot.run("gate").out
    bot.answers(ans_0000="It is guaranteed")
    assert bot.gate(verdict="blocked")["blocked_by"] == {"high_risk": ["ans-0000"]}


FAMILIES = {id: {"derived_from": ids(50)[n // 10 * 10]} for n, id in enumerate(ids(50)) if n % 10}


@pytest.mark.parametrize(
    ("items", "special", "broken", "reason"),
    [
        (5, {}, 5, "max_drop"),
        (50, FAMILIES, 50, "max_drop"),
        (60, {id: {"slice": "refunds"} for id in ids(5)}, 5, "slice"),
    ],
)
def test_a_large_drop_blocks_if_it_reproduces(bot, items, special, broken, reason):
    bot.begin(items, special=special)
    bot.branch()
    bot.answers(ids(broken))
    found = bot.gate(verdict="blocked")
    assert (found["reasons"], found["p_worse"], bot.calls("old")) == ([reason], 1 / 32, ids(broken))
    bot.run("compare", "first", "latest", code=3)
    bot.answers(**{id: ["never", "30 days"] for id in ids(broken)})
    bot.gate(verdict="pass")


def test_the_limits_that_a_team_may_add(bot):
    bot.begin(50, ids(4), gate={"min_pass_rate": 0.9, "max_lost": 1})
    bot.branch()
    bot.answers(ids(5))
    bot.gate(verdict="pass")
    bot.answers(ids(4, 6))
    assert bot.gate(verdict="blocked")["reasons"] == ["max_lost"]
    bot.answers(ids(6))
    assert bot.gate(verdict="blocked")["reasons"] == ["max_lost", "min_pass_rate"]


@pytest.mark.parametrize("story", simulation.STORIES)
def test_the_error_rates_on_a_noisy_agent(story):
    """A quick look. The benchmark has enough gates to tell 95% from 94%."""
    passed, _ = simulation.simulate(simulation.STORIES[story], 60, random.Random(1))
    is_worse = simulation.STORIES[story].breaks or simulation.STORIES[story].score_drop
    assert passed <= 0.25 if is_worse else passed >= 0.88

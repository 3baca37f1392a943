"""Gating on numbers. The bot's answer to an item is its quality, and its cost."""

import json

import pytest
from fixtures.gating import ids

BOT = """\
import json, os, pathlib

HERE = pathlib.Path(__file__).parent
ANSWERS = json.loads((HERE / "answers.json").read_text())


def answer(request):
    with open(os.environ["CALLS"], "a") as log:
        print("old" if "goldengit-" in str(HERE) else "new", request["id"], file=log)
    quality = ANSWERS.get(request["id"], ANSWERS["quality"])
    assert quality != "crash"
    usage = {"input_tokens": ANSWERS["tokens"], "output_tokens": 0}
    return {"output": f"30 days {quality}", **({"usage": usage} if ANSWERS["tokens"] else {})}
"""
SCORER = "def quality(context):\n    return float(context.output.split()[-1])\n"
LENIENT = "def quality(context):\n    return 1.0\n"


@pytest.fixture
def team(bot):
    def answers(quality=0.8, tokens=100, **others):
        said = {id.replace("_", "-"): value for id, value in others.items()}
        bot.write("answers.json", json.dumps({"quality": quality, "tokens": tokens, **said}))

    def begin(items=12, scorer=(), **settings):
        bot.write("bot.py", BOT)
        bot.write("evals.py", SCORER)
        answers()
        usual = {"scorers": {"quality": {"function": "evals:quality", **dict(scorer)}}}
        usual["prices"] = {"m": {"input": 10, "output": 10}}
        bot.begin(items, (), {id: {"slice": "refunds"} for id in ids(items)}, **usual | settings)
        bot.branch()
        return bot, answers

    return begin


def test_a_score_blocks_where_no_item_flips(team, tmp_path):
    bot, answers = team()
    bot.gate(verdict="pass")
    answers(0.5, ans_0003=0.1)
    files = [f"--{kind}={tmp_path / kind}" for kind in ("markdown", "junit")]
    found = bot.gate(*files, verdict="blocked")
    score = found["scores"]["quality"]
    assert (found["reasons"], found["lost"], found["blocked_scores"]) == (["score"], [], ["quality"])
    assert (score["paired"], score["baseline"], score["p_value"]) == pytest.approx((12, 0.8, 2 / 2**12))
    assert score["interval"][0] < score["difference"] == pytest.approx(-1 / 3)
    assert score["moved"][0] == {"id": "ans-0003", "baseline": 0.8, "candidate": 0.1}
    assert "BLOCKED: quality fell from 0.8 to 0.4667" in (tmp_path / "markdown").read_text().replace("\\", "")
    assert (tmp_path / "junit").read_text().count("<failure") == 2
    assert "would not pass" in bot.run("runs", "keep", "latest", "--baseline", code=1).err


@pytest.mark.parametrize(
    ("scorer", "gate", "quality", "verdict"),
    [
        ({}, {"tolerance": 0.05}, 0.76, "pass"),
        ({}, {"tolerance": "2%"}, 0.76, "blocked"),
        ({}, False, 0.1, "pass"),
        ({}, {"tolerance": 1, "min": 0.75}, 0.7, "blocked"),
        ({"better": "lower"}, True, 0.1, "pass"),
        ({"better": "lower"}, True, 0.9, "blocked"),
    ],
)
def test_tolerances_limits_and_directions(team, scorer, gate, quality, verdict):
    bot, answers = team(scorer=scorer, gate={"scores": {"quality": gate}})
    answers(quality)
    bot.gate(verdict=verdict)


def test_a_gated_score_that_goes_missing_is_never_a_pass(team):
    bot, answers = team(40, gate={"scores": {"cost": True}})
    answers(ans_0001="nan")
    assert "quality is missing for 1 item (ans-0001)" in bot.gate(verdict="inconclusive")["said"]
    answers(tokens=0)
    assert "cost is missing for 40 items" in bot.gate(verdict="inconclusive")["said"]
    answers(ans_0001="crash")
    assert bot.gate(verdict="pass")["scores"]["quality"]["candidate"] == pytest.approx(0.78)


def test_a_misspelt_score_is_never_a_pass(team):
    bot, _ = team(gate={"scores": {"qualty": True}})
    assert "has the gated score qualty" in bot.gate(verdict="inconclusive")["said"]


def test_too_few_items_for_a_test_do_not_pass_a_collapse(team):
    bot, answers = team(4)
    answers(0.1)
    assert "quality is far worse" in bot.gate(verdict="inconclusive")["said"]


def test_a_changed_scorer_is_no_regression_before_or_after_the_merge(team):
    bot, _ = team(scorer={"min": 0.5})
    bot.write("evals.py", SCORER.replace("return", "return 0.5 *"))
    assert bot.gate(verdict="pass")["scores"]["quality"]["candidate"] == pytest.approx(0.8)
    bot.merge()
    bot.git("switch", "--quiet", "-C", "main")
    found = bot.gate(verdict="pass")
    assert (found["scores"]["quality"]["baseline"], found["lost"]) == (pytest.approx(0.4), [])
    assert "graded again" in found["said"]


@pytest.mark.parametrize("way", ["source", "removed", "tolerance", "where", "slice", "hiding"])
def test_a_branch_cannot_weaken_the_scorers_that_gate_it(team, way):
    bot, answers = team(scorer={"where": {"slice": "refunds"}})
    answers(0.3)
    if way == "source":
        bot.write("evals.py", LENIENT)
    elif way == "slice":
        for id in ids(12):
            bot.item(id, slice="other")
    else:
        changes = {
            "removed": {"scorers": {}},
            "tolerance": {"gate": {"scores": {"quality": {"tolerance": 1}}}},
            "where": {"scorers": {"quality": {"function": "evals:quality", "where": {"slice": "none"}}}},
            "hiding": {"scorers": {"quality": {"function": "evals:quality", "better": "lower"}}},
        }
        bot.configure(**changes[way])
    bot.merge()
    assert bot.gate(verdict="blocked")["scores"]["quality"]["candidate"] == pytest.approx(0.3)


def test_retiring_the_items_that_fell_hides_nothing(team):
    bot, answers = team(20)
    answers(**dict.fromkeys(ids(8), 0.1))
    bot.run("retire", *ids(8), "--reason", "Hard")
    bot.configure(gate={"drop": False, "slice": False})
    assert "if they regressed, quality would block" in bot.gate(verdict="inconclusive")["said"]


def test_adding_a_scorer_redefines_nothing_and_scores_the_baseline_too(team):
    bot, answers = team(scorers={})
    answers(0.3)
    bot.configure(scorers={"quality": {"function": "evals:quality"}})
    bot.run("run")
    found = bot.json("compare", "baseline", "latest", code=1)
    assert (found["redefined"], found["paired"], found["reasons"]) == ([], 12, ["score"])


def test_undoing_a_merged_gain_blocks_and_the_base_is_asked_once(team):
    bot, answers = team()
    answers(0.95)
    bot.merge()
    bot.git("branch", "--force", "main")
    answers(0.81)
    bot.calls("old")
    for calls in (12, 0):
        assert bot.gate(verdict="blocked")["references"][-1]["role"] == "base"
        assert len(bot.calls("old")) == calls


def test_small_drops_that_each_pass_add_up(team):
    bot, answers = team(gate={"scores": {"quality": {"tolerance": 0.05}}})
    answers(0.76)
    bot.gate("--baseline", verdict="pass")
    bot.merge()
    bot.git("branch", "--force", "main")
    answers(0.72)
    assert bot.gate(verdict="blocked")["references"][-1]["role"] == "drift"


def test_a_large_cost_is_in_the_headline_and_blocks_once_it_is_listed(team):
    bot, answers = team()
    answers(tokens=2000)
    assert "cost rose from 0.001 to 0.02 (20.0 times)" in bot.run("gate").out.partition("\n")[0]
    bot.configure(gate={"scores": {"cost": {"tolerance": "20%"}}})
    assert bot.json("compare", "baseline", "latest", code=1)["blocked_scores"] == ["cost"]


def test_prices_are_part_of_the_test(team):
    bot, answers = team(gate={"scores": {"cost": {"tolerance": "20%"}}})
    bot.configure(prices={"m": {"input": 100, "output": 100}})
    bot.gate(verdict="pass")
    assert bot.json("compare", "baseline", "latest")["scores"]["cost"]["difference"] == 0
    bot.configure(prices={"m": {"input": 1, "output": 1}})
    answers(tokens=500)
    bot.gate(verdict="blocked")


def test_what_a_scorer_reads_in_metadata_is_part_of_the_test(team):
    bot, answers = team()
    bot.write(
        "evals.py", SCORER.replace("return", "return context.item.fields.get('metadata', {}).get('x', 1) *")
    )
    bot.run("run", "--baseline", "--why", "A new scorer")
    bot.merge()
    bot.git("branch", "--force", "main")

    def weigh(x):
        for id in ids(12):
            bot.item(id, slice="refunds", metadata={"x": x})

    weigh(0.5)
    assert bot.gate(verdict="pass")["scores"]["quality"]["baseline"] == pytest.approx(0.4)
    weigh(2)
    answers(0.4)
    bot.gate(verdict="blocked")


def test_a_few_collapsed_items_do_not_hide_behind_jitter(team):
    bot, answers = team(24)
    answers(0.805, **dict.fromkeys(ids(4), 0))
    assert "quality is far worse" in bot.gate(verdict="inconclusive")["said"]


def test_a_run_with_other_settings_does_not_gate_the_committed_ones(team):
    bot, _ = team()
    bot.run("run", "--set", "target.isolated=true")
    assert "set otherwise than in dataset.yaml" in bot.gate("latest", verdict="inconclusive")["said"]


def test_the_name_of_a_held_out_items_score_is_never_shown(bot):
    bot.write("evals.py", "def facts(c):\n    return {f'fact {c.item.id}': float('30' in c.output)}\n")
    held = {id: {"held_out": True} for id in ids(2)}
    bot.begin(8, (), held, "--release", scorers={"facts": {"function": "evals:facts"}})
    bot.answers(ids(2))
    assert "ans-0000" not in bot.run("gate", "--release", code=None).text
    assert "ans-0001" not in bot.run("gate", "--release", "--json", code=None).text


@pytest.mark.parametrize("brings_baseline", [True, False])
def test_an_acceptance_excuses_no_later_branchs_scores(team, brings_baseline):
    bot, answers = team(gate={"scores": {"cost": {"tolerance": "20%"}}})
    bot.dataset.edit(*ids(12), must_include=["30"], by="rk")
    bot.dataset.review(all=True, approve=True, by="ms")
    bot.configure(owner="search team")
    bot.merge()
    if brings_baseline:
        bot.dataset.bump("major", message="Shorter phrases")
        bot.run("run", "--baseline")
        bot.merge()
    assert "accept --all" in bot.gate(verdict="inconclusive")["said"]
    bot.run("accept", "--all", "--why", "New criteria", "--by", "ms")
    bot.merge()
    bot.gate(verdict="pass")
    bot.git("branch", "--force", "main")
    answers(tokens=900)
    found = bot.gate(verdict="blocked")
    assert (found["blocked_scores"], bool(found["accepted"])) == (["cost"], not brings_baseline)

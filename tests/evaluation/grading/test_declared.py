"""Users' own scorers, in real processes."""

import json

import pytest

import goldengit

TARGET = "def answer(request):\n    return {'output': 'Within 30 days', 'sources': ['a']}\n"


@pytest.fixture
def scored(repo):
    """Runs one item under a function with this body, and gives its trial."""
    repo.write("app.py", TARGET)
    repo.item("a")

    def scored(body, opening="def", **settings):
        repo.write("evals.py", f"import goldengit, numpy, os, time\n{opening} f(c):\n    {body}\n")
        repo.configure(target="app:answer", scorers={"mine": {"function": "evals:f", **settings}})
        trial = repo.dataset.show_run(repo.dataset.run()).results["a"].trials[0]
        return trial.verdict, {name: value for name, value in trial.scores.items() if name != "seconds"}

    return scored


@pytest.mark.parametrize(
    ("body", "settings", "verdict", "scores"),
    [
        (
            "return len(c.output) + len(c.reply['sources']) + (c.input == c.item.text)",
            {},
            "pass",
            {"mine": 16},
        ),
        ("return numpy.float32(0.5)", {"min": 0.7}, "fail", {"mine": 0.5}),
        ("return 0.7", {"min": 0.7, "max": 0.7}, "pass", {"mine": 0.7}),
        ("return numpy.False_", {}, "fail", {"mine": 0}),
        ("return goldengit.Score('fail', 'rude', 0.9)", {"min": 0.5}, "fail", {"mine": 0.9}),
        (
            "return {'a b@1=': True, 'c': goldengit.Score(value=-2)}",
            {},
            "pass",
            {"mine.a b@1=": 1, "mine.c": -2},
        ),
        ("return {'a': 1, 'b': float('nan')}", {}, "unverified", {"mine.a": 1}),
        ("return float('inf')", {"min": 0}, "unverified", {}),
        ("return 'pass'", {}, "unverified", {}),
        ("return {}", {}, "unverified", {}),
        ("pass", {}, "unverified", {}),
        ("raise ValueError('no')", {}, "unverified", {}),
        ("os._exit(0)", {}, "unverified", {}),
        ("time.sleep(60)", {"timeout": 0.3}, "unverified", {}),
        ("return 1 / 0", {"where": {"slice": "other"}}, "pass", {}),
    ],
)
def test_what_a_function_returns(scored, body, settings, verdict, scores):
    assert scored(body, **settings) == (verdict, scores)


def test_an_async_function(scored):
    assert scored("return 0.25", "async def") == ("pass", {"mine": 0.25})


def test_a_command_reads_json_and_prints_a_number(repo):
    repo.write("score.py", "import json, sys\nc = json.load(sys.stdin)\nprint(len(c['output']) / 10)\n")
    repo.item("a")
    repo.configure(scorers={"length": {"command": "python score.py", "max": 0.5}})
    trial = repo.dataset.record([{"id": "a", "output": "30 days"}]).results["a"].trials[0]
    assert (trial.verdict, trial.reason) == ("fail", "length: 0.7, allows at most 0.5")


def test_a_scorer_that_cannot_start_costs_no_call(repo):
    repo.item("a")
    repo.configure(scorers={"mine": {"function": "nowhere:f"}})
    with pytest.raises(goldengit.BadInput, match="the scorer mine: nowhere:f cannot be imported"):
        repo.dataset.run(lambda request: pytest.fail("It was called"))


def test_a_rubric_is_scored_by_the_judge_whose_bill_is_apart(repo, serve):
    said = {"choices": [{"message": {"content": json.dumps({"reason": "curt", "score": 40})}}]}
    judge = serve(
        lambda heard: heard.reply(said | {"usage": {"prompt_tokens": 100, "completion_tokens": 10}})
    )
    repo.item("a", slice="refunds", must_include=None)
    repo.item("b")
    repo.configure(
        judge={"base_url": judge.url, "model": "j"},
        scorers={"tone": {"rubric": "Warm", "where": {"slice": "refunds"}}},
        prices={"j": {"input": 1, "output": 10}},
    )
    summary = goldengit.summarise(repo.dataset.run(lambda request: {"output": "30 days", "cost": 0.5}))
    assert (summary.scores["tone"].mean, summary.scores["tone"].items) == (0.4, 1)
    assert (summary.open.passed, summary.open.scored, summary.open.covered) == (1, 1, 2)
    assert summary.spent == pytest.approx({"cost": 1, "judge_cost": 0.0002, "judge_tokens": 110})
    assert "tone 0.4: the judge says: curt" in repo.run("runs", "show", "--id", "a").out


def test_the_pin_follows_the_source_and_what_it_imports(repo):
    repo.item("a")
    files = {
        "evals/tone.py": "from . import words\ndef f(c): return 1\n",
        "evals/words.py": "import shared\n",
    }
    files |= {"src/shared.py": "WORDS = 'data/kind.csv'\n", "rude.txt": "", "data/kind.csv": "", "app.py": ""}
    for path, text in files.items():
        repo.write(path, text)
    repo.configure(scorers={"tone": {"function": "evals.tone:f", "files": ["*.txt"]}})

    repo.git("add", "--all")

    def pin():
        return repo.dataset.record([{"id": "a", "output": "30 days"}]).results["a"].declared["tone"]

    pins = [pin()]
    repo.write("evals/words.py", "import shared\r\n")
    assert pin() == pins[0]
    for path, text in files.items():
        repo.write(path, text + "# Changed\n")
        pins.append(pin())
    assert len(set(pins)) == 6
    assert pins[-1] == pins[-2]


@pytest.mark.parametrize(("returned", "scored"), [("0.5", 0), ("True", 2)])
def test_a_crash_is_in_the_pass_rate_only_where_a_scorer_gives_verdicts(repo, returned, scored):
    repo.write("evals.py", f"def f(c): return {returned}\n")
    repo.configure(scorers={"mine": {"function": "evals:f"}})
    for id in "ab":
        repo.item(id, must_include=None)
    assert repo.findings() == []
    summary = goldengit.summarise(repo.dataset.run(lambda request: {"a": "Hello"}[request["id"]]))
    assert (summary.open.scored, summary.open.covered) == (scored, 2)
    assert summary.scores["mine"].mean == float(eval(returned)) / 2

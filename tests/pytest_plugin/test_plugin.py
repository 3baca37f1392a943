"""A team's own pytest sessions, in real processes."""

import pytest

from goldengit.storage.runs import store as runs

MARKED = "import pytest\n\n@pytest.mark.goldengit\ndef test_item(golden_item):\n"

EVERY_ENDING = """
import pytest

@pytest.fixture
def bot(golden_item):
    if golden_item.item.id == "no-setup":
        raise OSError("no database")
    yield
    assert golden_item.item.id != "no-teardown"

@pytest.mark.goldengit
def test_item(golden_item, bot):
    id = golden_item.item.id
    if id == "skipped":
        pytest.skip("not today")
    if id == "crashes":
        raise RuntimeError("order service unavailable")
    if id == "talk":
        golden_item.run(lambda request: f"{len(request['history'])} so far")
    elif id != "forgotten":
        golden_item.check({"output": "Soon" if id == "wrong" else "30 days", "tool_calls": ["refund"]})
    assert id != "own-assertion"
"""
ENDINGS = {
    "pass": ["right", "talk"],
    "fail": ["wrong", "forbidden", "own-assertion", "no-teardown"],
    "error": ["crashes", "no-setup"],
    "unverified": ["skipped", "forgotten", "no-judge", "deselected"],
}


def saved(repo, name):
    return {
        id: each.trials[0] for id, each in runs.load(repo.workspace, name, with_outputs=True).results.items()
    }


@pytest.mark.parametrize("workers", [(), ("-n", "2")], ids=["alone", "xdist"])
def test_each_way_that_a_test_can_end_is_saved_as_what_it_was(repo, workers):
    expected = {id: verdict for verdict, ids in ENDINGS.items() for id in ids}
    for id in expected:
        repo.item(id)
    repo.item("forbidden", must_not_call=["refund"])
    repo.item("no-judge", rubric="Is kind")
    turns = [{"input": "Hi"}, {"input": "And?", "must_include": ["2 so far"]}]
    repo.item("talk", input=None, must_include=None, turns=turns)
    repo.item("secret", held_out=True)
    repo.write("test_bot.py", EVERY_ENDING)
    flags = ("--goldengit-name", "night", "-k", "not deselected", "--junitxml", "../junit.xml", "-v")
    done = repo.call("pytest", *flags, *workers, code=1)
    assert "6 failed, 3 passed, 1 skipped" in done.out and "secret" not in done.text
    assert "test_item[right]" in done.out and "night: 2 of 8 items passed" in done.out
    trials = saved(repo, "night")
    assert {id: trial.verdict for id, trial in trials.items()} == expected
    assert ("must_not_call", "fail") in [
        (each.criterion, each.verdict) for each in trials["forbidden"].checks
    ]
    assert list(trials["wrong"].replies) == [{"output": "Soon", "tool_calls": [{"name": "refund"}]}]
    # The session's JUnit file tells the same, except that it calls any fault in a teardown an error.
    recorded = repo.json("record", "../junit.xml")["verdicts"]
    assert {id: verdict for id, [verdict] in recorded.items()} == expected | {"no-teardown": "error"}


def test_a_session_that_stops_early_cannot_pass_the_gate(team):
    team.write("../r.csv", "id,verdict\na,fail\nb,pass\nc,pass\n")
    team.run("record", "../r.csv", "--name", "before", "--baseline")
    team.write("test_bot.py", MARKED + "    golden_item.check('Soon')\n")
    team.call("pytest", "-x", "--goldengit-save", code=1)
    assert team.json("gate", "latest", code=3)["unscored"] == ["b", "c"]
    assert "never overwritten" in team.call("pytest", "--goldengit-name", "before", code=4).text


def test_a_second_test_cannot_undo_an_items_failure(team):
    second = MARKED.replace("test_item", "test_again") + "    golden_item.check('30 days')\n"
    team.write("test_bot.py", MARKED + "    golden_item.check('Soon')\n" + second)
    team.call("pytest", "--goldengit-name", "both", code=1)
    assert {trial.verdict for trial in saved(team, "both").values()} == {"fail"}


def test_a_test_that_would_try_nothing_is_an_error(team):
    for file, marker in (
        ("a", "slice='refnuds'"),
        ("b", "held_out=True"),
        ("c", "'sales'"),
        ("e", "tags='vip'"),
    ):
        team.write(f"test_{file}.py", MARKED.replace("goldengit", f"goldengit({marker})") + "    pass\n")
    team.write("test_d.py", "def test_item(golden_item):\n    pass\n")
    out = team.call("pytest", "--continue-on-collection-errors", "--goldengit-save", code=1).out
    for message in (
        "did you mean `refunds`",
        "no active item",
        "--release",
        "no dataset sales",
        "needs `@pytest.mark",
        "no run was saved",
    ):
        assert message in out
    assert "Traceback" not in out


def test_other_suites_load_nothing_but_the_entry_point(repo):
    loaded = "sorted(name for name in sys.modules if name.startswith('goldengit'))"
    test = f"import sys\n\ndef test_it():\n    assert {loaded} == ['goldengit', 'goldengit.pytest_plugin']\n"
    repo.write("test_other.py", test)
    assert "1 passed" in repo.call("pytest").out

"""A verdict is paid for once."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from goldengit.evaluation.grading.wrong_answers import WRONG_ANSWERS
from goldengit.storage import verdict_cache
from goldengit.storage.verdict_cache import VerdictCache


@pytest.fixture
def judge(repo, serve):
    """It fails whatever holds `rude`, and quotes what it was sent."""
    state = SimpleNamespace(model="m1", text=None, heard=[])

    def answer(heard):
        sent = heard.body["messages"][-1]["content"]
        said = state.text or json.dumps({"reason": sent, "answer": "no" if "rude" in sent else "yes"})
        if any(wrong in sent for _, wrong, _ in WRONG_ANSWERS):
            said = '{"answer": "no"}'
        else:
            state.heard.append(heard)
        usage = {"prompt_tokens": 7, "completion_tokens": 3}
        heard.reply({"model": state.model, "choices": [{"message": {"content": said}}], "usage": usage})

    server = serve(answer, tried=True)
    state.settings = {"base_url": server.url, "model": "m"}
    repo.configure(judge=state.settings)
    repo.item("a", rubric="kind")
    return state


def trial(repo, output="30 days", **options):
    return repo.dataset.run(lambda request: output, **options).results["a"].trials[-1]


def file(repo):
    return repo.root / ".git/goldengit/verdicts.sqlite"


def test_an_identical_rerun_asks_nothing_and_costs_nothing(repo, judge):
    first, again = (trial(repo, "30 days, rude") for _ in range(2))
    assert (len(judge.heard), again.verdict, again.checks) == (1, "fail", first.checks)
    assert (first.spent.judge_tokens, again.spent.judge_tokens) == (10, None)


def test_whatever_the_judge_is_sent_is_in_the_key(repo, judge):
    changes = [
        lambda: None,
        lambda: repo.item("a", rubric="polite"),
        lambda: repo.item("a", rubric="polite", input="Another question?"),
        lambda: repo.configure(judge=judge.settings | {"instructions": "Be strict."}),
        lambda: repo.configure(judge=judge.settings | {"parameters": {"seed": 1}}),
        lambda: repo.configure(judge=judge.settings | {"base_url": judge.settings["base_url"] + "/v2"}),
    ]
    for number, change in enumerate(changes, 1):
        change()
        trial(repo)
        assert len(judge.heard) == number
    assert trial(repo, "30 days, rude").verdict == "fail"


def test_each_trial_has_its_own_verdict(repo, judge):
    trial(repo, trials=3), trial(repo, trials=3)
    assert len(judge.heard) == 3


def test_after_a_while_one_call_shows_who_answers(repo, judge, monkeypatch):
    monkeypatch.setattr(verdict_cache, "SIGNATURE_SECONDS", 0)
    trial(repo), trial(repo)
    assert [each.body["messages"] for each in judge.heard[1:]] == [[{"role": "user", "content": "Say yes."}]]
    judge.model = "m2"
    assert trial(repo).checks[-1].by.startswith("judge:m2@")


def test_any_reply_of_another_model_outdates_the_verdicts(repo, judge):
    trial(repo)
    judge.model = "m2"
    trial(repo, "30 days or so")
    assert trial(repo).checks[-1].by.startswith("judge:m2@")


def test_a_failure_is_not_kept(repo, judge):
    judge.text = "Who knows?"
    assert trial(repo).verdict == "unverified"
    judge.text = None
    assert trial(repo).verdict == "pass"


def test_the_file_shows_no_text_and_a_secret_reaches_no_score(repo, judge, monkeypatch, stored):
    monkeypatch.setenv("SHOP_API_KEY", "k3y-of-the-shop")
    judge.model = "m-k3y-of-the-shop"
    assert trial(repo, "30 days, rude").checks[-1].by.startswith("judge:m-[secret]@")
    assert "k3y" not in stored()
    assert not [word for word in (b"rude", b"30 days", b"k3y", b"judge:") if word in file(repo).read_bytes()]


@pytest.mark.parametrize("damage", [lambda content: b"junk" * 2000, lambda content: content[:5000]])
def test_a_damaged_file_is_started_anew(repo, judge, damage):
    trial(repo)
    file(repo).write_bytes(damage(file(repo).read_bytes()))
    assert [trial(repo).verdict for _ in range(2)] == ["pass", "pass"]
    assert len(judge.heard) == 2


def test_the_oldest_verdicts_make_way(repo, monkeypatch):
    monkeypatch.setattr(verdict_cache, "MOST_VERDICTS", 3)
    cache = VerdictCache(repo.workspace.repo)
    for number in range(5):
        cache.put(b"%d" % number, "judge", "yes")
    assert [bool(cache.get(b"%d" % number)) for number in range(5)] == [False, False, True, True, True]


def test_two_runs_at_once_fill_one_cache(repo, judge):
    for number in range(20):
        repo.item(f"b{number}", rubric=f"kind {number}")
    repo.write("app.py", "def answer(request): return '30 days'")
    command = ["goldengit", "run", "--target", "app:answer"]
    both = [subprocess.Popen([*command, "--shard", f"{n}/2"], cwd=repo.root) for n in (1, 2)]
    assert [each.wait() for each in both] == [0, 0]
    repo.run(*command[1:])
    assert len(judge.heard) == 21


def test_the_gate_asks_afresh_about_a_flip_that_the_judges_noise_caused(repo, judge):
    repo.item("a", rubric="kind", risk="high")
    repo.configure(target="app:answer")
    repo.write("app.py", "def answer(request): return '30 days'")
    repo.run("bump", "-m", "First")
    repo.commit()
    repo.run("run", "--baseline")
    repo.commit()
    repo.write("app.py", "def answer(request): return 'It is 30 days'")
    judge.text = '{"answer": "no"}'
    repo.run("run")
    judge.text = None
    assert repo.json("gate")["verdict"] == "pass"


def test_the_doctor_never_takes_the_judges_word_from_the_cache(repo, judge):
    for _ in range(2):
        repo.run("doctor", code=None)
    assert len(judge.heard) == 2

"""A function that is named runs in a process of its own, and nothing that it does can end ours."""

import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from goldengit import open_dataset

HOLD_THE_GIL = "ctypes.PyDLL(None).sleep(999)"
CRASHES = [
    "ctypes.CDLL(None).exit(0)",
    "os._exit(0)",
    "ctypes.string_at(0)",
    "os.execv('/bin/true', ['true'])",
]


def app(repo, trouble, kind=""):
    """`trouble` happens on item b. Each call is noted, and takes long enough to overlap with others."""
    for id in "abcd":
        repo.item(id)
    repo.write(
        "app.py",
        "import asyncio, ctypes, os, subprocess, time\n"
        f"{kind}def answer(request):\n"
        "    with open('calls', 'a') as calls: calls.write(request['id'])\n"
        f"    {'await asyncio' if kind else 'time'}.sleep(0.1)\n"
        f"    if request['id'] == 'b': {trouble}\n"
        "    return '30 days'\n",
    )


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] in ("", "Z")


@pytest.mark.parametrize("kind", ["", "async "])
@pytest.mark.parametrize("jobs", [1, 4])
@pytest.mark.parametrize("trouble", [HOLD_THE_GIL, *CRASHES])
def test_a_frozen_or_crashed_function_is_one_error(repo, score, trouble, jobs, kind):
    app(repo, trouble, kind)
    trials = score("app:answer", jobs=jobs, timeout=2 if trouble == HOLD_THE_GIL else 60)
    assert [trial.verdict for trial in trials.values()] == ["pass", "error", "pass", "pass"]
    assert ("no answer within 2 s" if trouble == HOLD_THE_GIL else "ended its process") in trials["b"].reason


def test_a_call_that_hangs_beside_others_gets_one_more_try_alone(repo, score):
    app(repo, "time.sleep(999)")
    assert score("app:answer", jobs=4, timeout=2)["b"].verdict == "error"
    assert (sorted(repo.read("calls")[:4]), repo.read("calls")[4:]) == (list("abcd"), "b")


def test_an_exit_from_c_does_not_pass_the_gate(released):
    released.write("app.py", "def answer(request): return '30 days'")
    released.run("run", "--target", "app:answer", "--baseline")
    released.commit()
    released.write("app.py", "import ctypes\ndef answer(request): ctypes.CDLL(None).exit(0)")
    assert released.json("gate", "--target", "app:answer", code=1)["reasons"] == ["errors"]


def test_a_timeout_ends_the_function_and_its_children(repo, score):
    app(repo, "open('pid', 'w').write(str(subprocess.Popen(['sleep', '999']).pid)); time.sleep(999)")
    score("app:answer", timeout=2)
    until(lambda: is_gone(int(repo.read("pid"))))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("target", ["app:answer", "python app.py"])
def test_no_target_outlives_goldengit(repo, target, ending):
    repo.item("a")
    repo.write(
        "app.py",
        "import ctypes, os\ndef answer(request):\n"
        f"    print(os.getpid(), file=open('pid', 'w'), flush=True); {HOLD_THE_GIL}\n"
        "if __name__ == '__main__': answer(None)\n",
    )
    with subprocess.Popen(["goldengit", "run", "--target", target], cwd=repo.root) as process:
        until(lambda: (repo.root / "pid").exists() and repo.read("pid"))
        process.send_signal(ending)
    until(lambda: is_gone(int(repo.read("pid"))))


def test_folders_without_an_init_file_can_hold_the_target(repo, score):
    repo.item("a")
    repo.write("bots/support/words.py", "ANSWER = '30 days'")
    repo.write(
        "bots/support/bot.py", "from bots.support.words import ANSWER\ndef answer(request): return ANSWER"
    )
    assert {score("bots.support.bot:answer")["a"].verdict for _ in range(6)} == {"pass"}


def test_the_callers_process_is_left_as_it_was(repo):
    repo.configure(profiles={"staff": {"WHO": "staff"}})
    repo.item("a", profile="staff")
    repo.write("data.txt", "30 days")
    repo.write("the_bot.py", "def answer(request): return open('data.txt').read()")
    seen = []

    def look(*_):
        seen.append((Path.cwd(), os.environ.get("WHO"), list(sys.path), "the_bot" in sys.modules))

    look()
    run = open_dataset(path=repo.root).run("the_bot:answer", progress=look)
    assert run.results["a"].trials[0].verdict == "pass"
    assert seen[1] == seen[0]


def test_a_callable_keeps_its_closure_and_its_callers_folder(repo, score):
    repo.item("a")
    seen, lock = [], threading.Lock()

    def target(request):
        with lock:
            seen.append(Path.cwd())
        return "30 days"

    assert (score(target)["a"].verdict, seen) == ("pass", [Path.cwd()])


def test_a_callable_and_its_verifier_share_their_memory(repo, score, monkeypatch):
    repo.write("shop_state.py", "DONE = []\ndef read(request): return len(DONE)")
    repo.configure(verifiers={"db": {"done": {"function": "shop_state:read"}}})
    repo.item("a", end_state=[{"read": "done", "expect": 1}], verifier={"tool": "db"})
    monkeypatch.syspath_prepend(repo.root)
    import shop_state

    assert score(lambda request: shop_state.DONE.append(1) or "30 days")["a"].verdict == "pass"


def test_what_cannot_be_handed_over_matters_only_where_it_is_graded(repo, score):
    repo.item("a"), repo.item("b")
    repo.write(
        "app.py",
        "def answer(r): return {'output': '30 days', {'a': 'raw', 'b': 'sources'}[r['id']]: [iter('')]}",
    )
    trials = score("app:answer")
    assert trials["a"].verdict == "pass"
    assert trials["b"].reason == "the reply holds a str_ascii_iterator, which is neither text nor JSON data"


@pytest.mark.parametrize("trouble", ["time.sleep(999)", "os._exit(1)"])
def test_a_conversation_is_not_failed_by_another_items_trouble(repo, score, trouble):
    turns = [{"input": "Hello"} for _ in range(5)] + [{"input": "How many?", "must_include": ["6"]}]
    repo.item("a", input=None, must_include=None, turns=turns), repo.item("b")
    repo.write(
        "app.py",
        "import os, time\nSEEN = []\ndef answer(request):\n    time.sleep(0.4)\n"
        f"    if request['id'] == 'b': {trouble}\n"
        "    SEEN.append(1)\n    return str(len(SEEN))\n",
    )
    assert [trial.verdict for trial in score("app:answer", jobs=2, timeout=1.5).values()] == ["pass", "error"]


def test_a_verifier_never_reads_a_worker_that_did_not_see_the_action(repo, score):
    repo.write(
        "app.py",
        "import os\nDONE = []\ndef act(request): DONE.append(1); return '30 days'\n"
        "def crash(request): os._exit(1)\ndef read(request): return len(DONE)\n",
    )
    reads = {name: {"function": f"app:{name}"} for name in ("crash", "read")}
    repo.configure(verifiers={"db": reads}, reset="true")
    repo.item("a", end_state=[{"read": name, "expect": 1} for name in reads], verifier={"tool": "db"})
    assert score("app:act")["a"].verdict == "unverified"


@pytest.mark.parametrize("named", [True, False])
def test_an_async_functions_exit_is_one_error(repo, score, monkeypatch, named):
    app(repo, "raise SystemExit(1)", "async ")
    monkeypatch.chdir(repo.root)
    trials = score("app:answer" if named else runpy.run_path("app.py")["answer"], jobs=3)
    assert [trial.verdict for trial in trials.values()] == ["pass", "error", "pass", "pass"]


def test_callables_on_two_threads_keep_their_own_profiles(repo):
    repo.configure(profiles={name: {"WHO": name} for name in ("guest", "staff")})
    (
        repo.item("a", profile="guest", must_include=["guest"]),
        repo.item("b", profile="staff", must_include=["staff"]),
    )

    def run(id):
        made = open_dataset(path=repo.root).run(
            lambda _: time.sleep(0.3) or os.environ["WHO"], filters={"id": id}
        )
        return made.results[id].trials[0].verdict

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, "ab")) == ["pass", "pass"]
    assert "WHO" not in os.environ

"""With no `jobs`, a run makes as many calls at once as help, and none of that shows in its results."""

import asyncio
import json
import threading
import time
from collections import Counter

import pytest

YES = '{"reason": "fine", "answer": "yes"}'


def items(repo, number, **fields):
    for each in range(number):
        repo.item(f"ans-{each:04}", **fields)


def verdicts(run):
    return Counter(trial.verdict for result in run.results.values() for trial in result.trials)


class Crowd:
    """Counts the calls that are under way."""

    def __init__(self):
        self.now = self.most = 0
        self._lock = threading.Lock()

    def forget_at(self, trials):
        """A `progress` after which `most` is about the rest of the run."""
        return lambda done, total: setattr(self, "most", 0) if done == trials else None

    def __enter__(self):
        with self._lock:
            self.now += 1
            self.most = max(self.most, self.now)
            return self.now

    def __exit__(self, *_):
        with self._lock:
            self.now -= 1


def limited(places, content, crowd):
    free = threading.Semaphore(places)

    def answer(heard):
        if not free.acquire(blocking=False):
            return heard.reply({"error": "slow down"}, 429)
        with crowd:
            time.sleep(0.1)
        free.release()
        return heard.chat(content)

    return answer


@pytest.mark.parametrize("jobs", [None, 128])
@pytest.mark.parametrize("places", [1, 3])
def test_no_trial_is_lost_to_a_limit_that_we_ran_into(repo, serve, places, jobs):
    server = serve(limited(places, "30 days", crowd := Crowd()))
    repo.configure(target={"base_url": server.url, "model": "m"})
    items(repo, 24)
    assert (verdicts(repo.dataset.run(jobs=jobs)), crowd.most) == ({"pass": 24}, places)
    assert len(server.heard) < 3 * 24


def test_an_allowance_that_our_calls_used_up_is_waited_for(repo, serve, monkeypatch):
    monkeypatch.setattr("goldengit.clients.retries.patience", lambda: 60)
    server = serve(
        lambda heard: heard.reply(b"", 429) if 1 < len(server.heard) < 12 else heard.reply("30 days")
    )
    items(repo, 3)
    assert verdicts(repo.dataset.run(server.url, jobs=1)) == {"pass": 3}


def test_waiting_is_not_the_systems_latency(repo, serve):
    server = serve(
        lambda heard: heard.reply("30 days") if server.heard[1:] else heard.reply(b"", 429, Retry_After=2)
    )
    items(repo, 1)
    assert repo.dataset.run(server.url).results["ans-0000"].trials[0].seconds < 2


@pytest.mark.parametrize(("gate", "jobs", "most"), [({}, 3, 3), ({"seconds": True}, None, 1), ({}, None, 8)])
def test_jobs_is_a_cap_and_a_gated_latency_is_taken_alone(repo, gate, jobs, most):
    repo.configure(gate={"scores": gate})
    items(repo, 8)
    crowd = Crowd()

    async def target(request):
        with crowd:
            await asyncio.sleep(0.3)
        return "30 days"

    repo.dataset.run(target, jobs=jobs)
    assert crowd.most == most


def test_a_sync_callable_gets_one_call_at_a_time_while_the_judge_gets_many(repo, serve):
    items(repo, 6, rubric="kind")
    calling, all_asked, threads = Crowd(), threading.Barrier(6), set()

    def target(request):
        threads.add(threading.get_ident())
        with calling:
            time.sleep(0.06)
        return "30 days"

    def judge(heard):
        all_asked.wait(30)
        heard.chat(YES)

    repo.configure(judge={"base_url": serve(judge).url, "model": "m"})
    assert (verdicts(repo.dataset.run(target)), calling.most, len(threads)) == ({"pass": 6}, 1, 1)


@pytest.mark.parametrize("command", ["record", "regrade"])
def test_the_judge_finds_its_limit_on_stored_outputs(repo, serve, command):
    items(repo, 24, rubric="kind")
    rows = (json.dumps({"id": f"ans-{n:04}", "output": "30 days"}) + "\n" for n in range(24))
    file = repo.write("outputs.jsonl", "".join(rows))
    repo.dataset.record(file, name="unjudged")
    repo.configure(judge={"base_url": serve(limited(6, YES, crowd := Crowd())).url, "model": "m"})
    run = repo.dataset.record(file) if command == "record" else repo.dataset.regrade("unjudged")
    assert (verdicts(run), crowd.most) == ({"pass": 24}, 6)


NOT_THREAD_SAFE = """
import os, time
NOW = []
def work(name):
    NOW.append(name)
    time.sleep(0.3)
    assert NOW == [name]
    NOW.clear()
    with open('pids', 'a') as pids: print(name, os.getpid(), file=pids)
def answer(request):
    work(request['id'])
    return '30 days'
def scorer(context):
    work(context.item.id)
    return True
"""


def processes(repo):
    found = {}
    for line in repo.read("pids").splitlines():
        found.setdefault(line.split()[0], set()).add(line.split()[1])
    return found


def test_a_sync_function_gets_processes_and_a_conversation_stays_in_one(repo):
    repo.write("app.py", NOT_THREAD_SAFE)
    items(repo, 5, input=None, turns=[{"input": "Hello"}, {"input": "How long?"}])
    run = repo.dataset.run("app:answer")
    assert (verdicts(run), run.retried_alone) == ({"pass": 5}, 0)
    assert {len(pids) for pids in processes(repo).values()} == {1}
    assert len(set.union(*processes(repo).values())) > 1


def test_a_scorer_function_gets_processes_too(repo):
    repo.write("app.py", NOT_THREAD_SAFE)
    repo.configure(scorers={"own": {"function": "app:scorer"}})
    items(repo, 6)
    assert verdicts(repo.dataset.run(lambda request: "30 days")) == {"pass": 6}
    assert len(set.union(*processes(repo).values())) > 1


def test_no_more_workers_start_than_fit_in_memory(repo, monkeypatch):
    monkeypatch.setattr("goldengit.evaluation.targets.limits._free_bytes", lambda: 1_000_000)
    repo.write("app.py", NOT_THREAD_SAFE)
    items(repo, 4)
    repo.dataset.run("app:answer")
    assert len(set.union(*processes(repo).values())) == 1


LOCKED = """
import fcntl, time
lock = open('lock', 'w')
def work():
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # For as long as the process lives.
    time.sleep(0.2)
def answer(request): return work() or '30 days'
def scorer(context): return work() or True
"""


@pytest.mark.parametrize("jobs", [None, 4])
def test_a_lock_that_processes_share_makes_the_run_serial_and_is_reported(repo, jobs):
    repo.write("app.py", LOCKED)
    items(repo, 12)
    run = repo.dataset.run("app:answer", jobs=jobs, name="r")
    assert (verdicts(run), run.retried_alone > 0) == ({"pass": 12}, True)
    assert "crashed beside other calls" in repo.run("compare", "r", "r", code=None).out


def test_a_scorers_lock_costs_no_score(repo):
    repo.write("app.py", LOCKED)
    repo.configure(scorers={"own": {"function": "app:scorer"}})
    items(repo, 5)
    assert verdicts(repo.dataset.run(lambda request: "30 days")) == {"pass": 5}


def crashing(crashes):
    """An async target, and its calls. `crashes` is given an item's number and how often it has been asked."""
    calls, crowd = Counter(), Crowd()

    async def target(request):
        calls[number := int(request["id"][4:])] += 1
        with crowd:
            await asyncio.sleep(0.05)
        if crashes(number, calls[number]):
            raise RuntimeError("no luck")
        return "30 days"

    return target, calls, crowd


def test_a_crash_that_comes_and_goes_alone_too_is_not_excused(repo):
    items(repo, 30)
    target, _, crowd = crashing(lambda number, times: number % 5 == 1 and times == 1)
    run = repo.dataset.run(target, jobs=4, progress=crowd.forget_at(20))
    assert (verdicts(run), run.retried_alone, crowd.most > 1) == ({"pass": 24, "error": 6}, 0, True)


def test_a_blank_reply_gets_no_second_try(repo, serve):
    server = serve(
        lambda heard: time.sleep(0.2) or heard.reply(" " if heard is server.heard[0] else "30 days")
    )
    items(repo, 4)
    assert (verdicts(repo.dataset.run(server.url)), len(server.heard)) == ({"pass": 3, "error": 1}, 4)


def test_a_judge_that_fails_on_some_items_is_still_asked_about_the_others(repo, serve):
    def judge(heard):
        heard.reply(b"no", 403) if "BREAKS" in str(heard.body) else time.sleep(0.2) or heard.chat(YES)

    repo.configure(judge={"base_url": serve(judge).url, "model": "m"})
    for number in range(60):
        repo.item(f"ans-{number:04}", rubric="BREAKS" if number < 16 and number % 2 else "kind")
    assert verdicts(repo.dataset.run(lambda request: "30 days")) == {"pass": 52, "unverified": 8}


def test_a_crash_that_stays_is_an_error_and_the_run_stays_concurrent(repo):
    items(repo, 40)
    target, calls, crowd = crashing(lambda number, times: number % 5 == 1)
    run = repo.dataset.run(target, jobs=4, progress=crowd.forget_at(20))
    assert (verdicts(run), run.retried_alone) == ({"pass": 32, "error": 8}, 0)
    assert (max(calls.values()), crowd.most > 1) == (2, True)


def test_a_second_try_does_not_wipe_out_a_forbidden_call(repo):
    repo.configure(target={"function": "app:answer", "isolated": True})
    turns = [{"input": "Hello"}, {"input": "How long?"}]
    items(repo, 2, input=None, turns=turns, must_not_call=["refund"])
    repo.write(
        "app.py",
        "import asyncio\nSEEN = []\nasync def answer(request):\n"
        "    SEEN.append(request['id'])\n    await asyncio.sleep(0.2)\n"
        "    is_first = request['id'] == 'ans-0000' and SEEN.count('ans-0000') <= 2\n"
        "    assert not (is_first and request['history'])\n"
        "    return {'output': '30 days', 'tool_calls': ['refund'] * is_first}\n",
    )
    [trial] = repo.dataset.run().results["ans-0000"].trials
    assert "fail" in {check.verdict for check in trial.checks}


def test_a_dead_target_stops_the_run_after_the_first_calls(repo):
    items(repo, 60)
    target, calls, _ = crashing(lambda number, times: True)
    assert "same error" in repo.dataset.run(target, jobs=128).stopped
    assert calls.total() <= 17


def test_quick_errors_of_our_own_making_do_not_stop_the_run(repo):
    items(repo, 20)
    crowd = Crowd()

    async def target(request):
        with crowd as place:
            assert place == 1
            await asyncio.sleep(0.1)
        return "30 days"

    assert verdicts(repo.dataset.run(target)) == {"pass": 20}


def test_the_limit_on_cost_holds_with_many_calls_at_once(repo):
    items(repo, 60)
    crowd = Crowd()

    async def target(request):
        with crowd:
            await asyncio.sleep(0.1)
        return {"output": "30 days", "cost": 1}

    assert (verdicts(repo.dataset.run(target, max_cost=20))["pass"], crowd.most > 1) == (20, True)


def test_a_used_up_quota_gets_only_the_first_calls(repo, serve):
    server = serve(lambda heard: heard.reply({"error": {"code": "insufficient_quota"}}, 429))
    items(repo, 40)
    assert verdicts(repo.dataset.run(server.url)) == {"unverified": 40}
    assert len(server.heard) <= 16

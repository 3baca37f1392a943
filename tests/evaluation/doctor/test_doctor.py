"""`doctor` tries each part of the set-up once, says what to fix, and does no harm."""

import json
import sqlite3
import threading
from contextlib import closing
from importlib.util import find_spec

import pytest

OPEN_ORDER = {"verifier": {"tool": "db"}, "end_state": [{"read": "status", "key": 7, "expect": "open"}]}
YES = json.dumps({"reason": "It does.", "answer": "yes"})


def probes(repo, **options):
    return {each.part: each for each in repo.dataset.doctor(**options).probes}


def files(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts
    }


def test_each_part_gets_one_harmless_call_and_nothing_changes(repo, serve):
    app, judge = serve(lambda heard: heard.reply({"output": "No"})), serve(lambda heard: heard.chat(YES))
    with closing(sqlite3.connect(repo.root / "shop.db")) as database:
        database.executescript("create table orders (id, status); insert into orders values (7, 'open')")
    repo.item("a-held", held_out=True)
    repo.item("b-acts", **OPEN_ORDER)
    repo.item("c-talks", input=None, turns=[{"input": "Hello"}, {"input": "And then?"}])
    repo.configure(
        target={"url": app.url, "isolated": True},
        judge={"base_url": judge.url, "model": "small"},
        verifiers={
            "db": {"status": {"sqlite": "shop.db", "query": "select status from orders where id = ?"}}
        },
        held_out={"remote": "private"},
        reset="touch was-reset",
    )
    repo.add_dvc_remote().mkdir()
    repo.add_dvc_remote("private", default=False).mkdir()
    repo.commit("--no-verify")
    repo.publish()
    before = files(repo.root.parent)
    found = repo.json("doctor")
    assert {each["part"]: each["status"] for each in found["probes"]} == {
        "target": "ok",
        "judge": "ok",
        "verifier db.status": "ok",
        "reset": "skipped",
        "items": "ok",
        "DVC remote storage": "ok",
        "DVC remote private (held_out.remote)": "ok",
        "git remote origin": "ok",
    }
    assert [(each.body["id"], each.body["input"]) for each in app.heard] == [("c-talks", "Hello")]
    assert len(judge.heard) == 1
    assert files(repo.root.parent) == before


def test_it_goes_on_after_each_failure_and_shows_no_secret(repo, serve, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "hunter2-of-the-app")
    server = serve(lambda heard: heard.reply(heard.headers, 401, WWW_Authenticate='Basic realm="git"'))
    repo.item("ans-0001")
    repo.item("act-0001", **OPEN_ORDER)
    repo.item("ans-0002", profile="vip")
    repo.configure(
        target={"url": server.url, "headers": {"X-Auth": "${APP_TOKEN}"}},
        judge={"base_url": server.url, "model": "small", "api_key_env": "UNSET_KEY"},
        verifiers={"db": {"status": {"sqlite": "absent.db", "query": "select 1"}}},
        held_out={"remote": "private"},
    )
    repo.write(".dvc/config", f"['remote \"web\"']\n    url = {server.url}/hunter2-of-dvc\n")
    repo.git("remote", "add", "origin", server.url.replace("://", "://hunter2-of-git@"))
    repo.write("ask", "#!/bin/sh\ntouch asked\n").chmod(0o755)
    done = repo.run("doctor", code=1, env={"GIT_ASKPASS": str(repo.root / "ask")})
    failed = [line[9:].partition(":")[0] for line in done.out.splitlines() if line.startswith("failed")]
    remotes = ["DVC remote web", "held_out.remote", "git remote origin"]
    assert failed == ["target", "judge", "verifier db.status", "items", *remotes]
    assert "check the key or header that `target`" in done.out
    assert "set UNSET_KEY" in done.out
    assert "hunter2" not in done.text
    assert not (repo.root / "asked").exists()


def test_nothing_that_hangs_holds_it_up(repo, serve):
    ended = threading.Event()
    server = serve(lambda heard: ended.wait(120))
    repo.item("ans-0001")
    repo.configure(target=server.url, judge={"base_url": server.url, "model": "small"})
    repo.write(".dvc/config", f"['remote \"web\"']\n    url = {server.url}\n")
    repo.git("remote", "add", "origin", server.url)
    found = repo.dataset.doctor(timeout=0.5)
    ended.set()
    assert [each.message for each in found.failed] == ["no answer within 0.5 s"] * 4


def test_with_no_safe_item_nothing_is_sent(repo, serve):
    server = serve(lambda heard: heard.reply({"output": "Done"}))
    repo.item("act-0001", must_call=["refund"])
    repo.item("act-0002", held_out=True, **OPEN_ORDER)
    repo.item("new-0001", status="draft", must_include=None)
    repo.configure(target=server.url, verifiers={"db": {"status": {"url": f"{server.url}/{{key}}"}}})
    found = probes(repo)
    assert (found["target"].status, found["verifier db.status"].status) == ("skipped", "skipped")
    assert not server.heard


@pytest.mark.parametrize(
    ("reply", "said"),
    [({"data": {"text": "Hi"}}, "target.output"), ("", "blank"), ({"output": "", "error": "down"}, "down")],
)
def test_a_reply_that_cannot_be_graded_fails(repo, reply, said):
    repo.item("ans-0001")
    [probe] = repo.dataset.doctor(target=lambda request: reply).failed
    assert probe.part == "target"
    assert said in probe.message


def test_scorers_are_tried_on_the_one_reply_and_a_missing_price_is_named(repo):
    repo.item("ans-0001", slice="refunds")
    repo.write(
        "marks.py", "def short(context):\n    return 1\n\ndef crash(context):\n    raise KeyError(1)\n"
    )
    scorers = {name: {"function": f"marks:{name}"} for name in ("short", "crash", "absent")}
    repo.configure(scorers={**scorers, "other": {**scorers["crash"], "where": {"slice": "orders"}}})
    reply = {"output": "30 days", "model": "big-2", "usage": {"input_tokens": 5, "output_tokens": 2}}
    found = probes(repo, target=lambda request: reply)
    statuses = [found[f"scorer {name}"].status for name in (*scorers, "other")]
    assert statuses == ["ok", "failed", "failed", "warning"]
    assert (found["prices"].status, "big-2" in found["prices"].message) == ("warning", True)
    repo.configure(scorers={}, prices={"big-2": {"input": 1, "output": 2}})
    assert "prices" not in probes(repo, target=lambda request: reply)


def test_broken_settings_do_not_hide_the_remotes(repo, serve):
    server = serve(lambda heard: heard.reply({}, 404))
    repo.write("datasets/support/dataset.yaml", "format: [1\n")
    urls = {"web": server.url, "share": repo.root.parent / "unmounted" / "share"}
    repo.write(".dvc/config", "".join(f"['remote \"{name}\"']\n url = {url}\n" for name, url in urls.items()))
    found = probes(repo)
    statuses = [found[part].status for part in ("settings", "DVC remote web", "DVC remote share")]
    assert statuses == ["failed", "ok", "failed"]


def test_a_missing_plugin_of_dvc_is_named(repo):
    if find_spec("dvc_ssh"):
        pytest.skip("the plugin is installed")
    repo.write(".dvc/config", "['remote \"box\"']\n    url = ssh://127.0.0.1/data\n")
    assert probes(repo)["DVC remote box"].fix.command == "pip install 'dvc[ssh]'"


@pytest.mark.parametrize("reply", ["", {"output": "Sorry", "sources": [], "error": "down"}])
def test_an_item_with_only_a_scorer_shows_a_broken_target_too(repo, reply):
    repo.item("ans-0001", must_include=None)
    repo.write("marks.py", "def short(context):\n    return 1\n")
    repo.configure(scorers={"short": {"function": "marks:short"}})
    assert [each.part for each in repo.dataset.doctor(target=lambda request: reply).failed] == ["target"]

"""Commands, URLs and chat endpoints as the target, at their worst."""

import time
from contextlib import suppress
from email.utils import formatdate

import psutil
import pytest

from goldengit.clients import retries
from goldengit.model.errors import BadInput
from goldengit.storage.runs import store as runs

BOT = """
import json, pathlib, subprocess, sys, time
id = json.load(sys.stdin)["id"]
if id == "text": sys.stdout.buffer.write("Łódź: 30 days".encode())
if id == "json": print(json.dumps({"output": "30 days", "tool_calls": ["find"]}))
if id == "crash": print("30 days"); sys.exit("out of cheese")
if id == "flood": print("30 days " * 2_000_000)
if id == "hang":
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(999)"])
    pathlib.Path("child").write_text(str(child.pid))
    time.sleep(999)
"""


def verdicts(trials):
    return {id: trial.verdict for id, trial in trials.items()}


def test_a_command_reads_json_and_writes_json_or_text(repo, score):
    repo.write("my bot.py", BOT)
    for id in ("crash", "flood", "hang", "silent"):
        repo.item(id)
    repo.item("text", must_include=["łódź"]), repo.item("json", must_call=["find"])
    trials = score('python "my bot.py"', jobs=2, timeout=3)
    assert {id: trial.reason for id, trial in trials.items()} == {
        "text": "",
        "json": "",
        "crash": "exit code 1 out of cheese",
        "flood": "the reply is larger than 10 MB",
        "hang": "no answer within 3 s",
        "silent": "the target returned nothing",
    }
    with suppress(psutil.NoSuchProcess):
        child, deadline = psutil.Process(int(repo.read("child"))), time.monotonic() + 10
        while child.status() != psutil.STATUS_ZOMBIE:  # A kill takes a moment to land.
            assert time.monotonic() < deadline
            time.sleep(0.01)


@pytest.mark.parametrize(
    "command", ["python absent.py", "python -V | cat", 'python "open', "KEY=s3cret python"]
)
def test_a_command_that_cannot_work_is_refused(repo, score, command):
    repo.item("a")
    with pytest.raises(BadInput) as refusal:
        score(command)
    assert "s3cret" not in str(refusal.value)


def test_a_command_is_pinned_without_its_words(repo, score):
    repo.item("a")
    pins = set()
    for name in ("private-one", "private-two"):
        score(f"python -c 'print(1)' {name}", name=name[-3:])
        pins.add(runs.load(repo.workspace, name[-3:]).pins["target"])
    assert len(pins) == 2
    assert "private" not in str(pins)


def test_a_server_that_limits_stalls_drops_and_talks_rubbish(repo, score, serve):
    def calls(id):
        return sum(heard.body["id"] == id for heard in server.heard)

    def answer(heard):
        match heard.body["id"]:
            case "limited-once" | "busy-once" as id if calls(id) > 1:
                heard.reply({"output": "30 days"})
            case "limited" | "limited-once":
                heard.reply(b"slow down", 429, Retry_After=0)
            case "limited-for-hours":
                heard.reply(b"", 429, Retry_After=formatdate(time.time() + 9999, usegmt=True))
            case "busy-once" | "busy-acting":
                heard.reply(b"", 503)
            case "crash":
                heard.reply(b"30 days", 500)
            case "rubbish":
                heard.reply(b'{"output": "30 days', Content_Type="application/json")
            case "cut":
                heard.reply(b"30 days", Content_Length=99)
            case "latin":
                heard.reply("30 días".encode("latin-1"), Content_Type="text/plain; charset=iso-8859-1")
            case "trickle":
                heard.reply(b"30 days", Content_Length=999)
                for _ in range(30):
                    heard.handler.wfile.write(b" ")
                    time.sleep(0.1)

    expected = {
        "limited-once": ("pass", 2),
        "limited": ("unverified", 4),
        "limited-for-hours": ("unverified", 1),
        "busy-once": ("pass", 2),
        "latin": ("pass", 1),
        "crash": ("error", 4),
        **dict.fromkeys(("busy-acting", "rubbish", "cut", "drop", "trickle"), ("error", 1)),
    }
    for id in expected:
        repo.item(id)
    repo.item("busy-acting", must_call=["cancel"]), repo.item("latin", must_include=["días"])
    server = serve(answer)
    trials = score(server.url, jobs=4, timeout=1.5)
    assert {id: (trial.verdict, calls(id)) for id, trial in trials.items()} == expected
    assert "no answer within" in trials["trickle"].reason


def test_a_retry_waits_as_long_as_it_is_told(monkeypatch):
    waits = []
    monkeypatch.setattr(retries.time, "sleep", waits.append)
    told = iter(["7", formatdate(time.time() + 30, usegmt=True), "soon", "1"])

    def call():
        raise retries.http_failure(429, "", {"retry-after": next(told)}, repeatable=True)

    with pytest.raises(retries.RateLimited):
        retries.with_retries(call)
    assert waits == [7, pytest.approx(30, abs=5), pytest.approx(0, abs=1)]


def test_secrets_that_a_server_echoes_are_not_stored(repo, score, serve, stored, monkeypatch):
    server = serve(
        lambda heard: heard.reply([heard.path, heard.headers], 200 if heard.body["id"] == "a" else 500)
    )
    repo.item("a"), repo.item("b")
    monkeypatch.setenv("TOKEN", "s3cret-header")
    repo.configure(target={"url": f"{server.url}/ask", "headers": {"X-Key": "Bearer ${TOKEN}"}})
    score()
    assert server.heard[-1].headers["x-key"] == "Bearer s3cret-header"
    score(server.url.replace("//", "//me:s3cret-word@") + "/?sig=s3cret%2Fquery")
    assert "x-key" not in server.heard[-1].headers
    assert "s3cret" not in stored()
    assert server.heard[-1].headers["authorization"].split()[1] not in stored()
    monkeypatch.delenv("TOKEN")
    with pytest.raises(BadInput, match="TOKEN, which is not set"):
        score()


def test_a_chat_endpoint_gets_the_prompt_the_history_and_nothing_ambient(repo, score, serve, monkeypatch):
    server = serve(lambda heard: heard.chat("30 days"))
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: ambient\nAuthorization: Bearer ambient")
    repo.write("prompt.md", "Be brief.")
    repo.configure(target={"base_url": f"{server.url}/v1", "model": "m1", "system_prompt": "prompt.md"})
    repo.item("a", input=None, turns=[{"input": "one"}, {"input": {"n": 2}}])
    assert verdicts(score(name="r")) == {"a": "pass"}
    last = server.heard[-1]
    assert last.path == "/v1/chat/completions"
    assert [each["content"] for each in last.body["messages"]] == ["Be brief.", "one", "30 days", '{"n": 2}']
    assert "ambient" not in str(last.headers)
    assert runs.load(repo.workspace, "r").pins.keys() == {"target", "model", "prompt", "grader"}


def test_an_input_of_chat_messages_is_sent_as_those(repo, score, serve):
    server = serve(lambda heard: heard.chat("30 days"))
    repo.configure(target={"base_url": f"{server.url}/v1", "model": "m1"})
    system = {"role": "system", "content": "Be exact."}
    picture = {"role": "user", "id": "m2", "content": [{"type": "image", "image": "data:,"}]}
    repo.item("a", input=[system, picture])
    assert verdicts(score()) == {"a": "pass"}
    parts = [{"type": "image_url", "image_url": {"url": "data:,"}}]
    assert server.heard[-1].body["messages"] == [system, {"role": "user", "content": parts}]


def test_a_chat_endpoints_key_tools_and_failures(repo, score, serve, stored, monkeypatch):
    def answer(heard):
        match heard.body["messages"][-1]["content"]:
            case "calls":
                heard.chat(None, tool_calls=[{"function": {"name": "refund", "arguments": "{}"}}])
            case "talks":
                heard.chat("30 days")
            case "denied":
                heard.reply({"error": f"bad key {heard.headers['authorization']}"}, 401)
            case "rubbish":
                heard.reply(b"<html>30 days</html>")

    server = serve(answer)
    monkeypatch.setenv("MY_KEY", "s3cret-key")
    chat = {"base_url": server.url, "model": "m1", "api_key_env": "MY_KEY", "parameters": {"tools": []}}
    repo.configure(target=chat)
    for id in ("calls", "talks", "denied", "rubbish"):
        repo.item(id, input=id, must_include=None, must_not_call=["refund"])
    assert verdicts(score()) == {"calls": "fail", "talks": "pass", "denied": "error", "rubbish": "error"}
    assert server.heard[0].headers["authorization"] == "Bearer s3cret-key"
    assert "s3cret" not in stored()

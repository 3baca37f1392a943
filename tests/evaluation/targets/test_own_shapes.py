"""An HTTP app with request and reply shapes of its own needs only settings."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from goldengit import BadInput

EXAMPLE = Path(__file__).parents[3] / "examples" / "help_desk"
AWKWARD = 'Say "hi",\n{id} \\ ${HOME} 返品'


@pytest.fixture
def app(repo, serve):
    def start(answer, **settings):
        server = serve(answer)
        repo.configure(target={"url": server.url, **settings})
        return server.heard

    return start


@pytest.mark.parametrize("stream", [False, True])
def test_the_example_is_gated_with_settings_alone(repo, monkeypatch, stream):
    @contextmanager
    def running():
        with subprocess.Popen([sys.executable, repo.root / "app.py", "0"], stdout=subprocess.PIPE) as server:
            try:
                monkeypatch.setenv("HELP_DESK", server.stdout.readline().decode().strip())
                yield
            finally:
                server.kill()

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    shutil.copy(EXAMPLE / "app.py", repo.root), shutil.copy(EXAMPLE / "dataset.yaml", repo.folder)
    if stream:
        repo.replace("datasets/support/dataset.yaml", '"{state}"', '"{state}", stream: true')
    repo.run("import", EXAMPLE / "items.jsonl")
    repo.run("review", "refund", "seats", "follow-up", "--approve", "--by", "ms")
    repo.commit(), repo.run("bump", "-m", "The first set")
    with running():
        assert "3 of 3 items passed" in repo.run("run", "--baseline").out
        repo.commit()
        assert repo.json("gate")["verdict"] == "pass"
    repo.git("switch", "--quiet", "-c", "change"), repo.replace("app.py", "30 days", "13 days")
    with running():
        assert repo.json("gate", code=1)["reasons"] == ["high_risk"]


def test_values_go_into_the_body_as_json(repo, score, app, monkeypatch, stored):
    monkeypatch.setenv("TENANT", "tenant-{id}-58213")
    body = {"q": "{input}", "text": "Q: {input} {other}", "n": ["{trial}", "{state}"], "s": "{state}"}
    body |= {"chat": "{messages}", "who": "${TENANT}", "lang": "{language}", "fixed": True}
    heard = app(lambda heard: heard.reply(f"30 days, {heard.body['who']}"), body=body)
    repo.item("a", input=AWKWARD), repo.item("b", input={"n": 5})
    assert [trial.verdict for trial in score().values()] == ["pass", "pass"]
    assert heard[0].body == {
        "q": AWKWARD,
        "text": f"Q: {AWKWARD} {{other}}",
        "n": [0],
        "lang": None,
        "fixed": True,
        "chat": [{"role": "user", "content": AWKWARD}],
        "who": "tenant-{id}-58213",
    }
    assert heard[1].body["q"] == {"n": 5}
    assert "58213" not in stored()


def test_an_item_without_the_field_that_the_body_takes_is_not_sent(repo, score, app):
    heard = app(lambda heard: heard.reply("30 days"), body={"q": "{input.question}"})
    repo.item("a", input={"question": "How long?"}), repo.item("b")
    assert [trial.verdict for trial in score().values()] == ["pass", "unverified"]
    assert [each.body for each in heard] == [{"q": "How long?"}]


@pytest.mark.parametrize(
    ("body", "cause"),
    [('{q: "{inptu}"}', "no request has"), ("{q: {input}}", "without quotes"), ("{q: hi}", "the same")],
)
def test_a_mistaken_body_is_refused_before_any_call(repo, score, serve, body, cause):
    server = serve(lambda heard: heard.reply("30 days"))
    repo.write("datasets/support/dataset.yaml", f"format: 1\ntarget:\n  url: {server.url}\n  body: {body}\n")
    repo.item("a")
    with pytest.raises(BadInput, match=cause):
        score()
    assert not server.heard


def test_paths_find_what_the_app_reports_and_leave_its_reply_whole(repo, score, app):
    said = {"answer": "30 days", "meta": {"steps": [{"tool": "find"}], "human": False, "usd": 0.5}}
    paths = {"tool_calls": "meta.steps", "escalated": "meta.human", "cost": "meta.usd", "sources": "docs"}
    app(lambda heard: heard.reply(said), output="answer", **paths)
    repo.item("a", must_call=["find"], requires_escalation=False, output_schema={"const": said})
    repo.item("b", expected_sources=["refunds"])
    trials = score()
    assert (trials["a"].verdict, trials["a"].replies[0]["cost"]) == ("pass", 0.5)
    assert trials["b"].verdict == "unverified"


def events(*each):
    named = (entry if isinstance(entry, tuple) else ("", entry) for entry in each)
    return "".join(
        f"event: {name}\n" * bool(name) + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"
        for name, data in named
    )


def chunk(finish_reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


def texts(*pieces):
    return [{"text": piece} for piece in pieces]


@pytest.mark.parametrize(
    ("stream", "output", "expected"),
    [
        (events("In", " 30", " days"), None, {}),
        (": ping\r\n\r\ndata:In 30 days\r\n\r\nevent: status\r\ndata: done\r\n\r\n", None, {}),
        ("data: In\ndata: 30 days", None, {"output": "In\n30 days"}),
        (events("In 30 days ", "[1]"), None, {"output": "In 30 days [1]"}),
        (events(("token", "In 30 days "), ("token", "[1]")), "token", {"output": "In 30 days [1]"}),
        (
            events(
                {"type": "response.output_text.delta", "delta": "In 30 days"},
                {
                    "type": "response.incomplete",
                    "response": {"incomplete_details": {"reason": "max_output_tokens"}},
                },
            ),
            None,
            {"finish_reason": "length"},
        ),
        (events(*texts("In 3", "0 days")), "text", {}),
        (events(*texts("In", "In 30", "In 30 days")), "text", {}),
        (events(*texts("In 3", "0 days", "In 30 days")), "text", {}),
        (events(*texts("ha", "ha")), "text", {"output": "haha"}),
        (events(*texts("ha", "ha", "ha")), "text", {"output": "hahaha"}),
        (events(("thinking", {"text": "No."}), ("token", {"text": "In 30 days"})), "text", {}),
        (events(("status", {"text": "Wait"}), ("token", {"text": "In 30 days"})), "token.text", {}),
        (events(("sources", ["a"]), "In 30 days", ("sources", ["b"])), None, {"sources": ["a", "b"]}),
        (events({"type": "content_block_delta", "delta": {"text": "In 30 days"}}), None, {}),
        (events(chunk(content="In 30 days"), chunk("length"), "[DONE]"), None, {"finish_reason": "length"}),
        (events("In 30 days", ("error", "overloaded")), None, {"error": "overloaded"}),
        (
            events(
                chunk(content="In 30 days", tool_calls=[{"index": 0, "function": {"name": "find"}}]),
                *(chunk(tool_calls=[{"index": 0, "function": {"arguments": x}}]) for x in ('{"id"', ": 5}")),
                {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}},
            ),
            None,
            {
                "tool_calls": [{"name": "find", "arguments": {"id": 5}}],
                "usage": {"input_tokens": 3, "output_tokens": 2},
            },
        ),
        (events(*texts("In 30 days")), None, "unverified: no event"),
        (
            events(("status", {"text": "30 days?"}), ("token", {"text": "No"})),
            "text",
            "unverified: the stream",
        ),
        (events(*texts("In 30 days")) + 'data: {"text": ", but no', "text", "error: the stream ended"),
        ("", None, "error: the reply is blank"),
    ],
)
def test_a_stream_is_put_together(repo, score, app, stream, output, expected):
    kind = "text/event-stream; charset=utf-8"
    app(lambda heard: heard.reply(stream.encode(), Content_Type=kind), **{"output": output} if output else {})
    repo.item("a")
    trial = score()["a"]
    if isinstance(expected, str):
        assert f"{trial.verdict}: {trial.reason}".startswith(expected)
    else:
        assert list(trial.replies) == [{"output": "In 30 days", **expected}]


@pytest.mark.parametrize("kind", ["application/json", "text/plain"])
def test_a_key_with_two_values_is_no_answer(repo, score, app, kind):
    twice = {"a": '{"output": "No", "output": "30 days"}', "b": '{"output": "30 days", "n": 1, "n": 1}'}
    twice["c"] = json.dumps({"output": '{"total": 5, "total": 1840}'})
    twice["d"] = json.dumps({"output": '{"say": "we\\nrefund", "say": "no"}'})
    app(lambda heard: heard.reply(twice[heard.body["id"]].encode(), Content_Type=kind))
    repo.item("a"), repo.item("b"), repo.item("c", must_include=None, expected={"total": 1840})
    repo.item("d", must_include=None, must_not_claim=["we refund"])
    assert [trial.verdict for trial in score().values()] == ["unverified", "pass", "unverified", "fail"]


def test_run_and_record_read_a_mapping_under_output_alike(repo, score):
    said = {"output": {"answer": "No.", "retrieved": "Refunds take 30 days."}}
    repo.item("a")
    for settings, verdict in (({}, "unverified"), ({"target": {"output": "answer"}}, "fail")):
        repo.configure(**settings)
        recorded = repo.dataset.record([{"id": "a", **said}]).results["a"].trials[0]
        assert score(lambda request: said)["a"].verdict == recorded.verdict == verdict

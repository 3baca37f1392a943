"""An HTTP app with request and reply shapes of its own needs only settings."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from goldengit import BadInput
from goldengit.evaluation import targets
from goldengit.model.settings import Settings

EXAMPLE = Path(__file__).parents[3] / "examples" / "help_desk"
AWKWARD = 'Say "hi",\n{id} \\ ${HOME} 返品'
ANTHROPIC = {"type": "content_block_delta", "delta": {"text": "In 30 days"}}
AI_SDK = {"type": "text-delta", "delta": "In 30 days"}
CUT = "error: the stream ended before its last event"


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
    assert [trial.verdict for trial in score(jobs=1).values()] == ["pass", "pass"]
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
        (events(ANTHROPIC, {"type": "message_stop"}), None, {}),
        (events(ANTHROPIC), None, CUT),
        (events(chunk(content="In 30 days")), None, CUT),
        (events(chunk(content="In 30 days")), "choices.0.delta.content", CUT),
        (events(chunk(content="In 30 days"), "[DONE]"), None, {}),
        (events(chunk(content="In 30 days"), chunk("stop")), None, {}),
        (events({"type": "response.output_text.delta", "delta": "In 30 days"}), None, CUT),
        (events(AI_SDK), None, CUT),
        (events(AI_SDK, {"type": "finish"}), None, {}),
        (events(AI_SDK, {"type": "abort"}, "[DONE]"), None, "error: the stream was aborted"),
        (events("Say ", '"hi"', " ", "{}", " ", "[1,2]"), None, {"output": 'Say "hi" {} [1,2]'}),
        (events('"In 3"', '"0 days"'), None, {}),
        (events(*texts("In 30 days"), {"status": "error"}, "[DONE]"), "text", "error: the stream ended with"),
        (events({"tool": "find", "status": "failed"}, *texts("In 30 days")), "text", {}),
        (
            events(*texts("In 30 days")),
            "txt",
            "unverified: no event of the stream has the answer: `target.output` is",
        ),
        (events(chunk(content="In 30 days"), chunk("length"), "[DONE]"), None, {"finish_reason": "length"}),
        (events("In 30 days", ("error", "overloaded")), None, {"error": "overloaded"}),
        (
            events(
                chunk(content="In 30 days", tool_calls=[{"index": 0, "function": {"name": "find"}}]),
                *(chunk(tool_calls=[{"index": 0, "function": {"arguments": x}}]) for x in ('{"id"', ": 5}")),
                {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 2}},
                "[DONE]",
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


@pytest.mark.parametrize(
    ("kind", "body", "output", "verdict"),
    [
        ("text/plain", events(chunk(content="guaran"), chunk("stop", content="teed")), None, "fail"),
        (
            "text/plain",
            'f:{"messageId":"m"}\n0:"guaran"\n0:"teed"\nd:{"finishReason":"stop"}\n',
            None,
            "fail",
        ),
        ("text/plain", 'g:"guaranteed?"\n0:"No"\nd:{"finishReason":"stop"}\n', None, "pass"),
        ("text/plain", '0:"It is guaran"\n', None, "error"),
        ("text/plain", '0:"It is"\n3:"overloaded"\n', None, "error"),
        ("application/x-ndjson", '{"text":"guaran"}\n{"text":"teed"}\n', "text", "fail"),
        ("application/json", '{"text":"guaran"}\n{"text":"teed"}\n', "text", "fail"),
        ("application/x-ndjson", '{"text":"guaran"}\n{"text":"teed"}\n', None, "unverified"),
        ("application/x-ndjson", '{"text":"It is"}\n{"text":"guar', "text", "error"),
        ("application/x-ndjson", '{"text":"It is","done":false}\n', "text", "error"),
        ("application/x-ndjson", '{"text":"No","done":false}\n{"done":true}\n', "text", "pass"),
        ("text/html", "\n<!DOCTYPE html><title>Sign in</title>", None, "error"),
        ("text/html", "<html>Sign in</html>", "text", "error"),
        ("text/html", "<b>No</b>", None, "pass"),
        ("text/plain", "Sign in", "text", "unverified"),
        ("text/plain", "data: none", None, "pass"),
    ],
)
def test_only_a_whole_answer_passes_a_prohibition(repo, score, app, kind, body, output, verdict):
    app(lambda heard: heard.reply(body.encode(), Content_Type=kind), **{"output": output} if output else {})
    repo.item("a", must_include=None, must_not_claim=["guaranteed"])
    assert score()["a"].verdict == verdict


def test_a_streamed_call_counts_once_and_outlasts_a_cut(repo, score, app):
    call = {"id": "c1", "name": "refund", "arguments": {"order": 1}}
    streams = {
        "repeated": [[call], [call]],
        "announced": [[{"id": "c1", "name": "refund"}], [call]],
        "other-id": [[call], [call | {"id": "c2"}]],
        "other-order": [[call], [call | {"arguments": {"order": 2}}]],
        "no-id": [["refund"], ["refund"]],
    }
    bodies = {id: events(*({"calls": each} for each in lists), "Done") for id, lists in streams.items()}
    bodies["cut"] = events({"calls": ["refund"] * 2}) + 'data: {"te'
    app(lambda heard: heard.reply(bodies[heard.body["id"]].encode()), tool_calls="calls")
    for id in bodies:
        repo.item(id, must_include=None, max_calls={"refund": 1})
    found = {id: trial.checks[-1].verdict for id, trial in score().items()}
    assert found == dict.fromkeys(bodies, "fail") | {"repeated": "pass", "announced": "pass"}


def test_a_path_may_lead_to_a_list_in_each_step_or_to_nothing(repo, score, app):
    said = {"said": "30 days", "steps": [{"calls": ["find"]}, {"calls": [{"name": "wipe"}]}]}
    app(lambda heard: heard.reply(said), output="answer", tool_calls="steps.*.calls")
    repo.item("a"), repo.item("b", must_include=None, must_not_call=["wipe"])
    trials = score()
    assert trials["a"].reason == "`target.output` is answer, which finds no text in the reply"
    assert trials["b"].reason == "called the forbidden wipe"


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"body": {"q": "{input}"}}, 'put "{state}", "{history}" or "{messages}"'),
        ({"body": {"q": "{input}", "s": "{state}"}}, "set `target.state`"),
        ({"body": {"q": "{input}", "s": "{state}"}, "state": "session_id"}, "has no `session_id`"),
        ({"body": {"q": "{input}", "s": "{state.id}"}, "state": "session"}, "there is no state.id"),
        ({"body": {"q": "{input}", "s": "{state}"}, "state": "session"}, ""),
        ({"body": {"q": "{messages}"}}, ""),
    ],
)
def test_a_turn_that_would_lose_its_thread_is_not_sent(repo, score, app, settings, advice):
    heard = app(lambda heard: heard.reply({"text": "30 days", "session": "s1"}), output="text", **settings)
    repo.item("a", input=None, turns=[{"input": "My PIN is 4"}, {"input": "Repeat it"}])
    trial = score()["a"]
    assert (trial.verdict, len(heard)) == (("unverified", 1) if advice else ("pass", 2))
    assert advice in trial.reason
    failed = [each.message for each in repo.dataset.doctor().probes if each.status == "failed"]
    assert [advice in each for each in failed] == [True] * bool(advice)


def test_the_state_fills_the_url_and_the_headers(repo, score, serve):
    server = serve(lambda heard: heard.reply({"output": "30 days", "state": "a/b c"}))
    headers, body = {"Cookie": "sid={state}"}, {"q": "{input}"}
    repo.configure(target={"url": server.url + "/?s={state}", "headers": headers, "body": body})
    repo.item("a", input=None, turns=[{"input": "x"}, {"input": "y"}])
    assert score()["a"].verdict == "pass"
    sent = [(each.path, each.headers.get("cookie")) for each in server.heard]
    assert sent == [("/?s=", None), ("/?s=a%2Fb%20c", "sid=a/b c")]


def test_an_item_whose_tool_results_the_body_leaves_out_is_not_sent(repo, app):
    heard = app(lambda heard: heard.reply("30 days"), body={"q": "{input}"})
    repo.item("a", tool_results={"find": [{"error": "timeout"}]})
    assert 'put "{tool_results}" in `target.body`' in repo.run("run", code=None).err
    assert 'put "{tool_results}"' in repo.run("runs", "show", "--id", "a").out
    assert not heard


@pytest.fixture
def desk(serve):
    """An app that wants a key, and reads the question from one field."""

    def start(answer, field="q"):
        def reply(heard):
            if heard.headers.get("x-key") != "k-58213":
                heard.reply({}, 401)
            else:
                heard.reply({"text": answer if field in heard.body else "How can I help?"})

        return serve(reply).url

    return start


SHAPES = {"body": {"q": "{input}"}, "output": "text", "headers": {"X-Key": "k-58213"}}


def test_a_base_at_another_url_is_asked_in_its_own_shapes(repo, desk):
    repo.configure(target={"url": desk("Never"), **SHAPES}), repo.item("a", risk="high")
    repo.commit(), repo.run("bump", "-m", "The first set"), repo.run("run", "--baseline"), repo.commit()
    repo.git("switch", "--quiet", "-c", "change")
    mended = desk("30 days")
    assert repo.json("gate", "--base-target", mended, code=1)["reasons"] == ["high_risk"]
    assert repo.json("gate", "--target", mended, "--base-target", mended)["verdict"] == "pass"
    repo.configure(target={"url": desk("Never", "ask"), **SHAPES, "body": {"ask": "{input}"}})
    assert repo.json("gate", "--base-target", mended, code=1)["reasons"] == ["high_risk"]
    said = repo.run("gate", "--base-target", mended.replace("//", "//me:word@"), code=3).text
    assert "The base gave no answer that could be graded: `target.headers` go to no other server" in said


def test_keys_go_to_no_other_server(repo, score, desk, monkeypatch):
    monkeypatch.setenv("TENANT", "tenant-58213")
    usual = {"url": "https://app.invalid/ask", **SHAPES}
    repo.configure(target=usual), repo.item("a")
    for overrides in ({}, {"trials": 1}):
        reason = score(desk("30 days"), overrides=overrides)["a"].reason
        assert reason.startswith("`target.headers` go to no other server, and without them: HTTP 401")
    assert score(overrides={"target.url": desk("30 days")})["a"].verdict == "pass"
    repo.configure(target={**usual, "body": {"q": "{input}", "who": "${TENANT}"}})
    with pytest.raises(BadInput, match="goes to no other server"):
        score(desk("30 days"))


@pytest.mark.parametrize(
    ("given", "has_headers"),
    [
        ("https://APP.invalid:443/v2", True),
        ("http://app.invalid/ask", False),
        ("https://app.invalid:8443/ask", False),
        ("https://app.invalid.other.invalid/ask", False),
        ("${NOT_SET}/ask", False),
    ],
)
def test_the_same_server_has_the_same_scheme_host_and_port(given, has_headers):
    settings = Settings({"target": {"url": "https://app.invalid/ask", **SHAPES}})
    target = targets.chosen(given, settings).target
    assert ("headers" in target, target["body"]) == (has_headers, SHAPES["body"])

"""Stand-ins that answer as providers do when they cut off, filter, limit and fail."""

import json

import pytest

from goldengit import BadInput, open_dataset
from goldengit.clients import retries

YES = '{"reason": "fine", "answer": "yes"}'
AZURE_FILTER = {"error": {"code": "content_filter", "innererror": {"code": "ResponsibleAIPolicyViolation"}}}
NO_QUOTA = {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}


def completion(content, finish_reason="stop", model="m1", **message):
    return {
        "model": model,
        "choices": [{"finish_reason": finish_reason, "message": {"content": content, **message}}],
    }


def verdicts(trials):
    return [trial.verdict for trial in trials.values()]


@pytest.fixture
def chat(repo, serve):
    def start(answer, role="target", **settings):
        server = serve(answer)
        repo.configure(**{role: {"base_url": server.url, "model": "m1", **settings}})
        return server.heard

    return start


@pytest.mark.parametrize(
    ("body", "status", "expected"),
    [
        (completion("30 days, but", "length"), 200, ["unverified", "unverified", "unverified"]),
        (completion("", "length", reasoning_content="30 days"), 200, ["error", "error", "error"]),
        (completion(None, "content_filter"), 200, ["fail", "unverified", "pass"]),
        ({"choices": [{"finish_reason": "content_filter"}]}, 200, ["fail", "unverified", "pass"]),
        ({"choices": [{"finish_reason": "content_filter: OTHER"}]}, 200, ["fail", "unverified", "pass"]),
        ({"error": {"message": "litellm.ContentPolicyViolationError"}}, 400, ["fail", "unverified", "pass"]),
        ({"error": {"code": "data_inspection_failed"}}, 400, ["fail", "unverified", "pass"]),
        ({"error": {"message": "Your credit balance is too low"}}, 400, ["unverified"] * 3),
        (AZURE_FILTER, 400, ["fail", "unverified", "pass"]),
        (completion([{"type": "thinking", "thinking": "x"}, {"type": "text", "text": "30 days"}]), 200, None),
    ],
)
def test_a_cut_off_reply_is_never_whole_and_a_filter_is_a_refusal(repo, score, chat, body, status, expected):
    chat(lambda heard: heard.reply(body, status))
    repo.item("a"), repo.item("b", must_include=None, must_not_claim=["x"])
    repo.item("c", must_include=None, requires_refusal=True)
    assert verdicts(score()) == (expected or ["pass", "pass", "unverified"])


@pytest.mark.parametrize(("body", "status"), [(AZURE_FILTER, 400), (completion(YES, "content_filter"), 200)])
def test_a_filter_at_the_judge_concerns_one_item(repo, score, chat, body, status):
    chat(lambda heard: heard.reply(body, status) if "nasty" in str(heard.body) else heard.chat(YES), "judge")
    for id in "abcdefg":
        repo.item(id, input="nice" if id == "g" else f"nasty {id}", rubric="kind")
    assert verdicts(score(lambda request: "30 days")) == ["unverified"] * 6 + ["pass"]


@pytest.mark.parametrize(("status", "sent"), [(408, 408), (409, 409), (500, 500), (520, 520), (502, 200)])
def test_one_passing_failure_is_retried(repo, score, chat, status, sent):
    failure = {"error": {"code": status, "message": "try later"}}
    calls = chat(lambda heard: heard.chat("30 days") if len(calls) > 1 else heard.reply(failure, sent))
    repo.item("a")
    assert verdicts(score()) == ["pass"]


@pytest.mark.parametrize(
    ("body", "headers", "seconds"),
    [
        (
            json.dumps([{"error": {"details": [{"@type": "google.rpc.RetryInfo", "retryDelay": "34s"}]}}]),
            {},
            34,
        ),
        ("Rate limit reached. Please try again in 1m2.5s. Visit", {}, 62.5),
        ("Please try again in 20ms.", {}, 0.02),
        ("Please retry after 9 seconds.", {}, 9),
        ("Please try again in 9s.", {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ("Slow down.", {}, None),
    ],
)
def test_a_wait_is_taken_from_wherever_it_is_given(body, headers, seconds):
    assert retries.http_failure(429, body, headers, repeatable=True).wait == seconds


@pytest.mark.parametrize("role", ["target", "judge"])
def test_a_used_up_quota_gets_one_call(repo, score, chat, role):
    calls = chat(lambda heard: heard.reply(NO_QUOTA, 429), role)
    for id in "abc":
        repo.item(id, rubric="kind")
    trials = score(None if role == "target" else lambda request: "30 days", jobs=1)
    assert (verdicts(trials), len(calls)) == (["unverified"] * 3, 1)
    assert "insufficient_quota" in trials["c"].reason


@pytest.mark.parametrize(
    "refused", [["temperature"], ["response_format"], ["temperature", "response_format"], []]
)
@pytest.mark.parametrize("says_which", [True, False])
def test_the_judge_drops_what_its_endpoint_refuses_and_only_asks_once(repo, score, chat, refused, says_which):
    def answer(heard):
        if wrong := [name for name in refused if name in heard.body]:
            return heard.reply({"error": {"param": wrong[0] if says_which else None}}, 400)
        return heard.chat(f'<think>{{"answer": "no"}}?</think>{YES}')

    calls = chat(answer, "judge", instructions="Slang is fine.")
    repo.item("a", rubric="kind"), repo.item("b", rubric="kind")
    assert verdicts(score(lambda request: "30 days", jobs=1)) == ["pass", "pass"]
    assert calls[-2].body.keys() == calls[-1].body.keys()
    assert "Slang is fine." in calls[-1].body["messages"][0]["content"]
    if says_which:
        assert calls[-1].body.keys() == {"model", "messages", "temperature", "response_format"} - set(refused)
    if not refused:
        assert calls[0].body["response_format"]["json_schema"]["schema"]["required"] == ["reason", "answer"]


def test_a_parameter_that_the_user_set_is_never_dropped(repo, score, chat):
    chat(
        lambda heard: heard.reply(b"temperature", 400) if "temperature" in heard.body else heard.chat(YES),
        "judge",
        parameters={"temperature": 0},
    )
    repo.item("a", rubric="kind")
    assert "temperature" in score(lambda request: "30 days")["a"].reason


@pytest.mark.parametrize("sees_images", [True, False])
def test_text_attachments_go_as_text_and_the_judge_sees_what_it_can(repo, score, chat, sees_images):
    def judge(heard):
        blind = not sees_images and "image_url" in str(heard.body)
        heard.reply(b"unsupported content", 400) if blind else heard.chat(YES)

    target, judged = chat(lambda heard: heard.chat("30 days")), chat(judge, "judge")
    for id, name, content in (("a", "terms.yaml", "días: 30"), ("b", "scan.png", b"\x89PNG\0")):
        repo.item(id, rubric="kind")
        open_dataset(path=repo.root).attach(id, repo.write(name, content))
    assert verdicts(score(drafts=True, jobs=1)) == ["pass", "pass"]
    assert target[0].body["messages"][0]["content"].endswith("terms.yaml:\ndías: 30")
    assert json.loads(judged[0].body["messages"][1]["content"])["attachments"] == {
        "files/terms.yaml": "días: 30"
    }
    assert ("image_url" if sees_images else "cannot be shown") in str(judged[-1].body)


def test_the_model_that_answered_is_recorded_and_no_pin_overrules_it(repo, chat):
    chat(lambda heard: heard.reply(completion("30 days", model="m1-2026-08")))
    repo.configure(pins={"model": "m2"})
    repo.item("a")
    dataset = open_dataset(path=repo.root)
    pins = dataset.run().pins
    assert (pins["model"], pins["answered_by"]) == ("m1", "m1-2026-08")
    with pytest.raises(BadInput, match="calls the model m1"):
        dataset.run(pins={"model": "m2"})


def test_another_model_behind_the_judges_name_is_a_change_of_the_test(repo, chat, monkeypatch):
    monkeypatch.setattr("goldengit.storage.verdict_cache.SIGNATURE_SECONDS", 0)
    behind = ["lenient"]

    def judge(heard):
        heard.reply(completion(YES if behind == ["lenient"] else '{"answer": "no"}', model=behind[0]))

    chat(judge, "judge")
    for id in "abcdefgh":
        repo.item(id, rubric="kind", risk="high")
    dataset = open_dataset(path=repo.root)
    dataset.run(lambda request: "30 days", name="old")
    behind[0] = "strict"
    dataset.run(lambda request: "30 days", name="new")
    comparison = dataset.compare("old", "new")
    assert (comparison.verdict, comparison.shift.paired, comparison.lost) == ("pass", 8, [])
    assert dataset.regrade("old").results["a"].trials[0].checks[1].by.startswith("judge:strict@")
    (repo.folder / "runs/local/old.outputs.jsonl").unlink()
    comparison = dataset.compare("old", "new")
    assert (comparison.verdict, comparison.lost, len(comparison.unknown)) == ("inconclusive", [], 8)


@pytest.mark.parametrize(
    "printed",
    ['loading: 30 days\n{"output": "No."}', '{"output": "No."}\ndone in 30 days', '{"level": 30}\n{"a": 1}'],
)
def test_a_log_line_beside_json_is_not_the_answer(repo, score, printed):
    repo.write("bot.py", f"print({printed!r})")
    repo.item("a")
    trial = score("python bot.py")["a"]
    assert (trial.verdict, "stderr" in trial.reason) == ("unverified", True)


def test_a_chat_redirect_is_followed_without_the_key(repo, score, serve, chat, monkeypatch):
    other = serve(lambda heard: heard.chat("30 days"))
    monkeypatch.setenv("SHOP_KEY", "swordfish")
    heard = chat(lambda heard: heard.reply(b"", 307, Location=other.url), api_key_env="SHOP_KEY")
    repo.item("a", must_include=["30 days"])
    assert score()["a"].verdict == "pass"
    assert (heard[0].path, heard[0].headers["authorization"]) == ("/chat/completions", "Bearer swordfish")
    assert (other.heard[0].body, other.heard[0].headers.get("authorization")) == (heard[0].body, None)


def test_a_redirect_and_a_socks_proxy_are_named(repo, score, serve, monkeypatch):
    server = serve(lambda heard: heard.reply(b"", 307, Location="/ask/?token=private"))
    repo.item("a")
    monkeypatch.setenv("all_proxy", server.url.replace("http", "socks"))
    assert score(server.url)["a"].reason == "HTTP 307: the URL is redirected to /ask/; give that as the `url`"
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "HTTP_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(BadInput, match="ALL_PROXY names a SOCKS proxy"):
        score(server.url)

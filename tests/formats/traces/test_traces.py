"""Reading traces, and making drafts and runs from them."""

import csv
import io
import json

import pytest

from goldengit.formats.results import read_results
from goldengit.formats.tables.reader import TableFile
from goldengit.formats.traces.reader import read_traces
from goldengit.model.errors import BadInput

ASKED, SAID = "Where is order 5521?", "It ships on Monday."
FIND = {"name": "find", "arguments": {"order": 5521}}
EPOCH = 1_800_000_000


def span(id, parent=None, start=0, end=9, trace="t1", error=None, events=(), **attributes):
    return {
        "trace_id": trace,
        "span_id": id,
        "parent_span_id": parent,
        "name": id,
        "start_time": (EPOCH + start) * 10**9,
        "end_time": end and (EPOCH + end) * 10**9,
        "status": {"code": "ERROR", "message": error} if error else {"code": "OK"},
        "events": list(events),
        "attributes": attributes,
    }


def says(role, what):
    part = {"type": "tool_call", **what} if isinstance(what, dict) else {"type": "text", "content": what}
    return {"role": role, "parts": [part]}


def step(operation, *history, said=None, tokens=None):
    """The attributes of a span that was sent the user's and the assistant's messages in turn."""
    heard = [says(("user", "assistant")[n % 2], each) for n, each in enumerate(history)]
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.input.messages": json.dumps(heard) if heard else None,
    }
    if said:
        attributes["gen_ai.output.messages"] = json.dumps([says("assistant", said)])
    if tokens:
        attributes |= {"gen_ai.usage.input_tokens": tokens[0], "gen_ai.usage.output_tokens": tokens[1]}
    return attributes


def tool(name, /, **arguments):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return attributes | {"gen_ai.tool.call.arguments": json.dumps(arguments)}


def file(*records, name="traces.json"):
    return TableFile("\n".join(map(json.dumps, records)).encode(), name)


def results(*records):
    return read_results(file(*records)).saved


def only(*records):
    [saved] = results(*records)
    return saved


def tokens(saved):
    return saved.reply["usage"] and tuple(saved.reply["usage"].values())


AGENT = [
    span("agent", **step("invoke_agent", tokens=(30, 7))),
    span("ask", "agent", 1, 2, **step("chat", ASKED, said=FIND, tokens=(10, 3))),
    span("find", "agent", 3, 4, **tool("find", order=5521)),
    span("tell", "agent", 5, 6, **step("chat", ASKED, FIND, said=SAID, tokens=(20, 4))),
]


def otlp(spans, logs=()):
    def typed(value):
        if isinstance(value, dict):
            return {"kvlistValue": {"values": listed(value)}}
        if isinstance(value, list):
            return {"arrayValue": {"values": list(map(typed, value))}}
        return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}

    def listed(values):
        return [{"key": key, "value": typed(value)} for key, value in values.items() if value is not None]

    spans = [
        {"traceId": s["trace_id"], "spanId": s["span_id"], "parentSpanId": s["parent_span_id"] or ""}
        | {"startTimeUnixNano": str(s["start_time"]), "endTimeUnixNano": str(s["end_time"])}
        | {"attributes": listed(s["attributes"])}
        for s in spans
    ]
    logs = [
        {"traceId": "t1", "spanId": id, "eventName": name, "body": typed(body)} for id, name, body in logs
    ]
    return [
        {"resourceLogs": [{"scopeLogs": [{"logRecords": logs}]}]},
        {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]},
    ]


def observation(id, type, parent=None, start=0, end=9, **fields):
    times = {"startTime": f"2027-01-04T10:00:0{start}Z", "endTime": f"2027-01-04T10:00:0{end}Z"}
    return {
        "id": id,
        "traceId": "t1",
        "type": type,
        "name": id,
        "parentObservationId": parent,
        **times,
        **fields,
    }


def run(id, type, parent=None, start=0, end=9, **fields):
    times = {"start_time": f"2027-01-04T10:00:0{start}", "end_time": f"2027-01-04T10:00:0{end}"}
    return {"id": id, "run_type": type, "name": id, "parent_run_id": parent, **times, **fields}


OPENAI_CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"order": 5521}'}}
OBSERVATIONS = [
    observation("find", "TOOL", "app", 3, 4, input={"order": 5521}),
    observation("app", "SPAN", input={"args": [ASKED], "kwargs": {}}, output=SAID),
    observation("ask", "GENERATION", "app", 1, 2, usageDetails={"input": 6, "input_cached": 4, "output": 3}),
    observation(
        "tell",
        "GENERATION",
        "app",
        5,
        6,
        usageDetails={"input": 20, "input_cached": 9, "output": 4, "total": 24},
    ),
]
RUNS = [
    run(
        "t1",
        "chain",
        inputs={"question": ASKED},
        outputs={"output": SAID},
        prompt_tokens=30,
        completion_tokens=7,
    ),
    run("ask", "llm", "t1", 1, 2, prompt_tokens=10, completion_tokens=3, session_id="the project"),
    run(
        "find", "tool", "t1", 3, 4, inputs={"input": "{'order': 5521}"}, prompt_tokens=0, completion_tokens=0
    ),
    run("tell", "llm", "t1", 5, 6, outputs={"usage_metadata": {"input_tokens": 20, "output_tokens": 4}}),
]
OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.input_messages.0.message.role": "user",
    "llm.input_messages.0.message.contents.0.message_content.text": ASKED,
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.content": SAID,
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "find",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": '{"order": 5521}',
    "llm.token_count.prompt": 30,
    "llm.token_count.completion": 7,
}
OLD = {"gen_ai.system": "openai", "gen_ai.request.model": "m"}
OLD |= {"gen_ai.usage.prompt_tokens": 30, "gen_ai.usage.completion_tokens": 7}
INDEXED = {
    "gen_ai.prompt.0.role": "user",
    "gen_ai.prompt.0.content": ASKED,
    "gen_ai.completion.0.role": "assistant",
    "gen_ai.completion.0.content": SAID,
    "gen_ai.completion.0.tool_calls.0.name": "find",
    "gen_ai.completion.0.tool_calls.0.arguments": '{"order": 5521}',
}
EVENTS = [
    ("chat", "gen_ai.system.message", {"content": "Be brief."}),
    ("chat", "gen_ai.user.message", {"content": ASKED}),
    ("chat", "gen_ai.choice", {"message": {"content": SAID, "tool_calls": [OPENAI_CALL]}}),
]
PHOENIX = {"context.trace_id": "t1", "context.span_id": "s", "start_time": EPOCH, "end_time": EPOCH + 9}
TRACE = {"id": "t1", "timestamp": "2027-01-04T10:00:00Z", "bookmarked": False, "input": json.dumps(ASKED)}
SHAPES = {
    "a list of spans": [AGENT],
    "a span a line, each twice": AGENT[::-1] * 2,
    "OTLP": otlp(AGENT),
    "OpenInference": [span("chat", **OPENINFERENCE)],
    "Phoenix's columns": [PHOENIX | {f"attributes.{key}": value for key, value in OPENINFERENCE.items()}],
    "indexed prompts": [span("chat", **OLD, **INDEXED)],
    "events in log records": otlp([span("chat", **OLD)], EVENTS),
    "events in the span": [span("chat", events=[{"name": n, "attributes": a} for _, n, a in EVENTS], **OLD)],
    "a Langfuse download": [{"trace": TRACE, "observations": OBSERVATIONS}],
    "Langfuse's pages": [{"data": OBSERVATIONS, "meta": {}}, {"data": [], "meta": {}}],
    "LangSmith's rows": RUNS[::-1],
    "LangSmith's lists of ancestors": [
        RUNS[0],
        *(each | {"parent_run_id": None, "parent_run_ids": ["t1"]} for each in RUNS[1:]),
    ],
    "LangSmith's tree": [RUNS[0] | {"child_runs": [each | {"parent_run_id": None} for each in RUNS[1:]]}],
    "LangSmith's patches": [
        RUNS[0] | {"outputs": None},
        *RUNS[1:],
        {"operation": "patch", "id": "t1", "outputs": {"output": SAID}},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_result(shape):
    saved = only(*SHAPES[shape])
    assert (saved.input, saved.reply["output"], saved.reply["tool_calls"]) == (ASKED, SAID, [FIND])
    assert (tokens(saved), saved.seconds, saved.verdict) == ((30, 7), 9, None)
    assert saved.place == "traces.json, trace t1"


def test_a_csv_export_is_read_as_traces_too():
    text = io.StringIO()
    writer = csv.DictWriter(text, list({key: None for each in OBSERVATIONS for key in each}))
    writer.writeheader()
    writer.writerows(
        {k: json.dumps(v) if isinstance(v, dict) else v for k, v in o.items()} for o in OBSERVATIONS
    )
    [saved] = read_results(TableFile(b"sep=,\n" + text.getvalue().encode(), "export.csv")).saved
    assert (saved.input, saved.reply["tool_calls"], tokens(saved)) == (ASKED, [FIND], (30, 7))


@pytest.mark.parametrize(
    ("name", "asked", "tools", "used"),
    [
        ("otlp-genai-tempo.json", "list all helm releases", 1, (4648, 129)),
        ("spans-genai-pydantic-ai.json", "What's the weather like in Seattle right now?", 1, (1251, 78)),
        ("spans-genai-openai-agents.json", "Look up the stock price for AMZN, then", 5, (1870, 253)),
        ("langfuse-langgraph.json", "Search the web for 'example' and summarize.", 1, (168, 66)),
        ("langfuse-microsoft-agent.json", "What's the weather like in Portland?", 1, (656, 105)),
        ("langsmith-sql-agent.jsonl", "Which 3 genres generated the most revenue?", 3, (3327, 302)),
    ],
)
def test_a_public_trace_gives_one_item_and_its_run(repo, data, name, asked, tools, used):
    [draft] = repo.dataset.capture(data / "traces" / name, fields={"must_not_call": ["wipe"]}).drafts
    assert draft.text.startswith(asked)
    assert draft.fields["metadata"]["trace_id"] in (data / "traces" / name).read_text("utf-8")
    [trial] = repo.dataset.record(data / "traces" / name, drafts=True).results[draft.id].trials
    [reply] = trial.replies
    assert (trial.verdict, len(reply["tool_calls"]), tuple(reply["usage"].values())) == ("pass", tools, used)


def test_an_inner_agent_gives_neither_question_nor_answer_but_its_calls_and_tokens_count():
    saved = only(
        span("wrapper", **step("chat", tokens=(10, 3))),
        span("call", "wrapper", 1, **step("chat", ASKED, said=SAID, tokens=(10, 3))),
        span("client", "call", 2, **tool("research", topic="orders")),
        span("server", "client", 3, **tool("research", topic="orders")),
        span("inner", "server", 4, **step("chat", "Look up 5521", said=FIND, tokens=(5, 1))),
        span("judge", "wrapper", 8, 20, **{"openinference.span.kind": "EVALUATOR"}),
        span("verdict", "judge", 8, 20, **step("chat", "Is it right?", said="Yes", tokens=(99, 99))),
    )
    assert (saved.input, saved.reply["output"], tokens(saved), saved.seconds) == (ASKED, SAID, (15, 4), 9)
    assert [call["name"] for call in saved.reply["tool_calls"]] == ["research", "find"]


def test_a_tool_that_calls_itself_with_other_arguments_hides_nothing():
    saved = only(*AGENT, span("again", "find", 3, 4, **tool("find", order=1)))
    assert [call["arguments"] for call in saved.reply["tool_calls"]] == [{"order": 5521}, {"order": 1}]


def test_what_a_trace_does_not_show_is_not_reported():
    assert tokens(only(span("app"), span("a", "app", **step("chat", ASKED, said=SAID)), AGENT[1])) is None
    reply = only(RUNS[0]).reply
    assert (reply["tool_calls"], reply["sources"], reply["cost"]) == (None, None, None)
    silent = span("first", "agent", **step("chat", ASKED))
    assert only(AGENT[0], silent, AGENT[3]).reply["tool_calls"] is None
    assert only(AGENT[0], AGENT[3]).reply["tool_calls"] == []
    assert only(span("a", **step("chat", ASKED))).verdict == "unverified"
    assert only(span("agent", end=None, **step("invoke_agent")), AGENT[1]).verdict == "unverified"


def test_the_outermost_output_is_the_answer_even_if_it_is_empty():
    inner = run(
        "ask", "llm", "t1", outputs={"choices": [{"message": {"role": "assistant", "content": SAID}}]}
    )
    assert only(RUNS[0] | {"outputs": {"output": ""}}, inner).reply["output"] == ""


@pytest.mark.parametrize(
    ("inputs", "question"),
    [
        ({"task": ASKED, "stream": False, "images": None}, ASKED),
        ({"question": ASKED, "language": "de"}, {"question": ASKED, "language": "de"}),
        ({"input": {"topic": "orders"}}, {"topic": "orders"}),
        ({"messages": [["system", "Be brief."], ["user", ASKED]]}, ASKED),
        ({"messages": [{"type": "human", "content": "Hi"}, says("user", ASKED)]}, f"Hi\n{ASKED}"),
        ({"question": ASKED, "messages": [["user", "Hi"], ["ai", "Hello"]]}, ["Hi", ASKED]),
        ({"question": ASKED, "role": "user"}, {"question": ASKED, "role": "user"}),
        ({"input": ASKED, "chat_history": []}, ASKED),
        ({"user_id": "u", "new_message": {"role": "user", "parts": [{"text": ASKED}]}}, ASKED),
    ],
)
def test_the_question_in_a_functions_arguments(inputs, question):
    assert only(RUNS[0] | {"inputs": inputs}).input == question


def test_sources_are_the_retrieved_documents():
    flat = {
        "retrieval.documents.0.document.id": "kb-1",
        "retrieval.documents.1.document.metadata": '{"url": "u"}',
    }
    retriever = span("search", "agent", **{"openinference.span.kind": "RETRIEVER"}, **flat)
    assert only(*AGENT, retriever).reply["sources"] == [{"id": "kb-1"}, {"url": "u"}]
    found = {"documents": [{"page_content": "Text", "metadata": {"source": "a.md"}}]}
    sources = only(*RUNS, run("search", "retriever", "t1", outputs=found)).reply["sources"]
    assert sources == [{"source": "a.md", "content": "Text"}]


def chat(number, *history, said, **more):
    return span(f"s{number}", start=number, trace=f"t{number}", **step("chat", *history, said=said), **more)


IN_SESSION = {"session.id": "s"}
CHATS = {
    "a session": [chat(2, "5521", said=SAID, **IN_SESSION), chat(1, "Hi", said="Which?", **IN_SESSION)],
    "no session": [chat(1, "Hi", said="Which?"), chat(2, "Hi", "Which?", "5521", said=SAID)],
    "only the last trace": [chat(2, "Hi", "Which?", "5521", said=SAID)],
    "a trace for each call": [
        chat(1, "Hi", said="Which?"),
        chat(2, "Hi", "Which?", "5521", said=FIND),
        chat(3, "Hi", "Which?", "5521", FIND, said=SAID),
    ],
    "one trace": [
        span("main"),
        span("a", "main", 1, **step("invoke_agent", "Hi", said="Which?")),
        span("b", "main", 2, **step("invoke_agent", "Hi", "Which?", "5521", said=SAID)),
    ],
}


@pytest.mark.parametrize("shape", CHATS)
def test_a_conversation_is_one_result(shape):
    saved = only(*CHATS[shape])
    assert saved.input == ["Hi", "5521"]
    assert [reply["output"] for reply in saved.reply["output"]] == ["Which?", SAID]


def test_items_that_share_a_session_are_told_apart_by_their_ids():
    spans = [chat(n, "Prompt", said=SAID, goldengit_id=id, **IN_SESSION) for n, id in enumerate("ab")]
    assert [saved.id for saved in results(*spans, span("health", trace="h", url="/"))] == ["a", "b"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"data": [{"traceID": "1", "spans": [{"traceID": "1", "spanID": "2"}]}]}',
            "in a shape that is not",
        ),
        ('[{"traceId": "1", "id": "2", "localEndpoint": {}, "input": "x"}]', "in a shape that is not"),
        (json.dumps(span("a", **step("chat", "__REDACTED__"))), "shows what a user asked"),
        (json.dumps(span("a", **{"gen_ai.prompt": '[{"role": "system", "cont'})), "shows what a user asked"),
        (json.dumps(OBSERVATIONS[0]), "shows what a user asked"),
        (json.dumps(AGENT)[:-1], "not closed"),
        (json.dumps(AGENT[0]) + '\n{"span', "traces.json:2: not valid JSON"),
        (f"{json.dumps(AGENT[0])}\n{json.dumps(RUNS[0])}", "traces.json:2: this is no part"),
        (json.dumps([span("a", "b"), span("b", "a")]), "its own ancestor"),
        (json.dumps(RUNS[0] | {"start_time": "soon"}), "looks like traces from LangSmith"),
    ],
)
def test_refused(text, message):
    with pytest.raises(BadInput, match=message):
        read_traces(TableFile(text.encode(), "traces.json"))


@pytest.mark.parametrize(
    "row",
    [
        {"trace_id": "t", "span_id": "s", "question": ASKED},
        {"trace_id": "t", "parent_id": "1", "role": "user", "content": ASKED},
        {"id": "a", "run_id": "7", "key": "k", "verdict": "pass"},
        {"id": "a", "timestamp": "today", "observations": "None", "question": ASKED},
    ],
)
def test_a_row_with_a_key_of_a_trace_is_still_a_row(row):
    assert read_traces(file(row)) is None


def test_a_trace_may_be_thousands_of_spans_deep():
    around = [span(str(n), str(n - 1)) for n in range(3000)]
    assert only(*around, span("chat", "2999", **OPENINFERENCE)).input == ASKED


def saved_as(repo, *records):
    return repo.write("../traces.json", file(*records).content.decode())


def test_a_run_from_traces(repo):
    repo.item("plain", input=ASKED, must_include=["Monday"], must_call=["find"])
    repo.item("cut", input="Tell me all", must_include=["Monday"])
    repo.item("crash", input="Cancel it", must_include=["Done"], must_not_call=["find"])
    repo.item("down", input="Anyone?", must_include=["Yes"])
    cut = chat(2, "Tell me all", said=SAID, **{"gen_ai.response.finish_reasons": ["length"]})
    crash = [
        span("a", trace="t3", error="Timeout"),
        chat(3, "Cancel it", said=FIND) | {"parent_span_id": "a"},
    ]
    down = span("a", trace="t4", error="Overloaded\nTraceback", **step("chat", "Anyone?"))
    rated = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": 0.75}
    rating = span("rate", "agent", events=[{"name": "gen_ai.evaluation.result", "attributes": rated}])
    priced = [each | {"attributes": each["attributes"] | {"llm.cost.total": 0.25}} for each in AGENT[1::2]]
    found = repo.dataset.record(
        saved_as(repo, *AGENT, *priced, rating, cut, *crash, down), drafts=True
    ).results
    plain, cut, crash, down = (found[id].trials[0] for id in ("plain", "cut", "crash", "down"))
    assert (plain.verdict, plain.seconds, plain.replies[0]["cost"]) == ("pass", 9, 0.5)
    assert plain.replies[0]["scores"] == {"tone": 0.75}
    assert cut.verdict != "pass"
    assert (down.verdict, down.reason) == ("error", "Overloaded")
    assert crash.verdict == "error"
    assert [check.criterion for check in crash.checks if check.verdict == "fail"] == ["must_not_call"]


def test_each_turn_of_a_session_is_graded_on_its_own_reply(repo):
    turns = [{"input": "Hi", "must_not_call": ["find"]}, {"input": "5521", "must_call": ["find"]}]
    repo.write(
        repo.path_of("chat"), json.dumps({"id": "chat", "status": "draft", "author": "rk", "turns": turns})
    )
    found = repo.dataset.record(saved_as(repo, *CHATS["a trace for each call"]), drafts=True)
    assert [trial.verdict for trial in found.results["chat"].trials] == ["pass"]


def test_capture_takes_the_failed_first(repo):
    def asked(id, question, **fields):
        return run(id, "chain", inputs={"question": question}, **fields)

    path = saved_as(
        repo,
        *(asked(f"ok{n}", "How long does a refund take?") for n in range(3)),
        asked("liked", "Is shipping free?", feedback_stats={"user_score": {"avg": 1}, "latency": {"avg": 0}}),
        asked("paused", "Who are you?", error="GraphInterrupt((Interrupt(value='Sure?'),))"),
        asked("fine", "Can I change my address?"),
        asked("crashed", "Can I change my address?", error="Timeout"),
        asked("disliked", "Do you sell gift cards?"),
        {"id": "f", "run_id": "disliked", "key": "user_score", "score": False},
    )
    drafts = repo.json("capture", path, "--failed", "--limit", "2")["added"]
    taken = {repo.fields(id)["metadata"]["trace_id"]: repo.fields(id)["metadata"]["failed"] for id in drafts}
    assert taken == {"crashed": "error", "disliked": "bad feedback"}
    assert len(repo.dataset.capture(path, failed=True).drafts) == 3
    with pytest.raises(BadInput, match="only traces show what failed"):
        repo.dataset.capture(saved_as(repo, {"question": ASKED}), failed=True)


@pytest.mark.parametrize(
    ("name", "kind", "value", "failure"),
    [
        ("user-feedback", "BOOLEAN", False, "bad feedback"),
        ("user-feedback", "CATEGORICAL", "thumbs_down", "bad feedback"),
        ("user-feedback", "CATEGORICAL", "thumbs_up", ""),
        ("toxicity", "NUMERIC", 0, ""),
        ("toxicity", "NUMERIC", 0.8, "bad feedback"),
        ("stars", "NUMERIC", 2, "bad feedback"),
    ],
)
def test_bad_feedback(name, kind, value, failure):
    score = {"id": "f", "traceId": "t1", "name": name, "source": "API", "dataType": kind, "value": value}
    [conversation] = read_traces(file(score, *OBSERVATIONS))
    assert conversation.turns[0].failure == failure


def test_capture_takes_no_program_for_a_person_and_keeps_a_random_id_whole(repo):
    id, question = "0ada" + "0" * 28, "My name is Ada. Search my billing history"
    path = saved_as(
        repo,
        span("billing", trace=id, agent_name="billing", **step("invoke_agent", question)),
        span("call", "billing", trace=id, **tool("find", name="Search")),
    )
    [draft] = repo.dataset.capture(path).drafts
    assert draft.text == "My name is [NAME]. Search my billing history"
    assert draft.fields["metadata"]["trace_id"] == id


def test_capture_keeps_no_personal_data_from_a_trace(repo):
    question = "Is the parcel for Zorblat on its way? Write to ann@gmail.com, card 4111 1111 1111 1111"
    path = saved_as(
        repo,
        TRACE | {"input": question, "output": "Sent to ann@gmail.com", "sessionId": "bob@gmail.com"},
        observation("find", "TOOL", output={"customer_name": "Zorblat Quux"}),
    )
    done = repo.run("capture", path, "--map", "notes=output")
    fields = repo.fields("ans-0001")
    assert fields["input"] == "Is the parcel for [NAME] on its way? Write to person1@example.com, card [CARD]"
    assert fields["notes"] == "Sent to person1@example.com"
    assert "gmail" not in json.dumps(fields, default=str) + done.text
    repo.commit()

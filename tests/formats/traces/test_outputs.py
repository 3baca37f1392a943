"""A trace is graded on what the application returned, as a live run is, and not on inner text."""

import json

import pytest

from goldengit import BadInput
from goldengit.formats.tables.writer import as_csv

ASKED, RIGHT, WRONG = "Can I get a refund?", "Within 30 days.", "No refunds."
CHAT = [{"role": "user", "content": ASKED}, {"role": "assistant", "content": RIGHT}]
CALL = {"role": "assistant", "content": RIGHT, "tool_calls": [{"function": {"name": "look"}}]}
TIMES = {"start_time": "2027-01-04T10:00:00", "end_time": "2027-01-04T10:00:05"}


def langsmith(output, inputs=None, id="r"):
    outputs = output if isinstance(output, dict) else {"output": output}
    root = {"id": id, "run_type": "chain", "inputs": inputs or {"question": ASKED}, "outputs": outputs}
    model = {"id": f"{id}m", "parent_run_id": id, "run_type": "llm", "outputs": {"message": CHAT[1]}}
    return [root | TIMES, model | TIMES]


def langfuse(output):
    model = {"id": "m", "traceId": "t", "type": "GENERATION", "level": "DEFAULT", "output": CHAT[1], **TIMES}
    return {"id": "t", "timestamp": "2027-01-04", "input": ASKED, "output": output, "observations": [model]}


def phoenix(output, said=None, **more):
    said = said or {"message.content": RIGHT}
    root = {"context.span_id": "r", "span_kind": "CHAIN", "attributes.input.value": ASKED}
    root["attributes.output.value"] = output if isinstance(output, str) else json.dumps(output)
    model = {"context.span_id": "m", "parent_id": "r", "span_kind": "LLM", **more}
    model["attributes.llm.output_messages"] = [{"message.role": "assistant", **said}]
    return [each | {"context.trace_id": "t"} | TIMES for each in (root, model)]


@pytest.fixture
def verdict(repo, record):
    repo.item("a", input=ASKED, must_include=["30 days"])
    return lambda content, name="t.json": record(content, name).results["a"].trials[0].verdict


@pytest.mark.parametrize("tool", [langsmith, langfuse, phoenix])
def test_what_the_root_returned_decides(verdict, tool):
    cases = [
        (RIGHT, "pass"),
        ({"messages": CHAT, "question": ASKED, "steps": 2}, "pass"),
        ({"messages": CHAT, "answer": RIGHT, "next": "end"}, "pass"),
        ({"output": RIGHT, "error": None}, "pass"),
        ("", "error"),
        (None, "unverified"),
        ({"output": None, "error": "parser failed"}, "error"),
        ({"output": RIGHT, "error": "not sent"}, "error"),
        ({"output": RIGHT, "finish_reason": "length"}, "unverified"),
        ({"output": WRONG, "messages": CHAT}, "fail"),
        ({"answer": WRONG, "messages": CHAT}, "unverified"),
        ({"answer": None, "messages": CHAT}, "unverified"),
        ({"messages": [CHAT[0], CALL, {"role": "tool", "content": "x"}]}, "unverified"),
    ]
    assert [(output, verdict(tool(output))) for output, _ in cases] == cases
    assert verdict(tool({})) in ("error", "unverified")


@pytest.mark.parametrize("tool", [langsmith, langfuse, phoenix])
def test_the_setting_names_the_answer(repo, verdict, tool):
    repo.configure(target={"output": "answer"})
    other = [CHAT[0], {"role": "assistant", "content": WRONG}]
    outputs = [{"answer": WRONG, "messages": CHAT}, {"answer": RIGHT, "messages": other}]
    outputs += [{"answer": None, "messages": CHAT}, {"messages": CHAT}, RIGHT]
    assert [verdict(tool(each)) for each in outputs] == ["fail", "pass", "error", "unverified", "pass"]


def test_a_printed_mapping_is_data(repo, verdict):
    printed = "{'answer': 'No refunds.', 'context': [Document(text='30 days')]}"
    assert verdict(phoenix(printed)) == "unverified"
    assert verdict(phoenix("{'context': '30 days', 'client': <Client at 0x1>}")) == "unverified"
    repo.configure(target={"output": "answer"})
    assert verdict(phoenix(printed)) == "fail"


@pytest.mark.parametrize("field", [None, "."])
def test_the_models_own_words_stay_text(repo, record, field):
    repo.item("a", input=ASKED, must_include=["30 days"])
    if field:
        repo.configure(target={"output": field})
    text = '{"within": "30 days"}'
    [trial] = record(phoenix(text, {"message.content": text}), "t.json").results["a"].trials
    assert (trial.verdict, trial.replies[0]["output"]) == ("pass", text)


def test_only_the_raw_response_may_say_that_the_reply_was_cut_off(verdict):
    raw = json.dumps({"choices": [{"finish_reason": "length", "message": CHAT[1]}]})
    assert verdict(phoenix(RIGHT, **{"attributes.output.value": raw})) == "unverified"


def test_cells_that_pandas_printed_hide_no_call(repo, record):
    repo.item("a", input=ASKED, must_include=["30 days"], must_not_call=["refund"])
    spans = phoenix(RIGHT, {"message.tool_calls": [{"tool_call.function.name": "refund"}]})
    columns = list(spans[0] | spans[1])
    run = record(as_csv([columns, *([str(span.get(key, "")) for key in columns] for span in spans)]))
    assert run.results["a"].trials[0].reason == "called the forbidden refund"


@pytest.mark.parametrize(
    "inputs",
    [
        {"question": ASKED, "expected_answer": "30 days"},
        {"inputs": {"question": ASKED}, "reference_outputs": {"answer": "30 days"}},
        {"item": {"input": ASKED, "expectedOutput": "30 days"}},
        {"args": [ASKED], "kwargs": {"ground_truth": "30 days"}},
    ],
)
def test_a_harnesss_expected_answer_is_no_part_of_the_question(repo, inputs):
    [draft] = repo.dataset.capture(repo.write("../t.json", json.dumps(langsmith(RIGHT, inputs)))).drafts
    assert draft.fields["input"] == ASKED


def test_a_redacted_draft_finds_its_own_trace_until_it_asks_something_else(repo):
    asked = {"question": "Refund jo.smith@shop.io, and ring +44 20 7946 0958 today"}
    file = repo.write("../t.json", json.dumps(langsmith(RIGHT, asked)))
    [draft] = repo.dataset.capture(file, fields={"must_include": ["30 days"]}).drafts
    assert "smith" not in draft.text
    assert repo.dataset.record(file, drafts=True).results[draft.id].trials[0].verdict == "pass"
    repo.run("edit", draft.id, "--set", "input=Do you ship to Norway?")
    with pytest.raises(BadInput, match="no item of support has the input"):
        repo.dataset.record(file, drafts=True)


def test_an_input_that_is_only_named_like_an_expectation_finds_its_item(repo, record, verdicts):
    asked = {"question": ASKED, "reference": "Order 5521"}
    repo.item("a", input=asked, must_include=["30 days"])
    assert verdicts(record(langsmith(RIGHT, asked), "t.json")) == {"a": "pass"}

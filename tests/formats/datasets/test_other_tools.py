"""Other tools' checks become criteria, or are kept and named."""

import json

import pytest
from team import Clone

from goldengit.dataset.exchange.exporter import FORMATS
from goldengit.formats.datasets import TOOLS
from goldengit.formats.tables.writer import as_csv
from goldengit.model.errors import BadInput, Refused
from goldengit.report.terminal.import_export import import_summary

PROMPTFOO = """
defaultTest:
  assert: [{type: not-icontains, value: sorry}]
tests:
- vars: {city: Paris, topic: food}
  assert:
  - {type: contains-any, value: [a, b]}
  - {type: contains-any, value: [c, d]}
  - {type: javascript, value: process.exit(1)}
  - {type: contains, value: "{{ city | upper }}"}
  - {type: equals, value: x, transform: output.trim()}
"""


def test_a_check_without_an_equivalent_is_kept_and_named(repo, take):
    done = take(PROMPTFOO, "promptfooconfig.yaml")
    [fields] = map(repo.fields, done.added)
    assert fields["input"] == {"city": "Paris", "topic": "food"}
    assert (fields["must_not_match"], fields["must_match"]) == (["(?i)sorry"], ["a|b", "c|d"])
    kept = [each["check"]["value"] for each in fields["metadata"]["unsupported_checks"]]
    assert kept == ["process.exit(1)", "{{ city | upper }}", "x"]
    assert "javascript (1)" in "\n".join(import_summary(done))


def test_promptfoo_cells_are_assertions_or_else_the_exact_answer(fields_of):
    rows = fields_of('q,__expected\na,Note: this\nb,"contains-all: x, y"\nc,similar(0.8):z\nd,is-json')
    unpadded = [r"(?s)\A\S(?:.*\S)?\Z"]
    assert rows[0] == {"input": "a", "reference": "Note: this", "match": "exact", "must_match": unpadded}
    assert (rows[1]["must_match"], rows[3]["output_schema"]) == (["x", "y"], {})
    assert rows[2]["metadata"]["unsupported_checks"][0]["name"] == "similar"


def test_a_datasets_own_evaluators_apply_to_each_case(fields_of):
    content = "cases:\n- {inputs: a, expected_output: {n: 1}}\nevaluators: [EqualsExpected, {MaxDuration: 2}]"
    [row] = fields_of(content, "set.yaml")
    assert (row["expected"], row["match"]) == ({"n": 1}, "exact")
    assert row["metadata"]["unsupported_checks"] == [{"name": "MaxDuration", "check": {"MaxDuration": 2}}]


@pytest.mark.parametrize(
    ("method", "fields"),
    [
        ("Text similarity,70%", {"match": "similar", "pass_score": 70}),
        ('Compare meaning,"0,75"', {"match": "meaning", "pass_score": 0.75}),
        ("ExactMatch,", {"match": "exact"}),
        (
            "PartialMatch,",
            {"metadata": {"unsupported_checks": [{"name": "PartialMatch", "check": "PartialMatch"}]}},
        ),
    ],
)
def test_copilot_studios_test_method_says_how_to_match(fields_of, method, fields):
    content = (
        f'"# Fill in, then import"\n#\nquestion,expectedResponse,testMethodType,passingScore\na,b,{method}'
    )
    assert fields_of(content) == [{"input": "a", "reference": "b", **fields}]


def test_pydantic_evals_checks_keep_their_meaning(fields_of):
    checks = [
        {"Contains": "a.b"},
        {"Contains": {"value": "c", "case_sensitive": False}},
        {"LLMJudge": "Is kind"},
        {"LLMJudge": {"rubric": "Is brief"}},
        {"ToolCorrectness": ["look", "look"]},
    ]
    [row] = fields_of(json.dumps({"cases": [{"inputs": "Hi", "evaluators": checks}]}), "set.json")
    assert (row["must_match"], row["rubric"]) == (
        [r"\A[\s\S]*a\.b", "(?i)c"],
        "All of these hold:\n- Is kind\n- Is brief",
    )
    assert (row["must_call"], row["max_calls"]) == (["look", "look"], 2)


def said(text):
    return {"parts": [{"text": text, "functionCall": None}]}


LOOK, PAY = {"name": "look", "args": {"order": 7}}, {"name": "pay", "args": {}}
EVALSET = {
    "evalSetId": "orders",
    "evalCases": [
        {
            "evalId": "pay",
            "sessionInput": {"state": {"user": 1}},
            "conversation": [
                {"userContent": said("Hello"), "finalResponse": said("Hi")},
                {
                    "userContent": said("Pay order 7"),
                    "intermediateData": {
                        "invocationEvents": [
                            {"content": {"parts": [{"functionCall": c}]}} for c in (LOOK, PAY)
                        ]
                    },
                },
            ],
        },
        {"evalId": "simulated", "conversationScenario": {"startingPrompt": "Hi"}},
    ],
}


def test_an_adk_case_is_a_conversation_with_each_turns_answer_and_calls(repo, take):
    done = take(json.dumps(EVALSET), "orders.evalset.json")
    assert done.added == ["pay"]
    assert repo.fields("pay")["turns"] == [
        {"input": "Hello", "reference": "Hi", "match": "similar", "pass_score": 0.8, "max_calls": 0},
        {
            "input": "Pay order 7",
            "must_call": [{"name": "look", "arguments": {"order": 7}}, "pay"],
            "call_order": ["look", "pay"],
            "max_calls": 2,
        },
    ]
    summary = "\n".join(import_summary(done))
    assert all(part in summary for part in ("Left out, since it needs a simulated user", "first state"))


def test_adks_first_format_is_one_conversation_under_the_metrics_beside_it(repo, take):
    metrics = {"response_match_score": 0.3, "tool_trajectory_avg_score": 0.5, "safety_v1": 0.8}
    repo.write("../in/test_config.json", json.dumps({"criteria": metrics}))
    turns = [{"query": "A?", "expected_tool_use": [], "reference": "a"}, {"query": "B?", "reference": "b"}]
    done = take(json.dumps(turns), "../in/a.test.json")
    [item] = map(repo.fields, done.added)
    assert item["turns"][1] == {"input": "B?", "reference": "b", "match": "similar", "pass_score": 0.3}
    assert list(done.unsupported_checks) == ["tool calls with a threshold below 1", "safety_v1"]


def test_deepevals_empty_list_of_tools_forbids_every_call(repo, take, record, verdicts):
    [id] = take('[{"input": "Hi", "expected_tools": [], "expected_output": null}]', "goldens.json").added
    rows = [{"id": id, "output": "Hello", "tool_calls": calls} for calls in ([], ["look"])]
    assert verdicts(record(rows, "r.json", drafts=True)) == {id: "pass fail"}
    [golden] = json.loads(repo.dataset.export(format="deepeval", status="draft").content)
    assert golden["expected_tools"] == []


def test_deepevals_csv_of_our_export_comes_back_unchanged(repo, take):
    repo.item("data", input={"a": [1]})
    repo.item("text", input="[42]")
    goldens = json.loads(repo.dataset.export(format="deepeval").content)
    rows = [[g["name"], g["input"], json.dumps(g["additional_metadata"])] for g in goldens]
    assert take(as_csv([["name", "input", "additional_metadata"], *rows])).unchanged == ["data", "text"]


def test_a_conversational_golden_sends_only_what_the_user_said(fields_of):
    turns = [
        {"role": role, "content": text} for role, text in (("user", "A"), ("assistant", "B"), ("user", "C"))
    ]
    golden = {
        "scenario": "Wants a refund",
        "expected_outcome": "Gets it",
        "expectations": {"must_not": ["Swear"]},
    }
    [row] = fields_of(json.dumps([{**golden, "turns": turns}, golden]), "goldens.json")
    assert row["turns"] == [{"input": "A"}, {"input": "C"}]
    assert all(part in row["rubric"] for part in ("outcome: Gets it", "does not do this: Swear"))
    with pytest.raises(BadInput, match="needs a simulated user"):
        fields_of(json.dumps([golden]), "goldens.json")


CHAT = [{"role": "system", "content": "Be exact."}, {"role": "user", "content": "Two and two?"}]
ANSWERED = [*CHAT, {"role": "assistant", "content": "4"}]


@pytest.mark.parametrize(
    ("row", "criteria"),
    [
        ({"input": CHAT, "target": "4"}, {"reference": "4"}),
        ({"input": CHAT, "ideal": ["4", "four"]}, {"must_include_any": ["4", "four"]}),
        ({"input": json.dumps(CHAT), "ideal": "4"}, {"reference": "4"}),
        ({"messages": ANSWERED}, {"reference": "4"}),
        ({"input": ANSWERED, "answer": "4"}, {"reference": "4"}),
    ],
)
def test_chat_messages_are_the_input_without_their_answer(fields_of, row, criteria):
    assert fields_of(json.dumps(row), "set.jsonl") == [{"input": CHAT, **criteria}]


def test_inspect_gets_messages_as_messages_and_its_log_finds_them(repo, record, verdicts):
    repo.item("sum", input=CHAT)
    assert json.loads(repo.dataset.export(format="inspect").content)["input"] == CHAT
    logged = [{"id": "x", "source": "input", **message} for message in CHAT]
    sample = {"id": 1, "input": logged, "scores": {"match": {"value": "C"}}}
    assert verdicts(record({"eval": {"task": "t"}, "samples": [sample]}, "log.json")) == {"sum": "pass"}


@pytest.mark.parametrize("name", ["page.json", "items.csv"])
def test_langfuses_items_need_no_map_and_archived_ones_stay_out(repo, take, name):
    rows = [
        {"id": "a", "status": "ARCHIVED", "input": "Old?", "expectedOutput": "Yes"},
        {"id": "b", "status": "ACTIVE", "input": {"question": "Why?"}, "expectedOutput": {"answer": "So"}},
        {
            "id": "c",
            "status": "ACTIVE",
            "input": {"text": "Hi", "to": "fr"},
            "expectedOutput": {"mood": "calm"},
        },
        {"id": "d", "status": "ACTIVE", "input": 'Say "hi"', "expectedOutput": "hi"},
    ]
    grid = [list(rows[0]), *([*map(json.dumps, row.values())] for row in rows)]
    done = take(as_csv(grid) if name.endswith("csv") else json.dumps({"data": rows, "meta": {}}), name)
    assert (done.source.tool, done.added) == ("langfuse", ["b", "c", "d"])
    b, c, d = map(repo.fields, done.added)
    assert (b["input"], b["reference"], d["input"], d["reference"]) == ("Why?", "So", 'Say "hi"', "hi")
    assert (c["input"], c["expected"]) == (rows[2]["input"], {"mood": "calm"})
    assert "Left out, since it is archived" in done.as_json()["remarks"]


def test_langsmiths_examples_need_no_map(fields_of):
    asked = {"messages": [{"type": "human", "data": {"content": "Why?"}}]}
    rows = [
        {"inputs": asked, "outputs": {"message": {"type": "ai", "content": "So"}}},
        {
            "inputs": {"question": "How?", "ground_truth": "Thus"},
            "outputs": {"expected_behavior": "Explains"},
        },
        {"inputs": {"question": "Who?"}, "outputs": {"answer": "Me", "steps": ["look"]}},
    ]
    first, second, third = fields_of("\n".join(map(json.dumps, rows)), "set.jsonl")
    assert first == {"input": [{"role": "user", "content": "Why?"}], "reference": "So"}
    assert second == {"input": "How?", "rubric": "Explains", "metadata": {"ground_truth": "Thus"}}
    assert (third["reference"], third["metadata"]["unsupported_checks"][0]["check"]) == ("Me", ["look"])
    assert fields_of("input_question,input_notes,output_answer\nWhy?,None,So") == [
        {"input": {"question": "Why?", "notes": "None"}, "reference": "So"}
    ]


@pytest.mark.parametrize(
    "format", ["jsonl", "json", "csv", "xlsx", "promptfoo", "inspect", "pydantic-evals", "deepeval"]
)
def test_every_field_of_an_agents_item_comes_back_or_is_named(repo, tmp_path, format):
    fields = {
        "call_order": ["verify", "refund"],
        "must_call_any": ["look", {"name": "find", "arguments": {"order": 7}}],
        "requires_escalation": False,
        "relevant_sources": {"a.md": 2, "007": 0},
        "expected": {"total": 12.5},
        "tolerance": {"total": "1%"},
        "tool_results": {"look": [{"error": "down"}, "ok"]},
    }
    for id, most in (("all", 3), ("none", 0), ("each", {"refund": 1})):
        repo.item(id, max_calls=most, **fields)
    done = repo.dataset.export(file := tmp_path / f"out.{FORMATS[format][0]}", format=format)
    assert done.unchecked.keys() >= ({*fields, "max_calls"} - {"tolerance"} if format in TOOLS else set())
    fresh = Clone.start(tmp_path / "fresh")
    added = fresh.dataset.import_file(file).added
    assert [fresh.workspace.snapshot().item(id).fingerprint for id in added] == [
        i.fingerprint for i in done.items
    ]


def test_an_export_names_the_scorers_that_stay_behind(repo):
    repo.configure(scorers={"tone": {"rubric": "Is warm"}})
    repo.item("a")
    assert list(repo.dataset.export(format="inspect").remarks.values()) == [["tone"]]


@pytest.mark.parametrize("target", [["A", "B"], "B,A"])
def test_multiple_choice_needs_every_right_letter_and_no_other(take, record, verdicts, target):
    sample = {"id": "red", "input": "Which are red?", "choices": ["rose", "blood", "sky"], "target": target}
    take(json.dumps([sample]), "set.json")
    right = ["Both are.\nANSWER: B, A", "AB", "ANSWER: C\nNo. Answer: A,B."]
    wrong = ["ANSWER: A", "ANSWER: A,B,C", "It is a red thing. ANSWER: C", "A. rose\nB. blood\nC. sky"]
    run = record([{"id": "red", "output": each} for each in right + wrong], "r.json", drafts=True)
    assert verdicts(run)["red"].split() == ["pass"] * len(right) + ["fail"] * len(wrong)


def test_one_page_of_a_dataset_is_named_and_never_synced(take):
    rows = [{"id": "a", "status": "ACTIVE", "input": "Hi", "expectedOutput": "Hello", "datasetName": "x"}]
    page = json.dumps({"data": rows, "meta": {"page": 1, "totalItems": 2, "totalPages": 2}})
    with pytest.raises(Refused, match="one page of a longer list"):
        take(page, "set.json", sync=True, yes=True)
    assert "only one page" in "\n".join(import_summary(take(page, "set.json")))
    whole = json.dumps({"data": rows, "meta": {"page": 1, "totalItems": 1, "totalPages": 1}})
    assert take(whole, "set.json", sync=True).unchanged == ["a"]


def test_an_adk_call_without_arguments_may_now_have_some(take):
    turn = {
        "user_content": {"parts": [{"text": "Hi"}]},
        "intermediate_data": {"tool_uses": [{"name": "a", "args": {}}]},
    }
    done = take(json.dumps({"eval_cases": [{"eval_id": "a", "conversation": [turn]}]}), "set.json")
    assert "may now have more arguments" in "\n".join(import_summary(done))

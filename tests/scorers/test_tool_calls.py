"""The order and number of an agent's calls, and the tools that it is allowed."""

import pytest

from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.parse_reply import as_reply, read_again
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings

AMOUNT = {
    "type": "object",
    "properties": {"amount": {"type": "number", "maximum": 100}},
    "required": ["amount"],
}
TOOLS = {"verify": {}, "refund": {"parameters": AMOUNT}}
ORDER = {"call_order": ["verify", "refund"]}
ANY = {"must_call_any": ["search", {"name": "refund", "arguments": {"amount": 5}}]}


def graded(criteria, *turns, **settings):
    inputs = {"turns": [{"input": "?"}] * len(turns)} if turns[1:] else {"input": "?"}
    replies = [as_reply({"output": "Done.", "tool_calls": calls}) for calls in turns]
    assert [read_again(reply, None) for reply in replies] == replies
    trial = Grader.of(Settings(settings)).grade(Item({"id": "a", **inputs, **criteria}), replies)
    return trial.verdict, trial.reason


def refund(arguments):
    return {"name": "refund", "arguments": arguments}


@pytest.mark.parametrize(
    ("criteria", "calls", "verdict", "reason"),
    [
        (ORDER, ["search", "verify", "verify", "refund", "verify"], "pass", ""),
        (ORDER, ["refund"] * 6 + ["verify"], "fail", "called refund before verify"),
        (ORDER, ["refund", "verify", "refund"], "fail", "called refund before verify"),
        (ORDER, ["verify"], "fail", "did not call refund after verify"),
        (ORDER, [], "fail", "did not call verify"),
        (ORDER, [7, "verify", "refund"], "unverified", "an entry"),
        ({"call_order": ["a", "b", "a"]}, ["a", "a", "b", "a"], "pass", ""),
        ({"call_order": ["a", "b", "a"]}, ["a", "a", "b"], "fail", "did not call a after b"),
        ({"max_calls": 2}, ["a", "b"], "pass", ""),
        ({"max_calls": 2}, ["a", "b", "a", 7], "fail", "made 3 calls"),
        ({"max_calls": 2}, ["a", 7], "unverified", "an entry"),
        ({"max_calls": 0}, ["a"], "fail", "at most 0"),
        ({"max_calls": {"refund": 1}}, ["a", "a", "refund"], "pass", ""),
        ({"max_calls": {"refund": 1}}, ["refund"] * 6, "fail", "called refund 6 times, at most 1"),
        (ANY, ["search", "search"], "pass", ""),
        (ANY, [refund({"amount": 6}), refund({"amount": 5})], "pass", ""),
        (ANY, [refund({"amount": 6})], "fail", "did not call search; called refund, but amount is 6"),
        (ANY, ["refund"], "unverified", "did not report the arguments"),
        *((each, None, "unverified", "did not report") for each in (ORDER, ANY, {"max_calls": 9})),
    ],
)
def test_criteria_on_calls(criteria, calls, verdict, reason):
    found = graded(criteria, calls)
    assert found[0] == verdict and reason in found[1]


def test_they_span_a_conversation():
    assert graded(ORDER, ["verify"], ["refund"])[0] == "pass"
    assert graded(ORDER, None, ["refund"])[0] == "unverified"
    assert graded({"max_calls": 1}, ["refund"], ["refund"])[0] == "fail"


@pytest.mark.parametrize(
    ("calls", "verdict", "reason"),
    [
        ([], "pass", ""),
        (["verify", refund('{"amount": 5}')], "pass", ""),
        (["wipe", 7], "fail", 'called the undeclared tool "wipe"'),
        ([refund({"amount": 500})], "fail", "called refund, but amount breaks the schema"),
        ([refund("")], "fail", "required"),
        ([refund('{"amount": 5')], "fail", "no JSON object"),
        ([refund('{"amount": 500, "amount": 5}')], "fail", "no JSON object"),
        (["refund"], "unverified", "did not report the arguments"),
        (None, "unverified", "did not report `tool_calls`"),
    ],
)
def test_declared_tools_hold_for_every_item(calls, verdict, reason):
    found = graded({"must_include": ["done"]}, calls, tools=TOOLS)
    assert found[0] == verdict and reason in found[1]


def test_declared_tools_alone_are_no_test_and_a_broken_schema_is_no_pass():
    assert graded({}, [], tools=TOOLS)[0] == "invalid"
    assert graded({"max_calls": 1}, ["verify"], tools={})[0] == "fail"
    broken = {"refund": {"parameters": {"type": "mapping"}}}
    assert graded({"max_calls": 1}, [refund({})], tools=broken)[0] == "unverified"


def test_escalation_is_the_targets_flag_or_the_judges_word(repo, score, serve):
    repo.configure(judge={"base_url": serve(lambda heard: heard.chat('{"answer": "no"}')).url, "model": "j"})
    for id, wanted in (("flag", True), ("unwanted", False), ("judged", True)):
        repo.item(id, requires_escalation=wanted)
    trials = score(lambda request: {"output": "30 days", "escalated": request["id"] != "judged" or None})
    assert {id: trial.reason for id, trial in trials.items()} == {
        "flag": "",
        "unwanted": "should not hand over to a person, but did",
        "judged": "did not hand over to a person",
    }


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_the_fields_are_typed_exported_and_imported_unchanged(repo, kind):
    repo.item("a", max_calls={"refund": 1}, tool_results={"find": [{"error": "down"}, "", None]}, **ANY)
    repo.item("b")
    repo.run("edit", "b", "--set", "max_calls=0", "--set", "call_order=verify, refund")
    assert repo.fields("b").items() >= {"max_calls": 0, **ORDER}.items()
    before = {id: repo.dataset.snapshot.item(id).fingerprint for id in "ab"}
    repo.run(
        "export",
        "--output",
        file := repo.root.parent / f"items.{kind}",
        "--status",
        "active",
        "--status",
        "draft",
    )
    for id in "ab":
        (repo.root / repo.path_of(id)).unlink()
    repo.run("import", file)
    assert {id: repo.dataset.snapshot.item(id).fingerprint for id in "ab"} == before

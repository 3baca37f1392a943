"""Chat messages are sent as messages, and never with the answer."""

import json

import pytest

ASKED = {"role": "user", "content": "Capital of Peru?"}


def says(text, role="assistant"):
    return {"role": role, "content": text}


@pytest.fixture
def imported(repo, take):
    def imported(row):
        done = take(json.dumps([row]), "set.json")
        return repo.fields(done.added[0]), " ".join(done.source.table.remarks)

    return imported


@pytest.mark.parametrize(
    "row",
    [
        {"input": [ASKED, says("Lima.")], "ideal": "Lima"},
        {"input": [ASKED, says("It is lima")], "must_include": ["Lima"]},
        {"input": [ASKED, says("Lima")], "ideal": ["Lima", "Ciudad de los Reyes"]},
        {"input": [ASKED, says("Lima")], "rubric": "Names the capital"},
        {"input": [ASKED, says("The City of Kings.")], "ideal": "Lima"},
        {"inputs": {"messages": [ASKED, says("Lima")], "tools": []}, "outputs": {"answer": "Lima"}},
        {"inputs": {"messages": [["user", ASKED["content"]], ["assistant", "Lima"]]}, "outputs": None},
        {"messages": [says(ASKED["content"], "Human"), says("Lima", "Assistant")]},
        {"messages": [ASKED, {"role": "model", "parts": [{"text": "Lima"}]}]},
        {"messages": [ASKED, says("One moment"), says([{"type": "text", "text": "Lima"}])]},
    ],
)
def test_the_answer_is_not_sent(imported, row):
    item, said = imported(row)
    assert (item["input"], "Not sent, since it is the expected answer" in said) == ([ASKED], True)
    assert item.get("reference", "Lima") == "Lima"


def test_the_start_of_an_answer_is_sent_and_named(imported):
    item, said = imported({"input": [ASKED, says("The capital is")], "ideal": "Lima"})
    assert (len(item["input"]), "Sent as the start of an answer" in said) == (2, True)


def test_offered_tools_are_kept_apart(imported):
    item, said = imported({"inputs": {"messages": [ASKED], "tools": [{"name": "map"}]}, "outputs": None})
    assert (item["input"], item["metadata"]["tools"]) == ([ASKED], [{"name": "map"}])
    assert "not sent: the input's `tools`" in said


def test_an_agents_state_keeps_its_form_but_not_the_answer(imported):
    item, said = imported({"input": {"messages": [["user", "Hi"], ["ai", "Hello"]], "tier": "gold"}})
    assert (item["input"], item["reference"]) == ({"messages": [["user", "Hi"]], "tier": "gold"}, "Hello")
    assert "as JSON text" in said


@pytest.mark.parametrize(
    "outputs", [{"choices": [{"message": says("Lima")}]}, {"generations": [[{"text": "Lima"}]]}]
)
def test_an_expected_response_gives_its_text(imported, outputs):
    item, _ = imported({"inputs": {"question": "Capital?"}, "outputs": outputs})
    assert (item["reference"], "expected" in item) == ("Lima", False)


def test_what_only_an_evaluator_reads_is_named(imported):
    item, _ = imported({"inputs": {"question": "Capital?"}, "outputs": {"expected_trajectory": ["map"]}})
    [check] = item["metadata"]["unsupported_checks"]
    assert (check["name"], "expected" in item) == ("the expected `expected_trajectory`", False)

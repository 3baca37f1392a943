"""Which of an agent's messages belong to the turn, and when they can vouch that no tool was called."""

import pytest

from goldengit.evaluation.grading.parse_reply import as_reply


def user(text):
    return {"role": "user", "content": text}


def ai(*names, **more):
    return {"type": "ai", "content": "", "tool_calls": [{"name": name, "args": {}} for name in names], **more}


USE = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "a", "input": {}}]}
RESULT = user([{"type": "tool_result", "tool_use_id": "1", "content": "ok"}])


@pytest.mark.parametrize(
    ("messages", "names"),
    [
        ([user("Hi"), ai()], []),
        ([user("Hi"), {"role": "assistant", "content": "Done."}], None),
        (["Hi", "Done."], None),
        ([user("Hi"), ai("old"), user("Hi"), ai("a"), user("Check your work."), ai("b")], ["a", "b"]),
        ([user("Earlier"), ai("old"), user("Question: Hi"), ai("a")], ["a"]),
        ([user("Hi"), ai(invalid_tool_calls=[{"name": "a", "args": "{"}])], ["a"]),
        ([user("Hi"), USE, RESULT, {**USE, **ai("a"), "content": USE["content"]}], ["a", "a"]),
        ([user("Hi"), object(), ai()], [""]),
    ],
)
def test_the_calls_of_a_turn(messages, names):
    calls = as_reply({"output": "Done.", "messages": messages}, asked="Hi").get("tool_calls")
    assert (calls and [call["name"] for call in calls]) == names


def test_a_sum_of_usage_needs_every_part():
    counted = ai(usage_metadata={"input_tokens": 3, "output_tokens": 1})
    assert as_reply({"output": "x", "messages": [counted] * 2})["usage"]["input_tokens"] == 6
    assert "usage" not in as_reply({"output": "x", "messages": [counted, ai()]})

"""The declared tools are part of the test: changing them is no regression, and no way around the gate."""

import pytest
from fixtures.gating import ids


def limit(most):
    return {"refund": {"parameters": {"properties": {"amount": {"maximum": most}}}}}


def refunds(amount, said="30 days", name="refund"):
    return {"output": said, "tool_calls": [{"name": name, "arguments": {"amount": amount}}]}


@pytest.fixture
def agent(bot):
    def answers(first):
        bot.answers(**dict.fromkeys(ids(12), refunds(1)) | {"ans-0000": first})

    answers(refunds(50))
    bot.begin(12, special={"ans-0000": {"risk": "high"}}, tools=limit(100))
    bot.branch()
    return answers


@pytest.mark.parametrize("call", [refunds(500), refunds(5, name="wipe")])
def test_a_new_call_that_breaks_them_blocks(bot, agent, call):
    agent(call)
    assert "schema" in bot.gate(verdict="blocked")["reasons"]


@pytest.mark.parametrize("tools", [limit(10), limit(1000), {**limit(100), "wipe": {}}])
def test_changing_them_alone_passes(bot, agent, tools):
    bot.configure(tools=tools)
    bot.gate(verdict="pass")
    bot.merge()
    assert "loosens tools" in bot.run("check", "--since", "main").text


@pytest.mark.parametrize(
    ("tools", "call"),
    [
        (limit(1000), refunds(500)),
        ({**limit(100), "wipe": {}}, refunds(5, name="wipe")),
        (None, refunds(500)),
        (None, "30 days"),
        (limit(10), refunds(50, said="never")),
        (limit(10), refunds(5, said="never")),
    ],
)
def test_a_branch_cannot_vouch_for_itself_with_its_own_tools(bot, agent, tools, call):
    agent(call), bot.configure(tools=tools)
    if tools is None:
        bot.replace("datasets/support/dataset.yaml", "tools: null\n", "")
    found = bot.json("gate", code=None)
    assert found["verdict"] == "blocked" or "this branch changes `tools`" in str(found)
    assert found["verdict"] != "pass"


def test_a_second_person_can_accept_a_new_tool_with_its_first_use(bot, agent):
    agent(refunds(5, name="credit")), bot.configure(tools={**limit(100), "credit": {}})
    assert "goldengit accept ans-0000" in bot.gate(verdict="inconclusive")["said"]
    bot.run("accept", "ans-0000", "--why", "Store credit is new", "--by", "ms")
    bot.gate(verdict="pass")


def test_the_bases_chat_model_is_offered_the_bases_tools(repo, serve):
    def model(heard):
        heard.chat("30 days" if "policy" in heard.body["tools"][0]["function"]["description"] else "never")

    target = {"base_url": serve(model).url, "model": "m"}
    repo.item("a", risk="high")
    repo.configure(target=target, tools={"find": {"description": "Finds the policy."}})
    repo.commit(), repo.run("bump", "-m", "The first set"), repo.run("run", "--baseline"), repo.commit()
    repo.git("switch", "--quiet", "-c", "change"), repo.configure(tools={"find": {"description": "Finds."}})
    found = repo.json("gate", code=1)
    assert (found["reasons"], found["extra_calls"]) == (["high_risk"], 10)

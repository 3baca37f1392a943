"""The guide's wrappers around the real frameworks, with their own test models. CI installs them."""

import re
from importlib.util import find_spec
from pathlib import Path

import pytest

GUIDE = Path(__file__).parents[3] / "docs" / "guides" / "frameworks.md"
NOTHING_LEAVES = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    "PYDANTIC_AI_NO_BANNER": "1",
    "DO_NOT_TRACK": "1",
}

# In each, the model looks the order up, refunds it and answers. In the next turn it only answers.
FUNCTIONS = '''
def find_order(id: int) -> str:
    """Look an order up."""
    return "open"

def refund(id: int, amount: float) -> str:
    """Refund an order."""
    return "done"

CALLS = [("find_order", {"id": 5521}), ("refund", {"id": 5521, "amount": 12.5})]
'''
APPS = {
    "OpenAI Agents SDK": (
        "agents",
        """
from agents import Agent, Usage, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

def recall(call):
    return [assistant_message("You said: " + call.input[0]["content"])]

steps = [[function_call(name, arguments, call_id=name)] for name, arguments in CALLS]
steps += [[assistant_message("Refunded.")], {"responder": recall}]
model = ScriptedModel(steps, default_usage=Usage(requests=1, input_tokens=10, output_tokens=2))
agent = Agent(name="shop", model=model, tools=[function_tool(find_order), function_tool(refund)])
""",
    ),
    "LangGraph": (
        "langgraph",
        """
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

usage = {"input_tokens": 10, "output_tokens": 2, "total_tokens": 12}
said = [AIMessage("", tool_calls=[{"name": name, "args": args, "id": name}]) for name, args in CALLS]
model = GenericFakeChatModel(messages=iter([*said, "Refunded.", "You said: FIRST"]))

def think(state):
    message = model.invoke(state["messages"])
    content = message.content.replace("FIRST", state["messages"][0].content)
    return {"messages": [message.model_copy(update={"content": content, "usage_metadata": usage})]}

graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([find_order, refund]))
graph.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think")
agent = graph.compile()
""",
    ),
    "Pydantic AI": (
        "pydantic_ai",
        """
from pydantic_ai import Agent, ModelResponse, RequestUsage, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

parts = [*(ToolCallPart(name, arguments) for name, arguments in CALLS), TextPart("Refunded.")]

def think(messages, info):
    part = parts.pop(0) if parts else TextPart("You said: " + messages[0].parts[0].content)
    return ModelResponse([part], usage=RequestUsage(input_tokens=10, output_tokens=2))

agent = Agent(FunctionModel(think), tools=[find_order, refund])
""",
    ),
}


@pytest.fixture
def wrap(repo, monkeypatch):
    for name, value in NOTHING_LEAVES.items():
        monkeypatch.setenv(name, value)

    def write(framework, app=None):
        if not find_spec(APPS[framework][0]):
            pytest.skip("the extra `frameworks` is not installed")
        wrapper = re.search(rf"## {framework}\n\n```python\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1]
        repo.write("target.py", wrapper), repo.write("my_app.py", FUNCTIONS + (app or APPS[framework][1]))
        repo.configure(target="target:answer", tools={"find_order": {}, "refund": {}})

    return write


@pytest.mark.parametrize("framework", APPS)
def test_calls_usage_and_the_thread_come_from_the_frameworks_messages(repo, score, wrap, framework):
    wrap(framework)
    first = {"input": "Refund 5521", "call_order": ["find_order", "refund"]}
    second = {"input": "What did I say?", "must_include": ["Refund 5521"], "max_calls": 0}
    repo.item("a", input=None, must_include=None, turns=[first, second])
    trial = score()["a"]
    assert (trial.verdict, trial.reason) == ("pass", "")
    assert trial.replies[0] == {
        "output": "Refunded.",
        "tool_calls": [
            {"name": "find_order", "arguments": {"id": 5521}},
            {"name": "refund", "arguments": {"id": 5521, "amount": 12.5}},
        ],
        "usage": {"input_tokens": 30, "output_tokens": 6},
    }
    assert trial.replies[1]["usage"] == {"input_tokens": 10, "output_tokens": 2}


def test_pydantic_ais_structured_answer_is_no_call(repo, score, wrap):
    app = """
from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.test import TestModel

class Total(BaseModel):
    total: int

agent = Agent(TestModel(custom_output_args={"total": 7}), output_type=Total, tools=[refund])
"""
    wrap("Pydantic AI", app)
    repo.item("a", must_include=None, expected={"total": 7}, must_not_call=["refund"])
    trial = score()["a"]
    assert trial.reason == "called the forbidden refund"
    assert [call["name"] for call in trial.replies[0]["tool_calls"]] == ["refund"]

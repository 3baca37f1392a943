"""A reply: what a system answered to one request."""

from typing import Any, Literal, NotRequired, Required, TypedDict

Flag = Literal["refused", "asked_clarification", "asked_confirmation", "escalated"]


class ToolCall(TypedDict):
    name: str
    """Empty for an entry that could not be read."""
    arguments: NotRequired[dict[str, Any]]
    raw_arguments: NotRequired[str]
    """In place of `arguments`, where they are text that is no JSON object."""


class Usage(TypedDict):
    input_tokens: int
    output_tokens: int


class Reply(TypedDict, total=False):
    """An absent key was not reported, which differs from an empty list or false."""

    output: Required[Any]
    """What the user would see."""
    reasoning: str
    """What the model thought first. It is shown, and never graded."""
    sources: list[Any]
    tool_calls: list[ToolCall]
    refused: bool
    asked_clarification: bool
    asked_confirmation: bool
    escalated: bool
    finish_reason: Literal["length", "content_filter"]
    """Only where the reply was cut off."""
    awaits_tools: bool
    """The model stopped for its calls to be answered, so its text is not yet the answer."""
    error: str
    model: str
    """The one that answered."""
    usage: Usage
    cost: float
    """What the call cost, in the target's own currency."""
    scores: dict[str, float]
    """The target's own measures of this reply. A boolean is 1 or 0."""
    bare: bool
    """The output is a mapping, and nothing says which of its fields is the answer."""
    data: Any
    """The whole mapping, where the output is the field that `target.output` names."""

"""What each criterion means. Importing a module registers its scorers."""

from goldengit.scorers import (
    agent,
    declared_tools,
    judged,
    patterns,
    reference,
    retrieval,
    structured,
    text,
    tool_calls,
)

__all__ = [
    "agent",
    "declared_tools",
    "judged",
    "patterns",
    "reference",
    "retrieval",
    "structured",
    "text",
    "tool_calls",
]

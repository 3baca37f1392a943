"""What a user's scorer is given. A worker imports this, so it needs little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from goldengit.model.items.item import Item
from goldengit.model.reply import Reply


@dataclass(frozen=True)
class ScorerContext:
    """The one argument of a scorer function.

    def brevity(context: goldengit.ScorerContext) -> float:
        return min(1, 300 / len(context.output))
    """

    item: Item
    input: Any
    """What was asked; in a conversation, the last turn."""
    output: Any
    """What the system answered to that."""
    reply: Reply
    """All that it returned, such as `sources`, `tool_calls` and `usage`."""
    replies: Sequence[Reply]
    """One for each turn."""

    def as_json(self) -> dict[str, Any]:
        """What a command reads on its standard input."""
        return {**vars(self), "item": self.item.as_json(), "replies": list(self.replies)}

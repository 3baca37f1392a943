"""What an answer took: tokens, and their price."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from goldengit.model.reply import Reply

Prices = Mapping[str, Mapping[str, float]]
"""For each model, the price of a million `input` tokens and of a million `output` tokens."""

_DATE = re.compile(r"[-@]\d{4}-?\d\d-?\d\d$")


class Spent(NamedTuple):
    """What one trial spent. None is not known, which differs from 0."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    priced_as: str | None = None
    """The model whose price gives the cost; None where the system stated the cost itself."""
    judge_tokens: int | None = None
    judge_cost: float | None = None

    @property
    def tokens(self) -> int | None:
        return None if self.input_tokens is None else self.input_tokens + (self.output_tokens or 0)

    def cost_at(self, prices: Prices) -> float | None:
        """Two runs are priced alike, so that a change of `prices` is never taken for the system's."""
        price = prices.get(listed_as(self.priced_as, prices)) if self.priced_as else None
        if price is None or self.input_tokens is None:
            return self.cost
        return (self.input_tokens * price["input"] + (self.output_tokens or 0) * price["output"]) / 1e6


NOTHING = Spent()


def listed_as(model: str, prices: Prices) -> str:
    """A dated name has its family's price. A longer name, such as one with `-mini`, is another model."""
    return model if model in prices else _DATE.sub("", model)


def spent_on(replies: Sequence[Reply], prices: Prices, asked_for: str, is_certain: bool) -> Spent:
    """`asked_for` is the model of a reply that names none. If certain, also of one with an unknown name."""
    turns = [_turn(reply, prices, asked_for, is_certain) for reply in replies]
    if len(turns) <= 1:
        return turns[0] if turns else NOTHING
    models = {turn.priced_as for turn in turns}
    counted = all(turn.input_tokens is not None for turn in turns)
    return Spent(
        sum(turn.input_tokens or 0 for turn in turns) if counted else None,
        sum(turn.output_tokens or 0 for turn in turns) if counted else None,
        sum(turn.cost or 0 for turn in turns) if all(turn.cost is not None for turn in turns) else None,
        models.pop() if len(models) == 1 else None,
    )


def _turn(reply: Reply, prices: Prices, asked_for: str, is_certain: bool) -> Spent:
    if "usage" not in reply:
        return Spent(cost=reply["cost"]) if "cost" in reply else NOTHING
    spent = Spent(reply["usage"]["input_tokens"], reply["usage"]["output_tokens"], reply.get("cost"))
    if spent.cost is not None:
        return spent
    model = reply.get("model", asked_for)
    spent = spent._replace(
        priced_as=asked_for if is_certain and listed_as(model, prices) not in prices else model
    )
    return spent._replace(cost=spent.cost_at(prices))

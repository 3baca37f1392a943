"""What is kept of a trial's replies in git: numbers that need no scorer, and a hash."""

from collections.abc import Container, Mapping, Sequence
from itertools import islice

from goldengit.evaluation.grading.scorer_answers import LARGEST, LONGEST_NAME, MOST_SCORES
from goldengit.model.items.fields import steps
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.score import SPENDING, scorer_of
from goldengit.model.settings import Settings
from goldengit.model.spending import NOTHING, Spent, spent_on
from goldengit.scorers.structured import field_accuracy


def values_of(item: Item, replies: Sequence[Reply], declared: Container[str]) -> dict[str, float]:
    """Means over the turns. A system cannot report a score in place of one that is taken here."""
    turns: dict[str, list[float]] = {}
    for reply in replies:
        for name, value in islice(reply.get("scores", {}).items(), MOST_SCORES):
            if scorer_of(name) not in declared and scorer_of(name) not in ("expected", *SPENDING):
                turns.setdefault(name[:LONGEST_NAME], []).extend([value] if abs(value) < LARGEST else [])
    for turn, step in enumerate(steps(item.fields)):
        if "expected" in step and replies:
            for key, value in field_accuracy(step, replies[turn - 1]).items():
                turns.setdefault(f"expected.{key}", []).append(value)
    return {name: sum(values) / len(values) for name, values in turns.items() if values}


def spent_by(replies: Sequence[Reply], settings: Settings) -> Spent:
    if not any("usage" in reply or "cost" in reply for reply in replies):
        return NOTHING
    target, prices, judge = settings.target, settings.prices, settings.judge
    called = target.get("model", "") if isinstance(target, Mapping) else ""
    others = [name for name in prices if not judge or name != judge.model] or list(prices)
    model = called or settings.pins.get("model") or (others[0] if len(others) == 1 else "")
    return spent_on(replies, prices, model, is_certain=bool(called))


def with_judge(spent: Spent, judged: Sequence[Reply], settings: Settings) -> Spent:
    """`judged` has the judge's replies."""
    if not (judged and settings.judge):
        return spent
    own = spent_on(judged, settings.prices, settings.judge.model, is_certain=True)
    return spent._replace(
        judge_tokens=own.tokens and own.tokens + (spent.judge_tokens or 0),
        judge_cost=own.cost and own.cost + (spent.judge_cost or 0),
    )

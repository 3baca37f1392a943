"""The scorers. Each is one function, which declares all that the rest of goldengit needs to know of it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from goldengit.model.items.fields import Fields, criteria_of, steps
from goldengit.model.items.item import Item
from goldengit.model.reply import Flag, Reply
from goldengit.model.score import Score


class Question(NamedTuple):
    """For the judge, about the exchange so far. A yes is a pass."""

    text: str
    min_score: float | None = None
    """Asks for a score, of which this share passes. With 0, the score gets no verdict."""
    any_language: bool = False
    """Otherwise the reply must be in the item's `language`."""
    evidence: Mapping[str, Any] = {}
    """What the judge sees beside the exchange."""
    needs_grounds: bool = False
    """Whether it cannot be answered without sources or evidence."""


Ask = Callable[[Question], Score]
Judged = Callable[[Ask], Score]
"""What a scorer returns in place of a score when it takes a judge, who is asked only after all rules."""

Function = Callable[[Fields, Sequence[Reply]], Score | Judged]
"""Takes an item or a turn, and its replies: one, or all of a conversation."""
F = TypeVar("F", bound=Function)


@dataclass(frozen=True)
class Scorer:
    field: str
    function: Function
    version: int = 1
    """It rises when a reply could get another verdict, as when the judge is asked in other words."""
    reads: Literal["text", "structure", "sources", "tool_calls"] | None = None
    """The part of a reply that it is about. The first two are the answer."""
    states_answer: bool = False
    """It says what the right answer holds, so a reference beside it is only a note."""
    uses: Sequence[str] = ()
    """The other fields on which its verdict depends."""
    applies: Callable[[Fields], bool] = lambda step: True
    needs_judge: Callable[[Fields], bool] = lambda step: False
    flag: Flag | None = None
    """The key of a reply that decides it. Where the target leaves that out, the judge decides."""
    prohibition: bool = False
    """Part of a conversation is enough to fail it."""
    side_effects: bool = False
    """An item that sets it may change the system's state."""
    live: bool = False
    """It looks at the system's state, which stored outputs do not show."""
    blocks: Literal["forbidden_call", "schema", "behaviour"] | None = None
    """The reason for which the gate blocks on this check alone."""


_INHERITED = ("verifier", "extra_calls")
"""What a turn takes from its item, unless it says otherwise."""

SCORERS: dict[str, Scorer] = {}


def scorer(field: str, **traits: Any) -> Callable[[F], F]:
    """Make a function the scorer of an item's field. The traits are those of `Scorer`."""

    def register(function: F) -> F:
        SCORERS[field] = Scorer(field, function, **traits)
        return function

    return register


class Check(NamedTuple):
    """One scorer, on the item itself or on one of its turns."""

    scorer: Scorer
    turn: int | None
    step: Fields

    @property
    def key(self) -> tuple[str, int | None]:
        return self.scorer.field, self.turn

    @property
    def needs_judge(self) -> bool:
        """Whatever flags the target sets."""
        return self.scorer.needs_judge(self.step)


def checks_of(item: Item) -> Sequence[Check]:
    """They are kept with the item, since a run asks for them many times."""
    if (checks := vars(item).get("_checks")) is None:
        checks = vars(item)["_checks"] = tuple(_checks_of(item))
    return checks


def _checks_of(item: Item) -> Iterator[Check]:
    for turn, step in enumerate(steps(item.fields)):
        if turn:
            step = {**{name: item.fields[name] for name in _INHERITED if name in item.fields}, **step}
        limits = step.get("max_calls")
        if isinstance(limits, dict) and (banned := [name for name, most in limits.items() if most == 0]):
            step = {**step, "must_not_call": [*step.get("must_not_call", ()), *banned]}
        for field in criteria_of(step):
            if SCORERS[field].applies(step):
                yield Check(SCORERS[field], turn or None, step)


def blocks_as(score: Score) -> str | None:
    """The reason for which a score's check blocks by itself. A stored score's scorer may be gone."""
    return SCORERS[score.criterion].blocks if score.criterion in SCORERS else None


def forbidden_calls(scores: Sequence[Score]) -> list[Score]:
    return [score for score in scores if score.verdict == "fail" and blocks_as(score) == "forbidden_call"]

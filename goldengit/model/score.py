"""A score: what one scorer found in one reply."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

Verdict = Literal["pass", "fail", "error", "unverified", "invalid", "measured"]
"""`measured` is for a trial that has numbers, and nothing to pass or fail."""
V = TypeVar("V", bound=Verdict)

SCORED: frozenset[Verdict] = frozenset({"pass", "fail", "error"})
"""The verdicts that count in a pass rate. An error counts as a failure."""

GRADED: frozenset[Verdict] = frozenset({"pass", "fail"})
"""The verdicts on an answer that was given and checked."""

ANSWERED: frozenset[Verdict] = GRADED | {"measured"}
"""The verdicts on an answer that was given, and checked or measured."""

SOUND: frozenset[Verdict] = frozenset({"pass", "measured"})
"""The verdicts that leave nothing to look into."""

WORST_FIRST: tuple[Verdict, ...] = ("error", "fail", "unverified", "invalid", "pass", "measured")
"""Which verdict stands where there are several. A definite failure beats a check that could not be made."""


@dataclass(frozen=True, slots=True)
class Score:
    """What one scorer found: a verdict, a number or both, with a reason and who gave it.

    goldengit.Score(value=0.5, reason="two of four claims have a source")
    """

    verdict: Literal["pass", "fail", "unverified"] | None = None
    """None for a number that decides nothing by itself."""
    reason: str = ""
    value: float | None = None
    by: str = "rule"
    """`rule`, or `judge:` and the model that answered. Runs in format 1 do not say."""
    criterion: str = ""
    """What was scored: an item's field such as `must_include`, or a setting such as `scorers.tone`."""
    turn: int | None = None
    """From 1, in a conversation."""


REPLY = "reply"
"""In place of a criterion, on the score that says that a reply is blank or reports an error."""

DECLARED = "scorers."
"""How the criterion starts where the scorer is one of dataset.yaml."""

SPENDING = ("cost", "tokens", "seconds")
"""The scores that say what an answer took, and not how good it is."""

PASS = Score("pass")


def scorer_of(name: str) -> str:
    """The scorer behind a score's name. One that gives several numbers names them `scorer.key`."""
    return name.removeprefix(DECLARED).partition(".")[0]


def fail(reason: str) -> Score:
    return Score("fail", reason)


def unverified(reason: str) -> Score:
    return Score("unverified", reason)


def worst(verdicts: Iterable[V]) -> V:
    return min(verdicts, key=WORST_FIRST.index)


def all_of(scores: Iterable[Score]) -> Score:
    """Several verdicts as one: the worst, with every reason for it."""
    if not (found := list(scores)):
        return PASS
    verdict = worst(score.verdict or "pass" for score in found)
    reasons = dict.fromkeys(score.reason for score in found if score.verdict == verdict and score.reason)
    by = next((score.by for score in found if score.by != "rule"), "rule")
    return Score(verdict, "; ".join(reasons), by=by)


def any_of(scores: Iterable[Score]) -> Score:
    """The best of several verdicts."""
    return max(scores, key=lambda score: WORST_FIRST.index(score.verdict or "pass"))

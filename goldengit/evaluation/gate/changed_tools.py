"""A branch may change the declared tools, which is no regression. But its own tools cannot vouch for it."""

from collections.abc import Iterator, Set

from goldengit.evaluation.comparison.inconclusive import InconclusiveReason, accept_command
from goldengit.evaluation.gate.base_branch import Base
from goldengit.model.errors import Fix
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED
from goldengit.model.words import count, some
from goldengit.scorers.declared_tools import TOOLS, Tools, declared_tools, identity


def doubts(
    base: Base, baseline: Run, regraded: Run, candidate: Run, accepted: Set[str]
) -> Iterator[InconclusiveReason]:
    """`baseline` is as the base keeps it, and `regraded` the same under the branch's tools."""
    theirs, own = base.snapshot.settings.tools, base.own.settings.tools
    if _identity(theirs) == _identity(own):
        return
    found = []
    for item in base.snapshot.active:
        if item.id in accepted or not (now := candidate.results.get(item.id)):
            continue
        before = baseline.results.get(item.id)
        is_excused = theirs is not None and any(_is_excused(trial, theirs) for trial in now.trials)
        # Stricter tools can fail an item on both sides, and so hide that it broke in another way.
        is_hidden = _failed(now) - {TOOLS} and TOOLS in _failed(now) | _failed(regraded.results.get(item.id))
        if (is_excused and TOOLS not in _failed(before)) or (is_hidden and not _failed(before)):
            found.append(now)
    if found:
        ids = [each.id for each in found if not each.held_out]
        items = count(len(found), "item") + (f" ({some(ids, 5)})" if ids else "")
        advice = "merge the change of `tools` first, or have a second person accept these items"
        yield InconclusiveReason(
            f"this branch changes `tools`, and {items} would not pass under the base's",
            Fix(advice, accept_command(ids, held_out=len(ids) < len(found))),
        )


def _identity(tools: Tools | None) -> str | None:
    return None if tools is None else identity(tools)


def _is_excused(trial: Trial, theirs: Tools) -> bool:
    """Whether the branch's tools let calls through that the base's do not. Unseen calls may be such."""
    if trial.verdict not in GRADED or any(s.criterion == TOOLS and s.verdict == "fail" for s in trial.checks):
        return False
    return not (replies := trial.replies) or declared_tools({TOOLS: theirs}, replies).verdict != "pass"


def _failed(result: Result | None) -> set[str]:
    trials = result.trials if result else ()
    return {score.criterion for trial in trials for score in trial.checks if score.verdict == "fail"}

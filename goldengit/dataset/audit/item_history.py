"""What each open item does from run to run. Held-out results are never looked at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from goldengit.model.grouping import grouped
from goldengit.model.held_out import visible
from goldengit.model.items.item import Item
from goldengit.model.run import Result, Run
from goldengit.model.score import GRADED, SCORED, Verdict, scorer_of
from goldengit.model.snapshot import Snapshot


class Counts(NamedTuple):
    """Of one item's trials in one run."""

    passed: int
    failed: int
    scored: int


RunCounts = Mapping[str, tuple[str, str, Counts]]
"""By id, for each item with a verdict: its fingerprint, what decided it, and its counts."""


@dataclass(frozen=True)
class ItemHistory:
    """How the open items did in the kept runs. Nothing is concluded from fewer than `min_runs`."""

    runs: int
    min_runs: int
    always_pass: Sequence[Item]
    always_fail: Sequence[Item]
    flaky: Sequence[Item]
    has_verdicts: bool
    """False where the runs have only scores."""


def counts_of(run: Run) -> RunCounts:
    return {
        result.id: (result.fingerprint, _deciders(result), counts)
        for result in run.split(held_out=False)
        if result.in_pass_rate and (counts := _counts(*[trial.verdict for trial in result.trials])).scored
    }


def _deciders(result: Result) -> str:
    """The judge, and the pins of the scorers of dataset.yaml that can fail the item."""
    if not (pins := result.declared):
        return result.judge
    scores = [score for trial in result.trials for score in trial.checks]
    deciding = {scorer_of(score.criterion) for score in scores if score.verdict in GRADED}
    return " ".join([result.judge, *(pin for name, pin in pins.items() if name in deciding)]).rstrip()


@cache
def _counts(*verdicts: Verdict) -> Counts:
    return Counts(verdicts.count("pass"), verdicts.count("fail"), sum(each in SCORED for each in verdicts))


def item_history(snapshot: Snapshot, runs: Sequence[RunCounts]) -> ItemHistory:
    # Most items of a large set have one of a few histories.
    alike = grouped(visible(snapshot.active), lambda item: _history(item, runs))
    enough = snapshot.settings.audit.min_runs
    passing, failing, flaky = [], [], []
    for history, items in alike.items():
        # An outage says nothing about the item, so errors count only towards never having passed.
        answered = [each for each in history if each.passed or each.failed]
        if len(history) >= enough and not any(each.passed for each in history):
            failing += items
        elif len(answered) >= enough and not any(each.failed for each in answered):
            passing += items
        elif len(answered) >= enough and _is_flaky(answered):
            flaky += items
    passing, failing, flaky = (sorted(items, key=lambda item: item.id) for items in (passing, failing, flaky))
    return ItemHistory(len(runs), enough, passing, failing, flaky, any(runs))


def _history(item: Item, runs: Sequence[RunCounts]) -> tuple[Counts, ...]:
    """Newest first, back to when the item was last redefined or got another judge or scorer."""
    id, history = item.id, []
    rows = [run[id] for run in reversed(runs) if id in run]
    for fingerprint, judge, counts in rows:
        if fingerprint != item.fingerprint or judge != rows[0][1]:
            break
        history.append(counts)
    return tuple(history)


def _is_flaky(history: Sequence[Counts]) -> bool:
    """One change of verdict is a regression or a fix. It takes a second, or trials that disagree."""
    flips = sum(bool(one.passed) != bool(other.passed) for one, other in pairwise(history))
    return flips >= 2 or any(each.passed and each.failed for each in history)

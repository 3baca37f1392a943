"""Drops so large that they need no p-value, only a second look."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from goldengit.evaluation.comparison.evidence import Evidence, Scope
from goldengit.evaluation.comparison.pairing import Pair, having
from goldengit.model.run import Trial

FEWEST_LOST = 3
"""Of a slice's items, or of those that may have been lost."""
_ROUNDING = 1e-9


def large_drops(evidence: Evidence) -> dict[Scope, list[Pair]]:
    """Each with all the items that were compared there."""
    gate = evidence.settings.gate
    unseen = {
        pair.id for pair in evidence.counted if evidence.worst and pair.possibly_lost and _is_hidden(pair)
    }
    unseen = unseen if len(unseen) >= FEWEST_LOST else set()
    pairs = [pair for pair in evidence.counted if pair.kind == "paired" or pair.id in unseen]
    flaky = {flip.id for flip, outcome in evidence.reruns.flips.items() if outcome == "flaky"}
    recovered = {id for id in flaky if rate(evidence.reruns.trials[id]) == 1}
    pairs = [replace(pair, new=pair.old, change=0) if pair.id in recovered else pair for pair in pairs]
    if not any(evidence.change(pair) < 0 for pair in pairs):
        return {}
    slices = defaultdict(list)
    for pair in pairs if gate.slice else ():
        slices[pair.first.slice].append(pair)  # The reference's word, so that moving an item hides nothing.
    scopes = {Scope(evidence.held_out, name): members for name, members in slices.items() if name}
    scopes |= {Scope(evidence.held_out, None): pairs} if gate.drop else {}
    return {
        scope: members
        for scope, members in scopes.items()
        if is_large(scope, list(map(rates, members)), gate.max_drop)
    }


def is_large(scope: Scope, items: Sequence[tuple[float, float]], max_drop: float) -> bool:
    """`items` has the pass rate of each, before and after."""
    drop = sum(old - new for old, new in items) - _ROUNDING
    if scope.slice is None:
        return drop > max_drop * len(items)
    return sum(new < old for old, new in items) >= FEWEST_LOST and drop > sum(old for old, _ in items) / 2


def rates(pair: Pair) -> tuple[float, float]:
    return (len(pair.old) - having(pair.old, "fail")) / len(pair.old), rate(pair.new)


def rate(trials: Sequence[Trial]) -> float:
    return having(trials, "pass") / len(trials)


def _is_hidden(pair: Pair) -> bool:
    """New and redefined items may be hard, which is no sign of a drop."""
    return pair.changed_on_branch or pair.kind in ("missing", "unscored")

"""The reasons to block. Each is asked of what was seen, and of the worst that may have happened."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from goldengit.evaluation.comparison.evidence import Evidence
from goldengit.evaluation.comparison.flips import flips
from goldengit.evaluation.comparison.large_drops import large_drops, rate
from goldengit.evaluation.comparison.pairing import Pair, having
from goldengit.evaluation.comparison.score_rules import breaches
from goldengit.model.run import Tally, Trial
from goldengit.model.score import REPLY
from goldengit.scorers.registry import forbidden_calls
from goldengit.stats.paired import tarone

REASONS = (
    *("drop", "max_drop", "slice", "high_risk", "errors", "forbidden_call", "schema", "behaviour"),
    *("max_lost", "min_pass_rate", "score"),
)


def blocking(evidence: Evidence) -> dict[str, list[Pair]]:
    """Each reason that holds, with the items behind it. A flip that was not run again stands."""
    found = defaultdict(list, final(evidence))
    for reason, pair, flip in flips(evidence):
        if evidence.reruns.flips.get(flip, "broke") == "broke":
            found[reason].append(pair)
    for scope, pairs in large_drops(evidence).items():
        is_feared = evidence.worst and any(pair.possibly_lost for pair in pairs)
        if is_feared or evidence.reruns.drops.get(scope) == "broke":
            found["slice" if scope.slice else "max_drop"] += (p for p in pairs if evidence.change(p) < 0)
    return {name: list({pair.id: pair for pair in found[name]}.values()) for name in REASONS if name in found}


def final(evidence: Evidence) -> dict[str, list[Pair]]:
    """The reasons that no rerun can lift."""
    gate = evidence.settings.gate
    found = {name: rule(evidence) for name, rule in _FINAL.items() if getattr(gate, name) is not False}
    found["score"] = [pair for breach in breaches(evidence) for pair in breach.pairs]
    return {name: pairs for name, pairs in found.items() if pairs}


def dropped_slices(evidence: Evidence) -> dict[str, list[Pair]]:
    """If an item moved to another slice, both groupings are tested, so that the move hides nothing."""
    dropped: dict[str, list[Pair]] = {}
    moved = any(pair.first.slice != pair.item.slice for pair in evidence.counted)
    for which in ("first", "item") if moved else ("item",):
        slices = defaultdict(list)
        for pair in evidence.counted:
            if name := getattr(pair, which).slice:
                slices[name].append(pair)
        tests = {name: evidence.test(pairs) for name, pairs in slices.items()}
        level = tarone(tests, evidence.settings.gate.alpha)
        dropped |= {name: slices[name] for name, test in tests.items() if test.p_worse <= level}
    return dropped


def _lost(evidence: Evidence) -> list[Pair]:
    return [pair for pair in evidence.counted if evidence.change(pair) < 0]


def _drop(evidence: Evidence) -> list[Pair]:
    lost = _lost(evidence)
    return lost if lost and evidence.test(evidence.counted).p_worse <= evidence.settings.gate.alpha else []


def _slice(evidence: Evidence) -> list[Pair]:
    if not (lost := _lost(evidence)):
        return []
    ids = {pair.id for pairs in dropped_slices(evidence).values() for pair in pairs}
    return [pair for pair in lost if pair.id in ids]


def _max_lost(evidence: Evidence) -> list[Pair]:
    most = evidence.settings.gate.max_lost
    lost = [pair for pair in evidence.pairs if evidence.change(pair) < 0]
    return lost if most is not None and len(lost) > most else []


def _min_pass_rate(evidence: Evidence) -> list[Pair]:
    if not (least := evidence.settings.gate.min_pass_rate):
        return []
    tried = [pair for pair in evidence.every_pair if pair.after and pair.after.in_pass_rate]
    tally = Tally.of(pair.item for pair in tried)
    trials = sum(len(pair.item.trials) for pair in tried) if evidence.worst else tally.scored
    is_under = trials and tally.passed / trials < least
    return [pair for pair in tried if rate(pair.item.trials) < 1] if is_under else []


def _errors(evidence: Evidence) -> list[Pair]:
    tried = [pair for pair in evidence.pairs if pair.after]
    new = [pair for pair in tried if (now := _crashed(pair.item.trials)) and now > _crashed(pair.old)]
    # Earlier scorers may have taken the same blank reply for an answer.
    new = [pair for pair in new if pair.same_grading or not _has_no_answer(pair.new)]
    # More trials give an item more chances to crash, which is no change in the system.
    weight = sum(min(1, len(pair.old) * _crashed(pair.item.trials)) for pair in new)
    return new if new and weight / len(tried) > evidence.settings.gate.max_new_errors else []


def _crashed(trials: Sequence[Trial]) -> float:
    return having(trials, "error") / len(trials)


def _has_no_answer(trials: Sequence[Trial]) -> bool:
    return any(score.criterion == REPLY for trial in trials for score in trial.checks)


def _forbidden_call(evidence: Evidence) -> list[Pair]:
    """In any trial or rerun of any item, whatever its verdict and whatever the baseline did."""
    return [
        pair
        for pair in evidence.every_pair
        for trials in [(*(pair.after.trials if pair.after else ()), *evidence.reruns.trials.get(pair.id, ()))]
        if any(trial.verdict != "pass" and forbidden_calls(trial.checks) for trial in trials)
    ]


_FINAL: dict[str, Callable[[Evidence], list[Pair]]] = {
    "drop": _drop,
    "slice": _slice,
    "errors": _errors,
    "forbidden_call": _forbidden_call,
    "max_lost": _max_lost,
    "min_pass_rate": _min_pass_rate,
}

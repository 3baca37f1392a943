"""What the gated scores come to: those that block, and those that cannot be told."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from goldengit.evaluation.comparison.evidence import Evidence
from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.comparison.scores import PairedScore, PairedValues, means_of, tested
from goldengit.evaluation.runs.means import is_due, names_in, percentile
from goldengit.model.run import Result
from goldengit.model.score import SPENDING, scorer_of
from goldengit.model.settings import ScoreGate
from goldengit.stats.paired import tarone

FAR = 4
"""How many times the largest gain two losses must be, for a collapse and not noise."""
LEAST_MARGIN_SECONDS = 0.01
"""A share of a very short time is less than a busy machine adds to it."""


@dataclass(frozen=True)
class Breach:
    """A score that is worse than the gate allows."""

    name: str
    rule: Literal["tolerance", "min", "max", "p95"]
    held_to: float
    """The baseline's mean, or the limit."""
    found: float
    pairs: Sequence[Pair] = field(repr=False)
    """The items behind it."""


@dataclass(frozen=True)
class Gap:
    """Why a gated score keeps a comparison from passing."""

    name: str
    kind: Literal["absent", "gone", "unpaired", "unseen", "large"]
    pairs: Sequence[Pair] = ()


def breaches(evidence: Evidence) -> list[Breach]:
    """The scores share one level, so that more of them give no more false alarms."""
    scores = list(_gated(evidence))
    rows = {
        score.scale.name: _rows(score, evidence.worst) for score, gate in scores if gate.tolerance is not None
    }
    tests = {
        name: tested((pair, score.gain(old, new) + _margin(name, gate, old)) for pair, old, new in rows[name])
        for score, gate in scores
        if (name := score.scale.name) in rows
    }
    # Each further reference is another chance of a false alarm, so it gets half the level.
    level = tarone(tests, evidence.settings.gate.alpha / (1 if evidence.scores is None else 2))
    found = []
    for score, gate in scores:
        if (name := score.scale.name) in tests and tests[name].p_worse <= level:
            _, old, new = means_of(name, rows[name])
            found.append(Breach(name, "tolerance", old, new, _worse(score, rows[name])))
        found += _over_limits(score, gate, evidence) if evidence.scores is None else ()
    return found


def gaps(evidence: Evidence) -> Iterator[Gap]:
    scores = {score.scale.name: (score, gate) for score, gate in _gated(evidence)}
    if_lost = breaches(replace(evidence, worst=True)) if any(s.unseen for s, _ in scores.values()) else []
    for name in evidence.settings.gated if evidence.scores is None else ():
        own = [each for key, each in scores.items() if name in (key, scorer_of(key))]
        yield from _coverage(name, own, evidence)
    for name, (score, gate) in scores.items():
        if score.gone:
            yield Gap(name, "gone", score.gone)
        elif score.unseen and any(breach.name == name for breach in if_lost):
            yield Gap(name, "unseen", [pair for pair, _ in score.unseen])
        elif _is_large(score, gate, evidence.settings.gate.max_drop):
            yield Gap(name, "large", _worse(score, score.rows))


def _gated(evidence: Evidence) -> Iterator[tuple[PairedScore, ScoreGate]]:
    settings, only = evidence.settings, evidence.scores
    if not settings.gated or only == set():
        return
    for name in names_in(each for pair in evidence.every_pair for each in (pair.before, pair.after) if each):
        if (gate := settings.score_gate(name)) and (only is None or only & {name, scorer_of(name)}):
            yield PairedScore.of(name, evidence.pairs, settings), gate


def _rows(score: PairedScore, worst: bool) -> list[PairedValues]:
    unseen = score.unseen if worst and score.scale.name not in SPENDING else ()
    return [*score.rows, *((pair, old, score.scale.worst) for pair, old in unseen)]


def _margin(name: str, gate: ScoreGate, old: float) -> float:
    margin = (gate.tolerance or 0) * (abs(old) if gate.is_relative else 1)
    return max(margin, LEAST_MARGIN_SECONDS) if name == "seconds" else margin


def _worse(score: PairedScore, rows: Sequence[PairedValues]) -> list[Pair]:
    return [row[0] for row in sorted(rows, key=lambda row: score.gain(*row[1:])) if score.gain(*row[1:]) < 0]


def _over_limits(score: PairedScore, gate: ScoreGate, evidence: Evidence) -> Iterator[Breach]:
    """On all the candidate's items, new ones too. The 95th percentile is of trials, towards the bad end."""
    scale, tried = score.scale, [(pair, pair.after) for pair in evidence.every_pair if pair.after]
    for rule, limit in gate.limits.items():
        if rule == "p95":
            each = [(pair, scale.of_trial(trial)) for pair, result in tried for trial in result.trials]
        else:
            each = [(pair, scale.value(result, is_due(result, scale.name))) for pair, result in tried]
        sign = 1 if rule == "max" or (rule == "p95" and scale.lower_is_better) else -1
        if values := [sign * value for _, value in each if value is not None]:
            found = percentile(values, 0.95) if rule == "p95" else sum(values) / len(values)
            if found - sign * limit > 1e-12 * abs(limit):
                over = {
                    pair.id: pair for pair, value in each if value is not None and sign * value > sign * limit
                }
                yield Breach(scale.name, rule, limit, sign * found, list(over.values()))


def _coverage(name: str, own: Sequence[tuple[PairedScore, ScoreGate]], evidence: Evidence) -> Iterator[Gap]:
    """A scorer is due on the items that it applies to. A reported score is due where the candidate has it."""
    tried = [(pair, pair.after) for pair in evidence.every_pair if pair.after]
    has = {pair.id for score, _ in own for pair, each in tried if score.scale.value(each) is not None}
    if name in evidence.settings.scorers:
        due = [pair for pair, each in tried if name in each.declared]
    else:
        due = [pair for pair, _ in tried if name in SPENDING or pair.id in has]
    if any(score.gone for score, _ in own):
        return
    if not due and not evidence.held_out:
        yield Gap(name, "absent")
    due = [pair for pair in due if _answered(pair.after) and not pair.accepted]
    is_tested = any(gate.tolerance is not None for _, gate in own)
    same = [pair for pair in due if is_tested and _answered(pair.before) and pair.kind != "redefined"]
    paired = {pair.id for score, _ in own for pair, *_ in score.rows}
    paired |= {pair.id for pair in same if pair.changed_on_branch}
    allowed = 1 - evidence.settings.gate.min_coverage + 1e-9
    if len(lacking := [pair for pair in due if pair.id not in has]) > allowed * len(due):
        yield Gap(name, "gone", lacking)
    elif len(lacking := [pair for pair in same if pair.id not in paired]) > allowed * len(same):
        yield Gap(name, "unpaired", lacking)


def _answered(result: Result | None) -> bool:
    return bool(result and any(trial.verdict != "error" for trial in result.trials))


def _is_large(score: PairedScore, gate: ScoreGate, max_drop: float) -> bool:
    """The mean is far worse, through a few items that fell much further than any rose.

    So few can never be significant. One alone may be an outlier, unless nothing else is better.
    """
    gains = sorted(score.gain(old, new) for _, old, new in score.rows)
    if gate.tolerance is None or not gains:
        return False
    second_worst, best = gains[min(1, len(gains) - 1)], gains[-1]
    if best > 0 and -second_worst < FAR * best:
        return False
    name, old, new = means_of(score.scale.name, score.rows)
    return -score.gain(old, new) - _margin(name, gate, old) > max(max_drop * abs(old), 1e-12)

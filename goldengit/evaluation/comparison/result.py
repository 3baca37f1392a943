"""A comparison: all that any report draws. Of held-out items it holds only totals."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from goldengit.evaluation.comparison.inconclusive import InconclusiveReason
from goldengit.evaluation.comparison.pairing import Kind, Pair
from goldengit.evaluation.comparison.score_rules import Breach
from goldengit.evaluation.comparison.scores import ScoreDifference
from goldengit.evaluation.runs.labels import Confusion, confusion
from goldengit.evaluation.runs.summary import rate_json, why
from goldengit.model.decisions import Acceptance
from goldengit.model.errors import Inconclusive
from goldengit.model.finding import GateVerdict
from goldengit.model.run import Run, Tally
from goldengit.scorers.judge_record import JudgeRecord
from goldengit.scorers.people import Overruled, overruled_in
from goldengit.stats.agreement import Estimate
from goldengit.stats.intervals import Interval


@dataclass(frozen=True)
class PairedDifference:
    """How some paired items moved."""

    before: Tally
    after: Tally
    lost: int
    gained: int
    difference: float
    interval: Interval
    """For the difference."""
    p_value: float
    p_worse: float

    @property
    def paired(self) -> int:
        return self.after.items

    def as_json(self) -> dict[str, Any]:
        rates = {"before": rate_json(self.before), "after": rate_json(self.after)}
        return {**asdict(self), **rates, "paired": self.paired}


@dataclass(frozen=True)
class HeldOut:
    shift: PairedDifference
    reasons: Sequence[str]
    scores: Mapping[str, ScoreDifference]


@dataclass(frozen=True)
class HeldAgainst:
    """One of the references of a gate."""

    role: Literal["baseline", "drift", "base"]
    text: str
    """What it was, and how it was asked."""
    verdict: GateVerdict | Literal["unknown"] = "pass"
    """`unknown` where nothing blocks, but it could not answer for items that might have."""
    lost: Sequence[str] = ()


@dataclass(frozen=True)
class Comparison:
    """Two runs, paired item by item. `verdict` is `pass`, `blocked` or `inconclusive`.

    if comparison.verdict != "pass":
        print(comparison.reasons, [pair.id for pair in comparison.lost])
    """

    baseline: Run
    candidate: Run
    """Both without their held-out results."""
    rates: tuple[Tally, Tally]
    """Of each run on all its open items."""
    pairs: Sequence[Pair] = field(repr=False)
    shift: PairedDifference
    """On the paired items: the system's part of the change in the rate."""
    slices: Mapping[str, PairedDifference]
    dropped: Sequence[str]
    """The slices that block."""
    blocks: Mapping[str, Sequence[Pair]] = field(repr=False)
    """Each reason that the open items give, with the items behind it."""
    doubts: Sequence[InconclusiveReason]
    """Why the result is inconclusive, each with its `cause` and `fix`. Empty when something blocks."""
    flaky: Sequence[Pair] = field(repr=False)
    """Flips that would have blocked, but for their reruns."""
    smallest_drop: float | None
    """With a pass: what the paired items catch four times in five, at one trial. None if they catch none."""
    held_out: HeldOut | None
    notices: Sequence[str] = ()
    references: Sequence[HeldAgainst] = ()
    """What a gate held the candidate against. `blocks`, `doubts` and `flaky` cover them all."""
    accepted: Sequence[Acceptance] = ()
    """The decisions that count for this change, less their held-out items."""
    extra_calls: int = 0
    """The trials that a gate made beyond the run itself, on any side."""
    scores: Mapping[str, ScoreDifference] = field(default_factory=dict)
    """Every score that the two runs share, gated or not."""
    breaches: Sequence[Breach] = ()
    """What lies behind the reason `score`."""
    scenarios: Mapping[str, PairedDifference] = field(default_factory=dict)
    failure_types: Mapping[str, PairedDifference] = field(default_factory=dict)
    outdated: Sequence[str] = ()
    """With `rescore=False`: the runs that would otherwise have been scored again."""
    ungraded: Sequence[Pair] = field(default=(), repr=False)
    """The flips that wait for people's grades. Until then, `shift` goes by the machine's verdicts."""
    corrected: Estimate | None = None
    """The paired difference that people would have found, from their grades of a random sample."""
    judge: JudgeRecord | None = None
    """Where some of the candidate's verdicts rest on a judge."""

    @property
    def overruled(self) -> list[Overruled]:
        """Each verdict of either run that a person's grade has changed."""
        return [*overruled_in(self.baseline), *overruled_in(self.candidate)]

    @property
    def labels(self) -> tuple[Confusion, Confusion] | None:
        """Precision, recall and F1 of each run on the paired items, where the answer is a label."""
        paired = [
            (pair.first, pair.item) for pair in self.of_kind("paired") if pair.first.label and pair.item.label
        ]
        old, new = (confusion(each[side] for each in paired) for side in (0, 1))
        return (old, new) if old and new else None

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys([*self.blocks, *(self.held_out.reasons if self.held_out else ())]))

    @property
    def verdict(self) -> GateVerdict:
        return "blocked" if self.reasons else "inconclusive" if self.doubts else "pass"

    def __bool__(self) -> bool:
        """So that `assert dataset.gate()` holds only for a pass."""
        return self.verdict == "pass"

    @property
    def lost(self) -> list[Pair]:
        """The items that pass less often than in the baseline, or than in another reference that blocks."""
        blamed = (pair for reason, pairs in self.blocks.items() if reason != "score" for pair in pairs)
        found = {pair.id: pair for pair in (*blamed, *self.pairs) if pair.change < 0}
        return [found[id] for id in sorted(found)]

    @property
    def failing_high_risk(self) -> list[Pair]:
        tried = (pair for pair in self.pairs if pair.high_risk and pair.after)
        return [pair for pair in tried if any(each.verdict in ("fail", "error") for each in pair.item.trials)]

    @property
    def gained(self) -> list[Pair]:
        return [pair for pair in self.pairs if pair.change > 0]

    @property
    def unknown(self) -> list[Pair]:
        """The items that could not be compared, and may have regressed."""
        return [pair for pair in self.pairs if pair.possibly_lost]

    def of_kind(self, *kinds: Kind) -> list[Pair]:
        return [pair for pair in self.pairs if pair.kind in kinds]

    @property
    def dataset_part(self) -> float | None:
        """The change in the headline rate that the paired items do not explain."""
        before, after = (tally.rate for tally in self.rates)
        if before is None or after is None or not self.shift.paired:
            return None
        return after - before - self.shift.difference

    @property
    def pins(self) -> dict[str, tuple[str | None, str | None]]:
        """Those that differ."""
        old, new = self.baseline.pins, self.candidate.pins
        return {key: (old.get(key), new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)}

    def as_json(self) -> dict[str, Any]:
        lists = {
            "lost": self.lost,
            "gained": self.gained,
            "added": self.of_kind("added"),
            "retired": self.of_kind("retired"),
            "redefined": self.of_kind("redefined"),
            "unscored": self.of_kind("unscored", "missing"),
            "missing": self.of_kind("missing"),
            "unknown": self.unknown,
            "flaky": self.flaky,
            "ungraded": self.ungraded,
            "failing_high_risk": self.failing_high_risk,
        }
        runs = zip(("baseline", "candidate"), (self.baseline, self.candidate), self.rates, strict=True)
        held_out, labels = self.held_out, self.labels
        return {
            "verdict": self.verdict,
            "reasons": self.reasons,
            **self.shift.as_json(),
            **{key: [pair.id for pair in pairs] for key, pairs in lists.items()},
            **{key: {"name": run.name, "version": run.version, **rate_json(rate)} for key, run, rate in runs},
            "dataset_part": self.dataset_part,
            "smallest_drop": self.smallest_drop,
            "pins": self.pins,
            **{
                key: _as_json(getattr(self, key))
                for key in ("slices", "scenarios", "failure_types", "scores")
            },
            "overruled": [each._asdict() for each in self.overruled],
            "corrected": self.corrected and self.corrected._asdict(),
            "judge": self.judge and self.judge.as_json(),
            "blocked_scores": list(dict.fromkeys(breach.name for breach in self.breaches)),
            "labels": labels and {"baseline": labels[0].as_json(), "candidate": labels[1].as_json()},
            "dropped_slices": self.dropped,
            "blocked_by": {reason: [pair.id for pair in pairs] for reason, pairs in self.blocks.items()},
            "why": {pair.id: why(pair.new) for pair in self.lost},
            "held_out": held_out
            and {
                "reasons": held_out.reasons,
                **held_out.shift.as_json(),
                "scores": _as_json(held_out.scores),
            },
            "doubts": [asdict(doubt) for doubt in self.doubts],
            "notices": self.notices,
            "references": [asdict(each) for each in self.references],
            "accepted": [each.as_json() for each in self.accepted],
            "extra_calls": self.extra_calls,
            "crashes_retried": self.candidate.crashes_retried,
            "retried_alone": self.candidate.retried_alone,
        }


def _as_json(parts: Mapping[str, PairedDifference | ScoreDifference]) -> dict[str, Any]:
    return {name: part.as_json() for name, part in parts.items()}


def undecided_json(error: Inconclusive) -> dict[str, Any]:
    """The fixed keys, for a gate that had nothing to compare."""
    lists = dict.fromkeys(("reasons", "lost", "gained", "added", "retired", "redefined", "unscored"), ())
    tests = {"paired": 0, "p_value": 1.0, "p_worse": 1.0}
    return {
        "verdict": "inconclusive",
        **lists,
        **tests,
        "doubts": [{"cause": error.message, "fix": error.fix}],
    }

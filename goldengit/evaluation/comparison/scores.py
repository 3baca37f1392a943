"""One score in two runs: how it moved on the items that are the same test in both."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.runs.means import Scale, is_due, summed
from goldengit.model.grouping import grouped
from goldengit.model.run import Result
from goldengit.model.score import DECLARED, SPENDING, scorer_of
from goldengit.model.settings import Settings
from goldengit.stats.intervals import Interval, clustered
from goldengit.stats.paired import Significance, sign_flip_real

MOST_MOVED = 10
LARGE, LARGE_IN_SPENDING = 0.1, 0.25
"""The shares of the baseline's mean from which a change is news."""
NOTICEABLE_SECONDS = 0.1


class Move(NamedTuple):
    """One item's value in each run."""

    id: str
    baseline: float
    candidate: float


@dataclass(frozen=True)
class ScoreDifference:
    """How one score moved on the items that have it in both runs."""

    name: str
    lower_is_better: bool
    paired: int
    baseline: float
    candidate: float
    interval: Interval | None
    """For the difference; None for a single family."""
    p_value: float
    """Two-sided, from flipping the signs of the families' summed differences."""
    gated: bool
    is_large: bool
    """Whether it is large and clear enough for a headline."""
    moved: Sequence[Move] = field(default=(), repr=False)
    """The items that moved most, the worst first."""
    slices: Mapping[str, Move] = field(default_factory=dict, repr=False)
    """The means in each slice."""

    @property
    def difference(self) -> float:
        return self.candidate - self.baseline

    @property
    def is_worse(self) -> bool:
        return self.difference > 0 if self.lower_is_better else self.difference < 0

    def as_json(self) -> dict[str, Any]:
        slices = {name: {"baseline": old, "candidate": new} for name, (_, old, new) in self.slices.items()}
        more = {
            "difference": self.difference,
            "moved": [each._asdict() for each in self.moved],
            "slices": slices,
        }
        return {key: value for key, value in (asdict(self) | more).items() if key not in ("name", "is_large")}


PairedValues = tuple[Pair, float, float]
"""An item, with the baseline's value and the candidate's."""


@dataclass(frozen=True)
class PairedScore:
    scale: Scale
    rows: Sequence[PairedValues]
    gone: Sequence[Pair]
    """The same test, for which the baseline has a value and the candidate none."""
    unseen: Sequence[tuple[Pair, float]]
    """With the baseline's value: what the branch redefined or retired, and what the candidate lacks."""

    @classmethod
    def of(cls, name: str, pairs: Sequence[Pair], settings: Settings) -> "PairedScore":
        results = (each for pair in pairs for each in (pair.before, pair.after) if each)
        scale = Scale.of(name, settings.lower_is_better(name), results, settings.prices)
        rows, gone, unseen = [], [], []
        for pair in pairs:
            before, after = pair.before, pair.after
            if before is None or (old := scale.value(before, is_due(before, name))) is None:
                continue
            if pair.changed_on_branch or pair.kind == "missing":
                unseen.append((pair, old))
            elif after and pair.kind != "redefined" and is_alike(name, before, after):
                if (new := scale.value(after, is_due=True)) is not None:
                    rows.append((pair, old, new))
                elif any(trial.verdict != "error" for trial in after.trials):
                    gone.append(pair)
        return cls(scale, rows, gone, unseen)

    def gain(self, old: float, new: float) -> float:
        """Above 0 where the candidate is better. The last digits of a mean are no change."""
        change = 0 if abs(new - old) <= 1e-12 * max(abs(old), abs(new)) else new - old
        return -change if self.scale.lower_is_better else change

    @cached_property
    def test(self) -> Significance:
        return tested((pair, self.gain(old, new)) for pair, old, new in self.rows)

    def difference(self, settings: Settings, with_items: bool) -> ScoreDifference:
        name, (_, old, new) = self.scale.name, means_of("", self.rows)
        families = summed((pair.family, after - before) for pair, before, after in self.rows)
        least = (LARGE_IN_SPENDING if name in SPENDING else LARGE) * abs(old)
        level = 0.05
        if name == "seconds":  # Among few items, it is clear enough if all moved the same way.
            least, level = max(least, NOTICEABLE_SECONDS), max(level, 2 * self.test.floor)
        is_large = abs(new - old) > least
        is_clear = name in ("cost", "tokens") or self.test.p_value <= level
        moved = (
            Move(pair.id, before, after) for pair, before, after in self.rows if self.gain(before, after)
        )
        most = sorted(moved, key=lambda each: -abs(each.candidate - each.baseline))[:MOST_MOVED]
        slices = grouped((row for row in self.rows if row[0].item.slice), lambda row: row[0].item.slice)
        return ScoreDifference(
            name,
            self.scale.lower_is_better,
            len(self.rows),
            old,
            new,
            clustered(families),
            self.test.p_value,
            bool(settings.score_gate(name)),
            is_large and is_clear,
            sorted(most, key=lambda each: self.gain(*each[1:])) if with_items else (),
            {key: means_of(key, slices[key]) for key in sorted(slices)} if with_items else {},
        )


def tested(gains: Iterable[tuple[Pair, float]]) -> Significance:
    return sign_flip_real(total for total, _ in summed((pair.family, gain) for pair, gain in gains))


def means_of(name: str, rows: Sequence[PairedValues]) -> Move:
    return Move(name, sum(row[1] for row in rows) / len(rows), sum(row[2] for row in rows) / len(rows))


def is_alike(name: str, one: Result, other: Result) -> bool:
    """Whether one scorer gave the score in both, with one judge behind it."""
    if name in SPENDING:
        return True
    scorer = scorer_of(name)
    if (pin := one.declared.get(scorer)) or other.declared.get(scorer):
        return pin == other.declared.get(scorer) and DECLARED + name not in one.graded_otherwise(other)
    criterion = "reference" if name in ("similarity", "meaning") else scorer
    return criterion not in one.graded_otherwise(other) and (name != "meaning" or one.judge == other.judge)

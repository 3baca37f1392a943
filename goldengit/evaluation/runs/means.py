"""Each item's value for a score, and their mean."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from math import ceil
from typing import Any

from goldengit.model.run import Result, Trial
from goldengit.model.score import SPENDING, scorer_of
from goldengit.model.spending import Prices
from goldengit.stats.intervals import Interval, clustered


@dataclass(frozen=True)
class Mean:
    """One score over some items. Each item counts once, with the mean of its trials."""

    mean: float
    items: int
    interval: Interval | None
    """None for a single family."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Scale:
    """How one score is read."""

    name: str
    lower_is_better: bool
    worst: float
    """What a crash counts as, so that it never raises a mean."""
    prices: Prices
    is_share: bool
    """Whether all its values lie between 0 and 1."""

    @classmethod
    def of(cls, name: str, lower_is_better: bool, results: Iterable[Result], prices: Prices) -> "Scale":
        """The worst is 0, or 1 where lower is better, unless a worse value was seen."""
        seen = [trial.scores[name] for each in results for trial in each.trials if name in trial.scores] or [
            0
        ]
        is_share = name not in SPENDING and min(seen) >= 0 and max(seen) <= 1
        worst = max(1, *seen) if lower_is_better else min(0, *seen)
        return cls(name, lower_is_better, worst, prices, is_share)

    def within(self, mean: Mean) -> Mean:
        """With an interval that holds only possible values."""
        if not (mean.interval and (self.is_share or self.name in SPENDING)):
            return mean
        low, high = mean.interval
        return replace(mean, interval=Interval(max(low, 0), min(high, 1) if self.is_share else high))

    def of_trial(self, trial: Trial) -> float | None:
        return trial.spent.cost_at(self.prices) if self.name == "cost" else trial.scores.get(self.name)

    def value(self, result: Result, is_due: bool = False) -> float | None:
        """None unless every trial has it or crashed. With `is_due`, crashes alone give a value too."""
        values = [self.of_trial(trial) for trial in result.trials if trial.verdict != "error"]
        if None in values or not (values or is_due):
            return None
        if self.name not in SPENDING:  # A crash is often quick and free, and says nothing of those.
            values += [self.worst] * (len(result.trials) - len(values))
        return sum(filter(None, values)) / len(values) if values else None


def names_in(results: Iterable[Result]) -> list[str]:
    """Every score that the results have, with what they spent last."""
    names = {name for each in results for trial in each.trials for name in trial.scores}
    return [*sorted(names.difference(SPENDING)), *(name for name in SPENDING if name in names)]


def mean_of(values: Iterable[tuple[str, float]]) -> Mean | None:
    """`values` has each item's family and value."""
    families = summed(values)
    items = sum(size for _, size in families)
    return Mean(sum(value for value, _ in families) / items, items, clustered(families)) if items else None


def summed(values: Iterable[tuple[str, float]]) -> list[tuple[float, int]]:
    """Each family's sum, and its number of items."""
    families: dict[str, tuple[float, int]] = {}
    for family, value in values:
        total, size = families.get(family, (0.0, 0))
        families[family] = total + value, size + 1
    return list(families.values())


def means(results: Sequence[Result], scales: Iterable[Scale]) -> Mapping[str, Mean]:
    found = {}
    for scale in scales:
        values = ((each, scale.value(each, is_due(each, scale.name))) for each in results)
        if mean := mean_of((each.family or each.id, value) for each, value in values if value is not None):
            found[scale.name] = scale.within(mean)
    return found


def is_due(result: Result, name: str) -> bool:
    """Whether an item that crashed in every trial would have had the score, as far as it shows."""
    return scorer_of(name) in result.declared or (result.scores_only and not result.declared)


def percentile(values: Iterable[float], share: float) -> float:
    ordered = sorted(values)
    return ordered[ceil(share * len(ordered)) - 1]

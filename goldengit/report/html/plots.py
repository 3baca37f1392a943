"""Where a plot's marks go, in percentages: a plot then fits any width, and its text keeps its size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from math import ceil, floor, log10
from typing import NamedTuple, Self

from goldengit.evaluation.comparison.ranking import PASS_RATE, Ranking
from goldengit.evaluation.comparison.scores import Move, ScoreDifference
from goldengit.evaluation.comparison.trends import Reading, Trend
from goldengit.evaluation.runs.summary import interval
from goldengit.model.releases.version import Version
from goldengit.model.run import Listed
from goldengit.report.scores import leading, number
from goldengit.stats.intervals import Interval

LABEL_WIDTH = 16
"""The percentage of a phone's plot that a version's label takes."""
RUNLESS = 0.4
"""The width of a release that has no run, where a run's is 1."""


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]
    is_rate: bool = False

    @classmethod
    def over(cls, shares: Iterable[float]) -> Self:
        """For pass rates: at most five round steps that take in every share."""
        points = [round(share * 100, 6) for share in shares]
        low, high = min(points), max(points)
        step = next(step for step in (1, 2, 5, 10, 20, 25, 50) if ceil(high / step) - floor(low / step) <= 5)
        first, last = floor(low / step) * step, ceil(high / step) * step
        return cls([tick / 100 for tick in range(min(first, last - step), last + 1, step)], is_rate=True)

    @classmethod
    def around(cls, values: Iterable[float]) -> Self:
        """For a score: at most three steps, since its labels are longer, and none finer than they show."""
        found = list(values)
        low, high = min(found), max(found)
        span = max(high - low, abs(high) / 50, abs(low) / 50) or 1
        steps = (each * 10.0**power for power in count(max(floor(log10(span)) - 1, -9)) for each in (1, 2, 5))
        for step in (each for each in steps if each >= span / 3 - 1e-12 * span):
            first, last = floor(round(low / step, 6)), ceil(round(high / step, 6))
            if last - first <= 3:
                break
        if first == last:  # Towards 0, since no score is known to go beyond its value.
            first, last = (first - 1, last) if first > 0 else (first, last + 1)
        return cls([tick * step for tick in range(first, last + 1)])

    @classmethod
    def of(cls, name: str, values: Iterable[tuple[float, Interval | None]]) -> Self:
        ends = [end for value, bounds in values for end in (value, *(bounds or ()))]
        return cls.over(ends) if name == PASS_RATE else cls.around(ends)

    def text(self, value: float, signed: bool = False) -> str:
        """A change of a rate is in points."""
        if self.is_rate:
            return number(round(value * 100, 1), signed and value != 0) + ("" if signed else "%")
        return number(value, signed and value != 0)

    def x(self, value: float) -> str:
        return f"{self._along(value):.2%}"

    def y(self, value: float) -> str:
        return f"{1 - self._along(value):.2%}"

    def _along(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


def gain(score: ScoreDifference) -> tuple[Axis, float, Interval | None]:
    """A score's change with better to the right, on an axis that has 0 in its middle."""
    sign, bounds = -1 if score.lower_is_better else 1, score.interval
    reach = max(*map(abs, (score.difference, *(bounds or ()))), abs(score.baseline) / 10) or 1
    turned = Interval(*sorted(sign * end for end in bounds)) if bounds else None
    return Axis((-reach, 0, reach)), sign * score.difference, turned


def worst_first(score: ScoreDifference) -> list[tuple[Move, float]]:
    """Each slice with its change."""
    changes = ((each, each.candidate - each.baseline) for each in score.slices.values())
    return sorted(changes, key=lambda each: each[1], reverse=score.lower_is_better)


def ranks(ranking: Ranking) -> tuple[Axis, list[tuple[float, Interval | None]]]:
    """Each run's figure for what it is ranked by."""
    values = [
        (each.tally.rate or 0, interval(each.tally))
        if ranking.by == PASS_RATE
        else (each.scores[ranking.by].mean, each.scores[ranking.by].interval)
        for each in ranking.runs
    ]
    return Axis.of(ranking.by, values), values


class Point(NamedTuple):
    reading: Reading
    x: float


class Mark(NamedTuple):
    """Where the runs of a release begin."""

    version: str
    x: float
    lane: int | None
    """The line that its label is on; None if no line has room."""


@dataclass(frozen=True)
class Timeline:
    """Runs in order, evenly spaced. The plots of a page share one, so that their runs line up."""

    places: dict[str, float]
    """By the run's name."""
    marks: Sequence[Mark]

    @classmethod
    def of(cls, trends: Iterable[Trend], releases: Sequence[Version]) -> Self:
        runs = {each.listed.run.name: each.listed for trend in trends for each in trend.readings}
        order = list(_places(sorted(runs.values(), key=lambda each: each.run.created), releases))
        unit = 100 / sum(1 if run else RUNLESS for _, run in order)
        places, starts = {}, []
        x, previous = 0.0, None
        for version, listed in order:
            if version and version != previous:
                starts.append((version, round(x, 2)))
            if listed:
                places[listed.run.name] = round(x + unit / 2, 2)
            x, previous = x + unit * (1 if listed else RUNLESS), version
        return cls(places, _labelled(starts, current=str(releases[-1]) if releases else ""))

    def points(self, readings: Sequence[Reading]) -> list[Point]:
        return [Point(each, self.places[each.listed.run.name]) for each in readings]


def axis_of(name: str, readings: Iterable[Reading], with_intervals: bool = True) -> Axis:
    return Axis.of(name, ((each.value, each.interval if with_intervals else None) for each in readings))


def by_weight(trends: Mapping[str, Trend]) -> tuple[Trend, list[Trend], list[Trend]]:
    """The one to lead with, those to show, and those to fold away. Cost is shown, however many there are."""
    first, *others = trends.values()
    newest = max(each.readings[-1].listed.run.created for each in trends.values())
    current = (each.name for each in others if each.readings[-1].listed.run.created == newest)
    shown = {*leading(current)[:5], "cost"}
    return first, [e for e in others if e.name in shown], [e for e in others if e.name not in shown]


def latest_slices(trend: Trend) -> list[tuple[str, list[Reading]]]:
    """The slices that the newest run has, the worst first."""
    today = (each for each in trend.slices.items() if each[1][-1].listed is trend.readings[-1].listed)
    return sorted(today, key=lambda each: each[1][-1].value, reverse=trend.lower_is_better)


def _labelled(starts: Sequence[tuple[str, float]], current: str) -> list[Mark]:
    """Where labels would overlap, the current release has the first claim, and then the later ones."""
    marks: list[Mark] = []
    for version, x in sorted(starts, key=lambda start: (start[0] != current, -start[1])):
        taken = {mark.lane for mark in marks if abs(mark.x - x) < LABEL_WIDTH}
        marks.append(Mark(version, x, next((lane for lane in (0, 1) if lane not in taken), None)))
    return sorted(marks, key=lambda mark: mark.x)


def _places(
    listed: Sequence[Listed], releases: Sequence[Version]
) -> Iterator[tuple[str | None, Listed | None]]:
    """Each run with its version, and in their order the releases since the first run that have no run."""
    order = {str(version): index for index, version in enumerate(releases)}
    scored = {each.run.version for each in listed}
    start = order.get(listed[0].run.version or "", -1)
    waiting = [name for name, index in order.items() if index > start and name not in scored]
    for each in listed:
        while waiting and order[waiting[0]] < order.get(each.run.version or "", -1):
            yield waiting.pop(0), None
        yield each.run.version, each
    yield from ((name, None) for name in waiting)

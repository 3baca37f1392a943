"""Where a plot's marks go, in percentages: a plot then fits any width, and its text keeps its size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import NamedTuple, Self

from goldengit.evaluation.runs.summary import interval
from goldengit.model.releases.version import Version
from goldengit.model.run import Listed
from goldengit.stats.intervals import Interval

LABEL_WIDTH = 16
"""The percentage of a phone's plot that a version's label takes."""
RUNLESS = 0.4
"""The width of a release that has no run, where a run's is 1."""


@dataclass(frozen=True)
class Axis:
    ticks: range
    """In percentage points."""

    @classmethod
    def over(cls, shares: Iterable[float]) -> Self:
        """At most five round steps that take in every share."""
        points = [round(share * 100, 6) for share in shares]
        low, high = min(points), max(points)
        step = next(step for step in (1, 2, 5, 10, 20, 25, 50) if ceil(high / step) - floor(low / step) <= 5)
        first, last = floor(low / step) * step, ceil(high / step) * step
        return cls(range(min(first, last - step), last + 1, step))

    def x(self, share: float) -> str:
        return f"{self._along(share):.2%}"

    def y(self, share: float) -> str:
        return f"{1 - self._along(share):.2%}"

    def _along(self, share: float) -> float:
        return (share * 100 - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Point(NamedTuple):
    listed: Listed
    x: float
    interval: Interval


class Mark(NamedTuple):
    """Where the runs of a release begin."""

    version: str
    x: float
    lane: int | None
    """The line that its label is on; None if no line has room."""


@dataclass(frozen=True)
class Trend:
    axis: Axis
    points: Sequence[Point]
    marks: Sequence[Mark]


def trend(listed: Sequence[Listed], releases: Sequence[Version]) -> Trend:
    """Runs in order, evenly spaced."""
    places = list(_places(listed, releases))
    unit = 100 / sum(1 if run else RUNLESS for _, run in places)
    points, starts = [], []
    x, previous = 0.0, None
    for version, run in places:
        if version and version != previous:
            starts.append((version, round(x, 2)))
        if run:
            points.append(Point(run, round(x + unit / 2, 2), interval(run.open)))
        x, previous = x + unit * (1 if run else RUNLESS), version
    marks = _labelled(starts, current=str(releases[-1]) if releases else "")
    return Trend(Axis.over(end for point in points for end in point.interval), points, marks)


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

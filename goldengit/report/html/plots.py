"""Where a plot's marks go, in percentages: a plot then fits any width, and its text keeps its size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import NamedTuple, Self

from goldengit.evaluate.summary import interval
from goldengit.model.version import Version
from goldengit.stats.intervals import Interval
from goldengit.store.runs import Listed

LABEL_WIDTH = 16
"""The percentage of a phone's plot that a version's label takes."""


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


def trend(listed: Sequence[Listed], latest: Version | None) -> Trend:
    """Runs in order, evenly spaced. A latest release that has no run yet gets an empty place at the end."""
    versions = [each.run.version for each in listed]
    if latest and str(latest) not in versions:
        versions.append(str(latest))
    width = 100 / len(versions)
    points = [
        Point(each, round((index + 0.5) * width, 2), interval(each.open)) for index, each in enumerate(listed)
    ]
    marks, free_from = [], [0.0, 0.0]
    for index, version in enumerate(versions):
        if version and (index == 0 or version != versions[index - 1]):
            x = round(index * width, 2)
            lane = next((lane for lane, free in enumerate(free_from) if free <= x), None)
            if lane is not None:
                free_from[lane] = x + LABEL_WIDTH
            marks.append(Mark(version, x, lane))
    return Trend(Axis.over(end for point in points for end in point.interval), points, marks)

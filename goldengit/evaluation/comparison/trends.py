"""The pass rate and each score from run to run, with the places where the test changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from goldengit.evaluation.comparison.ranking import PASS_RATE
from goldengit.evaluation.comparison.scores import is_alike
from goldengit.evaluation.runs.means import Scale, is_due, mean_of, names_in
from goldengit.evaluation.runs.summary import interval
from goldengit.model.grouping import grouped
from goldengit.model.run import Listed, Result, Run, Tally
from goldengit.model.score import DECLARED, SCORED, SPENDING, scorer_of
from goldengit.model.settings import Settings
from goldengit.stats.intervals import Interval

MOST_RUNS, FEWEST_RUNS = 40, 10
MOST_RESULTS = 100_000
"""Of all the runs that are read, unless that leaves fewer than `FEWEST_RUNS`."""

Change = Literal["", "items", "scorer", "grades"]


class Reading(NamedTuple):
    """What one run measured on its open items."""

    listed: Listed
    value: float
    interval: Interval | None
    items: int
    change: Change
    """What differs from the reading before. Only if nothing does is the step the system's."""


@dataclass(frozen=True)
class Trend:
    """The pass rate or one score, oldest first."""

    name: str
    lower_is_better: bool
    readings: list[Reading] = field(default_factory=list)
    slices: dict[str, list[Reading]] = field(default_factory=dict)


def trends(listed: Sequence[Listed], load: Callable[[str], Run], settings: Settings) -> dict[str, Trend]:
    """The pass rate, the gated scores, the others, and what was spent. All runs get today's prices."""
    found: dict[str, Trend] = {}
    last: dict[tuple[str, str | None], Mapping[str, Result]] = {}
    for each in _chosen([each for each in listed if each.is_whole]):
        results = load(each.run.name).split(held_out=False)
        for name in dict.fromkeys((PASS_RATE, *names_in(results))):
            lower = name != PASS_RATE and settings.lower_is_better(name)
            scale = Scale.of(name, lower, results, settings.prices)
            for slice, members in _groups(scale, results):
                now = {result.id: result for result, _ in members}
                change = _change(name, last.get((name, slice), now), now)
                last[name, slice] = now
                trend = found.setdefault(name, Trend(name, lower))
                readings = trend.readings if slice is None else trend.slices.setdefault(slice, [])
                readings.append(Reading(each, *_measured(scale, members), len(now), change))
    gated = {name: place for place, name in enumerate(settings.gated)}

    def place(name: str) -> tuple[bool, bool, int]:
        return name != PASS_RATE, name in SPENDING, gated.get(name, gated.get(scorer_of(name), len(gated)))

    order = sorted(found, key=place)
    return {name: found[name] for name in order}


def _chosen(whole: Sequence[Listed]) -> list[Listed]:
    """Where there are too many, the newest few, the baselines and the last of each release come first."""
    size = max((each.open.items for each in whole), default=1)
    most = min(MOST_RUNS, max(FEWEST_RUNS, MOST_RESULTS // size))
    last_of_release = {each.run.version: n for n, each in enumerate(whole)}.values()
    first = {*range(len(whole))[-most // 2 :], *last_of_release}
    wanted = sorted(range(len(whole)), key=lambda n: (n in first or bool(whole[n].baseline), n))
    return [whole[n] for n in sorted(wanted[-most:])]


Values = Sequence[tuple[Result, float]]


def _groups(scale: Scale, results: Sequence[Result]) -> Iterator[tuple[str | None, Values]]:
    """The items that have a value: all of them under None, and then those of each slice."""
    if scale.name == PASS_RATE:
        checked = (each for each in results if each.in_pass_rate)
        values = [(each, 0.0) for each in checked if any(trial.verdict in SCORED for trial in each.trials)]
    else:
        found = ((each, scale.value(each, is_due(each, scale.name))) for each in results)
        values = [(each, value) for each, value in found if value is not None]
    if values:
        yield None, values
    if any(each.slice for each, _ in values):
        yield from grouped(values, lambda row: row[0].slice).items()


def _measured(scale: Scale, values: Values) -> tuple[float, Interval | None]:
    if scale.name == PASS_RATE:
        tally = Tally.of(each for each, _ in values)
        return tally.rate or 0, interval(tally)
    mean = mean_of((each.family or each.id, value) for each, value in values)
    assert mean
    return mean.mean, scale.within(mean).interval


def _change(name: str, old: Mapping[str, Result], new: Mapping[str, Result]) -> Change:
    same = [
        (old[id], new[id]) for id in old.keys() & new.keys() if old[id].fingerprint == new[id].fingerprint
    ]
    if not all(_decided_alike(*both) if name == PASS_RATE else is_alike(name, *both) for both in same):
        return "scorer"
    if not len(same) == len(old) == len(new):
        return "items"
    return (
        "grades" if name == PASS_RATE and any(_overruled(was) != _overruled(now) for was, now in same) else ""
    )


def _overruled(result: Result) -> list[str]:
    return sorted(trial.verdict for trial in result.trials if trial.is_overruled)


def _decided_alike(one: Result, other: Result) -> bool:
    """A scorer that only gives a number has no part in the pass rate."""
    if not (changed := one.graded_otherwise(other)):
        return one.judge == other.judge
    checks = (score for each in (one, other) for trial in each.trials for score in trial.checks)
    deciding = {scorer_of(score.criterion) for score in checks if score.verdict}
    idle = (name.startswith(DECLARED) and scorer_of(name) not in deciding for name in changed)
    return one.judge == other.judge and all(idle)

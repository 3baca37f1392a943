"""Choosing among several runs, on the items that are the same test in all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldengit.evaluation.comparison.pairing import having
from goldengit.evaluation.comparison.scores import is_alike
from goldengit.evaluation.runs.means import Mean, Scale, is_due, mean_of, names_in, summed
from goldengit.evaluation.runs.summary import rate_json
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.held_out import open_part
from goldengit.model.run import Result, Run, Tally
from goldengit.model.score import SCORED, SPENDING, scorer_of
from goldengit.model.settings import Settings
from goldengit.model.words import count, did_you_mean, some
from goldengit.scorers.people import overruled_in, overruling
from goldengit.stats.paired import holm, sign_flip_real

PASS_RATE = "pass_rate"
LEVEL = 0.05
"""Two-sided, and shared among the tests against the best."""

Values = Mapping[str, Sequence[float]]
"""For each shared item, its value in each run."""


@dataclass(frozen=True)
class Ranked:
    """One run in a ranking."""

    run: Run
    rank: int
    """From 1. Runs with equal figures share a rank."""
    tally: Tally
    scores: Mapping[str, Mean]
    """With `cost`, `tokens` and `seconds` for one item."""
    p_value: float | None
    """Against the best, with Holm's correction. None for the best itself."""

    @property
    def tied(self) -> bool:
        """Whether it is the best, or cannot be told from it."""
        return self.p_value is None or self.p_value > LEVEL

    def as_json(self) -> dict[str, Any]:
        scores = {name: mean.as_json() for name, mean in self.scores.items()}
        about = {"name": self.run.name, "rank": self.rank, "tied": self.tied, "p_value": self.p_value}
        return {**about, **rate_json(self.tally), "scores": scores, "pins": dict(self.run.pins)}


@dataclass(frozen=True)
class Ranking:
    """Several runs from the best to the worst.

    cheapest = min((each for each in ranking.runs if each.tied), key=lambda each: each.scores["cost"].mean)
    """

    by: str
    """`pass_rate`, or the name of a score."""
    items: int
    """How many the runs share."""
    runs: Sequence[Ranked]
    notices: Sequence[str] = ()
    outdated: Sequence[str] = ()
    """With `rescore=False`: the runs that would otherwise have been scored again."""

    def as_json(self) -> dict[str, Any]:
        runs = [each.as_json() for each in self.runs]
        return {
            "by": self.by,
            "items": self.items,
            "best": self.runs[0].run.name,
            "runs": runs,
            "notices": self.notices,
        }


def rank(runs: Sequence[Run], settings: Settings, by: str | None = None) -> Ranking:
    """By default by the pass rate, and where there is none, by the first gated score."""
    if len({run.name for run in runs}) < len(runs):
        raise BadInput("a run is named twice")
    runs = list(map(open_part, runs))
    rows = {
        id: [run.results[id] for run in runs]
        for id in runs[0].results
        if all(id in run.results for run in runs)
    }
    rows = {id: row for id, row in rows.items() if len({each.fingerprint for each in row}) == 1}
    names = names_in(each for row in rows.values() for each in row)
    measures = {PASS_RATE: _passes(rows), **{name: _values(name, rows, settings) for name in names}}
    by = by or _usual(measures, settings)
    if by not in measures:
        raise BadInput(
            f"these runs have no score `{by}`", did_you_mean(by, measures, f"they have {some(measures)}")
        )
    if not (values := measures[by]):
        fix = Fix("score them on one version, with one judge", "goldengit regrade RUN")
        raise Inconclusive(f"no item is the same, and has {by}, in all these runs", fix)
    sign = -1 if by != PASS_RATE and settings.lower_is_better(by) else 1
    totals = [round(sign * sum(row[n] for row in values.values()), 9) for n in range(len(runs))]
    best, *others = order = sorted(range(len(runs)), key=lambda n: -totals[n])
    family = {id: row[0].family or id for id, row in rows.items()}
    differences = (summed((family[id], row[n] - row[best]) for id, row in values.items()) for n in others)
    p_values = holm([sign_flip_real(total for total, _ in each).p_value for each in differences])
    ranked = [
        Ranked(
            runs[n],
            1 + sum(total > totals[n] for total in totals),
            Tally.of(rows[id][n] for id in measures[PASS_RATE]),
            {name: mean for name in names if (mean := _mean(name, n, rows, measures[name], settings))},
            p_value,
        )
        for n, p_value in zip(order, [None, *p_values], strict=True)
    ]
    left_out = len({id for run in runs for id in run.results}) - len(values)
    what = "a verdict" if by == PASS_RATE else by
    notices = [f"Left out: {count(left_out, 'item')} for which not every run has the same test and {what}."]
    notices = notices if left_out else []
    for n, run in enumerate(runs):
        if crashed := sum(having(rows[id][n].trials, "error") > 0 for id in values):
            notices.append(f"{run.name} crashed on {count(crashed, 'item')}, which counts against it.")
    notices += (f"In {run.name}, {overruling(found)}." for run in runs if (found := overruled_in(run)))
    return Ranking(by, len(values), ranked, notices)


def _usual(measures: Mapping[str, Values], settings: Settings) -> str:
    quality = [name for name, values in measures.items() if values and name not in SPENDING]
    gated = (name for scorer in settings.gated for name in quality if scorer in (name, scorer_of(name)))
    return PASS_RATE if measures[PASS_RATE] else next(gated, next(iter(quality), PASS_RATE))


def _passes(rows: Mapping[str, Sequence[Result]]) -> Values:
    return {
        id: [having(each.trials, "pass") / len(each.trials) for each in row]
        for id, row in rows.items()
        if any(each.in_pass_rate for each in row)
        and all(trial.verdict in SCORED for each in row for trial in each.trials)
        and all(each.judge == row[0].judge and not each.graded_otherwise(row[0]) for each in row)
    }


def _scale(name: str, rows: Mapping[str, Sequence[Result]], settings: Settings) -> Scale:
    results = (each for row in rows.values() for each in row)
    return Scale.of(name, settings.lower_is_better(name), results, settings.prices)


def _values(name: str, rows: Mapping[str, Sequence[Result]], settings: Settings) -> Values:
    scale, found = _scale(name, rows, settings), {}
    for id, row in rows.items():
        has = any(is_due(each, name) or scale.value(each) is not None for each in row)
        values = [value for each in row if (value := scale.value(each, has)) is not None]
        if len(values) == len(row) and all(is_alike(name, row[0], each) for each in row):
            found[id] = values
    return found


def _mean(
    name: str, n: int, rows: Mapping[str, Sequence[Result]], shared: Values, settings: Settings
) -> Mean | None:
    """A run that reports no cost must not blank the others'."""
    scale = _scale(name, rows, settings)
    if shared or name not in SPENDING:
        mean = mean_of((rows[id][0].family or id, row[n]) for id, row in shared.items())
    else:
        own = ((row[n], scale.value(row[n])) for row in rows.values())
        mean = mean_of((each.family or each.id, value) for each, value in own if value is not None)
    return mean and scale.within(mean)

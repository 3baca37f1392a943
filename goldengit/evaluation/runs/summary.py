"""What one run comes to. Of held-out items it knows only the totals."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from goldengit.evaluation.people.samples import Population
from goldengit.evaluation.runs.labels import Confusion, confusion
from goldengit.evaluation.runs.means import Mean, Scale, means, names_in, percentile
from goldengit.model.grades import Grades
from goldengit.model.grouping import grouped
from goldengit.model.run import Result, Run, Tally, Trial
from goldengit.model.score import SCORED, SOUND, scorer_of
from goldengit.scorers.judge_record import JudgeRecord
from goldengit.scorers.people import Overruled, overruled_in
from goldengit.stats.agreement import Estimate
from goldengit.stats.intervals import Interval, wilson
from goldengit.stats.reliability import pass_hat_k

_SPENT = ("cost", "input_tokens", "output_tokens", "judge_cost", "judge_tokens")


@dataclass(frozen=True)
class Summary:
    """What one run comes to. `as_json()` is the `--json` of `goldengit run`."""

    run: Run
    open: Tally
    held_out: Tally
    real: Tally
    """The open items that are not synthetic."""
    slices: Mapping[str, Tally]
    scenarios: Mapping[str, Tally]
    failed: Sequence[Result]
    errors: Sequence[Result]
    unverified: Sequence[Result]
    invalid: Sequence[Result]
    """Each of these four has the items with at least one such trial."""
    flaky: Sequence[Result]
    pass_hat: Mapping[int, float]
    """For each k, the chance that k trials of an item all pass."""
    latency: Mapping[str, float]
    """The median, 95th percentile and longest time of a trial, in seconds; empty if none was timed."""
    scores: Mapping[str, Mean]
    """Each score over the open items, with `cost`, `tokens` and `seconds`."""
    slice_scores: Mapping[str, Mapping[str, Mean]]
    held_out_scores: Mapping[str, Mean]
    spent: Mapping[str, float]
    """The known totals of `cost`, `input_tokens`, `output_tokens`, `judge_cost` and `judge_tokens`."""
    unpriced: int
    """How many trials reported tokens, of a model that has no price."""
    labels: Confusion | None
    """Precision, recall and F1, where the answer is a label."""
    corrected: Estimate | None = None
    """The pass rate that people would have given, from their grades of a random sample."""
    judge: JudgeRecord | None = None
    """Where some of the verdicts rest on a judge."""

    @property
    def overruled(self) -> list[Overruled]:
        return overruled_in(self.run)

    @property
    def fixed(self) -> list[str]:
        """Where the run tried another's failed items: those that now pass the same test."""
        earlier = self.run.options.get("failed")
        sound = (each.id for each in self.run.split(held_out=False) if each.is_sound)
        return [id for id in sound if id not in earlier["redefined"]] if earlier else []

    def as_json(self) -> dict[str, Any]:
        run, results = self.run, self.run.split(held_out=False)
        about = "name dataset version released digest created commit dirty trials finished drafts left_out"
        return {
            **{key: getattr(run, key) for key in about.split()},
            "pins": dict(run.pins),
            "crashes_retried": run.crashes_retried,
            "retried_alone": run.retried_alone,
            "passed": self.open.passed + self.held_out.passed,
            "scored": self.open.scored + self.held_out.scored,
            "open": rate_json(self.open),
            "held_out": rate_json(self.held_out) if run.release else None,
            "real": rate_json(self.real),
            "slices": {name: rate_json(tally) for name, tally in self.slices.items()},
            "scenarios": {name: rate_json(tally) for name, tally in self.scenarios.items()},
            **{key: [each.id for each in getattr(self, key)] for key in ("errors", "unverified", "flaky")},
            "pass_hat_k": {str(k): chance for k, chance in self.pass_hat.items()},
            "latency": dict(self.latency),
            "scores": _as_json(self.scores),
            "slice_scores": {name: _as_json(scores) for name, scores in self.slice_scores.items()},
            "held_out_scores": _as_json(self.held_out_scores),
            "spent": dict(self.spent),
            "labels": self.labels and self.labels.as_json(),
            "overruled": [each._asdict() for each in self.overruled],
            "corrected": self.corrected and self.corrected._asdict(),
            "judge": self.judge and self.judge.as_json(),
            "stopped": run.stopped or None,
            **({"fixed": self.fixed} if "failed" in run.options else {}),
            "verdicts": {each.id: [trial.verdict for trial in each.trials] for each in results},
            "reasons": {each.id: reason for each in results if (reason := why(each.trials))},
        }


def summarise(run: Run) -> Summary:
    """A run's pass rates by slice and scenario, its scores, what it spent, its flaky items and pass^k.

    print(goldengit.summarise(run).open.rate)
    """
    results = run.split(held_out=False)
    having: dict[str, list[Result]] = defaultdict(list)
    counts = []
    for result in results:
        verdicts = [trial.verdict for trial in result.trials]
        scored = sum(each in SCORED for each in verdicts) if result.in_pass_rate else 0
        counts.append((verdicts.count("pass"), scored))
        for verdict in set(verdicts):
            having[verdict].append(result)
    chances = {k: pass_hat_k(counts, k) for k in range(1, run.trials + 1)}
    everything, lower = list(run.results.values()), run.lower_is_better
    scales = [
        Scale.of(name, name in lower or scorer_of(name) in lower, results, {}) for name in names_in(results)
    ]
    slices = grouped(results, lambda each: each.slice)
    spent = [trial.spent for each in everything for trial in each.trials]
    return Summary(
        run,
        Tally.of(results),
        run.held_out_tally,
        Tally.of(result for result in results if result.source != "synthetic"),
        _by("slice", results),
        _by("scenario", results),
        having["fail"],
        having["error"],
        having["unverified"],
        having["invalid"],
        [result for result, (passes, scored) in zip(results, counts, strict=True) if 0 < passes < scored],
        {k: chance for k, chance in chances.items() if chance is not None},
        _latency(trial.seconds for result in results for trial in result.trials if trial.seconds is not None),
        means(results, scales),
        {name: means(slices[name], scales) for name in sorted(slices)} if any(slices) else {},
        means(run.split(held_out=True), scales),
        {
            name: sum(known)
            for name in _SPENT
            if (known := [getattr(each, name) for each in spent if getattr(each, name) is not None])
        },
        sum(each.tokens is not None and each.cost is None for each in spent),
        confusion(results),
        Population.of(run).estimate(run.grades) if run.grades else None,
        JudgeRecord.behind(run, run.grades or Grades()),
    )


def _as_json(scores: Mapping[str, Mean]) -> dict[str, Any]:
    return {name: mean.as_json() for name, mean in scores.items()}


def interval(tally: Tally) -> Interval:
    return wilson((tally.rate or 0) * tally.effective, tally.effective)


def rate_json(tally: Tally) -> dict[str, Any]:
    return {**asdict(tally), "rate": tally.rate, "interval": list(interval(tally))}


def why(trials: Iterable[Trial]) -> str:
    """The reason of the first trial that did not pass. Without the outputs, its checks stand in."""
    for trial in sorted(trials, key=lambda trial: trial.verdict not in SCORED):
        if trial.verdict not in SOUND:
            checks = [check for check in trial.checks if check.verdict not in ("pass", None)]
            named = (check.reason or f"{check.criterion}: {check.verdict}" for check in checks)
            return trial.reason or "; ".join(named) or trial.verdict
    return ""


def _by(label: str, results: Iterable[Result]) -> dict[str, Tally]:
    groups = defaultdict(list)
    for result in results:
        groups[getattr(result, label)].append(result)
    return {name: Tally.of(groups[name]) for name in sorted(groups)} if any(groups) else {}


def _latency(times: Iterable[float]) -> dict[str, float]:
    ordered = sorted(times)
    shares = {"median": 0.5, "p95": 0.95, "max": 1} if ordered else {}
    return {name: percentile(ordered, share) for name, share in shares.items()}

"""Ending a gate's run as soon as it is certain to block.

No p-value of a part of the run is looked at, since that blocks unchanged systems. The test is of the whole
run, with every trial that is yet to come counted as a pass.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from goldengit.evaluation.comparison.block_rules import blocking
from goldengit.evaluation.comparison.compare import compare, splits
from goldengit.evaluation.comparison.evidence import Reruns
from goldengit.evaluation.comparison.pairing import BaseTest
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate.base_run import all_passed
from goldengit.evaluation.runs.create import UNTRIED
from goldengit.model.items.fingerprint import digest
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import SOUND
from goldengit.model.settings import Settings
from goldengit.model.words import count

MAY_BLOCK = "it would block even if all the rest passed"
LOOKS = 100
"""In a whole run. Each takes time in proportion to the set."""


@dataclass
class FailFast:
    """It orders a run's trials, and pauses the run when it may be decided. The gate says whether it is."""

    baseline: Run
    settings: Settings
    release: bool
    excused: set[str] = field(default_factory=set)
    """The items that paused the run once, and then did not block."""
    has_paused: bool = False
    _run: Run | None = None
    _results: dict[str, Result] = field(default_factory=dict)
    _since_look: int = 0
    _has_news: bool = False

    def order(self, run: Run) -> Sequence[str]:
        """First what blocks by itself. Then what failed before: until it is run, it may offset any loss."""
        self._run, self._results = run, dict(run.results)

        def place(id: str) -> tuple[bool, bool, str]:
            before = self.baseline.results.get(id)
            is_guard = before and before.is_sound and before.risk == "high"
            return not is_guard, not before or before.is_sound, digest([run.name, id])

        return sorted(run.results, key=place)

    def failed_before(self, id: str) -> bool:
        return id in self.baseline.results and not self.baseline.results[id].is_sound

    def add(self, id: str, number: int, trial: Trial) -> str:
        """Why the run should pause; empty if it should not."""
        assert self._run
        trials = list(self._results[id].trials)
        trials[number] = Trial(trial.verdict, trial.checks)
        self._results[id] = replace(self._results[id], trials=trials)
        self._since_look, self._has_news = self._since_look + 1, self._has_news or trial.verdict not in SOUND
        if not self._has_news or self._since_look < len(self._results) // LOOKS:
            return ""
        self._since_look, self._has_news = 0, False
        best, test = (
            at_best(replace(self._run, results=self._results), self.baseline),
            BaseTest(accepted=self.excused, scores=set()),
        )
        found = splits(self.baseline, best, lasting(self.settings), self.release, test, Reruns())
        blamed = {pair.id for split in found for pairs in blocking(split).values() for pair in pairs}
        if blamed <= self.excused:
            return ""
        self.excused |= blamed
        self.has_paused = True
        return MAY_BLOCK


def at_best(candidate: Run, baseline: Run) -> Run:
    """With a pass for each trial that is yet to come."""
    results = dict(candidate.results)
    for id, result in candidate.results.items():
        if UNTRIED in result.trials:
            passed = all_passed(baseline.results.get(id, result)).trials[0]
            results[id] = replace(
                result, trials=[passed if each == UNTRIED else each for each in result.trials]
            )
    return replace(candidate, results=results, finished=True, stopped="")


def lasting(settings: Settings) -> Settings:
    """Only the reasons that no later result can lift. The level for a slice depends on the other slices."""
    return settings.with_gate(slice=False, max_drop=1)


def so_far(certain: Comparison, baseline: Run, candidate: Run, settings: Settings) -> Comparison:
    """The items that were run, with the reasons and the p-value of the whole run at its best."""
    tried = {id: each for id, each in candidate.results.items() if UNTRIED not in each.trials}
    old = replace(baseline, results={id: each for id, each in baseline.results.items() if id in tried})
    part = compare(
        old, replace(candidate, results=tried), settings, release=True, base_test=BaseTest(scores=set())
    )
    held_out = part.held_out and certain.held_out and replace(part.held_out, reasons=certain.held_out.reasons)
    notice = (
        f"The run stopped after {len(tried):,} of {count(len(candidate.results), 'item')}, as {MAY_BLOCK}. "
        "The p-value counts those as passes. Earlier failures went first, so the rates are not the set's."
    )
    return replace(
        certain,
        baseline=part.baseline,
        candidate=part.candidate,
        rates=part.rates,
        pairs=part.pairs,
        shift=replace(part.shift, p_value=certain.shift.p_value, p_worse=certain.shift.p_worse),
        held_out=held_out or (certain.held_out if certain.held_out and certain.held_out.reasons else None),
        slices={},
        scenarios={},
        failure_types={},
        notices=[notice, *certain.notices],
    )

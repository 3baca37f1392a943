"""Trials that another test runner, such as pytest, makes one at a time."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from statistics import fmean
from typing import Any

from goldengit.api.dataset import Dataset
from goldengit.evaluation import targets
from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.evaluation.runs.create import begin, finished
from goldengit.evaluation.runs.options import TIMEOUT, RunOptions
from goldengit.evaluation.runs.scheduler import Scheduler
from goldengit.model.grouping import grouped
from goldengit.model.items.item import Item
from goldengit.model.run import Run, Trial
from goldengit.model.score import WORST_FIRST
from goldengit.storage.runs import store

_UNTESTED = Trial("unverified", reason="no test of this item ran")


class Session(ExitStack):
    """A target stays connected from one trial to the next, until this is closed."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self.dataset = dataset
        self.version = dataset.version
        self._settings = dataset.workspace.without_items().settings  # Today's, even for an old version.
        self._grader = Grader.of(self._settings, dataset.workspace)
        self.enter_context(self._grader.scorers)
        self._target = self.enter_context(ExitStack())
        self._connected: tuple[object, Scheduler] | None = None

    def check(self, item: Item, replies: Sequence[Any]) -> Trial:
        return self._grader.grade(item, [as_reply(reply, self._grader.field) for reply in replies])

    def stopped(self, item: Item, reason: str, crashed: bool) -> Trial:
        return self._grader.grade(item, (), stop=Stop("error" if crashed else "unverified", reason))

    def run(self, item: Item, target: targets.Target | None, timeout: float | None) -> Trial:
        settings = targets.chosen(target, self._settings)
        setup = settings, timeout, os.environ | {"PYTEST_CURRENT_TEST": ""}
        if not self._connected or self._connected[0] != setup:
            self._target.close()
            scheduler = Scheduler(self.dataset.workspace, settings, 1, timeout or TIMEOUT)
            self._connected = setup, self._target.enter_context(scheduler)
            self._target.callback(setattr, self, "_connected", None)
        made, scheduler = list[Trial](), self._connected[1]
        try:
            scheduler.prepare([item])
            scheduler.run([(item, 0)], lambda id, number, trial: made.append(trial))
        finally:
            if callable(target):  # It has this process's variables set to its profile's.
                self._target.close()
        return made[0]

    def begin(self, name: str | None, pins: Mapping[str, str]) -> Run:
        options = RunOptions(name=name, pins={**pins, "grader": self._grader.pin, "assertions": "pytest"})
        run, items = begin(self.dataset.workspace, self.dataset.snapshot, options)
        return replace(
            run, results={item.id: self._grader.signed(run.results[item.id], item) for item in items}
        )

    def finish(self, run: Run, trials: Mapping[tuple[str, str], Sequence[Trial]]) -> Run:
        """`trials` are by id and fingerprint, in case an item was edited after its test was collected."""
        results = {
            id: replace(result, trials=(as_one(trials.get((id, result.fingerprint), [_UNTESTED])),))
            for id, result in run.results.items()
        }
        items = (self.dataset.snapshot.items[id] for id in results)
        store.save(self.dataset.workspace, run := finished(replace(run, results=results), items))
        return run


def as_one(trials: Iterable[Trial]) -> Trial:
    """The worst of several trials of an item, with every check that any failed, and each score's mean."""
    first, *others = sorted(trials, key=lambda trial: WORST_FIRST.index(trial.verdict))
    failed = (check for trial in others for check in trial.checks if check.verdict == "fail")
    replies = next((trial.replies for trial in (first, *others) if trial.replies), ())
    numbers = (check for trial in others for check in trial.checks if check.value is not None)
    checks = dict.fromkeys([*first.checks, *(check for check in failed if check.value is None)])
    values = grouped(
        (each for trial in (first, *others) for each in trial.values.items()), lambda each: each[0]
    )
    means = {name: fmean(value for _, value in each) for name, each in values.items()}
    return replace(first, checks=(*checks, *numbers), replies=replies, values=means)

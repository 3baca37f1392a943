"""A system that the gate may call: the candidate's, or that of an earlier commit."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from goldengit.evaluation.gate.checkout import Checkout
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.runs.options import TIMEOUT, RunOptions
from goldengit.evaluation.runs.preflight import has_side_effects
from goldengit.evaluation.runs.scheduler import Scheduler
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.model.errors import GoldengitError
from goldengit.model.items.item import Item
from goldengit.model.run import Trial
from goldengit.model.score import ANSWERED, SOUND
from goldengit.model.settings import Settings
from goldengit.storage.workspace import Workspace

CONTROLS = 3


@dataclass(frozen=True)
class Setup:
    settings: Settings
    options: RunOptions
    items: Mapping[str, Item]
    """As the candidate scored them."""
    tree: Checkout | None = None
    controls: Sequence[str] = ()
    """Items that the earlier code should pass, if it runs here at all."""


@dataclass(eq=False)
class System:
    """Nothing is started until it is asked."""

    name: str
    workspace: Workspace
    cleanup: ExitStack
    setup: Callable[[], Setup]
    """It raises `GoldengitError` with the reason why the system cannot be asked."""
    scorers: Scorers
    stopping: Stopping
    graded: Callable[[str, Sequence[Trial]], Sequence[Trial]]
    calls: int = 0
    obstacle: str = ""
    is_distrusted: bool = False
    """Whether it runs, but not as it would on its own commit."""
    unasked: set[str] = field(default_factory=set)
    """The items with side effects and no reset."""
    first_trial: int = 0
    failure: str = ""
    """Why a call got no verdict, for as long as none has had one."""
    _has_answered: bool = False
    _started: tuple[Setup, Scheduler] | None = None
    _has_passed: bool = False
    _rounds: Counter[str] = field(default_factory=Counter)

    def __call__(self, ids: Sequence[str]) -> dict[str, Trial]:
        made = self.trials({id: [self.first_trial + self._rounds[id]] for id in ids})
        self._rounds.update(ids)
        return {id: self.graded(id, trials)[0] for id, trials in made.items()}

    def trials(self, numbers: Mapping[str, Sequence[int]]) -> dict[str, list[Trial]]:
        if self.obstacle or not numbers:
            return {}
        made, tree = {}, None
        try:
            if self._started is None:
                self._started = self._start()
            setup, tree = self._started[0], self._started[0].tree
            made = self._run(numbers)
            if tree and made and not self._has_passed and not tree.distrust():
                self._control(setup, tree, made)
        except GoldengitError as error:
            self.obstacle = error.message
        if tree and (cause := tree.distrust()):
            self.obstacle, self.is_distrusted = cause, True
        return {} if self.obstacle else made

    def _start(self) -> tuple[Setup, Scheduler]:
        setup = self.setup()
        settings, tree = setup.settings, setup.tree
        if tree:
            target = _moved(settings.values["target"], f"{self.workspace.repo.root}/", f"{tree.root}/")
            settings = Settings({**settings.values, "target": target})
        jobs, seconds = setup.options.jobs, setup.options.timeout or TIMEOUT
        scheduler = Scheduler(
            self.workspace, settings, jobs, seconds, tree.place if tree else None, self.scorers, self.stopping
        )
        scheduler.grader = scheduler.grader.with_grades(setup.options.grades)
        # A verdict from the cache would repeat the judge's own noise, and so confirm a flip that it caused.
        scheduler.grader = replace(scheduler.grader, afresh=True)
        return setup, self.cleanup.enter_context(scheduler)

    def _run(self, numbers: Mapping[str, Sequence[int]]) -> dict[str, list[Trial]]:
        assert self._started
        setup, scheduler = self._started
        items = [setup.items[id] for id in numbers if id in setup.items]
        if not setup.settings.reset:
            self.unasked |= {item.id for item in items if has_side_effects(item, setup.settings.isolated)}
        items = [item for item in items if item.id not in self.unasked]
        made: dict[str, list[Trial]] = {}
        scheduler.prepare(items)
        planned = [(item, number) for item in items for number in numbers[item.id]]
        scheduler.run(planned, lambda id, _, trial: made.setdefault(id, []).append(trial))
        self.calls += len(planned)
        self._has_passed |= not SOUND.isdisjoint(_verdicts(made))
        self._has_answered |= not ANSWERED.isdisjoint(_verdicts(made))
        reasons = (trial.reason for trials in made.values() for trial in trials)
        self.failure = "" if self._has_answered else self.failure or next(filter(None, reasons), "")
        return made

    def _control(self, setup: Setup, tree: Checkout, made: Mapping[str, Sequence[Trial]]) -> None:
        """Code that passes nothing may only lack a file. Its failures would then excuse any regression."""
        if not (tree.left_out or "error" in _verdicts(made)):
            return
        harmless = [
            id
            for id in setup.controls
            if id in setup.items and not has_side_effects(setup.items[id], setup.settings.isolated)
        ]
        verdicts = _verdicts(self._run({id: [0] for id in harmless[:CONTROLS]}))
        if verdicts and not self._has_passed and (tree.left_out or verdicts == {"error"}):
            self.obstacle, self.is_distrusted = "it passes nothing in a fresh work tree", True


def _verdicts(made: Mapping[str, Sequence[Trial]]) -> set[str]:
    return {trial.verdict for trials in made.values() for trial in trials}


def _moved(target: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
    """A target may name the repository's files by their whole path."""
    return {
        key: value.replace(old, new) if isinstance(value, str) else value for key, value in target.items()
    }

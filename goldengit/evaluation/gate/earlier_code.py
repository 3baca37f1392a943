"""Finding the systems behind a gate's runs: their commit, their target, and whether they can be asked."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, partial
from inspect import isfunction

from goldengit.clients.redaction import Secrets
from goldengit.evaluation import targets
from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.gate.checkout import Checkout
from goldengit.evaluation.gate.systems import Setup, System
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.regrade import items_of
from goldengit.evaluation.runs import provenance, runner
from goldengit.evaluation.runs.code import Code, hash_at, same_files
from goldengit.evaluation.runs.options import RunOptions
from goldengit.evaluation.runs.preflight import jobs_for
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.model.errors import BadInput, Refused
from goldengit.model.grades import Grades
from goldengit.model.items.item import Item
from goldengit.model.run import Run, Trial
from goldengit.model.settings import Settings
from goldengit.model.words import some
from goldengit.scorers.people import with_grades
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load
from goldengit.storage.workspace import Workspace

_OF_THE_SYSTEM = ("target", "profiles", "verifiers", "reset")


@dataclass
class Systems:
    workspace: Workspace
    base: Base
    baseline: Run
    candidate: Run
    options: RunOptions
    base_target: targets.Target | None
    code: Code
    cleanup: ExitStack
    scorers: Scorers
    stopping: Stopping
    made: dict[str, System] = field(default_factory=dict)
    _settings: dict[str, Settings] = field(default_factory=dict)
    _hashes: dict[str, str] = field(default_factory=dict)

    @cached_property
    def of_candidate(self) -> System:
        def setup() -> Setup:
            settings, options = runner.settings_for(self.workspace, self.candidate, self.options, self.code)
            return Setup(settings, options, self._items)

        return self._system("the candidate", setup)

    @cached_property
    def of_base(self) -> System:
        return (
            self.of_run(self.baseline)
            if self.base_is(self.baseline) and not self.has_other_pins
            else self._system("the base", self._base)
        )

    @cached_property
    def has_other_pins(self) -> bool:
        """Whether the candidate differs from the baseline in something that git does not hold."""
        return bool(self._pinned_otherwise(self.baseline, self.candidate))

    def graded(self, id: str, trials: Sequence[Trial]) -> Sequence[Trial]:
        """Some trials of one of the candidate's items, as people have graded them."""
        return with_grades(self.candidate.results[id], trials, self.options.grades or Grades())

    def of_run(self, run: Run) -> System:
        return self._system(f"the system of {run.name}", partial(self._earlier, run))

    def base_is(self, run: Run) -> bool:
        """Whether the base's system is known to be the one that made the run."""
        if self.base_target or self.base_identity is None or run.pins.get("target") != self.base_identity[1]:
            return False
        return self.base_identity[0] in self._code_of(run)

    @cached_property
    def base_identity(self) -> tuple[str, str] | None:
        """The hash of its code and the pin of its target; None where git does not say what it is."""
        if self.base_target or not (self.base.commit and self._target_of_base):
            return None
        there = self._settings_at(self.base.commit)
        return self._hash_at(self.base.commit), self._pin(self._target_of_base, there)

    def is_own_run(self, run: Run) -> bool:
        """Whether a run is of the candidate's system, which the base's is known not to be."""
        candidate = self.candidate
        is_same = run.pins.get("target") == candidate.pins.get("target") and run.has_code_of(candidate)
        differs = self.base_identity and not self.base_is(candidate)
        return bool(is_same and differs and not self._pinned_otherwise(run, candidate))

    def _system(self, name: str, setup: Callable[[], Setup]) -> System:
        system = System(
            name,
            self.workspace,
            self.cleanup,
            setup,
            self.scorers,
            self.stopping,
            self.graded,
            first_trial=self.candidate.trials,
        )
        return self.made.setdefault(name, system)

    def _base(self) -> Setup:
        if self.base_target:
            # The branch may have changed the app's shapes, and the base still has its own.
            own, theirs = self.base.own.settings, self._settings_at(self.base.commit).target
            if theirs and "url" in targets.spelled_out(theirs):
                own = Settings({**own.values, "target": theirs})
            return Setup(targets.chosen(self.base_target, own), self._options, self._items)
        if not (self.base.commit and self._target_of_base):
            raise Refused("git does not hold its code")
        return self._setup(self.base.commit, self._target_of_base, self.baseline)

    def _earlier(self, run: Run) -> Setup:
        self._require_same_pins(run)
        if not (commit := next(self._commits_of(run), None)) and not run.has_code_of(self.candidate):
            raise Refused("this clone has no commit with its code")
        there, pin = self._settings_at(commit), run.pins.get("target", "")
        by_name = re.fullmatch(r"(?!__main__)[\w./-]+:[\w.]+", pin) and (
            not callable(self._given) or isfunction(self._given)
        )
        for target in (self._given, there.target, self.base.own.settings.target, pin if by_name else None):
            if target and _is_in_git(target) and self._pin(target, there) == pin:
                return self._setup(commit, target, run)
        raise Refused("git does not hold its code")

    def _setup(self, commit: str | None, target: targets.Target, run: Run) -> Setup:
        repo, own, there = self.workspace.repo, self.base.own.settings, self._settings_at(commit)
        theirs = {key: there.values[key] for key in _OF_THE_SYSTEM if key in there.values}
        # Its chat model is offered the tools of its own commit, and is graded by today's.
        chosen = targets.chosen(target, Settings({**own.values, **theirs, "tools": there.tools}))
        settings = Settings({**chosen.values, "tools": own.tools})
        if not commit or (same_files([self._hash_at(commit)], self.code.hashes(own)[-1:])):
            keys = [key for key in own.pins if run.pins.get(key) != self.candidate.pins.get(key)]
            if keys and same_files(run.code, self.candidate.code):
                raise Refused(f"the pin {some(keys)} differs, in files that git does not hold")
            return Setup(settings, self._options, self._items)
        since = datetime.fromisoformat(self.candidate.created).timestamp()
        try:
            tree = self.cleanup.enter_context(Checkout(repo, commit, self.code.changed_from(commit), since))
        except OSError as error:
            raise Refused(f"its work tree cannot be made: {error.strerror}") from None
        passing = [{id for id, it in each.results.items() if it.is_sound} for each in (run, self.candidate)]
        return Setup(
            settings, self._options, self._items, tree, sorted(passing[0] & passing[1] or passing[0])
        )

    def _commits_of(self, run: Run) -> Iterator[str]:
        """A run is often made before its code is committed, and a squash drops the commit that it names."""
        repo, record = self.workspace.repo, f"{self.workspace.folder}/runs/{run.name}.json"
        kept_in = (
            repo.git("log", "-1", "--diff-filter=A", "--format=%H", "--", record) if self.code.commit else ""
        )
        for commit in dict.fromkeys(filter(None, (run.commit, self.base.commit, kept_in))):
            with suppress(BadInput):
                if repo.commit(commit) and self._hash_at(commit) in self._code_of(run):
                    yield commit

    def _code_of(self, run: Run) -> tuple[str, ...]:
        """A run in format 1 names only its commit."""
        if run.code or run.dirty or not (run.commit and self.workspace.repo.commit(run.commit)):
            return tuple(run.code)
        return (self._hash_at(run.commit),)

    def _require_same_pins(self, run: Run) -> None:
        """The earlier code would run under the candidate's variables, and so be the candidate's system."""
        if keys := self._pinned_otherwise(run, self.candidate):
            raise Refused(f"the pin {some(keys)} differs, in something that git does not hold")

    def _pinned_otherwise(self, one: Run, other: Run) -> list[str]:
        known = Settings({"pins": {**self.base.snapshot.settings.pins, **self.base.own.settings.pins}})
        mine, theirs = (provenance.given_pins(run, known).items() for run in (one, other))
        return sorted({key for key, _ in mine ^ theirs})

    @cached_property
    def _target_of_base(self) -> targets.Target | None:
        there, given = self._settings_at(self.base.commit), self._given
        usual = there.target if there.target and _is_in_git(there.target) else None
        if "target" not in self.candidate.pins:
            return None
        if not given:
            return usual
        if not _is_in_git(given):
            return usual if usual and self._pin(usual, there) == self.candidate.pins["target"] else None
        return given if not usual or self._pin(given, there) == self.baseline.pins.get("target") else usual

    @cached_property
    def _given(self) -> targets.Target | None:
        return self.options.target or self.candidate.options.get("target")

    @cached_property
    def _options(self) -> RunOptions:
        stored = self.candidate.options
        return RunOptions(
            jobs=jobs_for(self.base.own.settings, self.options.jobs or stored.get("jobs")),
            timeout=self.options.timeout or stored.get("timeout"),
            grades=self.options.grades,
        )

    @cached_property
    def _items(self) -> Mapping[str, Item]:
        """Only those that would be graded as they were in the candidate's run."""
        grader, results = (
            Grader.of(self.base.own.settings, self.workspace, self.scorers),
            self.candidate.results,
        )
        found = items_of(self.workspace, self.candidate).items()
        return {
            id: item for id, item in found if grader.signed(results[id], item).grading == results[id].grading
        }

    def _settings_at(self, commit: str | None) -> Settings:
        own = self.base.own
        if commit is None:
            return own.settings
        if commit not in self._settings:
            tree = GitTree(self.workspace.repo, commit)
            self._settings[commit] = load(tree, own.name, own, items=False).settings
        return self._settings[commit]

    def _hash_at(self, commit: str) -> str:
        if commit not in self._hashes:
            self._hashes[commit] = hash_at(self.workspace.repo, commit, self._settings_at(commit))
        return self._hashes[commit]

    def _pin(self, target: targets.Target, settings: Settings) -> str:
        chosen = targets.chosen(target, settings)
        return provenance.named(chosen.values["target"], Secrets(chosen.values, self.workspace.repo.root))


def _is_in_git(target: targets.Target) -> bool:
    return not callable(target) and "url" not in targets.spelled_out(target)

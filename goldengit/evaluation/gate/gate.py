"""The gate: score the system, and hold it against the baseline and the base."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from goldengit.evaluation.comparison.compare import compare
from goldengit.evaluation.comparison.evidence import Flip, Outcome
from goldengit.evaluation.comparison.inconclusive import NAME_A_RUN, unfinished
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate import acceptances, base_branch, changed_tools
from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.gate.base_grades import grades_for
from goldengit.evaluation.gate.base_scorers import scorers_for
from goldengit.evaluation.gate.earlier_code import Systems
from goldengit.evaluation.gate.fail_fast import MAY_BLOCK, FailFast, at_best, lasting, so_far
from goldengit.evaluation.gate.inputs import existing_run, overrides_in, require_evidence, standard_of
from goldengit.evaluation.gate.references import References
from goldengit.evaluation.gate.verdict import Judgement
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.regrade import graded_alike
from goldengit.evaluation.people.reporting import as_graded, with_people
from goldengit.evaluation.runs import runner
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.runs.options import Progress, RunOptions
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.evaluation.targets import Target
from goldengit.model.decisions import Acceptance
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.run import Run, Trial
from goldengit.model.words import count, some
from goldengit.scorers.people import overruled
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

MOST_RERUNS = 100


@dataclass(frozen=True)
class GateOptions:
    run: str | None = None
    """The candidate, if it has been run already."""
    base: str | None = None
    base_target: Target | None = None
    base_run: str | None = None
    confirm: int | None = None
    fail_fast: bool = False

    def __post_init__(self) -> None:
        if self.confirm is not None and not 0 <= self.confirm <= MOST_RERUNS:
            raise BadInput(f"a flip has 0 to {MOST_RERUNS} reruns, not {self.confirm}")


def gate(
    workspace: Workspace,
    how: RunOptions,
    options: GateOptions,
    progress: Progress | None = None,
    started: runner.Started | None = None,
    stopping: Stopping | None = None,
) -> Comparison:
    """Where there is nothing to compare with, `Inconclusive` is raised before the system is called."""
    code = Code(workspace.repo)
    if options.run and options.fail_fast:
        raise BadInput(f"{options.run} has been run already, so there is nothing to cut short")
    candidate = existing_run(workspace, options.run, how, code) if options.run else None
    base = base_branch.find(workspace, options.base)
    this = _Gate(workspace, how, options, code, base, stopping or Stopping(how.max_cost))
    return this.verdict(candidate) if candidate else this.run(progress, started)


class _Gate:
    def __init__(
        self,
        workspace: Workspace,
        how: RunOptions,
        options: GateOptions,
        code: Code,
        base: Base,
        stopping: Stopping,
    ) -> None:
        self.workspace, self.how, self.options = workspace, how, options
        self.code, self.base, self.stopping = code, base, stopping
        self.decisions = acceptances.in_tree(base.own.tree, base.own.folder)
        self._read(how.release)
        # What reruns showed while the run was paused is not asked again.
        self.reruns, self.flips, self.calls = dict[str, list[Trial]](), dict[Flip, Outcome](), 0

    def _read(self, release: bool) -> None:
        """The standard and the base's run, with or without the held-out items."""
        workspace, named = self.workspace, self.options.base_run
        self.release, self.held = release, standard_of(workspace, self.base, release)
        self.base_run = (
            runs.load(workspace, runs.resolve(workspace, named).name, held_out=release) if named else None
        )

    def _read_grades(self, candidate: Run | None, notices: list[str]) -> None:
        """Which of the authors' own count depends on the candidate's outputs."""
        self.grades, self.measuring = grades_for(
            self.workspace, self.base, self.held.baseline, candidate, self.release, notices
        )
        self.how = replace(self.how, grades=self.grades)

    def run(self, progress: Progress | None, started: runner.Started | None) -> Comparison:
        self._read_grades(None, [])
        how, settings = self.how, self.base.settings
        if not (how.trials or how.resume):
            how = replace(how, trials=max(settings.trials, self.base.own.settings.trials))
        watch = FailFast(self.held.baseline, settings, how.release) if self.options.fail_fast else None
        while True:
            candidate = runner.run(self.workspace, how, progress, started, self.code, self.stopping, watch)
            self.stopping.pause = ""
            if candidate.stopped != MAY_BLOCK:
                return self.verdict(candidate)
            if (found := self.verdict(candidate)).verdict == "blocked":
                return found
            how, started = replace(how, resume=candidate.name, name=None, filters={}, shard=None), None

    def verdict(self, candidate: Run) -> Comparison:
        """Of a run that is paused, only a block is one."""
        workspace, base = self.workspace, self.base
        require_evidence(candidate, {"baseline": self.held.baseline, "base's run": self.base_run})
        if candidate.held_out_tally.items and self.held.baseline.held_out_tally.items and not self.release:
            self._read(True)
        if self.release and candidate.sealed:
            candidate = runs.load_with_reasons(workspace, candidate.name, held_out=True)
        notices, is_paused = list[str](), candidate.stopped == MAY_BLOCK
        self._read_grades(candidate, notices)
        with ExitStack() as cleanup:
            scorers = cleanup.enter_context(scorers_for(workspace, base, self.code, notices))
            scorers.budget = self.stopping
            baseline, candidate = self._alike(self.held.baseline, candidate, scorers, notices)
            accepted, on_branch = acceptances.counting(
                workspace, base, candidate, self.decisions, self.held.spent, notices
            )
            if candidate.stopped and not is_paused:
                return _stopped(baseline, candidate, base)
            judged = at_best(candidate, baseline) if is_paused else candidate
            target = self.options.base_target
            systems = Systems(
                workspace,
                base,
                baseline,
                judged,
                self.how,
                target,
                self.code,
                cleanup,
                scorers,
                self.stopping,
            )
            references = self._references(systems, accepted, on_branch, is_paused)
            found = self._at_best(references, candidate) if is_paused else self._whole(references, notices)
        self._require_sound(candidate, sum(each.calls for each in systems.made.values()))
        return replace(
            with_people(found, candidate, self.measuring, base.settings),
            notices=[*notices, *_notices(base, systems), *found.notices],
            accepted=[acceptances.open_part(each, found) for each in accepted],
            extra_calls=self.calls,
        )

    def _alike(self, old: Run, candidate: Run, scorers: Scorers, notices: list[str]) -> tuple[Run, Run]:
        """Both under the same scorers, judge and grades."""
        old, candidate, regraded = graded_alike(self.workspace, old, candidate, self._with_outputs, scorers)
        is_own = scorers.pins == Grader.of(self.base.own.settings, self.workspace).scorers.pins
        notices += regraded if is_own else []
        old, candidate = (as_graded(run, self.grades, self._with_outputs) for run in (old, candidate))
        return old, candidate

    def _with_outputs(self, run: Run) -> Run:
        with suppress(BadInput, OSError):
            if (run.name, run.created) == (self.held.baseline.name, self.held.baseline.created):
                return runs.load_kept(self.workspace, self.base.snapshot.tree, run.name, True, self.release)
            if self.base_run and run.name == self.base_run.name:
                return runs.load(self.workspace, run.name, True, self.release)
        return run

    def _references(
        self,
        systems: Systems,
        accepted: Sequence[Acceptance],
        on_branch: Sequence[Acceptance],
        is_paused: bool,
    ) -> References:
        settings, confirm, given = self.base.settings, self.options.confirm, self.base_run
        if given and systems.is_own_run(given):
            raise Inconclusive(
                f"{given.name} is a run of this branch's code, and not of the base's", NAME_A_RUN
            )
        judgement = Judgement(
            systems.candidate,
            systems.of_candidate,
            lasting(settings) if is_paused else settings,
            self.release,
            settings.gate.confirm if confirm is None else confirm,
            self.reruns,
            self.flips,
        )
        return References(
            systems,
            judgement,
            overruled(self.held.drift, self.grades) if self.held.has_drifted else None,
            given and self._alike(given, systems.candidate, systems.scorers, [])[0],
            {id for each in accepted for id in each.items},
            {id for each in on_branch for id in each.items},
        )

    def _whole(self, references: References, notices: list[str]) -> Comparison:
        systems, found = references.systems, references.judgement.verdict(references)
        notices += _earlier_breaks(found, references, systems)
        notices += references.notices()
        doubts = references.doubts(found)
        doubts += changed_tools.doubts(
            self.base, self.held.baseline, systems.baseline, systems.candidate, references.accepted_on_branch
        )
        if found.reasons or not doubts:
            return found
        return replace(found, doubts=[*found.doubts, *doubts], smallest_drop=None)

    def _at_best(self, references: References, candidate: Run) -> Comparison:
        """Against the baseline alone, and without the scores, whose best is not known."""
        first = next(iter(references))
        found = references.judgement.verdict([replace(first, test=replace(first.test, scores=set()))])
        return so_far(found, references.systems.baseline, candidate, self.base.settings)

    def _require_sound(self, candidate: Run, calls: int) -> None:
        """Of the reruns."""
        self.calls += calls
        if self.stopping.has_refused:
            fix = Fix("raise the limit", f"goldengit gate {candidate.name} --max-cost N")
            raise Inconclusive(f"the gate stopped early: {self.stopping.reason}", fix)
        if calls and (change := self.code.change()):
            raise Inconclusive(f"{change} while items were run again", "run the gate again")


def _stopped(baseline: Run, candidate: Run, base: Base) -> Comparison:
    """No further call is made, so only a reason that needs no rerun can block."""
    found = compare(baseline, candidate, base.settings, base_test=base.base_test(baseline, candidate))
    doubt = unfinished(candidate)
    if not found.blocks.keys() & {"errors", "forbidden_call"}:
        raise Inconclusive(doubt.cause, doubt.fix)
    return replace(found, notices=[f"{doubt.cause}.", *found.notices])


def _earlier_breaks(found: Comparison, references: References, systems: Systems) -> Iterator[str]:
    """Only where the block took calls to confirm: another rule's many items are not worth asking about."""
    if found.references[-1].role != "base" and found.blocks and systems.of_candidate.calls:
        ids = sorted({pair.id for pairs in found.blocks.values() for pair in pairs if pair.change < 0})
        if failing := references.failing_on_base(ids):
            yield f"{some(failing, 5)} broke before this branch: the base fails there too."


def _notices(base: Base, systems: Systems) -> Iterator[str]:
    if base.rules and base.commit:
        yield f"The baseline and the gate's settings are those of the base, {base.commit[:7]}."
    if names := overrides_in(systems.candidate):
        yield f"This verdict is for the system with {some(names)} set, and not for that of dataset.yaml."
    for name, system in systems.made.items():
        if system.obstacle:  # The cause may name items.
            cause = "" if systems.candidate.release else f": {system.obstacle}"
            yield f"{name[0].upper()}{name[1:]} could not be asked{cause}."
        elif system.failure and name != "the candidate":
            cause = "" if systems.candidate.release else f": {system.failure}"
            yield f"{name[0].upper()}{name[1:]} gave no answer that could be graded{cause}."
    if unasked := {id for system in systems.made.values() for id in system.unasked}:
        yield f"{count(len(unasked), 'item')} with side effects were not run again: there is no `reset`."

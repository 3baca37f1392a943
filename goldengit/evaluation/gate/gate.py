"""The gate: score the system, and hold it against the baseline and the base."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from goldengit.evaluation.comparison.compare import NO_HELD_OUT_BASELINE, compare
from goldengit.evaluation.comparison.inconclusive import NAME_A_RUN, unfinished
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate import acceptances, base_branch, changed_tools, standard
from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.gate.base_grades import grades_for
from goldengit.evaluation.gate.base_scorers import scorers_for
from goldengit.evaluation.gate.earlier_code import Systems
from goldengit.evaluation.gate.references import References
from goldengit.evaluation.gate.standard import Standard
from goldengit.evaluation.gate.verdict import Judgement
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.regrade import graded_alike
from goldengit.evaluation.people.reporting import as_graded, with_people
from goldengit.evaluation.runs import provenance, runner
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.runs.options import Progress, RunOptions
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.evaluation.targets import Target
from goldengit.model.decisions import Acceptance
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.run import Run
from goldengit.model.words import count, some
from goldengit.scorers.people import overruled
from goldengit.storage.git.trees import GitTree
from goldengit.storage.runs import baselines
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
    candidate = _existing(workspace, options.run, how, code) if options.run else None
    base = base_branch.find(workspace, options.base)
    settings, held = base.settings, _standard(workspace, base, how.release)
    decisions = acceptances.in_tree(base.own.tree, base.own.folder)
    base_run = (
        runs.load(workspace, runs.resolve(workspace, options.base_run).name) if options.base_run else None
    )
    if not (candidate or how.trials or how.resume):
        how = replace(how, trials=max(settings.trials, base.own.settings.trials))
    stopping, notices = stopping or Stopping(how.max_cost), list[str]()
    grades = grades_for(workspace, base, held.baseline, how.release, notices)
    candidate = candidate or runner.run(
        workspace, replace(how, grades=grades), progress, started, code, stopping
    )
    _require_evidence(candidate, {"baseline": held.baseline, "base's run": base_run})
    release = how.release or bool(candidate.held_out_tally.items and held.baseline.held_out_tally.items)
    if release and not how.release:
        held, notices = _standard(workspace, base, release), []
        grades = grades_for(workspace, base, held.baseline, release, notices)
    if release and candidate.sealed:
        candidate = runs.load_with_reasons(workspace, candidate.name, held_out=True)
    if release and base_run and base_run.sealed:
        base_run = runs.load(workspace, base_run.name, held_out=True)

    def with_outputs(run: Run) -> Run:
        with suppress(BadInput, OSError):
            if (run.name, run.created) == (held.baseline.name, held.baseline.created):
                return runs.load_kept(workspace, base.snapshot.tree, run.name, True, release)
            if base_run and run.name == base_run.name:
                return runs.load(workspace, run.name, True, release)
        return run

    with ExitStack() as cleanup:
        scorers = cleanup.enter_context(scorers_for(workspace, base, code, notices))
        baseline, candidate, regraded = graded_alike(
            workspace, held.baseline, candidate, with_outputs, scorers
        )
        notices += regraded if scorers.pins == Grader.of(base.own.settings, workspace).scorers.pins else []
        if base_run:
            base_run = graded_alike(workspace, base_run, candidate, with_outputs, scorers)[0]
            base_run = as_graded(base_run, grades, with_outputs)
        baseline, candidate = (as_graded(run, grades, with_outputs) for run in (baseline, candidate))
        accepted, on_branch = _accepted(workspace, base, candidate, decisions, held, notices)
        if candidate.stopped:
            return _stopped(baseline, candidate, base)
        systems = Systems(
            workspace,
            base,
            baseline,
            candidate,
            replace(how, grades=grades),
            options.base_target,
            code,
            cleanup,
            scorers,
            stopping,
        )
        cap = settings.gate.confirm if options.confirm is None else options.confirm
        judgement = Judgement(candidate, systems.of_candidate, settings, release, cap)
        references = References(
            systems,
            judgement,
            overruled(held.drift, grades) if held.has_drifted else None,
            base_run,
            {id for each in accepted for id in each.items},
            {id for each in on_branch for id in each.items},
        )
        if base_run and systems.is_own_run(base_run):
            cause = f"{base_run.name} is a run of this branch's code, and not of the base's"
            raise Inconclusive(cause, NAME_A_RUN)
        found = judgement.verdict(references)
        doubts = references.answers.doubts() if found.references[-1].role == "base" else []
        doubts += changed_tools.doubts(
            base, held.baseline, baseline, candidate, references.accepted_on_branch
        )
        notices += _earlier_breaks(found, references, systems)
    if stopping.has_refused:
        raise Inconclusive(
            f"the gate stopped early: {stopping.reason}",
            Fix("raise the limit", f"goldengit gate {candidate.name} --max-cost N"),
        )
    if (calls := sum(each.calls for each in systems.made.values())) and (change := code.change()):
        raise Inconclusive(f"{change} while items were run again", "run the gate again")
    found = with_people(found, candidate, grades, settings)
    return replace(
        found,
        doubts=found.doubts if found.reasons else [*found.doubts, *doubts],
        smallest_drop=None if doubts else found.smallest_drop,
        notices=[*notices, *_notices(base, systems), *found.notices],
        accepted=[_open_part(each, found) for each in accepted],
        extra_calls=calls,
    )


def _stopped(baseline: Run, candidate: Run, base: Base) -> Comparison:
    """No further call is made, so only a reason that needs no rerun can block."""
    found = compare(baseline, candidate, base.settings, base_test=base.base_test(baseline, candidate))
    doubt = unfinished(candidate)
    if not found.blocks.keys() & {"errors", "forbidden_call"}:
        raise Inconclusive(doubt.cause, doubt.fix)
    return replace(found, notices=[f"{doubt.cause}.", *found.notices])


def _existing(workspace: Workspace, ref: str, how: RunOptions, code: Code) -> Run:
    new_only = replace(
        how, target=None, jobs=None, timeout=None, max_cost=None, release=False, baseline=False, why=None
    )
    if new_only != RunOptions():
        raise BadInput(f"{ref} has been run already", "leave out the options that shape a new run")
    run = runs.load_with_reasons(workspace, runs.resolve(workspace, ref).name)
    if how.baseline:
        baselines.require_eligible(run)
    if cause := provenance.other_code(workspace.repo, code, workspace.without_items().settings, run):
        raise Inconclusive(cause, Fix("gate a new run, or only compare the old one", "goldengit gate"))
    return run


def _require_evidence(candidate: Run, others: Mapping[str, Run | None]) -> None:
    if "edited" in candidate.pins:  # A run of mixed code shows nothing, whatever its reruns would say.
        raise Inconclusive(f"{candidate.pins['edited']} while {candidate.name} ran", "run the gate again")
    for what, other in others.items():
        if other and (other.name, other.created) == (candidate.name, candidate.created):
            raise Inconclusive(f"{other.name} is the {what} itself", "make a new run, and name that")


def _standard(workspace: Workspace, base: Base, release: bool) -> Standard:
    try:
        found = standard.load(workspace, base.snapshot.tree, release)
    except BadInput as error:
        raise Inconclusive(f"the baseline cannot be read: {error.message}", error.fix) from None
    if found is None:
        fix = Fix("make one, and commit it", "goldengit run --baseline")
        raise Inconclusive(f"{workspace.name} has no baseline", fix)
    if release and not found.baseline.split(held_out=True):
        raise Inconclusive(NO_HELD_OUT_BASELINE.cause, NO_HELD_OUT_BASELINE.fix)
    return found


def _accepted(
    workspace: Workspace,
    base: Base,
    candidate: Run,
    every: Sequence[Acceptance],
    held: Standard,
    notices: list[str],
) -> tuple[list[Acceptance], list[Acceptance]]:
    """Those that count, and those of them that this branch brings."""
    if not (found := list(acceptances.covering(candidate, every, held.spent))):
        return [], []
    repo = workspace.repo
    merged = acceptances.in_tree(GitTree(repo, base.commit), base.own.folder) if base.commit else []
    new, authors = {each.name for each in every if each not in merged}, acceptances.authors(repo, base.commit)
    for each in [each for each in found if each.name in new]:
        if cause := acceptances.unfit(each.by, base.snapshot.settings, authors):
            notices.append(f"An acceptance does not count, since {cause}.")
            found.remove(each)
    return found, [each for each in found if each.name in new]


def _open_part(acceptance: Acceptance, found: Comparison) -> Acceptance:
    shown: Mapping[str, object] = {pair.id: pair for pair in found.pairs} | dict.fromkeys(
        found.candidate.retired
    )
    return replace(acceptance, items={id: state for id, state in acceptance.items.items() if id in shown})


def _earlier_breaks(found: Comparison, references: References, systems: Systems) -> Iterator[str]:
    """Only where the block took calls to confirm: another rule's many items are not worth asking about."""
    if found.references[-1].role != "base" and found.blocks and systems.of_candidate.calls:
        ids = sorted({pair.id for pairs in found.blocks.values() for pair in pairs if pair.change < 0})
        if failing := references.failing_on_base(ids):
            yield f"{some(failing, 5)} broke before this branch: the base fails there too."


def _notices(base: Base, systems: Systems) -> Iterator[str]:
    if base.rules and base.commit:
        yield f"The baseline and the gate's settings are those of the base, {base.commit[:7]}."
    for name, system in systems.made.items():
        if system.obstacle:  # The cause may name items.
            cause = "" if systems.candidate.release else f": {system.obstacle}"
            yield f"{name[0].upper()}{name[1:]} could not be asked{cause}."
    if unasked := {id for system in systems.made.values() for id in system.unasked}:
        yield f"{count(len(unasked), 'item')} with side effects were not run again: there is no `reset`."

"""The runs that a gate starts from, and why it may refuse them."""

from collections.abc import Mapping
from dataclasses import replace

from goldengit.evaluation.comparison.compare import NO_HELD_OUT_BASELINE
from goldengit.evaluation.gate import standard
from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.gate.standard import Standard
from goldengit.evaluation.runs import provenance
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.runs.options import RunOptions
from goldengit.model.errors import BadInput, Fix, Inconclusive
from goldengit.model.run import Run
from goldengit.model.words import some
from goldengit.storage.runs import baselines
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


def existing_run(workspace: Workspace, ref: str, how: RunOptions, code: Code) -> Run:
    new_only = replace(
        how, target=None, jobs=None, timeout=None, max_cost=None, release=False, baseline=False, why=None
    )
    if new_only != RunOptions():
        raise BadInput(f"{ref} has been run already", "leave out the options that shape a new run")
    run = runs.load_with_reasons(workspace, runs.resolve(workspace, ref).name)
    if how.baseline:
        baselines.require_eligible(run)
    fix = Fix("gate a new run, or only compare the old one", "goldengit gate")
    if names := overrides_in(run):
        cause = f"{run.name} was made with {some(names)} set otherwise than in dataset.yaml"
        raise Inconclusive(cause, fix)
    if cause := provenance.other_code(workspace.repo, code, workspace.without_items().settings, run):
        raise Inconclusive(cause, fix)
    return run


def overrides_in(run: Run) -> list[str]:
    return [name for name in run.pins if name.startswith(("target.", "profiles."))]


def require_evidence(candidate: Run, others: Mapping[str, Run | None]) -> None:
    if "edited" in candidate.pins:  # A run of mixed code shows nothing, whatever its reruns would say.
        raise Inconclusive(f"{candidate.pins['edited']} while {candidate.name} ran", "run the gate again")
    for what, other in others.items():
        if other and (other.name, other.created) == (candidate.name, candidate.created):
            raise Inconclusive(f"{other.name} is the {what} itself", "make a new run, and name that")


def standard_of(workspace: Workspace, base: Base, release: bool) -> Standard:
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

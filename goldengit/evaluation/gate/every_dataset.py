"""The gate for every dataset. One that cannot be gated is inconclusive, and stops no other."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from goldengit.evaluation.gate import base_branch
from goldengit.evaluation.gate.gate import GateOptions, gate
from goldengit.evaluation.gate.gated import WORST_FIRST, Gated, GateResult, verdict_of
from goldengit.evaluation.runs.options import Progress, RunOptions
from goldengit.evaluation.runs.runner import Started
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.model.errors import BadFile, BadInput, Fix, GoldengitError, Inconclusive
from goldengit.model.snapshot import Snapshot, folder_of
from goldengit.model.words import some
from goldengit.storage import transaction
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import dataset_names, load
from goldengit.storage.runs import baselines
from goldengit.storage.workspace import Workspace, names_in

_ABOUT_ONE = re.compile(r"goldengit (?:run|runs|regrade|compare|gate|check|doctor)\b").match


def gate_all(
    repo: Repository,
    how: RunOptions,
    options: GateOptions,
    progress: Progress | None,
    started: Started | None,
    notify: Callable[[str], object],
) -> Gated:
    transaction.recover(repo)
    names, left = names_in(repo), how.max_cost
    bases = _bases(repo, names, options.base)
    found: dict[str, GateResult] = {**_removed(names, bases)}
    if not (names or found):
        raise BadInput("this repository has no dataset", Fix("start one", "goldengit init NAME"))
    with_held_out = [name for name in names if how.release and _has_held_out(repo, name, bases)]
    for name in names:
        if left is not None and left <= 0:
            cause = f"it was not run, since the other datasets have spent the limit of {how.max_cost:g}"
            found[name] = Inconclusive(cause, Fix("raise the limit", "--max-cost N"))
            continue
        notify(f"Gating {name}")
        # If no dataset has a held-out item, each says that it cannot test any.
        own = replace(how, release=name in with_held_out) if with_held_out else how
        stopping = Stopping(left)
        try:
            outcome: GateResult = gate(Workspace(repo, name), own, options, progress, started, stopping)
        except (GoldengitError, OSError) as error:
            outcome = _undecided(error)
        found[name] = _naming(name, outcome)
        left = left and left - stopping.spent
    order = sorted(found, key=lambda name: (WORST_FIRST.index(verdict_of(found[name])), name))
    return Gated({name: found[name] for name in order})


def _bases(repo: Repository, names: Sequence[str], ref: str | None) -> list[GitTree]:
    """Where the branch began, by each dataset's release branch and by the default one, for those now gone."""
    head, tree, commits = repo.commit(), WorkTree(repo), set()
    if ref == "HEAD" or head is None:
        return []
    for snapshot in (*(load(tree, name, items=False) for name in names), Snapshot("-", tree)):
        with suppress(Inconclusive):  # A dataset's own gate says so.
            commits.add(base_branch.fork(repo, snapshot, head, ref))
    return [GitTree(repo, commit) for commit in sorted(commits)]


def _removed(names: Sequence[str], bases: Sequence[GitTree]) -> dict[str, Inconclusive]:
    """Deleting or renaming a dataset must not take its test away unseen."""
    cause = "the base gates this dataset, and it is deleted, renamed or not checked out here"
    fix = Fix("restore it, or trust this work tree", "goldengit gate --all --base HEAD")
    return {
        name: Inconclusive(cause, fix)
        for base in bases
        for name in dataset_names(base)
        if name not in names and _may_have_baseline(base, name)
    }


def _may_have_baseline(tree: GitTree, name: str) -> bool:
    with suppress(BadInput):
        return bool(baselines.entries(tree, folder_of(name)))
    return True


def _has_held_out(repo: Repository, name: str, bases: Sequence[GitTree]) -> bool:
    """The base counts too, or a branch could escape the test by removing them."""
    snapshots = [load(WorkTree(repo), name), *(load(base, name) for base in bases)]
    return any(
        item.held_out and item.status == "active" for each in snapshots for item in each.items.values()
    )


def _undecided(error: GoldengitError | OSError) -> Inconclusive:
    if isinstance(error, Inconclusive):
        return error
    if isinstance(error, OSError):
        return Inconclusive(str(error), Fix("gate it alone", "goldengit gate"))
    if files := [each for each in (error, *error.problems) if isinstance(each, BadFile)]:
        # The report is shared, and the cause may quote a held-out item.
        places = some((f"{each.path}:{each.line}" for each in files), 3)
        return Inconclusive(f"{places} cannot be read", Fix("see why", "goldengit check"))
    if error.fix.command == "--target":
        return Inconclusive(error.message, "set `target` in dataset.yaml")
    return Inconclusive(error.message, error.fix or Fix("try its set-up", "goldengit doctor"))


def _naming(name: str, outcome: GateResult) -> GateResult:
    """The outcome with commands that say which dataset they are for."""

    def named(fix: str) -> str:
        if isinstance(fix, Fix) and _ABOUT_ONE(fix.command):
            return Fix(fix.advice, f"{fix.command} -d {name}")
        return fix

    if isinstance(outcome, Inconclusive):
        return Inconclusive(outcome.message, named(outcome.fix))
    return replace(outcome, doubts=[replace(each, fix=named(each.fix)) for each in outcome.doubts])

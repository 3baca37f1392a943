"""A second person's word that some items may regress."""

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from datetime import date

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.gate import base_branch
from goldengit.evaluation.gate.base_branch import Base
from goldengit.evaluation.runs.code import Code, is_curated
from goldengit.model.decisions import (
    ACCEPTED,
    ACCEPTED_FORMAT,
    BASELINES,
    RETIRED,
    Acceptance,
    read_acceptance,
)
from goldengit.model.errors import BadInput, Inconclusive, Refused
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.review import person, unfit_to_grade
from goldengit.model.run import Run
from goldengit.model.settings import Settings
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import MAX_RECORD_BYTES
from goldengit.storage.runs import baselines
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


def accept(workspace: Workspace, ids: Sequence[str], why: str, by: str) -> Acceptance:
    """Each decision is a file of its own, so that two branches never conflict over one."""
    from goldengit.storage.yaml import writer

    if not ids or not why.strip():
        raise BadInput("an acceptance needs the items, and a reason")
    repo = workspace.repo
    with workspace.changing() as snapshot:
        items = [snapshot.item(id) for id in ids]
        base = head = repo.commit()
        with suppress(Inconclusive):  # The gate asks again, where it can find the base.
            base = head and base_branch.fork(repo, snapshot, head)
        if cause := unfit(by, snapshot.settings, authors(repo, base)):
            raise Refused(cause, "have a second person accept it")
        states = {item.id: item.fingerprint if item.status == "active" else RETIRED for item in items}
        why = Secrets(snapshot.settings.values, repo.root).hide(why.strip())
        fields = {"by": by, "why": why, "date": str(date.today()), "items": states}
        name = f"{fields['date']}-{digest([fields, head], 8)}"
        path = f"{workspace.folder}/{ACCEPTED}/{name}.yaml"
        source = writer.dump({"format": ACCEPTED_FORMAT, **fields}).encode()
        writes = {path: source, **_taken_in(workspace, snapshot, base, name)}
        workspace.write(writes)
        repo.git("add", "--force", "--", *writes)
    return read_acceptance(source, path)


def _taken_in(workspace: Workspace, snapshot: Snapshot, base: str | None, name: str) -> dict[str, bytes]:
    """A baseline of this very code that the branch brings ends the acceptance, once both are merged."""
    own = baselines.entries(snapshot.tree, snapshot.folder)
    merged = baselines.entries(GitTree(workspace.repo, base), snapshot.folder) if base else []
    if not (own and merged) or own[-1].run in (each.run for each in merged):
        return {}
    if set(runs.load(workspace, own[-1].run).code).isdisjoint(Code(workspace.repo).hashes(snapshot.settings)):
        return {}
    last = replace(own[-1], accepted=[*own[-1].accepted, name])
    return {f"{snapshot.folder}/{BASELINES}": baselines.file_of([*own[:-1], last])}


def in_tree(tree: Tree, folder: str) -> list[Acceptance]:
    paths = sorted(tree.files(f"{folder}/{ACCEPTED}"))
    return [read_acceptance(source, path) for path, source in tree.read(paths, MAX_RECORD_BYTES)]


def covering(run: Run, acceptances: Sequence[Acceptance], spent: Set[str]) -> Iterator[Acceptance]:
    """Each with only those of its items that the run has as they were accepted."""
    states = {id: result.fingerprint for id, result in run.results.items()}
    absent = (*run.retired, *run.retired_held_out, *(each.id for each in run.withdrawn))
    states |= dict.fromkeys(absent, RETIRED)
    for each in acceptances:
        items = {id: state for id, state in each.items.items() if states.get(id) == state}
        if items and each.name not in spent:
            yield replace(each, items=items)


def counting(
    workspace: Workspace,
    base: Base,
    candidate: Run,
    every: Sequence[Acceptance],
    spent: Set[str],
    notices: list[str],
) -> tuple[list[Acceptance], list[Acceptance]]:
    """Those that count, and those of them that this branch brings."""
    if not (found := list(covering(candidate, every, spent))):
        return [], []
    repo = workspace.repo
    merged = in_tree(GitTree(repo, base.commit), base.own.folder) if base.commit else []
    new, changers = {each.name for each in every if each not in merged}, authors(repo, base.commit)
    for each in [each for each in found if each.name in new]:
        if cause := unfit(each.by, base.snapshot.settings, changers):
            notices.append(f"An acceptance does not count, since {cause}.")
            found.remove(each)
    return found, [each for each in found if each.name in new]


def open_part(acceptance: Acceptance, found: Comparison) -> Acceptance:
    """Without its held-out items."""
    shown = {*(pair.id for pair in found.pairs), *found.candidate.retired}
    return replace(acceptance, items={id: state for id, state in acceptance.items.items() if id in shown})


def unfit(by: str, settings: Settings, authors: Set[str]) -> str:
    """Why a person cannot accept this change; empty if they can."""
    return f"{by} made this change" if person(by) in authors else unfit_to_grade(by, settings)


def authors(repo: Repository, base: str | None) -> set[str]:
    """Who changed more than the items since the base, by name and by address."""
    names = []
    if base:
        log = repo.git("log", "--no-merges", "--name-only", "--format=%x01%an%x02%ae", f"{base}..HEAD", "--")
        for commit in log.split("\x01")[1:]:
            who, *paths = filter(None, commit.splitlines())
            if not all(map(is_curated, paths)):
                names += who.split("\x02")
        if Code(repo).changed_from("HEAD"):
            names += [repo.config("user.name") or "", repo.config("user.email") or ""]
    return {person(each) for name in names for each in (name, name.partition("@")[0])}

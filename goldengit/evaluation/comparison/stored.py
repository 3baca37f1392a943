"""Comparing two stored runs, named as a person names them."""

from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, replace

from goldengit.evaluation.comparison.compare import compare
from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.comparison.ranking import Ranking, rank
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.staleness import outdated
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.regrade import graded_alike, with_declared
from goldengit.evaluation.people.reporting import as_graded, with_people
from goldengit.model.errors import BadInput
from goldengit.model.held_out import open_part, visible
from goldengit.model.items.item import Item
from goldengit.model.run import Run
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import some
from goldengit.scorers.people import overruled
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


def compare_stored(
    workspace: Workspace, old: str, new: str, *, release: bool = False, rescore: bool = True
) -> Comparison:
    """The candidate's outputs give the reasons."""
    first, second = runs.resolve(workspace, old), runs.resolve(workspace, new)
    baseline = runs.load(workspace, first.name, held_out=release)
    candidate = runs.load_with_reasons(workspace, second.name, held_out=release)

    def with_outputs(run: Run) -> Run:
        return runs.load_with_reasons(workspace, run.name, release)

    stale = [] if rescore else outdated(workspace, (baseline, candidate))
    regraded = _not_rescored(stale)
    if rescore:
        baseline, candidate, regraded = graded_alike(workspace, baseline, candidate, with_outputs)
    settings, grades = workspace.without_items().settings, stored_grades.load(workspace, release)
    baseline, candidate = (as_graded(run, grades, with_outputs) for run in (baseline, candidate))
    comparison = with_people(
        compare(baseline, candidate, settings, release=release), candidate, grades, settings
    )
    chosen = [f"{each.name} is {each.why}." for each in (first, second) if each.why]
    return replace(comparison, notices=[*chosen, *regraded, *comparison.notices], outdated=stale)


def rank_stored(workspace: Workspace, refs: Sequence[str], by: str | None, rescore: bool = True) -> Ranking:
    """Each run is brought up to the newest one's grading, where its outputs allow."""
    if len(refs) < 2:
        raise BadInput("a ranking takes two or more different runs")
    settings = workspace.without_items().settings
    found = [runs.load(workspace, runs.resolve(workspace, ref).name) for ref in refs]
    grades = stored_grades.load(workspace)

    def with_outputs(run: Run) -> Run:
        return runs.load_with_reasons(workspace, run.name)

    if not rescore:
        ranking = rank([as_graded(run, grades, with_outputs) for run in found], settings, by)
        stale = outdated(workspace, found)
        return replace(ranking, notices=[*_not_rescored(stale), *ranking.notices], outdated=stale)
    newest, grader = max(found, key=lambda run: run.created), Grader.of(settings, workspace)
    with grader.scorers:
        newest = with_declared(workspace, newest, grader, with_outputs)
        alike = (
            newest
            if run.name == newest.name
            else graded_alike(workspace, run, newest, with_outputs, grader.scorers)[0]
            for run in found
        )
        return rank([as_graded(run, grades, with_outputs) for run in alike], settings, by)


def _not_rescored(names: Sequence[str]) -> list[str]:
    return [f"Shown as saved, although a scorer has changed since: {some(names)}."] if names else []


@dataclass(frozen=True)
class Details:
    """What a page shows beyond the comparison. No verdict depends on it, so any of it may be missing."""

    baseline: Run
    """With its outputs."""
    items: Mapping[tuple[str, str], Item]
    """As either run scored them, by id and fingerprint."""
    withheld: Set[str]
    """An item that was never released may be scored in the open, and held out afterwards."""

    def without_outputs(self, comparison: Comparison) -> list[str]:
        return [run.name for run in (self.baseline, comparison.candidate) if not run.has_outputs]


def details_of(workspace: Workspace, comparison: Comparison, pairs: Sequence[Pair]) -> Details:
    """For a page that shows these pairs."""
    baseline = comparison.baseline
    if not pairs:
        return Details(baseline, {}, set())
    with suppress(BadInput, OSError):
        stored = runs.load(workspace, baseline.name, with_outputs=True)
        # A gate's baseline is the base's, and a branch can reuse its name.
        if stored.created == baseline.created:
            regraded = {id: each for id, each in baseline.results.items() if each.trials[0].replies}
            baseline = overruled(
                open_part(replace(stored, results={**stored.results, **regraded})),
                stored_grades.load(workspace),
            )
    today = workspace.snapshot()
    withheld = today.items.keys() - {item.id for item in visible(today.items.values())}
    results = (result for pair in pairs for result in (pair.item, pair.before) if result)
    wanted = {(result.id, result.fingerprint) for result in results if result.id not in withheld}
    items: dict[tuple[str, str], Item] = {}
    for snapshot in _scored_snapshots(workspace, today, (comparison.candidate, baseline)):
        found = ((key, snapshot.items.get(key[0])) for key in wanted - items.keys())
        items |= {key: item for key, item in found if item and item.fingerprint == key[1]}
        if items.keys() == wanted:
            break
    return Details(baseline, items, withheld)


def _scored_snapshots(workspace: Workspace, today: Snapshot, scored: Sequence[Run]) -> Iterator[Snapshot]:
    """Each place where the runs' items may be. A shallow clone lacks some."""
    yield today
    for version in dict.fromkeys(run.version for run in scored if run.version):
        with suppress(BadInput):
            yield workspace.snapshot(version)
    for commit in dict.fromkeys([*(run.commit for run in scored if run.commit), "HEAD"]):
        with suppress(BadInput):
            if snapshot := workspace.committed(today, commit):
                yield snapshot

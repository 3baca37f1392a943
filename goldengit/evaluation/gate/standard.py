"""The standard: the baseline, the measure of drift behind it, and what it takes to replace them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.comparison.compare import compare
from goldengit.evaluation.comparison.pairing import BaseTest
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.scores import ScoreDifference
from goldengit.evaluation.gate import acceptances
from goldengit.evaluation.gate.base_grades import without_own
from goldengit.evaluation.grading.regrade import graded_alike
from goldengit.model.decisions import Baseline
from goldengit.model.errors import Fix, Refused
from goldengit.model.items.review import person
from goldengit.model.run import Result, Run
from goldengit.model.score import GRADED
from goldengit.model.settings import Settings
from goldengit.model.tree import Tree
from goldengit.model.words import count, some
from goldengit.scorers.people import overruled
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import baselines
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


@dataclass(frozen=True)
class Standard:
    entries: Sequence[Baseline]
    baseline: Run
    drift: Run
    """For each item, its result when a person last decided on it. It is named after the oldest of them."""
    sources: Sequence[Run]
    """The baselines that gave those results."""
    has_drifted: bool

    @property
    def spent(self) -> set[str]:
        return {name for entry in self.entries for name in entry.accepted}


def load(workspace: Workspace, tree: Tree, held_out: bool) -> Standard | None:
    if not (entries := baselines.entries(tree, workspace.folder)):
        return None
    names, entry_of = [*entries[-1].drift_from, entries[-1].run], {each.run: each for each in entries}
    chain = [runs.load_kept(workspace, tree, name, with_outputs=False, held_out=held_out) for name in names]
    decided = (
        {each.name: each.items for each in acceptances.in_tree(tree, workspace.folder)} if chain[1:] else {}
    )
    found: dict[str, tuple[str, Result]] = {}
    for run in chain:
        entry = entry_of.get(run.name, Baseline(run.name))
        accepted = (
            run.results.keys()
            if entry.why
            else {id for name in entry.accepted for id in decided.get(name, ())}
        )
        found = {
            id: each for id, each in found.items() if id in run.results or each[1].held_out > run.release
        }
        for id, result in run.results.items():
            if id not in found or id in accepted or _test(found[id][1]) != _test(result):
                found[id] = run.name, result
    used = {name for name, _ in found.values()}
    anchors = {name for name, result in found.values() if not result.held_out}
    anchor = next((run for run in chain if run.name in anchors), chain[-1])
    drift = replace(anchor, results={id: result for id, (_, result) in found.items()})
    # Held-out results that were not read may still be the measure.
    sources = [run for run in chain if run.name in used or run.sealed]
    return Standard(entries, chain[-1], drift, sources, bool(used - {chain[-1].name}))


def promote(workspace: Workspace, run: Run, why: str | None, passed: Comparison | None = None) -> None:
    """Keep a run as the baseline. `passed` is the verdict of a gate that has passed it, with its reruns."""
    runs.keep(workspace, run, partial(_entries_with, workspace, " ".join((why or "").split()), passed))


def _entries_with(workspace: Workspace, why: str, passed: Comparison | None, run: Run) -> Sequence[Baseline]:
    own = workspace.without_items()
    baselines.require_eligible(run)
    baselines.require_covered(overruled(run, stored_grades.load(workspace)), own.settings.gate.min_coverage)
    entries = baselines.entries(own.tree, own.folder)
    if entries and entries[-1].run == run.name and not why:
        return entries
    spent = {name for entry in entries for name in entry.accepted}
    taken_in = list(acceptances.covering(run, acceptances.in_tree(own.tree, own.folder), spent))
    by = (workspace.repo.config("user.name") or "") if why else ""
    why = why and Secrets(own.settings.values, workspace.repo.root).hide(why)
    entry = Baseline(run.name, entries[-1].run if entries else None, why, by, (), [a.name for a in taken_in])
    if (why and run.release) or not (standard := load(workspace, own.tree, run.release)):
        return [*entries, entry]
    # A run without the held-out items says nothing of them, with a reason or without.
    unmeasured = [each.name for each in standard.sources if each.held_out_tally.items and not run.release]
    if why:
        return [*entries, replace(entry, drift_from=unmeasured)]
    run = runs.load(workspace, run.name, held_out=True) if run.sealed else run
    test = BaseTest(accepted={id for each in taken_in for id in each.items})
    found = [
        _on_shared_items(workspace, each, run, own.settings, test)
        for each in (standard.baseline, standard.drift)
    ]
    for comparison in found:
        if comparison is None or comparison:
            continue
        is_untested = (
            comparison.held_out and comparison.held_out.shift.lost and not (passed and passed.held_out)
        )
        if passed is None or is_untested:
            raise _refusal(comparison, can_ask_again=passed is None)
    if not unmeasured and _is_no_worse(found[1], own.settings.gate.alpha):
        return [*entries, entry]
    return [*entries, replace(entry, drift_from=[each.name for each in standard.sources])]


def _on_shared_items(
    workspace: Workspace, old: Run, new: Run, settings: Settings, test: BaseTest
) -> Comparison | None:
    """None if the two have no test in common."""
    old, new, _ = graded_alike(
        workspace, old, new, lambda run: runs.load_with_reasons(workspace, run.name, new.release)
    )
    # Whoever lowers the standard on the strength of their own pass has to say why.
    grades, user = stored_grades.load(workspace, new.release), workspace.repo.config("user.name") or ""
    grades = without_own(grades, {person(user)}, old, grades.files)
    old, new = overruled(old, grades), overruled(new, grades)
    shared = [
        id for id, each in old.results.items() if id in new.results and _is_same_test(each, new.results[id])
    ]
    if all(old.results[id].held_out for id in shared):
        return None
    old, new = (
        replace(run, results={id: run.results[id] for id in shared}, withdrawn=(), pins={})
        for run in (old, new)
    )
    lenient = settings.with_gate(min_pass_rate=0, min_coverage=0)
    release = bool(old.split(held_out=True))
    comparison = compare(old, new, lenient, release=release, base_test=test)
    # With nothing lost, a doubt is about how the runs were made, and not about the standard.
    unknown = [pair for pair in comparison.unknown if all(each.verdict in GRADED for each in pair.old)]
    is_lower = comparison.lost or unknown or (comparison.held_out and comparison.held_out.shift.lost)
    # A limit is not about the standard.
    if any(breach.rule != "tolerance" for breach in comparison.breaches):
        comparison = _without_limits(comparison)
    is_lower = is_lower or any(score.is_worse for score in _gated(comparison))
    return comparison if is_lower else replace(comparison, doubts=[])


def _without_limits(comparison: Comparison) -> Comparison:
    breaches = [breach for breach in comparison.breaches if breach.rule == "tolerance"]
    blocks = {reason: pairs for reason, pairs in comparison.blocks.items() if breaches or reason != "score"}
    return replace(comparison, breaches=breaches, blocks=blocks)


def _gated(comparison: Comparison) -> list[ScoreDifference]:
    held_out = comparison.held_out.scores.values() if comparison.held_out else ()
    return [score for score in (*comparison.scores.values(), *held_out) if score.gated]


def _test(result: Result) -> tuple[str, ...]:
    return result.fingerprint, *result.grading


def _is_same_test(one: Result, other: Result) -> bool:
    """Whatever the scorers' versions, since a comparison allows for those."""
    return (one.fingerprint, one.judge) == (other.fingerprint, other.judge)


def _is_no_worse(comparison: Comparison | None, alpha: float) -> bool:
    """Then nothing is lost by measuring drift from the new baseline."""
    if comparison is None:
        return True
    if comparison.held_out and comparison.held_out.shift.lost:
        return False
    # A lucky run must not become the measure, so a score has to be the same or clearly better.
    if any(
        score.is_worse or (score.difference and score.p_value > 2 * alpha) for score in _gated(comparison)
    ):
        return False
    lost = [pair for pair in (*comparison.lost, *comparison.unknown) if not pair.accepted]
    is_better = comparison.shift.difference > 0 and comparison.shift.p_value <= 2 * alpha
    return not lost or (is_better and not any(pair.high_risk for pair in lost))


def _refusal(comparison: Comparison, can_ask_again: bool) -> Refused:
    name, lost = comparison.candidate.name, [pair.id for pair in comparison.lost]
    causes = [f"{count(len(lost), 'item')} broke ({some(lost, 5)})"] if lost else []
    if comparison.held_out and comparison.held_out.shift.lost:
        causes.append(f"{count(comparison.held_out.shift.lost, 'held-out item')} broke")
    causes += [f"{breach.name} is worse" for breach in comparison.breaches]
    causes += comparison.reasons or [each.cause for each in comparison.doubts]
    advice = f"have `goldengit gate {name} --baseline` look for flakes, or " if can_ask_again else ""
    return Refused(
        f"{name} would not pass against {comparison.baseline.name}: {'; '.join(causes)}",
        Fix(f"{advice}say why the standard falls", f"goldengit runs keep {name} --baseline --why TEXT"),
    )

"""What keeps a comparison from passing although nothing blocks, and what to do about each."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from goldengit.evaluation.comparison.block_rules import blocking, final
from goldengit.evaluation.comparison.evidence import Evidence
from goldengit.evaluation.comparison.flips import flips
from goldengit.evaluation.comparison.large_drops import large_drops, rates
from goldengit.evaluation.comparison.pairing import Pair, scorable
from goldengit.evaluation.comparison.score_rules import gaps
from goldengit.model.errors import Fix
from goldengit.model.run import Run, Tally, Trial
from goldengit.model.score import SCORED, scorer_of
from goldengit.model.words import count, some
from goldengit.storage.runs.baselines import RUN_WHOLE

NEW_BASELINE = Fix(
    "make a new baseline on the release branch, or on one that changes only items", "goldengit run --baseline"
)
NAME_A_RUN = Fix("gate again, or make a run on the base and name it", "--base-run RUN")
_OF_MANY = ("drop", "max_drop", "slice", "max_lost", "min_pass_rate")
_APART = "merge changed items by themselves first, or have a second person accept the new test"
_ACCEPT = "goldengit accept {} --why TEXT --by NAME"


@dataclass(frozen=True)
class InconclusiveReason:
    cause: str
    fix: str


def inconclusive_reasons(baseline: Run, candidate: Run, evidence: Evidence) -> Iterator[InconclusiveReason]:
    """No message names a held-out item."""
    held_out = evidence.held_out
    noun = "held-out item" if held_out else "item"
    tally = Tally.of(scorable(candidate, held_out).values())
    needed = evidence.settings.gate.min_coverage
    if (baseline.name, baseline.created) == (candidate.name, candidate.created):
        yield InconclusiveReason(f"{candidate.name} is compared with itself", "make a new run, and name that")
    elif "edited" in candidate.pins:
        yield InconclusiveReason(f"{candidate.pins['edited']} while {candidate.name} ran", "make a new run")
    elif not candidate.finished:
        yield unfinished(candidate)
    elif candidate.left_out:
        yield InconclusiveReason(
            f"{candidate.name} leaves out {count(candidate.left_out, 'item')}", RUN_WHOLE
        )
    elif "resumed" in candidate.pins:  # What passed before the edits may be broken by them.
        yield InconclusiveReason(
            f"{candidate.name} was resumed {candidate.pins['resumed']}", "make a new run"
        )
    elif not tally.covers(needed):
        has = f"{candidate.name} has verdicts for {tally.covered:,} of {count(tally.items, noun)}"
        yield InconclusiveReason(f"{has}, and needs {needed * 100:g}%", _resume(candidate))
    elif ("assertions" in baseline.pins and "assertions" not in candidate.pins) or any(
        _has_other_grader(pair, candidate) for pair in evidence.pairs
    ):
        cause = "the graders differ: one run has verdicts from a test's assertions or another tool"
        yield InconclusiveReason(cause, "make both runs in the same way")
    elif not any(pair.kind in ("paired", "measured") or pair.accepted for pair in evidence.every_pair):
        is_branchs = any(pair.changed_on_branch for pair in evidence.pairs)
        fix = Fix(_APART, _ACCEPT.format("--all")) if is_branchs else _regrade(baseline)
        yield InconclusiveReason(f"no {noun} is the same, and scored, in both runs", fix)
    else:
        yield from _open_flips(evidence)
        yield from _open_drops(evidence)
        yield from _unseen(baseline, candidate, evidence)
        yield from _open_scores(baseline, candidate, evidence)
        yield from _open_grades(baseline, candidate, evidence)


def ask_for_grades(baseline: Run, candidate: Run, evidence: Evidence) -> Fix:
    flips = _items([pair.id for pair in evidence.ungraded], evidence, "that flipped")
    return Fix(
        f"Totals go by the machine's verdicts until people grade both outputs of {flips}. To do that",
        _grade_flips(baseline, candidate, evidence),
    )


def _grade_flips(baseline: Run, candidate: Run, evidence: Evidence) -> str:
    against = "RUN" if baseline.name == "base" else baseline.name
    return f"goldengit grade {candidate.name} --against {against} --flips" + (
        " --release" if evidence.held_out else ""
    )


def _open_grades(baseline: Run, candidate: Run, evidence: Evidence) -> Iterator[InconclusiveReason]:
    if evidence.ungraded and (
        final(trusting := replace(evidence, trusts_grades=True)) or large_drops(trusting)
    ):
        fix = Fix("grade the other flips too", _grade_flips(baseline, candidate, evidence))
        yield InconclusiveReason("people's grades so far show a drop that the machine's verdicts do not", fix)


def unfinished(run: Run) -> InconclusiveReason:
    cause = f"{run.name} stopped early: {run.stopped}" if run.stopped else f"{run.name} is unfinished"
    return InconclusiveReason(cause, _resume(run))


def _has_other_grader(pair: Pair, candidate: Run) -> bool:
    if pair.kind != "paired":
        return False
    old, new = ([t for t in side if t.verdict != "error" and not t.people] for side in (pair.old, pair.new))
    if old and new and _is_checked(old) != _is_checked(new):
        return True
    asserted = (t for t in old if t.verdict == "fail" and all(each.verdict != "fail" for each in t.checks))
    return "target" in candidate.pins and any(asserted)


def _is_checked(trials: Sequence[Trial]) -> bool:
    return any(score.verdict for trial in trials for score in trial.checks)


def _open_scores(baseline: Run, candidate: Run, evidence: Evidence) -> Iterator[InconclusiveReason]:
    for gap in gaps(evidence):
        # A held-out item's score may be named after its text.
        name = (
            scorer_of(gap.name) if evidence.held_out and gap.name not in evidence.settings.gated else gap.name
        )
        ids, score = [pair.id for pair in gap.pairs], f"the gated score {name}"
        accept = _accept("have a second person accept that", ids, evidence)
        cause, fix = {
            "absent": (
                f"no item of {candidate.name} has {score}",
                "check its name and its `where` in dataset.yaml",
            ),
            "gone": (
                f"{score} is missing for {_items(ids, evidence)}",
                Fix("see why, and resume or record the run again", f"goldengit runs show {candidate.name}"),
            ),
            "unpaired": (
                f"the baseline lacks {score}, as it is now, for {_items(ids, evidence)}",
                _regrade(baseline),
            ),
            "unseen": (
                f"{_items(ids, evidence, 'changed or left')}; if they regressed, {name} would block",
                accept,
            ),
            "large": (
                f"{name} is far worse, though no test can show it yet: {_items(ids, evidence)}",
                accept,
            ),
        }[gap.kind]
        yield InconclusiveReason(cause, fix)


def _open_flips(evidence: Evidence) -> Iterator[InconclusiveReason]:
    found = [(pair.id, evidence.reruns.flips.get(flip)) for _, pair, flip in flips(evidence)]
    if ids := {id: None for id, outcome in found if outcome == "broke_earlier"}:
        cause = f"{_items(ids, evidence)} broke before this branch: the earlier code fails now too"
        yield InconclusiveReason(
            cause, _accept("mend that, or have a second person accept it", ids, evidence)
        )
    if ids := {id: None for id, outcome in found if outcome == "undecided"}:
        cause = f"{_items(ids, evidence)} flipped, and the reruns cannot tell a break from a flake"
        advice = "let the gate ask both sides five times or more, or have a second person accept it"
        yield InconclusiveReason(cause, _accept(advice, ids, evidence))


def _open_drops(evidence: Evidence) -> Iterator[InconclusiveReason]:
    for scope, pairs in large_drops(evidence).items():
        if (outcome := evidence.reruns.drops.get(scope)) == "flaky":
            continue
        old, new = (100 * sum(side) / len(pairs) for side in zip(*map(rates, pairs), strict=True))
        where = "the items" if scope.slice is None else f"the slice {scope.slice}"
        if scope.held_out:
            where = "the held-out items" if scope.slice is None else "a held-out slice"
        fell = f"{where} fell from {old:.1f}% to {new:.1f}%"
        lost = [pair.id for pair in pairs if pair.change < 0]
        if outcome == "broke_earlier":
            cause = f"{fell}, and broke before this branch: the earlier code fails now too"
            yield InconclusiveReason(
                cause, _accept("mend that, or have a second person accept it", lost, evidence)
            )
        else:
            advice = "use `goldengit gate` where it can call both systems, or have a second person accept it"
            yield InconclusiveReason(f"{fell}, and could not be run again", _accept(advice, lost, evidence))


def _unseen(baseline: Run, candidate: Run, evidence: Evidence) -> Iterator[InconclusiveReason]:
    groups: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    if_lost = blocking(replace(evidence, worst=True, scores=set()))
    for reason, pairs in if_lost.items():
        for pair in pairs:
            if pair.possibly_lost or reason not in _OF_MANY:
                groups[_not_compared(pair, baseline, candidate)][pair.id] = None
    for (what, fix), ids in groups.items():
        cause = f"{_items(ids, evidence, what)}; if they regressed, {some(if_lost)} would block"
        yield InconclusiveReason(cause, fix or _accept("have a second person accept that", ids, evidence))


def _items(ids: Collection[str], evidence: Evidence, what: str = "") -> str:
    if evidence.held_out:
        return f"{count(len(ids), 'held-out item')} {what}".strip()
    return f"{count(len(ids), 'item')} {what}".strip() + f" ({some(ids, 5)})"


def accept_command(ids: Collection[str], held_out: bool) -> str:
    typed = "ID..." if held_out or len(ids) > 8 else " ".join(ids)
    return _ACCEPT.format(typed)


def _accept(advice: str, ids: Collection[str], evidence: Evidence) -> Fix:
    return Fix(advice, accept_command(ids, evidence.held_out))


def _not_compared(pair: Pair, baseline: Run, candidate: Run) -> tuple[str, str]:
    """Why an item could not be compared, and what to do about it, unless that is to accept it."""
    if pair.changed_on_branch:
        return "that this branch retired, redefined or grades differently", ""
    if pair.kind == "missing":
        return (
            "neither in the candidate nor retired",
            Fix("retire them, or approve them", "goldengit review"),
        )
    if any(trial.verdict not in SCORED for trial in pair.new):
        return "unverified in the candidate", _resume(candidate)
    if pair.kind == "redefined" or not pair.same_grading:
        what = "redefined" if pair.kind == "redefined" else "graded by another judge or scorer"
        return f"{what} and not passing", _regrade(baseline)
    if pair.kind == "paired":
        return (
            "failing, with a check that could not be made",
            Fix("see why", f"goldengit runs show {candidate.name}"),
        )
    return "not passing, with no earlier verdict", NEW_BASELINE


def _resume(run: Run) -> str:
    return Fix("record the run again in full, or resume it", f"goldengit run --resume {run.name}")


def _regrade(baseline: Run) -> str:
    advice = "make a new baseline or, if only the criteria or the grading changed, regrade the old one"
    return Fix(advice, f"goldengit regrade {baseline.name} --baseline")

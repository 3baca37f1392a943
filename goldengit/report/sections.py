"""The tables under a comparison's verdict: its items, scores and slices."""

from collections.abc import Sequence
from dataclasses import dataclass

from goldengit.evaluation.comparison.pairing import Pair, having
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.score_rules import LEAST_MARGIN_SECONDS
from goldengit.evaluation.comparison.scores import Move, ScoreDifference
from goldengit.evaluation.runs.summary import why
from goldengit.model.score import SPENDING
from goldengit.model.words import count, shorten, some
from goldengit.report.figures import moved, p_text
from goldengit.report.scores import Row, bounds, number
from goldengit.report.terminal import run as runs
from goldengit.scorers.registry import forbidden_calls

_ITEM_COLUMNS = ("Item", "Risk", "Slice", "Passes", "Why")


@dataclass(frozen=True)
class Section:
    title: str
    columns: Row
    rows: Sequence[Row]


def item_lists(comparison: Comparison) -> dict[str, list[Pair]]:
    """The items that a report lists, under each title that has any. High risk comes first."""
    lost = comparison.lost
    blocking = (pairs for reason, pairs in comparison.blocks.items() if reason != "score")
    blamed = {pair.id: pair for pairs in blocking for pair in pairs}
    shown = {pair.id for pairs in (lost, comparison.flaky, comparison.unknown) for pair in pairs}
    flaky = {pair.id for pair in comparison.flaky}
    lists = {
        "Broke": [pair for pair in lost if pair.id not in flaky],
        "Also blocking": [pair for pair in blamed.values() if pair.change >= 0],
        "Flaky: no worse when run again": comparison.flaky,
        "High risk, and still failing": [
            pair for pair in comparison.failing_high_risk if pair.id not in shown and pair.id not in blamed
        ],
        "Fixed": comparison.gained,
        "Could not be compared": [pair for pair in comparison.unknown if pair.id not in blamed],
    }
    return {title: sorted(pairs, key=lambda p: not p.high_risk) for title, pairs in lists.items() if pairs}


def sections(comparison: Comparison) -> list[Section]:
    """The lists that have rows."""
    lists = item_lists(comparison).items()
    found = [Section(title, _ITEM_COLUMNS, list(map(item_row, pairs))) for title, pairs in lists]
    found += score_sections(comparison)
    found += dataset_sections(comparison)
    groups = {
        "Slice": comparison.slices,
        "Scenario": comparison.scenarios,
        "Failure type": comparison.failure_types,
    }
    for label, shifts in groups.items():
        dropped = comparison.dropped if label == "Slice" else ()
        changes = [
            (name, count(shift.paired, "item"), moved(shift), "dropped" if name in dropped else "")
            for name, shift in sorted(shifts.items(), key=lambda each: each[1].difference)
            if shift.lost or shift.gained
        ]
        found.append(Section(f"{label}s that moved", (label, "Paired", "Pass rate", "Test"), changes))
    return [section for section in found if section.rows]


def dataset_sections(comparison: Comparison) -> list[Section]:
    overruled = runs.overruled_rows(comparison.overruled)
    accepted = [(some(each.items, 20) or "held-out items", each.by, each.why) for each in comparison.accepted]
    changed = ((kind, comparison.of_kind(kind)) for kind in ("added", "retired", "redefined"))
    rows = [(kind, some((pair.id for pair in pairs), 8)) for kind, pairs in changed if pairs]
    return [
        Section("Overruled by people", ("Item", "Run", "Verdict", "By", "Note"), overruled),
        Section("Accepted", ("Items", "By", "Why"), accepted),
        Section("Changed in the dataset", ("Change", "Items"), rows),
    ]


def shown_scores(comparison: Comparison) -> list[ScoreDifference]:
    """The gated ones come first."""
    return sorted(filter(is_shown, comparison.scores.values()), key=lambda score: not score.gated)


def notable_scores(comparison: Comparison) -> list[ScoreDifference]:
    """Those whose items and slices are listed: first what blocks, then what is gated or moved far."""
    blocked = {breach.name for breach in comparison.breaches}
    found = (each for each in shown_scores(comparison) if each.name in blocked or _is_worth_a_look(each))
    return sorted(found, key=lambda each: each.name not in blocked)


def score_sections(comparison: Comparison) -> list[Section]:
    rows, closer = list(map(_score_row, shown_scores(comparison))), notable_scores(comparison)
    items = [(each.name, id, _from_to(old, new)) for each in closer for id, old, new in _most(each)]
    slices = [
        (each.name, name, _from_to(old, new))
        for each in closer
        for name, old, new in each.slices.values()
        if old != new
    ]
    return [
        Section("Scores", ("Score", "Paired", "Mean", "Difference", "Test", "Gate"), rows),
        Section("Moved most", ("Score", "Item", "Value"), items),
        Section("Scores by slice", ("Score", "Slice", "Mean"), slices),
    ]


def _score_row(score: ScoreDifference) -> Row:
    means = _from_to(score.baseline, score.candidate)
    test = (
        f"{number(score.difference, signed=True)} {bounds(score.interval, signed=True)}",
        p_text(score.p_value),
    )
    if score.name == "seconds" and abs(score.difference) < LEAST_MARGIN_SECONDS:
        means, test = f"{score.baseline:.2f} s -> {score.candidate:.2f} s", ("", "")
    return (
        score.name,
        count(score.paired, "item"),
        means,
        *(test if score.moved else ("", "")),
        "gated" if score.gated else "",
    )


def _is_worth_a_look(score: ScoreDifference) -> bool:
    return score.name not in SPENDING and (score.gated or score.is_large)


def is_shown(score: ScoreDifference) -> bool:
    """Time always differs a little, and a field that is as accurate as before is no news."""
    if score.name == "seconds" or score.name.startswith("expected."):
        return score.gated or score.is_large or (score.name != "seconds" and bool(score.difference))
    return True


def _most(score: ScoreDifference) -> Sequence[Move]:
    return score.moved[:5] if score.is_worse else score.moved[::-1][:5]


def _from_to(old: float, new: float) -> str:
    return f"{number(old)} -> {number(new)}"


def explain(pair: Pair) -> str:
    """Why the candidate did not pass an item."""
    trials = pair.after.trials if pair.after else ()
    reason = next((each.reason for trial in trials for each in forbidden_calls(trial.checks)), "") or why(
        trials
    )
    if pair.kind == "paired":
        return reason
    return f"{pair.kind}: {reason}" if reason else pair.kind


def item_row(pair: Pair) -> Row:
    old, new = (f"{having(side, 'pass')} of {len(side)}" for side in (pair.old, pair.new))
    passes = ""
    if pair.kind == "paired" and len(pair.old) + len(pair.new) > 2:
        passes = f"{old if len(pair.old) != len(pair.new) else having(pair.old, 'pass')} -> {new}"
    reason = explain(pair)
    risk = "high" if pair.high_risk else pair.item.risk
    return pair.id, risk, pair.item.slice, passes, "" if reason == "fail" else shorten(reason, 120)

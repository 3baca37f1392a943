"""A comparison in words, and for the terminal. The verdict comes first, and flips before totals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil

from goldengit.evaluation.comparison.pairing import Pair, having
from goldengit.evaluation.comparison.result import Comparison, PairedDifference
from goldengit.evaluation.comparison.score_rules import LEAST_MARGIN_SECONDS, Breach
from goldengit.evaluation.comparison.scores import Move, ScoreDifference
from goldengit.evaluation.runs.stopping import ALL_ALIKE
from goldengit.evaluation.runs.summary import why
from goldengit.model.score import SPENDING
from goldengit.model.words import count, shorten, some
from goldengit.report.scores import Row, bounds, number
from goldengit.report.terminal import run as runs
from goldengit.report.terminal.table import table
from goldengit.scorers.registry import forbidden_calls

_ITEM_COLUMNS = ("Item", "Risk", "Slice", "Passes", "Why")
_BLOCKS = {
    "drop": "more items broke than chance explains",
    "max_drop": "the pass rate fell by too much, and did so again when run again: {ids}",
    "slice": "too many items broke in {slices}",
    "high_risk": "high-risk items broke: {ids}",
    "errors": "{items} newly ended in an error: {ids}",
    "forbidden_call": "a forbidden tool was called on {ids}",
    "schema": "the output or a tool call is no longer valid for its schema on {ids}",
    "behaviour": "a refusal, clarification, confirmation or escalation check stopped passing on {ids}",
    "max_lost": "{items} broke, which is more than `gate.max_lost`",
    "min_pass_rate": "the pass rate is under `gate.min_pass_rate`",
}
_ROLES = {"baseline": "the baseline", "drift": "the measure of drift", "base": "the base"}


@dataclass(frozen=True)
class Section:
    title: str
    columns: Row
    rows: Sequence[Row]


def page(comparison: Comparison) -> Iterator[str]:
    yield f"{comparison.verdict.upper()}  {headline(comparison)}"
    if _is_down(comparison):
        yield f"  Mend its cause, and resume: `goldengit gate --resume {comparison.candidate.name}`"
    if causes := blocks(comparison):
        yield ""
        yield from table(causes, indent=2)
    for doubt in comparison.doubts:
        yield f"\n  {doubt.cause}\n    {doubt.fix}"
    yield ""
    yield from table(facts(comparison), indent=2)
    if lines := split(comparison):
        yield ""
        yield from (f"  {line}" for line in lines)
    for section in sections(comparison):
        yield from runs.section(section.title, section.rows)
    if comparison.notices:
        yield ""
        yield from (f"  {notice}" for notice in comparison.notices)


def headline(comparison: Comparison) -> str:
    """The flips, and each score that blocks or moved far. Where there are only scores, the first of them."""
    if _is_down(comparison):
        return f"the run stopped early: {ALL_ALIKE}"
    if comparison.reasons and not comparison.blocks:
        return _flips(comparison)
    blocked = {breach.name: breach_text(breach) for breach in comparison.breaches}
    news = {name: change_text(score) for name, score in comparison.scores.items() if score.is_large}
    if not comparison.shift.paired and comparison.of_kind("measured"):
        first = sorted(comparison.scores.values(), key=lambda score: not score.gated)[:1]
        news = {score.name: change_text(score) for score in first if not blocked} | news
        return some(list((blocked | news | blocked).values()) or ["no score could be compared"], 3)
    said = list((blocked | news | blocked).values())
    parts = [_flips(comparison), *([some(said, 3)] if said else [])]
    return "; ".join(reversed(parts) if blocked else parts)


def _is_down(comparison: Comparison) -> bool:
    """The flips of such a run say less than its one error does."""
    return comparison.verdict == "blocked" and comparison.candidate.stopped == ALL_ALIKE


def change_text(score: ScoreDifference) -> str:
    old, new = score.baseline, score.candidate
    if number(old) == number(new):
        return f"{score.name} stayed at {number(new)}"
    times = f" ({new / old:.1f} times)" if score.name in SPENDING and 0 < 2 * old <= new else ""
    return f"{score.name} {'rose' if new > old else 'fell'} from {number(old)} to {number(new)}{times}"


def breach_text(breach: Breach) -> str:
    name, held_to, found = breach.name, number(breach.held_to), number(breach.found)
    if breach.rule == "tolerance":
        return f"{name} {'rose' if breach.found > breach.held_to else 'fell'} from {held_to} to {found}"
    what = f"{name} at the 95th percentile" if breach.rule == "p95" else name
    return f"{what} is {found}, {'over' if breach.found > breach.held_to else 'under'} the limit of {held_to}"


def _flips(comparison: Comparison) -> str:
    shift = comparison.shift
    if comparison.blocks and comparison.references[1:] and (other := comparison.references[-1]).lost:
        return f"{count(len(other.lost), 'item')} broke against {_ROLES[other.role]}"
    if comparison.held_out and comparison.held_out.reasons and not comparison.blocks:
        lost = comparison.held_out.shift.lost
        return f"{count(lost, 'held-out item')} broke" if lost else "the held-out items got worse"
    if not shift.paired:
        return "no item could be compared"
    if comparison.ungraded and not shift.lost and comparison.lost:
        return f"{count(len(comparison.lost), 'item')} broke by people's grades"
    if not (shift.lost or shift.gained):
        return f"no flip on the {count(shift.paired, 'item')} that could be compared"
    fixed = f"{shift.gained:,} {'was' if shift.gained == 1 else 'were'} fixed"
    text = f"{count(shift.lost, 'item')} broke and {fixed} ({p_text(shift.p_value)})"
    if comparison.ungraded:
        return f"{text}, by the machine's verdicts"
    if high := sum(pair.high_risk for pair in comparison.lost):
        text += f"; {high:,} of the {shift.lost:,} {'is' if high == 1 else 'are'} high risk"
    return text


def blocks(comparison: Comparison) -> list[Row]:
    """Each reason with its explanation."""
    rows: list[Row] = []
    for reason, pairs in comparison.blocks.items():
        if reason == "score":
            beyond = ", which is more than chance and its tolerance explain"
            rows += [
                (reason, breach_text(each) + (beyond if each.rule == "tolerance" else ""))
                for each in comparison.breaches
            ]
            continue
        ids, items = some((pair.id for pair in pairs), 5), count(len(pairs), "item")
        rows.append(
            (reason, _BLOCKS[reason].format(ids=ids, items=items, slices=some(comparison.dropped, 5)))
        )
    if comparison.held_out:
        rows += [(reason, "among the held-out items") for reason in comparison.held_out.reasons]
    return rows


def facts(comparison: Comparison) -> list[Row]:
    """The two runs side by side, under a row of headings."""
    old, new = comparison.baseline, comparison.candidate
    return [
        ("", "baseline", "candidate"),
        ("run", old.name, new.name),
        ("dataset", runs.version(old), runs.version(new)),
        *([("commit", runs.commit(old), runs.commit(new))] if old.commit != new.commit else []),
        *((key, *(shorten(pin or "-", 40) for pin in pins)) for key, pins in comparison.pins.items()),
        *([("pass rate", *map(runs.rate, comparison.rates))] if has_rate(comparison) else []),
        *(
            [("macro F1", *(f"{each.macro.f1:.3f}" for each in labels))]
            if (labels := comparison.labels)
            else []
        ),
    ]


def split(comparison: Comparison) -> list[str]:
    """The system's part of the change, the dataset's part, and what the test could have seen."""
    shift, lines = comparison.shift, []
    if shift.paired:
        lines.append(f"On the {count(shift.paired, 'unchanged item')}: {moved(shift)}")
    kinds = Counter(pair.kind for pair in comparison.pairs if pair.kind not in ("paired", "measured"))
    if kinds:
        own = kinds.keys() <= {"added", "retired", "redefined"}
        listed = ", ".join(f"{many:,} {kind}" for kind, many in sorted(kinds.items()))
        part = comparison.dataset_part
        title = "The dataset's own changes" if own else "The other items"
        lines.append(f"{title}: " + (listed if part is None else f"{points(part)} points ({listed})"))
    if held_out := comparison.held_out:
        hidden = held_out.shift
        flips = f"{hidden.lost:,} broke, {hidden.gained:,} fixed ({p_text(hidden.p_value)})"
        if hidden.paired or not held_out.scores:
            lines.append(f"On {count(hidden.paired, 'held-out item')}: {moved(hidden)}; {flips}")
        for score in filter(_is_shown, held_out.scores.values()):
            lines.append(
                f"On {count(score.paired, 'held-out item')}: {change_text(score)} ({p_text(score.p_value)})"
            )
    if (estimate := comparison.corrected) and estimate.interval.low < estimate.interval.high:
        found = f"{points(estimate.value)} points [{', '.join(map(points, estimate.interval))}]"
        lines.append(f"By people's grades of a random {count(estimate.graded, 'pair')}: {found}")
    if comparison.judge:
        lines.append(f"Some verdicts rest on a judge: {comparison.judge}")
    for each in comparison.references:
        lines.append(f"Held against {_ROLES[each.role]} ({each.text}): {each.verdict}")
    if comparison.extra_calls:
        lines.append(f"Asking again took {count(comparison.extra_calls, 'extra trial')}")
    if comparison.verdict == "pass" and shift.paired:
        drop = comparison.smallest_drop
        lines.append(
            f"These items catch a drop of {ceil(drop * 1000) / 10} points four times in five"
            if drop
            else "These items are too few to be sure of catching a drop of any size"
        )
    return lines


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
    return sorted(filter(_is_shown, comparison.scores.values()), key=lambda score: not score.gated)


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


def _is_shown(score: ScoreDifference) -> bool:
    """Time always differs a little, and a field that is as accurate as before is no news."""
    if score.name == "seconds" or score.name.startswith("expected."):
        return score.gated or score.is_large or (score.name != "seconds" and bool(score.difference))
    return True


def _most(score: ScoreDifference) -> Sequence[Move]:
    return score.moved[:5] if score.is_worse else score.moved[::-1][:5]


def _from_to(old: float, new: float) -> str:
    return f"{number(old)} -> {number(new)}"


def has_rate(comparison: Comparison) -> bool:
    return any(tally.scored for tally in comparison.rates) or not comparison.scores


def explain(pair: Pair) -> str:
    """Why the candidate did not pass an item."""
    trials = pair.after.trials if pair.after else ()
    reason = next((each.reason for trial in trials for each in forbidden_calls(trial.checks)), "") or why(
        trials
    )
    if pair.kind == "paired":
        return reason
    return f"{pair.kind}: {reason}" if reason else pair.kind


def moved(shift: PairedDifference) -> str:
    """`90.0% -> 85.5%, -4.5 points [-8.4, -0.5]`."""
    rates = f"{runs.percent(shift.before.rate)} -> {runs.percent(shift.after.rate)}"
    return f"{rates}, {points(shift.difference)} points [{', '.join(map(points, shift.interval))}]"


def points(share: float) -> str:
    return f"{round(share * 100, 1) or 0:+.1f}"


def p_text(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:.3g}" if p < 0.01 or p == 1 else f"p = {p:.3f}"


def item_row(pair: Pair) -> Row:
    old, new = (f"{having(side, 'pass')} of {len(side)}" for side in (pair.old, pair.new))
    passes = ""
    if pair.kind == "paired" and len(pair.old) + len(pair.new) > 2:
        passes = f"{old if len(pair.old) != len(pair.new) else having(pair.old, 'pass')} -> {new}"
    reason = explain(pair)
    risk = "high" if pair.high_risk else pair.item.risk
    return pair.id, risk, pair.item.slice, passes, "" if reason == "fail" else shorten(reason, 120)

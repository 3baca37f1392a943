"""A comparison in words, and for the terminal. The verdict comes first, and flips before totals."""

from collections import Counter
from collections.abc import Iterator
from math import ceil

from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.score_rules import Breach
from goldengit.evaluation.comparison.scores import ScoreDifference
from goldengit.evaluation.runs.stopping import ALL_ALIKE
from goldengit.model.score import SPENDING
from goldengit.model.words import count, shorten, some
from goldengit.report.figures import moved, p_text, points
from goldengit.report.scores import Row, number
from goldengit.report.sections import is_shown, sections
from goldengit.report.terminal import run as runs
from goldengit.report.terminal.table import table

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
        for score in filter(is_shown, held_out.scores.values()):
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


def has_rate(comparison: Comparison) -> bool:
    return any(tally.scored for tally in comparison.rates) or not comparison.scores

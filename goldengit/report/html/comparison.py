"""A comparison as a page: the verdict, whose change it was, the scores, and each flip with both outputs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import inf

from goldengit.evaluation.comparison.inconclusive import InconclusiveReason
from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.scores import Move
from goldengit.evaluation.comparison.stored import Details
from goldengit.evaluation.gate.gated import Gated
from goldengit.model.errors import Inconclusive
from goldengit.model.run import Result, Trial
from goldengit.model.score import SPENDING
from goldengit.report.every_dataset import headline, rows
from goldengit.report.html import excerpts
from goldengit.report.html.excerpts import Excerpt, Output
from goldengit.report.html.render import render
from goldengit.report.masking import Mask, for_sharing
from goldengit.report.scores import number
from goldengit.report.sections import item_lists, item_row, notable_scores, shown_scores
from goldengit.scorers.registry import forbidden_calls

MOST_SCORES = 8
ALL_FLIPS_ROOM = 30_000_000
"""The characters that the items and outputs of a page share."""


@dataclass(frozen=True)
class Side:
    """What one run made of an item, by the trial that shows it best."""

    output: Output | None
    """None if the run does not have the item."""
    trial: str
    """Such as `trial 2 of 3`; empty if there was one."""
    item: Sequence[Excerpt]
    """Only where the two runs scored different versions of the item."""


@dataclass(frozen=True)
class Flip:
    """What the macro `flip` draws."""

    id: str
    risk: str
    slice: str
    question: str
    why: str
    redefined: bool
    item: Sequence[Excerpt] = ()
    """Empty if it was redefined, or cannot be found as it was scored."""
    sides: Sequence[Side] = ()
    """Empty if the item has since been held out."""


def page(comparison: Comparison, details: Details) -> str:
    mask = for_sharing()
    return render("comparison.html", mask, **_contents(comparison, details, mask, ALL_FLIPS_ROOM))


def page_of_all(gated: Gated, details: Mapping[str, Details]) -> str:
    """`details` are by dataset."""
    mask, room = for_sharing(), ALL_FLIPS_ROOM // len(gated.datasets)
    datasets = {
        name: {"doubt": InconclusiveReason(found.message, found.fix)}
        if isinstance(found, Inconclusive)
        else _contents(found, details[name], mask, room)
        for name, found in gated.datasets.items()
    }
    summary = {"worst": gated.verdict, "headline": headline(gated), "rows": rows(gated)}
    return render("every_dataset.html", mask, datasets=datasets, **summary)


def _contents(comparison: Comparison, details: Details, mask: Mask, all_room: int) -> dict[str, object]:
    found = lists(comparison)
    room = min(excerpts.ROOM, all_room // (3 * sum(map(len, found.values())) or 1))
    scores = {_moved_most(score.name): score for score in comparison.scores.values()}

    def flips(title: str) -> Iterator[Flip]:
        score = scores.get(title)
        moves = {each.id: each._replace(id=score.name) for each in score.moved} if score else {}
        return (flip(pair, details, mask, room, moves.get(pair.id)) for pair in found[title])

    return {
        "comparison": comparison,
        "lists": {title: list(flips(title)) for title in found},
        "withheld": details.withheld,
        "without_outputs": details.without_outputs(comparison),
    }


def undecided(error: Inconclusive) -> str:
    return render("undecided.html", for_sharing(), doubt=InconclusiveReason(error.message, error.fix))


def lists(comparison: Comparison) -> Mapping[str, Sequence[Pair]]:
    """By title: the other reports' lists, what moved most in each score, and the other redefined items."""
    found, by_id = item_lists(comparison), {pair.id: pair for pair in comparison.pairs}
    listed = {pair.id for pairs in found.values() for pair in pairs}
    for score in (notable_scores(comparison) or shown_scores(comparison)[:1])[:MOST_SCORES]:
        if score.name not in SPENDING or score.gated or score.is_large:
            moves = score.moved if score.is_worse else reversed(score.moved)
            found[_moved_most(score.name)] = [by_id[each.id] for each in moves]
    found["Redefined"] = [pair for pair in comparison.of_kind("redefined") if pair.id not in listed]
    return {title: pairs for title, pairs in found.items() if pairs}


def listed_pairs(comparison: Comparison) -> list[Pair]:
    return [pair for pairs in lists(comparison).values() for pair in pairs]


def _moved_most(score: str) -> str:
    return f"Moved most in {score}"


def flip(
    pair: Pair, details: Details, mask: Mask = str, room: int = excerpts.ROOM, move: Move | None = None
) -> Flip:
    """Any pair, whether or not its verdict changed. `move` has the name and values of a score to go by."""
    id, risk, slice, passes, why = item_row(pair)
    passes = passes and passes.replace("->", "→") + " passed"
    if id in details.withheld:
        return Flip(id, risk, slice, "", passes, redefined=False)
    if move:
        passes, why = f"{move.id} {number(move.baseline)} → {number(move.candidate)}", ""
    elif pair.kind == "measured" and pair.item.is_sound:
        why = excerpts.numbers(pair.new)
    fixed = pair.change > 0 and not any(map(_forbidden, pair.item.trials))
    results = _with_outputs(pair, details), pair.after
    trials = _telling(results[0], passing=not fixed), _telling(results[1], passing=fixed)
    if move:
        trials = _nearest(results[0], move.id, move.baseline), _nearest(results[1], move.id, move.candidate)
    old, new = (details.items.get((id, result.fingerprint)) if result else None for result in results)
    redefined = pair.kind == "redefined"
    item = new if redefined else details.items.get((id, pair.item.fingerprint))
    versions = excerpts.of_two_items(old, new, mask, room // 2) if redefined else ((), ())
    outputs = excerpts.of_two_trials(*trials, mask, room)
    return Flip(
        id,
        risk,
        slice,
        excerpts.question(item, mask) if item else "",
        "; ".join(filter(None, (passes, why))),
        redefined,
        excerpts.of_item(item, mask, room) if item and not redefined else (),
        [
            Side(output, _position(result, trial), version)
            for output, result, trial, version in zip(outputs, results, trials, versions, strict=True)
        ],
    )


def _with_outputs(pair: Pair, details: Details) -> Result | None:
    """The baseline's result, unless the pair's is the base's, or that of the measure of drift."""
    stored = details.baseline.results.get(pair.id)
    if not (stored and pair.before and stored.fingerprint == pair.before.fingerprint):
        return pair.before
    same = [each.verdict for each in stored.trials] == [each.verdict for each in pair.old]
    return stored if same else pair.before


def _telling(result: Result | None, passing: bool) -> Trial | None:
    trials = result.trials if result else ()
    return max(trials, key=lambda each: ((each.verdict == "pass") == passing, _forbidden(each)), default=None)


def _nearest(result: Result | None, score: str, mean: float) -> Trial | None:
    trials = result.trials if result else ()
    return min(trials, key=lambda each: abs(each.scores.get(score, inf) - mean), default=None)


def _position(result: Result | None, trial: Trial | None) -> str:
    trials = result.trials if result else ()
    return f"trial {trials.index(trial) + 1} of {len(trials)}" if len(trials) > 1 else ""


def _forbidden(trial: Trial) -> bool:
    return bool(forbidden_calls(trial.checks))

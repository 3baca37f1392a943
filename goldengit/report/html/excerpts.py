"""Items and outputs as labelled texts of bounded length: what the macros `card` and `output` draw.

Each text is masked before it is cut or split into words, since half an address is no longer recognised.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any, NamedTuple

from goldengit.evaluation.comparison.scores import NOTICEABLE_SECONDS
from goldengit.model.grouping import grouped
from goldengit.model.items.fields import EXPECTATIONS, INPUTS, steps
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.run import Graded, Trial
from goldengit.model.score import SPENDING, Score, Verdict, worst
from goldengit.model.words import count, shorten, some
from goldengit.report.html import differences, labels
from goldengit.report.html.differences import Part
from goldengit.report.html.render import Shown, legible
from goldengit.report.masking import Mask
from goldengit.report.scores import number

ROOM = 6_000
"""The characters of one item, or of one trial's replies."""
MOST_EXCERPTS = 60

_ABOUT = ("source", "scenario", "tags", "author", "reviewer", "reviewed", "added_in", "retired_in")
_NOT_SHOWN = ("bare", "data", "model", "usage", "cost", "scores")
"""Of a reply: what is not part of the answer, or is shown as a score."""


class Excerpt(NamedTuple):
    turn: int
    """From 1 in a conversation, and otherwise 0."""
    name: str
    """The field of the item or the reply."""
    parts: Sequence[Part]
    is_code: bool = False


@dataclass(frozen=True)
class Output:
    """One trial of an item."""

    verdict: Verdict
    excerpts: Sequence[Excerpt]
    """Each turn's output, and what else the system did. What it did not do takes no room."""
    scores: Sequence[Score]
    """All but the rules that simply passed."""
    reason: str
    """Why it did not pass, where no score says so."""
    numbers: Mapping[str, float]
    """Those that no scorer gave: what the system reported, each field's accuracy, and what it spent."""
    people: Graded | None


class _Text(NamedTuple):
    text: str
    is_code: bool


_Texts = Mapping[tuple[int, str], _Text]
"""By turn and field."""


def of_item(item: Item, mask: Mask = str, room: int = ROOM) -> list[Excerpt]:
    """The inputs and the expectations, turn by turn."""
    return _alone(_texts(_item_fields(item), mask), room)


def of_two_items(
    old: Item | None, new: Item | None, mask: Mask = str, room: int = ROOM
) -> tuple[list[Excerpt], list[Excerpt]]:
    """Two versions of an item, with the words that differ marked."""
    first, second = (_texts(_item_fields(item) if item else (), mask) for item in (old, new))
    return _together(first, second, room)


def of_trial(trial: Trial, mask: Mask = str, room: int = ROOM) -> Output:
    return _output(trial, _alone(_texts(_reply_fields(trial), mask), room))


def of_replies(replies: Sequence[Reply], mask: Mask = str, room: int = ROOM) -> Sequence[Excerpt]:
    """What the system did, for someone who must not see a verdict."""
    return of_trial(Trial("unverified", replies=replies), mask, room).excerpts


def of_two_trials(
    old: Trial | None, new: Trial | None, mask: Mask = str, room: int = ROOM
) -> tuple[Output | None, Output | None]:
    """Two trials of an item, with the words that differ marked."""
    first, second = (_texts(_reply_fields(trial) if trial else (), mask) for trial in (old, new))
    was, now = _together(first, second, room)
    return _output(old, was) if old else None, _output(new, now) if new else None


def question(item: Item, mask: Mask = str) -> str:
    """The start of what an item asks first, on one line."""
    first = labels.plain("input", item.inputs[0]) if item.inputs else ""
    return Shown(shorten(legible(mask(first)), 200))


def about(item: Item, mask: Mask = str) -> str:
    """Where an item came from and who vouches for it, on one line."""
    values = ((name, item.fields[name]) for name in _ABOUT if item.fields.get(name))
    facts = (f"{labels.label(name)}: {', '.join(v) if isinstance(v, list) else v}" for name, v in values)
    return Shown(shorten(legible(mask(" · ".join(facts))), 1_000))


def outcome(trials: Iterable[Trial]) -> str:
    """One word for an item's trials: a verdict, or `flaky`. Empty if there are none."""
    verdicts = {trial.verdict for trial in trials}
    if "pass" in verdicts and verdicts & {"fail", "error"}:
        return "flaky"
    return worst(verdicts) if verdicts else ""


def numbers(trials: Sequence[Trial]) -> str:
    """An item's scores on one line, each as the mean of the trials that have it."""
    values = grouped((each for trial in trials for each in trial.scores.items()), lambda each: each[0])
    means = {name: fmean(value for _, value in rows) for name, rows in values.items() if name not in SPENDING}
    return some((f"{name} {number(mean)}" for name, mean in means.items()), 6) if means else ""


def _output(trial: Trial, excerpts: Sequence[Excerpt]) -> Output:
    crashed = trial.verdict == "error"
    scores = [
        score
        for score in trial.checks
        if (score.verdict != "pass" or score.value is not None or score.by != "rule")
        and not (crashed and score.verdict == "unverified")
    ]
    explained = trial.is_overruled and trial.verdict == "fail"
    explained |= not crashed and any(score.verdict in ("fail", "unverified") for score in scores)
    other = {**trial.values, **{name: trial.scores[name] for name in SPENDING if name in trial.scores}}
    if other.get("seconds", 1) < NOTICEABLE_SECONDS:
        del other["seconds"]
    return Output(trial.verdict, excerpts, scores, "" if explained else trial.reason, other, trial.people)


def _item_fields(item: Item) -> Iterator[tuple[int, str, Any]]:
    for turn, step in enumerate(steps(item.fields)):
        for part in (INPUTS, EXPECTATIONS):
            for name, value in step.items():
                if name in part and name != "turns" and value != []:
                    yield turn, name, value


def _reply_fields(trial: Trial) -> Iterator[tuple[int, str, Any]]:
    replies = trial.replies
    for turn, reply in enumerate(replies, 1 if len(replies) > 1 else 0):
        for name, value in reply.items():
            is_retrieval = not reply["output"] and "sources" in reply and trial.verdict == "measured"
            if name == ("sources" if is_retrieval else "output") or (value and name not in _NOT_SHOWN):
                yield turn, name, value


def _texts(fields: Iterable[tuple[int, str, Any]], mask: Mask) -> _Texts:
    return {
        (turn, name): _Text(legible(mask(labels.plain(name, value))), labels.is_code(name, value))
        for turn, name, value in fields
    }


def _alone(texts: _Texts, room: int) -> list[Excerpt]:
    return _excerpts(texts, {}, _longest(texts, room))


def _together(old: _Texts, new: _Texts, room: int) -> tuple[list[Excerpt], list[Excerpt]]:
    most = min(_longest(old, room), _longest(new, room))
    was, now = {}, {}
    for key in new.keys() & islice(old, MOST_EXCERPTS):
        was[key], now[key] = differences.side_by_side(old[key].text, new[key].text, most)
    return _excerpts(old, was, most), _excerpts(new, now, most)


def _excerpts(texts: _Texts, marked: Mapping[tuple[int, str], Sequence[Part]], most: int) -> list[Excerpt]:
    shown = []
    for key, (text, is_code) in islice(texts.items(), MOST_EXCERPTS):
        parts = marked.get(key) or differences.whole(text, most)
        shown.append(Excerpt(*key, [Part(Shown(part.text), part.kind) for part in parts], is_code))
    if (left_out := len(texts) - MOST_EXCERPTS) > 0:
        shown.append(Excerpt(shown[-1].turn, "", [Part(f"{count(left_out, 'more part')} not shown", "gap")]))
    return shown


def _longest(texts: _Texts, room: int) -> int:
    """Where to cut, so that short texts stay whole and the long ones share what is left."""
    waiting = sorted((len(each.text) for each in islice(texts.values(), MOST_EXCERPTS)), reverse=True)
    while len(waiting) > 1 and waiting[-1] * len(waiting) <= room:
        room -= waiting.pop()
    return room // (len(waiting) or 1)

"""The items of a run or a comparison, to be filtered and drawn a page at a time. The web app keeps these."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.comparison.result import Comparison
from goldengit.evaluation.comparison.scores import Move, PairedScore
from goldengit.evaluation.comparison.stored import Details
from goldengit.evaluation.runs.means import Scale, is_due
from goldengit.evaluation.runs.outputs import Output
from goldengit.evaluation.runs.summary import Summary, why
from goldengit.model.items.item import Item
from goldengit.model.run import Result
from goldengit.model.score import WORST_FIRST
from goldengit.model.settings import Settings
from goldengit.model.words import shorten
from goldengit.report.html import excerpts
from goldengit.report.html.comparison import Flip, flip
from goldengit.report.html.excerpts import Excerpt
from goldengit.report.html.labels import plain
from goldengit.report.masking import without_secrets
from goldengit.report.scores import number
from goldengit.report.sections import item_lists
from goldengit.scorers.normalise import fold

SEARCHED = 20_000
"""The characters of each input and output."""
ROOM_ALONE = 200_000
"""In place of `excerpts.ROOM`, for an item on a page of its own."""
_RUN_OUTCOMES = (*WORST_FIRST[:2], "flaky", *WORST_FIRST[2:])


class Row(NamedTuple):
    id: str
    outcomes: Sequence[str]
    slice: str
    risk: str


class Value(NamedTuple):
    """An item's score; in a comparison, the candidate's."""

    value: float
    order: float
    """The lowest is the worst."""
    before: float = 0


@dataclass(frozen=True)
class Filter:
    """What is empty keeps every item. A `slice` of `-` is none."""

    q: str = ""
    outcome: str = ""
    slice: str = ""
    risk: str = ""
    score: str = ""
    """Keeps the items that have it between `least` and `most`, the worst first."""
    least: float = -inf
    most: float = inf
    item: str = ""
    """One id, whatever the rest says."""


class Rows(ABC):
    def __init__(self, rows: Sequence[Row], scores: Iterable[str]) -> None:
        self.rows, self.scores = rows, list(scores)
        self.facets = {
            "outcome": list(dict.fromkeys(each for row in rows for each in row.outcomes)),
            "slice": sorted({row.slice for row in rows}),
            "risk": sorted({row.risk for row in rows}),
        }
        self._known: dict[str, Mapping[str, Value]] = {}

    def select(self, wanted: Filter) -> list[Row]:
        if wanted.item:
            return [row for row in self.rows if row.id == wanted.item]
        found = [
            row
            for row in self.rows
            if (not wanted.outcome or wanted.outcome in row.outcomes)
            and wanted.slice in ("", row.slice or "-")
            and wanted.risk in ("", row.risk)
        ]
        for word in fold(wanted.q).split():
            found = [row for row in found if word in self._searched[row.id]]
        if not wanted.score:
            return found
        values = self.values(wanted.score)
        found = [
            row for row in found if row.id in values and wanted.least <= values[row.id].value <= wanted.most
        ]
        return sorted(found, key=lambda row: values[row.id].order)

    def values(self, score: str) -> Mapping[str, Value]:
        if score in self.scores and score not in self._known:
            self._known[score] = dict(self._values(score))
        return self._known.get(score, {})

    @cached_property
    def _searched(self) -> Mapping[str, str]:
        return {
            row.id: fold(
                without_secrets("\n".join([row.id, *(text[:SEARCHED] for text in self._texts(row.id))]))
            )
            for row in self.rows
        }

    @abstractmethod
    def _values(self, score: str) -> Iterator[tuple[str, Value]]: ...

    @abstractmethod
    def _texts(self, id: str) -> Iterator[str]: ...


@dataclass(frozen=True)
class Answered:
    """One item of a run, as it is drawn."""

    question: str
    why: str
    item: Sequence[Excerpt]
    """Empty if it cannot be found as it was scored."""
    trials: Sequence[excerpts.Output]


class RunRows(Rows):
    """What did not pass comes first, and high risk first within that."""

    def __init__(self, summary: Summary, outputs: Sequence[Output], settings: Settings) -> None:
        self.summary, self._settings = summary, settings
        self.has_outputs = summary.run.has_outputs
        self.outputs = {each.result.id: each for each in outputs}
        results = (each.result for each in outputs)
        rows = [Row(each.id, _outcomes(each), each.slice, each.risk) for each in results]
        rows.sort(key=lambda row: (_RUN_OUTCOMES.index(row.outcomes[0]), row.risk != "high"))
        super().__init__(rows, summary.scores)

    def drawn(self, id: str, wanted: Filter) -> Answered:
        """In a list, an item has the first trial of each verdict."""
        item, trials = self.outputs[id].item, self.outputs[id].result.trials
        room = ROOM_ALONE if wanted.item else excerpts.ROOM
        shown = trials if wanted.item else list({each.verdict: each for each in trials[::-1]}.values())[::-1]
        found = self.values(wanted.score).get(id)
        reason = "" if (reason := why(trials)) in WORST_FIRST else shorten(without_secrets(reason), 120)
        return Answered(
            excerpts.question(item, without_secrets) if item else "",
            f"{wanted.score} {number(found.value)}" if found else reason or excerpts.numbers(trials),
            excerpts.of_item(item, without_secrets, room) if item else (),
            [excerpts.of_trial(each, without_secrets, room) for each in shown],
        )

    def _values(self, score: str) -> Iterator[tuple[str, Value]]:
        results = [each.result for each in self.outputs.values()]
        scale = Scale.of(score, self._settings.lower_is_better(score), results, {})
        for each in results:
            if (value := scale.value(each, is_due(each, score))) is not None:
                yield each.id, Value(value, -value if scale.lower_is_better else value)

    def _texts(self, id: str) -> Iterator[str]:
        return _texts(self.outputs[id].item, self.outputs[id].result)


class ComparedRows(Rows):
    """The lists of the other reports come first, and then every other item."""

    def __init__(self, comparison: Comparison, details: Details, settings: Settings) -> None:
        self.comparison, self.labels = comparison, comparison.labels
        self.without_outputs, self.withheld = details.without_outputs(comparison), details.withheld
        self._details, self._settings = details, settings
        self._pairs = {pair.id: pair for pair in comparison.pairs}
        outcomes: dict[str, list[str]] = {}
        for title, pairs in item_lists(comparison).items():
            for pair in pairs:
                outcomes.setdefault(pair.id, []).append(title)
        others = ((_other_outcome(pair), pair.id) for pair in comparison.pairs if pair.id not in outcomes)
        outcomes |= {id: [_OTHERS[index]] for index, id in sorted(others)}
        rows = []
        for id, titles in outcomes.items():
            pair = self._pairs[id]
            own = [pair.kind.capitalize()] if pair.kind.capitalize() in _OTHERS else []
            risk = "high" if pair.high_risk else pair.item.risk
            rows.append(Row(id, list(dict.fromkeys(titles + own)), pair.item.slice, risk))
        super().__init__(rows, comparison.scores)

    def drawn(self, id: str, wanted: Filter) -> Flip:
        found = self.values(wanted.score).get(id)
        move = Move(wanted.score, found.before, found.value) if found else None
        room = ROOM_ALONE if wanted.item else excerpts.ROOM
        return flip(self._pairs[id], self._details, without_secrets, room, move)

    def _values(self, score: str) -> Iterator[tuple[str, Value]]:
        paired = PairedScore.of(score, self.comparison.pairs, self._settings)
        for pair, old, new in paired.rows:
            if pair.id not in self._details.withheld:
                yield pair.id, Value(new, paired.gain(old, new), old)

    def _texts(self, id: str) -> Iterator[str]:
        if id not in self._details.withheld:
            for result in filter(None, (self._details.baseline.results.get(id), self._pairs[id].after)):
                yield from _texts(self._details.items.get((id, result.fingerprint)), result)


_OTHERS = (
    "Redefined",
    "Added",
    "Retired",
    "No result",
    "Another output",
    "No flip",
    "Scores only",
    "Same output",
)


def _outcomes(result: Result) -> list[str]:
    return [
        excerpts.outcome(result.trials),
        *(["overruled"] if any(each.is_overruled for each in result.trials) else []),
    ]


def _other_outcome(pair: Pair) -> int:
    """Its place in `_OTHERS`. Runs that were recorded without outputs do not say if those differ."""
    old, new = ({trial.output_hash for trial in side} for side in (pair.old, pair.new))
    if pair.kind in ("unscored", "missing"):
        title = "No result"
    elif pair.kind not in ("paired", "measured"):
        title = pair.kind.capitalize()
    elif "" in old | new:
        title = "No flip" if pair.kind == "paired" else "Scores only"
    else:
        title = "Same output" if old == new else "Another output"
    return _OTHERS.index(title)


def _texts(item: Item | None, result: Result) -> Iterator[str]:
    yield from (plain("input", each) for each in (item.inputs if item else ()))
    for trial in result.trials:
        yield trial.reason
        for reply in trial.replies:
            yield from (
                plain(name, value)
                for name in ("output", "tool_calls", "sources")
                if (value := reply.get(name))
            )

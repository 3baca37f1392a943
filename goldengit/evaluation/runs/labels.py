"""Items whose answer is one of a few labels, and how a system confuses those."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from goldengit.model.items.item import Item, as_text
from goldengit.model.reply import Reply
from goldengit.model.run import Result, Trial
from goldengit.model.score import SCORED
from goldengit.scorers.normalise import same_words
from goldengit.scorers.structured import data_of
from goldengit.scorers.text import text_of

MOST_LABELS, LONGEST_LABEL = 200, 60
OTHER = "(other)"


def label_of(item: Item) -> str:
    """A short reference that is matched as it stands, or the one word or flag that `expected` lists."""
    fields = item.fields
    if "reference" in fields and fields.get("match") in ("exact", "normalized"):
        label = fields["reference"]
    elif len(fields.get("expected", ())) == 1:
        [label] = fields["expected"].values()
    else:
        return ""
    is_label = isinstance(label, str | bool) and len(as_text(label)) <= LONGEST_LABEL
    return as_text(label).strip() if is_label and not item.held_out else ""


def labels_among(items: Iterable[Item]) -> tuple[str, ...]:
    """None, unless the items have two or more of them, with two items to a label on average."""
    counts = Counter(filter(None, map(label_of, items)))
    return tuple(sorted(counts)) if 2 <= len(counts) <= min(MOST_LABELS, counts.total() / 2) else ()


def with_answers(result: Result, item: Item, labels: Sequence[str]) -> Result:
    if (label := label_of(item)) not in labels:
        return result
    answered = tuple(_answered(trial, item, label, labels) for trial in result.trials)
    return replace(result, label=label, answered=answered)


def _answered(trial: Trial, item: Item, label: str, labels: Sequence[str]) -> str:
    """Only a known label is kept, so no text of a reply reaches git."""
    own = (each for each in trial.checks if each.criterion in ("reference", "expected"))
    if trial.verdict == "pass" or any(each.verdict == "pass" for each in own):
        return label
    said = _said(replies[-1], item) if (replies := trial.replies) else ""
    return next((other for other in labels if other != label and same_words(said, other)), "")


def _said(reply: Reply, item: Item) -> str:
    if "expected" not in item.fields:
        return text_of(reply)
    with suppress(ValueError, LookupError, TypeError):
        return as_text(data_of(reply)[next(iter(item.fields["expected"]))])
    return ""


class LabelScores(NamedTuple):
    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Confusion:
    """How often each label was answered with each. A crash, or an unknown label, is `(other)`."""

    matrix: Mapping[str, Mapping[str, int]]
    """By the right label, and then by the one given."""
    labels: Mapping[str, LabelScores]
    macro: LabelScores
    """The plain means over the labels."""

    def as_json(self) -> dict[str, Any]:
        labels = {label: each._asdict() for label, each in self.labels.items()}
        return {"confusion": asdict(self)["matrix"], "labels": labels, **self.macro._asdict()}


def confusion(results: Iterable[Result]) -> Confusion | None:
    counts = Counter(
        (result.label, given or OTHER)
        for result in results
        for given, trial in zip(result.answered, result.trials, strict=False)
        if trial.verdict in SCORED
    )
    if not counts:
        return None
    matrix: dict[str, dict[str, int]] = {}
    given = Counter[str]()
    for (right, answer), number in sorted(counts.items()):
        matrix.setdefault(right, {})[answer] = number
        given[answer] += number
    labels = {}
    for label in sorted({*matrix, *given} - {OTHER}):
        hits, due = counts[label, label], sum(matrix.get(label, {}).values())
        labels[label] = LabelScores(
            hits / (given[label] or 1), hits / (due or 1), 2 * hits / (due + given[label])
        )
    return Confusion(
        matrix, labels, LabelScores(*(sum(each) / len(labels) for each in zip(*labels.values(), strict=True)))
    )

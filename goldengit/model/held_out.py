"""Withholding held-out content. Whatever is shown, sent to a model or exported passes through here first."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from goldengit.model.items.item import Item

if TYPE_CHECKING:
    from goldengit.model.run import Result, Run

_LABELS = {
    *("id", "type", "slice", "risk", "source", "scenario", "held_out", "status"),
    *("author", "reviewer", "created", "reviewed", "added_in", "retired_in"),
}


class WithheldItem(Item):
    """A held-out item with only its labels: no input, criterion, note, review or fingerprint."""

    text = "(held out)"
    fingerprint = ""

    def as_json(self) -> dict[str, Any]:
        return dict(self.fields)


def visible(items: Iterable[Item], held_out: bool = False) -> list[Item]:
    """The items whose content may be read: the open ones, and the held-out ones only on request."""
    return [item for item in items if held_out or not item.held_out]


def withheld(items: Iterable[Item], held_out: bool = False) -> list[Item]:
    """All the items, but the held-out ones without their content unless it was requested."""
    return [item if held_out or not item.held_out else _labels_of(item) for item in items]


def secret(items: Iterable[Item]) -> list[Item]:
    """The items that no model may see: held out, and not yet given to training."""
    return [item for item in items if item.held_out and not item.retired.to_training]


def _labels_of(item: Item) -> WithheldItem:
    return WithheldItem({name: value for name, value in item.as_json().items() if name in _LABELS}, item.path)


def name_of(item: "Item | Result") -> str:
    """What a message about results calls an item. Which held-out item had which result is private."""
    return "a held-out item" if item.held_out else item.id


def open_part(run: "Run") -> "Run":
    """The run with only the totals of its held-out results."""
    return replace(
        run,
        results={result.id: result for result in run.split(held_out=False)},
        options={},
        grades=None,
        withdrawn=tuple(result for result in run.withdrawn if not result.held_out),
        retired_held_out=(),
        sealed=run.held_out_tally if run.release else None,
    )

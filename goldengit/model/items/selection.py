"""Choosing items by their fields, the same way for `list`, `run` and `export`."""

from collections.abc import Iterable, Mapping, Sequence

from goldengit.model.errors import BadInput
from goldengit.model.held_out import withheld
from goldengit.model.items.fields import FIELDS
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import did_you_mean, shorten, some

Filters = Mapping[str, Sequence[str]]
"""For each field, the values to keep. An item must fit every field that has any."""


def select(items: Iterable[Item], filters: Filters) -> list[Item]:
    wanted = {field: {value.casefold() for value in values} for field, values in filters.items() if values}
    return [item for item in items if all(_values(item, field) & values for field, values in wanted.items())]


def require_known(filters: Filters, snapshot: Snapshot) -> None:
    """Of a field that is in use, refuse a value that no item has, unless the schema or settings name it."""
    items = snapshot.items.values()
    for field, values in filters.items():
        named = FIELDS[field].get("enum", list(snapshot.settings.slices) if field == "slice" else [])
        is_used = named or any(field in item.fields for item in items)
        for value in values if values and is_used else ():
            if not isinstance(value, str):
                raise BadInput(f"`{field}` is chosen by text, not by {type(value).__name__}")
            wanted = value.casefold()
            if wanted in map(str.casefold, named) or any(wanted in _values(item, field) for item in items):
                continue
            if field == "id":
                snapshot.item(value)
            known = named + sorted(
                {each for item in withheld(items) for each in _values(item, field)} - {*named}
            )
            others = f"try {some(shorten(each, 30) for each in known)}" if known else "leave the filter out"
            message = f"no item of {snapshot.name} has `{shorten(value)}` for `{field}`"
            raise BadInput(message, did_you_mean(value, known, others))


def fits(item: Item, filters: Mapping[str, str | Sequence[str]]) -> bool:
    listed = {field: [values] if isinstance(values, str) else values for field, values in filters.items()}
    return not filters or all(
        _values(item, field) & set(map(str.casefold, listed[field])) for field in listed
    )


def is_tested(item: Item, settings: Settings) -> bool:
    """Whether it has a criterion, or the settings give it a score."""
    scorers = (scorer for scorer in settings.scorers.values() if not scorer.metric)
    return bool(item.criteria or settings.reported or any(fits(item, scorer.where) for scorer in scorers))


def search(items: Iterable[Item], text: str) -> list[Item]:
    """The items whose inputs hold the text, in any case, and with either kind of apostrophe."""
    wanted = text.casefold().replace("’", "'")
    return [item for item in items if wanted in item.text.casefold().replace("’", "'")]


def _values(item: Item, field: str) -> set[str]:
    value = getattr(item, field) if field in ("type", "risk") else item.fields.get(field, [])
    return {each.casefold() for each in (value if isinstance(value, list) else [value])}

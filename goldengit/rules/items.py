"""What the schema cannot say about an item: its id, dates, patterns and links to other items."""

import re
import warnings
from collections.abc import Iterator
from datetime import timedelta

from goldengit.model.errors import Fix
from goldengit.model.finding import Finding
from goldengit.model.items.fields import PATTERN_FIELDS, steps
from goldengit.model.items.item import Item
from goldengit.model.pointer import stays_inside
from goldengit.model.snapshot import Snapshot
from goldengit.rules.context import RuleContext


def check(context: RuleContext) -> Iterator[Finding]:
    yield from _ids_alike(context.new)
    # Someone east of here may already be in tomorrow.
    latest = (context.today + timedelta(days=1)).isoformat()
    for item in context.changed_items:
        yield from _dates(item, latest)
        yield from criteria_findings(item)
        for path in item.attachments:
            if not stays_inside(path):
                at = "input" if item.text == path else "attachments"
                yield item.finding("attachment", at, f"{path} leaves files/", "use a plain path under files/")
    for item in context.new.items.values():
        if item.derived_from or "retired" in item.fields:
            yield from _links(item, context.new)


def _ids_alike(snapshot: Snapshot) -> Iterator[Finding]:
    seen: dict[str, str] = {}
    for id, item in snapshot.items.items():
        if (other := seen.setdefault(id.lower(), id)) != id:
            newer = snapshot.items[other] if id in snapshot.released.entries else item
            message = f"{id} and {other} differ only in case, so they are one file on macOS and Windows"
            fix = Fix("rename one", f"goldengit edit {newer.id} --rename NEW")
            yield newer.finding("id", "id", message, fix)


def _dates(item: Item, latest: str) -> Iterator[Finding]:
    dates = [("created", item.created), ("reviewed", item.reviewed)]
    if "reviews" in item.fields or "retired" in item.fields:
        dates += [*(("reviews", review.date) for review in item.reviews), ("retired", item.retired.date)]
    for name, day in dates:
        if not day:
            continue
        if day > latest:
            yield item.finding("date", name, f"the {name} date {day} is in the future", "correct the date")
        elif day < item.created:
            message = f"the {name} date {day} is before the item was created, on {item.created}"
            yield item.finding("date", name, message, "correct one of the two")
        elif name == "retired" and day < item.reviewed:
            message = f"it was retired on {day}, before it was reviewed on {item.reviewed}"
            yield item.finding("date", name, message, "correct one of the two")


def criteria_findings(item: Item) -> Iterator[Finding]:
    for step in steps(item.fields):
        for name in PATTERN_FIELDS:
            for pattern in step.get(name, ()):
                if fault := _pattern_fault(pattern):
                    message = f"`{pattern}` is not a regular expression: {fault}"
                    yield item.finding("schema", name if name in item.fields else "turns", message)
        for name in step.get("tolerance", {}).keys() - set(_paths(step.get("expected", {}))):
            at = "tolerance" if step is item.fields else "turns"
            yield item.finding("schema", at, f"`{name}` has a tolerance, and is no field of `expected`")
        if "output_schema" in step and (fault := _schema_fault(step["output_schema"])):
            at = "output_schema" if step is item.fields else "turns"
            yield item.finding("schema", at, f"output_schema is not a JSON Schema: {fault}")


def _paths(value: object, name: str = "") -> Iterator[str]:
    """The dotted name of each value in a mapping, whatever lists lie on the way."""
    if isinstance(value, dict):
        for key, entry in value.items():
            yield from _paths(entry, f"{name}.{key}" if name else key)
    elif isinstance(value, list):
        for entry in value:
            yield from _paths(entry, name)
    else:
        yield name


def _pattern_fault(pattern: str) -> str:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        return str(error)
    return ""


def _schema_fault(schema: dict[str, object]) -> str:
    import jsonschema_rs

    try:
        # An unknown `$schema` would be fetched from the network.
        body = {key: value for key, value in schema.items() if key != "$schema"}
        if not jsonschema_rs.meta.is_valid(body | {"$schema": "http://json-schema.org/draft-07/schema#"}):
            jsonschema_rs.meta.validate(body)
    except ValueError as error:
        return str(error).partition("\n")[0]
    return ""


def _links(item: Item, snapshot: Snapshot) -> Iterator[Finding]:
    for at, id in item.links.items():
        if id == item.id:
            yield item.finding("link", at, f"{id} names itself", "name another item")
        elif id not in snapshot.items:
            yield item.finding("link", at, f"there is no item {id}", "correct the id", "warning")

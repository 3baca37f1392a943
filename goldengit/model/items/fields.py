"""The fields of an item and their part in the fingerprint, as the shipped schema states them."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goldengit.model.parsing.schema import Schema

Fields = Mapping[str, Any]

ITEM_SCHEMA = Schema("item")
FIELDS: dict[str, dict[str, Any]] = ITEM_SCHEMA.root["properties"]
"""Each field's part of the schema, in the order in which files are written."""

INPUTS = frozenset(name for name, part in FIELDS.items() if part.get("x-part") == "sent")
EXPECTATIONS = frozenset(name for name, part in FIELDS.items() if part.get("x-part") == "checked")
FINGERPRINTED = INPUTS | EXPECTATIONS
CRITERIA = frozenset(name for name in EXPECTATIONS if not FIELDS[name].get("x-modifier"))
"""The expectations that can fail by themselves; `match` and the like only say how."""
LIFECYCLE = (
    "status",
    "author",
    "co_authors",
    "reviewer",
    "created",
    "reviewed",
    "reviews",
    "added_in",
    "retired_in",
    "retired",
)
"""The fields that say who wrote, reviewed, released or retired an item."""
PATTERN_FIELDS = tuple(name for name, part in FIELDS.items() if part.get("x-entries") == "patterns")
DATE_FIELDS = tuple(name for name in FIELDS if ITEM_SCHEMA.resolve(FIELDS[name]).get("format") == "date")

# A turn takes every expectation that an item does.
ITEM_SCHEMA.root["definitions"]["turn"]["properties"] |= {
    name: {"$ref": f"#/properties/{name}"} for name in FIELDS if name in EXPECTATIONS
}

ID_PREFIXES = {
    "answer": "ans",
    "rag_answer": "rag",
    "extraction": "ext",
    "agent_action": "act",
    "conversation": "con",
}
_IMPLIED_TYPES = {name: part["x-implies-type"] for name, part in FIELDS.items() if "x-implies-type" in part}
# A sentence may start with "files/" too, so a path with spaces must end like a file name.
_ATTACHMENT = r"files/(?:\S+|[^\n]+\.\w{1,8})"


def shape(field: str) -> str:
    """A field's JSON type, such as `string` or `array`; `any` for `input`."""
    return next(iter(ITEM_SCHEMA.types(FIELDS[field])), "any")


def type_of(fields: Fields) -> str:
    implied = (kind for name, kind in _IMPLIED_TYPES.items() if fields.get(name))
    return str(fields.get("type") or max(implied, key=FIELDS["type"]["enum"].index, default="answer"))


def steps(fields: Fields) -> list[Fields]:
    """The item and then its turns: every place where an input or a criterion can be."""
    return [fields, *fields.get("turns", ())]


def criteria_of(step: Fields) -> list[str]:
    """The criteria that an item or one turn sets."""
    return [name for name, value in step.items() if name in CRITERIA and value != []]


def is_attachment(value: Any) -> bool:
    return isinstance(value, str) and value.startswith("files/") and bool(re.fullmatch(_ATTACHMENT, value))


def attachments_of(fields: Fields) -> Iterator[str]:
    """Every `files/` path that the item sends."""
    for step in steps(fields):
        if is_attachment(step.get("input")):
            yield step["input"]
        yield from step.get("attachments", ())

"""One item: a real input, its criteria, and who wrote and reviewed them."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, NamedTuple, TypeVar, cast

from goldengit.model.errors import BadFile
from goldengit.model.finding import Finding, Level
from goldengit.model.items.fields import (
    FIELDS,
    ITEM_SCHEMA,
    Fields,
    attachments_of,
    criteria_of,
    steps,
    type_of,
)
from goldengit.model.items.fingerprint import fingerprint
from goldengit.model.parsing import yaml_reader
from goldengit.model.pointer import Pointer

T = TypeVar("T")

MAX_BYTES = 1_000_000


class Review(NamedTuple):
    by: str
    date: str
    verdict: Literal["approve", "reject"]
    fingerprint: str
    adjudication: bool = False
    note: str = ""


class Retirement(NamedTuple):
    date: str = ""
    by: str = ""
    reason: str = ""
    replaced_by: str = ""
    to_training: str = ""


def _field(name: str, default: T) -> T:
    """A field as a read-only attribute, with the type of the value that it has when it is absent."""
    return cast(T, property(lambda item: item.fields.get(name, default), doc=FIELDS[name]["description"]))


@dataclass(frozen=True)
class Item:
    """One test case. `fields` has all that its file says; in the attributes, absent text is empty."""

    fields: Fields
    """Valid for the item schema, with no default filled in."""
    path: str = field(default="", compare=False)
    source: bytes = field(default=b"", repr=False, compare=False)
    """The file as it was read."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The content hash of each attachment that has a pointer."""

    id = _field("id", "")
    status = _field("status", "")
    author = _field("author", "")
    co_authors = _field("co_authors", cast(Sequence[str], ()))
    reviewer = _field("reviewer", "")
    created = _field("created", "")
    reviewed = _field("reviewed", "")
    slice = _field("slice", "")
    risk = _field("risk", "medium")
    held_out = _field("held_out", False)
    derived_from = _field("derived_from", "")
    origin = _field("source", "")
    scenario = _field("scenario", "")
    language = _field("language", "")
    profile = _field("profile", "")
    turns = _field("turns", cast(Sequence[Fields], ()))

    @property
    def type(self) -> str:
        return type_of(self.fields)

    @cached_property
    def reviews(self) -> list[Review]:
        return [Review(**entry) for entry in self.fields.get("reviews", ())]

    @property
    def retired(self) -> Retirement:
        return Retirement(**self.fields.get("retired", {}))

    @property
    def inputs(self) -> list[Any]:
        """The input, or that of each turn."""
        return inputs_of(self.fields)

    @property
    def text(self) -> str:
        """What the item asks, for listings and searches."""
        return "\n".join(map(as_text, self.inputs))

    @property
    def attachments(self) -> list[str]:
        return list(dict.fromkeys(attachments_of(self.fields)))

    @property
    def criteria(self) -> list[str]:
        """The names of the criteria that the item or any of its turns sets."""
        return list(dict.fromkeys(name for step in steps(self.fields) for name in criteria_of(step)))

    @property
    def links(self) -> dict[str, str]:
        """The other items that this one names, by the field that names them."""
        links = {"derived_from": self.derived_from, "retired.replaced_by": self.retired.replaced_by}
        return {name: id for name, id in links.items() if id}

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.fields, self.files)

    def __reduce__(self) -> tuple[Any, ...]:
        """What was worked out from it does not go to another process."""
        return Item, (self.fields, self.path, self.source, self.files)

    def as_json(self) -> dict[str, Any]:
        """The fields, with the default type and risk filled in, and the fingerprint."""
        return {**self.fields, "type": self.type, "risk": self.risk, "fingerprint": self.fingerprint}

    def finding(self, rule: str, at: str, message: str, fix: str = "", level: Level = "error") -> Finding:
        """A finding on the line of the field `at`."""
        line = yaml_reader.line_of(self.source, tuple(at.split(".")))
        return Finding(rule, self.path, message, fix, self.id, line, level)


def read_item(
    source: bytes, path: str, pointers: Mapping[str, Pointer], read: yaml_reader.Read = yaml_reader.read
) -> Item:
    """The item in a file, or `BadFile`."""
    if len(source) > MAX_BYTES:
        raise BadFile(path, 1, "an item file is at most 1 MB", "make the large part an attachment")
    fields = ITEM_SCHEMA.accept_file(read(source, path), source, path)
    if b" #" in source:
        _refuse_cut_text(source, path)
    return Item(fields, path, source, attached(fields, pointers) if pointers else {})


def attached(fields: Fields, pointers: Mapping[str, Pointer]) -> dict[str, str]:
    return {path: pointers[path].md5 for path in attachments_of(fields) if path in pointers}


def _refuse_cut_text(source: bytes, path: str) -> None:
    """YAML reads `input: Where is order #5521?` as `Where is order`, which nobody means."""
    if not re.search(rb" #\d", source):
        return
    text = source.decode("utf-8-sig", "replace")
    for span in yaml_reader.locate(text, path).values():
        if re.match(r" +#\d", text[span.end : span.end + 9]) and text[span.end - 1] not in "\"']}\n":
            fix = "quote the value, or put a space after `#`"
            raise BadFile(path, span.line, "YAML drops the text from `#` on", fix)


def inputs_of(fields: Fields) -> list[Any]:
    if "input" in fields and "turns" not in fields:  # The hook asks twice for every item.
        return [fields["input"]]
    return [step["input"] for step in steps(fields) if "input" in step]


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def file_safe_id(foreign: str) -> str:
    """Another tool's id as one of ours. The hash keeps `a/b` and `a:b` apart."""
    if re.fullmatch(ITEM_SCHEMA.resolve(FIELDS["id"])["pattern"], foreign):
        return foreign
    stem = re.sub(r"[^A-Za-z0-9._]+", "-", foreign).strip("-._")[:100] or "item"
    return f"{stem}-{sha256(foreign.encode(errors='replace')).hexdigest()[:6]}"

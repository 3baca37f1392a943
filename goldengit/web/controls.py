"""A form control for any part of the item schema.

Each control knows the value that it was opened with, and gives that very value back unless the person
changed its text. So a form never respells, retypes or drops what it cannot show exactly.
"""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from starlette.datastructures import FormData

from goldengit import BadInput
from goldengit.api import ITEM_SCHEMA, JSON, typed

ABSENT: Any = object()
Part = dict[str, Any]
Kind = Literal["text", "number", "value", "choice", "ticks", "lines", "record", "rows", "pairs"]

_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}
_YES_OR_NO = {"yes": True, "no": False}
_TEXT: Part = {"type": "string"}


@dataclass(frozen=True)
class Control:
    name: str
    """In the form, such as `turns.0.input`."""
    schema: Part
    value: Any = ABSENT

    @property
    def field(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def is_set(self) -> bool:
        return self.value is not ABSENT and self.value != []

    @cached_property
    def part(self) -> Part:
        return ITEM_SCHEMA.resolve(self.schema)

    @cached_property
    def kind(self) -> Kind:
        types, own = ITEM_SCHEMA.types(self.part), _JSON_TYPES.get(type(self.value))
        shape = own if own in types else types[-1] if types else None
        if {"number", "string"} <= set(types):
            return "value"
        if self.field == "input":  # A question that looks like a number or a list is still text.
            return "text" if self.value is ABSENT or own == "string" else "value"
        if "enum" in self.part or shape == "boolean":
            return "choice"
        if "properties" in self.part:
            return "record"
        if shape == "object" and self.field != "output_schema":
            return "pairs"
        if shape == "array":
            entry = ITEM_SCHEMA.resolve(self.part.get("items", {}))
            is_plain = entry.get("type") == "string" and not any(
                re.search(r"[\r\n]", e) for e in self._entries
            )
            return "ticks" if "enum" in entry else "lines" if is_plain else "rows"
        return "text" if shape == "string" else "number" if shape in ("number", "integer") else "value"

    @property
    def options(self) -> Sequence[str]:
        part = ITEM_SCHEMA.resolve(self.part["items"]) if self.kind == "ticks" else self.part
        return list(part.get("enum", _YES_OR_NO))

    @cached_property
    def text(self) -> str:
        """The value as the page shows it."""
        if self.value is ABSENT:
            return ""
        if self.kind in ("lines", "ticks"):
            return "\n".join(self.value)
        if self.kind == "choice" and isinstance(self.value, bool):
            return "yes" if self.value else "no"
        if isinstance(self.value, str) and (
            self.kind != "value" or _parsed(self.value.strip()) == self.value
        ):
            return self.value
        is_long = len(json.dumps(self.value)) > 60
        return json.dumps(self.value, ensure_ascii=False, indent=2 if is_long else None)

    @cached_property
    def members(self) -> dict[str, "Control"]:
        """Of a record."""
        parts = self.part["properties"].items()
        return {
            key: Control(f"{self.name}.{key}", part, self._record.get(key, ABSENT)) for key, part in parts
        }

    @property
    def rows(self) -> list["Control"]:
        return [self.row(str(index)) for index in range(len(self._entries))]

    def row(self, key: str) -> "Control":
        """One of those that the control was opened with, by its index, or else a new one."""
        value = (
            self._entries[int(key)]
            if re.fullmatch(r"\d{1,6}", key) and int(key) < len(self._entries)
            else ABSENT
        )
        if self.kind == "rows":
            return Control(f"{self.name}.{key}", self.part.get("items", {}), value)
        inner = self.part.get("additionalProperties")
        pair = {"properties": {"name": _TEXT, "value": inner if isinstance(inner, dict) else {}}}
        return Control(f"{self.name}.{key}", pair, value)

    def read(self, form: FormData) -> Any:
        """The value that the form now gives; `ABSENT` if it is empty."""
        if self.kind == "record":
            return self._read_record(form)
        if self.name not in form:
            return self.value
        given = [_as_sent(each) for each in form.getlist(self.name) if isinstance(each, str)]
        if self.kind in ("rows", "pairs"):
            return self._read_rows(form, [key for key in given if key])
        if self.kind == "ticks":
            ticked = [each for each in given if each]
            return self.value if set(ticked) == set(self._entries) else ticked or ABSENT
        text = "".join(given[:1])
        return self.value if text == _as_sent(self.text) else self._from_text(text.strip())

    def _from_text(self, text: str) -> Any:
        if not text:
            return ABSENT
        if self.kind == "lines":
            kept = {entry.strip(): entry for entry in self._entries}
            return [kept.get(line.strip(), line.strip()) for line in text.split("\n") if line.strip()]
        if self.kind == "choice" and "enum" not in self.part:
            return _YES_OR_NO.get(text, text)
        if self.kind == "number" and re.fullmatch(r"\d{0,9}[.,]\d{1,9}", text):
            return float(text.replace(",", "."))
        return _parsed(text) if self.kind in ("value", "number") else text

    def _read_record(self, form: FormData) -> Any:
        read = {**self._record, **{key: member.read(form) for key, member in self.members.items()}}
        record = {key: value for key, value in read.items() if value is not ABSENT}
        if is_same(record, self._record):
            return self.value
        if self._short_key and list(record) == [self._short_key]:
            return record[self._short_key]
        return record or ABSENT

    def _read_rows(self, form: FormData, keys: Sequence[str]) -> Any:
        rows = [row for key in keys if (row := self.row(key).read(form)) is not ABSENT]
        if is_same(rows, self._entries):
            return self.value
        if self.kind == "rows":
            return rows or ABSENT
        pairs = {row.get("name"): row.get("value", "") for row in rows}
        if None in pairs or len(pairs) < len(rows):
            raise BadInput(f"each value in `{self.name.partition('.')[2]}` needs a name of its own")
        return pairs or ABSENT

    @cached_property
    def _entries(self) -> list[Any]:
        if isinstance(self.value, Mapping):
            return [{"name": name, "value": value} for name, value in self.value.items()]
        return self.value if isinstance(self.value, list) else []

    @property
    def _short_key(self) -> str | None:
        """Where text may stand for a record, as a tool's name does for a call: the key that it fills."""
        return self.part["required"][0] if "string" in ITEM_SCHEMA.types(self.part) else None

    @property
    def _record(self) -> Mapping[str, Any]:
        if isinstance(self.value, str) and self._short_key:
            return {self._short_key: self.value}
        return self.value if isinstance(self.value, Mapping) else {}


def is_same(one: Any, other: Any) -> bool:
    """For Python, 1 is true."""
    return json.dumps(one) == json.dumps(other)


def _parsed(text: str) -> Any:
    """As in an item's file: 7 and true are not text, 007 and 1.50 are, and quotes make anything text."""
    if text.startswith(('"', "[", "{")):
        with suppress(ValueError, RecursionError):
            return JSON.decode(text)
    return typed(text) if text else ABSENT


def _as_sent(text: str) -> str:
    """Text as it is after its way through a browser."""
    return re.sub(r"\r\n?", "\n", text).replace("\0", "\ufffd")

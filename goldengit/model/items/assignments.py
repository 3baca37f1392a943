"""Field values that arrive as text: `--set FIELD=VALUE`, or a table's cell."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from typing import Any

from goldengit.model.errors import BadFile, BadInput
from goldengit.model.items.fields import DATE_FIELDS, FIELDS, ITEM_SCHEMA, PATTERN_FIELDS, Fields, shape
from goldengit.model.parsing import yaml_reader
from goldengit.model.words import did_you_mean

Assignments = Mapping[str, Any]
"""A value for each field, or for one key of it such as `metadata.team`. `REMOVE` takes it away."""

REMOVE: Any = object()
YES_OR_NO = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"`{key}` is given twice: keep one")
    return mapping


def _no_constant(word: str) -> None:
    raise ValueError(f"{word} is not JSON: write null, or put it in quotes")


JSON = json.JSONDecoder(
    object_pairs_hook=_unique,
    parse_float=yaml_reader.typed,
    parse_int=yaml_reader.typed,
    parse_constant=_no_constant,
)
"""Reads JSON by the rule for YAML: `12.50` keeps its spelling, and a repeated key is refused."""


def from_text(field: str, text: str) -> Any:
    """What a person means by typing `text` for a field. The schema validates the result later."""
    kind, part = shape(field), ITEM_SCHEMA.resolve(FIELDS[field])
    if field in DATE_FIELDS:
        return _day(field, text.strip())
    if choices := part.get("enum"):
        word = "_".join(text.lower().split())
        return word if word in choices else text
    if kind in ("string", "any"):
        return text
    if kind == "boolean":
        return YES_OR_NO.get(text.strip().lower(), text)
    if "integer" in ITEM_SCHEMA.types(part) and re.fullmatch(r"[0-9]{1,9}", text.strip()):
        return int(text)
    if kind == "number":
        # The only number is a score up to 100, where a comma can be nothing but a decimal one.
        digits = text.strip().removesuffix("%").rstrip().replace(",", ".")
        if not re.fullmatch(r"\d{0,9}\.?\d+(?:[eE][-+]?\d\d?)?", digits):
            return text
        return int(digits) if digits.isdecimal() and len(digits) < 9 else float(digits)
    # `[0-9]` is a pattern, not a list of one, so a list of patterns has to be JSON.
    value = _structure(text, json_only=field in PATTERN_FIELDS)
    if kind != "array" or isinstance(value, list):
        return value
    if isinstance(value, dict) and "object" in ITEM_SCHEMA.types(part.get("items", {})):
        return [value]
    if field in (*PATTERN_FIELDS, "turns"):
        return [text]
    # No name holds a comma, but a phrase may: `Basic | Pro` is one.
    is_names = part.get("x-entries") == "names" and "(" not in text
    entries = re.split(r"[,;|\n]" if is_names else "\n", text)
    return [entry.strip() for entry in entries if entry.strip()] if len(entries) > 1 else [text]


def _day(field: str, text: str) -> str:
    """A date in any spelling that can mean only one day."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return text
    from dateutil import parser

    numbers = re.sub(r"^(\d{4})\D+(\d\d?)\D+(\d\d?)日?", r"\1-\2-\3", text)
    orders = [(False, True)] if re.match(r"\d{4}", text) else [(False, False), (True, False), (False, True)]
    try:
        # What the text leaves out is filled from the default, so two defaults show the gap.
        days = {
            parser.parse(numbers, default=default, dayfirst=day, yearfirst=year, ignoretz=True).date()
            for day, year in orders
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        }
    except (ValueError, OverflowError):
        return text
    if len(days) > 1:
        raise BadInput(f"`{field}` is {text}, which could be several days", "write it as 2026-07-31")
    return days.pop().isoformat()


def parse(pairs: Iterable[str]) -> dict[str, Any]:
    """`FIELD=VALUE` pairs. A list's field may be repeated, and an empty value removes the field."""
    assignments: dict[str, Any] = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        field, _, key = name.partition(".")
        if not equals:
            raise BadInput(f"`{pair}` is not FIELD=VALUE")
        if field not in FIELDS:
            raise BadInput(f"items have no field `{field}`", did_you_mean(field, FIELDS))
        if key and shape(field) != "object":
            raise BadInput(f"`{field}` has no keys inside it", f"set it whole: {field}=VALUE")
        if not text and field != "input":
            assignments[name] = REMOVE
        elif key:
            assignments[name] = yaml_reader.typed(text) if text[0] not in "[{" else _structure(text)
        elif field == "input":
            assignments[name] = _structure(text, json_only=True)
        elif shape(field) == "array" and isinstance(assignments.get(name), list):
            assignments[name] += from_text(field, text)
        else:
            assignments[name] = from_text(field, text)
    return assignments


def from_python(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keyword arguments. `None` removes a field, and one text stands for a list of it."""
    assignments = {}
    for name, value in values.items():
        if value is REMOVE or (value is None and "." not in name):
            assignments[name] = REMOVE
            continue
        is_one = isinstance(value, str) and name in FIELDS and shape(name) == "array"
        try:
            assignments[name] = json.loads(json.dumps([value] if is_one else value, allow_nan=False))
        except (TypeError, ValueError, RecursionError) as error:
            raise BadInput(f"`{name}` is not JSON data: {error}") from None
    return assignments


def apply(fields: Fields, assignments: Assignments) -> dict[str, Any]:
    changed = dict(fields)
    for name, value in assignments.items():
        field, _, key = name.partition(".")
        if key:
            inside = changed.get(field)
            inside = {**(inside if isinstance(inside, dict) else {}), key: value}
            value = {key: entry for key, entry in inside.items() if entry is not REMOVE} or REMOVE
        changed[field] = value
    return {field: value for field, value in changed.items() if value is not REMOVE}


def _structure(text: str, json_only: bool = False) -> Any:
    """A list or mapping written in brackets or braces; any other text as it is."""
    bare = text.strip()
    if bare[:1] + bare[-1:] in ("[]", "{}"):
        with suppress(ValueError, RecursionError):
            value = JSON.decode(bare)
            if not (json_only and isinstance(value, list) and all(isinstance(e, int) for e in value)):
                return value
        if not json_only:
            with suppress(BadFile):
                return yaml_reader.read(bare, "")
    return text

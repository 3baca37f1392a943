"""Field values that arrive as text: `--set FIELD=VALUE`, or a table's cell."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from goldengit.model import yaml_reader
from goldengit.model.errors import BadFile, BadInput
from goldengit.model.fields import FIELDS, Fields, shape
from goldengit.model.words import did_you_mean

Assignments = Mapping[str, Any]
"""A value for each field, or for one key of it such as `metadata.team`. `REMOVE` takes it away."""

REMOVE: Any = object()
PATTERN_FIELDS = ("must_match", "must_not_match")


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
    """What a person means by typing `text` for a field. The schema has the last word."""
    kind = shape(field)
    if kind in ("string", "any"):
        return text
    if kind == "boolean":
        return {"true": True, "yes": True, "false": False, "no": False}.get(text.strip().lower(), text)
    if kind == "number":
        return yaml_reader.typed(text.strip())
    # `[0-9]` is a pattern, not a list of one, so a list of patterns has to be JSON.
    value = _structure(text, json_only=field in PATTERN_FIELDS)
    return [value] if kind == "array" and not isinstance(value, list) else value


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

"""Holding a document to one of the shipped JSON Schemas, and saying why it fails."""

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import jsonschema_rs

from goldengit.model.errors import BadFile, BadInput
from goldengit.model.parsing import yaml_reader
from goldengit.model.parsing.yaml_reader import MAX_DEPTH, Keys
from goldengit.model.words import did_you_mean, shorten, some

_TYPE_NAMES = {
    "array": "a list, such as [one, two]",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping of `key: value` lines",
    "string": "text",
}


class Invalid(BadInput):
    """Data that its schema refuses; `keys` leads to the first fault."""

    def __init__(self, keys: Keys, cause: str, fix: str = "") -> None:
        super().__init__(cause, fix)
        self.keys = keys


def require_known_format(document: Any, path: str, newest: int) -> None:
    """Each kind of stored file has a format number of its own, which rises when its meaning changes."""
    number = document.get("format") if isinstance(document, dict) else None
    if isinstance(number, int) and number > newest:
        cause = f"{path} is in format {number}, and this goldengit reads up to format {newest}"
        raise BadInput(cause, "upgrade goldengit")


class Schema:
    def __init__(self, name: str) -> None:
        with open(os.path.join(os.path.dirname(__file__), "schemas", f"{name}.json"), "rb") as file:
            self.root: dict[str, Any] = json.load(file)

    @cached_property
    def _accepts(self) -> Any:
        return jsonschema_rs.Draft7Validator(self.root, validate_formats=True).is_valid

    def accept(self, data: Any) -> dict[str, Any]:
        """Data from any source as the schema means it, or `Invalid`."""
        _require_storable(data, ())
        return self._accept(data)

    def accept_file(self, document: Any, source: bytes, path: str) -> dict[str, Any]:
        """The same for a document from the YAML reader, with the line of a fault."""
        try:
            return self._accept(document)
        except Invalid as fault:
            raise BadFile(path, yaml_reader.line_of(source, fault.keys), fault.message, fault.fix) from None

    def resolve(self, part: dict[str, Any]) -> dict[str, Any]:
        """A part of the schema with its reference followed."""
        while reference := part.get("allOf", [part])[0].get("$ref"):
            target = self.root
            for step in reference.split("/")[1:]:
                target = target[step]
            part = target | {key: value for key, value in part.items() if key not in ("$ref", "allOf")}
        return part

    def types(self, part: dict[str, Any]) -> list[str]:
        """The JSON types that a part of the schema allows; empty if it allows any."""
        types = self.resolve(part).get("type", [])
        return [types] if isinstance(types, str) else types

    def _accept(self, data: Any) -> dict[str, Any]:
        if not self._accepts(data):
            data = self._conform(data, self.root)
            if not self._accepts(data):
                raise self._explain(data)
        accepted: dict[str, Any] = data
        return accepted

    def _conform(self, value: Any, part: dict[str, Any]) -> Any:
        """In a text field everything is text; `0.70` is a number where one is due; a blank is absent."""
        part, types = self.resolve(part), self.types(part)
        if isinstance(value, dict):
            known, rest = part.get("properties", {}), part.get("additionalProperties")
            return {
                key: self._conform(entry, known.get(key) or (rest if isinstance(rest, dict) else {}))
                for key, entry in value.items()
                if not (entry == "" and key in known and not self.resolve(known[key]).get("x-may-be-empty"))
            }
        if isinstance(value, list):
            return [self._conform(entry, part.get("items", {})) for entry in value]
        if "string" in types and not isinstance(value, str):
            return json.dumps(value)
        if "number" in types and isinstance(value, str) and re.fullmatch(r"-?[0-9]+\.?[0-9]*", value):
            return float(value)
        return value

    def _explain(self, data: Any) -> Invalid:
        import jsonschema

        validator = jsonschema.Draft7Validator(self.root, format_checker=jsonschema.FormatChecker())
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        errors = sorted(validator.iter_errors(data), key=lambda e: e.validator != "additionalProperties")
        faults = [fault for error in errors for fault in _describe(error, self.types(error.schema))]
        if not faults:  # Python's `$` lets a final line break through where JSON Schema's does not.
            return Invalid((), "a name or id ends in a line break", "remove it")
        causes = dict.fromkeys(fault.message for fault in faults)
        return Invalid(faults[0].keys, "; ".join(list(causes)[:3]), faults[0].fix)


def _require_storable(value: Any, keys: Keys) -> None:
    if isinstance(value, dict | list):
        if len(keys) >= MAX_DEPTH:
            raise Invalid(keys[:1], f"`{keys[0]}` is nested more than {MAX_DEPTH} deep", "flatten it")
        for key, entry in value.items() if isinstance(value, dict) else enumerate(value):
            _require_storable(key, keys)
            _require_storable(entry, (*keys, key))
    elif isinstance(value, str) and not value.isascii() and value != value.encode(errors="replace").decode():
        raise Invalid(keys, f"{_name(keys)} is not valid Unicode", "remove the broken character")
    elif isinstance(value, float) and value - value != 0:
        raise Invalid(keys, f"{_name(keys)} is {value}, which JSON cannot hold", "give it as text")


def _name(keys: Keys) -> str:
    return f"`{'.'.join(map(str, keys))}`" if keys else "the file"


def _describe(error: Any, types: list[str]) -> Iterator[Invalid]:
    keys: Keys = tuple(error.absolute_path)
    name, part, value = _name(keys), error.schema, error.instance
    shown = shorten(json.dumps(value, ensure_ascii=False), 40)
    if error.validator == "additionalProperties":
        known = part["properties"]
        for key in value:
            if key not in known:
                hint = did_you_mean(key, known, f"the keys here are {some(known, 50)}")
                yield Invalid((*keys, key), f"unknown key `{key}`: {hint}")
    elif error.validator == "required":
        for key in error.validator_value:
            if key not in value:
                yield Invalid(keys, f"{_name((*keys, key))} is missing")
    elif error.validator == "type":
        yield Invalid(keys, f"{name} must be {' or '.join(_TYPE_NAMES[t] for t in types)}")
    elif "x-rule" in part:
        subject = "" if isinstance(value, dict) or not keys else f"{name} is {shown}, but "
        yield Invalid(keys, subject + part["x-rule"])
    elif error.validator == "enum":
        choices = ", ".join(map(str, error.validator_value))
        yield Invalid(keys, f"{name} is {shown}, but must be one of {choices}")
    else:
        yield Invalid(keys, f"{name}: {shorten(error.message, 120)}")

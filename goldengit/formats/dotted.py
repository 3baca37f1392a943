"""Dotted paths into a reply, such as `choices.0.message.content` or `hits.*.doc_id`."""

from collections.abc import Mapping
from typing import Any

from goldengit.model.parsing.json_data import one_level


def along(data: Any, dotted: str | None) -> list[Any]:
    """Each value along a path, from the whole to its end; none if it leads nowhere."""
    values, keys = [data], list(filter(None, (dotted or "").split(".")))
    for done, key in enumerate(keys, 1):
        data = one_level(values[-1])
        if isinstance(data, list) and key == "*":
            return [*values, [at(entry, "." + ".".join(keys[done:])) for entry in data]]
        if (
            isinstance(data, list)
            and key.removeprefix("-").isdecimal()
            and -len(data) <= int(key) < len(data)
        ):
            values.append(data[int(key)])
        elif isinstance(data, Mapping) and key in data:
            values.append(data[key])
        else:
            return []
    return values if dotted else []


def at(data: Any, dotted: str) -> Any:
    """The value at the end of a path; None if it leads nowhere."""
    return values[-1] if (values := along(data, dotted)) else None


def flattened(entries: list[Any]) -> list[Any]:
    """One list, where a path with `*` led to a list in each entry."""
    return [each for entry in entries for each in (flattened(entry) if isinstance(entry, list) else [entry])]

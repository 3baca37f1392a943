"""The scores, usage and cost in a row of results, as programs and spreadsheets spell numbers."""

import json
import math
import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from goldengit.model.errors import BadInput
from goldengit.model.items.item import as_text
from goldengit.model.words import shorten

T = TypeVar("T")

_NUMBERS = ("cost", "input_tokens", "output_tokens", "seconds", "milliseconds")
_ABSENT = ("", "-", "na", "n/a", "nan", "none", "null")
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?) ?(%?)").fullmatch
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?").fullmatch


def measures_in(cells: Mapping[str, Any], strict: Container[str]) -> tuple[dict[str, Any], float | None]:
    """`scores`, `usage` and `cost` as a target would return them, and the seconds.

    What is no number is refused in the `strict` fields, and left out in the others.
    """

    def read(field: str, parse: Callable[[Any, str], T], cell: Any, name: str = "") -> T | None:
        try:
            return parse(cell, name or field)
        except BadInput:
            if field in strict:
                raise
            return None

    given = (read("scores", _mapping, cells.get("scores")) or {}).items()
    found = {name: read("scores", number_in, cell, name) for name, cell in given}
    for field, cell in cells.items():
        if field.startswith("scores."):
            name = field.removeprefix("scores.")
            found[name] = read(field, number_in, cell, name)
    scores = {name: value for name, value in found.items() if value is not None}
    own = {
        name: value for name in _NUMBERS if (value := read(name, number_in, cells.get(name))) is not None
    } | scores
    counts = {
        "input_tokens": own.get("input_tokens", own.get("tokens")),
        "output_tokens": own.get("output_tokens", 0),
    }
    usage = read("usage", _mapping, cells.get("usage")) or (
        None if counts["input_tokens"] is None else counts
    )
    seconds = own.get("seconds", own["milliseconds"] / 1000 if "milliseconds" in own else None)
    return {"scores": scores or None, "usage": usage, "cost": own.get("cost")}, seconds


def number_in(cell: Any, name: str) -> float | None:
    """None for a cell that says that there is no number."""
    if isinstance(cell, Mapping):
        cell = cell.get("value", cell.get("score", cell))
    if isinstance(cell, int | float):
        return float(cell) if abs(cell) < 1e100 and math.isfinite(cell) else None
    text = "" if cell is None else as_text(cell).strip().casefold().replace("\u2212", "-").strip("$€£ \xa0")
    if text in _ABSENT:
        return None
    if text in ("true", "false"):
        return float(text == "true")
    if _GROUPED(text):
        if text.count(",") == 1 and "." not in text and not name.endswith(("tokens", "milliseconds")):
            raise BadInput(
                f"{name} is `{text}`, whose comma may be a decimal one", "write it with a point, or with none"
            )
        text = text.replace(",", "")
    if not (found := _NUMBER(text)):
        raise BadInput(
            f"{name} is `{shorten(text, 40)}`, which is no number", "correct it, or leave it empty"
        )
    return number_in(float(found[1].replace(",", ".")) / (100 if found[2] else 1), name)


def _mapping(cell: Any, name: str) -> dict[str, Any]:
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if not (cell is None or isinstance(cell, Mapping)):
        raise BadInput(f"`{name}` must be a mapping of names to numbers")
    return dict(cell or {})

"""A column of dates is read as a whole: `13/09/2026` shows that `02/09/2026` has the day first."""

import re
from collections.abc import Iterable
from datetime import date
from typing import Any

from goldengit.model.grouping import grouped

_NUMERIC = re.compile(r"\s*(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?:[ ,T].*)?").fullmatch
_ORDERS = ("dmy", "mdy", "ymd")


def settled(column: Iterable[Any]) -> dict[str, str]:
    """The day that each cell means, where only one order of day, month and year fits the column."""
    cells = filter(None, map(_NUMERIC, {cell for cell in column if isinstance(cell, str)}))
    days = {}
    # Dates with another separator came from elsewhere, and say nothing about these.
    for alike in grouped(cells, lambda found: found[2]).values():
        readings = [{order: _day(found, order) for order in _ORDERS} for found in alike]
        fitting = [order for order in _ORDERS if all(each[order] for each in readings if any(each.values()))]
        for found, each in zip(alike, readings, strict=True):
            if len(meant := {each[order] for order in fitting} - {""}) == 1:
                days[found.string] = meant.pop()
    return days


def _day(found: re.Match[str], order: str) -> str:
    """Empty if there is no such day."""
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    year = int(parts["y"]) + 2000 * (len(parts["y"]) == 2)
    try:
        return date(year, int(parts["m"]), int(parts["d"])).isoformat() if len(parts["y"]) > 1 else ""
    except ValueError:
        return ""

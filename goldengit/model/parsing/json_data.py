"""Users' Python values as JSON data. Workers import this, so it needs nothing that is slow to load."""

import dataclasses
import math
from collections.abc import Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any

from goldengit.model.errors import BadInput

MAX_BYTES = 10_000_000
MAX_DEPTH = 50


def one_level(value: Any) -> Any:
    """An object as a mapping or a list, with what it holds left as it is."""
    if value is None or type(value) in (str, dict, list):
        return value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Enum):
        return value.value
    for method in ("model_dump", "tolist"):  # pydantic and NumPy
        if hasattr(value, method):
            return getattr(value, method)()
    return value


def plain(value: Any, depth: int = 0) -> Any:
    """A copy of any value as JSON data, or `BadInput`."""
    if depth > MAX_DEPTH:
        raise BadInput(f"the reply is nested more than {MAX_DEPTH} deep")
    value = one_level(value)
    if isinstance(value, BadInput):  # In place of a value that a worker could not hand over.
        raise value
    if isinstance(value, str):
        if len(value) > MAX_BYTES:
            raise BadInput("the reply is larger than 10 MB")
        return value.encode(errors="replace").decode()  # Half a surrogate pair cannot be stored.
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value)
    if isinstance(value, Mapping):
        return {plain(str(key)): plain(entry, depth + 1) for key, entry in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(entry, depth + 1) for entry in value]
    return _text_or_number(value)


def _text_or_number(value: Any) -> Any:
    from datetime import date, time, timedelta
    from decimal import Decimal
    from uuid import UUID

    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, Decimal | timedelta):
        return plain(float(value) if isinstance(value, Decimal) else value.total_seconds())
    if isinstance(value, PurePath | UUID):
        return str(value)
    raise BadInput(f"the reply holds a {type(value).__name__}, which is neither text nor JSON data")

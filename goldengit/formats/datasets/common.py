"""What the tools' formats share: free metadata, which carries all that their own fields cannot."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from goldengit.formats.tables.rows import Table
from goldengit.model.errors import BadFile, BadInput
from goldengit.model.items.assignments import JSON
from goldengit.model.items.fields import CRITERIA, FIELDS, INPUTS, LIFECYCLE, Fields, is_attachment, shape
from goldengit.model.items.item import Item, as_text
from goldengit.scorers.reference import match_of

Cells = dict[str, Any]
MakeCase = Callable[[Item, Cells], Cells]

UNSUPPORTED = "unsupported_checks"
"""The key of `metadata` that keeps the checks with no equivalent here, each as {name, check}."""

SUBSTRINGS = "That tool finds a phrase inside a longer word too, and ignores negations"

HISTORY = frozenset(LIFECYCLE)
"""The fields that say what happened to an item in one dataset, and not what it is."""

_WHOLE_LISTS = ("must_include_any", "must_call_any", "call_order")
"""Two of these do not mean what one list of all their entries would."""
_REMARKS = "\0remarks"
_ALL_OF = "All of these hold:"
_JSON_INPUT = "input_is_json"
_LIFTED = frozenset({*FIELDS, "category", "version", "fingerprint"} - {"input", "turns"})


@dataclass(frozen=True)
class Converted:
    documents: Sequence[Any]
    """One for each file: JSON data, or a grid for CSV."""
    unchecked: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The ids of the items that have each field which the tool will not act on."""
    left_out: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The ids of the items that the format cannot hold at all, by reason."""
    remarks: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The ids of the items that the tool checks in another way, by the difference."""


class LeftOut(Exception):
    """A row that gives no item, and is no mistake. Its text says why."""


def flattened(table: Table, flatten: Callable[[Cells], Cells]) -> Table:
    """The table with `flatten` applied to a copy of each row's filled cells."""
    rows, faults, remarks = [], list(table.faults), defaultdict[str, list[int]](list)
    for row in table.rows:
        try:
            cells = flatten({key: value for key, value in row.cells.items() if value is not None})
        except LeftOut as reason:
            remarks[f"Left out, since {reason}"].append(row.line)
        except RecursionError:
            faults.append(BadFile(table.name, row.line, "nested too deep", "flatten the value"))
        except BadInput as error:
            faults.append(BadFile(table.name, row.line, error.message, error.fix))
        except ValueError as error:
            faults.append(BadFile(table.name, row.line, str(error)))
        except (AttributeError, LookupError, TypeError) as error:
            faults.append(BadFile(table.name, row.line, f"not as the tool writes it ({error!r})"))
        else:
            for text in cells.pop(_REMARKS, ()):
                remarks[text].append(row.line)
            rows.append(replace(row, cells=cells))
    columns = dict.fromkeys(column for row in rows for column in row.cells)
    return replace(table, rows=rows, columns=list(columns), faults=faults, remarks=remarks)


def remark(cells: Cells, text: str) -> None:
    """Have the summary say what of this row is not carried over as it was."""
    cells[_REMARKS] = {**cells.get(_REMARKS, {}), text: None}


def snake_case(mapping: Mapping[str, Any]) -> Cells:
    """The filled keys of a mapping that its tool also writes in camelCase."""
    filled = ((key, value) for key, value in mapping.items() if value is not None)
    return {re.sub(r"(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", k): value for k, value in filled}


def is_export(metadata: Any) -> bool:
    """Whether goldengit wrote the row that has this metadata."""
    return isinstance(metadata, Mapping) and {"version", "fingerprint"} <= metadata.keys()


def with_metadata(cells: Cells, more: Mapping[str, Any]) -> Cells:
    """The row with more metadata, of which nothing is taken for a field."""
    return {**cells, "metadata": {**cells.get("metadata", {}), **more}} if more else cells


def structure(cells: Cells, column: str, kind: type) -> Any:
    """Take a list or a mapping out of a row, where a CSV file spells it as JSON."""
    value = cells.pop(column, None) or kind()
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            value = JSON.decode(value)
    if not isinstance(value, kind):
        raise BadInput(f"`{column}` must be {'a list' if kind is list else 'a mapping'}")
    return value


def lift(cells: Cells, metadata: Mapping[str, Any]) -> Cells:
    """The row with those keys of the tool's metadata that name our fields as columns of their own."""
    rest = {}
    for key, value in metadata.items():
        if key == _JSON_INPUT and isinstance(cells.get("input"), str):
            cells["input"] = JSON.decode(cells["input"])
        elif key == "metadata" and isinstance(value, dict):
            rest.update(value)
        elif key not in _LIFTED or not add(cells, {key: value}):
            rest[key] = value
    return with_metadata(cells, rest)


def add(cells: Cells, criteria: Fields, repeats: bool = False) -> bool:
    """Add criteria to a row, unless it already has others under their names that they cannot join.

    With `repeats`, a call that the row already has is wanted once more.
    """
    joined = dict(criteria)
    for name, value in criteria.items():
        if name in cells and (cells[name] != value or (name == "must_call" and repeats)):
            is_list = name in CRITERIA and shape(name) == "array" and name not in _WHOLE_LISTS
            if not (is_list and isinstance(cells[name], list) and isinstance(value, list)):
                return False
            joined[name] = [*cells[name], *(each for each in value if repeats or each not in cells[name])]
    cells.update(joined)
    return True


def add_check(cells: Cells, name: str, check: Any, criteria: Fields | None, repeats: bool = False) -> None:
    """Add one of the tool's checks: as `criteria` if it has that equivalent, else to be kept and named."""
    if criteria and cells.get("rubric") not in (None, criteria.get("rubric")) and "rubric" in criteria:
        earlier = cells["rubric"]
        earlier = earlier if earlier.startswith(_ALL_OF) else f"{_ALL_OF}\n- {earlier.strip()}"
        cells["rubric"] = f"{earlier}\n- {criteria['rubric'].strip()}"
    elif not (criteria and add(cells, criteria, repeats)):
        cells[UNSUPPORTED] = [*cells.get(UNSUPPORTED, ()), {"name": name, "check": check}]


def phrases(value: Any) -> list[str] | None:
    """One phrase or several as a list; None for anything that is not plain text."""
    values = value if isinstance(value, list) else [value]
    plain = values and all(type(each) in (str, int, float) and str(each).strip() for each in values)
    return list(map(str, values)) if plain else None


def text_input(rest: Cells) -> str:
    """Take the input, for a tool that sends only text."""
    if not isinstance(rest["input"], str):
        rest[_JSON_INPUT] = True
    return as_text(rest.pop("input"))


def cases(items: Iterable[Item], version: str, case: MakeCase, needs_input: bool = False) -> Converted:
    """One case for each item. `case` takes from the fields what the tool acts on; the rest is metadata."""
    written, unchecked, left_out = [], defaultdict(list), defaultdict(list)
    for item in items:
        if item.turns:
            left_out["a conversation"].append(item.id)
        elif needs_input and item.fields["input"] == "":
            left_out["an empty input"].append(item.id)
        else:
            rest = {name: value for name, value in item.fields.items() if name not in HISTORY}
            rest |= {"version": version, "fingerprint": item.fingerprint}
            written.append(case(item, rest))
            for name in not_acted_on(item.fields, rest):
                unchecked[name].append(item.id)
    return Converted([written], unchecked, left_out)


def not_acted_on(step: Fields, rest: Fields) -> list[str]:
    """Those of the `rest` of a step's fields that would have been sent or checked."""
    names = [name for name in rest if (name in CRITERIA or name in INPUTS) and rest[name] != []]
    names += ["attachments"] if is_attachment(step.get("input")) and "attachments" not in names else []
    return [name for name in names if name != "reference" or match_of(step)]

"""Which column holds which field. Where that is unclear, the user is asked."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any

from goldengit.formats.tables.rows import Table, fold
from goldengit.model.errors import BadInput, Fix, raise_all
from goldengit.model.items.assignments import from_text
from goldengit.model.items.fields import CRITERIA, DATE_FIELDS, FIELDS, shape
from goldengit.model.words import nearest

USUAL_NAMES = {
    "id": ("case_id", "question_id", "test_id", "task_id", "item_id", "test_case_id"),
    "input": ("question", "prompt", "query", "user_message", "user_input", "input_text"),
    "reference": (
        *("answer", "expected_response", "expected_output", "expected_answer", "reference_answer"),
        *("ground_truth", "truth", "ideal", "target"),
    ),
    "must_include": ("must_contain",),
    "must_not_claim": ("must_not_include", "must_not_contain"),
    "must_call": ("required_tool_calls", "expected_tool_calls", "expected_tools"),
    "must_not_call": ("forbidden_tool_calls", "forbidden_tools"),
    "expected_sources": ("expected_source_ids",),
    "rubric": ("expected_behavior", "expected_behaviour"),
    "pass_score": ("passing_score",),
    "slice": ("category",),
    "held_out": ("holdout",),
}
FIELD_BY_NAME = {fold(name): field for field in FIELDS for name in (field, *USUAL_NAMES.get(field, ()))}

_EXPECTATION = re.compile(
    "expected|expectations?|reference|ideal|groundtruths?|(?:expected|reference|groundtruth|ideal|gold|golden"
    "|correct|target)(?:answer|output|response|result|label|solution|behaviou?r|trajectory|tool|toolcall"
    "|tooluse|source|sourceid|file|keyword|fact)s?"
).fullmatch
_ALWAYS_MAPPED = {"id", "input", "reference", "held_out", *(name for name in CRITERIA if "_" in name)}
"""A column with such a name is always that field, so a value that does not fit is an error."""
_WORTH_ASKING = [name for name, field in FIELD_BY_NAME.items() if field in CRITERIA or field == "held_out"]
_TYPES: dict[str, Any] = {"array": list, "object": dict, "boolean": bool, "number": int | float}


def is_expectation(name: str) -> bool:
    """Whether a key beside a question holds what is expected. A bare `target` or `answer` may be an input."""
    return bool(_EXPECTATION(fold(name))) or FIELD_BY_NAME.get(fold(name), "").startswith("must_")


def choose(table: Table, mapped: Collection[str]) -> dict[str, str]:
    """The field of each column that has one, other than the fields that the user `mapped`."""
    candidates, problems = defaultdict(list), []
    for column in table.columns:
        field = FIELD_BY_NAME.get(fold(column))
        if field == "expected" and not _fits(table, column, field):
            field = "reference"
        if field is None:
            if (meant := _near_miss(column)) and meant not in mapped:
                fix = Fix(f"if it is not, map it to `metadata.{column}`; if it is", _flag(meant, column))
                problems.append(BadInput(f"{table.name}: is the column `{column}` meant as `{meant}`?", fix))
        elif field not in mapped and (field in _ALWAYS_MAPPED or _fits(table, column, field)):
            candidates[field].append(column)
    for field, columns in candidates.items():
        if len(columns) > 1:
            names = " or ".join(f"`{column}`" for column in columns)
            fix = Fix("name one, and the others go to metadata", _flag(field, columns[0]))
            problems.append(BadInput(f"{table.name}: which column is the {field}: {names}?", fix))
    raise_all(problems)
    return {columns[0]: field for field, columns in candidates.items()}


def like_risk(table: Table) -> list[str]:
    """The columns of no known name that hold a risk's levels. They may as well rate difficulty."""
    unknown = (column for column in table.columns if fold(column) not in FIELD_BY_NAME)
    filled = (column for column in unknown if any(row.cells.get(column) for row in table.rows))
    return [column for column in filled if _fits(table, column, "risk")]


def _flag(field: str, column: str) -> str:
    return f'--map "{field}={column}"'


def _near_miss(column: str) -> str | None:
    name = fold(column)
    match = nearest(name, _WORTH_ASKING, 0.5 if name.startswith("must") else 0.85)
    return FIELD_BY_NAME[match] if match else None


def _fits(table: Table, column: str, field: str) -> bool:
    """Whether at least half of the values suit the field: the others are then mistakes."""
    values = [value for row in table.rows if (value := row.cells.get(column)) not in (None, "")]
    texts = Counter(value for value in values if isinstance(value, str))
    suited = sum(times for text, times in texts.items() if _suits(field, text))
    suited += sum(_suits(field, value) for value in values if not isinstance(value, str))
    return 2 * suited >= len(values)


def _suits(field: str, value: Any) -> bool:
    if field in DATE_FIELDS:
        return isinstance(value, str) and sum(map(str.isdigit, value)) > 2
    value = from_text(field, value) if isinstance(value, str) else value
    part = FIELDS[field]
    if "enum" in part:
        return value in part["enum"]
    if not isinstance(value, _TYPES.get(shape(field), str | int | float)):
        return False
    choices = part.get("items", {}).get("enum")
    return not choices or all(entry in choices for entry in value)

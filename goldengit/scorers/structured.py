"""The criteria on a structured output."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NoReturn

import jsonschema_rs

from goldengit.model.items.fields import Fields
from goldengit.model.reply import Reply
from goldengit.model.score import Score, all_of, fail, unverified
from goldengit.model.words import shorten
from goldengit.scorers.json_values import RepeatedKey, differences, structured
from goldengit.scorers.registry import scorer

_BACKTRACKS = 100_000


@scorer("expected", version=2, reads="structure", states_answer=True, uses=["match", "tolerance"])
def expected(step: Fields, replies: Sequence[Reply]) -> Score:
    try:
        output = data_of(replies[-1])
    except ValueError as error:
        return _not_json(error)
    return all_of(map(fail, _differences(output, step["expected"], step)))


def field_accuracy(step: Fields, reply: Reply) -> dict[str, float]:
    """1 or 0 for each field of `expected`."""
    try:
        output = data_of(reply)
    except ValueError:
        output = None
    return {
        key: float(not any(_differences(output, {key: value}, step)))
        for key, value in step["expected"].items()
    }


def _differences(output: Any, wanted: Fields, step: Fields) -> Iterator[str]:
    return differences(output, wanted, "", step.get("match") == "normalized", step.get("tolerance", {}))


@scorer("output_schema", version=2, reads="structure", blocks="schema")
def output_schema(step: Fields, replies: Sequence[Reply]) -> Score:
    try:
        output = data_of(replies[-1])
    except ValueError as error:
        return _not_json(error)
    return against_schema(output, step["output_schema"], "output_schema", "the output")


def against_schema(data: Any, schema: Any, setting: str, whole: str) -> Score:
    """`setting` names the schema in a reason, and `whole` the data."""
    try:
        errors = islice(_validator(json.dumps(schema)).iter_errors(data), 3)
        return all_of(_explained(error, setting, whole) for error in errors)
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        return unverified(f"{setting} cannot be applied: {shorten(str(error).splitlines()[0], 200)}")


def data_of(reply: Reply) -> Any:
    """The output as JSON data. Where the output is a field that holds text, the mapping around it."""
    if "data" not in reply:
        return structured(reply["output"])
    try:
        if isinstance(inner := structured(reply["output"]), dict | list):
            return inner
    except RepeatedKey:
        raise
    except ValueError:
        pass
    return reply["data"]


def _not_json(error: ValueError) -> Score:
    if isinstance(error, RepeatedKey):
        return unverified(f"the output is ambiguous: {error}")
    return fail(f"the output is not JSON: {error}")


def _explained(error: jsonschema_rs.ValidationError, setting: str, whole: str) -> Score:
    if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.BacktrackLimitExceeded):
        return unverified(f"a pattern in {setting} was stopped as a runaway: simplify it")
    where = ".".join(map(str, error.instance_path)) or whole
    return fail(f"{where} breaks the schema: {shorten(error.message, 160)}")


@lru_cache(maxsize=256)
def _validator(source: str) -> Any:
    schema = json.loads(source)
    if "$schema" not in schema and not jsonschema_rs.meta.is_valid(schema):
        schema["$schema"] = "http://json-schema.org/draft-07/schema#"
    return jsonschema_rs.validator_for(
        schema,
        validate_formats=True,
        retriever=_never_fetch,
        pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=_BACKTRACKS),
    )


def _never_fetch(address: str) -> NoReturn:
    raise ValueError("it is never fetched; copy it into the item")

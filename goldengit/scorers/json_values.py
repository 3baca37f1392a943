"""Reading an output as JSON, and comparing a value with the one that an item expects."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

from goldengit.model.parsing.yaml_reader import typed
from goldengit.model.words import shown
from goldengit.scorers.normalise import same_words

_NUMERAL = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?").fullmatch
_Objects = Callable[[list[tuple[str, Any]]], Any]


class RepeatedKey(ValueError):
    """One object gives a key two values. Parsers differ in which they keep, so neither is the answer."""


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    for key, value in pairs if len(mapping) < len(pairs) else ():
        if value is not mapping[key] and json.dumps(value) != json.dumps(mapping[key]):
            raise RepeatedKey(f"its JSON has the key {shown(key)} twice, with different values")
    return mapping


def parse(text: str, objects: _Objects = _unambiguous) -> Any:
    """Strict JSON, or `ValueError`. `objects` makes each object of its keys and values."""

    def refuse(word: str) -> None:
        raise ValueError(f"{word} is no JSON value")

    try:
        return json.loads(text, parse_constant=refuse, object_pairs_hook=objects)
    except RecursionError:
        raise ValueError("it is nested too deep") from None


def structured(output: Any, objects: _Objects = _unambiguous) -> Any:
    """An output as JSON data: itself, its text, or its one code fence. Otherwise `ValueError`."""
    if not isinstance(output, str):
        return output
    try:
        return parse(output, objects)
    except ValueError:
        fences = (re.fullmatch(r"(?is)(?:json)?(\W.*)", block) for block in output.split("```")[1:-1:2])
        blocks = [fence[1] for fence in fences if fence]
        if not blocks:
            raise
    if len(blocks) > 1:
        raise ValueError(f"it has {len(blocks)} code fences")
    return parse(blocks[0], objects)


def differences(
    found: Any,
    expected: Any,
    name: str,
    loosely: bool = False,
    tolerance: Mapping[str, float | str] = {},
) -> Iterator[str]:
    """Each way in which a value is not the expected one. A mapping may have more fields than are listed."""
    if isinstance(expected, dict) and expected and isinstance(found, dict):
        for key, value in expected.items():
            inner = f"{name}.{key}" if name else key
            if key in found:
                yield from differences(found[key], value, inner, loosely, tolerance)
            else:
                yield f"{inner} is missing, expected {shown(value)}"
    elif isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        for index, value in enumerate(expected):
            yield from differences(found[index], value, f"{name}[{index}]", loosely, tolerance)
    elif not _same(found, expected, loosely):
        allowed = tolerance.get(re.sub(r"\[\d+\]", "", name)) if tolerance else None
        if (
            allowed is None
            or (isinstance(found, str) and not loosely)
            or not _is_near(found, expected, allowed)
        ):
            within = "" if allowed is None else f" within {allowed}"
            yield f"{name or 'the output'} is {shown(found)}, expected {shown(expected)}{within}"


def _is_near(found: Any, expected: Any, allowed: float | str) -> bool:
    """In decimals, since 10.01 less 10 is more than 0.01 in binary."""
    one, other = _number(found), _number(expected)
    if one is None or other is None:
        return False
    room = Decimal(str(allowed).removesuffix("%"))
    return abs(one - other) <= (room * abs(other) / 100 if str(allowed).endswith("%") else room)


def _same(found: Any, expected: Any, loosely: bool) -> bool:
    if type(found) is type(expected) and found == expected:
        return True
    if _same_number(_number(found), _number(expected)):
        # An item cannot hold 1840.00 as a number, so that text stands for one. "1840" was quoted on purpose.
        meant_as_number = not isinstance(expected, str) or typed(expected) == expected
        return loosely or (meant_as_number and not isinstance(found, str))
    if loosely and isinstance(found, str | int | float) and isinstance(expected, str | int | float):
        return same_words(str(found), str(expected))
    return False


def equal_but_for_rounding(one: Fraction | Decimal, other: Fraction | Decimal) -> bool:
    """As 0.1 + 0.2 and 0.3 are. Two whole numbers, or two amounts a cent apart, never are."""
    first, second = Fraction(one), Fraction(other)
    size = min(abs(first), abs(second)) or Fraction(1, 10)
    return abs(first - second) <= min(size / 10**11, Fraction(1, 10**4))


def _same_number(one: Decimal | None, other: Decimal | None) -> bool:
    return one is not None and other is not None and equal_but_for_rounding(one, other)


def _number(value: Any) -> Decimal | None:
    is_number = type(value) in (int, float) or (isinstance(value, str) and _NUMERAL(value.strip()))
    return Decimal(str(value)) if is_number and value not in (math.inf, -math.inf) else None

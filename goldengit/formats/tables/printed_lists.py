"""Lists as pandas saves them in a cell: Python's `['a', 'b']`, and NumPy's `['a' 'b']` without commas."""

import ast
import re
import warnings
from contextlib import suppress

_TEXT = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_PRINTED = re.compile(
    rf"(?:array\()?[\[({{]\s*((?:{_TEXT})(?:(?:\s*,\s*|\s+)(?:{_TEXT}))*+),?\s*[\])}}](?:,\s*dtype=\S+\)|\))?"
).fullmatch
_NUMBERS = re.compile(r"\[\s*(\d+(?:\s+\d+)+)\s*\]").fullmatch


def entries(cell: str, may_be_numbers: bool) -> list[str] | None:
    """None for any other text. Numbers are told apart only in a list of ids, since `[1 000]` is a phrase."""
    if may_be_numbers and (numbers := _NUMBERS(cell)):
        return numbers[1].split()
    if (printed := _PRINTED(cell)) and not re.match(r'\[\s*"(?:[^"\\]|\\.)*+"\s*[,\]]', cell):  # JSON.
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            return [ast.literal_eval(text) for text in re.findall(_TEXT, printed[1])]
    return None

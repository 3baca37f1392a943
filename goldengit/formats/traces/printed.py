"""Data as Python prints it, which is what pandas saves in a cell, and what some spans record."""

import ast
import re
import warnings
from contextlib import suppress
from typing import Any

from goldengit.formats.traces.span import decoded

IS_PRINTED = re.compile(r"\s*(?:\[\s*)?\{\s*'[^'\n]{1,200}':|\s*\[\s*'").match


def parsed(value: Any) -> Any:
    """The data that JSON or printed text spells, or else the value as it is. Nothing is run."""
    if isinstance(value := decoded(value), str) and IS_PRINTED(value):
        errors = (SyntaxError, ValueError, RecursionError, MemoryError)
        with suppress(*errors), warnings.catch_warnings(action="ignore"):
            return _data(ast.parse(value.strip(), mode="eval").body)
    return value


def _data(node: ast.expr) -> Any:
    """An object, such as `Document(id=1)`, stays the text that it was printed as."""
    match node:
        case ast.Dict(keys=keys, values=values):
            return {str(key and _data(key)): _data(each) for key, each in zip(keys, values, strict=True)}
        case ast.List(elts=entries) | ast.Tuple(elts=entries):
            return list(map(_data, entries))
        case ast.Call(func=ast.Name(id="array"), args=[entries_of, *_]):  # NumPy's.
            return _data(entries_of)
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as size)):
            return -size
    return ast.unparse(node)

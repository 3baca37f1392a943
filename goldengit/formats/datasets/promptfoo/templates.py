"""promptfoo's templates. Only a variable's name is filled in: nothing is ever evaluated."""

import json
import re
from collections.abc import Mapping
from typing import Any

from goldengit.formats.tables.rows import lookup
from goldengit.model.items.by_input import each_text
from goldengit.model.parsing.yaml_reader import walk

# promptfoo renders text as a Nunjucks template, and loads what starts with `file://` or `package:`.
_INTERPRETED = re.compile(r"\{(?=[{%#])|#(?=\})|\Af(?=ile://)|\Ap(?=ackage:)")
_SIMPLE = re.compile(r'\{\{\s*(?:"([{#fp])"|([^\W\d]\w*(?:\.\w+)*))\s*\}\}')
_INERT = re.compile(r"(?s)\{#.{0,10000}?#\}|\{%-?\s*raw\s*-?%\}.{0,10000}?\{%-?\s*endraw\s*-?%\}")
"""A comment, and text that is printed as it stands."""
_TAG = re.compile(r"\{[{%](.{0,2000}?)[}%]\}", re.DOTALL).findall


def escaped(value: Any) -> Any:
    return each_text(value, lambda text: _INTERPRETED.sub(r'{{ "\g<0>" }}', text))


def rendered(value: Any, variables: Mapping[str, Any]) -> tuple[Any, bool]:
    """JSON data with the variables filled in, and whether that left no template in it."""
    is_whole = True

    def filled(found: re.Match[str]) -> str | None:
        value = found[1] or lookup(variables, found[2].split("."))
        if isinstance(value, str):
            return value
        return json.dumps(value) if isinstance(value, int | float) else None

    def render(text: str) -> str:
        nonlocal is_whole
        rest = _SIMPLE.sub(lambda found: found[0] if filled(found) is None else "_", text)
        is_whole = is_whole and not re.search(r"\{[{%#]|\Apackage:", rest)
        return _SIMPLE.sub(lambda found: found[0] if (new := filled(found)) is None else new, text)

    return each_text(value, render), is_whole


def has_template(value: Any) -> bool:
    return any(isinstance(each, str) and re.search(r"\{[{%#]", each) for _, each in walk(value))


def names_in(value: Any) -> set[str]:
    """Every word in the templates of JSON data, since any of them may be a variable."""
    texts = (_INERT.sub("", each) for _, each in walk(value) if isinstance(each, str))
    return {name for text in texts for tag in _TAG(text) for name in re.findall(r"\w+", tag)}


def only_name(value: Any) -> str | None:
    """The variable, if the text is that and nothing else."""
    found = _SIMPLE.fullmatch(value.strip()) if isinstance(value, str) else None
    return found[2].partition(".")[0] if found and found[2] else None

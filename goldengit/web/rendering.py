"""The templates: the app's own, and the components of the offline pages."""

import json
import re
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment

from goldengit.api import FIELDS, LIFECYCLE
from goldengit.report.html import excerpts, labels
from goldengit.report.html.render import Shown, asset, environment, legible
from goldengit.report.masking import without_secrets

_LABELS = {
    "input": "Question",
    "turns": "Conversation",
    "held_out": "Held out",
    "metadata": "Extra details",
    "rag_answer": "Answer from sources",
    "active": "Approved",
    "env": "Environment",
    "read": "What to look up",
    "key": "For which record",
    "expect": "Must be",
    "tool_results": "What the tools answer",
    "must_call_any": "Must call one of",
    "max_calls": "Most calls allowed",
    "requires_escalation": "Must hand over to a person",
}


_FOR_ENGINEERS = r"; [^;]*`personal_data\.allow`[^;]*dataset\.yaml"


def label(name: str) -> str:
    return _LABELS.get(name) or labels.label(name)


def plainly(message: str) -> str:
    """A message of the API in the page's terms: an id for a file, and a label for a field."""

    def field(found: re.Match[str]) -> str:
        first, *rest = found[1].split(".")
        inner = (str(int(part) + 1) if part.isdecimal() else label(part) for part in rest)
        return f"“{' › '.join([label(first), *inner])}”" if first in FIELDS else found[0]

    message = re.sub(r"(?m)^datasets/[^/]+/items/([^/:]+)\.yaml:\d+: (?:\1\b:? ?)?", r"\1: ", message)
    message = re.sub(_FOR_ENGINEERS, "; if it is made up, an engineer can allow it", message)
    message = re.sub(r"`([\w.]+)`", field, message)
    is_name = re.match(r"\S*[\d./_-]\S*[\s:]", message)
    return message if is_name else message[:1].upper() + message[1:]


def unnamed(message: str) -> str:
    """A refusal of a new item, without the id that it would have had."""
    found = re.match(r"datasets/[^/]+/items/([^/:]+)\.yaml:\d+: ", message)
    if not found:
        return message
    return re.sub(rf"\b{re.escape(found[1])}\b", "this item", message[found.end() :])


@cache
def assets() -> dict[str, str]:
    """By the name under which each is served, which changes with its content."""
    own = {
        name: (files(__package__) / "static" / name).read_text("utf-8")
        for name in ("app.css", "app.js", "icon.svg")
    }
    own["app.css"] = asset("page.css") + own["app.css"]
    return {f"{sha256(text.encode()).hexdigest()[:8]}-{name}": text for name, text in own.items()}


@cache
def templates() -> Environment:
    def shown(value: object) -> object:
        return legible(without_secrets(value)) if type(value) is str else value

    jinja = environment(__package__, finalize=shown, auto_reload=False)
    static = {name.partition("-")[2]: f"/static/{name}" for name in assets()}
    jinja.globals.update(fields=FIELDS, lifecycle=LIFECYCLE)
    jinja.globals.update(static=static, excerpts=excerpts, plain=labels.plain, mask=without_secrets)
    # What a form sends back must be exactly what it was given.
    jinja.filters.update(label=label, plainly=plainly, verbatim=Shown, packed=lambda v: Shown(json.dumps(v)))
    jinja.filters.update(unnamed=unnamed)
    return jinja

"""Filling a template. Whatever an offline page prints is masked and escaped, and it may load nothing."""

import operator
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from goldengit.model import words
from goldengit.report import comparison, figures, ranking, scores, sections
from goldengit.report.html import plots
from goldengit.report.html.labels import label, measure
from goldengit.report.masking import Mask
from goldengit.report.terminal import run
from goldengit.report.terminal.table import escaped


class Shown(str):
    """Text that needs no more masking. It is escaped like any other."""


def environment(*packages: str, **options: Any) -> Environment:
    """Jinja with the components, after the `templates` folder of each of `packages`."""
    jinja = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, __package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        **options,
    )
    jinja.globals.update(
        runs=run,
        words=comparison,
        figures=figures,
        sections=sections,
        rank_words=ranking,
        scores=scores,
        plots=plots,
        count=words.count,
    )
    jinja.tests.update(contains=operator.contains)
    jinja.filters.update(
        shorten=words.shorten,
        typeset=_typeset,
        number="{:,}".format,
        label=label,
        measure=measure,
        time=_time,
        distinct=_distinct,
    )
    return jinja


def asset(name: str) -> str:
    """`page.css` or `page.js`."""
    return (files(__package__) / "templates" / name).read_text("utf-8")


def render(template: str, mask: Mask, **values: object) -> str:
    """An offline page."""

    masked = cache(lambda text: legible(mask(text)))

    def shown(value: object) -> object:
        return masked(value) if type(value) is str else value

    def link(**state: str) -> str:
        return Shown("#" + urlencode({key: shown(value) for key, value in state.items()}, errors="replace"))

    style, script = asset("page.css"), asset("page.js")
    policy = (
        f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    page = (
        environment(finalize=shown)
        .get_template(template)
        .render(values, style=Markup(style), script=Markup(script), policy=Shown(policy), link=link)
    )
    return page.encode(errors="backslashreplace").decode()  # A reply may end in half a surrogate pair.


def legible(text: str) -> str:
    """The text with the characters that a browser would drop, or reorder the line for, written out."""
    return escaped(text.replace("\r\n", "\n"))


def _typeset(text: str) -> str:
    """Our own figures with real arrows and minus signs. Not for users' text."""
    signed = f" {text}".replace("->", "→").replace(" -", " −").replace("[-", "[−")
    return signed[1:]


def _time(created: str) -> str:
    """A run's time to the minute."""
    return Shown(legible(created[:16].replace("T", " ")) + " UTC")


def _distinct(rows: Iterable[object], attribute: str) -> list[str]:
    return sorted({getattr(row, attribute) for row in rows})


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

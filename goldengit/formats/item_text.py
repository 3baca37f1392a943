"""An item's inputs and criteria as plain text, for a sheet that people read."""

from collections.abc import Iterator
from typing import Any

from goldengit.model.items.fields import EXPECTATIONS, FIELDS, INPUTS, Fields, steps
from goldengit.model.items.item import Item, as_text
from goldengit.scorers.reference import match_of

NOT_CHECKED = " (a note, not checked)"


def shown_in_a_sheet(item: Item) -> dict[str, str]:
    inputs: list[str] = []
    expectations: list[str] = []
    for number, step in enumerate(steps(item.fields)):
        turn = f"Turn {number}: " if number else ""
        inputs += [turn + plain(step["input"]).lstrip("\n")] if "input" in step else []
        inputs += (turn + line for line in _lines(step, INPUTS - {"input", "turns"}))
        expectations += (turn + line for line in _lines(step, EXPECTATIONS))
    return {"input": "\n".join(inputs), "criteria": "\n".join(expectations)}


def _lines(step: Fields, names: frozenset[str]) -> Iterator[str]:
    for name in FIELDS:
        if name in names and name in step:
            each_counts = isinstance(step[name], list) and name != "must_include_any"
            label = name.replace("_", " ") + NOT_CHECKED * (name == "reference" and not match_of(step))
            for value in step[name] if each_counts else [step[name]]:
                yield _labelled(label, value, "")


def plain(value: Any, indent: str = "") -> str:
    """A list or a mapping as an outline, which starts on a new line."""
    if isinstance(value, dict) and value:
        return "".join(f"\n{indent}{_labelled(key, each, indent)}" for key, each in value.items())
    if isinstance(value, list) and value:
        return "".join(f"\n{indent}• {plain(each, indent + '  ').lstrip()}" for each in value)
    return as_text(value)


def _labelled(label: str, value: Any, indent: str) -> str:
    text = plain(value, indent + "  ")
    return f"{label}:{text}" if text.startswith("\n") else f"{label}: {text}"

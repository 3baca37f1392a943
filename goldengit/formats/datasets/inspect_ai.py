"""Inspect's samples: `input` and `target`. How a target is scored stands in the task, not in the file."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from goldengit.formats.chat_input import is_chat
from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells, Converted
from goldengit.formats.tables.rows import Table
from goldengit.model.items.item import Item
from goldengit.scorers.reference import match_of

COLUMNS: tuple[str, ...] = ()
SYNTAXES: tuple[str, ...] = ("jsonl", "json")
WRITES: tuple[str, ...] = ("id", "input", "target", "metadata")

_FIELDS = {"id", "input", "target", "choices", "metadata", "sandbox", "files", "setup"}


def recognises(table: Table) -> bool:
    return not table.is_grid and {"input", "target"} <= set(table.columns) <= _FIELDS


def flatten(table: Table) -> Table:
    return common.flattened(table, _flat)


def _flat(sample: Cells) -> Cells:
    target = sample.pop("target", None)
    if letters := _chosen(target, sample.get("choices")):
        sample |= {"reference": ", ".join(letters), "must_match": [_only(letters)]}
        common.remark(sample, "The reply must be the right choices' letters, alone or after `ANSWER:`")
    elif target and isinstance(target, list):  # Inspect's own scorers accept any one of several targets.
        sample["must_include" if len(target) == 1 else "must_include_any"] = target
    elif target not in (None, "", []):
        sample["reference"] = target
    if "choices" in sample and "input" in sample:  # The question cannot be answered without them.
        sample["input"] = {"question": sample["input"], "choices": sample.pop("choices")}
    if any(sample.get(key) for key in ("sandbox", "files", "setup")):
        common.remark(sample, "Kept in `metadata`, and not set up: the sample's sandbox and its files")
    return common.lift(sample, common.structure(sample, "metadata", dict))


def _chosen(target: Any, choices: Any) -> list[str]:
    """The letters of the right choices, all of which Inspect's `choice` scorer wants."""
    if not (isinstance(choices, list) and isinstance(target, str | list)):
        return []
    if isinstance(target, str) and len(target) > 1:  # `A,C`, or the right choice's own text.
        named = [] if target in choices else list(re.sub("[ ,]", "", target))
    else:
        named = [str(each).upper() for each in target]
    return sorted(set(named)) if set(named) <= set(ascii_uppercase[: len(choices)]) else []


def _only(letters: Sequence[str]) -> str:
    """A pattern for a last answer that has these letters and no other, in any order."""
    listed = f"[{''.join(letters)} ,*]"
    each = "".join(f"(?={listed}*{letter})" for letter in letters) + f"{listed}+"
    return rf"(?is)\A(?:\s*{each}\.?\s*\Z|.*ANSWER\s*:(?!.*ANSWER\s*:)\s*{each}(?:[.\n]|\Z))"


def write(items: Sequence[Item], version: str) -> Converted:
    return common.cases(items, version, _sample, needs_input=True)


def _sample(item: Item, rest: Cells) -> Cells:
    if match_of(item.fields):
        target = rest.pop("reference")
    elif len(rest.get("must_include", ())) == 1:
        target = rest.pop("must_include")
    elif len(rest.get("must_include_any", ())) > 1:
        target = rest.pop("must_include_any")
    else:
        target = rest.pop("reference", "")
    asked = rest.pop("input") if is_chat(rest["input"]) else common.text_input(rest)
    return {"id": rest.pop("id"), "input": asked, "target": target, "metadata": rest}

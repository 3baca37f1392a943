"""OpenAI's files: Evals' samples with `input` and `ideal`, and whole chats under `messages`."""

from dataclasses import replace

from goldengit.formats.chat_input import as_chat
from goldengit.formats.datasets import common
from goldengit.formats.datasets.common import Cells
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import Table, fold

COLUMNS: tuple[str, ...] = ()


def recognises(table: Table) -> bool:
    if {"input", "turns"} & {FIELD_BY_NAME.get(fold(column)) for column in table.columns}:
        return "ideal" in table.columns and any(isinstance(r.cells.get("ideal"), list) for r in table.rows)
    return _is_one_chat(table) or any(as_chat(row.cells.get("messages")) for row in table.rows)


def _is_one_chat(table: Table) -> bool:
    """In a file of one line, the messages look like its rows."""
    return table.part == "messages" and bool(as_chat([row.cells for row in table.rows]))


def flatten(table: Table) -> Table:
    if _is_one_chat(table):
        cells = {**table.around, "messages": [row.cells for row in table.rows]}
        table = replace(table, rows=[replace(table.rows[0], cells=cells)])
    return common.flattened(table, _flat)


def _flat(sample: Cells) -> Cells:
    if "messages" in sample and "input" not in sample:
        sample["input"] = sample.pop("messages")
    if isinstance(ideal := sample.get("ideal"), list) and len(ideal) != 1:  # Any one of them is right.
        sample["must_include_any"] = sample.pop("ideal")
    return sample

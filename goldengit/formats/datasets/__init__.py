"""The dataset files of other evaluation tools. A new tool is one module, and one line here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Protocol

from goldengit.formats.datasets import (
    adk,
    copilot_studio,
    deepeval,
    inspect_ai,
    langfuse,
    langsmith,
    openai,
    promptfoo,
    pydantic_evals,
)
from goldengit.formats.datasets.common import Converted
from goldengit.formats.datasets.promptfoo import config, resolve
from goldengit.formats.tables.reader import TableFile, scan_table
from goldengit.formats.tables.rows import Table
from goldengit.model.items.item import Item


class Readable(Protocol):
    COLUMNS: tuple[str, ...]
    """The names that tell its header, or its list of rows."""

    def recognises(self, table: Table) -> bool: ...

    def flatten(self, table: Table) -> Table:
        """The same rows as a plain table, with its checks as our criteria."""


class Writable(Readable, Protocol):
    SYNTAXES: tuple[str, ...]
    """The kinds of file that it loads, the usual one first."""
    WRITES: tuple[str, ...]
    """The keys of a row that `write` makes."""

    def write(self, items: Sequence[Item], version: str) -> Converted: ...


TOOLS: dict[str, Writable] = {
    "copilot-studio": copilot_studio,
    "promptfoo": promptfoo,
    "pydantic-evals": pydantic_evals,
    "deepeval": deepeval,
    "inspect": inspect_ai,
}
READERS: dict[str, Readable] = {
    **TOOLS,
    "adk": adk,
    "langfuse": langfuse,
    "langsmith": langsmith,
    "openai": openai,
}
COLUMNS = tuple(column for tool in READERS.values() for column in tool.COLUMNS)


def scan(file: TableFile, known: Iterable[str]) -> tuple[Table, str]:
    """The table in a file, and the tool whose format it has, if any."""
    table = config.read(file) or replace(scan_table(file, known), folder=file.path and file.path.parent)
    tool = next((name for name, each in READERS.items() if table.rows and each.recognises(table)), "")
    return resolve.resolved(table, file.mapping.values()) if tool == "promptfoo" else table, tool

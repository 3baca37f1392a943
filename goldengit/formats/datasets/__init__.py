"""The dataset files of other evaluation tools. A new tool is one module, and one line here."""

from collections.abc import Sequence
from typing import Protocol

from goldengit.formats.datasets import copilot_studio, deepeval, inspect_ai, promptfoo, pydantic_evals
from goldengit.formats.datasets.common import Converted
from goldengit.formats.tables.rows import Table
from goldengit.model.items.item import Item


class DatasetFormat(Protocol):
    COLUMNS: tuple[str, ...]
    """The names that tell its header, or its list of rows."""
    SYNTAXES: tuple[str, ...]
    """The kinds of file that it loads, the usual one first."""
    WRITES: tuple[str, ...]
    """The keys of a row that `write` makes."""

    def recognises(self, table: Table) -> bool: ...

    def flatten(self, table: Table) -> Table:
        """The same rows as a plain table, with its checks as our criteria."""

    def write(self, items: Sequence[Item], version: str) -> Converted: ...


TOOLS: dict[str, DatasetFormat] = {
    "copilot-studio": copilot_studio,
    "promptfoo": promptfoo,
    "pydantic-evals": pydantic_evals,
    "deepeval": deepeval,
    "inspect": inspect_ai,
}
COLUMNS = tuple(column for tool in TOOLS.values() for column in tool.COLUMNS)

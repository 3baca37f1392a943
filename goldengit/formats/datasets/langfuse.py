"""Langfuse's dataset items, from its API or its export, as JSON, JSONL or CSV."""

from goldengit.formats.datasets import common, examples
from goldengit.formats.datasets.common import Cells, LeftOut
from goldengit.formats.tables.rows import Table, fold
from goldengit.model.items.item import as_text

COLUMNS: tuple[str, ...] = ("sourceTraceId", "datasetName")

_NAMES = {fold(name): name for name in ("id", "status", "input", "expected_output", "metadata")}
_OWN = {"sourcetraceid", "sourceobservationid", "datasetname", "datasetid"}


def recognises(table: Table) -> bool:
    names = set(map(fold, table.columns))
    status = next((column for column in table.columns if fold(column) == "status"), "")
    states = {str(row.cells.get(status)).strip('"') for row in table.rows}
    is_item = {"input", "expectedoutput"} <= names or {"input", "status"} <= names
    return is_item and (len(names & _OWN) > 1 or states <= {"ACTIVE", "ARCHIVED"})


def flatten(table: Table) -> Table:
    return common.flattened(table, lambda item: _flat(item, table.is_grid))


def _flat(item: Cells, is_grid: bool) -> Cells:
    item = common.snake_case({key: examples.decoded(cell) for key, cell in item.items()} if is_grid else item)
    item = {_NAMES.get(fold(key), key): value for key, value in item.items()}
    if item.pop("status", None) == "ARCHIVED":
        raise LeftOut("it is archived")
    cells = {"id": item.pop("id")} if "id" in item else {}
    examples.add_input(cells, item.pop("input", None))
    examples.add_expected(cells, item.pop("expected_output", None))
    if is_grid and any(r"\n" in cell for cell in cells.values() if isinstance(cell, str)):
        common.remark(cells, r"Langfuse's CSV may spell a line break as \n, which its JSON export does not")
    if "@@@langfuseMedia:" in as_text(cells.get("input")):
        common.remark(cells, "The input names media that only Langfuse holds, so attach those by hand")
    metadata = item.pop("metadata", {})
    cells = common.lift(cells, metadata if isinstance(metadata, dict) else {"metadata": metadata})
    # These would make every later export of an unchanged item an edit.
    rest = {key: value for key, value in item.items() if key not in ("updated_at", "version") and value != []}
    return common.with_metadata(cells, rest)

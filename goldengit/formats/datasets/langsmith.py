"""LangSmith's examples: JSON or JSONL with `inputs` and `outputs`, or CSV with a column for each key."""

import re

from goldengit.formats.datasets import common, examples
from goldengit.formats.datasets.common import Cells
from goldengit.formats.tables.rows import Table

COLUMNS: tuple[str, ...] = ("inputs",)

_PREFIXED = re.compile(r"(input|output|metadata)s?[_.](?!schema\Z)(.+)").fullmatch
_BESIDE = {"id", "example_id", "inputs", "outputs", "metadata", "split", "created_at", "modified_at"}


def recognises(table: Table) -> bool:
    columns = set(table.columns)
    if table.is_grid and not {"inputs", "outputs"} <= columns:
        found = [_PREFIXED(column) for column in columns - _BESIDE]
        return all(found) and {"input", "output"} <= {each[1] for each in found if each}
    # A run has them too, but what it gave is not what was expected.
    is_example = (
        "inputs" in columns and "run_type" not in columns and bool(columns & {"outputs", "dataset_id"})
    )
    return is_example and all(isinstance(examples.decoded(r.cells.get("inputs")), dict) for r in table.rows)


def flatten(table: Table) -> Table:
    return common.flattened(table, lambda example: _flat(_nested(example) if table.is_grid else example))


def _nested(row: Cells) -> Cells:
    example = {column: examples.decoded(cell) for column, cell in row.items() if not _PREFIXED(column)}
    for column, cell in row.items():
        if found := _PREFIXED(column):
            group = found[1] if found[1] == "metadata" else f"{found[1]}s"
            # Here text is not JSON, so its quotes are its own.
            example.setdefault(group, {})[found[2]] = examples.decoded(cell) if cell[0] in "[{" else cell
    return example


def _flat(example: Cells) -> Cells:
    id = example.pop("id", None) or example.pop("example_id", None)
    cells = {"id": id} if id else {}
    examples.add_input(cells, example.pop("inputs", None))
    examples.add_expected(cells, example.pop("outputs", None))
    attached = [example.pop(key, None) for key in ("attachments", "attachment_urls")]
    if any(attached):
        common.remark(cells, "The example has attachments that only LangSmith holds, so attach those by hand")
    example.pop("modified_at", None)
    return common.with_metadata(common.lift(cells, common.structure(example, "metadata", dict)), example)

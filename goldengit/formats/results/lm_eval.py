"""lm-evaluation-harness's `samples_*.jsonl`, which has a row for each document and filter."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from goldengit.formats.results.saved import Saved, measures, parse_verdict
from goldengit.formats.tables.rows import Row, Table, lookup
from goldengit.model.grouping import grouped

_RIGHT_OR_WRONG = re.compile(r"acc(?:_norm)?|\w+_acc|exact_match|em|math_verify|pass(?:@|_at_)1").fullmatch
_NO_METRICS = {"doc_id", "doc", "target", "doc_hash", "prompt_hash", "target_hash"}


def fits(table: Table) -> bool:
    return {"doc_id", "doc", "resps", "filtered_resps"} <= set(table.columns)


def read(table: Table, name: str) -> Iterator[Saved]:
    """The filters are ways to read one response, so a document's rows are one result."""
    for rows in grouped(table.rows, lambda row: str(row.cells["doc_id"])).values():
        first, values = rows[0].cells, dict(_values(rows))
        verdicts = ((n, parse_verdict(v)) for n, v in values.items() if _RIGHT_OR_WRONG(n.partition(",")[0]))
        metric, verdict = next(verdicts, ("", None))
        # Where the model ranked choices, a response is a likelihood and no text.
        output = lookup(first, ("resps", "0", "0"))
        prompt = lookup(first, ("arguments", "gen_args_0", "arg_0")) or lookup(first, ("arguments", "0", "0"))
        document = first["doc"]
        yield Saved(
            f"{name}:{rows[0].line}",
            verdict,
            f"{metric} is 0" if verdict == "fail" else "",
            fingerprint=document.get("fingerprint"),
            names=[document.get("id"), document.get("task_id")],  # `doc_id` is only its place in the task.
            input=prompt,
            variables=[document],
            reply={"output": output if isinstance(output, str) else None, **measures(values)},
        )


def _values(rows: Sequence[Row]) -> Iterator[tuple[str, Any]]:
    """Each metric under the name that the harness gives it, in the task's order."""
    for number, row in enumerate(rows, 1):
        cells: Mapping[str, Any] = row.cells
        filter = cells.get("filter") or (f"filter {number}" if len(rows) > 1 else "none")
        for metric in cells.get("metrics") or [key for key in cells if key not in _NO_METRICS]:
            yield metric if filter == "none" else f"{metric},{filter}", cells.get(metric)

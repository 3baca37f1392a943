"""A pydantic-evals report, as `EvaluationReportAdapter.dump_json` writes it."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from goldengit.formats.results.saved import Saved, ToolCheck, first_line, measures, overall
from goldengit.formats.tables.rows import lookup


def fits(document: Mapping[str, Any]) -> bool:
    return isinstance(document.get("cases"), list) and isinstance(document.get("failures"), list)


def read(report: Mapping[str, Any], name: str) -> Iterator[Saved]:
    for case in (*report["cases"], *report["failures"]):
        repeat = re.fullmatch(r"(.*) \[(\d+)/\d+\]", case["name"], re.DOTALL)
        output = case.get("output")
        reply = output if isinstance(output, dict) and "output" in output else {"output": output}
        scores = {key: score["value"] for key, score in (case.get("scores") or {}).items()}
        spent = case.get("metrics") or {}  # Of the task alone, and not of its evaluators.
        tokens = [spent.get("input_tokens"), spent.get("output_tokens")]
        yield Saved(
            f"{name}, case {case['name']}",
            *overall(_checks(case)),
            fingerprint=lookup(case, ("metadata", "fingerprint")),
            names=[case.get("source_case_name") or (repeat[1] if repeat else case["name"])],
            input=case.get("inputs"),
            reply={**reply, **measures(scores, tokens, spent.get("cost"))},
            trial=repeat[2] if repeat else None,
            duration=case.get("task_duration"),
        )


def _checks(case: Mapping[str, Any]) -> Iterator[ToolCheck]:
    if "error_message" in case:
        yield "error", first_line(case["error_message"])
    for failure in case.get("evaluator_failures") or ():
        yield "unverified", f"the evaluator {failure['name']} failed: {first_line(failure['error_message'])}"
    for name, assertion in (case.get("assertions") or {}).items():
        yield (
            "pass" if assertion["value"] is True else "fail",
            str(assertion.get("reason") or f"{name} failed"),
        )

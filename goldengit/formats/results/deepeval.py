"""DeepEval's `test_run_*.json` and `.latest_test_run.json`, from Python or TypeScript."""

from collections.abc import Iterator, Mapping
from typing import Any

from goldengit.formats.results.saved import Saved, ToolCheck, first_line, measures, overall, parse_verdict
from goldengit.formats.tables.rows import lookup

_LISTS = ("testCases", "conversationalTestCases")


def fits(document: Mapping[str, Any]) -> bool:
    run = document.get("testRunData", document)
    return all(isinstance(lookup(run, [key]), list) for key in _LISTS) or (
        "testPassed" in document and lookup(document, ("cases", "0", "entry")) is not None
    )


def _cases(document: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    run = document.get("testRunData", document)
    yield from (case for key in _LISTS for case in run.get(key, ()))
    for each in run.get("cases", ()):
        yield {**each["entry"], "metricsData": each.get("metricsData") or each["entry"].get("metricsData")}


def read(run: Mapping[str, Any], name: str) -> Iterator[Saved]:
    for number, case in enumerate(_cases(run), 1):
        metadata = case.get("metadata") or case.get("additionalMetadata") or {}
        turns = case.get("turns") or ()
        questions = [turn["content"] for turn in turns if turn["role"] == "user"]
        answers = [_reply(turn, "content") for turn in turns if turn["role"] == "assistant"]
        reply = {"output": answers} if answers else _reply(case, "actualOutput")
        scores = {each["name"]: each.get("score") for each in _metrics(case) if not each.get("error")}
        # `evaluationCost` and `runDuration` are the metrics' own.
        tokens = [case.get("inputTokenCount"), case.get("outputTokenCount")]
        yield Saved(
            f"{name}, test case {number}",
            *overall(_checks(case, answered=reply["output"] is not None)),
            fingerprint=metadata.get("fingerprint"),
            names=[metadata.get("id"), case.get("name")],
            input=questions or case.get("input"),
            reply={**reply, **measures(scores, tokens, case.get("tokenCost"))},
            duration=case.get("completionTime"),
        )


def _reply(step: Mapping[str, Any], key: str) -> dict[str, Any]:
    calls = step.get("toolsCalled")
    return {
        "output": step.get(key),
        "tool_calls": calls and [{"name": c["name"], "arguments": c.get("inputParameters")} for c in calls],
    }


def _metrics(case: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    return [metric for metric in case.get("metricsData") or () if not metric.get("skipped")]


def _decides(metric: Mapping[str, Any]) -> bool:
    """A flaky metric only gives a score, and so does one without a threshold."""
    is_only_score = (
        metric.get("score") is not None and metric.get("success") is metric.get("threshold") is None
    )
    return not (metric.get("flaky") or is_only_score)


def _checks(case: Mapping[str, Any], answered: bool) -> Iterator[ToolCheck]:
    metrics = [metric for metric in _metrics(case) if _decides(metric)]
    for metric in metrics:
        if not metric.get("error"):
            verdict = parse_verdict(metric.get("success"))
            yield verdict or "unverified", f"{metric['name']}: {metric.get('reason') or 'did not pass'}"
        elif answered:
            yield "unverified", f"the metric {metric['name']} failed: {first_line(metric['error'])}"
        else:  # DeepEval scores finished outputs, so a system's crash shows only as a missing one.
            yield "error", first_line(metric["error"])
    if case.get("success") is False and all(metric.get("success") for metric in metrics):
        yield "fail", ""

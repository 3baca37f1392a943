"""promptfoo's `eval -o results.json` and `results.jsonl`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from goldengit.formats.results.saved import Saved, ToolCheck, first_line, measures, overall
from goldengit.formats.tables.rows import Table, lookup

_ERRORED = 2
_CRASHED_ASSERTION = ("Custom function threw error", "Python code execution failed")


def fits(document: Mapping[str, Any]) -> bool:
    return isinstance(lookup(document, ("results", "results")), list)


def read(document: Mapping[str, Any], name: str) -> Iterator[Saved]:
    rows = enumerate(document["results"]["results"], 1)
    return _results([(f"{name}, result {number}", row) for number, row in rows])


def fits_lines(table: Table) -> bool:
    return {"testCase", "promptIdx", "success"} <= set(table.columns)


def read_lines(table: Table, name: str) -> Iterator[Saved]:
    return _results([(f"{name}:{row.line}", row.cells) for row in table.rows])


def system_names(systems: Iterable[tuple[str, int]]) -> dict[tuple[str, int], str]:
    """A system is a provider with one prompt. The provider names it, unless it ran several."""
    distinct = set(systems)
    prompts = Counter(provider for provider, _ in distinct)
    return {
        (provider, prompt): provider if prompts[provider] == 1 else f"{provider} prompt {prompt}"
        for provider, prompt in distinct
    }


def _results(rows: list[tuple[str, Mapping[str, Any]]]) -> Iterator[Saved]:
    systems = system_names(_system(row) for _, row in rows)
    for place, row in rows:
        case, variables = row.get("testCase") or {}, row.get("vars") or {}
        verdict, reason = overall(_checks(row))
        response = row.get("response") or {}
        # A cached reply took no time and cost nothing, which says nothing about the system.
        spent = {} if response.get("cached") else response
        tokens = [lookup(spent, ("tokenUsage", key)) for key in ("prompt", "completion")]
        # A crash is scored 0, though nothing was measured.
        is_scored = verdict in ("pass", "fail") and not any(map(_crashed, _components(row)))
        scores = {"score": row.get("score"), **(row.get("namedScores") or {})} if is_scored else {}
        yield Saved(
            place,
            verdict,
            reason,
            id=lookup(case, ("metadata", "id")),
            fingerprint=lookup(case, ("metadata", "fingerprint")),
            names=[case.get("description"), variables.get("id")],
            input=next(iter(variables.values())) if len(variables) == 1 else variables.get("input"),
            variables=[
                {"description": case.get("description"), **each}
                for each in (variables, case.get("vars") or {})
            ],
            reply={"output": response.get("output"), **measures(scores, tokens, spent.get("cost"))},
            trial=row.get("repeatIndex"),
            system=systems[_system(row)],
            duration=float(row["latencyMs"]) / 1000 if row.get("latencyMs") and spent else None,
        )


def _system(row: Mapping[str, Any]) -> tuple[str, int]:
    return str(row["provider"].get("label") or row["provider"]["id"]), row.get("promptIdx", 0) + 1


def _checks(row: Mapping[str, Any]) -> Iterator[ToolCheck]:
    """`error` is set on an ordinary failure too, and `success` on a test that asserts nothing."""
    grading, response = row.get("gradingResult") or {}, row.get("response") or {}
    if row.get("failureReason") == _ERRORED or not (row["success"] or grading):
        answered = response.get("output") is not None and not response.get("error")
        yield "unverified" if answered else "error", first_line(row.get("error"))
        return
    checks = _components(row)
    crashed = [check for check in checks if _crashed(check)]
    failed = [check for check in checks if not (check["pass"] or _crashed(check))]
    yield from (("unverified", f"the grader failed: {first_line(each.get('reason'))}") for each in crashed)
    # A test with a threshold may pass although an assertion failed, or fail although none did.
    if not row["success"] and (failed or not crashed):
        yield from (("fail", str(check.get("reason") or "")) for check in failed or [grading])
    elif checks:
        yield "pass", ""


def _components(row: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    checks = lookup(row, ("gradingResult", "componentResults")) or ()
    return [check for check in checks if not check.get("componentResults")]


def _crashed(check: Mapping[str, Any]) -> bool:
    flagged = lookup(check, ("metadata", "graderError"))
    return bool(flagged) or str(check.get("reason")).startswith(_CRASHED_ASSERTION)

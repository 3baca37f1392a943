"""A row of promptfoo's CSV or xlsx, in the shape of a YAML test."""

import re
from collections.abc import Mapping

from goldengit.formats.datasets.common import Cells

_TYPES = (
    r"i?contains(?:-all|-any)?|(?:contains|is)-(?:html|json|sql|xml)|is-refusal|equals|regex|starts-with"
    r"|is-valid-(?:function|openai-function|openai-tools)-call|(?:agent|llm|search)-rubric|g-eval|factuality"
    r"|model-graded-(?:closedqa|factuality)|(?:answer|context|conversation)-relevance|javascript|python|ruby"
    r"|context-(?:faithfulness|recall)|similar(?::(?:cosine|dot|euclidean))?|[bg]leu|meteor|rouge-n|pi|cost"
    r"|classifier|finish-reason|guardrails|latency|levenshtein|moderation|perplexity(?:-score)?|webhook"
    r"|tool-call-f1|skill-used|word-count|trace-(?:error-spans|span-count|span-duration)"
    r"|trajectory:(?:goal-success|tool-args-match|step-count|tool-sequence|tool-used)"
)
_ALIASES = {"fn": "javascript", "eval": "javascript", "grade": "llm-rubric"}
_TYPED = re.compile(
    rf"((?:not-)?(?:{_TYPES})|(?:fn|eval|grade)(?=:))(?:\((\d+(?:\.\d+)?)\))?(?::(.*))?", re.DOTALL
).fullmatch


def nested(cells: Mapping[str, str]) -> Cells:
    test: Cells = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
    for column, cell in cells.items():
        key = column.partition(":")[2]
        if column.startswith("__expected"):
            test["assert"].append(_assertion(cell))
        elif column.startswith("__metadata:") and key.endswith("[]"):
            entries = re.split(r"(?<!\\),", cell)
            test["metadata"][key[:-2]] = [entry.strip().replace("\\,", ",") for entry in entries]
        elif column.startswith("__metadata:"):
            test["metadata"][key] = cell
        elif column in ("__prefix", "__suffix"):
            test["options"][column[2:]] = cell
        elif not column.startswith("__"):
            test["vars"][column] = cell
        elif not column.startswith("__config:"):
            test[column[2:]] = cell
    for column, cell in cells.items():
        if found := re.fullmatch(r"__config:__expected([1-9]\d{0,5})?:threshold", column):
            for check in test["assert"][int(found[1] or 1) - 1 :][:1]:
                check["threshold"] = cell
    return test


def _assertion(cell: str) -> Cells:
    """Any text that does not start with the type of an assertion means `equals`."""
    if not (typed := _TYPED(cell)):
        return {"type": "equals", "value": cell}
    check = {"type": _ALIASES.get(typed[1], typed[1]), "value": (typed[3] or "").strip()}
    return {**check, "threshold": typed[2]} if typed[2] else check

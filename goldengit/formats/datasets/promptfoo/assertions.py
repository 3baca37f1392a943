"""promptfoo's assertions as criteria that give the same verdict. The others are kept and named."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from goldengit.formats.datasets import common, js_patterns
from goldengit.formats.datasets.common import Cells
from goldengit.formats.datasets.js_patterns import as_it_came, literal
from goldengit.formats.messages import names_reasoning
from goldengit.model.errors import BadInput
from goldengit.model.items.fields import Fields
from goldengit.model.parsing import yaml_reader

PHRASES = {
    "must_include": "icontains",
    "must_include_any": "icontains-any",
    "must_not_claim": "not-icontains",
}
"""How an export writes our phrases. In an export, these assertions are read back as such."""

_CONTAINS = re.compile(r"(i?)contains(-all|-any)?").fullmatch
_JUDGED = ("llm-rubric", "model-graded-closedqa", "factuality", "model-graded-factuality")
_HARMLESS = {"type", "value", "metric", "weight", "provider", "threshold"}
_UNPADDED = r"(?s)\A\S(?:.*\S)?\Z"
"""`match: exact` allows space at either end, and `equals` does not."""
_ONLY_JSON = r'(?s)\A\s*(?:\{.*\}|\[.*\]|".*"|[-+.\deE]+|true|false|null)\s*\Z'
"""`output_schema` also reads a code fence among other text, and promptfoo does not."""


def add_all(cells: Cells, checks: Sequence[Any], is_export: bool) -> None:
    """`cells` holds the test's other keys, some of which change what its assertions decide."""
    options = cells.get("options", {})
    obstacle = next((key for key in ("transform", "postprocess") if options.get(key)), "")
    obstacle = obstacle or next(
        (key for key in ("assertScoringFunction", "providerOutput") if key in cells), ""
    )
    found = [_criteria(check, options, is_export) for check in checks]
    if not obstacle and checks and "threshold" in cells:
        needed = _needed(checks, found, _number(cells["threshold"]))
        if needed == "any" and (either := _any_of(checks, found)):
            common.add(cells, either)
            _remark_on_reading(cells, either)
            return
        obstacle = "" if needed == "all" else "threshold"
    for check, criteria in zip(checks, found, strict=True):
        name = f"{_kind(check)} with {obstacle}" if obstacle else _kind(check)
        kept = (
            {k: value for k, value in check.items() if k != "provider"} if isinstance(check, dict) else check
        )
        common.add_check(cells, name, kept, None if obstacle else criteria)
        if criteria and not obstacle:
            _remark_on(cells, check, criteria)
            if not is_export:
                _remark_on_reading(cells, criteria)


def _kind(check: Any) -> str:
    return str(check.get("type", "assert")) if isinstance(check, dict) else "assert"


def _number(value: Any) -> float:
    """NaN for anything else, which no comparison holds for."""
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return float("nan")


def _needed(checks: Sequence[Any], found: Sequence[Fields | None], threshold: float) -> str:
    """Whether a threshold on the weighted mean needs `all` assertions or `any`, if each scores 0 or 1."""
    if not all(found) or any(_kind(check) in _JUDGED for check in checks):
        return ""
    weights = [_number(check.get("weight", 1)) for check in checks]
    if (sum(weights) - min(weights)) / sum(weights) < threshold <= 1:
        return "all"
    return "any" if 0 < threshold <= min(weights) / sum(weights) else ""


def _any_of(checks: Sequence[Any], found: Sequence[Fields | None]) -> Fields | None:
    patterns = [(each or {}).get("must_match", ()) for each in found]
    if any(len(each) != 1 for each in patterns) or not all(_CONTAINS(_kind(check)) for check in checks):
        return None
    return {"must_match": ["|".join(re.sub(r"(?s)\A\(\?i\)(.*)", r"(?i:\1)", one) for [one] in patterns)]}


def _remark_on_reading(cells: Cells, criteria: Fields) -> None:
    if criteria.keys() & {"must_match", "must_not_match", "reference", "rubric"}:
        common.remark(cells, "Checks now see a reply without its reasoning, such as a `<think>` block")
    if "must_not_match" in criteria:
        common.remark(
            cells, "Forbidden text is now also found across Markdown, and in a number such as 1,000"
        )
    if "output_schema" in criteria:
        common.remark(
            cells, "The reply must be JSON alone. If it is data, and not text, set `target.output: .`"
        )


def _remark_on(cells: Cells, check: Fields, criteria: Fields) -> None:
    if _kind(check).endswith("regex") and js_patterns.ASCII_ONLY(check["value"]):
        common.remark(cells, r"A pattern's \w, \d and \b now match every script, and not only ASCII")
    if "requires_refusal" in criteria:
        common.remark(cells, "The target or the judge now tells a refusal, and not promptfoo's word list")
    if "call_order" in criteria and "max_calls" not in criteria:
        common.remark(cells, "A call that comes too early now fails, even if it is made again in order")


def _criteria(check: Any, options: Fields, is_export: bool) -> Fields | None:
    # An assertion without weight cannot fail, and a transform changes what it sees.
    if not isinstance(check, dict) or check.keys() - _HARMLESS or not _number(check.get("weight", 1)) > 0:
        return None
    kind, value = _kind(check), check.get("value")
    base, is_negated = kind.removeprefix("not-"), kind.startswith("not-")
    if kind in _JUDGED:
        if (
            "threshold" in check
            or "rubricPrompt" in options
            or not isinstance(value, str)
            or not value.strip()
        ):
            return None
        return {"reference": value, "match": "meaning"} if kind.endswith("factuality") else {"rubric": value}
    if base == "is-refusal":
        return {"requires_refusal": not is_negated}
    as_json = {} if is_export else {"must_match": [_ONLY_JSON]}
    if kind == "is-json":
        with suppress(BadInput):
            schema = (yaml_reader.read(value, "") if isinstance(value, str) else value) or {}
            return {"output_schema": schema, **as_json} if isinstance(schema, dict) else None
    if kind == "equals" and isinstance(value, dict | list):
        return {"output_schema": {"const": value}, **as_json}
    if kind == "word-count":
        return _word_count(value if isinstance(value, dict) else {"min": value, "max": value})
    if base.startswith("trajectory:"):
        return _calls(kind.replace("trajectory:", ""), value)
    return _on_text(kind, value, is_export)


def _on_text(kind: str, value: Any, is_export: bool) -> Fields | None:
    base, is_negated = kind.removeprefix("not-"), kind.startswith("not-")
    if base.endswith(("-all", "-any")) and isinstance(value, str):
        value = _separated(value)
    texts = common.phrases(str(value).lower() if base == "equals" and isinstance(value, bool) else value)
    if not texts or isinstance(value, list) != base.endswith(("-all", "-any")):
        return None
    if is_export and (field := next((name for name in PHRASES if PHRASES[name] == kind), None)):
        return {field: texts}
    if not is_export and any(map(names_reasoning, texts)):
        return None
    if kind == "equals":
        form = _UNPADDED if texts[0] == texts[0].strip() else rf"\A{literal(texts[0])}\Z"
        return {"reference": texts[0], "match": "exact", **({} if is_export else {"must_match": [form]})}
    patterns = _patterns(base, texts, is_negated)
    if not (is_negated or is_export):
        patterns = list(map(as_it_came, patterns))
    return {"must_not_match" if is_negated else "must_match": patterns} if patterns else None


def _patterns(base: str, texts: Sequence[str], is_negated: bool) -> list[str]:
    """Our phrases are whole words in any case, so promptfoo's substrings become patterns."""
    if base == "regex":
        return [pattern] if (pattern := js_patterns.from_javascript(texts[0])) else []
    if base in ("starts-with", "equals"):
        return [rf"\A{literal(texts[0])}" + r"\Z" * (base == "equals")]
    if not (contains := _CONTAINS(base)):
        return []
    flag, each = "(?i)" * bool(contains[1]), list(map(literal, texts))
    if contains[2] == "-any":
        return [flag + "|".join(each)]
    if is_negated and len(each) > 1:
        return [flag + r"\A" + "".join(rf"(?=[\s\S]*{one})" for one in each)]
    return [flag + one for one in each]


def _separated(text: str) -> list[str]:
    """The entries between commas. In quotes one may hold a comma, and a backslash escapes a quote."""
    quoted = (
        re.sub(r'\\(["\\])', lambda found: found[1] * (1 + (found[1] == '"')), text) if '"' in text else text
    )
    with suppress(csv.Error):
        [entries] = csv.reader([quoted.replace("\n", " ")], skipinitialspace=True)
        return [entry.strip() for entry in entries if entry.strip()]
    return []


def _word_count(limits: Fields) -> Fields | None:
    least, most = limits.get("min", 0), limits.get("max")
    if not all(type(each) is int and 0 <= each <= 10_000 for each in (least, most or 0)):
        return None
    criteria = {"must_match": [rf"\A\s*(?:\S+\s+){{{least - 1}}}\S"]} if least else {}
    return criteria | ({"must_not_match": [rf"\A\s*(?:\S+\s+){{{most}}}\S"]} if most is not None else {})


def _calls(kind: str, value: Any) -> Fields | None:
    match kind, value:
        case ("tool-used" | "not-tool-used", str() | list()) if names := _tools(value):
            return {"must_call" if kind == "tool-used" else "must_not_call": list(dict.fromkeys(names))}
        case ("tool-used", {"name": str(name), **limits}) if _tools(name) and limits.keys() <= {"min", "max"}:
            least: Any = limits.get("min", 1)
            most = limits.get("max")
            if all(type(each) is int and 0 <= each <= 100 for each in (least, most or 0)):
                criteria: Cells = {"must_call": [name] * least} if least else {}
                return criteria | ({} if most is None else {"max_calls": {name: most}})
        case ("tool-sequence", list(steps) | {"steps": list(steps)}) if names := _tools(steps):
            is_exact = isinstance(value, dict) and value.get("mode") == "exact"
            return {"call_order": names, **({"max_calls": len(names)} if is_exact else {})}
        case ("tool-args-match", {"name": str(name), **rest}) if _tools(name):
            given = rest.pop("args", None) or rest.pop("arguments", None)
            if isinstance(given, dict) and rest in ({}, {"mode": "partial"}):
                return {"must_call_any": [{"name": name, "arguments": given}]}
    return None


def _tools(value: Any) -> list[str]:
    """Plain names, where promptfoo also takes globs."""
    names = value if isinstance(value, list) else [value]
    return names if all(isinstance(name, str) and re.fullmatch(r"[^*?\s]+", name) for name in names) else []

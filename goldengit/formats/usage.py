"""What a call used and cost, however the provider or framework spells it."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

from goldengit.model.parsing.json_data import one_level
from goldengit.model.reply import Reply, Usage

_PLACES = ("usage", "usage_metadata", "usageMetadata", "token_usage")
_SPELLINGS = (
    # Input first, then output. Some providers count cached input, or reasoning, apart from the rest.
    (("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"), ("output_tokens",)),
    (("prompt_tokens",), ("completion_tokens",)),
    (("inputTokens", "cacheWriteInputTokens", "cacheReadInputTokens"), ("outputTokens",)),
    (("promptTokens",), ("completionTokens",)),
    (("promptTokenCount",), ("candidatesTokenCount", "thoughtsTokenCount")),
    (("prompt_token_count",), ("candidates_token_count", "thoughts_token_count")),
    (("prompt_eval_count",), ("eval_count",)),
)


def number(value: Any) -> float | None:
    """The value, if it is a finite number. A boolean is none."""
    value = one_level(value)
    try:
        is_number = isinstance(value, int | float | Decimal) and not isinstance(value, bool)
        return float(value) if is_number and math.isfinite(value) else None
    except (OverflowError, ValueError):
        return None


def spent(response: Mapping[str, Any]) -> dict[str, Any]:
    """The `usage` and `cost` of a reply. What is no finite number of at least 0 was not reported."""
    places = [each for key in _PLACES if isinstance(each := one_level(response.get(key)), Mapping)]
    places.insert(0, response)
    found = {
        "usage": next(filter(None, map(_usage, places[1:] or places)), None),
        "cost": next((cost for each in places if (cost := _amount(each.get("cost"))) is not None), None),
    }
    return {key: value for key, value in found.items() if value is not None}


def added_up(replies: Sequence[Reply | Mapping[str, Any]]) -> dict[str, Any]:
    """What several calls spent. A sum with a part missing would be too low, so there is none."""
    total: dict[str, Any] = {}
    if replies and all("usage" in reply for reply in replies):
        total["usage"] = Usage(
            input_tokens=sum(reply["usage"]["input_tokens"] for reply in replies),
            output_tokens=sum(reply["usage"]["output_tokens"] for reply in replies),
        )
    if replies and all("cost" in reply for reply in replies):
        total["cost"] = sum(reply["cost"] for reply in replies)
    return total


def _usage(counts: Mapping[str, Any]) -> Usage | None:
    for inputs, outputs in (each for each in _SPELLINGS if each[0][0] in counts):
        read, written = _tokens(counts, *inputs), _tokens(counts, *outputs)
        if read is not None and written is not None:
            # Some gateways count a model's thinking only in the total.
            total = _tokens(counts, "total_tokens") or 0
            return Usage(input_tokens=read, output_tokens=max(written, total - read))
    return None


def _tokens(counts: Mapping[str, Any], main: str, *further: str) -> int | None:
    first = _amount(counts.get(main))
    return None if first is None else round(first) + sum(round(_amount(counts.get(k)) or 0) for k in further)


def _amount(value: Any) -> float | None:
    """The upper end keeps every sum within what a run file can hold."""
    found = number(value)
    return found if found is not None and 0 <= found < 1e15 else None

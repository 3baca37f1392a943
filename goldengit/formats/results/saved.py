"""One saved result, whichever tool wrote it, and verdicts as people spell them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from goldengit.formats import usage
from goldengit.model.errors import BadInput
from goldengit.model.score import Verdict, worst

ToolCheck = tuple[Verdict, str]
"""What one of a tool's checks found, and why."""

_SPELLINGS: dict[Verdict, str] = {
    "pass": "pass, passed, true, yes, y, ok, success, correct, ✓, ✔, ✅",
    "fail": "fail, failed, failure, false, no, n, incorrect, wrong, ✗, ✘, ❌",
    "error": "error, errored, crashed, timeout, timed out",
    "unverified": "unverified, invalid, skip, skipped, not run, pending, n/a",
}
_WORDS = {word: verdict for verdict, words in _SPELLINGS.items() for word in words.split(", ")}
_SPENT = ("cost", "tokens", "seconds")
_ZERO_OR_ONE = re.compile(r"([01])(?:\.0+|,00?)?").fullmatch


@dataclass(frozen=True, slots=True)
class Saved:
    place: str
    """For messages, such as `results.csv:12`."""
    verdict: Verdict | None = None
    """None leaves the output to be graded here."""
    reason: str = ""
    id: Any = None
    names: Sequence[Any] = ()
    """Without an id: what the tool calls the case. Any of them may be an id, or one that the tool made up."""
    input: Any = None
    variables: Sequence[Mapping[str, Any]] = ()
    """Without an id: the case's named values, in each form that the file has. Some of them are the input."""
    fingerprint: Any = None
    reply: Mapping[str, Any] = field(default_factory=dict)
    """`output` and what was reported beside it. None stands for not reported. A trace also has the mapping
    that the application `returned`, in which a setting may name another answer."""
    traces: Sequence[str] = ()
    """The ids of the traces that it was read from."""
    trial: Any = None
    """As the file numbers it."""
    system: str = ""
    duration: Any = None

    @property
    def seconds(self) -> float | None:
        """A duration is no part of the verdict, so one that makes no sense is left out."""
        return self.duration if type(self.duration) in (int, float) and 0 <= self.duration < 1e9 else None

    def error(self, cause: str, fix: str = "") -> BadInput:
        return BadInput(f"{self.place}: {cause}", fix)


def parse_verdict(value: Any) -> Verdict | None:
    """The verdict that a word, a boolean, 0 or 1 stands for; None for anything else."""
    word = " ".join(str(value).replace("_", " ").split()).casefold().rstrip("\ufe0f")
    if number := _ZERO_OR_ONE(word):
        return "pass" if number[1] == "1" else "fail"
    return _WORDS.get(word)


def overall(checks: Iterable[ToolCheck]) -> tuple[Verdict | None, str]:
    """The worst of a case's checks. A case that was not checked at all has no verdict, not a pass."""
    if not (checks := list(checks)):
        return None, ""
    verdict = worst(found for found, _ in checks)
    reasons = dict.fromkeys(reason for found, reason in checks if reason and found == verdict != "pass")
    return verdict, "; ".join(reasons)


def measures(
    scores: Mapping[str, Any], tokens: Sequence[Any] = (None, None), cost: Any = None
) -> dict[str, Any]:
    """`scores`, `usage` and `cost` for a reply, as far as they are numbers. `tokens` are those in and out."""
    numbers = {name: found for name, value in scores.items() if (found := _number(value)) is not None}
    # A tool's check of the cost scores 0 or 1, and must not be taken for the cost itself.
    numbers = {f"{name}_score" if name in _SPENT else name: value for name, value in numbers.items()}
    counts = dict(zip(("input_tokens", "output_tokens"), map(_number, tokens), strict=True))
    return usage.spent({**counts, "cost": _number(cost)}) | ({"scores": numbers} if numbers else {})


def _number(value: Any) -> float | None:
    """The reader of tables keeps a number such as `0.50` as text."""
    with suppress(TypeError, ValueError, OverflowError):
        return usage.number(float(value))
    return None


def first_line(text: Any) -> str:
    """An error without its stack."""
    return str(text or "").strip().partition("\n")[0]

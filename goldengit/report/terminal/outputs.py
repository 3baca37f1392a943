"""What a system said, item by item, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from goldengit.evaluation.runs.outputs import Output
from goldengit.model.items.item import as_text
from goldengit.model.run import Trial
from goldengit.model.score import DECLARED
from goldengit.model.words import shorten, some
from goldengit.report.scores import number

MOST_CHARACTERS = 4000
_INDENT = 13


def page(outputs: Sequence[Output]) -> Iterator[str]:
    for place, each in enumerate(outputs):
        result = each.result
        for index, trial in enumerate(result.trials, 1):
            which = f"trial {index} of {len(result.trials)}" * (len(result.trials) > 1)
            about = (result.id, trial.verdict, f"{result.risk} risk", result.slice, which)
            yield "\n" * (place + index > 1) + "  ".join(filter(None, about))
            yield from _trial(trial, each.item.inputs if each.item else ["(the item has changed since)"])


def _trial(trial: Trial, inputs: Sequence[Any]) -> Iterator[str]:
    for asked, reply in zip_longest(inputs, trial.replies):
        yield from _lines("input", as_text(asked)) if asked is not None else ()
        for call in reply.get("tool_calls", ()) if reply else ():
            yield from _lines("call", f"{call['name']} {as_text(call.get('arguments', ''))}")
        if reply and "sources" in reply:
            yield from _lines(
                "sources", some((shorten(as_text(each)) for each in reply["sources"]), 20) or "none"
            )
        if reply and reply["output"] is not None:
            yield from _lines("output", as_text(reply["output"]))
    if trial.verdict == "error" or not trial.checks:
        yield from _lines(trial.verdict, trial.reason) if trial.reason else ()
    for score in trial.checks if trial.verdict != "error" else ():
        name = score.criterion.removeprefix(DECLARED)
        said = (
            name
            + f" of turn {score.turn}" * bool(score.turn)
            + ("" if score.value is None else f" {number(score.value)}")
        )
        yield from _lines(
            score.verdict or "score", ": ".join(filter(None, (said, score.reason.removeprefix(f"{name}: "))))
        )
    shown = {score.criterion.removeprefix(DECLARED) for score in trial.checks} | {
        "similarity",
        "meaning",
        "seconds",
    }
    if others := [f"{name} {number(value)}" for name, value in trial.scores.items() if name not in shown]:
        yield from _lines("scores", ", ".join(others))


def _lines(label: str, text: str) -> Iterator[str]:
    """Every line is indented, so that no output can pose as a heading."""
    more = f"\n(and {len(text) - MOST_CHARACTERS:,} more characters; `--json` has them all)"
    first, *rest = (text[:MOST_CHARACTERS] + more * (len(text) > MOST_CHARACTERS)).splitlines() or [""]
    yield f"  {label}".ljust(_INDENT) + first
    yield from (" " * _INDENT + line for line in rest)

"""What a system said, item by item, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from goldengit.evaluation.runs.outputs import Output
from goldengit.model.items.item import as_text
from goldengit.model.reply import Reply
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
            which = f"trial {index} of {len(result.trials)}" if len(result.trials) > 1 else ""
            about = (result.id, trial.verdict, f"{result.risk} risk", result.slice, which)
            yield ("\n" if place + index > 1 else "") + "  ".join(filter(None, about))
            yield from _trial(trial, each.item.inputs if each.item else ["(the item has changed since)"])


def exchange(inputs: Sequence[Any], replies: Sequence[Reply], whole: bool = False) -> Iterator[str]:
    for asked, reply in zip_longest(inputs, replies):
        parts = [("input", as_text(asked))] if asked is not None else []
        calls = reply.get("tool_calls", ()) if reply else ()
        parts += (("call", f"{call['name']} {as_text(call.get('arguments', ''))}") for call in calls)
        if reply and "sources" in reply:
            sources = list(map(as_text, reply["sources"]))
            parts.append(
                ("sources", ("\n".join(sources) if whole else some(map(shorten, sources), 20)) or "none")
            )
        if reply and reply["output"] is not None:
            parts.append(("output", as_text(reply["output"])))
        yield from (line for label, text in parts for line in labelled(label, text, whole))


def _trial(trial: Trial, inputs: Sequence[Any]) -> Iterator[str]:
    yield from exchange(inputs, trial.replies)
    if people := trial.people:
        said = f"{people.verdict} by {some(people.by)}, where the machine said {people.machine}"
        yield from labelled("graded", ": ".join(filter(None, (said, people.note))))
    # Why a trial stopped, which none of its checks says.
    is_stopped = trial.verdict == "unverified" and len(trial.replies) < len(inputs)
    if trial.verdict == "error" or is_stopped or not trial.checks:
        yield from labelled(trial.verdict, trial.reason) if trial.reason else ()
    for score in trial.checks if trial.verdict != "error" else ():
        name = score.criterion.removeprefix(DECLARED)
        said = (
            name
            + (f" of turn {score.turn}" if score.turn else "")
            + ("" if score.value is None else f" {number(score.value)}")
        )
        yield from labelled(
            score.verdict or "score", ": ".join(filter(None, (said, score.reason.removeprefix(f"{name}: "))))
        )
    shown = {score.criterion.removeprefix(DECLARED) for score in trial.checks} | {
        "similarity",
        "meaning",
        "seconds",
    }
    if others := [f"{name} {number(value)}" for name, value in trial.scores.items() if name not in shown]:
        yield from labelled("scores", ", ".join(others))


def labelled(label: str, text: str, whole: bool = False) -> Iterator[str]:
    """Every line is indented, so that no output can pose as a heading."""
    more = f"\n(and {len(text) - MOST_CHARACTERS:,} more characters; `--json` has them all)"
    text = text if whole or len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + more
    first, *rest = text.splitlines() or [""]
    yield f"  {label}".ljust(_INDENT) + first
    yield from (" " * _INDENT + line for line in rest)

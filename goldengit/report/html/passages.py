"""Items and replies as labelled texts of bounded length."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from goldengit.model.fields import CHECKED, SENT, steps
from goldengit.model.item import Item, as_text
from goldengit.model.run import Reply
from goldengit.model.words import count
from goldengit.report.html.render import clip, legible

MOST_PASSAGES = 60


class Passage(NamedTuple):
    label: str
    text: str


def of_item(item: Item, room: int, also: Sequence[str] = ()) -> list[Passage]:
    """What is sent and what is checked, turn by turn, and then the fields in `also`."""
    others = (Passage(name, as_text(item.fields[name])) for name in also if item.fields.get(name))
    return _fitted([*_fields(item), *others], room)


def of_replies(replies: Sequence[Reply], room: int) -> list[Passage]:
    passages = (
        Passage(_label("" if name == "output" else name, turn if len(replies) > 1 else 0), _laid_out(value))
        for turn, reply in enumerate(replies, 1)
        for name, value in reply.items()
    )
    return _fitted(list(passages), room)


def _fields(item: Item) -> Iterator[Passage]:
    for turn, step in enumerate(steps(item.fields)):
        for part in (SENT, CHECKED):
            for name, value in step.items():
                if name in part and name != "turns" and value != []:
                    yield Passage(_label(name, turn), as_text(value))


def _label(name: str, turn: int) -> str:
    return f"turn {turn} {name}".rstrip() if turn else name


def _laid_out(value: Any) -> str:
    line = as_text(value)
    return (
        line if isinstance(value, str) or len(line) < 60 else json.dumps(value, ensure_ascii=False, indent=1)
    )


def _fitted(passages: list[Passage], room: int) -> list[Passage]:
    shown, left_out = passages[:MOST_PASSAGES], len(passages) - MOST_PASSAGES
    most = _longest((len(text) for _, text in shown), room)
    fitted = [Passage(label, legible(clip(text, most))) for label, text in shown]
    return [*fitted, Passage("", f"[{count(left_out, 'more part')} not shown]")] if left_out > 0 else fitted


def _longest(lengths: Iterable[int], room: int) -> int:
    """Where to cut, so that short texts stay whole and the long ones share what is left."""
    waiting = sorted(lengths, reverse=True)
    while len(waiting) > 1 and waiting[-1] * len(waiting) <= room:
        room -= waiting.pop()
    return room // (len(waiting) or 1)

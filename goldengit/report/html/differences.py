"""The words that differ between two texts, and cutting a long text so that they stay in view."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from goldengit.model.words import count
from goldengit.scorers.normalise import UNSPACED

MOST_TOKENS = 100_000
"""Of words, spaces and punctuation marks, between the first difference and the last."""
ALIKE = 0.5
"""Texts that share no more than this of the shorter one's characters have only chance words in common."""

_TOKEN = re.compile(rf"[^\s!-/:-@\[-`{{-~{UNSPACED}]+|\s+|.", re.DOTALL)


class Part(NamedTuple):
    """A stretch of a text. A `gap` holds our own words, in place of what was cut."""

    text: str
    kind: Literal["same", "differs", "gap"] = "same"


def whole(text: str, room: int) -> list[Part]:
    """One text, without its middle if it has more than `room` characters."""
    return _cut([Part(text)], room) if len(text) > room else [Part(text)]


def side_by_side(old: str, new: str, room: int) -> tuple[list[Part], list[Part]]:
    """Both texts with the words that differ marked. A cut keeps the first difference and the last."""
    if old == new:
        return whole(old, room), whole(new, room)
    sides = _aligned(old, new)
    shared = sum(len(part.text) for part in sides[0] if part.kind == "same")
    if max(len(old), len(new)) > room:
        sides = [list(_folded(side, room // 16)) for side in sides]
    elif shared <= ALIKE * min(len(old), len(new)):
        return whole(old, room), whole(new, room)
    return _cut(sides[0], room), _cut(sides[1], room)


def _aligned(old: str, new: str) -> list[list[Part]]:
    first, second = _TOKEN.findall(old), _TOKEN.findall(new)
    start = _common_start(first, second)
    end = _common_start(first[start:][::-1], second[start:][::-1])
    middles = first[start : len(first) - end], second[start : len(second) - end]
    stretches = [(True, first[:start], first[:start])]
    if max(map(len, middles)) > MOST_TOKENS:
        stretches.append((False, *middles))
    else:
        for step in Levenshtein.opcodes(*middles):
            was, now = middles[0][step.src_start : step.src_end], middles[1][step.dest_start : step.dest_end]
            # A space between two changed words does not split the change in two.
            stretches.append((step.tag == "equal" and not "".join(was).isspace(), was, now))
    stretches.append((True, first[len(first) - end :], second[len(second) - end :]))
    sides: list[list[Part]] = [[], []]
    for same, run in groupby(stretches, key=lambda stretch: stretch[0]):
        _, *texts = zip(*run, strict=True)
        for side, tokens in zip(sides, texts, strict=True):
            side.append(Part("".join(chain(*tokens)), "same" if same else "differs"))
    return sides


def _common_start(first: Sequence[str], second: Sequence[str]) -> int:
    differing = (index for index, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))


def _folded(parts: Sequence[Part], context: int) -> Iterator[Part]:
    """The parts, with only the two ends of each long stretch that both texts have."""
    for part in parts:
        if part.kind == "same" and len(part.text) > 3 * context:
            yield Part(part.text[:context])
            yield Part(f"{count(len(part.text) - 2 * context, 'character')} the same in both", "gap")
            yield Part(part.text[len(part.text) - context :])
        else:
            yield part


def _cut(parts: Sequence[Part], room: int) -> list[Part]:
    total = sum(len(part.text) for part in parts if part.kind != "gap")
    if total <= room:
        return [part for part in parts if part.text]
    gap = Part(f"{count(total - room, 'character')} not shown", "gap")
    return [*_between(parts, 0, room // 2), gap, *_between(parts, total - (room - room // 2), total)]


def _between(parts: Sequence[Part], start: int, end: int) -> Iterator[Part]:
    at = 0
    for part in parts:
        if part.kind == "gap":
            if start < at < end:
                yield part
            continue
        if text := part.text[max(start - at, 0) : max(end - at, 0)]:
            yield Part(text, part.kind)
        at += len(part.text)

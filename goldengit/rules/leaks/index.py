"""What counts as a copy of a passage, and the index that finds the copies in a block.

A near copy has half of the passage's own trigrams close together: those that are no template. A passage
with too few of its own, because it is short or nearly all template, is found only word for word.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count, repeat
from math import ceil
from operator import sub
from typing import TYPE_CHECKING, NamedTuple, Protocol

from goldengit.rules.leaks.blocks import Block
from goldengit.rules.leaks.normalise import trigrams
from goldengit.rules.leaks.passages import MOST_SHARERS, Passage, Sharers, sharers

if TYPE_CHECKING:
    from goldengit.rules.leaks.screen import Screen

FEWEST_TRIGRAMS = 5
"""Of words. Fewer are shared by chance, as in "what is the best way to"."""
FEWEST_IN_TEMPLATE = 4
"""A passage that is mostly template may be leaked without it, and its own part may be just six words."""
_MOST_PROBES = 80
"""Searching a block for this many words costs about as much as looking up its trigrams."""
LARGE_BLOCK = 20_000
WORTH_SCREENING = 900_000
"""Characters in large blocks. The scan of fewer takes less time than numpy does to load."""


class Tokens(Protocol):
    def __getitem__(self, span: slice, /) -> list[str]: ...


class Clue(NamedTuple):
    """What every copy of a passage has: `needed` of the trigrams at `offsets`, within `reach` tokens."""

    tokens: tuple[str, ...]
    offsets: Sequence[int]
    needed: int
    reach: int


def reach(passage: Passage) -> int:
    """The number of tokens over which a near copy may be spread."""
    return len(passage.tokens) * 3 // 2


def worth_indexing(suspects: Iterable[Passage], blocks: Iterable[Block]) -> list[Passage]:
    """The passages that could have a copy in the blocks, whatever turns out to be a template."""
    present = {trigram for block in blocks for trigram in trigrams(block.tokens)}
    return [
        passage
        for passage in suspects
        if sum(map(present.__contains__, trigrams(passage.tokens)))
        >= min(FEWEST_IN_TEMPLATE, len(passage.tokens) - 2)
    ]


class _Sought:
    __slots__ = ("anchor", "needed", "offsets", "passage")

    def __init__(
        self, passage: Passage, offsets: Sequence[int], needed: int, anchor: Sequence[int] = ()
    ) -> None:
        """`offsets` are where each of the trigrams that count starts. An exact passage has an `anchor`."""
        self.passage, self.offsets, self.needed, self.anchor = passage, offsets, needed, anchor

    @property
    def clue(self) -> Clue:
        return Clue(self.passage.tokens, tuple(self.offsets), self.needed, reach(self.passage))


class Index:
    def __init__(self, suspects: Sequence[Passage], everyone: Iterable[Passage], elsewhere: Sharers) -> None:
        """An index of the `suspects`. What is a template is judged among `everyone` and `elsewhere`."""
        self._near: dict[int, list[_Sought]] = {}
        self._exact: defaultdict[tuple[str, ...], list[Passage]] = defaultdict(list)
        self._anchors: defaultdict[int, set[tuple[int, int]]] = defaultdict(set)
        """For the rarest trigram of each exact passage: its offset, and the length of the passage."""
        shared = sharers({piece for passage in suspects for piece in passage.wording}, everyone)
        shared.update(elsewhere(suspects))
        self._sought = [each for passage in suspects if (each := self._add(passage, shared))]
        self._probes = _probes(self._sought)
        self._in_large_blocks = 0

    @property
    def clues(self) -> list[Clue]:
        return list(dict.fromkeys(each.clue for each in self._sought))

    @cached_property
    def _screen(self) -> "Screen":
        from goldengit.rules.leaks.screen import Screen

        clues = (
            each.clue._replace(offsets=each.anchor, needed=1) if each.anchor else each.clue
            for each in self._sought
        )
        return Screen(list(dict.fromkeys(clues)))

    def _add(self, passage: Passage, shared: Mapping[int, int]) -> _Sought | None:
        tokens = passage.tokens
        offsets = dict(zip(trigrams(tokens), count()))
        own = {trigram: offset for trigram, offset in offsets.items() if shared[trigram] <= MOST_SHARERS}
        fewest = FEWEST_IN_TEMPLATE if 2 * len(own) < len(offsets) else FEWEST_TRIGRAMS
        needed = max(ceil(len(own) / 2), int(fewest * len(tokens) / passage.words))
        if len(own) >= needed:
            sought = _Sought(passage, list(own.values()), needed)
            for trigram in own:
                self._near.setdefault(trigram, []).append(sought)
            return sought
        if passage.is_all or shared[hash(tokens)] <= MOST_SHARERS:
            rarest = min(offsets, key=shared.__getitem__)
            self._anchors[rarest].add((offsets[rarest], len(tokens)))
            self._near.setdefault(rarest, [])
            self._exact[tokens].append(passage)
            return _Sought(passage, list(offsets.values()), len(offsets), (offsets[rarest],))
        return None

    def copies(self, block: Block) -> Iterator[tuple[Passage, int]]:
        """The passages that have a copy in the block, each with the position of a copy's first token."""
        if self._probes is not None and not any(
            sum(times for word, times in words.items() if word in block.text) >= needed
            for words, needed in self._probes
        ):
            return
        near, anchors = self._near, self._anchors
        grams, tokens = self._trigrams_in(block)
        hits: defaultdict[_Sought, list[int]] = defaultdict(list)
        for position, trigram in grams.items():
            for sought in near[trigram]:
                hits[sought].append(position)
            if trigram in anchors:
                for offset, length in anchors[trigram]:
                    if (start := position - offset) >= 0:
                        passages = self._exact.get(tuple(tokens[start : start + length]), ())
                        yield from zip(passages, repeat(start))
        for sought, positions in hits.items():
            if len(positions) >= sought.needed and (cluster := _cluster(sought, positions, grams)):
                yield sought.passage, _start(sought.passage, cluster, tokens, grams)

    def _trigrams_in(self, block: Block) -> tuple[dict[int, int], Tokens]:
        """By position, the sought trigrams, or at least those that are part of a copy; and the tokens."""
        if is_large := len(block.text) >= LARGE_BLOCK:
            self._in_large_blocks += len(block.text)
        if is_large and self._in_large_blocks >= WORTH_SCREENING:
            positions, tokens = self._screen.suspects(block.text)
            grams = {at: hash(tuple(tokens[at : at + 3])) for at in positions}
            return {at: trigram for at, trigram in grams.items() if trigram in self._near}, tokens
        every = list(trigrams(block.tokens))
        return {at: every[at] for at in compress(count(), map(self._near.__contains__, every))}, block.tokens


def _probes(sought: Iterable[_Sought]) -> list[tuple[Counter[str], int]] | None:
    """A quick way to rule a block out: a trigram is absent if its longest word is. None for many passages."""
    probes, total = [], 0
    for each in sought:
        words = Counter(max(each.passage.tokens[offset : offset + 3], key=len) for offset in each.offsets)
        probes.append((words, each.needed))
        total += len(words)
        if total > _MOST_PROBES:
            return None
    return probes


def _cluster(sought: _Sought, positions: list[int], grams: Mapping[int, int]) -> list[int]:
    """The hits from the first place on where enough different trigrams stand close together."""
    within = reach(sought.passage) - 3
    if min(map(sub, positions[sought.needed - 1 :], positions)) > within:
        return []
    seen: Counter[int] = Counter()
    first = 0
    for position in positions:
        seen[grams[position]] += 1
        while position - positions[first] > within:
            passed = grams[positions[first]]
            seen[passed] -= 1
            if not seen[passed]:
                del seen[passed]
            first += 1
        if len(seen) >= sought.needed:
            return [each for each in positions[first:] if each <= position + within]
    return []


def _start(passage: Passage, cluster: list[int], tokens: Tokens, grams: Mapping[int, int]) -> int:
    """Where the copy begins. The first hit may be chance, so the passage is laid where most hits put it."""
    offsets = dict(zip(trigrams(passage.tokens), count()))
    [(start, _)] = Counter(position - offsets[grams[position]] for position in cluster).most_common(1)
    return next(
        at for at, token in enumerate(passage.tokens, start) if at >= 0 and tokens[at : at + 1] == [token]
    )

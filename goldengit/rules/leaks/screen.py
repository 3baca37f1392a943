"""Ruling out nearly all of a large block with array operations, before the scanner looks at the rest."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import TYPE_CHECKING

import numpy as np

from goldengit.rules.leaks import signatures

if TYPE_CHECKING:
    from goldengit.rules.leaks.index import Clue, Tokens
    from goldengit.rules.leaks.signatures import Numbers

_SLOTS_EACH = 32


class _Tokens:
    """Splitting all the text would take as long as the screen."""

    def __init__(self, text: bytes, starts: "Numbers") -> None:
        self._text, self._starts = text, starts

    def __getitem__(self, span: slice) -> list[str]:
        end = self._starts[span.stop] if span.stop < len(self._starts) else None
        return (
            self._text[self._starts[span.start] : end].decode().split()
            if span.start < len(self._starts)
            else []
        )


class Screen:
    def __init__(self, clues: Sequence["Clue"]) -> None:
        # Once it has freed this much, glibc stops handing each block's arrays back to the system.
        np.empty(30_000_000, np.uint8)
        every, _ = signatures.of_text(" ".join(chain.from_iterable(clue.tokens for clue in clues)).encode())
        sizes = [len(clue.offsets) for clue in clues]
        owners = np.repeat(np.arange(len(clues)), sizes)
        firsts = np.array([0, *accumulate(len(clue.tokens) for clue in clues)])
        wanted = every[firsts[owners] + np.fromiter(chain.from_iterable(clue.offsets for clue in clues), int)]
        order = wanted.argsort()
        self._wanted, self._owners = wanted[order], owners[order]
        self._needed = np.array([clue.needed for clue in clues], int)
        self._reach = np.array([clue.reach for clue in clues], int)
        bits = (_SLOTS_EACH * len(wanted) + 1).bit_length()
        self._shift = np.uint64(64 - bits)
        self._is_taken = np.zeros(1 << bits, bool)
        self._is_taken[wanted >> self._shift] = True

    def suspects(self, folded: str) -> tuple[list[int], "Tokens"]:
        """Every place of a trigram of each clue that has enough of them close together, and the tokens."""
        found, starts = signatures.of_text(text := folded.encode())
        places, owners = self._hits(found)
        # Enough hits are close together if the clue's hit `needed` further on is within its reach.
        further = np.arange(len(places)) + self._needed[owners] - 1
        is_close = further < len(places)
        further[~is_close] = 0
        is_close &= (owners[further] == owners) & (places[further] - places <= self._reach[owners])
        return np.unique(places[np.isin(owners, owners[is_close])]).tolist(), _Tokens(text, starts)

    def _hits(self, found: "Numbers") -> tuple["Numbers", "Numbers"]:
        """Each place and clue where the place has one of the clue's trigrams, by clue and then by place."""
        places = np.flatnonzero(self._is_taken.take((found >> self._shift).view(np.int64)))
        places = places[found[places].argsort()]  # Sorted values are found several times as fast.
        first, end = (self._wanted.searchsorted(found[places], side) for side in ("left", "right"))
        counts = end - first
        entries = np.repeat(end - counts.cumsum(), counts) + np.arange(counts.sum())
        pairs = np.sort(self._owners[entries] << 32 | np.repeat(places, counts))
        return pairs & 0xFFFFFFFF, pairs >> 32

"""Bloom filters that tell which stretches of a large text cannot hold a copy of a passage.

A stretch of trigrams has one filter, called a column, and each trigram sets four bits in one of its words.
A band is a file with the columns for some megabytes of text. It is stored word by word, so that one page
answers for a trigram in every column.
"""

import os
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from math import ceil
from typing import Any, NamedTuple

from goldengit.rules.leaks import signatures
from goldengit.rules.leaks.index import Clue
from goldengit.storage.cache import Cache

_WORD_BITS = 11
_STRETCH = 8192
"""Trigrams in a column, which so has 16 bits for each."""
_OVERLAP = 256
"""A copy that is no longer lies whole in one column."""
_STEP = _STRETCH - _OVERLAP
BAND_BYTES = 6_000_000
"""Of text. This bounds the memory that building takes."""


class Band(NamedTuple):
    name: str
    columns: int
    keys: list[str]
    """Of the files whose text it holds, in order."""
    starts: bytes
    """The position of each file's first token, as an array."""


class Builder:
    def __init__(self, cache: Cache, prefix: str) -> None:
        self._cache, self._prefix = cache, prefix
        self._bands: list[Band] = []
        self._text = bytearray()
        self._offsets: dict[str, int] = {}

    def add(self, key: str, folded: str) -> None:
        """The next piece of a file's text."""
        if len(self._text) >= BAND_BYTES:
            last = self._text.rsplit(None, _OVERLAP)[-_OVERLAP:]
            self._write()
            self._text += b" ".join(last)
            self._offsets[key] = 0
        self._offsets.setdefault(key, len(self._text))
        self._text += b" %b" % folded.encode()

    def finish(self) -> list[Band]:
        if self._offsets:
            self._write()
        return self._bands

    def _write(self) -> None:
        import numpy as np

        found, tokens = signatures.of_text(bytes(self._text))
        columns = np.zeros((len(found) // _STEP + 1, 1 << _WORD_BITS), "<u8")
        for number, column in enumerate(columns):
            word, bits = _place(found[number * _STEP : number * _STEP + _STRETCH])
            masks = np.bitwise_or.reduce([np.uint64(1) << bit for bit in bits])
            np.bitwise_or.at(column, word.view(np.int64), masks)
        name = self._prefix + os.urandom(8).hex()
        self._cache.save_pages(name, (page.tobytes() for page in columns.T))
        starts = array("q", tokens.searchsorted(list(self._offsets.values())).tolist())
        self._bands.append(Band(name, len(columns), list(self._offsets), starts.tobytes()))
        self._text, self._offsets = bytearray(), {}


class Query:
    def __init__(self, clues: Sequence[Clue]) -> None:
        self._clues = []
        for clue in clues:
            every = signatures.of_tokens(clue.tokens)
            # A longer copy is spread over several columns, one of which has at least its share.
            spread = 1 if clue.reach <= _OVERLAP else clue.reach // _STEP + 3
            self._clues.append(([_place(every[at]) for at in clue.offsets], ceil(clue.needed / spread)))
        self._words = sorted({word for places, _ in self._clues for word, _ in places})

    def suspects(self, cache: Cache, band: Band) -> set[str] | None:
        """The files that may hold a copy. None if the band is missing or damaged."""
        if (stored := cache.load_pages(band.name, 8 * band.columns, self._words)) is None:
            return None
        # A page as one number, in which each column has 64 bits: Python then works on all of them at once.
        pages = {word: int.from_bytes(page, "little") for word, page in stored.items()}
        lowest = int.from_bytes(b"\1\0\0\0\0\0\0\0" * band.columns, "little")
        starts, keys = memoryview(band.starts).cast("q"), set()
        for places, needed in self._clues:
            counts = lowest * ((1 << 63) - needed)  # A column's highest bit is set once it has enough.
            for word, bits in places:
                present = lowest
                for bit in bits:
                    present &= pages[word] >> bit
                counts += present
            enough = counts >> 63 & lowest
            while enough:
                column = (enough.bit_length() - 1) // 64
                enough ^= 1 << 64 * column
                first = max(0, bisect_right(starts, column * _STEP) - 1)
                keys.update(band.keys[first : bisect_left(starts, column * _STEP + _STRETCH)])
        return keys


def _place(signature: Any) -> tuple[Any, list[Any]]:
    """The word of a column and the bits in it, for a signature or for an array of them."""
    return signature >> 64 - _WORD_BITS, [signature >> shift & 63 for shift in (47, 41, 35, 29)]

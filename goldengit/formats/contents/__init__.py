"""All the text in a file, however it is packed, as a stream. What cannot be read is never passed over.

Each reader turns a file into members, which are read in turn. A reader's module loads when it is needed.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib import import_module
from itertools import chain
from typing import Any

from goldengit.formats.contents import kinds, text
from goldengit.model.pointer import Pointer
from goldengit.model.tree import Absent, Unreadable

Member = tuple[str, Iterable[bytes] | Iterable[str]]
"""A name, which may be empty, with the bytes of a file or with text."""

MAX_DEPTH = 10
MAX_UNPACKED = 200_000_000
MAX_PACKING = 200
"""A file may unpack to this many times its size, or to `MAX_UNPACKED` if that is more."""
_MEMBER_COST = 1000
"""In bytes, so that empty members cannot go on for ever."""
_PIECE = 1 << 19


class Contents:
    """One file. Iterating gives each member's name and text; the attributes are complete after that."""

    def __init__(
        self,
        name: str,
        pieces: Iterator[bytes],
        hash_up_to: int = 0,
        encodings: Callable[[], Sequence[str]] = tuple,
    ) -> None:
        """`encodings` gives those to try on text that is not Unicode."""
        self.unread: Unreadable | None = None
        """The weightiest reason why a part was not read."""
        self.hashes: list[tuple[str, Pointer]] = []
        """Of the file and of each member, if it has at most `hash_up_to` bytes."""
        self.was_all_here = False
        """Whether the file's own bytes were taken to their end."""
        self._name, self._pieces = name, pieces
        self._hash_up_to, self._encodings = hash_up_to, encodings
        self._packed = self._unpacked = 0

    def __iter__(self) -> Iterator[tuple[str, Iterator[str]]]:
        return self._read(self._name, "", self._measured(self._pieces), 0)

    def _read(
        self, name: str, member: str, pieces: Iterator[Any], depth: int
    ) -> Iterator[tuple[str, Iterator[str]]]:
        hashed = None
        try:
            first = next(pieces, b"")
            pieces = chain([first], pieces)
            if isinstance(first, str):
                yield member, self._noting(member, pieces)
                return
            if self._hash_up_to:
                pieces = hashed = _Hashed(pieces, self._hash_up_to)
            encoding = text.encoding_of(first)
            if reader := kinds.reader_for(name, first, is_unicode=encoding not in (None, text.LEGACY)):
                yield from self._unpack(name, member, _members(reader, pieces), depth)
            elif encoding == text.LEGACY and (encodings := self._encodings()):
                yield from self._unpack(name, member, text.readings(pieces, encodings), depth)
            elif encoding:
                yield member, self._noting(member, text.decoded(pieces, encoding))
            elif not kinds.has_no_text(name, first):
                raise Unreadable("it is binary data of an unknown kind", is_document=False)
        except Unreadable as fault:
            self._note(member, fault)
        if hashed and (pointer := hashed.pointer()):
            self.hashes.append((member, pointer))

    def _unpack(
        self, name: str, member: str, members: Iterable[Member], depth: int
    ) -> Iterator[tuple[str, Iterator[str]]]:
        if depth == MAX_DEPTH:
            raise Unreadable(f"it is packed more than {MAX_DEPTH} levels deep")
        for inner, pieces in _guarded(members):
            self._spend(_MEMBER_COST)
            path = "/".join(filter(None, (member, inner)))
            # What `a.tar.gz` holds is named `a.tar`.
            yield from self._read(inner or name.rpartition(".")[0], path, self._gathered(pieces), depth + 1)

    def _measured(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._packed += len(piece)
            yield piece
        self.was_all_here = True

    def _gathered(self, pieces: Iterable[Any]) -> Iterator[Any]:
        """A member in large pieces. What comes before a fault is still read."""
        held, size = [], 0
        try:
            for piece in _guarded(pieces):
                self._spend(len(piece))
                held.append(piece)
                if (size := size + len(piece)) >= _PIECE:
                    yield piece[:0].join(held)
                    held, size = [], 0
        except Unreadable:
            if held:
                yield held[0][:0].join(held)
            raise
        if held:
            yield held[0][:0].join(held)

    def _spend(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > max(MAX_UNPACKED, MAX_PACKING * self._packed):
            raise Unreadable(f"it unpacks to more than {MAX_PACKING} times its size")

    def _noting(self, member: str, texts: Iterator[str]) -> Iterator[str]:
        try:
            yield from texts
        except Unreadable as fault:
            self._note(member, fault)

    def _note(self, member: str, fault: Unreadable) -> None:
        if isinstance(fault, Absent):
            if kinds.has_no_text(self._name):
                return
            fault = Unreadable(fault.why, fault.fix, not kinds.is_opaque(self._name))
        elif member:
            fault = Unreadable(f"{fault.why} (in {member})", fault.fix, fault.is_document)
        if self.unread is None or fault.is_document > self.unread.is_document:
            self.unread = fault


def _members(reader: str, pieces: Iterator[bytes]) -> Iterator[Member]:
    module, _, function = reader.partition(".")
    yield from getattr(import_module(f"{__name__}.{module}"), function)(pieces)


def _guarded(values: Iterable[Any]) -> Iterator[Any]:
    try:
        yield from values
    except Unreadable:
        raise
    except Exception as error:  # Each library has its own, and their text may quote the file.
        cause = error.strerror if isinstance(error, OSError) and error.errno else type(error).__name__
        raise Unreadable(f"it is damaged, cut short or encrypted ({cause})") from None


class _Hashed(Iterator[bytes]):
    """Passes a file's pieces on, and hashes them for as long as the file is small enough."""

    def __init__(self, pieces: Iterator[bytes], largest: int) -> None:
        self._pieces = pieces
        self._largest = largest
        self._md5 = hashlib.md5(usedforsecurity=False)
        self._size = 0

    def __next__(self) -> bytes:
        piece = next(self._pieces)
        self._size += len(piece)
        if self._size <= self._largest:
            self._md5.update(piece)
        return piece

    def pointer(self) -> Pointer | None:
        try:
            while self._size <= self._largest and next(self, None):
                pass
        except Unreadable:
            return None
        return Pointer(self._md5.hexdigest(), self._size) if self._size <= self._largest else None

"""Finding the copies of some items in a stream of files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from goldengit.formats.contents import Contents
from goldengit.formats.contents.text import encodings_for
from goldengit.model.pointer import Pointer
from goldengit.model.tree import Files, Unreadable
from goldengit.rules.leaks.blocks import Block, blocks
from goldengit.rules.leaks.index import Index, reach, worth_indexing
from goldengit.rules.leaks.passages import Passage, Sharers, nobody


class Wanted(NamedTuple):
    suspects: Sequence[Passage]
    everyone: Sequence[Passage]
    """The passages of all active items, among which templates are recognised."""
    attachments: Mapping[Pointer, Sequence[str]]
    """The items that send each file."""
    elsewhere: Sharers = nobody
    """For the items that `everyone` lacks."""


class Scan:
    def __init__(self) -> None:
        self.copies: dict[tuple[str, str], int] = {}
        """The first line with a copy of the input, by item and path."""
        self.attachments: list[tuple[str, str]] = []
        """Each item and path where the file is or holds the item's attachment."""
        self.members: dict[tuple[str, str], str] = {}
        """For each of both, where it is in an archive or document."""
        self.unread: dict[str, Unreadable] = {}
        """The files that were not read in full."""
        self.with_text: set[str] = set()


def scan(files: Files, wanted: Wanted) -> Scan:
    found, suspects = Scan(), wanted.suspects
    stream = _blocks(files, wanted, found)
    # Where the files are smaller than the passages, they tell which few passages need an index at all.
    head, room = [], 5 * sum(len(passage.tokens) for passage in suspects)
    for block in stream:
        head.append(block)
        if (room := room - len(block.text)) < 0:
            break
    else:
        suspects = worth_indexing(suspects, head)
    index = Index(suspects, wanted.everyone if suspects else (), wanted.elsewhere)
    for block in chain(head, stream):
        lines: dict[str, int] = {}
        for passage, start in _firsts(index.copies(block)):
            if (passage.item, block.path) not in found.copies and (
                line := block.line_of_sentence(passage.tokens)
                if passage.must_stand_alone
                else block.lines[start]
            ):
                lines[passage.item] = min(line, lines.get(passage.item, line))
        for item, line in lines.items():
            found.copies[item, block.path], found.members[item, block.path] = line, block.member
    return found


def _firsts(copies: Iterable[tuple[Passage, int]]) -> Iterable[tuple[Passage, int]]:
    return dict(sorted(copies, key=lambda copy: -copy[1])).items()


def _blocks(files: Files, wanted: Wanted, found: Scan) -> Iterator[Block]:
    """The blocks of all the text. What is unread and copies of attachments are noted on the way."""
    overlap = max(map(reach, wanted.suspects), default=1)
    largest = max((pointer.size for pointer in wanted.attachments), default=0)
    encodings = cache(lambda: encodings_for(passage.text for passage in wanted.suspects))
    for path, pieces in files:
        contents = Contents(path, pieces, largest, encodings)
        for member, texts in contents:
            found.with_text.add(path)
            yield from blocks(path, texts, overlap, member)
        if contents.unread:
            found.unread[path] = contents.unread
        for member, pointer in contents.hashes:
            for item in wanted.attachments.get(pointer, ()):
                found.attachments.append((item, path))
                found.members.setdefault((item, path), member)

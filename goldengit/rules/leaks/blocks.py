"""A file of any size as overlapping blocks of folded text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, repeat

from goldengit.rules.leaks.normalise import STOP, UNSPACED, fold

_TAIL = 200
_CUT_WITHIN = 4096
# Where a cut splits no word and no escape: before a blank, else before a character that is a token.
_CUTS = (r"(?s).*[^\s\\A-Z](?=\s)", rf"(?s).*[^\\](?=\\+u[^dD]|[{UNSPACED}])")


@dataclass(frozen=True)
class Block:
    path: str
    member: str
    """Where in an archive or document the text is."""
    source: str
    """As it was written, with the end of the block before."""
    text: str
    """Folded. Its first line repeats the last tokens of the block before."""
    last_line: int
    repeated_lines: Sequence[int] = ()
    """The line of each repeated token, last first."""

    @cached_property
    def tokens(self) -> list[str]:
        return self.text.split()

    @cached_property
    def lines(self) -> list[int]:
        """For each token, its line in the file."""
        return list(self.lines_backwards())[::-1]

    def line_of_sentence(self, tokens: Sequence[str]) -> int | None:
        """The first line where the tokens are a whole sentence, string or cell, or end a question."""
        words = rf" (?:\s|{STOP}\w)*".join(map(re.escape, tokens))
        found = re.search(rf"{STOP}\w\s+({words})\s+{STOP}|(?<!\S)({words})\s+{STOP}q", self._with_stops)
        return found and self.last_line - self._with_stops.count("\n", found.start(found.lastindex or 0))

    @cached_property
    def _with_stops(self) -> str:
        return fold(self.source, stops=True)

    def lines_backwards(self) -> Iterator[int]:
        line, end = self.last_line, len(self.text)
        while (start := self.text.rfind("\n", 0, end)) >= 0:
            yield from repeat(line, len(self.text[start:end].split()))
            line, end = line - 1, start
        yield from self.repeated_lines


def blocks(path: str, texts: Iterable[str], overlap: int, member: str = "") -> Iterator[Block]:
    """Any `overlap` tokens in a row stand together in at least one block."""
    block = None
    for source in _recut(texts):
        text = fold(source)
        if block is None:
            block = Block(path, member, f"\n{source}", f"\n{text}", 1 + text.count("\n"))
        else:
            repeated = " ".join(block.text.rsplit(None, overlap)[-overlap:])
            lines = list(islice(block.lines_backwards(), overlap))
            source, last_line = block.source[-_TAIL:] + source, block.last_line + text.count("\n")
            block = Block(path, member, source, f"{repeated}\n{text}", last_line, lines)
        yield block


def folded(texts: Iterable[str]) -> Iterator[str]:
    """The tokens of the blocks, with none repeated."""
    return map(fold, _recut(texts))


def _recut(texts: Iterable[str]) -> Iterator[str]:
    held = ""
    for text in texts:
        if held:
            start = max(0, len(held) - _CUT_WITHIN)
            cuts = (re.compile(pattern).match(held, start) for pattern in _CUTS)
            cut = next((found.end() for found in cuts if found), len(held))
            yield held[:cut]
            held = held[cut:]
        held += text
    yield held

"""Rewordings of items, by the cosine between sentence embeddings. A hint for a person, never an error."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from goldengit.rules.leaks.blocks import decoded
from goldengit.rules.leaks.passages import FEWEST_WORDS, MOST_SHARERS, Passage
from goldengit.rules.leaks.scanner import Files
from goldengit.rules.leaks.text import length_in_words, tokens

Vectors = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Vectors]
"""One row of length 1 for each text."""

THRESHOLD = 0.83
_BATCH = 512
_LONGEST = 2000
"""Characters. A small model reads no further."""
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])")


def rewordings(
    files: Files, passages: Sequence[Passage], embed: Embed
) -> dict[tuple[str, str], tuple[float, int]]:
    """By item and path: the cosine and the line of the closest text, where that is close enough."""
    if not passages:
        return {}
    vectors = embed([passage.text for passage in passages])
    bars = _bars(vectors, passages)
    found: dict[tuple[str, str], tuple[float, int]] = {}
    segments = _segments(files, max(FEWEST_WORDS, min(passage.words for passage in passages) / 2))
    while batch := list(islice(segments, _BATCH)):
        cosines = embed([text for _, _, text in batch]) @ vectors.T
        for row, column in np.argwhere(cosines >= bars):
            path, line, _ = batch[row]
            key, cosine = (passages[column].item, path), float(cosines[row, column])
            if key not in found or cosine > found[key][0]:
                found[key] = cosine, line
    return found


def _bars(vectors: Vectors, passages: Sequence[Passage]) -> Vectors:
    """A template makes texts alike, so a rewording must also be closer than the items that share one."""
    one_each = list({(p.question, p.tokens): row for row, p in enumerate(passages)}.values())
    bars = np.full(len(vectors), THRESHOLD, np.float32)
    if len(one_each) > MOST_SHARERS:
        others, rank = vectors[one_each].T, -1 - MOST_SHARERS
        for start in range(0, len(vectors), _BATCH):
            rows = slice(start, start + _BATCH)
            bars[rows] = np.maximum(bars[rows], np.partition(vectors[rows] @ others, rank)[:, rank])
    return bars


def _segments(files: Files, fewest_words: float) -> Iterator[tuple[str, int, str]]:
    """Each paragraph, line and sentence, with its path and line: an item may have the size of any."""
    for path, pieces in files:
        for number, text in _units(_lines(decoded(pieces) or ())):
            lines = text.splitlines()
            sentences = (sentence for line in lines for sentence in _SENTENCE_END.split(line))
            for segment in dict.fromkeys(part.strip()[:_LONGEST] for part in (text, *lines, *sentences)):
                if length_in_words(segment, tokens(segment)) >= fewest_words:
                    yield path, number, segment


def _units(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The strings in lines of JSON, and the paragraphs of all other text."""
    paragraph, start = "", 1
    for number, line in enumerate(lines, 1):
        strings = _JSON_STRING.findall(line) if line.lstrip().startswith(("{", "[", '"')) else []
        is_json = 2 * sum(map(len, strings)) > len(line.strip())
        if is_json or not line.strip() or len(paragraph) > _LONGEST:
            yield start, paragraph
            paragraph = ""
        if is_json:
            for string in strings:
                with suppress(ValueError):
                    string = json.loads(string)
                yield number, string
        elif line.strip():
            start = start if paragraph else number
            paragraph += f"{line}\n"
    yield start, paragraph


def _lines(texts: Iterable[str]) -> Iterator[str]:
    started: list[str] = []
    for text in texts:
        *ended, rest = text.split("\n")
        for line in ended:
            yield "".join((*started, line))
            started = []
        started.append(rest)
    yield "".join(started)

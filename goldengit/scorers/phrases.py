"""Finding a phrase in a text as a reader would: as whole words and whole numbers, however it is spelled."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from goldengit.scorers.normalise import UNSPACED, fold, normal, without_markup
from goldengit.scorers.numbers import CURRENCIES

_HAN_NUMERALS = frozenset("〇零一二三四五六七八九十百千万萬億亿")
_NUMBER_BEFORE = re.compile(rf"(?:\d[.,']|(?<![^\s(\[:={CURRENCIES}])-|(?<![^\s(])\.)\Z").search
_NUMBER_AFTER = re.compile(r"[.,']\d").match
_WORD_AFTER = re.compile(r"'t\b|\+\+|#(?!\w)").match  # can't, C++, C#
_LIST_NUMBER = re.compile(r"(?m)^[ \t]*\d{1,2}[.)] ")
_HAS_SEPARATOR = re.compile(r"\d[.,]\d").search
_AMOUNT = re.compile(rf"([{CURRENCIES}])(\d+(?:\.\d+)?)|(\d+(?:\.\d+)?)([{CURRENCIES}])")


class Hit(NamedTuple):
    """Where a phrase stands in a normal text."""

    text: str
    start: int
    end: int


def hits(phrase: str, text: str) -> list[Hit]:
    """Each place of the phrase, in the first reading of the text that has any."""
    if phrase.isdecimal() and (unnumbered := _LIST_NUMBER.subn("- ", text))[1] > 1:
        text = unnumbered[0]
    for reading in _readings(phrase, text):
        if found := list(_places(*reading)):
            return found
    return []


def has_code(phrase: str, text: str) -> bool:
    """Whether a key or a long number is in the text, even inside a word or in other groups of digits."""
    if not re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z][\w-]{6,}|\d(?:[ -]?\d){8,}", phrase):
        return False
    code = "[ -]?".join(re.sub("[ -]", "", fold(phrase)))
    before = r"(?<![\d.])" if code[0].isdecimal() else ""
    after = r"(?![.,]?\d)" if code[-1].isdecimal() else ""
    return bool(re.search(before + code + after, fold(text)))


def _readings(phrase: str, text: str) -> Iterator[tuple[str, str]]:
    if without_markup(phrase) == phrase:
        for by_value in (False, True) if _HAS_SEPARATOR(phrase) else (False,):
            wanted, read = normal(phrase, by_value).replace("\n", " "), normal(text, by_value)
            yield wanted, read
            if (other_side := _AMOUNT.sub(r"\2\1\4\3", wanted)) != wanted:
                yield other_side, read
        # Markup and groups of digits may straddle the phrase, as in a path or a phone number.
        if not re.search(r"\d \d|[\\<>\[\]()&_]", phrase):
            return
    yield fold(phrase), fold(text)


def _places(phrase: str, text: str) -> Iterator[Hit]:
    flat = text.replace("\n", " ")
    start = flat.find(phrase) if phrase else -1
    while start >= 0:
        if not (_starts_inside(flat, start) or _ends_inside(flat, start + len(phrase))):
            yield Hit(text, start, start + len(phrase))
        start = flat.find(phrase, start + 1)


def _starts_inside(text: str, at: int) -> bool:
    return _joined(text, at) or (text[at].isdecimal() and bool(_NUMBER_BEFORE(text, max(at - 2, 0), at)))


def _ends_inside(text: str, at: int) -> bool:
    goes_on = _NUMBER_AFTER if text[at - 1].isdecimal() else _WORD_AFTER
    return _joined(text, at) or bool(goes_on(text, at))


def _joined(text: str, at: int) -> bool:
    """Whether the characters on both sides of a position belong to one word."""
    if not 0 < at < len(text):
        return False
    if (pair := text[at - 1 : at + 1]).isascii():
        return pair.isalnum()
    before, after = pair[0], pair[1]
    if unicodedata.category(after)[0] == "M" or (before in _HAN_NUMERALS and after in _HAN_NUMERALS):
        return True
    return _in_spaced_word(before) and _in_spaced_word(after)


def _in_spaced_word(character: str) -> bool:
    if character.isascii() or character.isdecimal():
        return character.isalnum()
    return unicodedata.category(character)[0] in "LM" and not re.match(f"[{UNSPACED}]", character)

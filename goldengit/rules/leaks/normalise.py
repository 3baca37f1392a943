"""Text without its disguise. Items and files go through the same steps, so a copy gives the same tokens.

A token is a word, a bracket, or one character of a script that is written without spaces. All other
punctuation only separates, because it is what quotes a string, starts a comment or joins two literals.
"""

import codecs
import re
import string
import unicodedata
from collections.abc import Iterator, Sequence

_HAN = "\u3400-\u9fff\U00020000-\U0003ffff"
UNSPACED = f"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff{_HAN}"
"""Thai, Lao, Burmese, Khmer, kana and Han, as the inside of a character class."""

# Some inputs are little but brackets. `>` is not among them, since it also starts a quoted line.
_BRACKETS = "()[]{}<"
_SPACED = [(code, b"%c" % code, b" %c " % code) for code in _BRACKETS.encode()]
_SEPARATORS = bytes(set(range(128)) - set(f"{string.ascii_letters}{string.digits}{_BRACKETS}\n".encode()))
_ASCII = bytes.maketrans(
    string.ascii_uppercase.encode() + _SEPARATORS, string.ascii_lowercase.encode() + b" " * len(_SEPARATORS)
)

# These are compiled on first use, since most text needs few of them and the hook must start quickly.
# Any number of backslashes, for JSON inside JSON. Each pattern starts with a literal, which `re` finds fast.
_BLANK_ESCAPE = r"\\(?<!\\\\)\\*+[nrtf]"
_CODE_ESCAPE = (
    r"\\(?<!\\\\)\\*+(?:u([dD][89abAB]\w\w)\\+u([dD][c-fC-F]\w\w)"
    r"|u(\w{4})|U(\w{8})|x(\w\w)|N\{([\w -]{1,90})\})"
)
_COLOUR = r"\x1b\[[0-9;]*m"
_ENTITY = r"&#?\w{2,8};"
_PERCENT = r"%[0-9A-Fa-f]{2}(?:%[0-9A-Fa-f]{2})*"
# A tag that may stand inside a sentence. One with other attributes, or with a query, may hold text itself.
_INLINE_TAG = (
    r"</?(?:[abiu]|br|em|strong|span|code|mark|font)"
    r"""(?: (?:class|style|href|id|target|rel)=\\*["'][^"'<>?\n]{0,300}["'])* ?/?>"""
)
_CONTINUED_LINE = r"\\\r?\n[ \t]*([^\s\\]*)"
_LITERAL_PREFIX = r"""\n[ \t+]*+[bfru]{1,2}(?=["'])"""

STOP = "0stop0"
_QUESTION_MARK = r"[?？؟]"
# Not a comma before a blank or an apostrophe in a word: those stand inside sentences.
_STOPS = r"""(?m)[.!:;|"“”«»`\t*<>=\[\]]|,(?!\s)|(?<!\w)['‘’-]|['’](?!\w)|$"""


def fold(text: str, stops: bool = False) -> str:
    """The text as lower-case tokens between blanks, each on the line where it stood.

    With `stops`, a token marks each place where a sentence may end: `STOP` and `q` for a question, else `s`.
    """
    if "\\" in text:
        text = re.sub(_CODE_ESCAPE, _unescaped, re.sub(_BLANK_ESCAPE, "\t", text))
        text = re.sub(_CONTINUED_LINE, lambda found: f"{found[1]}\n", text)
    if "\x1b" in text:
        text = re.sub(_COLOUR, "", text)
    if "&" in text:
        text = re.sub(_ENTITY, _entity, text)
    if "%" in text:
        text = re.sub(_PERCENT, _unquoted, text)
    if "<" in text:
        text = re.sub(_INLINE_TAG, "\t", text)
    if "\n" in text:
        text = re.sub(_LITERAL_PREFIX, "\n", text)
    if stops:
        text = re.sub(_QUESTION_MARK, f" {STOP}q ", re.sub(_STOPS, f" {STOP}s ", text))
    plain = text.encode("ascii", _AS_PLAIN).translate(_ASCII)
    for code, bracket, spaced in _SPACED:
        if code in plain:
            plain = plain.replace(bracket, spaced)
    return plain.decode()


def tokens(text: str) -> list[str]:
    """The same for any case, spacing, wrapping, quoting, escaping, accents or Unicode form."""
    return fold(text).split()


def trigrams(tokens: Sequence[str]) -> Iterator[int]:
    """A number for each three tokens in a row. It holds within one process: never store it."""
    return map(hash, zip(tokens, tokens[1:], tokens[2:], strict=False))


def length_in_words(text: str, tokens: Sequence[str]) -> float:
    """Where no spaces tell, a word is taken as three tokens, or as one and a half Han characters."""
    han = 0 if text.isascii() else len(re.findall(f"[{_HAN}]", text))
    return max(min(len(text.split()), len(tokens)), (len(tokens) + han) / 3)


def _unescaped(found: re.Match[str]) -> str:
    high, low, *digits, name = found.groups()
    try:
        if high:
            return bytes.fromhex(high + low).decode("utf-16-be")
        character = unicodedata.lookup(name) if name else chr(int(next(filter(None, digits)), 16))
    except (ValueError, KeyError, OverflowError):
        return found[0]  # It only looked like an escape, as in C:\users.
    return character.replace("\n", " ")


def _entity(found: re.Match[str]) -> str:
    from html import unescape

    return unescape(found[0]).replace("\n", " ")


def _unquoted(found: re.Match[str]) -> str:
    try:
        return bytes.fromhex(found[0].replace("%", "")).decode().replace("\n", " ")
    except UnicodeDecodeError:
        return found[0]


class _Plain(dict[int, str]):
    """A table for `str.translate`, filled as characters turn up."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", chr(code)).upper().casefold())
        return self.setdefault(code, "".join(map(_plain, parts)))


def _plain(character: str) -> str:
    category = unicodedata.category(character)
    if character.isascii():
        return character
    if category in ("Mn", "Cf"):  # Accents, and characters of no width.
        return ""
    if category[0] not in "LMN" or character == "\u02bc":  # Unicode counts this apostrophe as a letter.
        return " "
    return f" {character} " if re.match(f"[{UNSPACED}]", character) else character


def _plain_run(fault: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(fault, UnicodeEncodeError)
    return fault.object[fault.start : fault.end].translate(_PLAIN).encode(), fault.end


_PLAIN = _Plain()
# The encoder finds the stretches that are not ASCII several times as fast as a regular expression.
_AS_PLAIN = "goldengit.plain"
codecs.register_error(_AS_PLAIN, _plain_run)

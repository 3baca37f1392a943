"""Regular expressions between Python and JavaScript, which is given no flags. None means no equivalent."""

import re
import warnings

ASCII_ONLY = re.compile(r"(?<!\\)(?:\\\\)*\\[wWbBdD]").search
"""These classes hold every script in Python, and only ASCII in JavaScript."""

_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|k<\w+>|.)"
_REST = rf"{_ESCAPE}|\(\?(?:P?<\w+>|P=\w+\)|<?[=!]|.)|(?:[*+?]|\{{(?:\d+,?\d*|,\d*)\}})\+?|."
_PYTHON = re.compile(rf"\[\^?\]?(?:\\.|[^]\\])*\]|{_REST}", re.DOTALL).findall
_JAVASCRIPT = re.compile(rf"\[(?:\\.|[^]\\])*\]|{_REST}", re.DOTALL).findall
_IN_A_CLASS = re.compile(rf"({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL).findall
_FLAGS = re.compile(r"(?:\(\?[imsu]+\))*").match
_SHARED_ESCAPE = re.compile(r"\\(?:[^a-zA-Z]|[bBdDsSwWfnrtv]|[xu]\w+)", re.DOTALL).fullmatch
_SHARED_GROUPS = ("(?:", "(?=", "(?!", "(?<=", "(?<!")


def literal(text: str) -> str:
    """A pattern that finds the text. Unlike `re.escape`, it leaves spaces readable."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def as_it_came(pattern: str) -> str:
    """Anchored, so that `must_match` does not also try it without the reply's Markdown and 1,000's comma."""
    flag, rest = ("(?i)", pattern[4:]) if pattern.startswith("(?i)") else ("", pattern)
    if rest.replace("|", "").isalpha() or re.match(r"\\A|\^", rest):  # Neither splits a word.
        return pattern
    return rf"{flag}\A[\s\S]*" + (f"(?:{rest})" if "|" in rest else rest)


def from_javascript(pattern: str) -> str | None:
    renamed = {"$": r"\Z", "[^]": r"[\s\S]", "[]": "(?!)"}
    parts = []
    for token in _JAVASCRIPT(pattern):
        if token in renamed:
            token = renamed[token]
        elif name := re.fullmatch(r"\(\?<(\w+)>|\\k<(\w+)>", token):
            token = f"(?P<{name[1]}>" if name[1] else f"(?P={name[2]})"
        elif token.startswith("{,") or not _is_shared(token):
            return None
        parts.append(token)
    return "".join(parts) if _compiles("".join(parts)) else None


def to_javascript(pattern: str) -> str | None:
    flags = found[0] if (found := _FLAGS(pattern)) else ""
    renamed = {r"\A": "^", r"\Z": "$", "$": r"(?=\n?$)"}
    renamed |= {"^": r"(?<![^\n])", "$": r"(?![^\n])"} if "m" in flags else {}
    renamed |= {".": r"[\s\S]"} if "s" in flags else {}
    parts = []
    for token in _PYTHON(pattern[len(flags) :]):
        if token in renamed:
            token = renamed[token]
        elif name := re.fullmatch(r"\(\?P<(\w+)>|\(\?P=(\w+)\)", token):
            token = f"(?<{name[1]}>" if name[1] else rf"\k<{name[2]}>"
        elif not _is_shared(token):
            return None
        else:
            token = re.sub(r"\A(\[\^?)\]", r"\1\\]", re.sub(r"\A\{,", "{0,", token))
            token = _either_case(token) if "i" in flags else token
        if token is None or ("i" in flags and re.match(r"\\[1-9k]", token)):
            return None
        parts.append(token)
    return "".join(parts)


def _is_shared(token: str) -> bool:
    if token.startswith("(?"):
        return token in _SHARED_GROUPS
    if token.startswith(("\\", "[")):
        # JavaScript reads a character beyond the first 65,536 as two, which only a class would notice.
        is_plain = max(token) <= "\uffff" and "[:" not in token[1:]
        return is_plain and all(map(_SHARED_ESCAPE, re.findall(_ESCAPE, token, re.DOTALL)))
    return not (len(token) > 1 and token.endswith("+"))


def _either_case(token: str) -> str | None:
    if re.search(r"\\[xu]", token):
        return None
    if len(token) == 1:
        return f"[{token}{other}]" if (other := _other_case(token)) else token
    if not token.startswith("["):
        return token
    opening = "[^" if token.startswith("[^") else "["
    inside, added = token[len(opening) : -1], ""
    for first, last in _IN_A_CLASS(inside):
        low, high = _other_case(first), _other_case(last or first)
        if low and high and ord(high) - ord(low) == ord(last or first) - ord(first):
            added += f"{low}-{high}" if last else low
        elif low or high:
            return None
    # A dash at either end is no range, and must not become one.
    inside = re.sub(r"(?<!\\)-\Z", r"\\-", inside) if added else inside
    return f"{opening}{inside}{added}]"


def _other_case(character: str) -> str:
    other = character.swapcase()
    return other if len(other) == 1 and other != character else ""


def _compiles(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, RecursionError, OverflowError):
        return False
    return True

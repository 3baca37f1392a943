"""File names that Windows can check out. One name that it cannot hold fails the whole clone there."""

import re

_DEVICE = re.compile(r"^(con|prn|aux|nul|com[1-9¹²³]|lpt[1-9¹²³]|conin\$|conout\$|git~1)(?= *(\.|$))", re.I)
_FORBIDDEN = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ]$')


def portable(path: str) -> str:
    """A relative path, changed as little as Windows needs: `aux.pdf` to `aux_.pdf`, `why?` to `why_`."""
    return "/".join(_DEVICE.sub(r"\1_", _FORBIDDEN.sub("_", part)) for part in path.split("/"))


def is_portable(path: str) -> bool:
    return not any(_FORBIDDEN.search(part) or _DEVICE.match(part) for part in path.split("/"))

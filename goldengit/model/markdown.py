"""Users' text inside Markdown that goldengit writes."""

import re

_SPECIAL = re.compile(r"[\\`*_\[\]<>|&~#@!$]|:(?=//)|(?<=www)\.")


def escape(text: str) -> str:
    """The text on one line, with nothing in it that Markdown, HTML or GitHub would act on."""
    line = "".join(char for char in " ".join(text.split()) if char.isprintable())
    # GitHub reads mentions after it has undone the escapes, so an `@` is cut off from its name as well.
    return _SPECIAL.sub(r"\\\g<0>", line).replace("\\@", "@\u2060")

"""An id outlives its item's wording, so a result that shows its input must show the item's question."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any
from unicodedata import normalize

from goldengit.formats.chat_input import is_chat
from goldengit.formats.messages import taken_apart
from goldengit.formats.results.saved import Saved
from goldengit.formats.traces.span import decoded
from goldengit.model.errors import Fix
from goldengit.model.held_out import name_of
from goldengit.model.items.by_input import AS_WRITTEN
from goldengit.model.items.fields import is_attachment
from goldengit.model.items.item import Item, as_text
from goldengit.model.parsing.yaml_reader import walk
from goldengit.model.words import some

_PLACEHOLDER = re.compile(r"\[[A-Z]{3,10}\]|person\d+@example\.com")
"""What stands in an item where its question had personal data."""


def is_asked(item: Item, saved: Saved) -> bool:
    """False only if the result has an input, and the item's is not in it."""
    variables = [{k: v for k, v in each.items() if k != "description"} for each in saved.variables]
    given = [each for each in (saved.input, *variables) if each not in (None, "", {}, [])]
    # A trace names its item where the system changes the question before it is traced.
    if saved.fingerprint or saved.traces or not given:
        return True
    forms = [item.inputs, [item.fields.get("metadata", {}).get(AS_WRITTEN) or item.inputs]]
    # A lone text may be one turn, or the question among several values.
    if not variables and isinstance(decoded(saved.input), str):
        forms += [[max(_texts(each), key=len, default="")] for each in item.inputs]
    return any(shows(given, form) for form in forms)


def shows(given: Any, inputs: Sequence[Any]) -> bool:
    """Whether each text of the inputs is in what a tool saved, which may be a whole prompt around them."""
    texts = [as_text(each) for _, each in walk(given) if not isinstance(each, dict | list)]
    inner = (data for text in texts if (data := decoded(text)) is not text)
    whole = _plain("\0".join([*texts, *(each for data in inner for each in _texts(data))]))
    parts = (part for each in inputs for text in _texts(each) for part in _PLACEHOLDER.split(text))
    return all(
        _plain(part) in whole or _plain(json.dumps(part, ensure_ascii=False)[1:-1]) in whole for part in parts
    )


def checked(item: Item, saved: Saved) -> Saved:
    """The result, which decides nothing if it answers another question."""
    if is_asked(item, saved):
        return saved
    reason = "the result is for another input than the item has"
    return replace(saved, verdict="unverified", reason=reason, reply={}, duration=None)


def notice(items: Iterable[Item]) -> Fix:
    names = some(dict.fromkeys(map(name_of, items)))
    advice = "Score the items as they are now, or pick the version that was scored"
    return Fix(f"The results for {names} have another input, and are unverified. {advice}", "--at VERSION")


def _texts(value: Any) -> Iterator[str]:
    """Of chat messages, only what the user wrote: a tool may have its own system prompt."""
    if is_chat(value):
        value = [taken_apart(each.get("content")).output for each in value if each["role"] == "user"]
    leaves = (each for _, each in walk(value) if type(each) in (str, int))
    return (str(each) for each in leaves if not is_attachment(each))


def _plain(text: str) -> str:
    return "".join(normalize("NFKC", text).casefold().split())

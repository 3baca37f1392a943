"""Finding an item by its input, for a row, a result or a logged question that has no id."""

from collections.abc import Callable, Iterable
from typing import Any
from unicodedata import normalize

from goldengit.model.grouping import grouped
from goldengit.model.items.fingerprint import canonical
from goldengit.model.items.item import Item

AS_WRITTEN = "input_as_written"
"""The key of `metadata` for the variables that an imported input was made of, where they named files."""


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """JSON data with `change` applied to every text in it."""
    if isinstance(value, dict):
        return {key: each_text(entry, change) for key, entry in value.items()}
    if isinstance(value, list):
        return [each_text(entry, change) for entry in value]
    return change(value) if isinstance(value, str) else value


def loose_key(value: Any) -> str:
    """Equal for values that differ only in padding, line ends or Unicode form, as programs change those."""
    return canonical(each_text(value, lambda text: normalize("NFC", text.strip().replace("\r\n", "\n"))))


def by_input(items: Iterable[Item], key: Callable[[list[Any]], str]) -> dict[str, list[Item]]:
    """The items under the key of their inputs. The key decides which differences count."""
    return grouped(items, lambda item: key(item.inputs))

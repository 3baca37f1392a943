"""YAML as other tools' users write it: with anchors, aliases and merge keys."""

from typing import Any

from yaml.events import AliasEvent

from goldengit.model.parsing.yaml_reader import MAX_DEPTH, Keys, Reader, Span, walk

MAX_REPEATED = 1_000_000
"""How many values and characters the aliases may stand for, for each 10 kB of the file."""


def read(text: str, name: str) -> tuple[Any, dict[Keys, Span]]:
    """The document with its aliases written out, and where each value is."""
    spans: dict[Keys, Span] = {}
    reader = _Reader(text, name, spans)
    document = reader.document()
    for event in reader.unused.values():  # `&more text` would otherwise lose its first word.
        fix = "remove it, or put quotes around text that starts with &"
        raise reader.fault(event, f"the YAML anchor `&{event.anchor}` is never used", fix)
    return document, spans


class _Reader(Reader):
    def __init__(self, text: str, name: str, spans: dict[Keys, Span]) -> None:
        super().__init__(text, name, spans)
        self.anchored: dict[str, Any] = {}
        self.unused: dict[str, Any] = {}
        self.room = MAX_REPEATED * min(50, 1 + len(text) // 10_000)

    def value(self, event: Any, keys: Keys, next_event: Any) -> Any:
        anchor = event.anchor
        if isinstance(event, AliasEvent):
            return self.repeated(event, len(keys))
        event.anchor = None
        value = super().value(event, keys, next_event)
        if isinstance(value, dict) and "<<" in value:
            merged = value["<<"] if isinstance(value["<<"], list) else [value["<<"]]
            if all(isinstance(each, dict) for each in merged):
                del value["<<"]
                value = {key: entry for each in (*reversed(merged), value) for key, entry in each.items()}
        if anchor:
            event.anchor, self.anchored[anchor], self.unused[anchor] = anchor, value, event
        return value

    def repeated(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchored:
            fix = "put quotes around text that starts with *"
            raise self.fault(event, f"the YAML alias `*{event.anchor}` has no anchor above it", fix)
        self.unused.pop(event.anchor, None)
        for keys, inner in walk(self.anchored[event.anchor]):
            self.room -= 10 + (len(inner) if isinstance(inner, str) else 0)
            if self.room < 0 or depth + len(keys) > MAX_DEPTH:
                raise self.fault(event, "the YAML aliases stand for too much", "write the values out")
        return self.anchored[event.anchor]

"""The held-out slice stays apart from the open items. `leaks` keeps both out of prompts and training data."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator

from goldengit.model.errors import Fix
from goldengit.model.finding import Finding
from goldengit.model.held_out import secret
from goldengit.model.items.item import Item
from goldengit.model.snapshot import Snapshot
from goldengit.rules.context import RuleContext


def check(context: RuleContext) -> Iterator[Finding]:
    new = context.new
    for item in new.items.values():
        if item.held_out and (entry := new.released.entries.get(item.id)) and entry.split == "open":
            message = f"{item.id} was released in the open, so it can never be held out"
            yield item.finding("held_out", "held_out", message, "write a new item for the held-out slice")
        parent = new.items.get(item.derived_from)
        if parent and parent.held_out != item.held_out and item.status != "retired":
            message = f"a paraphrase shares the split of its original, and {parent.id} is {_split(parent)}"
            advice = f"make it {_split(parent)} too, or write it as an item of its own"
            fix = Fix(advice, f"goldengit edit {item.id} --set held_out={str(parent.held_out).lower()}")
            yield item.finding("held_out", "derived_from", message, fix)
    yield from _shared_inputs(new)
    yield from _shared_files(context)


def _shared_files(context: RuleContext) -> Iterator[Finding]:
    """Only a warning, since both splits may rightly ask about one policy. A released file is no secret."""
    new, released = context.new, context.new.released.entries
    changed = [item for item in context.changed_items if item.files and not item.held_out]
    if not changed:
        return
    owners = {md5: item.id for item in secret(new.items.values()) for md5 in item.files.values()}
    for item in (item for item in new.items.values() if item.files and not item.held_out):
        if item.id in released and released[item.id].fingerprint == item.fingerprint:
            for md5 in item.files.values():
                owners.pop(md5, None)
    for item in (item for item in changed if item.status != "retired"):
        for path, md5 in item.files.items():
            if md5 in owners:
                message = f"{path} is also a file of {owners[md5]}, which is held out"
                fix = "use another file, unless both splits are meant to share it, as they may a policy"
                at = "input" if item.text == path else "attachments"
                yield item.finding("held_out", at, message, fix, "warning")


def _split(item: Item) -> str:
    return "held out" if item.held_out else "open"


def _shared_inputs(snapshot: Snapshot) -> Iterator[Finding]:
    groups: defaultdict[tuple[str, ...], list[Item]] = defaultdict(list)
    released = snapshot.released.entries
    for item in snapshot.items.values():
        # What was released in the open has been seen, so a retired copy still spoils a held-out one.
        if item.status != "retired" or (item.id in released and not item.held_out):
            groups[question(item)].append(item)
    for group in (group for group in groups.values() if len(group) > 1):
        group.sort(key=lambda item: item.id not in released)
        first_in_split = {item.held_out: item for item in reversed(group)}
        first_as: dict[object, Item] = {}
        for item in (item for item in group if item.status != "retired"):
            at, fix = "turns" if item.turns else "input", "reword, remove or retire one of them"
            opposite = first_in_split.get(not item.held_out)
            if opposite and (item.held_out or opposite.id in released):
                message = f"{opposite.id} has the same input, and is {_split(opposite)}"
                yield item.finding("duplicate", at, message, fix)
            elif (same := first_as.setdefault((item.held_out, item.profile), item)) is not item:
                yield item.finding("duplicate", at, f"{same.id} has the same input", fix, "warning")


def question(item: Item) -> tuple[str, ...]:
    """What an item asks, whatever its case and spacing, with attachments by content."""
    text = item.files.get(item.text, item.text) if item.files else item.text
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    return " ".join(text.casefold().split()), *sorted(item.files.values())

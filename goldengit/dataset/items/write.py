"""The one way that a command makes or changes items: build them here, then `save` them together."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from goldengit.model.errors import BadInput, Refused
from goldengit.model.finding import Finding, errors, refuse
from goldengit.model.items.fields import FIELDS, ID_PREFIXES, ITEM_SCHEMA, Fields, criteria_of, steps
from goldengit.model.items.fingerprint import canonical
from goldengit.model.items.item import MAX_BYTES, Item, attached
from goldengit.model.items.review import is_model, person
from goldengit.model.snapshot import Snapshot
from goldengit.rules import names, personal_data
from goldengit.rules.context import RuleContext
from goldengit.rules.registry import ON_SAVE, check
from goldengit.storage.transaction import Writes
from goldengit.storage.workspace import Workspace
from goldengit.storage.yaml import editor as yaml_editor
from goldengit.storage.yaml import writer as yaml_writer


def today() -> str:
    return date.today().isoformat()


def today_for(item: Item) -> str:
    """Today, unless someone in a time zone further east has already dated the item tomorrow."""
    tomorrow = (date.today() + timedelta(days=1)).isoformat()
    return tomorrow if tomorrow in (item.fields.get("created"), item.fields.get("reviewed")) else today()


def new_ids(
    workspace: Workspace, snapshot: Snapshot, types: Sequence[str], taken: Iterable[str] = ()
) -> list[str]:
    """A fresh id for each item type, past every id in the dataset, its records and any known branch."""
    if not types:
        return []
    recorded = (id for release in snapshot.releases.values() for id in release.changed["added"])
    known = [*snapshot.items, *taken, *recorded, *_ids_of_files(workspace)]
    listed = "\n".join(known).lower()
    # The schema refuses an unknown type, with a better message.
    prefixes = [ID_PREFIXES.get(kind, "ans") for kind in types]
    highest = {
        prefix: max(map(int, re.findall(rf"(?m)^{prefix}-(\d+)$", listed)), default=0)
        for prefix in set(prefixes)
    }
    ids = []
    for prefix in prefixes:
        highest[prefix] += 1
        ids.append(f"{prefix}-{highest[prefix]:04}")
    return ids


def _ids_of_files(workspace: Workspace) -> list[str]:
    """Here, where a file may be broken or outside the snapshot, and on other branches."""
    repo, folder = workspace.repo, f"{workspace.folder}/items"
    commits = ["--branches", "--remotes", *(["^HEAD"] if repo.commit() else [])]
    names_only = ["--format=", "--name-only", "-z"]
    paths = repo.records("log", *names_only, *commits, "--", folder)
    paths += repo.records("ls-files", "-z", "--cached", "--others", "--", folder)
    return [path.rpartition("/")[2].removesuffix(".yaml") for path in paths]


def require_free(snapshot: Snapshot, id: str) -> None:
    if snapshot.widen:
        snapshot = snapshot.widen([Item({"id": id})])
    broken = [
        each.path.rpartition("/")[2].removesuffix(".yaml")
        for each in snapshot.problems
        if "/items/" in each.path
    ]
    if taken := next((each for each in (*snapshot.items, *broken) if each.lower() == id.lower()), None):
        raise Refused(f"the id {taken} is taken", "choose another")


def create(snapshot: Snapshot, fields: Fields, by: str) -> Item:
    """A new item, which is a draft by `by` unless its fields say otherwise. It needs an `id`."""
    defaults = {"status": "draft", "author": by}
    if "reviewed" not in fields and "reviews" not in fields:
        defaults["created"] = today()
    item = _item(snapshot, {**defaults, **fields})
    ordered = {name: item.fields[name] for name in FIELDS if name in item.fields}
    return _written(replace(item, fields=ordered), yaml_writer.dump(ordered).encode())


def revise(snapshot: Snapshot, item: Item, fields: Fields, by: str, was: Item | None = None) -> Item:
    """The item with new fields. A change to its inputs or expectations makes it a draft, with `by` as author.

    `was` is the item to measure that change from, where `item` already holds part of it.
    """
    new, was = _item(snapshot, fields), was or item
    fields = dict(new.fields)
    if new.fingerprint != was.fingerprint:
        if was.status == "retired" and new.status == "retired":
            raise Refused(f"{item.id} is retired, so its inputs and expectations stay", "add a new item")
        outdated = ("reviewer", "reviewed", "co_authors")
        fields = {name: value for name, value in fields.items() if name not in outdated}
        fields |= {"status": "draft", "author": by}
        if co_authors := _co_authors(was, new, by):
            fields["co_authors"] = co_authors
    if fields["status"] != "retired":
        fields.pop("retired", None)
    return rewritten(replace(item, files=new.files), fields)


def _co_authors(was: Item, new: Item, by: str) -> list[str]:
    """Someone else's edit must not let people approve checks that they wrote and nobody has approved."""
    if was.status not in ("draft", "disputed") or _checks(was).isdisjoint(_checks(new)):
        return []
    return [
        name for name in (*was.co_authors, was.author) if person(name) != person(by) and not is_model(name)
    ]


def _checks(item: Item) -> set[str]:
    return {
        canonical([name, each])
        for step in steps(item.fields)
        for name in criteria_of(step)
        for each in (step[name] if isinstance(step[name], list) else [step[name]])
    }


def rewritten(item: Item, fields: Fields) -> Item:
    """The item with exactly these fields, and every other line of its file as it was."""
    return _written(replace(item, fields=fields), yaml_editor.edit(item.source, item.fields, fields, FIELDS))


def amended(item: Item, **fields: Any) -> Item:
    return rewritten(item, ITEM_SCHEMA.accept({**item.fields, **fields}))


def save(workspace: Workspace, snapshot: Snapshot, items: Sequence[Item], also: Writes | None = None) -> None:
    """Write items, and other files with them, whole or not at all; refuse what would newly break a rule."""
    if snapshot.widen:
        snapshot = snapshot.widen(items)
    if findings := _errors(snapshot, snapshot.with_items(items)):
        known = {(finding.rule, finding.item) for finding in _errors(None, snapshot)}
        refuse(finding for finding in findings if (finding.rule, finding.item) not in known)
    before = snapshot.items
    refuse(each for each in names.findings(snapshot, items) if each.rule == "id" and each.item not in before)
    changed = [item for item in items if item.id not in before or before[item.id].source != item.source]
    refuse(personal_data.in_items(changed, snapshot, snapshot))
    if writes := {**{item.path: item.source for item in changed}, **(also or {})}:
        workspace.write(writes)


def _errors(base: Snapshot | None, new: Snapshot) -> list[Finding]:
    return errors(check(RuleContext(base, new, date.today(), touched=frozenset()), ON_SAVE))


def _item(snapshot: Snapshot, fields: Fields) -> Item:
    fields = ITEM_SCHEMA.accept(dict(fields))
    return Item(fields, snapshot.item_path(fields["id"]), b"", attached(fields, snapshot.pointers))


def _written(item: Item, source: bytes) -> Item:
    if len(source) > MAX_BYTES:
        raise BadInput(
            f"{item.id} would be over 1 MB, the limit of an item", "make the large part an attachment"
        )
    return replace(item, source=source)

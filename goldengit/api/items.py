"""Adding, changing and retiring items."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from goldengit.api.base import Base, checked_ids
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.held_out import withheld
from goldengit.model.items.fields import type_of
from goldengit.model.items.item import Item, read_item
from goldengit.storage import transaction

_SET_ELSEWHERE = {
    "id": Fix("rename the item instead", "--rename NEW"),
    "reviews": Fix("a review writes it", "goldengit review"),
    **dict.fromkeys(("added_in", "retired_in"), Fix("a release writes it", "goldengit bump")),
}


@dataclass(frozen=True)
class Attached:
    """An item, and the `files/` path of its new attachment."""

    item: Item
    path: str

    def as_json(self) -> dict[str, Any]:
        return {"id": self.item.id, "status": self.item.status, "path": self.path}


class Items(Base):
    def add(self, *, by: str | None = None, **fields: Any) -> Item:
        """Add a draft item with these fields. Without an `id`, it gets the next free one.

        item = dataset.add(input="Can I get a refund?", must_include=["30 days"], risk="high")
        """
        from goldengit.dataset.items import write
        from goldengit.model.items.assignments import apply, from_python

        fields = apply({}, from_python(fields))
        with self._changing() as snapshot:
            if "id" in fields:
                write.require_free(snapshot, str(fields["id"]))
            else:
                [fields["id"]] = write.new_ids(self.workspace, snapshot, [type_of(fields)])
            item = write.create(snapshot, {"type": type_of(fields), **fields}, self.person(by))
            write.save(self.workspace, snapshot, [item])
        return item

    def edit(
        self,
        *ids: str | Sequence[str],
        rename: str | None = None,
        opened: bytes | None = None,
        by: str | None = None,
        **fields: Any,
    ) -> list[Item]:
        """Set fields of items, or give one unreleased item another id. `None` removes a field.

        A change to an item's inputs or expectations makes it a draft, and `by` its author. With `opened`,
        the `source` of the item as it was read, an item that has changed since is refused.

            dataset.edit("ans-0001", "ans-0002", risk="high", notes=None)
        """
        from goldengit.dataset.items import renaming, write
        from goldengit.model.items.assignments import apply, from_python

        named = checked_ids(ids)
        if rename is not None:
            if len(named) != 1 or fields:
                raise BadInput("a rename takes one item, and sets no field")
            return withheld([renaming.rename(self._work_tree, named[0], rename)])
        for name in sorted(fields.keys() & _SET_ELSEWHERE):
            raise BadInput(f"`{name}` cannot be set", _SET_ELSEWHERE[name])
        if fields.get("status") == "retired":
            fix = Fix("retire the item instead", "goldengit retire ID")
            raise BadInput("a retirement needs its date and reason", fix)
        changes, by = from_python(fields), self.person(by)
        with self._changing(named) as snapshot:
            items = [snapshot.item(id) for id in named]
            if moved := next((item for item in items if opened not in (None, item.source)), None):
                raise Refused(f"{moved.id} changed while you were editing it", "try again")
            items = [write.revise(snapshot, item, apply(item.fields, changes), by) for item in items]
            write.save(self.workspace, snapshot, items)
        return withheld(items)

    def read_source(self, id: str) -> bytes:
        """An item's YAML file, for an editor. It is given even if it is broken, so that it can be fixed."""
        from goldengit.dataset.index import work_tree

        snapshot = work_tree.around(self._work_tree, [id])
        path = snapshot.item_path(id)
        if any(problem.path == path for problem in snapshot.problems):
            return (self.workspace.repo.root / path).read_bytes()
        return snapshot.item(id).source

    def write_source(self, id: str, source: bytes, *, opened: bytes, by: str | None = None) -> Item:
        """Save an edited YAML file, unless the item has changed since `read_source` gave `opened`."""
        from goldengit.dataset.index import work_tree
        from goldengit.dataset.items import write

        repo = self._work_tree.repo
        with transaction.locked(repo):
            if self.read_source(id) != opened:
                raise Refused(f"{id} changed while you were editing it")
            snapshot = work_tree.around(self.workspace, [id])
            item = read_item(source, snapshot.item_path(id), snapshot.pointers)
            if item.id != id:
                raise BadInput(f"the id must stay {id}", _SET_ELSEWHERE["id"])
            committed = self.workspace.committed(snapshot) if id not in snapshot.items else None
            was = (committed or snapshot).items.get(id)
            item = write.revise(snapshot, item, item.fields, self.person(by), was)
            write.save(self.workspace, replace(snapshot, problems=()), [item])
        return withheld([item])[0]

    def attach(
        self, id: str, file: str | os.PathLike[str], *, replace: str | None = None, by: str | None = None
    ) -> Attached:
        """Attach a copy of a file to an item. DVC holds the bytes, and git a pointer.

        It takes the place of the attachment `replace`, or of the item's attachment of the same name.
        A file that another item uses is never replaced: the copy gets a name of its own.
        """
        from goldengit.dataset.items.attach import attach

        item, path = attach(self._work_tree, id, Path(file), self.person(by), replace)
        return Attached(withheld([item])[0], path)

    def retire(
        self,
        *ids: str | Sequence[str],
        reason: str | None = None,
        replaced_by: str | None = None,
        to_training: str | os.PathLike[str] | None = None,
        by: str | None = None,
    ) -> list[Item]:
        """Take items out of the set. Their files stay, and the next release records why.

        With `to_training`, each is also appended to that JSONL file, and may then appear anywhere.

            dataset.retire("ans-0001", reason="The refund window is now 60 days", replaced_by="ans-0201")
        """
        from goldengit.dataset.items import write
        from goldengit.dataset.items.retire import retired, training_file

        root, by, named = self.workspace.repo.root, self.person(by), checked_ids(ids)
        path = Path(os.path.relpath(Path(to_training).resolve(), root)).as_posix() if to_training else None
        with self._changing([*named, *filter(None, [replaced_by])]) as snapshot:
            items = [snapshot.item(id) for id in named]
            if replaced_by and (snapshot.item(replaced_by).status == "retired" or replaced_by in named):
                raise Refused(f"{replaced_by} cannot be the replacement, since it is retired too")
            rows = [item for item in items if path and not item.retired.to_training]
            for item in items:
                if item.status == "retired" and not (replaced_by or item in rows):
                    raise Refused(f"{item.id} is already retired")
            also = training_file(self.workspace, path, rows) if path else {}
            items = [retired(i, by, reason=reason, replaced_by=replaced_by, to_training=path) for i in items]
            write.save(self.workspace, snapshot, items, also)
        return withheld(items)

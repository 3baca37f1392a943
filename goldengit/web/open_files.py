"""Which attachments someone may read or name who was not invited to the held-out part."""

from collections.abc import Set

from goldengit import BadInput, Item
from goldengit.api import Fields, attachments_of
from goldengit.web.visit import Visit


def hidden(visit: Visit) -> Set[str]:
    """The files of held-out items, but for those that the team has committed for an open item too."""
    if visit.visitor.held_out:
        return set()
    items = visit.snapshot.items
    secret = {path: md5 for item in items.values() if item.held_out for path, md5 in item.files.items()}
    committed = visit.dataset.workspace.committed(visit.snapshot) if secret else None
    before = committed.items.values() if committed else ()
    shared = {md5 for item in before if _is_open(item, items.get(item.id)) for md5 in item.files.values()}
    return {path for path, md5 in secret.items() if md5 not in shared}


def nameable(visit: Visit) -> Set[str] | None:
    """The files of open items; None for any. All other names are refused alike, so a guess tells nothing."""
    items = visit.snapshot.items.values()
    if visit.visitor.held_out or not any(item.held_out for item in items):
        return None
    return {path for item in items if not item.held_out for path in item.attachments} - hidden(visit)


def require_nameable(visit: Visit, fields: Fields, known: Set[str] = frozenset()) -> None:
    named = [path for path in attachments_of(fields) if path not in known]
    if named and (allowed := nameable(visit)) is not None:
        for path in (path for path in named if path not in allowed):
            raise BadInput(f"no open item has the file {path}", "leave the name out, and upload the file")


def _is_open(then: Item, now: Item | None) -> bool:
    return not (then.held_out or (now and now.held_out))

"""No active item appears in a prompt, a few-shot file or training data."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from goldengit.model.errors import Fix
from goldengit.model.finding import Finding, Level
from goldengit.model.items.item import Item
from goldengit.model.pointer import Pointer
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Unreadable
from goldengit.rules.context import RuleContext, Sieve
from goldengit.rules.leaks import open_items, scope, untracked_data
from goldengit.rules.leaks.passages import Passage, passages, reclassified
from goldengit.rules.leaks.scanner import Scan, Wanted, scan
from goldengit.rules.leaks.untracked_data import Data


def check(context: RuleContext) -> Iterator[Finding]:
    new = context.new
    if not new.guarded:
        return
    yield from findings(new, open_items.held_out_in_the_open(context))
    yield from findings(new, open_items.held_out_quoted(context))
    change = scope.narrowed(context)
    if change is None:
        yield from _in_repository(context, scope.all_paths(new), everything(new))
        return
    base, touched = change
    paths = scope.scanned(new, sorted(touched))
    added, removed = scope.only_in(new, base), scope.only_in(base, new)
    if not (paths or added or removed):
        return
    wanted = everything(new)._replace(elsewhere=context.elsewhere)
    if paths:
        yield from _in_repository(context, paths, wanted)
    fresh = wanted._replace(suspects=_affected(wanted, added, removed), attachments=_attachments(new, added))
    if fresh.suspects or fresh.attachments:
        sieve = context.sieve(fresh)
        paths = scope.scanned(new, sieve.tracked()) if sieve else scope.all_paths(new)
        yield from _in_repository(context, [path for path in paths if path not in touched], fresh, sieve)


def everything(snapshot: Snapshot) -> Wanted:
    everyone = passages(snapshot.guarded)
    return Wanted(everyone, everyone, _attachments(snapshot, snapshot.guarded))


def findings(snapshot: Snapshot, found: Scan) -> Iterator[Finding]:
    """The copies that a scan found, less what is waived."""
    places = [(each, 1, "this is an attachment of {}") for each in found.attachments]
    places += [(*each, "the input of {}, or a near copy of it, is here") for each in found.copies.items()]
    is_waived = waivers(snapshot)
    for (id, path), line, wording in places:
        if not is_waived(id, path):
            member = found.members.get((id, path))
            message = wording.format(id) + (f" (in {member})" if member else "")
            yield Finding("leak", path, message, ways_out(snapshot, id, path), id, line)


def waivers(snapshot: Snapshot) -> Callable[[str, str], bool]:
    """A test of an item's id and a path."""
    waived = snapshot.settings.waived("leak")
    return lambda id, path: (id, path) in waived or (("", path) in waived and not snapshot.items[id].held_out)


def ways_out(snapshot: Snapshot, id: str, path: str) -> str:
    waiver = f"`{{item: {id}, path: {path}, reason: WHY}}` to `waivers` in {snapshot.settings_path}"
    if not snapshot.items[id].held_out:
        waiver += " (without `item`, it covers every open item there)"
    return Fix(f"take it out; for a false alarm, add {waiver}; or retire the item", f"goldengit retire {id}")


def not_scanned(path: str, fault: Unreadable, level: Level, can_ignore: bool = True) -> Finding:
    ignore = "list it under `held_out.ignore` if no model sees it, or " if can_ignore else ""
    fix = Fix(ignore + fault.fix.advice, fault.fix.command)
    return Finding("not_scanned", path, f"not scanned for leaks: {fault.why}", fix, level=level)


def _in_repository(
    context: RuleContext, paths: Sequence[str], wanted: Wanted, sieve: Sieve | None = None
) -> Iterator[Finding]:
    new = context.new
    data: list[Data] = []
    files = new.tree.contents(paths)
    if context.disk:
        data = list(untracked_data.dvc_data(new, paths, context.disk))
        files = chain(files, untracked_data.contents(data, context.disk))
    found = scan(scope.without_runs(sieve.contents(paths, data) if sieve else files), wanted)
    # A pointer gives a copy of an attachment away, even where its bytes are absent.
    found.attachments.extend(
        (id, each.path) for each in data if each.pointer for id in wanted.attachments.get(each.pointer, ())
    )
    yield from findings(new, found)
    yield from _unread(context, found, data)


def _unread(context: RuleContext, found: Scan, data: Sequence[Data]) -> Iterator[Finding]:
    """A change is inconclusive only for what it brings itself."""
    in_git = dict(found.unread)
    for each in data:
        faults = {path: in_git.pop(path) for path in (*each.files, *each.cached) if path in in_git}
        faults |= {each.path: each.unread} if each.unread else {}
        is_new = bool(faults) and context.alters(each.source)
        is_new = is_new and not (context.before and untracked_data.was_in(context.before, each))
        for path, fault in faults.items():
            yield not_scanned(path, fault, "inconclusive" if is_new and fault.is_document else "warning")
    for path, fault in in_git.items():
        level: Level = "inconclusive" if fault.is_document and context.alters(path) else "warning"
        yield not_scanned(path, fault, level if fault.is_document else "note")


def _affected(wanted: Wanted, added: Sequence[Item], removed: Sequence[Item]) -> list[Passage]:
    """The passages whose result in an unchanged file may differ from the last commit's."""
    if not (added or removed):
        return []
    ids = {item.id for item in added}
    fresh = [passage for passage in wanted.everyone if passage.item in ids]
    kept = [passage for passage in wanted.everyone if passage.item not in ids]
    return fresh + reclassified(kept, passages(removed), fresh, wanted.elsewhere)


def _attachments(snapshot: Snapshot, items: Sequence[Item]) -> dict[Pointer, list[str]]:
    owners: defaultdict[Pointer, list[str]] = defaultdict(list)
    for item in items:
        for path in item.files:
            if snapshot.pointers[path].size:
                owners[snapshot.pointers[path]].append(item.id)
    return dict(owners)

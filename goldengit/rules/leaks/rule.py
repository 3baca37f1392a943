"""No active item appears in a prompt, a few-shot file or training data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from goldengit.model.finding import Finding
from goldengit.model.item import Item
from goldengit.model.pointer import Pointer
from goldengit.model.snapshot import Snapshot
from goldengit.rules.leaks import scope
from goldengit.rules.leaks.passages import Passage, passages, swayed
from goldengit.rules.leaks.scanner import Files, scan
from goldengit.rules.proposal import Proposal
from goldengit.rules.waivers import waived


def check(proposal: Proposal) -> Iterator[Finding]:
    new = proposal.new
    if not new.active:
        return
    change = scope.narrowed(proposal)
    if change is None:
        everyone = passages(new.active)
        yield from _leaks(new, new.tree.stream(scope.all_paths(new)), new.active, everyone, everyone)
        return
    base, touched = change
    paths, come, gone = (
        scope.scanned(new, sorted(touched)),
        scope.only_in(new, base),
        scope.only_in(base, new),
    )
    if not (paths or come or gone):
        return
    everyone = passages(new.active)
    if paths:
        yield from _leaks(new, new.tree.stream(paths), new.active, everyone, everyone)
    if come or gone:
        ids = {item.id for item in come}
        fresh = [passage for passage in everyone if passage.item in ids]
        fresh += swayed([passage for passage in everyone if passage.item not in ids], passages(gone), fresh)
        if fresh or any(item.files for item in come):
            others = [path for path in scope.all_paths(new) if path not in touched]
            yield from _leaks(new, new.tree.stream(others), come, fresh, everyone)


def _leaks(
    snapshot: Snapshot,
    files: Files,
    items: Iterable[Item],
    suspects: Sequence[Passage],
    everyone: Sequence[Passage],
) -> Iterator[Finding]:
    attachments: defaultdict[Pointer, list[str]] = defaultdict(list)
    for item in items:
        for path in item.files:
            attachments[snapshot.pointers[path]].append(item.id)
    found = scan(files, suspects, everyone, attachments)
    waivers = waived(snapshot, "leak")
    for id, path in found.attachments:
        if (id, path) not in waivers:
            yield Finding("leak", path, f"this is an attachment of {id}", ways_out(snapshot, id, path), id)
    for (id, path), line in found.copies.items():
        if (id, path) not in waivers:
            message = f"the input of {id}, or a near copy of it, is here"
            yield Finding("leak", path, message, ways_out(snapshot, id, path), id, line)


def ways_out(snapshot: Snapshot, id: str, path: str) -> str:
    return (
        f"take it out, or give the item up with `goldengit retire {id}`; for a false alarm, add "
        f"`{{item: {id}, path: {path}, reason: WHY}}` to `waivers` in {snapshot.settings_path}"
    )

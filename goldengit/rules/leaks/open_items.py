"""A held-out item is not held out while an open item, of this dataset or another, has it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from goldengit.model.items.item import Item
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import DATASETS
from goldengit.rules.context import RuleContext
from goldengit.rules.held_out import question
from goldengit.rules.leaks import scope
from goldengit.rules.leaks.blocks import blocks
from goldengit.rules.leaks.passages import FEWEST_WORDS_IN_PASSING, passages
from goldengit.rules.leaks.scanner import Scan, Wanted, scan


def held_out_in_the_open(context: RuleContext) -> Scan:
    """The copies of this dataset's held-out items in the files of other datasets' open items."""
    new, touched = context.new, context.touched
    held_out = [item for item in new.guarded if item.held_out]
    if not held_out:
        return Scan()
    if touched is None or any(item.held_out for item in context.changed_items):
        exposed = _open_items(context)
    elif any(path.startswith(f"{DATASETS}/") and not path.startswith(f"{new.folder}/") for path in touched):
        exposed = [item for item in _open_items(context) if item.path in touched or item.files]
    else:
        exposed = []
    if not exposed:
        return Scan()
    files = ((item.path, iter([item.source])) for item in exposed)
    found = scan(files, Wanted(passages(held_out), passages(new.guarded), {}))
    # As within one dataset, a file may be shared, but not together with the question about it.
    asked = {question(item): item.path for item in exposed if item.files}
    found.attachments.extend((item.id, asked[question(item)]) for item in held_out if question(item) in asked)
    return found


def held_out_quoted(context: RuleContext) -> Scan:
    """The open items of this dataset that have a whole held-out input in any field, as an export would.

    Near copies are left to the audit, since the items of one set resemble each other.
    """
    new, found = context.new, Scan()
    if not (held_out := [item for item in new.guarded if item.held_out and not item.files]):
        return found
    exposed = list(_seen(new))
    if not (scope.narrowed(context) is None or any(item.held_out for item in context.changed_items)):
        changed = {item.id for item in context.changed_items}
        exposed = [item for item in exposed if item.id in changed]
    owners = {
        whole.tokens: item
        for item in (held_out if exposed else ())
        for whole in passages([item])[:1]
        if whole.is_all and min(whole.words, len(whole.tokens)) >= FEWEST_WORDS_IN_PASSING
    }
    lengths: defaultdict[tuple[str, ...], set[int]] = defaultdict(set)
    for tokens in owners:
        lengths[tokens[:3]].add(len(tokens))
    for item in exposed if owners else ():
        [block] = blocks(item.path, [item.source.decode(errors="replace")], overlap=1)
        words = block.tokens
        for at, start in enumerate(zip(words, words[1:], words[2:], strict=False)):
            for length in lengths.get(start, ()):
                owner = owners.get(tuple(words[at : at + length]))
                if owner and question(owner) != question(item):  # The same input is a `duplicate`.
                    found.copies.setdefault((owner.id, item.path), block.lines[at])
    return found


def _open_items(context: RuleContext) -> Sequence[Item]:
    return [item for other in context.others() for item in _seen(other)]


def _seen(snapshot: Snapshot) -> Iterator[Item]:
    """What was released in the open has been seen, even if it is retired."""
    for item in snapshot.items.values():
        if not item.held_out and (item.status != "retired" or item.id in snapshot.released.entries):
            yield item

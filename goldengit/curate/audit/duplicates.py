"""Items that ask the same thing: they count twice, or no answer can pass them both."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from goldengit.curate.audit.concern import NAMED, Concern, ids
from goldengit.curate.audit.evidence import Evidence
from goldengit.model.criteria.phrases import fold
from goldengit.model.fields import is_attachment
from goldengit.model.fingerprint import sent_part
from goldengit.model.item import Item, as_text
from goldengit.rules.leaks.duplicates import near_duplicates


def repeated(evidence: Evidence) -> Iterator[Concern]:
    groups: defaultdict[tuple[str, Hashable], list[Item]] = defaultdict(list)
    for item in evidence.living:
        text = "\n".join(as_text(value) for value in item.inputs if not is_attachment(value))
        groups[fold(text), _setting(item)].append(item)
    yield from (_same(evidence, group) for group in groups.values() if group[1:])
    texts: defaultdict[Hashable, dict[str, str]] = defaultdict(dict)
    for (text, setting), group in groups.items():
        texts[setting][group[0].id] = text
    for alike in texts.values():
        # Each item is named once, with its closest match, so a cluster does not yield all its pairs.
        closest = {}
        for pair in sorted(near_duplicates(alike), key=lambda pair: pair.similarity):
            first, second = evidence.snapshot.items[pair.first], evidence.snapshot.items[pair.second]
            if evidence.snapshot.family(first) != evidence.snapshot.family(second):
                closest[second.id] = first, second
        yield from (_near(evidence, *closest[id]) for id in sorted(closest))


def _setting(item: Item) -> Hashable:
    """The same words are another question with other attachments, or from another user or language."""
    files = sorted(item.files.get(path, path) for path in item.attachments)
    return item.fields.get("profile"), item.fields.get("language"), *files


def _checks_differ(items: Sequence[Item]) -> bool:
    return len({item.fingerprint.removeprefix(sent_part(item.fingerprint)) for item in items}) > 1


def _same(evidence: Evidence, items: Sequence[Item]) -> Concern:
    if _checks_differ(items):
        other = next(item for item in items if _checks_differ([items[0], item]))
        show = " and ".join(evidence.command("show", item.id) for item in (items[0], other))
        message = f"{ids(items)} have the same input, but expect different answers"
        return evidence.concern("conflict", "high", message, f"see {show}, then retire or mend one", items)
    message = f"{ids(items)} have the same input and checks, so one result counts {len(items):,} times"
    kept, *extras = sorted(items, key=lambda item: (item.status != "active", item.held_out))
    retire = evidence.command("retire", *(item.id for item in extras[:NAMED]), "--replaced-by", kept.id)
    return evidence.concern("duplicate", "medium", message, f"keep one: {retire}", items)


def _near(evidence: Evidence, first: Item, second: Item) -> Concern:
    message, items = f"{first.id} and {second.id} have nearly the same input", (first, second)
    if first.held_out != second.held_out:
        opened, hidden = (second, first) if first.held_out else items
        message += f", so tuning on {opened.id} gives the held-out one away"
        fix = f"replace it with a new question: {evidence.command('retire', hidden.id)}"
        return evidence.concern("near_duplicate", "high", message, fix, items)
    # Linking the head of its family keeps the links that the item already has.
    head = evidence.snapshot.items.get(evidence.snapshot.family(second), second)
    link = evidence.command("edit", head.id, "--set", f"derived_from={first.id}")
    if _checks_differ(items):
        fix = f"see {evidence.command('show', second.id)}; if the contrast is meant, link them: {link}"
        return evidence.concern("near_conflict", "medium", f"{message}, but different checks", fix, items)
    return evidence.concern("near_duplicate", "low", message, f"count them as one family: {link}", items)

"""From a log's entries to drafts: drop the repeats and what the set has, then take from every theme."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, replace
from itertools import islice, zip_longest
from typing import Any
from zlib import crc32

from goldengit.dataset.capture import new_drafts
from goldengit.dataset.capture.keywords import Theme
from goldengit.dataset.capture.read_log import LogEntry, entries, safe_name
from goldengit.dataset.items import write
from goldengit.formats.tables.reader import TableFile
from goldengit.model.errors import BadFile, BadInput
from goldengit.model.grouping import grouped
from goldengit.model.held_out import visible, withheld
from goldengit.model.items.assignments import Assignments, apply
from goldengit.model.items.fields import Fields, is_attachment
from goldengit.model.items.item import Item
from goldengit.model.privacy.redactor import Redactor
from goldengit.rules.leaks.near_duplicates import near_duplicates
from goldengit.storage.workspace import Workspace

REAL_SOURCES = ("production", "ticket", "incident")
DEFAULT_LIMIT = 50
"""About what two people can give criteria to and review in a sitting."""


@dataclass(frozen=True)
class Captured:
    """What a capture added, or would add in a dry run."""

    dry_run: bool
    read: int
    """The log's entries. Each is unusable, a repeat, known to the set, a draft, or left for later."""
    unusable: Sequence[int]
    """Their lines."""
    repeats: int
    known: int
    left: int
    themes: Sequence[Theme]
    """Empty if a draft is held out, since they would tell what it asks."""
    drafts: Sequence[Item]

    def as_json(self) -> dict[str, Any]:
        names = ("dry_run", "read", "unusable", "repeats", "known", "left")
        return {name: getattr(self, name) for name in names} | {
            "themes": [{**asdict(theme), "covered": theme.covering > 0} for theme in self.themes],
            "added": [item.id for item in self.drafts],
            "drafts": [item.as_json() for item in self.drafts],
        }


def capture(
    workspace: Workspace,
    log: TableFile,
    assignments: Assignments,
    by: str,
    limit: int | None,
    separate: bool,
    failed_first: bool,
    dry_run: bool,
) -> Captured:
    from goldengit.dataset.capture import clustering

    new_drafts.require_settable(assignments)
    allowed = workspace.without_items().settings.personal_data.allow
    assignments = Redactor(dict(assignments), allowed).data(dict(assignments))
    read, name = entries(log, separate, allowed), safe_name(log)
    if failed_first and not any(entry.trace for entry in read):
        raise BadInput(
            f"only traces show what failed, and {name} is read as a table", "filter its rows first"
        )
    by_usability = grouped(read, _is_usable)
    usable, unusable = by_usability.get(True, []), by_usability.get(False, [])
    originals = _originals(usable)
    times = Counter(originals)
    # A question failed if any of its repeats did, and then that is the trace to look at.
    failed = {originals[at]: entry.trace for at, entry in enumerate(usable) if "failed" in entry.trace}
    with workspace.changing() as snapshot:
        in_set = new_drafts.Known(_as_if_captured(item, allowed) for item in snapshot.items.values())
        copies = list(in_set.copies([entry.inputs for entry in usable]))
        known = {originals[at] for at, _ in copies}
        # Held-out items take no part in the themes, or the labels and counts would tell what they ask.
        hidden = {originals[at] for at, item in copies if item.held_out}
        shown = {at: usable[at].text for at in times if at not in hidden}
        covering = [item.text for item in visible(snapshot.items.values()) if item.status != "retired"]
        groups = clustering.themes(shown, times, covering)
        queues = [_queue(set(members) - known, times, shown) for _, members in groups]
        picks = list(islice(_in_turn(queues, failed.keys() if failed_first else set()), limit))
        taken_entries = {at: replace(usable[at], trace=failed.get(at, usable[at].trace)) for _, at in picks}
        fields = [_fields(taken_entries[at], name, groups[n][0].words, times[at]) for n, at in picks]
        drafts = new_drafts.new_drafts(workspace, snapshot, fields, assignments, by)
        if not dry_run:
            write.save(workspace, snapshot, drafts)
    taken = Counter(number for number, _ in picks)
    themes = [replace(theme, taken=taken[n]) for n, (theme, _) in enumerate(groups)]
    return Captured(
        dry_run,
        read=len(read),
        unusable=[entry.line for entry in unusable],
        repeats=len(usable) - len(times),
        known=len(known),
        left=len(times) - len(known) - len(drafts),
        themes=themes if visible(drafts) == drafts else [],
        drafts=withheld(drafts),
    )


def _is_usable(entry: LogEntry) -> bool:
    """Not without words, too long, cut in the middle of a character, or a path that would attach a file."""
    text = entry.text
    return (
        any(map(str.isalnum, text))
        and len(text) <= new_drafts.MOST_CHARACTERS
        and text == text.encode(errors="replace").decode()
        and not any(map(is_attachment, entry.inputs))
    )


def _as_if_captured(item: Item, allowed: Sequence[str]) -> Item:
    """An item that a person wrote may hold the very address that was taken out of the log's copy."""
    inputs = _input_fields(Redactor({"input": item.inputs}, allowed).data(item.inputs))
    return replace(item, fields={"id": item.id, "held_out": item.held_out, **inputs})


def _input_fields(inputs: Sequence[Any]) -> dict[str, Any]:
    return {"turns": [{"input": each} for each in inputs]} if inputs[1:] else {"input": inputs[0]}


def _originals(log: Sequence[LogEntry]) -> list[int]:
    """For each entry, the one that it repeats, or itself. Only the log decides, so a second run agrees."""
    originals = list(range(len(log)))
    # A log of requests holds each conversation once for every turn, a little longer each time.
    longest: dict[int, int] = {}
    prefixes = [_prefix_hashes(entry) for entry in log]
    for at in sorted(originals, key=lambda at: -len(prefixes[at])):
        originals[at] = longest.setdefault(prefixes[at][-1], at)
        for prefix in prefixes[at]:
            longest.setdefault(prefix, at)
    whole = {str(at): log[at].text for at, original in enumerate(originals) if at == original}
    for pair in sorted(near_duplicates(whole), key=lambda pair: int(pair.second)):
        first, second = int(pair.first), int(pair.second)
        # Being like a dropped entry is not enough, or small steps would join quite different questions.
        if originals[second] == second and (originals[first] == first or pair.similarity == 1):
            originals[second] = originals[first]
    return [originals[original] for original in originals]


def _prefix_hashes(entry: LogEntry) -> list[int]:
    """A number for the first turn, one for the first two, and so on."""
    numbers = [0]
    for turn in entry.inputs:
        numbers.append(hash((numbers[-1], new_drafts.wording([turn]))))
    return numbers[1:]


def _queue(members: Set[int], times: Mapping[int, int], texts: Mapping[int, str]) -> list[int]:
    """The most asked come first. The rest are shuffled, since a theme's most typical are much alike."""
    return sorted(members, key=lambda at: (-times[at], crc32(texts[at].encode()), at))


def _in_turn(queues: Sequence[Sequence[int]], first: Set[int]) -> Iterator[tuple[int, int]]:
    """One entry from each theme in turn, with the theme's number: those in `first`, and then the rest."""
    for is_first in (True, False):
        for round in zip_longest(*([at for at in queue if (at in first) == is_first] for queue in queues)):
            yield from ((number, at) for number, at in enumerate(round) if at is not None)


def _fields(entry: LogEntry, name: str, words: Sequence[str], times: int) -> Fields:
    origin = {"captured_from": name, "line": entry.line, "seen": times, **entry.trace}
    origin |= {"theme": ", ".join(words)} if words else {}
    fields = {**_input_fields(entry.inputs), "source": "production", **entry.fields}
    try:
        new_drafts.require_valid(fields)
    except BadInput as error:
        raise BadFile(name, entry.line, error.message, "correct it, or do not map its column") from None
    return apply(fields, {f"metadata.{key}": value for key, value in origin.items()})

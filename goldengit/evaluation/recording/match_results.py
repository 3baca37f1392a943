"""Matching saved results to their items and trials. Whatever is ambiguous is refused, never guessed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cached_property
from statistics import median_low
from typing import Any, TypeVar

from goldengit.evaluation.recording.same_question import shows
from goldengit.evaluation.runs.create import MAX_TRIALS
from goldengit.formats.chat_input import as_chat, as_sent
from goldengit.formats.results.saved import Saved
from goldengit.formats.tables.columns import FIELD_BY_NAME
from goldengit.formats.tables.rows import fold
from goldengit.formats.tables.writer import from_cell
from goldengit.formats.traces.payloads import question
from goldengit.model.errors import BadInput, Fix, raise_all
from goldengit.model.grouping import grouped
from goldengit.model.held_out import name_of, visible
from goldengit.model.items.by_input import AS_WRITTEN, by_input, loose_key
from goldengit.model.items.item import Item, as_text, file_safe_id
from goldengit.model.releases.release import Release, manifest_at
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count, shorten, some

T = TypeVar("T")
U = TypeVar("U")

Match = tuple[Item, Saved]

_TRIAL = re.compile(r"(\d{1,9})(?:\.0+)?").fullmatch


def of_system(saved: Sequence[Saved], system: str | None) -> Sequence[Saved]:
    """Two systems in one file would look like repeats of one."""
    names = list(dict.fromkeys(each.system for each in saved))
    if system is None and len(names) > 1:
        listed = some(name or "one without a name" for name in names)
        fix = Fix("pick one", "--system NAME")
        raise BadInput(f"these are the results of several systems: {listed}", fix)
    if system is None or names == [""]:
        return saved
    if system not in names:
        raise BadInput(f"these results have no system `{system}`", f"they have {some(names)}")
    return [each for each in saved if each.system == system]


def match(saved: Sequence[Saved], snapshot: Snapshot, scored: Set[str]) -> list[Match]:
    """Each result with its item, which may be outside the run."""
    finder = _Finder(snapshot, scored)
    return each_or_refuse(saved, lambda each: (finder.item(each), each))


def require_same_items(matches: Sequence[Match], releases: Mapping[Version, Release]) -> None:
    """Refuse results that were made from other content than the items now have."""
    stated = {(item.id, as_text(saved.fingerprint)) for item, saved in matches if saved.fingerprint}
    other = [(item, each) for item, each in matches if each.fingerprint not in (None, "", item.fingerprint)]
    if not other:
        return
    fix = "no release has these fingerprints: export the items and score them again"
    for version in releases:
        entries = manifest_at(releases, version).entries
        if stated <= {(id, entry.fingerprint) for id, entry in entries.items()}:
            fix = Fix("record them for that version", f"--at {version}")
    names = some(dict.fromkeys(name_of(item) for item, _ in other))
    raise other[0][1].error(f"these results carry another version's fingerprint for {names}", fix)


def trials(matches: Sequence[Match]) -> list[int]:
    """The index of each result's trial. A file may count from 0 or from 1, or not at all."""
    numbered = any(saved.trial not in (None, "") for _, saved in matches)
    numbers = each_or_refuse(matches, lambda each: _number(each[1])) if numbered else _in_order(matches)
    first = min(numbers, default=0)
    taken, problems = dict[tuple[str, int], Saved](), []
    for (item, saved), number in zip(matches, numbers, strict=True):
        if number - first >= MAX_TRIALS:
            problems.append(saved.error(f"a run has at most {MAX_TRIALS:,} trials"))
        elif (earlier := taken.setdefault((item.id, number), saved)) is not saved:
            fix = Fix("remove one, or tell the systems apart", "--map system=COLUMN")
            problems.append(saved.error(f"trial {number} of {name_of(item)} is at {earlier.place} too", fix))
    raise_all(problems)
    return [number - first for number in numbers]


def skipped(items: Iterable[Item], release: bool) -> Iterator[str]:
    """A notice for each kind of item that has results but is outside the run."""
    distinct = {item.id: item for item in items}.values()
    for kind, group in grouped(distinct, lambda item: "held-out" if item.held_out else item.status).items():
        notice = f"Skipped the results of {count(len(group), kind + ' item')}"
        if named := visible(group):
            yield f"{notice}: {some(item.id for item in named)}"
        else:
            yield notice if release else Fix(f"{notice}; a release run includes the active ones", "--release")


def each_or_refuse(entries: Iterable[T], use: Callable[[T], U]) -> list[U]:
    """`use` on every entry, or one error that names the results which cannot be used."""
    done, faults = [], []
    for entry in entries:
        try:
            done.append(use(entry))
        except BadInput as fault:
            faults.append(fault)
    raise_all(faults)
    return done


class _Finder:
    def __init__(self, snapshot: Snapshot, scored: Set[str]) -> None:
        self.snapshot = snapshot
        self.scored = scored

    def item(self, saved: Saved) -> Item:
        if saved.id not in (None, ""):
            return self.identified(saved)
        named = next(filter(None, map(self.named, saved.names)), None)
        asking = self.made_of(saved.variables) or self.asking(saved.input) or self.traced(saved)
        # A tool numbers cases that have no id, and its number may be another item's id.
        if named and (not asking or any(item is named for item in asking)):
            return named
        # An item's replacement often asks the same, and a retired item or a draft is not exported.
        asking = [item for item in asking if item.id in self.scored] or asking[:1]
        if len(asking) > 1 and saved.variables:
            asking = [item for item in asking if _agrees(item, saved.variables)] or asking
            asking = [item for item in asking if item.text in as_text(saved.input)] or asking
        if len(asking) > 1:
            names = some(dict.fromkeys(map(name_of, asking)))
            raise saved.error(f"several items have this input: {names}", "give each result its item's id")
        if asking:
            return asking[0]
        if name := next(filter(None, saved.names), None):
            raise self.unknown(saved, "the id", name)
        if saved.input is None and any(saved.variables):
            raise self.unknown(saved, "an input among", saved.variables[0])
        if saved.input is None:
            raise saved.error("this result has neither an id nor an input")
        raise self.unknown(saved, "the input", saved.input)

    def identified(self, saved: Saved) -> Item:
        """The input may be a whole prompt, or one turn. If it is another item's, the ids are misaligned."""
        if not (item := self.named(saved.id)):
            raise self.unknown(saved, "the id", saved.id)
        asking = [] if "turns" in item.fields else self.asking(saved.input)
        if asking and not any(each is item for each in asking):
            cause = f"this result has the id of {name_of(item)}, but the input of {name_of(asking[0])}"
            raise saved.error(cause, Fix("correct or remove the ids, or pick a version", "--at VERSION"))
        return item

    def named(self, foreign: Any) -> Item | None:
        if isinstance(foreign, float) and foreign.is_integer():
            foreign = int(foreign)
        return None if foreign is None else self.snapshot.items.get(file_safe_id(str(foreign).strip()))

    def asking(self, value: Any) -> list[Item]:
        """The items with this input, or with this list of turns."""
        if value is None:
            return []
        readings = [[value], value] if isinstance(value, list) else [[value]]
        with suppress(RecursionError):
            return [item for inputs in readings for item in self.index.get(_key(inputs), ())]
        return []

    def traced(self, saved: Saved) -> list[Item]:
        """The items that were made from this trace and redacted, or that a trace shows with this input."""
        if not saved.traces or saved.input is None:
            return []
        asked = saved.input if isinstance(saved.input, list) else [saved.input]
        made = (item for trace in dict.fromkeys(saved.traces) for item in self.by_trace.get(trace, ()))
        own = [item for item in made if len(item.inputs) == len(asked) and shows(asked, item.inputs)]
        return own or self.as_traced.get(_key(asked), [])

    @cached_property
    def as_traced(self) -> Mapping[str, list[Item]]:
        """A trace's question lacks the arguments that are named like a setting or an expectation."""
        return by_input(self.snapshot.items.values(), lambda inputs: _key(list(map(question, inputs))))

    @cached_property
    def by_trace(self) -> Mapping[str, list[Item]]:
        items = self.snapshot.items.values()
        return grouped(items, lambda item: str(item.fields.get("metadata", {}).get("trace_id")))

    def made_of(self, variables: Sequence[Mapping[str, Any]]) -> list[Item]:
        """The items whose input is some of the variables: as many as possible, or the likeliest one."""
        for keys_of_size in self.key_sets if variables else ():
            subsets = [
                {key: each[key] for key in keys}
                for keys in keys_of_size
                for each in variables
                if keys <= each.keys()
            ]
            if found := [item for subset in subsets for item in self.by_mapping.get(_key([subset]), ())]:
                return list({item.id: item for item in found}.values())
        values = [(name, value) for each in variables for name, value in each.items()]
        usual = [value for name, value in values if FIELD_BY_NAME.get(fold(name)) == "input"]
        found = [item for value in usual for item in self.asking(value)]
        found = found or [item for _, value in values for item in self.asking(value)]
        return list({item.id: item for item in found}.values())

    @cached_property
    def mappings(self) -> list[tuple[Item, dict[str, Any]]]:
        """Each input that is a mapping, and the variables that an imported one was written as."""
        return [
            (item, each)
            for item in self.snapshot.items.values()
            for each in (item.fields.get("metadata", {}).get(AS_WRITTEN), item.fields.get("input"))
            if each and isinstance(each, dict)
        ]

    @cached_property
    def by_mapping(self) -> Mapping[str, list[Item]]:
        groups = grouped(self.mappings, lambda pair: _key([pair[1]]))
        return {key: [item for item, _ in pairs] for key, pairs in groups.items()}

    @cached_property
    def key_sets(self) -> list[list[frozenset[str]]]:
        """The keys that those mappings have, by size, the largest first."""
        sets = sorted(
            {frozenset(each) for _, each in self.mappings}, key=lambda keys: (-len(keys), sorted(keys))
        )
        return list(grouped(sets, len).values())

    @cached_property
    def index(self) -> Mapping[str, list[Item]]:
        return by_input(self.snapshot.items.values(), _key)

    def unknown(self, saved: Saved, what: str, value: Any) -> BadInput:
        cause = f"no item of {self.snapshot.name} has {what} `{shorten(as_text(value))}`"
        return saved.error(cause, Fix("correct or remove them, or pick another set", "-d NAME --at VERSION"))


def _key(inputs: list[Any]) -> str:
    """A cell, or a tool that sends only text, spells a structured input as JSON."""
    values = (from_cell("input", each.strip()) if isinstance(each, str) else each for each in inputs)
    return loose_key([as_sent(chat) if (chat := as_chat(each)) else each for each in values])


def _agrees(item: Item, variables: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the variables that an import kept as metadata, and the test's description, are these."""
    kept = item.fields.get("metadata", {})
    shared = [[name for name in each if name in kept] for each in variables]
    pairs = zip(variables, shared, strict=True)
    return any(names and all(each[name] == kept[name] for name in names) for each, names in pairs)


def _number(saved: Saved) -> int:
    found = _TRIAL(str(saved.trial).strip())
    if found and int(found[1]) <= MAX_TRIALS:
        return int(found[1])
    cause = "this result has no trial" if saved.trial in (None, "") else f"`{saved.trial}` is not a trial"
    raise saved.error(shorten(cause), f"number every result's trial, from 0 or 1 up to {MAX_TRIALS:,}")


def _in_order(matches: Sequence[Match]) -> list[int]:
    """Repeats without a number are trials in the order of the file."""
    seen: dict[str, list[Saved]] = defaultdict(list)
    numbers = []
    for item, saved in matches:
        numbers.append(len(seen[item.id]))
        seen[item.id].append(saved)
    usual = median_low(map(len, seen.values())) if seen else 0
    # A stray repeat would give every other item a trial without a result.
    fix, problems = "remove the stray one, or number them all in a `trial` column", []
    for (item, saved), number in zip(matches, numbers, strict=True):
        if number == usual:
            rows = seen[item.id]
            cause = f"{name_of(item)} has {len(rows)} results, from {rows[0].place} on"
            problems.append(saved.error(f"{cause}, and others have {usual}", fix))
    raise_all(problems)
    return numbers

"""The index of a dataset's items at one commit: which of them have to do with each other.

It holds ids, hashes and what the release records say, and no item's text. It is never updated. Git tells
which files differ from its commit, those are read, and once they are many it is built anew.
"""

import marshal
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from hashlib import blake2b
from itertools import chain, filterfalse, islice
from typing import Any
from zlib import crc32

from goldengit.model.items.item import Item
from goldengit.model.pointer import Pointer
from goldengit.model.releases.release import Release, from_document
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot, folder_of
from goldengit.rules.context import RuleContext
from goldengit.rules.held_out import question
from goldengit.rules.leaks.index import FEWEST_IN_TEMPLATE
from goldengit.rules.leaks.normalise import tokens, trigrams
from goldengit.rules.leaks.passages import MOST_SHARERS, Passage, passages
from goldengit.rules.registry import ON_SAVE, check
from goldengit.storage.cache import Cache
from goldengit.storage.git.repository import GitFailed
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load

MOST_OUTDATED = 50

# The kinds of key under which an item is filed.
_ID, _INPUT, _TOKENS, _FILE, _WORDING, _QUOTED = range(6)
_ALL_BITS = (1 << 64) - 1


class ItemIndex:
    """It names an item by the path of its file, which may be missing or broken."""

    def __init__(self, stored: dict[str, Any], outdated: Collection[str] = ()) -> None:
        self.to_read: set[str] = {*stored["faulty"], *outdated}
        """The files that have changed since its commit, or that had a finding there."""
        self.pointers = {path: Pointer(*each) for path, each in stored["pointers"].items()}
        self.has_held_out: bool = stored["has_held_out"]
        self._records: list[dict[str, Any]] = stored["records"]
        self._paths: list[str] = stored["paths"]
        self._rows: list[bytes] = stored["rows"]
        self._questions = memoryview(stored["questions"]).cast("q")
        self._fewest: bytes = stored["fewest"]
        """For each item, the fewest different trigrams that a copy of it has. 0 if it cannot leak."""
        self._table = memoryview(stored["table"]).cast("Q")
        """Sorted. The low bits of an entry are a place in `_paths`, and the others are those of a key."""
        self._low = _low_bits(self._paths)

    @classmethod
    def at(cls, head: GitTree, name: str) -> "ItemIndex":
        cache, folder = Cache(head.cache_folder), folder_of(name)
        if stored := cache.load(f"{name}.items"):
            try:
                changed = head.changed_since(GitTree(head.repo, stored["commit"]), folder)
            except GitFailed:  # Git has pruned that commit.
                pass
            else:
                outdated = own_files(changed, folder)
                if outdated is not None and len(outdated) <= MOST_OUTDATED:
                    return cls(stored, outdated)
        stored = {"commit": head.id, **_built(load(head, name))}
        cache.save(f"{name}.items", stored)
        return cls(stored)

    def named(self, id: str) -> set[str]:
        """The items that have or link to an id, whatever its case."""
        return self._filed([_key(_ID, id.lower())])

    def sending(self, attachment: str) -> set[str]:
        return self._filed([_key(_FILE, attachment)])

    def related(self, item: Item) -> set[str]:
        """The items that a rule compares with this one."""
        return self._filed(_relations(item, passages([item])))

    def quoted_by(self, item: Item) -> set[str]:
        """The held-out items whose input may stand in this item's file."""
        if not self.has_held_out:
            return set()
        return self._filed(_trigram_keys(_QUOTED, tokens(item.source.decode(errors="replace"))))

    def worded_like(self, words: Sequence[str]) -> set[str]:
        """The items that have so many trigrams in a text that it may hold a copy."""
        hits = Counter(chain.from_iterable(map(self._places, set(_trigram_keys(_WORDING, words)))))
        return {self._paths[place] for place, number in hits.items() if number >= self._fewest[place]}

    def one_guarded(self, but: Collection[str]) -> set[str]:
        """Empty if there is none."""
        guarded = (path for path, fewest in zip(self._paths, self._fewest, strict=True) if fewest)
        return set(islice(filterfalse(but.__contains__, guarded), 1))

    def on_the_brink(self, item: Item, changed: Collection[str]) -> set[str]:
        """The items with a piece of this item's wording that so few share that it could become a template."""
        found: set[int] = set()
        for key in (key for passage in passages([item]) for key in _wording(passage).values()):
            if self._sharers(key, changed) <= MOST_SHARERS:
                found.update(self._places(key))
        return {self._paths[place] for place in found}

    def sharers(self, among: Iterable[Passage], but: Collection[str]) -> Counter[int]:
        """As `passages.sharers`, for the items other than `but`. It stops counting once it is a template."""
        keys = {piece: key for passage in among for piece, key in _wording(passage).items()}
        return Counter({piece: self._sharers(key, but) for piece, key in keys.items()})

    def releases(self, paths: Iterable[str]) -> dict[Version, Release]:
        """The records, with only the rows of these items."""
        records = [dict(record) for record in self._records]
        for path in sorted(paths):
            if self._paths[(place := bisect_left(self._paths, path)) : place + 1] == [path]:
                for number, kind, id, row in marshal.loads(self._rows[place]):
                    records[number].setdefault(kind, {})[id] = row
        return {release.version: release for release in map(from_document, records)}

    def _sharers(self, key: int, but: Collection[str]) -> int:
        questions = set()
        for place in self._places(key):
            if self._paths[place] not in but:
                questions.add(self._questions[place])
                if len(questions) > MOST_SHARERS:
                    break
        return len(questions)

    def _filed(self, keys: Iterable[int]) -> set[str]:
        return {self._paths[place] for key in keys for place in self._places(key)}

    def _places(self, key: int) -> Iterator[int]:
        first = key & (_ALL_BITS ^ self._low)
        for entry in self._table[bisect_left(self._table, first) :]:
            if entry > first | self._low:
                break
            yield entry & self._low


def own_files(changed: Iterable[str], folder: str) -> set[str] | None:
    """The paths that are in a dataset's folder. None if a release record is among them."""
    inside = {path for path in changed if path.startswith(f"{folder}/")}
    return None if any(path.startswith(f"{folder}/releases/") for path in inside) else inside


def _built(snapshot: Snapshot) -> dict[str, Any]:
    rows: dict[str, list[tuple[int, str, str, str]]] = {item.path: [] for item in snapshot.items.values()}
    for number, release in enumerate(snapshot.releases.values()):
        for kind, entries in release.changed.items():
            for id, entry in entries.items():
                rows.setdefault(snapshot.item_path(id), []).append((number, kind, id, str(entry)))
    paths = sorted(rows)
    places, high = {path: place for place, path in enumerate(paths)}, _ALL_BITS ^ _low_bits(paths)
    questions, table = array("q", bytes(8 * len(paths))), []
    fewest = bytearray(len(paths))
    guarded = {item.id for item in snapshot.guarded}
    held_out: dict[int, list[int]] = {}
    for item in snapshot.items.values():
        place, own = places[item.path], passages([item])
        keys = {*_relations(item, own), *(_key(_FILE, path) for path in item.attachments)}
        if own and item.id in guarded:
            questions[place] = own[0].question
            fewest[place] = min(min(FEWEST_IN_TEMPLATE, len(set(trigrams(each.tokens)))) for each in own)
            keys.update(key for passage in own for key in _wording_keys(passage))
            if item.held_out:
                held_out[place] = _trigram_keys(_QUOTED, own[0].tokens)
        table += [key & high | place for key in keys]
    uses = Counter(key for keys in held_out.values() for key in keys)
    table += [min(keys, key=uses.__getitem__) & high | place for place, keys in held_out.items()]
    # With nothing changed, these are the findings of the rules that compare items with each other.
    standing = check(RuleContext(snapshot, snapshot, date.today(), touched=frozenset()), ON_SAVE)
    return {
        "faulty": [finding.path for finding in standing],
        "pointers": {path: (each.md5, each.size) for path, each in snapshot.pointers.items()},
        "has_held_out": any(item.held_out for item in snapshot.guarded),
        "records": [replace(release, changed={}).document() for release in snapshot.releases.values()],
        "paths": paths,
        "rows": [marshal.dumps(rows[path]) for path in paths],
        "questions": questions.tobytes(),
        "fewest": bytes(fewest),
        "table": array("Q", sorted(table)).tobytes(),
    }


def _low_bits(paths: Sequence[str]) -> int:
    return (1 << len(paths).bit_length()) - 1


def _relations(item: Item, own: Sequence[Passage]) -> list[int]:
    """Two items that share one of these keys may give a finding together, or count as one question."""
    keys = [_key(_ID, id.lower()) for id in (item.id, *item.links.values())]
    keys += [_key(_TOKENS, *passage.tokens, *sorted(item.files.values())) for passage in own[:1]]
    keys += [_key(_FILE, md5) for md5 in item.files.values()]
    return [*keys, _key(_INPUT, *question(item))]


def _wording(passage: Passage) -> dict[int, int]:
    """The key of each piece of `passage.wording`."""
    return dict(zip((hash(passage.tokens), *trigrams(passage.tokens)), _wording_keys(passage), strict=True))


def _wording_keys(passage: Passage) -> list[int]:
    return [_key(_WORDING, *passage.tokens), *_trigram_keys(_WORDING, passage.tokens)]


def _trigram_keys(kind: int, words: Sequence[str]) -> list[int]:
    """Python's hash of numbers, unlike that of text, is the same in every process."""
    numbers = [crc32(word.encode()) for word in words]
    return [hash((kind, *three)) for three in zip(numbers, numbers[1:], numbers[2:], strict=False)]


def _key(kind: int, *texts: str) -> int:
    return int.from_bytes(blake2b(ascii((kind, texts)).encode(), digest_size=8).digest())

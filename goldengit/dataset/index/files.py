"""The index of a repository's other files, so that a new item is not looked for in all of them again.

A file is known by its path and the hash of its content. One that is not known, or not known in full, is
scanned as it would be with no index, and so is one that may hold a copy.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, filterfalse
from sys import maxsize

from goldengit.dataset.index.bands import Band, Builder, Query
from goldengit.formats.contents import Contents, kinds
from goldengit.formats.contents.text import encodings_for
from goldengit.model.errors import Fix
from goldengit.model.snapshot import folder_of
from goldengit.model.tree import Files, Unreadable
from goldengit.rules.leaks import scope
from goldengit.rules.leaks.blocks import folded
from goldengit.rules.leaks.index import Clue, Index
from goldengit.rules.leaks.scanner import Wanted
from goldengit.rules.leaks.untracked_data import Data, is_pointer, opened, places
from goldengit.storage.cache import Cache
from goldengit.storage.git.trees import GitTree, path_in
from goldengit.storage.local_files import LocalDisk

WORTH_INDEXING = 500_000
"""Bytes of files that are not known. Fewer are quicker to scan at each commit than numpy is to load."""
_COST_OF_A_FILE = 1000
_MOST_TRIGRAMS = 10_000
"""Looking up more would take as long as the scan."""


def sieve(tree: GitTree, disk: LocalDisk, dataset: str, wanted: Wanted) -> "FileIndex | None":
    if sum(len(passage.tokens) for passage in wanted.suspects) > _MOST_TRIGRAMS:
        return None
    return FileIndex(tree, disk, dataset, wanted)


class FileIndex:
    """A file's key is git's line for it, or else its MD5, a tab and its path."""

    def __init__(self, tree: GitTree, disk: LocalDisk, dataset: str, wanted: Wanted) -> None:
        self._tree, self._disk, self._cache = tree, disk, Cache(tree.cache_folder)
        self._name, self._items = f"{dataset}.files", f"{folder_of(dataset)}/items"
        bands, partly, legacy, faults = self._cache.load(self._name) or ([], set(), set(), {})
        self._bands = [Band(*band) for band in bands]
        self._partly: set[str] = partly
        """The files that were tried, but could not be read in full."""
        self._legacy: set[str] = legacy
        """Those that are not Unicode. The bands have them as UTF-8."""
        self._faults: dict[str, tuple[str, str, str]] = faults
        """Why those that are no document were not read, which the scan is told again."""
        self._unsure = self._suspects(wanted)
        self._known = set(chain.from_iterable(band.keys for band in self._bands))
        self._keys: dict[str, str] = {}
        self._new_bytes = 0

    def tracked(self) -> list[str]:
        listing, items = self._tree.entries(""), self._tree.entries(self._items)
        if items:  # They are many, and are never scanned.
            start = listing.index(items[0])
            strays = [entry for entry in items if not entry.endswith(".yaml") or entry.count("/") > 3]
            listing = [*listing[:start], *strays, *listing[start + len(items) :]]
        clear = self._known.difference(self._unsure, self._faults)
        self._keys = {path_in(entry): entry for entry in filterfalse(clear.__contains__, listing)}
        return list(self._keys)

    def contents(self, paths: Sequence[str], data: Iterable[Data]) -> Files:
        on_disk = {}
        for name, place in places(data):
            if kinds.is_opaque(name) or kinds.has_no_text(name):  # The scan reads less than a hash would.
                yield from opened([(name, place)], self._disk)
            else:
                on_disk[f"{self._disk.md5(place)}\t{name}"] = place
        self._disk.save_hashes()
        to_scan, new = [], dict[str, None]()
        for key in (*map(self._keys.__getitem__, paths), *on_disk):
            if key not in self._known or key in self._unsure:
                to_scan.append(key)
            elif key in self._faults:
                yield path_in(key), _failing(*self._faults[key])
            if key not in self._known and not is_pointer(path_in(key)):
                new[key] = None
        for key, pieces in self._open(to_scan, on_disk):
            yield path_in(key), self._counted(pieces) if key in new else pieces
        if self._new_bytes >= WORTH_INDEXING:
            self._learn(self._open(list(new), on_disk), on_disk)

    def _suspects(self, wanted: Wanted) -> set[str]:
        """The known files that must be scanned all the same."""
        clues = Index(wanted.suspects, wanted.everyone, wanted.elsewhere).clues if self._bands else []
        query = Query([*clues, *(_clue(pointer.md5) for pointer in wanted.attachments)])
        found = {band.name: query.suspects(self._cache, band) for band in self._bands}
        self._forget(lambda band: found[band.name] is None)
        hidden = self._legacy and encodings_for(passage.text for passage in wanted.suspects)
        return self._partly.union(self._legacy if hidden else (), *filter(None, found.values()))

    def _forget(self, is_useless: Callable[[Band], bool]) -> None:
        """Drop some bands. A file that is partly in one of them is no longer known in the others."""
        if dropped := list(filter(is_useless, self._bands)):
            lost = set(chain.from_iterable(band.keys for band in dropped))
            self._bands = [
                band._replace(keys=["" if key in lost else key for key in band.keys])
                for band in self._bands
                if band not in dropped
            ]

    def _open(self, keys: Sequence[str], on_disk: Mapping[str, str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        in_git = {path_in(key): key for key in keys if key not in on_disk}
        for path, pieces in self._tree.contents(in_git):
            yield in_git[path], pieces
        yield from opened([(key, on_disk[key]) for key in keys if key in on_disk], self._disk)

    def _counted(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            self._new_bytes += len(piece) + _COST_OF_A_FILE
            yield piece

    def _learn(self, files: Files, on_disk: Mapping[str, str]) -> None:
        builder, unknown = Builder(self._cache, f"{self._name}."), set()
        for key, pieces in files:
            builder.add(key, "")
            [(path, pieces)] = scope.without_runs([(path_in(key), pieces)])
            contents = Contents(path, pieces, maxsize, partial(self._note_legacy, key))
            for piece in (piece for _, texts in contents for piece in folded(texts)):
                builder.add(key, piece)
            for _, pointer in contents.hashes:
                builder.add(key, " ".join(_clue(pointer.md5).tokens))
            whole = [pointer.md5 for member, pointer in contents.hashes if not member][-1:]
            if not contents.was_all_here or (key in on_disk and whole != [key.partition("\t")[0]]):
                unknown.add(key)  # Its bytes are elsewhere, or have changed under us.
            elif (fault := contents.unread) and fault.is_document:
                self._partly.add(key)
            elif fault:
                self._faults[key] = fault.why, fault.fix.advice, fault.fix.command
        before = {band.name for band in self._bands}
        live = {*self._tree.entries(""), *on_disk}
        self._forget(lambda band: 2 * len(live.intersection(band.keys)) < len(band.keys))
        self._bands += [
            band._replace(keys=["" if key in unknown else key for key in band.keys])
            for band in builder.finish()
        ]
        known = set(chain.from_iterable(band.keys for band in self._bands))
        faults = {key: fault for key, fault in self._faults.items() if key in known}
        bands = list(map(tuple, self._bands))
        self._cache.save(self._name, (bands, self._partly & known, self._legacy & known, faults))
        in_use = {band.name for band in self._bands}
        for name in before - in_use:
            self._cache.remove(name)
        self._cache.remove_abandoned(f"{self._name}.", in_use)

    def _note_legacy(self, key: str) -> Sequence[str]:
        self._legacy.add(key)
        return ()


def _clue(md5: str) -> Clue:
    """A copy of an attachment is found by its hash, which the bands hold as if it were a sentence."""
    words = tuple(md5[start : start + 4] for start in range(0, len(md5), 4))
    return Clue(words, range(len(words) - 2), len(words) - 2, len(words))


def _failing(why: str, advice: str, command: str) -> Iterator[bytes]:
    yield from ()
    raise Unreadable(why, Fix(advice, command), is_document=False)

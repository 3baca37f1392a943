"""The two kinds of tree: the files on disk, and a tree object in git."""

import os
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property, partial
from itertools import chain, islice
from stat import S_ISDIR, S_ISLNK, S_ISREG

from goldengit.model.errors import Fix
from goldengit.model.tree import DATASETS, Files, Tree, Unreadable
from goldengit.storage.git import blobs, lfs
from goldengit.storage.git.blobs import PIECE
from goldengit.storage.git.repository import Repository
from goldengit.storage.stamps import Stamp, stamp

_LINK, SUBMODULE = "120000", "160000"
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


class _Listed(ABC):
    """What both kinds share: git lists a folder once, and that serves for all that is inside it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.cache_folder = f"{repo.git_dir}/goldengit/cache"
        self._listings: dict[str, list[str]] = {}
        self._files: dict[tuple[str, str], dict[str, bool]] = {}

    def files(self, folder: str, suffix: str = "") -> Mapping[str, bool]:
        if (folder, suffix) not in self._files:
            entries = self.entries(folder)
            self._files[folder, suffix] = self._parsed([each for each in entries if each.endswith(suffix)])
        return self._files[folder, suffix]

    def entries(self, folder: str) -> list[str]:
        """Git's line for each file under a folder, which ends in its path. For a file, that of the file."""
        if (listing := self._listing_with(folder)) is None:
            listing = self._listings[folder] = self._list([folder] if folder else [])
        return self._under(listing, folder) if folder else listing

    def _listing_with(self, path: str) -> list[str] | None:
        holding = (each for at, each in self._listings.items() if not at or f"{path}/".startswith(f"{at}/"))
        return next(holding, None)

    @abstractmethod
    def _list(self, paths: list[str]) -> list[str]: ...

    @abstractmethod
    def _under(self, listing: list[str], folder: str) -> list[str]: ...

    @abstractmethod
    def _parsed(self, entries: Iterable[str]) -> dict[str, bool]: ...


class WorkTree(_Listed):
    """It remembers what it has listed, so take a new one after a write.

    What a sparse checkout leaves out is part of it too, as the index has it.
    """

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo)
        self._root = f"{repo.root}/"
        self._modes: dict[str, int] = {}
        self._stamps: dict[str, Stamp | None] = {}

    def among(self, paths: Iterable[str]) -> Mapping[str, bool]:
        return self._parsed(paths)

    def tracked(self) -> list[str]:
        return list(dict.fromkeys(self.repo.records("ls-files", "-z")))

    def changed_since(self, commit: Tree, folder: str = ".") -> Set[str]:
        if isinstance(commit, WorkTree):
            paths = self.files(folder).keys() | commit.files(folder).keys()
            ours, theirs = self._stamps.get, commit._stamps.get
            return {path for path in paths if not (known := ours(path)) or known != theirs(path)}
        assert isinstance(commit, GitTree)
        changed = self.repo.records("diff", "--name-only", "--no-renames", "-z", commit.id, "--", folder)
        return {*changed, *self.repo.records(*_UNTRACKED, "--", folder)}

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        paths = list(paths)
        for path in paths:
            if S_ISREG(self._mode(path)):
                yield path, _start_of(self._root + path, limit)
        yield from _starts(blobs.stream(self.repo, self._left_out(paths)), limit)

    def contents(self, paths: Iterable[str]) -> Files:
        paths = list(paths)
        left_out = blobs.stream_or_absent(self.repo, self._left_out(paths))
        return lfs.resolved(self.repo, chain(self._on_disk(paths), left_out))

    def _on_disk(self, paths: list[str]) -> Files:
        for path in paths:
            if S_ISREG(self._mode(path)):
                with open(self._root + path, "rb") as file:
                    yield path, iter(partial(file.read, PIECE), b"")
            elif S_ISDIR(self._mode(path)):
                yield path, _submodule(path)

    def _list(self, paths: list[str]) -> list[str]:
        return self.repo.records(*_UNTRACKED, "--cached", "--", *paths)

    def _under(self, listing: list[str], folder: str) -> list[str]:
        prefix = f"{folder}/"
        return [path for path in listing if path.startswith(prefix) or path == folder]

    def _parsed(self, entries: Iterable[str]) -> dict[str, bool]:
        return {path: S_ISLNK(mode) for path in entries if (mode := self._mode(path)) or path in self._sparse}

    def _left_out(self, paths: list[str]) -> dict[str, str]:
        return {path: self._sparse[path] for path in paths if not self._mode(path) and path in self._sparse}

    @cached_property
    def _sparse(self) -> dict[str, str]:
        """The blob of each file that git does not expect on disk."""
        entries = (record.partition("\t") for record in self.repo.records("ls-files", "-z", "-t", "--stage"))
        return {path: about.split()[2] for about, _, path in entries if about.startswith("S 100")}

    def _mode(self, path: str) -> int:
        if path not in self._modes:
            try:
                status = os.lstat(self._root + path)
                self._modes[path], self._stamps[path] = status.st_mode, stamp(status)
            except (FileNotFoundError, NotADirectoryError):
                self._modes[path] = 0
        return self._modes[path]


class GitTree(_Listed):
    def __init__(self, repo: Repository, id: str) -> None:
        """`id` is the hash of a commit or of a tree."""
        super().__init__(repo)
        self.id = id
        self._blobs: dict[str, str] = {}
        self._seen: dict[str, bool] = {}
        self._submodules: set[str] = set()
        self._changed: dict[str, Set[str]] = {}

    @classmethod
    def head(cls, repo: Repository) -> "GitTree | None":
        """None before the first commit."""
        commit = repo.commit()
        return cls(repo, commit) if commit else None

    def among(self, paths: Iterable[str]) -> Mapping[str, bool]:
        paths = list(paths)
        if unseen := [path for path in paths if path not in self._seen]:
            if len(unseen) >= 100 and not all(self._listing_with(path) is not None for path in unseen):
                self.entries("")
            unlisted = []
            for path in unseen:
                if (listing := self._listing_with(path)) is None:
                    unlisted.append(path)
                else:
                    self._parsed(_between(listing, path, f"{path}\0"))
            self._parsed(self._list(unlisted) if unlisted else ())
        return {path: self._seen[path] for path in paths if path in self._seen}

    def tracked(self) -> list[str]:
        return [*self.files(""), *self._submodules]

    def changed_since(self, commit: Tree, folder: str = ".") -> Set[str]:
        assert isinstance(commit, GitTree)
        if commit.id == self.id:
            return set()
        if self.id in commit._changed:
            return commit._changed[self.id]
        if commit.id not in self._changed:
            paths = self.repo.records("diff-tree", "-r", "--name-only", "-z", commit.id, self.id)
            self._changed[commit.id] = set(paths)
        return self._changed[commit.id]

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        return _starts(self.stream(paths), limit)

    def _list(self, paths: list[str]) -> list[str]:
        return self.repo.records("ls-tree", "-r", "-z", self.id, "--", *paths)

    def _under(self, listing: list[str], folder: str) -> list[str]:
        return _between(listing, folder, f"{folder}\0") or _between(listing, f"{folder}/", f"{folder}0")

    def _parsed(self, entries: Iterable[str]) -> dict[str, bool]:
        files = {}
        for entry in entries:
            path, mode, blob = parsed(entry)
            if mode == SUBMODULE:
                self._submodules.add(path)
            else:
                files[path] = mode == _LINK
                if mode != _LINK:
                    self._blobs[path] = blob
        self._seen |= files
        return files

    def stream(self, paths: Iterable[str]) -> Files:
        """Each file as git stores it."""
        return blobs.stream(self.repo, self._ids(list(paths)))

    def contents(self, paths: Iterable[str]) -> Files:
        paths = list(paths)
        yield from lfs.resolved(self.repo, blobs.stream_or_absent(self.repo, self._ids(paths)))
        yield from ((path, _submodule(path)) for path in paths if path in self._submodules)

    def _ids(self, paths: list[str]) -> dict[str, str]:
        return {path: self._blobs[path] for path, is_link in self.among(paths).items() if not is_link}


def everything_in(repo: Repository, commit: str) -> Iterator[tuple[str, str, str]]:
    """Each file, link and submodule of a commit, as `parsed` gives it."""
    return map(parsed, repo.records("ls-tree", "-r", "-z", commit))


def parsed(entry: str) -> tuple[str, str, str]:
    """The path, the mode and the object's id in one of `GitTree.entries`."""
    about, _, path = entry.partition("\t")
    mode, _, id = about.split(" ")
    return path, mode, id


def path_in(entry: str) -> str:
    """The path in one of `GitTree.entries`."""
    return entry.partition("\t")[2]


def _between(entries: list[str], first: str, end: str) -> list[str]:
    """Git lists paths in the order of their bytes, in which `0` follows `/`."""

    def place(path: str) -> int:
        return bisect_left(entries, _raw(path), key=lambda entry: _raw(path_in(entry)))

    return entries[place(first) : place(end)]


def _raw(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def commit_in_making(repo: Repository) -> tuple[GitTree | None, GitTree]:
    """HEAD, and exactly what a commit would hold, also under `commit -a` and `commit -- path`."""
    head, staged = GitTree.head(repo), GitTree(repo, repo.git("write-tree"))
    # Trees remember these answers. Asking now lets the hook do so while it is still loading the rules.
    staged.entries("")
    if head:
        head.entries(DATASETS)
        staged.changed_since(head)
    return head, staged


def _start_of(path: str, limit: int) -> bytes:
    """For an item's small file, a file object would cost more than the reading."""
    file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        data = os.read(file, min(limit, 1 << 14))
        return data if len(data) < 1 << 14 else data + os.read(file, limit - len(data))
    finally:
        os.close(file)


def _starts(files: Files, limit: int) -> Iterator[tuple[str, bytes]]:
    return ((path, b"".join(islice(pieces, limit // PIECE + 1))[:limit]) for path, pieces in files)


def _submodule(path: str) -> Iterator[bytes]:
    yield from ()
    fix = Fix("scan its checkout", f"goldengit check --against {path}")
    raise Unreadable("it is another repository", fix, is_document=False)

"""The two kinds of tree: the files on disk, and a tree object in git."""

import os
from abc import ABC, abstractmethod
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

_LINK, _SUBMODULE = "120000", "160000"
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


class _Listed(ABC):
    """What both kinds share: a folder is listed once, and that serves for the folders inside it."""

    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.cache_folder = f"{repo.git_dir}/goldengit/cache"
        self._listed: dict[str, dict[str, bool]] = {}

    def files(self, folder: str) -> Mapping[str, bool]:
        if folder not in self._listed:
            prefix = f"{folder}/"
            outer = next((f for at, f in self._listed.items() if not at or prefix.startswith(f"{at}/")), None)
            if outer is None:
                self._listed[folder] = self._list([folder] if folder else [])
            else:
                self._listed[folder] = {
                    p: link for p, link in outer.items() if p.startswith(prefix) or p == folder
                }
        return self._listed[folder]

    @abstractmethod
    def _list(self, paths: list[str]) -> dict[str, bool]: ...


class WorkTree(_Listed):
    """It remembers what it has listed, so take a new one after a write.

    What a sparse checkout leaves out is part of it too, as the index has it.
    """

    def __init__(self, repo: Repository) -> None:
        super().__init__(repo)
        self._root = f"{repo.root}/"
        self._modes: dict[str, int] = {}
        self._stamps: dict[str, Stamp | None] = {}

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
                with open(self._root + path, "rb", buffering=0) as file:
                    data = file.read(min(limit, 1 << 14))
                    yield path, data if len(data) < 1 << 14 else data + file.read(limit - len(data))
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

    def _list(self, paths: list[str]) -> dict[str, bool]:
        found = self.repo.records(*_UNTRACKED, "--cached", "--", *paths)
        return {path: S_ISLNK(mode) for path in found if (mode := self._mode(path)) or path in self._sparse}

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
        self._submodules: set[str] = set()
        self._changed: dict[str, Set[str]] = {}

    @classmethod
    def head(cls, repo: Repository) -> "GitTree | None":
        """None before the first commit."""
        commit = repo.commit()
        return cls(repo, commit) if commit else None

    def tracked(self) -> list[str]:
        return [*self.files(""), *self._submodules]

    def changed_since(self, commit: Tree, folder: str = ".") -> Set[str]:
        assert isinstance(commit, GitTree)
        if commit.id not in self._changed:
            paths = self.repo.records("diff-tree", "-r", "--name-only", "-z", commit.id, self.id)
            self._changed[commit.id] = set(paths)
        return self._changed[commit.id]

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        return _starts(self.stream(paths), limit)

    def _list(self, paths: list[str]) -> dict[str, bool]:
        files = {}
        for record in self.repo.records("ls-tree", "-r", "-z", self.id, "--", *paths):
            about, _, path = record.partition("\t")
            mode, _, blob = about.split(" ")
            if mode == _SUBMODULE:
                self._submodules.add(path)
            else:
                files[path] = mode == _LINK
                if mode != _LINK:
                    self._blobs[path] = blob
        return files

    def stream(self, paths: Iterable[str]) -> Files:
        """Each file as git stores it."""
        return blobs.stream(self.repo, self._ids(list(paths)))

    def contents(self, paths: Iterable[str]) -> Files:
        paths = list(paths)
        yield from lfs.resolved(self.repo, blobs.stream_or_absent(self.repo, self._ids(paths)))
        yield from ((path, _submodule(path)) for path in paths if path in self._submodules)

    def _ids(self, paths: list[str]) -> dict[str, str]:
        if "" not in self._listed and (unseen := [path for path in paths if path not in self._blobs]):
            self._list(unseen if len(unseen) < 100 else [])
        return {path: self._blobs[path] for path in paths if path in self._blobs}


def commit_in_making(repo: Repository) -> tuple[GitTree | None, GitTree]:
    """HEAD, and exactly what a commit would hold, also under `commit -a` and `commit -- path`."""
    head, staged = GitTree.head(repo), GitTree(repo, repo.git("write-tree"))
    # Trees remember these answers. Asking now lets the hook do so while it is still loading the rules.
    staged.files(DATASETS)
    if head:
        head.files(DATASETS)
        staged.changed_since(head)
    return head, staged


def _starts(files: Files, limit: int) -> Iterator[tuple[str, bytes]]:
    return ((path, b"".join(islice(pieces, limit // PIECE + 1))[:limit]) for path, pieces in files)


def _submodule(path: str) -> Iterator[bytes]:
    yield from ()
    fix = Fix("scan its checkout", f"goldengit check --against {path}")
    raise Unreadable("it is another repository", fix, is_document=False)

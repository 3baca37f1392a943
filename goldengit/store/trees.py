"""The two kinds of tree: the files on disk, and a tree object in git."""

import os
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from functools import partial
from stat import S_ISLNK, S_ISREG
from typing import IO

from goldengit.model.tree import Tree
from goldengit.store.git import GitFailed, Repository

PIECE = 1 << 20
_LINK, _SUBMODULE = "120000", "160000"


class WorkTree:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self._root = f"{repo.root}/"
        self._modes: dict[str, int] = {}

    def files(self, folder: str) -> Mapping[str, bool]:
        paths = self.repo.records(
            "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", folder
        )
        return {path: S_ISLNK(mode) for path in paths if (mode := self._mode(path))}

    def tracked(self) -> list[str]:
        return list(dict.fromkeys(self.repo.records("ls-files", "-z")))

    def changed_since(self, commit: Tree) -> Set[str]:
        assert isinstance(commit, GitTree)
        changed = self.repo.records("diff", "--name-only", "--no-renames", "-z", commit.id, "--")
        return {*changed, *self.repo.records("ls-files", "-z", "--others", "--exclude-standard")}

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        for path in paths:
            if S_ISREG(self._mode(path)):
                with open(self._root + path, "rb", buffering=0) as file:
                    data = file.read(min(limit, 1 << 14))
                    yield path, data if len(data) < 1 << 14 else data + file.read(limit - len(data))

    def stream(self, paths: Iterable[str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        for path in paths:
            if S_ISREG(self._mode(path)):
                with open(self._root + path, "rb") as file:
                    yield path, iter(partial(file.read, PIECE), b"")

    def _mode(self, path: str) -> int:
        if path not in self._modes:
            try:
                self._modes[path] = os.lstat(self._root + path).st_mode
            except (FileNotFoundError, NotADirectoryError):
                self._modes[path] = 0
        return self._modes[path]


class GitTree:
    def __init__(self, repo: Repository, id: str) -> None:
        """`id` is the hash of a commit or of a tree."""
        self.repo = repo
        self.id = id
        self._blobs: dict[str, str] = {}
        self._listed: dict[str, dict[str, bool]] = {}
        self._changed: dict[str, Set[str]] = {}

    @classmethod
    def staged(cls, repo: Repository) -> "GitTree":
        """Exactly what a commit would hold, also under `commit -a` and `commit -- path`."""
        return cls(repo, repo.git("write-tree"))

    def files(self, folder: str) -> Mapping[str, bool]:
        for listed, files in self._listed.items():
            if not listed or f"{folder}/".startswith(f"{listed}/"):
                prefix = f"{folder}/" if folder else ""
                return {
                    path: link for path, link in files.items() if path.startswith(prefix) or path == folder
                }
        return self._listed.setdefault(folder, self._list([folder] if folder else []))

    def tracked(self) -> list[str]:
        return list(self.files(""))

    def changed_since(self, commit: Tree) -> Set[str]:
        assert isinstance(commit, GitTree)
        if commit.id not in self._changed:
            paths = self.repo.records("diff-tree", "-r", "--name-only", "-z", commit.id, self.id)
            self._changed[commit.id] = set(paths)
        return self._changed[commit.id]

    def read(self, paths: Iterable[str], limit: int) -> Iterator[tuple[str, bytes]]:
        for path, blob in self._open(paths):
            yield path, blob.read(limit)

    def stream(self, paths: Iterable[str]) -> Iterator[tuple[str, Iterator[bytes]]]:
        for path, blob in self._open(paths):
            yield path, iter(partial(blob.read, PIECE), b"")

    def _list(self, paths: list[str]) -> dict[str, bool]:
        files = {}
        for record in self.repo.records("ls-tree", "-r", "-z", self.id, "--", *paths):
            about, _, path = record.partition("\t")
            mode, _, blob = about.split(" ")
            if mode != _SUBMODULE:
                files[path] = mode == _LINK
                if mode != _LINK:
                    self._blobs[path] = blob
        return files

    def _open(self, paths: Iterable[str]) -> Iterator[tuple[str, "_Blob"]]:
        """Many blobs from one git process."""
        paths = list(paths)
        if "" not in self._listed and (unseen := [path for path in paths if path not in self._blobs]):
            self._list(unseen if len(unseen) < 100 else [])
        if not (paths := [path for path in paths if path in self._blobs]):
            return
        request = "".join(f"{self._blobs[path]}\n" for path in paths).encode()
        command = ["git", "cat-file", "--batch", "--buffer"]
        with subprocess.Popen(
            command, PIECE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=self.repo.root
        ) as git:
            assert git.stdin and git.stdout
            threading.Thread(target=_send, args=(git.stdin, request), daemon=True).start()
            try:
                for path in paths:
                    header = git.stdout.readline().split()
                    if len(header) != 3:
                        raise GitFailed("cat-file", f"the content of {path} is not in this clone")
                    blob = _Blob(git.stdout, int(header[2]))
                    yield path, blob
                    blob.skip_rest()
            finally:
                git.kill()


def _send(pipe: IO[bytes], request: bytes) -> None:
    with suppress(OSError, ValueError), pipe:  # The reader may have stopped early.
        pipe.write(request)


class _Blob:
    """One blob's part of git's output."""

    def __init__(self, pipe: IO[bytes], size: int) -> None:
        self.pipe = pipe
        self.left = size

    def read(self, most: int) -> bytes:
        data = self.pipe.read(min(most, self.left))
        self.left -= len(data)
        return data

    def skip_rest(self) -> None:
        while self.left and self.read(PIECE):
            pass
        self.pipe.read(1)

"""Changing several files whole or not at all, one command at a time.

Before the first write, a journal in the git directory notes what each file held. A failure puts that
back at once; after a crash the next command does. A file that someone has edited since is left alone,
and so is the whole change once someone has staged or committed a part of it.
"""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.words import count, some
from goldengit.storage import lock
from goldengit.storage.git import publishing
from goldengit.storage.git.repository import Repository

Writes = Mapping[str, bytes | None]
"""The new content of each path from the repository root; None removes the file."""

COMMIT_SECONDS = 5
"""How long recovery waits for a `git commit` that may have outlived its command."""
TEMPORARY = ".goldengit-tmp"


@dataclass(frozen=True)
class Commit:
    """A commit that belongs to the change. Once it exists, the change is finished rather than undone."""

    message: str
    paths: list[str]
    witness: str
    """One of the written files, by which the commit is recognised."""
    tag: str | None = None


@contextmanager
def locked(repo: Repository) -> Iterator[None]:
    """Keep other goldengit commands out, from before a snapshot is read until its changes are written."""
    with lock.held(repo.git_dir) as is_taken_now:
        if is_taken_now and (outcome := _finish_or_undo(repo)):
            import logging

            # Python prints this on stderr, unless the program has set logging up.
            logging.getLogger("goldengit").warning("An earlier command was interrupted. %s", outcome)
        yield


def recover(repo: Repository) -> None:
    """Wait for a change that is under way, or recover from a crash, so that no read sees half a change."""
    if _journal(repo).exists():
        with locked(repo):
            pass


def write(repo: Repository, writes: Writes, commit: Commit | None = None) -> None:
    with locked(repo):
        if _journal(repo).exists():
            message = "a git hook cannot change a dataset while goldengit is making a release"
            raise Refused(message, "take that command out of the hook")
        root = f"{repo.root}/"
        journal: dict[str, Any] = {"files": {}, "head": repo.commit()}
        for path, data in writes.items():
            old = _read(root + path)
            journal["files"][path] = [None if old is None else old.decode("latin-1"), _hash(data)]
        if commit:
            publishing.require_free_index(repo, "nothing was changed")
            index = publishing.index_entries(repo, commit.paths)
            journal |= {"commit": asdict(commit), "index": index}
        replace_file(_journal(repo), json.dumps(journal).encode(), durable=True)
        try:
            for path, data in writes.items():
                _put(root + path, data)
            if commit:
                _finish(repo, commit, publishing.commit(repo, commit.paths, commit.message))
            else:
                _journal(repo).unlink()
        finally:
            _finish_or_undo(repo)


def replace_file(path: str | Path, data: bytes, durable: bool = False) -> None:
    """Write one file so that a reader sees the old content or the new."""
    temporary = f"{path}{TEMPORARY}"
    os.makedirs(os.path.dirname(temporary) or ".", exist_ok=True)
    try:
        with open(temporary, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary)
        os.replace(temporary, path)
    except OSError as error:
        with suppress(OSError):
            os.unlink(temporary)
        raise OSError(error.errno, error.strerror, str(path)) from None


def _finish_or_undo(repo: Repository) -> str:
    """Finish the journal's change if its commit exists, and undo it otherwise. Says what was done."""
    if not _journal(repo).exists():
        return ""
    journal = json.loads(_journal(repo).read_bytes())
    files, root = journal["files"], f"{repo.root}/"
    if "commit" in journal:
        publishing.require_free_index(repo, "an interrupted release cannot be recovered yet", COMMIT_SECONDS)
        commit = Commit(**journal["commit"])
        if committed := publishing.commit_holding(repo, commit.witness, files[commit.witness][1]):
            if committed == repo.commit():  # Git moves the branch before it updates the index.
                publishing.unstage(repo, commit.paths)
            _finish(repo, commit, committed)
            return f"Its release was committed{f', and is now tagged {commit.tag}' if commit.tag else ''}."
    for path in files:
        _put(root + path + TEMPORARY, None)
    written = [path for path, (_, new_hash) in files.items() if _hash(_read(root + path)) == new_hash]
    if _is_adopted(repo, journal, written):
        _journal(repo).unlink()
        return (
            f"{len(written):,} of its {count(len(files), 'file')} are as it meant to leave them. Some were "
            "staged or committed since, so nothing was undone. Run it again to finish."
        )
    for path in written:
        old = files[path][0]
        _put(root + path, None if old is None else old.encode("latin-1"))
    # Once someone has moved HEAD, the old index would stage the undoing of their work.
    if "commit" in journal and repo.commit() == journal["head"]:
        publishing.restore_index(repo, commit.paths, journal["index"])
    _journal(repo).unlink()
    if not written:
        return "There was nothing to undo."
    return f"Its changes to {count(len(written), 'file')} were undone: {some(written, 3)}"


def _is_adopted(repo: Repository, journal: Mapping[str, Any], written: list[str]) -> bool:
    """Whether someone has built on the change: undoing the rest could then break what they keep."""

    def differing(*sides: str) -> set[str]:
        return set(repo.records("diff", "--name-only", "-z", *sides, "--"))

    start, head = journal.get("head"), repo.commit()
    if not (start and repo.commit(start)):
        start = repo.git("hash-object", "-t", "tree", "--stdin")  # The empty tree.
    if head and differing(start, head) & journal["files"].keys():
        return True
    # A release stages its own files.
    return "commit" not in journal and not (differing("--cached", start) - differing()).isdisjoint(written)


def _finish(repo: Repository, commit: Commit, committed: str) -> None:
    try:
        if commit.tag and repo.commit(f"refs/tags/{commit.tag}") != committed:
            publishing.tag(repo, commit.tag, committed, commit.message, replace=True)
    except BadInput as error:
        fix = Fix("the release is committed; fix this, then tag it", "goldengit tag")
        _journal(repo).unlink()
        raise BadInput(error.message, fix) from None
    _journal(repo).unlink()


def _journal(repo: Repository) -> Path:
    return repo.git_dir / "goldengit" / "journal.json"


def _put(path: str, data: bytes | None) -> None:
    if data is not None:
        replace_file(path, data)
    else:
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def _hash(data: bytes | None) -> str | None:
    return None if data is None else sha256(data).hexdigest()

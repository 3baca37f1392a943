"""What this work tree has sent to a branch, and what became of it.

A sent file stays in the work tree, so git alone cannot tell it from one that is still to be sent. Only
the sending is noted. Whether it was merged or pulled is read from git each time.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import msgspec
from fasteners import InterProcessLock

from goldengit.dataset.submit import versions
from goldengit.model.grouping import grouped
from goldengit.model.items.fields import FINGERPRINTED
from goldengit.model.items.item import inputs_of
from goldengit.storage.git import blobs, history
from goldengit.storage.git.repository import Repository
from goldengit.storage.transaction import replace_file
from goldengit.storage.workspace import Workspace

_THREADS = Lock()
_RESET = {"status", "author", "co_authors", "reviewer", "reviewed"}
"""A correction may set these back to what they were."""


@dataclass(frozen=True)
class Sent:
    """One file, as it was last sent."""

    branch: str
    commit: str
    fork: str
    """Where the branch left the release branch."""
    content: bytes
    """As the work tree had it."""
    base: bytes | None
    """What the work tree had before the changes that this branch holds."""
    head: bytes | None
    """What HEAD had. Once it has something else, a pull or a commit has dealt with the file."""
    merged: bool = False
    earlier: tuple[bytes, ...] = ()
    """What the same branch was sent before, the oldest first."""


@dataclass(frozen=True)
class Ledger:
    release_branch: str
    remote: str | None
    tip: str | None
    """Of the release branch. Where there is a remote it is the remote's, so unpushed work stays private."""
    files: Mapping[str, Sent]
    """By path: those that wait on the open branch, and those that are merged but not yet in HEAD."""
    dropped: Mapping[str, Sent]
    """Those whose branch was deleted, or was merged without them."""

    @property
    def open(self) -> Sent | None:
        """A file of the branch that waits for its merge, if one does."""
        return next((sent for sent in self.files.values() if not sent.merged), None)

    def last_known(self, path: str, head: Mapping[str, bytes]) -> bytes | None:
        """The version of a file from which its pending change starts."""
        if path in self.files:
            return self.files[path].content
        return self.dropped[path].base if path in self.dropped else head.get(path)


@contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    """Hooks and remotes may be slow, so this is not the lock that saving an item waits for."""
    with _THREADS, InterProcessLock(_file(workspace).with_suffix(".lock")):
        yield


def read(workspace: Workspace) -> Ledger:
    repo, file = workspace.repo, _file(workspace)
    release_branch = history.release_branch(repo, workspace.settings_only())
    local, published = repo.tips(release_branch)
    tip = published or local
    noted = msgspec.json.decode(file.read_bytes(), type=dict[str, Sent]) if file.exists() else {}
    head, files, dropped = versions.at(repo, repo.commit(), noted), {}, {}
    for branch, paths in grouped(noted, lambda path: noted[path].branch).items():
        exists = bool(repo.commit(f"refs/heads/{branch}"))
        taken = _taken(workspace, tip, {path: noted[path] for path in paths}, exists) if tip else {}
        merged = {path for path, content in taken.items() if content == noted[path].content}
        is_open = exists and not merged
        for path in paths:
            if head.get(path) != noted[path].head:
                continue
            if is_open or path in merged:
                files[path] = replace(noted[path], merged=path in merged)
            else:
                dropped[path] = replace(noted[path], base=taken.get(path, noted[path].base))
    return Ledger(release_branch, repo.remote_of(release_branch), tip, files, dropped)


def has_sent(workspace: Workspace, paths: Iterable[str]) -> bool:
    return _file(workspace).exists() and not read(workspace).files.keys().isdisjoint(paths)


def write(workspace: Workspace, files: Mapping[str, Sent]) -> None:
    replace_file(_file(workspace), msgspec.json.encode(files))


def _taken(workspace: Workspace, tip: str, files: Mapping[str, Sent], exists: bool) -> dict[str, bytes]:
    """The last version of each file that the release branch has had. A squash keeps none of our commits."""
    repo = workspace.repo
    commits = {sent.commit for sent in files.values()}
    reached = {commit for commit in commits if repo.commit(commit) and repo.is_ancestor(commit, of=tip)}
    taken = {path: sent.content for path, sent in files.items() if sent.merged or sent.commit in reached}
    fork = next(iter(files.values())).fork
    if len(taken) == len(files) or fork == tip or not repo.commit(fork):
        return taken
    since = _versions_between(repo, fork, tip, workspace.folder)
    wanted = {key: blob for key, (path, blob) in since.items() if path in files and path not in taken}
    found = [(since[key][0], b"".join(pieces)) for key, pieces in blobs.stream(repo, wanted)]
    for path, theirs in found:
        if versions.combined(files[path].base, files[path].content, theirs) == theirs:
            taken[path] = files[path].content
    is_closed = bool(taken) or not exists
    for path, theirs in found:
        if path not in taken and (version := _corrected(files[path], theirs, is_closed)):
            taken[path] = version
    return taken


def _corrected(sent: Sent, source: bytes, is_closed: bool) -> bytes | None:
    """The version of which `source` is a correction. None if it is someone's own work on the same path."""
    base, theirs = versions.fields_of(sent.base), versions.fields_of(source)
    tried = [*sent.earlier, sent.content]
    while tried and theirs:
        ours = versions.fields_of(content := tried.pop())
        apart = set(versions.differing(ours, theirs))
        # A field that is still as it was before this version shows that this version never arrived.
        before = filter(None, [base, *map(versions.fields_of, tried)])
        if not ours or any(apart - _RESET - set(versions.differing(each, theirs)) for each in before):
            continue
        kept = set(versions.differing(base, ours)) - apart
        if base:
            is_ours = is_closed or "author" in kept
        else:
            is_alike = "created" in kept and not kept.isdisjoint({"author", *FINGERPRINTED})
            is_ours = inputs_of(ours) == inputs_of(theirs) or (is_closed and is_alike)
        if is_ours:
            return content
    return None


def _versions_between(repo: Repository, old: str, new: str, folder: str) -> dict[str, tuple[str, str]]:
    options = ("--first-parent", "--diff-merges=first-parent", "--diff-filter=AM", "--raw", "--no-abbrev")
    words = repo.records("log", *options, "--format=", "-z", f"{old}..{new}", "--", folder)
    found = ((path, about.split()[3]) for about, path in zip(words[::2], words[1::2], strict=True))
    return {f"{blob} {path}": (path, blob) for path, blob in found}


def _file(workspace: Workspace) -> Path:
    return workspace.repo.git_dir / "goldengit" / "sent" / f"{workspace.name}.json"

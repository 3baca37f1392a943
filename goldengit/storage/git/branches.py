"""Committing to a branch that is not checked out. HEAD, the index and the work tree stay as they are."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import TimeoutExpired, run
from tempfile import TemporaryDirectory

from goldengit.model.errors import BadInput, Refused
from goldengit.storage.git.repository import GitFailed, Repository, environment
from goldengit.storage.git.trees import GitTree

SECONDS = 300
NO_ADDRESS = "nobody@goldengit.invalid"

# No rule needs the bytes of an unchanged LFS file.
_USUAL = {"GIT_LFS_SKIP_SMUDGE": "1", "LANGUAGE": "en"}
_THIS_CHECKOUT = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


def call(folder: Path, *args: str, stdin: str = "", **variables: str) -> str:
    """The output of a git command that may run hooks or reach a remote."""
    inherited = {name: value for name, value in os.environ.items() if name not in _THIS_CHECKOUT}
    env = inherited | environment() | _USUAL | variables
    name = next(word for word in args if word != "-c" and "=" not in word)
    try:
        done = run(
            ["git", *args], cwd=folder, env=env, input=stdin.encode(), capture_output=True, timeout=SECONDS
        )
    except TimeoutExpired:
        raise BadInput(f"git {name} took more than {SECONDS} seconds", "try again") from None
    if done.returncode:
        raise GitFailed(name, (done.stderr or done.stdout).decode(errors="replace"))
    return done.stdout.decode(errors="replace").strip()


def fetch(repo: Repository, remote: str, *branches: str) -> list[str]:
    """Bring these remote-tracking branches up to date, and no other. Gives those that the remote lacks."""
    refs = [f"refs/heads/{branch}" for branch in branches]
    there = call(repo.root, "ls-remote", "--", remote, *refs).split()
    wanted = [
        f"+{ref}:refs/remotes/{remote}/{ref.removeprefix('refs/heads/')}" for ref in refs if ref in there
    ]
    if wanted:
        call(repo.root, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, *wanted)
    return [branch for branch, ref in zip(branches, refs, strict=True) if ref not in there]


def push(repo: Repository, remote: str, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    call(repo.root, "push", "--quiet", "--no-follow-tags", "--", remote, f"{ref}:{ref}")
    # Git does this by itself, except in a clone of a single branch.
    repo.git("update-ref", f"refs/remotes/{remote}/{branch}", ref)


def is_checked_out(repo: Repository, branch: str) -> bool:
    return f"branch refs/heads/{branch}" in repo.git("worktree", "list", "--porcelain").splitlines()


@dataclass(frozen=True)
class Staged:
    """Files that are staged in a work tree of their own."""

    repo: Repository
    folder: Path
    tree: GitTree

    def commit(self, message: str, name: str, address: str) -> str:
        """Commit through the repository's hooks. The committer is git's user, if it has one."""
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": address}
        if not (self.repo.config("user.name") and self.repo.config("user.email")):
            author |= {"GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": address}
        # A relative `core.hooksPath`, such as husky's, names a folder that only the real work tree has.
        hooks = self.repo.root / self.repo.git("rev-parse", "--git-path", "hooks")
        settings = ("-c", f"core.hooksPath={hooks}", "-c", "i18n.commitEncoding=UTF-8")
        options = ("--quiet", "--cleanup=whitespace", "--file=-")
        try:
            call(self.folder, *settings, "commit", *options, stdin=message, **author)
        except GitFailed as failure:
            raise Refused(failure.message, "nothing was committed; show this to an engineer") from None
        return call(self.folder, "rev-parse", "HEAD")


@contextmanager
def staged(repo: Repository, parent: str, files: Mapping[str, bytes]) -> Iterator[Staged]:
    """`parent` with these files, in a temporary work tree: a hook may stash or format what it finds."""
    with TemporaryDirectory(prefix="goldengit-") as scratch:
        folder = Path(scratch, "commit")
        call(repo.root, "worktree", "add", "--quiet", "--detach", "--no-checkout", str(folder), parent)
        try:
            call(folder, "reset", "--quiet", "--hard", "--no-recurse-submodules")
            for path, content in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content)
            call(folder, "update-index", "--add", "-z", "--stdin", stdin="\0".join([*files, ""]))
            yield Staged(repo, folder, GitTree(repo, call(folder, "write-tree")))
        finally:
            call(repo.root, "worktree", "remove", "--force", str(folder))

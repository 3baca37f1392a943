"""Where releases are in git's history. The records are the truth; tags only point at them."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping

from goldengit.model.errors import BadInput, Fix
from goldengit.model.releases.release import Release
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load

FETCH_HISTORY = Fix("check out with `fetch-depth: 0`, or fetch the history", "git fetch --unshallow --tags")


def how_to_fetch(repo: Repository, ref: str, history: bool = True) -> Fix:
    """A command after which `ref`, as it is spelled, names a commit here, with or without its history."""
    name = re.split("[~^]", ref)[0]
    remote, _, branch = name.removeprefix("refs/").removeprefix("remotes/").partition("/")
    if branch and remote in repo.git("remote").split():
        attempts = [[f"{branch}:refs/remotes/{remote}/{branch}"]]
    else:
        remote = repo.remote_of(name) or "origin"
        if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", name):
            attempts = [[name]]
        elif re.fullmatch("[0-9a-f]{7,}|HEAD", name):  # A remote cannot be asked for these.
            attempts = [[f"+refs/heads/*:refs/remotes/{remote}/*"]]
        elif name.startswith("refs/") or name in ("main", "master", repo.default_branch()):
            attempts = [[f"{name}:{name}"]]
        else:  # Only the remote knows whether this is a tag or a branch.
            attempts = [["tag", name], [f"{name}:{name}"]]
    depth = "--unshallow" if history or name != ref or "*" in attempts[0][0] else "--depth=1"
    fetch = ["git", "fetch", *([depth] if repo.is_shallow() else []), remote]
    command = " || ".join(shlex.join([*fetch, *wanted]) for wanted in attempts)
    return Fix("name another base, or fetch this one", command)


def tags(repo: Repository, dataset: str, within: str | None = None) -> dict[Version, str]:
    """The commit of each of a dataset's version tags, or of those in the history of the commit `within`."""
    found = {}
    options = ["--format=%(refname) %(objectname) %(*objectname)"]
    options += [f"--merged={within}"] if within else []
    listing = repo.git("for-each-ref", *options, "refs/tags/" + dataset)
    for line in listing.splitlines():
        ref, *objects = line.split()
        if version := Version.parse(ref.removeprefix("refs/tags/"), dataset):
            found[version] = objects[-1]
    return found


def release_branch(repo: Repository, snapshot: Snapshot) -> str:
    settings = snapshot.settings
    return str(settings.values.get("release_branch") or repo.default_branch() or settings.release_branch)


def release_tip(repo: Repository, snapshot: Snapshot) -> str | None:
    """The release branch as the team knows it: the remote's, unless the local one is simply ahead."""
    local, remote = repo.tips(release_branch(repo, snapshot))
    if local and remote:
        return local if repo.is_ancestor(remote, of=local) else remote
    return local or remote


def published(repo: Repository, snapshot: Snapshot) -> Mapping[Version, Release]:
    """The records that have reached the release branch.

    A local release counts too, unless another clone's release reached the remote first, or a rebase has
    taken its commit off the branch before it was pushed.
    In a clone that lacks the branch, any of the snapshot's may have, so all count.
    """
    tips = repo.tips(release_branch(repo, snapshot))
    if not any(tips):
        return snapshot.releases
    local, remote = (
        load(GitTree(repo, tip), snapshot.name, items=False).releases if tip else {} for tip in tips
    )
    if any(local.get(version) != record for version, record in remote.items()):
        return remote
    if all(tips) and (unpushed := local.keys() - remote.keys()):
        stranded = tags(repo, snapshot.name).keys() - tags(repo, snapshot.name, within=tips[0]).keys()
        return remote if unpushed & stranded else local
    return local


def merge_commits(repo: Repository, snapshot: Snapshot, tip: str) -> dict[Version, str]:
    """For each record, the commit that brought it to a branch: the squash or merge, not a branch's own."""
    found: dict[Version, str] = {}
    log = repo.git(
        *("log", "--first-parent", "--diff-merges=first-parent", "--diff-filter=AM"),
        *("--name-only", "--format=%H", tip, "--", f"{snapshot.folder}/releases"),
    )
    commit = ""
    for line in log.splitlines():
        if "/" not in line:
            commit = line or commit
        elif version := Version.parse(os.path.basename(line).rstrip('"').removesuffix(".yaml")):
            found.setdefault(version, commit)
    return found


def holding(repo: Repository, snapshot: Snapshot, commit: str, release: Release) -> Snapshot | None:
    """The dataset at a commit, if it is exactly what a record describes."""
    there = load(GitTree(repo, commit), snapshot.name, like=snapshot)
    return there if describes(release, there) else None


def describes(release: Release, snapshot: Snapshot) -> bool:
    return snapshot.version == release.version and snapshot.manifest.digest == release.digest


def snapshot_at(repo: Repository, snapshot: Snapshot, release: Release) -> Snapshot:
    """A released version, checked against its record, so that a moved tag cannot mislead."""
    for commit in _candidates(repo, snapshot, release.version):
        if there := holding(repo, snapshot, commit, release):
            return there
    if repo.is_shallow():
        raise BadInput(f"version {release.version} is not in this shallow clone", FETCH_HISTORY)
    if any(release.version in later.void for later in snapshot.releases.values()):
        raise BadInput(f"version {release.version} is void: its content never reached the release branch")
    fix = Fix("fetch the tags, then check the dataset", "git fetch --tags && goldengit check")
    raise BadInput(f"no commit here holds what the record of {release.version} describes", fix)


def _candidates(repo: Repository, snapshot: Snapshot, version: Version) -> Iterator[str]:
    if tagged := tags(repo, snapshot.name).get(version):
        yield tagged
    if head := repo.commit():
        log = ("log", "--full-history", "--format=%H", head)
        yield from repo.git(*log, "--", snapshot.record_path(version)).split()

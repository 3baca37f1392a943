"""Tagging releases once they are on the release branch, and noticing tags that are missing or have moved."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.finding import Finding
from goldengit.model.releases.release import Release, lineage
from goldengit.model.releases.version import Version
from goldengit.model.snapshot import Snapshot
from goldengit.storage import transaction
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load
from goldengit.storage.workspace import Workspace

REDO = Fix("merge the release branch into this one, then redo the release", "goldengit bump --redo")


@dataclass(frozen=True)
class NewTags:
    """Each tag that was made, with its commit."""

    tags: dict[str, str]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def message(dataset: str, release: Release) -> str:
    """Of a release's commit and of its tag."""
    return f"Release {dataset} {release.version}\n\n{release.why}\n"


def tag(workspace: Workspace) -> NewTags:
    from goldengit.storage.git import publishing

    repo = workspace.repo
    with transaction.locked(repo):
        here = workspace.without_items()
        branch, tip = history.release_branch(repo, here), history.release_tip(repo, here)
        there = load(GitTree(repo, tip), here.name) if tip else None
        if not tip or not there or not there.releases:
            raise Refused(f"no release of {here.name} is on {branch}", "merge one into it, or fetch it")
        due = dict(_untagged(repo, there, tip))
        if not due and here.version and here.version not in there.releases:
            raise Refused(f"{here.version} has not reached {branch}", "merge it, then try again")
        if due:
            publishing.require_identity(repo)
        for version, commit in due.items():
            publishing.tag(repo, version.tag(here.name), commit, message(here.name, there.releases[version]))
    return NewTags({version.tag(here.name): commit for version, commit in due.items()})


def _untagged(repo: Repository, there: Snapshot, tip: str) -> Iterator[tuple[Version, str]]:
    """Each release that lacks its tag, with the commit that is due to get it."""
    tags, merge_commits = history.tags(repo, there.name), history.merge_commits(repo, there, tip)
    for release in lineage(there.releases, there.version):
        name, merged = release.version.tag(there.name), merge_commits[release.version]
        if tagged := tags.get(release.version):
            if tagged != merged and not history.holding(repo, there, tagged, release):
                raise Refused(f"the tag {name} does not hold what its record describes", _retag(name))
        elif history.holding(repo, there, merged, release):
            yield release.version, merged
        elif release.version == there.version:
            raise _mismatch(repo, release, history.release_branch(repo, there))


def _mismatch(repo: Repository, release: Release, branch: str) -> Refused | BadInput:
    if repo.is_shallow():
        return BadInput(f"this shallow clone lacks the commit of {release.version}", history.FETCH_HISTORY)
    return Refused(
        f"what reached {branch} differs from the record of {release.version}, so it gets no tag",
        Fix(f"release what is there, which marks {release.version} void", "goldengit bump"),
    )


def _retag(name: str) -> Fix:
    return Fix("delete the tag, and make it again", f"git tag -d {name} && goldengit tag")


def repair_for_push(repo: Repository, snapshot: Snapshot, head: str, remote: str) -> Iterator[str]:
    """Move each unpushed tag that a rebase or an amend left behind, and say so.

    It refuses where no commit on the release branch holds the release, since nobody else could read it.
    """
    from goldengit.storage.git import publishing

    branch = history.release_branch(repo, snapshot)
    if repo.branch() != branch:
        return
    tags, merge_commits = history.tags(repo, snapshot.name), history.merge_commits(repo, snapshot, head)
    releases = lineage(snapshot.releases, snapshot.version)
    astray = [each for each in releases if tags.get(each.version) != merge_commits[each.version]]
    if not astray:
        return
    listing = repo.git("ls-remote", "--tags", "--refs", "--", remote)
    theirs = {line.partition("\trefs/tags/")[2] for line in listing.splitlines()}
    on_branch, pushed = history.tags(repo, snapshot.name, within=head), repo.tips(branch)[1]
    for release in astray:
        version, name = release.version, release.version.tag(snapshot.name)
        tagged, merged = on_branch.get(version), merge_commits[version]
        if name in theirs or (tagged and history.holding(repo, snapshot, tagged, release)):
            continue
        if version in tags:
            if not history.holding(repo, snapshot, merged, release):
                raise _unreadable(repo, snapshot, release, is_tagged=True)
            with transaction.locked(repo):
                publishing.tag(repo, name, merged, message(snapshot.name, release), replace=True)
            yield f"the tag {name} was left behind, and is now on {merged[:7]}"
        elif version == snapshot.version:
            is_pushed = pushed and repo.is_ancestor(merged, of=pushed)
            if not (is_pushed or history.holding(repo, snapshot, merged, release)):
                raise _unreadable(repo, snapshot, release, is_tagged=False)
            yield f"{snapshot.name} {version} has no tag yet"


def _unreadable(repo: Repository, snapshot: Snapshot, release: Release, is_tagged: bool) -> Refused:
    version = release.version
    untag = f"git tag -d {version.tag(snapshot.name)} && " if is_tagged else ""
    if version in history.published(repo, snapshot):
        fix = Fix(f"release what is there, which marks {version} void", f"{untag}goldengit bump")
    else:
        fix = Fix("redo the release", "goldengit bump --redo")
    return Refused(f"no commit on this branch holds what {version} recorded, so nothing was pushed", fix)


def tag_findings(repo: Repository, snapshot: Snapshot) -> Iterator[Finding]:
    tags, head = history.tags(repo, snapshot.name), repo.commit()
    if not head or not (tags or snapshot.releases):
        return
    unreadable = {problem.path for problem in snapshot.problems}
    for version in tags.keys() - snapshot.releases.keys():
        path = snapshot.record_path(version)
        if path not in unreadable and repo.is_ancestor(tags[version], of=head):
            name = version.tag(snapshot.name)
            fix = Fix("restore it from the tag; if the tag is a mistake, delete it", f"git tag -d {name}")
            yield Finding("tag", path, f"the tag {name} has no record", fix)
    tip = history.release_tip(repo, snapshot)
    merge_commits = history.merge_commits(repo, snapshot, tip) if tip and not repo.is_shallow() else {}
    for release in lineage(snapshot.releases, snapshot.version):
        tagged, merged = tags.get(release.version), merge_commits.get(release.version)
        if finding := _tag_finding(repo, snapshot, release, tagged, merged):
            yield finding


def _tag_finding(
    repo: Repository, snapshot: Snapshot, release: Release, tagged: str | None, merged: str | None
) -> Finding | None:
    name, path = release.version.tag(snapshot.name), snapshot.record_path(release.version)
    if tagged == merged:
        return None
    if tagged is None:
        fix = Fix("fetch the tags; if nobody has made it yet, make it", "goldengit tag")
        return Finding("tag", path, f"the tag {name} is missing", fix, level="warning")
    if not history.holding(repo, snapshot, tagged, release):
        if history.published(repo, snapshot).get(release.version, release) != release:
            return Finding("tag", path, f"another {release.version} was released first", REDO)
        return Finding("tag", path, f"the tag {name} has moved: it does not hold this release", _retag(name))
    if merged and not repo.is_ancestor(tagged, of=merged):
        message = f"the tag {name} is not on the commit that brought this record to the release branch"
        return Finding("tag", path, message, _retag(name), level="warning")
    return None

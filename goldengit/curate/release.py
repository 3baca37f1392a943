"""`bump`: make a release, whole or not at all."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from goldengit.curate import changelog, readme, revise, tags
from goldengit.curate.check import proposal
from goldengit.model.changes import KINDS, Changes, changes
from goldengit.model.errors import Refused
from goldengit.model.finding import Finding, refuse
from goldengit.model.item import Item
from goldengit.model.release import HEADER, Release
from goldengit.model.snapshot import Snapshot
from goldengit.model.version import FIRST, BumpLevel, Version, covers
from goldengit.model.words import count, some
from goldengit.rules.check import check
from goldengit.store import history, publishing, transaction, yaml_writer
from goldengit.store.loading import load
from goldengit.store.objects import DVC_FILES
from goldengit.store.trees import GitTree, WorkTree
from goldengit.store.workspace import Workspace


@dataclass(frozen=True)
class Plan:
    """A release that every rule allows."""

    snapshot: Snapshot
    """The work tree, with only the records that the release builds on."""
    version: Version
    changes: Changes
    tag: str | None
    """None off the release branch, where a squash would strand it."""
    void: list[Version]
    redone: Mapping[Version, bytes | None]
    """Under `--redo`, each record that gives way: to the published one, or to nothing."""
    warnings: list[Finding]


def plan(workspace: Workspace, level: BumpLevel | None = None, redo: bool = False) -> Plan:
    repo = workspace.repo
    found = load(WorkTree(repo), workspace.name)
    redone: Mapping[Version, bytes | None] = {}
    if redo:
        found, redone = _without_unpublished(workspace, found)
    elif publishing.is_merging(repo):
        raise Refused(
            "a merge is under way", "finish it; if two releases collided, run `goldengit bump --redo`"
        )
    void = tags.void_versions(repo, found)
    unsound = {*void, *(version for release in found.releases.values() for version in release.void)}
    snapshot = replace(found, releases={v: each for v, each in found.releases.items() if v not in unsound})

    base = workspace.committed(found)
    base = base and replace(base, releases={v: each for v, each in base.releases.items() if v not in unsound})
    findings = check(proposal(repo, base, snapshot))
    refuse(findings)
    level = _level(snapshot, level, forced=bool(void))
    version = found.version.next(level) if found.version else FIRST
    tag = version.tag(snapshot.name) if repo.branch() == snapshot.settings["release_branch"] else None
    if tag and version not in redone and repo.commit(f"refs/tags/{tag}"):
        raise Refused(
            f"the tag {tag} exists", f"pull its release; if it is a mistake, run `git tag -d {tag}`"
        )
    return Plan(snapshot, version, snapshot.unreleased, tag, void, redone, findings)


def bump(workspace: Workspace, level: BumpLevel | None, why: str | None, by: str, redo: bool = False) -> Plan:
    """Check, stamp the items, write the record, changelog and README block, commit, and tag."""
    repo = workspace.repo
    with transaction.locked(repo):
        publishing.require_identity(repo)
        planned = plan(workspace, level, redo)
        stamped = _stamped(planned)
        snapshot = planned.snapshot.with_items(stamped)
        release = _record(planned, snapshot, (why or "").strip() or changelog.summary(planned.changes), by)
        record_path = snapshot.record_path(release.version)
        writes = {
            **{snapshot.record_path(version): content for version, content in planned.redone.items()},
            **{item.path: item.source for item in stamped},
            **changelog.updated(workspace, snapshot, release, planned.changes),
            **readme.updated(workspace, snapshot, release),
            record_path: (HEADER + yaml_writer.dump(release.document())).encode(),
        }
        _require_no_other_conflict(workspace, writes)
        paths = [snapshot.folder, *(path for path in DVC_FILES if WorkTree(repo).files(path))]
        message = tags.message(snapshot.name, release)
        transaction.write(repo, writes, transaction.Commit(message, paths, record_path, planned.tag))
        _drop_outdated_tags(workspace, planned)
    return planned


def _level(snapshot: Snapshot, asked: BumpLevel | None, forced: bool) -> BumpLevel:
    released, changed = snapshot.released.entries, snapshot.unreleased
    if waiting := [id for id in released if snapshot.items[id].status in ("draft", "disputed")]:
        raise Refused(
            f"{count(len(waiting), 'released item')} went back to draft or disputed: {some(waiting)}",
            "have someone run `goldengit review`, or run `goldengit retire ID`",
        )
    if not released and not snapshot.active:
        raise Refused("there is no active item to release", "have a second person run `goldengit review`")
    if changed.level is None and not forced:
        raise Refused(f"nothing has changed since {snapshot.version}")
    if asked and released and not covers(asked, changed.level):
        causes = [
            f"{kind} {some(changed.ids[kind], 20)}"
            for kind, level in KINDS.items()
            if changed.ids[kind] and not covers(asked, level)
        ]
        fix = f"run `goldengit bump {changed.level}`, or undo those changes"
        raise Refused(f"this is a {changed.level} release, not a {asked} one: {'; '.join(causes)}", fix)
    return asked or changed.level or "patch"


def _stamped(planned: Plan) -> list[Item]:
    stamped = []
    for kind, stamp in (("added", "added_in"), ("retired", "retired_in")):
        for item in map(planned.snapshot.item, planned.changes.ids[kind]):
            fields = {name: value for name, value in item.fields.items() if name != "retired_in"}
            stamped.append(revise.rewritten(item, fields | {stamp: str(planned.version)}))
    return stamped


def _record(planned: Plan, snapshot: Snapshot, why: str, by: str) -> Release:
    manifest = snapshot.manifest
    changed = changes(snapshot.released, manifest).ids
    items = [snapshot.items[id] for ids in changed.values() for id in ids]
    return Release(
        planned.version,
        snapshot.version,
        revise.today(),
        by,
        why,
        manifest.digest,
        manifest.settings,
        {kind: {id: manifest.entries[id] for id in ids} for kind, ids in changed.items()},
        {path: md5 for item in items if item.status == "active" for path, md5 in item.files.items()},
        planned.void,
    )


def _without_unpublished(
    workspace: Workspace, found: Snapshot
) -> tuple[Snapshot, dict[Version, bytes | None]]:
    """The snapshot with the release branch's records in place of its own, and the files that differ."""
    repo = workspace.repo
    published = history.published(repo, found)
    conflicted = {p.path: p for p in found.problems if p.rule == "record"}
    versions = {
        *found.releases,
        *filter(None, (Version.parse(path.split("/")[-1][:-5]) for path in conflicted)),
    }
    tip = history.release_tip(repo, found)
    heads = filter(None, (repo.commit(), repo.commit("MERGE_HEAD")))
    landed = history.landings(repo, found, tip).get(max(published)) if tip and published else None
    if landed and not any(repo.is_ancestor(landed, of=head) for head in heads):
        branch = found.settings["release_branch"]
        raise Refused(
            f"{max(published)} was released on {branch}", f"merge {branch} first, then run this again"
        )
    differing = [v for v in versions if v not in published or found.releases.get(v) != published[v]]
    if not differing:
        raise Refused(
            "every release here has reached the release branch, and is final", "run `goldengit bump`"
        )
    contents = dict(GitTree(repo, tip).read(map(found.record_path, differing), 1 << 31)) if tip else {}
    redone = {v: contents[found.record_path(v)] if v in published else None for v in differing}
    problems = [problem for problem in found.problems if problem.path not in conflicted]
    return replace(found, releases=published, problems=problems), redone


def _require_no_other_conflict(workspace: Workspace, writes: transaction.Writes) -> None:
    unmerged = workspace.repo.records("diff", "--name-only", "--diff-filter=U", "-z")
    if others := sorted(set(unmerged) - writes.keys()):
        raise Refused(f"{some(others)} still has a conflict", "resolve it, `git add` it, and run this again")


def _drop_outdated_tags(workspace: Workspace, planned: Plan) -> None:
    """A redone release may have been tagged here, under a name that is now another's or nobody's."""
    repo, snapshot = workspace.repo, planned.snapshot
    for version, commit in history.tags(repo, snapshot.name).items() if planned.redone else ():
        name, record = version.tag(snapshot.name), snapshot.releases.get(version)
        suspect = version in planned.redone and name != planned.tag
        if suspect and not (record and history.holding(repo, snapshot, commit, record)):
            publishing.delete_tag(repo, name)

"""`push` and `pull`: the bytes that every release and kept run needs, not only today's."""

import os
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from goldengit.dataset.releases import tags
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.pointer import SUFFIX, read_pointer
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.model.words import count, some
from goldengit.storage import transaction
from goldengit.storage.dvc import attachments, objects
from goldengit.storage.git import history, publishing
from goldengit.storage.git.repository import GitFailed, Repository
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.loader import dataset_names, load
from goldengit.storage.workspace import Workspace


@dataclass(frozen=True)
class Transfer:
    """How many files DVC sent or holds, and the branch and tags that git pushed."""

    files: int
    refs: list[str]
    notices: list[str]
    missing: list[str]
    """Files that git points to, and that neither this clone nor the DVC remote has."""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class _Needs:
    """Content hashes with their names."""

    attachments: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    held_out: dict[str | None, dict[str, str]] = field(default_factory=dict)
    """By the remote that may have them."""


def push(*, repair: bool = False, path: str | os.PathLike[str] = ".") -> Transfer:
    """Send the bytes that every release and kept run needs to DVC, then the branch and tags to git.

    `repair` also reads the DVC remote's copies, and replaces damaged ones.
    """
    repo = Repository.around(path)
    snapshots = _without_items(repo)
    branch, head = repo.branch(), repo.commit()
    remote = repo.remote_of(branch or "HEAD")
    # The bytes go first, so that no published pointer dangles.
    sent = _push_bytes(repo, _needs(snapshots), repair)
    if not remote or not head:
        lacking = f"git has no {'remote' if head else 'commit'}, so no branch or tag was pushed"
        return replace(sent, notices=[*sent.notices, lacking])
    committed = [snapshot for snapshot in snapshots if isinstance(snapshot.tree, GitTree)]
    repairs = [notice for each in committed for notice in tags.repair_for_push(repo, each, head, remote)]
    branches = [branch] if branch else []
    names = sorted({tag for snapshot in snapshots for tag in _tags_to_push(repo, snapshot, head)})
    refs = [*(f"refs/heads/{name}" for name in branches), *(f"refs/tags/{name}" for name in names)]
    try:
        if refs:
            publishing.push(repo, remote, refs)
    except GitFailed as failure:
        raise _explained(failure, remote) from None
    return replace(sent, refs=[*branches, *names], notices=[*sent.notices, *repairs])


def _push_bytes(repo: Repository, needs: _Needs, repair: bool) -> Transfer:
    notices = []
    wanted = needs.attachments | needs.outputs
    sent = objects.push(repo, wanted, repair=repair) if wanted else objects.Sent()
    if sent is None and needs.attachments:
        fix = Fix("add one, such as a shared folder", "dvc remote add -d storage PATH")
        raise BadInput("DVC has no remote for the attachments, so nothing was pushed", fix)
    if sent is None:
        sent = objects.Sent()
        notices.append("DVC has no remote, so the outputs of kept runs stay here")
    # What someone else has published without its bytes must not stop everyone's work.
    lost = sent.lost.keys() & needs.attachments.keys()
    if lost and (new := lost - _published_attachments(repo)):
        names = some(sorted(sent.lost[md5] for md5 in new))
        raise BadInput(
            f"{names}: missing or damaged here, and not on the DVC remote",
            Fix("attach the same file again, or push from the clone that has them", "goldengit push"),
        )
    files = sent.files
    for remote, held_out in needs.held_out.items():
        here = objects.archive(repo, held_out)
        if remote is None:
            notices.append("held-out results stay here, since `held_out.remote` is not set")
        elif here:  # Most of a team has neither them nor access.
            files += (objects.push(repo, here, remote, repair) or objects.Sent()).files
    return _transfer(files, notices, sent.lost)


def _published_attachments(repo: Repository) -> set[str]:
    """The hashes that the last commits of this branch which a git remote already has point to."""
    if not (head := repo.commit()):
        return set()
    listed = repo.git("rev-list", "--boundary", head, "--not", "--remotes", "--").split()
    commits = [line[1:] for line in listed if line[0] == "-"] if listed else [head]
    trees = [GitTree(repo, commit) for commit in commits]
    snapshots = [load(tree, name, items=False) for tree in trees for name in dataset_names(tree)]
    return set(_needs(snapshots).attachments)


def _transfer(files: int, notices: list[str], lost: objects.Wanted) -> Transfer:
    missing = sorted(lost.values())
    if missing:
        cause = "whoever added a file has yet to push its bytes"
        notices.append(f"neither this clone nor the DVC remote has a good copy of {some(missing)}; {cause}")
    return Transfer(files, [], notices, missing)


def _tags_to_push(repo: Repository, snapshot: Snapshot, head: str) -> set[str]:
    """Those that publish no commit but this branch's: on it, or on the remote's release branch."""
    _, theirs = repo.tips(history.release_branch(repo, snapshot))
    reached = (history.tags(repo, snapshot.name, within=tip) for tip in (head, theirs) if tip)
    return {version.tag(snapshot.name) for versions in reached for version in versions}


def _explained(failure: GitFailed, remote: str) -> GitFailed | Refused:
    """A refused push with its fix. Git's words in brackets are never translated; its hints are."""
    if re.search(r"\((?:fetch first|non-fast-forward)\)", failure.message):
        return Refused(
            f"{remote} has commits that this branch lacks, so no branch or tag was pushed",
            Fix("merge them in, and redo your release if two collide", "git pull --no-rebase"),
        )
    if clash := re.search(r"-> (\S+) \(already exists\)", failure.message):
        advice = "fetch theirs over yours, and check it; only if theirs is wrong, replace it"
        fix = Fix(advice, f"git push --force {remote} refs/tags/{clash[1]}")
        return Refused(f"{remote} has another tag {clash[1]}, so no branch or tag was pushed", fix)
    return Refused(failure.message) if "rejected]" in failure.message else failure


def pull(*, path: str | os.PathLike[str] = ".") -> Transfer:
    """Fetch and check the bytes that every release and kept run needs. Commits come with `git pull`."""
    repo = Repository.around(path)
    snapshots = _without_items(repo)
    needs, notices = _needs(snapshots), []
    wanted = needs.attachments | needs.outputs
    lost = objects.pull(repo, wanted)
    files = len(wanted) - len(lost)
    for remote, held_out in needs.held_out.items():
        try:
            files += len(objects.fetch(repo, held_out, remote) if remote else objects.archive(repo, held_out))
        except BadInput as error:  # Most of a team is meant to have no access.
            notices.append(f"{count(len(held_out), 'held-out result')} could not be fetched: {error.message}")
    for snapshot in snapshots:
        if isinstance(snapshot.tree, WorkTree):
            workspace = Workspace(repo, snapshot.name)
            pointers = {path: each for path, each in snapshot.pointers.items() if each.md5 not in lost}
            for file in attachments.check_out(workspace, pointers, wanted.keys() - lost.keys()):
                notices.append(f"{file} differs from its pointer and was left alone; attach it or delete it")
    # No verdict depends on a run's outputs, but an item cannot run without its attachment: this says why.
    objects.fetch(repo, {md5: name for md5, name in lost.items() if md5 in needs.attachments})
    return _transfer(files, notices, lost)


def _without_items(repo: Repository) -> list[Snapshot]:
    transaction.recover(repo)
    trees: list[Tree] = [WorkTree(repo), *filter(None, [GitTree.head(repo)])]
    return [load(tree, name, items=False).whole() for tree in trees for name in dataset_names(tree)]


def _needs(snapshots: list[Snapshot]) -> _Needs:
    needs = _Needs()
    remotes: dict[str, str | None] = {}
    for snapshot in snapshots:
        remote = remotes.setdefault(snapshot.name, snapshot.settings.held_out.remote)
        for version, release in snapshot.releases.items():
            needs.attachments |= {md5: f"{path} of {version}" for path, md5 in release.files.items()}
        needs.attachments |= {pointer.md5: path for path, pointer in snapshot.pointers.items()}
        folders = (snapshot.tree.files(f"{snapshot.folder}/{name}") for name in ("runs", "grades"))
        pointers = [path for paths in folders for path in paths if path.endswith(SUFFIX)]
        for path, source in snapshot.tree.read(pointers, 1 << 16):
            is_held_out = path.removesuffix(SUFFIX).endswith((".held-out.jsonl", ".held-out.yaml"))
            group = needs.held_out.setdefault(remote, {}) if is_held_out else needs.outputs
            group[read_pointer(source, path).md5] = path.removesuffix(SUFFIX)
    return needs

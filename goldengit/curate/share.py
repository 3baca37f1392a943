"""`push` and `pull`: the bytes that every release and kept run needs, not only today's."""

from dataclasses import dataclass, field

from goldengit.model.errors import BadInput, Refused
from goldengit.model.pointer import SUFFIX, read_pointer
from goldengit.model.snapshot import Snapshot
from goldengit.model.tree import Tree
from goldengit.model.words import count
from goldengit.store import attachments, history, objects, publishing
from goldengit.store.git import GitFailed, Repository
from goldengit.store.loading import dataset_names, load
from goldengit.store.trees import GitTree, WorkTree
from goldengit.store.workspace import Workspace


@dataclass(frozen=True)
class Shared:
    files: int
    refs: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass
class _Needs:
    """Content hashes with their names."""

    attachments: dict[str, str] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)
    held_out: dict[str | None, dict[str, str]] = field(default_factory=dict)
    """By the remote that may have them."""


def push(repo: Repository, repair: bool = False) -> Shared:
    """Send DVC's bytes first, so that no published pointer dangles; then the branch and tags, atomically."""
    snapshots = _outlines(repo)
    needs, notices = _needs(snapshots), []
    wanted = needs.attachments | needs.outputs
    sent = objects.push(repo, wanted, repair=repair) if wanted else 0
    if sent is None and needs.attachments:
        fix = "add one, such as a shared folder: `dvc remote add -d storage PATH`"
        raise BadInput("DVC has no remote for the attachments, so nothing was pushed", fix)
    if sent is None:
        notices.append("DVC has no remote, so the outputs of kept runs stay here")
    for remote, held_out in needs.held_out.items():
        if remote is None:
            notices.append("held-out results stay here, since `held_out.remote` is not set")
        elif here := objects.cached(repo, held_out):  # Most of a team has neither them nor access.
            sent = (sent or 0) + (objects.push(repo, here, remote, repair) or 0)
    branch, head = repo.branch(), repo.commit()
    git_remote = repo.remote_of(branch or "HEAD")
    if not git_remote or not head:
        notices.append(f"git has no {'remote' if head else 'commit'}, so no branch or tag was pushed")
        return Shared(sent or 0, [], notices)
    reached = set(repo.git("tag", "--merged", head).splitlines())
    tags = {version.tag(each.name) for each in snapshots for version in history.tags(repo, each.name)}
    refs = [
        *([f"refs/heads/{branch}"] if branch else []),
        *(f"refs/tags/{tag}" for tag in sorted(tags & reached)),
    ]
    try:
        if refs:
            publishing.push(repo, git_remote, refs)
    except GitFailed as failure:
        if "rejected]" not in failure.message:
            raise
        fix = "run `git pull`, then `goldengit check`; if two releases collided, run `goldengit bump --redo`"
        raise Refused(failure.message, fix) from None
    return Shared(sent or 0, [ref.split("/", 2)[2] for ref in refs], notices)


def pull(repo: Repository) -> Shared:
    """Fetch and check all the bytes, and put today's attachments beside their pointers."""
    snapshots = _outlines(repo)
    needs, notices = _needs(snapshots), []
    files = len(objects.fetch(repo, needs.attachments | needs.outputs))
    for remote, held_out in needs.held_out.items():
        try:
            files += len(objects.fetch(repo, held_out, remote)) if remote else 0
        except BadInput as error:  # Most of a team is meant to have no access.
            notices.append(f"{count(len(held_out), 'held-out result')} could not be fetched: {error.message}")
    for snapshot in snapshots:
        if isinstance(snapshot.tree, WorkTree):
            alone = attachments.check_out(
                Workspace(repo, snapshot.name), snapshot.pointers, needs.attachments.keys()
            )
            notices += [
                f"{path} differs from its pointer and was left alone; attach it or delete it"
                for path in alone
            ]
    return Shared(files, [], notices)


def _outlines(repo: Repository) -> list[Snapshot]:
    head = repo.commit()
    trees: list[Tree] = [WorkTree(repo), *([GitTree(repo, head)] if head else [])]
    return [load(tree, name, items=False).whole() for tree in trees for name in dataset_names(tree)]


def _needs(snapshots: list[Snapshot]) -> _Needs:
    needs = _Needs()
    remotes: dict[str, str | None] = {}
    for snapshot in snapshots:
        remote = remotes.setdefault(snapshot.name, snapshot.settings["held_out.remote"])
        for version, release in snapshot.releases.items():
            needs.attachments |= {md5: f"{path} of {version}" for path, md5 in release.files.items()}
        needs.attachments |= {pointer.md5: path for path, pointer in snapshot.pointers.items()}
        pointers = [path for path in snapshot.tree.files(f"{snapshot.folder}/runs") if path.endswith(SUFFIX)]
        for path, source in snapshot.tree.read(pointers, 1 << 16):
            is_held_out = path.endswith(f".held-out.jsonl{SUFFIX}")
            group = needs.held_out.setdefault(remote, {}) if is_held_out else needs.outputs
            group[read_pointer(source, path).md5] = path.removesuffix(SUFFIX)
    return needs

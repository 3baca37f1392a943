"""Pulling into a work tree that still has the files that it sent. Git will not overwrite even equal ones."""

from dataclasses import replace

from goldengit.dataset.submit import ledger, versions
from goldengit.dataset.submit.pending import never_sent, unsent
from goldengit.dataset.submit.renumber import renumber
from goldengit.dataset.submit.send import refresh
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.items.item import MAX_BYTES
from goldengit.model.words import some
from goldengit.storage import transaction
from goldengit.storage.git import branches
from goldengit.storage.git.repository import GitFailed, Repository
from goldengit.storage.git.trees import GitTree, WorkTree
from goldengit.storage.workspace import Workspace


def catch_up(workspace: Workspace) -> int:
    """Merge the release branch, keeping unmerged changes. Gives the number of new commits."""
    repo = workspace.repo
    with ledger.locked(workspace):
        refresh(workspace)
        known, head = ledger.read(workspace), repo.commit()
        # Without a remote, the branch can only be merged here.
        tip = repo.commit(known.open.branch) if known.open and not known.remote else known.tip
        if not (head and tip) or repo.is_ancestor(tip, of=head):
            return 0
        if repo.branch() != known.release_branch:
            fix = Fix("switch to it first", f"git switch {known.release_branch}")
            raise Refused(f"this work tree is not on {known.release_branch}", fix)
        target = tip if repo.is_ancestor(head, of=tip) else _merge(repo, known, head, tip)
        renumber(workspace, never_sent(unsent(workspace, known).values(), known), target)
        with transaction.locked(repo):
            _pull(workspace, known, head, target)
        return int(repo.git("rev-list", "--count", f"{head}..{tip}"))


def _merge(repo: Repository, known: ledger.Ledger, head: str, tip: str) -> str:
    """A merge commit to fast-forward to. It is made elsewhere, since git will not merge over staged work."""
    name, address = repo.config("user.name") or "goldengit", repo.config("user.email") or branches.NO_ADDRESS
    branch = known.release_branch
    with branches.staged(repo, head, {}) as staged:
        person = ("-c", f"user.name={name}", "-c", f"user.email={address}")
        try:
            branches.call(staged.folder, *person, "merge", "--quiet", "--no-ff", "--no-commit", tip)
        except GitFailed:
            unmerged = branches.call(staged.folder, "diff", "--name-only", "--diff-filter=U").splitlines()
            if not unmerged:
                raise
            goal = f"push the result to {branch}" if known.remote else "move the waiting branch there"
            fix = Fix(
                f"resolve that in a work tree of its own, {goal}, and pull again",
                f"git worktree add --detach ../merging && git -C ../merging merge {tip[:12]}",
            )
            raise Refused(f"{some(unmerged)}: commits made here conflict with the new ones", fix) from None
        return staged.commit(f"Merge the shared {branch}", name, address)


def _pull(workspace: Workspace, known: ledger.Ledger, head: str, tip: str) -> None:
    repo, disk = workspace.repo, WorkTree(workspace.repo)
    incoming = GitTree(repo, tip).changed_since(GitTree(repo, head))
    own = tuple(f"{workspace.folder}/{name}/" for name in ("items", "files", "grades"))
    changed = disk.changed_since(GitTree(repo, head), workspace.folder) | known.files.keys()
    ours = dict(disk.read([path for path in changed & incoming if path.startswith(own)], MAX_BYTES + 1))
    committed, theirs = (versions.at(repo, commit, ours) for commit in (head, tip))
    after = {}
    for path, content in ours.items():
        sent = known.files.get(path) or known.dropped.get(path)
        base = (sent.content if sent.merged else sent.base) if sent else committed.get(path)
        # Whoever merged what was sent may have corrected it, and then their version stands.
        is_sent = sent and content == sent.content
        after[path] = versions.combined(base, content, theirs.get(path)) or (is_sent and theirs.get(path))
    if conflicts := [path for path, content in after.items() if not content]:
        fix = "discard the changes or move the files aside, pull, and make the changes again"
        raise Refused(f"{some(conflicts)}: changed here and on {known.release_branch} in different ways", fix)
    # A crash between the next steps must lose nothing.
    saved = repo.git_dir / "goldengit" / "before-pull"
    for path, content in ours.items():
        transaction.replace_file(saved / path, content)
    workspace.write({path: committed.get(path) for path in ours})
    try:
        branches.call(repo.root, "merge", "--quiet", "--ff-only", tip, GIT_LFS_SKIP_SMUDGE="0")
    except BadInput:
        workspace.write(ours)
        raise
    workspace.write({path: content for path, content in after.items() if content})
    # An item that still waits on its branch now starts from what was pulled.
    waiting = {path: sent for path, sent in known.files.items() if not sent.merged}
    for path in waiting.keys() & ours.keys():
        sent, pulled = waiting.pop(path), theirs.get(path)
        if moved := versions.combined(sent.base, sent.content, pulled):
            waiting[path] = replace(sent, content=moved, base=pulled, head=pulled)
    ledger.write(workspace, waiting)

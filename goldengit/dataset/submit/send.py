"""Committing pending items and grades to a branch that starts from the release branch, and pushing it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from secrets import token_hex

from goldengit.clients.redaction import Secrets
from goldengit.dataset.checks.commit import check_commit
from goldengit.dataset.submit import ledger, pending, versions
from goldengit.dataset.submit.ledger import Ledger, Sent
from goldengit.dataset.submit.pending import Unsent, never_sent, unsent_grades
from goldengit.dataset.submit.renumber import renumber
from goldengit.model.errors import BadInput, Fix, GoldengitError, Refused
from goldengit.model.finding import Finding
from goldengit.model.grades import GRADES, HELD_OUT
from goldengit.model.pointer import SUFFIX, read_pointer
from goldengit.model.words import count, some
from goldengit.storage import transaction
from goldengit.storage.dvc import objects
from goldengit.storage.git import branches
from goldengit.storage.git.trees import GitTree
from goldengit.storage.loader import load
from goldengit.storage.workspace import Workspace

_CATCH_UP = Fix(
    "note down and discard your change, and make it again once an engineer has updated this copy",
    "goldengit pull --commits",
)


@dataclass(frozen=True)
class Submitted:
    """What became of the changes. With `findings`, nothing was committed."""

    branch: str | None
    ids: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    """What the rules have against the commit."""
    pushed: bool = False
    not_pushed: GoldengitError | None = None
    """Why a remote did not get the branch. The commit stays, and the next call pushes it."""
    renumbered: Mapping[str, str] = field(default_factory=dict)
    """The new id of each item whose id another clone had taken."""


def submit(
    workspace: Workspace,
    saw: Mapping[str, str | None],
    grades: Sequence[str],
    message: str,
    people: Sequence[tuple[str, str]],
) -> Submitted:
    """`people` are names and addresses: the author's, then the co-authors'."""
    with ledger.locked(workspace):
        with suppress(BadInput):  # Offline, the commit is still worth making. The push will say why.
            refresh(workspace)
        known = ledger.read(workspace)
        branch = known.open.branch if known.open else None
        renamed: dict[str, str] = {}
        if saw or grades:
            chosen, new = _chosen(workspace, known, saw), _chosen_grades(workspace, known, grades)
            if renamed := renumber(workspace, never_sent(chosen, known), known.tip):
                saw = dict.fromkeys(renamed.get(id, id) for id in saw)
                chosen = _chosen(workspace, known, saw)
            message = _message(message, chosen, bool(new), people)
            branch, findings = _commit(workspace, known, chosen, new, message, people[0])
            if findings:
                return Submitted(None, findings=findings, renumbered=renamed)
        done = Submitted(branch, list(saw), renumbered=renamed)
        if not (branch and known.remote):
            return done
        try:
            with Secrets().hidden_in_errors():
                _push(workspace, known, known.remote, branch)
        except GoldengitError as error:
            return replace(done, not_pushed=error)
        return replace(done, pushed=True)


def refresh(workspace: Workspace) -> None:
    """Ask the remote what has become of the release branch and of ours."""
    repo, known = workspace.repo, ledger.read(workspace)
    if not known.remote:
        return
    ours = [known.open.branch] if known.open else []
    refs = [(f"refs/heads/{branch}", f"refs/remotes/{known.remote}/{branch}") for branch in ours]
    pushed = [(here, there) for here, there in refs if repo.commit(here) == repo.commit(there)]
    with Secrets().hidden_in_errors():
        gone = branches.fetch(repo, known.remote, known.release_branch, *ours)
    # The remote has all that the branch holds, so follow it: someone may have extended or closed it.
    for here, there in [] if ours and branches.is_checked_out(repo, ours[0]) else pushed:
        if ours[0] in gone:
            repo.git("update-ref", "-d", here)
            repo.git("update-ref", "-d", there)
        else:
            repo.git("update-ref", here, there)


def _chosen(workspace: Workspace, known: Ledger, saw: Mapping[str, str | None]) -> list[Unsent]:
    with transaction.locked(workspace.repo):
        return pending.chosen(workspace, known, saw)


def _chosen_grades(workspace: Workspace, known: Ledger, paths: Sequence[str]) -> dict[str, bytes]:
    found = unsent_grades(workspace, known) if paths else {}
    if not found.keys() >= set(paths):
        raise Refused("some grades were taken back or sent meanwhile", "look again, and then send")
    if known.remote and any(path.endswith(SUFFIX) for path in paths):
        _held_out_remote(workspace)  # A commit that cannot be pushed would hold up everyone's changes.
    return {path: found[path] for path in paths}


def _held_out_remote(workspace: Workspace) -> str:
    if not (remote := workspace.settings_only().settings.held_out.remote):
        fix = "have an engineer set `held_out.remote`, and send the rest meanwhile"
        raise BadInput("there is no private storage for grades of held-out items", fix)
    return remote


def _commit(
    workspace: Workspace,
    known: Ledger,
    chosen: Sequence[Unsent],
    grades: Mapping[str, bytes],
    message: str,
    author: tuple[str, str],
) -> tuple[str | None, list[Finding]]:
    repo, earlier = workspace.repo, known.open
    parent = repo.commit(f"refs/heads/{earlier.branch}") if earlier else known.tip
    if not (parent and versions.at(repo, parent, [f"{workspace.folder}/dataset.yaml"])):
        where = f"{known.remote}/{known.release_branch}" if known.remote else known.release_branch
        fix = "have an engineer commit the dataset there first"
        raise Refused(f"the dataset {workspace.name} is not on {where} yet", fix)
    content = {path: data for each in chosen for path, data in each.files.items()}
    theirs, files, findings = versions.at(repo, parent, [*content, *grades]), dict(grades), []
    for each in chosen:
        for path, ours in each.files.items():
            if merged := versions.combined(each.before[path], ours, theirs.get(path)):
                files[path] = merged
            elif each.before[path] is None and path == each.item.path:
                cause = f"{known.release_branch} already has an item with the id {each.item.id}"
                fix = Fix("discard yours, or have it renamed", f"goldengit edit {each.item.id} --rename NEW")
                findings.append(Finding("conflict", path, cause, fix, each.item.id))
            else:
                cause = f"{each.item.id} was also changed elsewhere, in another way"
                findings.append(Finding("conflict", path, cause, _CATCH_UP, each.item.id))
    if findings:
        return None, findings
    commit = parent
    if files != theirs:
        with branches.staged(repo, parent, files) as staged:
            # The hook will say the same, but as text, and this clone may have none.
            found = check_commit(GitTree(repo, parent), staged.tree, workspace.name)
            if findings := [finding for finding in found if finding.level in ("error", "inconclusive")]:
                return None, findings
            commit = staged.commit(message, *author)
    # Moving a branch that someone has checked out would move their HEAD.
    goes_on = earlier and not branches.is_checked_out(repo, earlier.branch)
    branch = earlier.branch if earlier and goes_on else _new_branch(workspace.name)
    repo.git("update-ref", f"refs/heads/{branch}", commit, parent if goes_on else "")
    head, noted = versions.at(repo, repo.commit(), content), {**known.dropped, **known.files}
    waiting = {path: sent for path, sent in known.files.items() if not sent.merged}
    noted |= {path: replace(sent, branch=branch) for path, sent in waiting.items()}
    fork = earlier.fork if earlier else parent
    noted |= {path: Sent(branch, commit, fork, ours, None, None) for path, ours in grades.items()}
    for each in chosen:
        for path, ours in each.files.items():
            if ours != each.before[path]:
                base = waiting[path].base if path in waiting else each.before[path]
                before = (*waiting[path].earlier, waiting[path].content) if path in waiting else ()
                noted[path] = Sent(branch, commit, fork, ours, base, head.get(path), earlier=before)
    ledger.write(workspace, noted)
    return branch, []


def _new_branch(dataset: str) -> str:
    """A name that no other clone has taken, nor a branch that was merged and deleted."""
    return f"goldengit/{dataset}-{date.today()}-{token_hex(2)}"


def _message(
    subject: str, chosen: Sequence[Unsent], has_grades: bool, people: Sequence[tuple[str, str]]
) -> str:
    """It names items only by id, since a commit's message reaches more people than a held-out item may."""
    ids = [each.item.id for each in chosen]
    update = f"Update {some(ids) if len(ids) < 4 else count(len(ids), 'item')}"
    if has_grades:
        update += ", and grade outputs"
    subject = subject.strip() or (update if ids else "Grade outputs")
    listed = f"Items: {some(ids, 50)}\n\n" if ids else ""
    trailers = "".join(f"Co-authored-by: {name} <{address}>\n" for name, address in people[1:])
    return f"{subject}\n\n{listed}{trailers}"


def _push(workspace: Workspace, known: Ledger, remote: str, branch: str) -> None:
    repo = workspace.repo
    if not (base := repo.commit(f"refs/remotes/{remote}/{known.release_branch}")):
        raise Refused(f"{remote} has no {known.release_branch} yet", "have an engineer push it first")
    trees = GitTree(repo, repo.git("rev-parse", f"refs/heads/{branch}")), GitTree(repo, base)
    ours, published = (
        {pointer.md5: path for path, pointer in load(tree, workspace.name, items=False).pointers.items()}
        for tree in trees
    )
    # The bytes go first, so that no published pointer dangles.
    if new := {md5: path for md5, path in ours.items() if md5 not in published}:
        if (sent := objects.push(repo, new)) is None:
            fix = Fix("have an engineer add one, such as a shared folder", "dvc remote add -d storage PATH")
            raise BadInput("there is no shared storage for the attachments", fix)
        if sent.lost:
            raise BadInput(f"{some(sent.lost.values())}: missing or damaged here", "attach the file again")
    _push_held_out_grades(workspace, *trees)
    branches.push(repo, remote, branch)


def _push_held_out_grades(workspace: Workspace, ours: GitTree, published: GitTree) -> None:
    folder, ending = f"{workspace.folder}/{GRADES}", HELD_OUT + SUFFIX
    pointers = ours.read(ours.files(folder, ending).keys() - published.files(folder, ending).keys(), 1 << 16)
    if new := {read_pointer(source, path).md5: path for path, source in pointers}:
        sent = objects.push(workspace.repo, new, _held_out_remote(workspace))
        if sent is None or sent.lost:
            raise BadInput("the grades of held-out items did not reach their storage", "ask an engineer")

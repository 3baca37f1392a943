"""One read of each remote. Each is made by a process that has no terminal to ask on, and can be stopped."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from subprocess import DEVNULL, TimeoutExpired
from tempfile import TemporaryFile

from goldengit.clients.retries import Failure, TimedOut
from goldengit.evaluation.doctor.result import Probe
from goldengit.evaluation.targets.processes import Processes
from goldengit.model.errors import BadInput, Fix
from goldengit.model.snapshot import Snapshot
from goldengit.storage.dvc import reach
from goldengit.storage.git import history
from goldengit.storage.git.repository import Repository

MOST_SECONDS = 30.0

_NO_PROMPT = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
}
_CREDENTIALS = re.compile(r"(?<=://)\S*@|\?[^\s']+")
"""A URL's user, password and query."""
_ADD_REMOTE = "dvc remote add NAME URL"


def probes(repo: Repository, snapshot: Snapshot, seconds: float, cleanup: ExitStack) -> Iterator[Probe]:
    processes, seconds = Processes(repo.root, {**os.environ, **_NO_PROMPT}), min(seconds, MOST_SECONDS)
    cleanup.callback(processes.close)
    yield from _dvc_remotes(repo, snapshot.settings.held_out.remote, processes, seconds)
    yield _git_remote(repo, history.release_branch(repo, snapshot), processes, seconds)


def _dvc_remotes(
    repo: Repository, held_out: str | None, processes: Processes, seconds: float
) -> Iterator[Probe]:
    try:
        names, default = reach.remotes(repo)
    except BadInput as error:
        yield Probe("DVC remote", "failed", error.message, error.fix)
        return
    for name in names:
        part = f"DVC remote {name}" + " (held_out.remote)" * (name == held_out)
        try:
            said = _output(processes, [sys.executable, "-P", "-m", reach.__name__, name], seconds)
        except Failure as failure:
            yield Probe(part, "failed", str(failure), reach.CHECK_ACCESS)
        else:
            status, message, advice, command = json.loads(said.splitlines()[-1])
            yield Probe(part, status, message, Fix(advice, command))
    for part, named in (("DVC remote", default), ("held_out.remote", held_out)):
        if named and named not in names:
            fix = Fix("correct the name, or add the remote", _ADD_REMOTE)
            yield Probe(part, "failed", f"DVC has no remote {_CREDENTIALS.sub('', named)}", fix)
    if not default:
        message = "there is no default one, so outputs and attachments stay in this clone"
        yield Probe("DVC remote", "skipped", message)


def _git_remote(repo: Repository, branch: str, processes: Processes, seconds: float) -> Probe:
    if not (name := repo.remote_of(branch)):
        return Probe("git remote", "skipped", "none is set")
    part = f"git remote {name}"
    try:
        listed = _output(processes, ["git", "ls-remote", "--", name, f"refs/heads/{branch}"], seconds)
    except Failure as failure:
        fix = Fix("check its URL, and that git can sign in without asking", f"git ls-remote {name}")
        return Probe(part, "failed", str(failure), fix)
    if listed:
        return Probe(part, "ok", f"it has {branch}")
    return Probe(part, "warning", f"it answers, and lacks {branch}", Fix("send it", "goldengit push"))


def _output(processes: Processes, words: Sequence[str], seconds: float) -> str:
    # Files, because a child that outlives the program would hold a pipe open.
    with TemporaryFile("w+", errors="replace") as out, TemporaryFile("w+", errors="replace") as err:
        process = processes.start(words, stdin=DEVNULL, stdout=out, stderr=err)
        try:
            process.wait(seconds)
        except TimeoutExpired:
            raise TimedOut(seconds) from None
        finally:
            processes.end(process)
        said = err if process.returncode else out
        said.seek(0)
        text = _CREDENTIALS.sub("", said.read()).strip() if process.returncode else said.read().strip()
    if process.returncode:
        raise Failure(text.partition("\n\n")[0] or f"exit code {process.returncode}")
    return text

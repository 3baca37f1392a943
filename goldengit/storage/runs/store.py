"""Where runs live. Every run is written to runs/local/, which git ignores; keeping one copies it up.

The record holds the verdicts. Beside it lie the outputs and the held-out results: as files in local/,
and as DVC pointers once kept.
"""

import os
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from goldengit.model.decisions import BASELINES, Baseline
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.pointer import SUFFIX, read_pointer
from goldengit.model.releases.version import Version
from goldengit.model.run import Listed, Run, Trial
from goldengit.model.tree import Tree
from goldengit.model.words import did_you_mean
from goldengit.storage import transaction
from goldengit.storage.dvc import objects
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.loader import MAX_RECORD_BYTES
from goldengit.storage.runs import baselines, outputs
from goldengit.storage.runs import files as run_files
from goldengit.storage.workspace import Workspace

RECORD, OUTPUTS, HELD_OUT = ".json", ".outputs.jsonl", ".held-out.jsonl"
JOURNAL = ".journal.jsonl"
"""Where format 1 kept the trials of an unfinished run."""
_KINDS = {False: OUTPUTS, True: HELD_OUT}

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,98}[A-Za-z0-9])?").fullmatch
# The second group names devices on Windows, whatever follows the dot.
_RESERVED = re.compile(r"baselines?|latest|local|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.I).fullmatch


@dataclass(frozen=True)
class Resolved:
    name: str
    why: str = ""
    """What the reference stood for, such as `the baseline of 1.0.0`; empty for a run's own name."""


def require_free(workspace: Workspace, name: str) -> None:
    """Refuse a name that a new run cannot have."""
    if not _NAME(name):
        raise BadInput(f"`{name}` cannot name a run's files", "use letters, digits, dots and dashes")
    if _RESERVED(name) or Version.parse(name):
        raise BadInput(f"`{name}` has another meaning, so it cannot name a run", f"try `run-{name}`")
    # Names that differ only in case are one file on macOS and Windows.
    if name.lower() in map(str.lower, _names(workspace)):
        raise Refused(
            f"the run {name} exists, and a run is never overwritten", Fix("choose another name", "--name")
        )


def is_kept(workspace: Workspace, name: str) -> bool:
    return _file(workspace, name, RECORD, kept=True).exists()


def save(workspace: Workspace, run: Run) -> None:
    """Write a new run, or a later state of a local one. The first save takes the name."""
    if run.grades:  # People may change their minds, and the machine's verdicts would be gone.
        raise BadInput(f"{run.name} was read with people's grades, and is no longer stored", "make a new run")
    with transaction.locked(workspace.repo):
        earlier = _heading(workspace, run.name, kept=False)
        is_later = earlier is not None and earlier.run.created == run.created
        if not is_later:
            require_free(workspace, run.name)
        elif is_kept(workspace, run.name):
            raise Refused(f"{run.name} is kept, and a kept run never changes", "make a new run")
        files = {held_out: _file(workspace, run.name, kind) for held_out, kind in _KINDS.items()}
        old_journal = _file(workspace, run.name, JOURNAL)
        adding = is_later and all(map(outputs.is_current, [*files.values(), old_journal]))
        stored = load(workspace, run.name, with_outputs=True) if adding else None
        # A file that is written anew takes the place of one from which the run's replies may still be read.
        targets = files if adding else {key: Path(f"{f}{transaction.TEMPORARY}") for key, f in files.items()}
        for held_out, target in targets.items():
            if not adding:
                target.unlink(missing_ok=True)
            outputs.write(target, run, held_out, stored)
        for held_out, target in targets.items():
            target.replace(files[held_out]) if target.exists() else files[held_out].unlink(missing_ok=True)
        transaction.replace_file(_file(workspace, run.name, RECORD), run_files.record(run))
        old_journal.unlink(missing_ok=True)


class Journal(ExitStack):
    """A run that is being made. Entering saves it as unfinished, and each trial is saved as it is added."""

    def __init__(self, workspace: Workspace, run: Run) -> None:
        super().__init__()
        self._workspace, self._run = workspace, replace(run, finished=False, stopped="")
        self._writers = {
            key: outputs.Writer(_file(workspace, run.name, kind)) for key, kind in _KINDS.items()
        }
        self._trials: dict[str, list[Trial]] = {}

    def __enter__(self) -> Self:
        from fasteners import InterProcessLock

        workspace, name = self._workspace, self._run.name
        lock = InterProcessLock(workspace.repo.git_dir / "goldengit" / "runs" / workspace.name / name)
        if not lock.acquire(blocking=False):
            raise Refused(f"another command is working on the run {name}", "wait for it to end")
        with ExitStack() as stack:
            stack.callback(lock.release)
            save(workspace, self._run)
            if any(_file(workspace, name, kind).exists() for kind in _KINDS.values()):
                self._run = load(workspace, name, with_outputs=True)  # Its replies may have moved.
            self.push(stack.pop_all())
        for writer in self._writers.values():
            self.callback(writer.close)
        return self

    def add(self, id: str, index: int, trial: Trial) -> None:
        result = self._run.results[id]
        stored = self._writers[result.held_out].add(id, index, trial)
        self._trials.setdefault(id, list(result.trials))[index] = stored

    def finish(self, concluded: Callable[[Run], Run]) -> Run:
        """`concluded` is given the run with its trials, and gives it as it is to be saved."""
        made = {id: replace(self._run.results[id], trials=tuple(each)) for id, each in self._trials.items()}
        run = concluded(replace(self._run, results={**self._run.results, **made}))
        transaction.replace_file(_file(self._workspace, run.name, RECORD), run_files.record(run))
        return run


def load(workspace: Workspace, name: str, with_outputs: bool = False, held_out: bool = False) -> Run:
    """A run by its name. `with_outputs` adds replies and reasons.

    A kept run's held-out results are read only with `held_out`, since few people may fetch them.
    """
    kept, local = (_heading(workspace, name, kept) for kept in (True, False))
    if kept and local and kept.run.created != local.run.created:
        path = _path(workspace, name, RECORD)
        raise BadInput(f"a kept run and a local one are both named {name}", f"delete {path}")
    if kept:
        run = load_kept(workspace, WorkTree(workspace.repo), name, with_outputs, held_out)
        return replace(run, options=local.run.options) if local else run
    if not local:
        hint = did_you_mean(name, _names(workspace), Fix("list them", "goldengit runs"))
        raise BadInput(f"{workspace.name} has no run {name}", hint)
    run = run_files.read_record(_file(workspace, name, RECORD).read_bytes(), _path(workspace, name, RECORD))
    # The verdicts of an unfinished run are in its outputs.
    for kind in (OUTPUTS,) * (with_outputs or not run.finished) + (HELD_OUT, JOURNAL):
        run = outputs.read(run, _file(workspace, name, kind), _path(workspace, name, kind))
    return run


def load_kept(workspace: Workspace, tree: Tree, name: str, with_outputs: bool, held_out: bool) -> Run:
    """A kept run as it stands in the work tree or in a commit."""
    record = _path(workspace, name, RECORD, kept=True)
    files = dict(tree.read([record] if _NAME(name) else [], MAX_RECORD_BYTES))
    if not files:
        raise BadInput(f"{record} is missing", "restore it with git, or make a new baseline")
    run = run_files.read_record(files[record], record)
    for kind in (OUTPUTS,) * with_outputs + (HELD_OUT,) * held_out:
        if file := _fetch(workspace, tree, name, kind):
            run = outputs.read(run, file, _path(workspace, name, kind, kept=True))
    return run


def load_with_reasons(workspace: Workspace, name: str, held_out: bool = False) -> Run:
    """A run with its outputs if they can be had, and without them otherwise: no verdict depends on them."""
    with suppress(BadInput, OSError):
        return load(workspace, name, with_outputs=True, held_out=held_out)
    return load(workspace, name, held_out=held_out)


def listing(workspace: Workspace) -> list[Listed]:
    """Every run, oldest first. No verdict is parsed."""
    found = (
        _heading(workspace, name, True) or _heading(workspace, name, False) for name in _names(workspace)
    )
    return sorted(filter(None, found), key=lambda each: (each.run.created, each.run.name))


def kept_in(workspace: Workspace, tree: Tree) -> list[Run]:
    """The runs that a commit keeps, without their results, oldest first."""
    folder = f"{workspace.folder}/runs"
    paths = (
        path for path in tree.files(folder) if path.endswith(RECORD) and path.rpartition("/")[0] == folder
    )
    found = (run_files.read_heading(source, path)[0] for path, source in tree.read(paths, 1 << 20))
    return sorted(found, key=lambda run: run.created)


def baseline_names(workspace: Workspace) -> list[str]:
    return [each.run for each in baselines.entries(WorkTree(workspace.repo), workspace.folder)]


def resolve(workspace: Workspace, ref: str) -> Resolved:
    """The run that a name, `baseline`, `latest` or a version stands for."""
    if ref == "baseline":
        if not (names := baseline_names(workspace)):
            raise BadInput(f"{workspace.name} has no baseline", Fix("make one", "goldengit run --baseline"))
        return Resolved(names[-1], "the baseline")
    if ref == "latest":
        if not (listed := listing(workspace)):
            raise BadInput(f"{workspace.name} has no run", Fix("make one", "goldengit run"))
        return Resolved(listed[-1].run.name, "the latest run")
    if not (version := Version.parse(ref, workspace.name)):
        return Resolved(ref)
    # A run of edited items knows its last release, but is not a run of that version.
    runs = (each.run for each in listing(workspace))
    names = [run.name for run in runs if run.version == str(version) and run.released and not run.drafts]
    if chosen := [name for name in baseline_names(workspace) if name in names]:
        return Resolved(chosen[-1], f"the baseline of {version}")
    if not names:
        workspace.without_items().release(ref)
        raise BadInput(f"version {version} has no run", Fix("make one", f"goldengit run --at {version}"))
    return Resolved(names[-1], f"the newest run of {version}")


def keep(workspace: Workspace, run: Run, promote: Callable[[Run], Sequence[Baseline]] | None = None) -> None:
    """Stage a run's record for git and put the rest in DVC. Nothing is committed.

    `promote` is given the run as it is stored. It gives the new list of baselines, or refuses.
    """
    with transaction.locked(workspace.repo):
        earlier = _heading(workspace, run.name, kept=True) or _heading(workspace, run.name, kept=False)
        if not (earlier and earlier.run.created == run.created):
            save(workspace, run)
        # The caller's copy may be outdated, or be a listing's, which has no results.
        if not (run := load(workspace, run.name)).finished:
            raise Refused(f"{run.name} is unfinished", Fix("finish it", f"goldengit run --resume {run.name}"))
        writes = {f"{workspace.folder}/{BASELINES}": baselines.file_of(promote(run))} if promote else {}
        writes |= {} if earlier and earlier.kept else _kept_files(workspace, run)
        if writes:
            workspace.write(writes)
            workspace.repo.git("add", "--force", "--", *writes)


def _kept_files(workspace: Workspace, run: Run) -> dict[str, bytes]:
    from goldengit.storage.yaml import writer as yaml_writer

    # The options serve only to call the system again, and may name private addresses.
    writes = {_path(workspace, run.name, RECORD, kept=True): run_files.record(replace(run, options={}))}
    # Most clones may not have held-out results, so DVC's own `push` and `pull` must pass over them.
    options = {OUTPUTS: {}, HELD_OUT: {"cache": False}}
    files = {kind: file for kind in options if (file := _file(workspace, run.name, kind)).exists()}
    for kind, pointer in zip(files, objects.add(workspace.repo, list(files.values())), strict=True):
        path = _path(workspace, run.name, kind, kept=True)
        writes[path + SUFFIX] = yaml_writer.dump(pointer.document(path, **options[kind])).encode()
    return writes


def _fetch(workspace: Workspace, tree: Tree, name: str, kind: str) -> Path | None:
    for path, source in tree.read([_path(workspace, name, kind, kept=True) + SUFFIX], 1 << 16):
        md5, file = read_pointer(source, path).md5, _file(workspace, name, kind)
        if not objects.is_intact(file, md5):
            remote = workspace.without_items().settings.held_out.remote if kind == HELD_OUT else None
            try:
                file = objects.fetch(workspace.repo, {md5: name + kind}, remote)[md5]
            except BadInput as error:
                setting = "`held_out.remote`" if kind == HELD_OUT else "a DVC remote"
                fix = Fix(f"set {setting}, and push from the clone that made the run", "goldengit push")
                raise BadInput(error.message, fix) from None
        return file
    return None


def _heading(workspace: Workspace, name: str, kept: bool) -> Listed | None:
    file = _file(workspace, name, RECORD, kept)
    if not (_NAME(name) and file.is_file()):
        return None
    return Listed(*run_files.read_heading(run_files.top_of(file), _path(workspace, name, RECORD, kept)), kept)


def _names(workspace: Workspace) -> set[str]:
    folders = (workspace.path / "runs", workspace.path / "runs" / "local")
    files = (file for folder in folders if folder.is_dir() for file in os.listdir(folder))
    return {file.removesuffix(RECORD) for file in files if file.endswith(RECORD)}


def _path(workspace: Workspace, name: str, kind: str, kept: bool = False) -> str:
    return f"{workspace.folder}/runs/{'' if kept else 'local/'}{name}{kind}"


def _file(workspace: Workspace, name: str, kind: str, kept: bool = False) -> Path:
    return workspace.repo.root / _path(workspace, name, kind, kept)

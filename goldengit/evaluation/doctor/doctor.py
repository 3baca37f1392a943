"""Every probe in turn. One that fails stops no other."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace

from goldengit.clients.redaction import Secrets
from goldengit.evaluation import targets
from goldengit.evaluation.doctor import remotes
from goldengit.evaluation.doctor.calls import Calls
from goldengit.evaluation.doctor.result import Diagnosis, Probe
from goldengit.evaluation.runs.options import TIMEOUT, RunOptions
from goldengit.evaluation.runs.preflight import NEEDS_OWN_FLAGS, missing_setup
from goldengit.model.errors import BadInput, Fix
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count, shorten
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.loader import load
from goldengit.storage.workspace import Workspace


def doctor(workspace: Workspace, options: RunOptions, notify: Callable[[Probe], object]) -> Diagnosis:
    snapshot, probes = load(WorkTree(workspace.repo), workspace.name), []
    with suppress(BadInput):  # That there is no target is for its probe to say.
        snapshot = replace(snapshot, settings=targets.chosen(options.target, snapshot.settings))
    secrets = Secrets(snapshot.settings.values, workspace.repo.root)
    with ExitStack() as cleanup:
        for probe in _probes(workspace, snapshot, options.timeout or TIMEOUT, cleanup):
            # Masked before it is cut, since half a secret could not be found.
            message = shorten(" ".join(secrets.hide(probe.message).split()), 400)
            fix = Fix(secrets.hide(probe.fix.advice), secrets.hide(probe.fix.command))
            probes.append(replace(probe, message=message, fix=fix))
            notify(probes[-1])
    return Diagnosis(probes)


def _probes(workspace: Workspace, snapshot: Snapshot, seconds: float, cleanup: ExitStack) -> Iterator[Probe]:
    broken = [each for each in snapshot.problems if each.path == snapshot.settings_path]
    for each in broken:
        yield Probe("settings", "failed", f"{each.path}:{each.line}: {each.message}", Fix(each.fix))
    if others := {each.path for each in snapshot.problems} - {snapshot.settings_path}:
        fix = Fix("see why", "goldengit check")
        yield Probe("files", "failed", f"{count(len(others), 'file')} cannot be read", fix)
    if not broken:
        yield from Calls(workspace, snapshot, seconds, cleanup).probes()
        yield from _items(snapshot)
    yield from remotes.probes(workspace.repo, snapshot, seconds, cleanup)


def _items(snapshot: Snapshot) -> Iterator[Probe]:
    missing = missing_setup(snapshot.active, snapshot.settings)
    for each in missing:
        yield Probe("items", "warning" if each.problem == NEEDS_OWN_FLAGS else "failed", str(each))
    if snapshot.active and not missing:
        yield Probe("items", "ok", f"no set-up is missing for {count(len(snapshot.active), 'active item')}")

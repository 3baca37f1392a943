"""Which trials run when: one profile at a time, and items that could affect others one at a time."""

import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from goldengit.clients import env_vars
from goldengit.clients.threads import Threads
from goldengit.evaluation import targets
from goldengit.evaluation.grading import verifiers
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.runs.batch import Batch, Done, Planned
from goldengit.evaluation.runs.preflight import has_side_effects, jobs_for, missing_profile, reads
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.evaluation.runs.trial import System
from goldengit.evaluation.targets.limits import limit_for
from goldengit.evaluation.targets.protocol import Host, Place
from goldengit.model.items.fields import steps
from goldengit.model.items.item import Item
from goldengit.model.settings import Settings
from goldengit.storage.dvc import attachments
from goldengit.storage.workspace import Workspace

GRACE_SECONDS = 2.0
_STILL_RUNNING = "a call that timed out still runs in this process, and could interfere"


class Scheduler(ExitStack):
    """The system stays connected until this is closed, or an item needs another profile."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        jobs: int | None,
        seconds: float,
        place: Place | None = None,
        scorers: Scorers | None = None,
        stopping: Stopping | None = None,
    ) -> None:
        super().__init__()
        self._place = place or Place(workspace.repo.root)
        self._workspace, self._settings, self._jobs, self._seconds = workspace, settings, jobs, seconds
        self._connection = self.enter_context(ExitStack())
        self._connected: tuple[str | None, System, Host] | None = None
        self._profiles: dict[str | None, Mapping[str, str]] = {None: {}}
        self._attachments: dict[str, Path] = {}
        self._reads: set[tuple[str, str]] = set()
        self._resets = self._gave_grace = False
        self.grader, self._stopping = Grader.of(settings, workspace, scorers), stopping or Stopping()
        self.grader.cap(jobs)
        self.excused = 0
        """The trials that erred beside others, and were replaced by a second try alone."""
        if not scorers:
            self.enter_context(self.grader.scorers)

    def prepare(self, items: Sequence[Item]) -> None:
        """Raise `BadInput` now if anything that these items need cannot be had or started."""
        settings, needed = self._settings, (set(self._reads), self._resets)
        self.grader.prepare(items)
        self._attachments |= attachments.sources(self._workspace, items)
        self._resets |= bool(settings.reset) and any(map(has_side_effects, items))
        for item in items:
            found = (each for step in steps(item.fields) for each in reads(item, step))
            self._reads.update((verifier.get("tool", ""), entry["read"]) for verifier, entry in found)
        wanted = dict.fromkeys(item.fields.get("profile") for item in items)
        for name in wanted.keys() & settings.profiles.keys():
            typed = settings.profiles[str(name)].items()
            self._profiles[name] = {
                key: env_vars.expanded(text, f"the profile {name}") for key, text in typed
            }
        if needed != (self._reads, self._resets):
            self._connected = None
        for name in [name for name in wanted if name in self._profiles][:1]:
            self._system(name)

    def run(self, planned: Sequence[Planned], done: Done) -> None:
        """Make the trials. `done` is called on this thread, as each one ends."""
        groups: dict[str | None, list[Planned]] = {}
        for each in planned:
            groups.setdefault(each[0].fields.get("profile"), []).append(each)
        for profile, group in groups.items():
            if profile not in self._profiles:
                self._skip(group, missing_profile(str(profile)), done)
            elif self._connected and self._connected[0] != profile and not self._is_quiet():
                self._skip(group, _STILL_RUNNING, done)
            else:
                self._try(self._system(profile), group, done)

    def _try(self, system: System, group: list[Planned], done: Done) -> None:
        def may_begin(each: Planned) -> bool:
            if is_blocked := "end_state" in each[0].criteria and not self._is_quiet():
                self._skip([each], _STILL_RUNNING, done)
            return not is_blocked

        batch = Batch(system, self._stopping, done, self._jobs)
        shared, others = list[Planned](), list[Planned]()
        for each in group:
            (shared if has_side_effects(each[0], system.isolated) else others).append(each)
        # Those with side effects go first, so that no other item's hung call can affect them.
        batch.one_by_one(shared, may_begin)
        # Isolated calls leave the state as it is, so one reset serves them all.
        acting = [each for each in others if system.isolated and has_side_effects(each[0])]
        if acting and (cause := system.restore(*acting[0])):
            self._skip(acting, cause, done)
            others = [each for each in others if not has_side_effects(each[0])]
        batch.side_by_side(others)
        self.excused += batch.excused

    def _skip(self, planned: list[Planned], reason: str, done: Done) -> None:
        for item, number in planned:
            done(item.id, number, self.grader.grade(item, (), stop=Stop("unverified", reason)))

    def _is_quiet(self) -> bool:
        """Whether every call has ended. A worker is killed, but a callable can only be waited for."""
        threads: Threads | None = getattr(self._connected and self._connected[2].functions, "threads", None)
        deadline = time.monotonic() + (0 if self._gave_grace else GRACE_SECONDS)
        while threads and threads.busy and time.monotonic() < deadline:
            time.sleep(0.02)
        self._gave_grace = bool(threads and threads.busy)
        return not self._gave_grace

    def _system(self, profile: str | None) -> System:
        if not self._connected or self._connected[0] != profile:
            self._connected = None
            self._connection.close()
            host = Host(
                self._place.root,
                self._seconds,
                {**self._place.variables, **self._profiles[profile]},
                bool(self._settings.profiles),
                self._connection,
                self.grader.secrets,
                self._place.import_path,
            )
            with self.grader.secrets.hidden_in_errors():
                self._connected = profile, self._connect(host), host
        return self._connected[1]

    def _connect(self, host: Host) -> System:
        settings = self._settings
        call = targets.connect(settings.values["target"], host)
        reset = targets.connect({"command": settings.reset}, host) if self._resets else None
        queries = {
            (tool, read): verifiers.connect(settings.verifiers[tool][read], host)
            for tool, read in self._reads
            if read in settings.verifiers.get(tool, {})
        }
        limit = limit_for(settings.values["target"], host, jobs_for(settings, self._jobs))
        system = System(call, limit, reset, queries, self._attachments, self.grader, settings.isolated)
        self._connection.callback(system.closed.set)
        return system

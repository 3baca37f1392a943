"""Scoring a system: a new run, the rest of an earlier one, or a second look at some of its items."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from goldengit.evaluate import targets
from goldengit.evaluate.grading import RULES, Grader, places
from goldengit.evaluate.readiness import Gap, gaps_of
from goldengit.evaluate.schedule import Planned, Schedule
from goldengit.evaluate.start import begin
from goldengit.model.errors import BadInput, Refused
from goldengit.model.fingerprint import digest
from goldengit.model.item import Item
from goldengit.model.run import Run, Trial
from goldengit.model.selection import Filters
from goldengit.model.settings import Settings
from goldengit.model.snapshot import DATASETS
from goldengit.model.words import some
from goldengit.store import objects, runs
from goldengit.store.workspace import Workspace

JOBS = 1
"""One call at a time is safe for any function."""
TIMEOUT = 120.0

Progress = Callable[[int, int], None]
"""Told how many trials are done, and of how many."""
Started = Callable[[Run, Sequence[Gap]], None]
"""Told the run once it is stored, and the checks that it will not be able to make."""

_MAY_HOLD_SECRET = re.compile(r"(?i)://\S*[@?]|key|token|secret|passw|auth|bearer").search


@dataclass(frozen=True)
class RunOptions:
    target: targets.Target | None = None
    """Default: the one in dataset.yaml."""
    name: str | None = None
    at: str | None = None
    trials: int = 1
    jobs: int | None = None
    timeout: float | None = None
    """Seconds for one call."""
    release: bool = False
    drafts: bool = False
    pins: Mapping[str, str] = field(default_factory=dict)
    filters: Filters = field(default_factory=dict)
    shard: tuple[int, int] | None = None
    resume: str | None = None
    """A run to go on with, in the way in which it began. Only `jobs` and `timeout` may differ."""
    baseline: bool = False
    """Refuse at once a run that could never be the baseline. Keeping it is up to the caller."""

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= 1024:
            raise BadInput(f"a run has 1 to 1,024 jobs, not {self.jobs}")
        if self.timeout is not None and not 0 < self.timeout <= 86_400:
            raise BadInput(f"a timeout is above 0 seconds and at most a day, not {self.timeout:g}")


@dataclass(frozen=True)
class _Plan:
    run: Run
    items: list[Item]
    settings: Settings
    options: RunOptions

    def schedule(self, workspace: Workspace) -> Schedule:
        jobs, seconds = self.options.jobs or JOBS, self.options.timeout or TIMEOUT
        return Schedule(workspace, self.settings, self.items, jobs, seconds)


def run(
    workspace: Workspace,
    options: RunOptions,
    progress: Progress | None = None,
    started: Started | None = None,
) -> Run:
    """Make a run and save it. Each trial is on disk as soon as it ends."""
    plan = _resumed(workspace, options.resume, options) if options.resume else _new(workspace, options)
    trials = {id: list(result.trials) for id, result in plan.run.results.items()}
    # Errors go last: one that hangs again would hold up the items after it.
    rounds: dict[str, list[Planned]] = {"unverified": [], "error": []}
    for item in plan.items:
        for number, trial in enumerate(trials[item.id]):
            # A second try must not wipe out a failed check, such as a forbidden call before a crash.
            if trial.verdict in rounds and all(check.verdict != "fail" for check in trial.checks):
                rounds[trial.verdict].append((item, number))
    total, ended = sum(map(len, rounds.values())), 0
    with plan.schedule(workspace) as schedule:
        schedule.check()
        with runs.journal(workspace, plan.run) as append:
            if started:
                started(plan.run, gaps_of(plan.items, plan.settings))

            def done(id: str, number: int, trial: Trial) -> None:
                nonlocal ended
                append(id, number, trial)
                trials[id][number], ended = trial, ended + 1
                if progress:
                    progress(ended, total)

            for planned in rounds.values():
                schedule.run(planned, done)
    results = {id: replace(result, trials=tuple(trials[id])) for id, result in plan.run.results.items()}
    finished = replace(plan.run, results=results, finished=True)
    runs.save(workspace, finished)
    return finished


def rerun(
    workspace: Workspace, run: Run, ids: Iterable[str], times: int, options: RunOptions | None = None
) -> dict[str, list[Trial]]:
    """More trials of some of a run's items, on the same system. Nothing is stored.

    `options` gives the target where the run could not remember it.
    """
    trials: dict[str, list[Trial]] = {id: [] for id in ids}
    if trials and times:
        plan = _again(workspace, run, list(trials), options or RunOptions())
        planned = [(item, run.trials + number) for item in plan.items for number in range(times)]
        with plan.schedule(workspace) as schedule:
            schedule.run(planned, lambda id, _, trial: trials[id].append(trial))
    return trials


def _new(workspace: Workspace, options: RunOptions) -> _Plan:
    snapshot = workspace.snapshot(options.at)
    settings = workspace.outline().settings if options.at else snapshot.settings
    if not (given := options.target or settings["target"]):
        fix = f"give `--target`, or set `target` in {snapshot.settings_path}"
        raise BadInput("there is no system to run", fix)
    target, usual = targets.spelled_out(given), targets.spelled_out(settings["target"] or {})
    # The usual target's headers go to no other URL.
    if "url" in target and target["url"] == usual.get("url"):
        target = usual
    settings = Settings({**settings.values, "target": target})
    grader = Grader.of(settings, ())
    pins = {key: pin for key, pin in _pins(workspace, settings).items() if key not in settings["pins"]}
    run, items = begin(
        workspace,
        snapshot,
        name=options.name,
        pins={**pins, **options.pins, "grader": grader.pin},
        trials=options.trials,
        release=options.release,
        drafts=options.drafts,
        filters=options.filters,
        shard=options.shard,
        options=_remembered(options, target, grader),
        baseline=options.baseline,
    )
    results = dict(run.results)
    for item in items:
        if judge := grader.judge_of(item):
            results[item.id] = replace(results[item.id], judge=judge)
        if not any(places(item)):
            results[item.id] = replace(results[item.id], trials=(grader.grade(item, ()),) * run.trials)
    return _Plan(replace(run, results=results), items, settings, options)


def _pins(workspace: Workspace, settings: Settings) -> dict[str, str]:
    """What the settings themselves say about the system."""
    target, pins = settings["target"], {}
    if "model" in target:
        pins["model"] = target["model"]
    if "parameters" in target:
        pins["parameters"] = digest(target["parameters"], 12)
    if "system_prompt" in target and (file := workspace.repo.root / target["system_prompt"]).is_file():
        pins["prompt"] = objects.pointer_to(file).md5[:12]
    if profiles := settings["profiles"]:
        pins["profile"] = f"{','.join(sorted(profiles))}@{digest(profiles, 8)}"
    return pins


def _remembered(options: RunOptions, target: Mapping[str, Any], grader: Grader) -> dict[str, Any]:
    """What it takes to go on in the same way. A target that may hold a secret has to be given again."""
    given = options.target
    safe = isinstance(given, str) and ("function" in target or not _MAY_HOLD_SECRET(given))
    if callable(function := target.get("function")):
        target = {"function": getattr(function, "__qualname__", type(function).__qualname__)}
    return {
        "target": grader.secrets.hide(given) if safe else None,
        "system": digest(grader.secrets.hide(dict(target)), 8),
        "at": options.at,
        "pins": dict(options.pins),
        "jobs": options.jobs,
        "timeout": options.timeout,
    }


def _resumed(workspace: Workspace, ref: str, options: RunOptions) -> _Plan:
    run = runs.load(workspace, runs.resolve(workspace, ref).name, outputs=True, held_out=True)
    if (
        options.name
        or options.shard
        or any(options.filters.values())
        or options.trials not in (1, run.trials)
    ):
        fix = "leave out `--name`, `--trials`, `--shard` and the filters"
        raise BadInput("a resumed run goes on as it began", fix)
    plan = _again(workspace, run, list(run.results), options)
    results = {id: replace(old, judge=plan.run.results[id].judge) for id, old in run.results.items()}
    resumed = replace(run, results=results, pins=plan.run.pins, dirty=run.dirty or plan.run.dirty)
    return replace(plan, run=resumed)


def _again(workspace: Workspace, run: Run, ids: list[str], given: RunOptions) -> _Plan:
    """A plan for some of a run's items, if they and the system are still what they were."""
    if "system" not in (stored := run.options):
        cause = f"{run.name} was kept, recorded or regraded, so its system cannot be called again"
        raise Refused(cause, "make a new run with `goldengit run`")
    options = RunOptions(
        target=given.target or stored["target"],
        at=given.at or stored["at"],
        jobs=given.jobs or stored["jobs"],
        timeout=given.timeout or stored["timeout"],
        release=run.release,
        drafts=run.drafts,
        pins={**stored["pins"], **given.pins},
        filters={"id": ids},
    )
    plan = _new(workspace, options)
    if plan.run.options["system"] != stored["system"]:
        raise Refused(f"{run.name} scored another target", "give the same `--target`, or make a new run")
    if changed := _changes(workspace, run, plan.run):
        raise Refused(f"{some(changed)} changed since {run.name} began", "make a new run")
    return plan


def _changes(workspace: Workspace, then: Run, now: Run) -> list[str]:
    # A judge that was set up since then grades only what was left unverified.
    pins = {**then.pins, "grader": now.pins["grader"]} if then.pins["grader"] == RULES else then.pins
    changed = [f"the pin `{key}`" for key in {**pins, **now.pins} if pins.get(key) != now.pins.get(key)]
    redefined = (each for id, each in now.results.items() if each.fingerprint != then.results[id].fingerprint)
    changed += dict.fromkeys("a held-out item" if each.held_out else each.id for each in redefined)
    if then.commit and now.commit and then.commit != now.commit and not then.dirty:
        paths = workspace.repo.records("diff", "--name-only", "-z", then.commit, now.commit)
        changed += [path for path in paths if not path.startswith(f"{DATASETS}/")]
    return changed

"""Scoring a system: a new run, or the rest of an earlier one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

from goldengit.evaluation import targets
from goldengit.evaluation.grading.grader import Grader, was_spared
from goldengit.evaluation.runs import provenance
from goldengit.evaluation.runs.batch import Planned, has_failed_check
from goldengit.evaluation.runs.code import Code
from goldengit.evaluation.runs.create import UNTRIED, begin, finished
from goldengit.evaluation.runs.options import TIMEOUT, Progress, RunOptions
from goldengit.evaluation.runs.overrides import overridden, pins_for
from goldengit.evaluation.runs.preflight import MissingSetup, missing_setup, one_at_a_time
from goldengit.evaluation.runs.scheduler import Scheduler
from goldengit.evaluation.runs.stopping import Stopping, Watch
from goldengit.model.errors import BadInput, Fix, NothingFailed, Refused
from goldengit.model.grades import Grades
from goldengit.model.held_out import name_of, visible
from goldengit.model.items.item import Item
from goldengit.model.items.selection import select
from goldengit.model.run import Result, Run, Trial
from goldengit.model.settings import Settings
from goldengit.model.words import some
from goldengit.scorers.people import overruled
from goldengit.storage import grades as stored_grades
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

Started = Callable[[Run, Sequence[MissingSetup]], None]
"""Told the run once it is stored, and the checks that it will not be able to make."""

_NEW_RUN = "make a new run"


@dataclass(frozen=True)
class _Plan:
    run: Run
    items: list[Item]
    settings: Settings
    options: RunOptions

    def grades(self, workspace: Workspace) -> Grades:
        given = self.options.grades
        return stored_grades.at_hand(workspace, self.run.release) if given is None else given

    def scheduler(self, workspace: Workspace, stopping: Stopping) -> Scheduler:
        jobs, seconds = self.options.jobs, self.options.timeout or TIMEOUT
        scheduler = Scheduler(workspace, self.settings, jobs, seconds, stopping=stopping)
        scheduler.grader = scheduler.grader.with_grades(self.grades(workspace))
        return scheduler


def run(
    workspace: Workspace,
    options: RunOptions,
    progress: Progress | None = None,
    started: Started | None = None,
    code: Code | None = None,
    stopping: Stopping | None = None,
    watch: Watch | None = None,
) -> Run:
    """Make a run and save it. Each trial is on disk as soon as it ends."""
    code, stopping = code or Code(workspace.repo), stopping or Stopping(options.max_cost)
    plan = (
        _resumed(workspace, options.resume, options, code)
        if options.resume
        else _retried(workspace, options.failed, options, code)
        if options.failed
        else _new(workspace, options, code)
    )
    # Errors go last: one that hangs again would hold up the items after it.
    rounds: dict[str, list[Planned]] = {"unverified": [], "error": []}
    graded = overruled(plan.run, plan.grades(workspace)) if options.resume else plan.run
    for item in plan.items:
        for number, trial in enumerate(plan.run.results[item.id].trials):
            is_spared = was_spared(trial) and graded.results[item.id].trials[number].people
            if trial.verdict in rounds and not is_spared and not has_failed_check(trial):
                rounds[trial.verdict].append((item, number))
    if watch:
        places = {id: place for place, id in enumerate(watch.order(plan.run))}
        if watch.has_paused:  # A pause must not give any trial a second chance.
            untried = (
                each
                for each in rounds["unverified"]
                if plan.run.results[each[0].id].trials[each[1]] == UNTRIED
            )
            rounds = {"unverified": list(untried), "error": []}
        rounds["unverified"].sort(key=lambda each: places[each[0].id])
    retried = plan.run.crashes_retried + len(rounds["error"])
    plan = replace(plan, run=replace(plan.run, crashes_retried=retried))
    models = set(filter(None, plan.run.pins.get(provenance.ANSWERED_BY, "").split(", ")))
    total, ended = sum(map(len, rounds.values())), 0
    erred = _known_to_err(workspace, plan.run)
    stopping.known_to_err = lambda id: erred(id) or bool(watch and watch.failed_before(id))

    def done(id: str, number: int, trial: Trial) -> None:
        nonlocal ended
        ended += 1
        journal.add(id, number, trial)
        if watch:
            stopping.pause = watch.add(id, number, trial) or stopping.pause
        models.update(filter(None, (reply.get("model") for reply in trial.replies)))
        if progress:
            progress(ended, total)

    def concluded(run: Run) -> Run:
        run = replace(run, retried_alone=run.retried_alone + scheduler.excused)
        edited = {"edited": change} if (change := code.change()) else {}
        run = finished(
            replace(run, pins={**run.pins, **provenance.answered_by(models), **edited}), plan.items
        )
        return (
            replace(run, finished=False, stopped=stopping.reason or stopping.pause) if ended < total else run
        )

    with plan.scheduler(workspace, stopping) as scheduler:
        scheduler.prepare(plan.items)
        with runs.Journal(workspace, plan.run) as journal, scheduler:
            if started:
                slow = one_at_a_time(plan.items, plan.settings, plan.options.jobs)
                started(plan.run, [*missing_setup(plan.items, plan.settings), *slow])
            for planned in rounds.values():
                scheduler.run(planned, done)
            stopping.known_to_err = None
            return journal.finish(concluded)


def settings_for(
    workspace: Workspace, run: Run, options: RunOptions, code: Code
) -> tuple[Settings, RunOptions]:
    """What it takes to call a run's system again. `options` gives a target that it could not remember."""
    plan = _again(workspace, run, (), replace(options, name=None), code)
    return plan.settings, plan.options


def _new(workspace: Workspace, options: RunOptions, code: Code) -> _Plan:
    snapshot = workspace.snapshot(options.at)
    settings = workspace.without_items().settings if options.at else snapshot.settings
    settings = overridden(
        targets.chosen(options.target, settings) if options.target else settings, options.overrides
    )
    settings = targets.chosen(None, settings)
    grader = Grader.of(settings, workspace)
    pins = provenance.pins(workspace.repo, settings, grader.secrets)
    if options.pins.get("model", pins.get("model")) != pins.get("model", options.pins.get("model")):
        cause = (
            f"the target calls the model {pins['model']}, so it cannot be pinned as {options.pins['model']}"
        )
        raise BadInput(cause, "change `target.model` in dataset.yaml, or leave the pin out")
    pins = {**pins, **options.pins, **pins_for(options.overrides, grader.secrets), "grader": grader.pin}
    trials = settings.trials if options.trials is None else options.trials
    run, items = begin(workspace, snapshot, replace(options, pins=pins, trials=trials), code)
    results = dict(run.results)
    for item in items:
        results[item.id] = grader.signed(results[item.id], item)
        if not grader.scores(item):
            results[item.id] = replace(results[item.id], trials=(grader.grade(item, ()),) * run.trials)
    remembered = {**run.options, **provenance.remembered(options, grader.secrets)}
    return _Plan(replace(run, results=results, options=remembered), items, settings.with_pins(pins), options)


def _known_to_err(workspace: Workspace, run: Run) -> Callable[[str], bool]:
    """What crashed in this run so far, or in the baseline. That is read only once something crashes."""

    @cache
    def ids() -> set[str]:
        results = list(run.results.values())
        with suppress(BadInput):
            results += runs.load(workspace, runs.resolve(workspace, "baseline").name).results.values()
        return {each.id for each in results if any(trial.verdict == "error" for trial in each.trials)}

    return lambda id: id in ids()


def _retried(workspace: Workspace, ref: str, given: RunOptions, code: Code) -> _Plan:
    """The open items that a run did not pass, for its target as the code now is."""
    old = overruled(runs.load(workspace, runs.resolve(workspace, ref).name), stored_grades.load(workspace))
    stored, at = old.options, given.at or old.options.get("at")
    failed = {each.id: each for each in old.split(held_out=False) if not each.is_sound}
    statuses = ("active", "draft") if old.drafts or given.drafts else ("active",)
    items = visible(workspace.snapshot(at).items.values())
    asked = {item.id for item in select(items, given.filters) if item.status in statuses}
    if not (ids := sorted(failed.keys() & asked)):
        if not failed and old.held_out_tally.passed < old.held_out_tally.scored:
            raise NothingFailed(f"{old.name} has no open item to try again: only held-out items failed")
        raise NothingFailed(f"{old.name} has no failed item to try again")
    options = replace(
        given,
        target=given.target or stored.get("target"),
        at=at,
        trials=given.trials or old.trials,
        drafts=len(statuses) > 1,
        pins={**stored.get("pins", {}), **given.pins},
        overrides={**stored.get("overrides", {}), **given.overrides},
        filters={"id": ids},
    )
    if not given.target:
        _require_overrides(old, options)
    plan = _new(workspace, options, code)
    was_given = stored.get("overridden") or (old.has_code_of(plan.run) and "target" in old.pins)
    if was_given and not (given.target or given.overrides) and plan.run.pins["target"] != old.pins["target"]:
        raise Refused(f"{old.name} scored another target", Fix("name the target", "--target"))
    results = plan.run.results.values()
    changed = [
        each.id
        for each in results
        if (each.fingerprint, each.grading) != (failed[each.id].fingerprint, failed[each.id].grading)
    ]
    about = {"failed": {"run": old.name, "redefined": changed}}
    return replace(plan, run=replace(plan.run, options={**plan.run.options, **about}))


def _require_overrides(run: Run, options: RunOptions) -> None:
    """Those that may be private were not stored."""
    if lacking := [name for name in run.options.get("overridden", ()) if name not in options.overrides]:
        raise Refused(
            f"{run.name} was made with {some(lacking)} set", Fix("set it again", f"--set {lacking[0]}=...")
        )


def _resumed(workspace: Workspace, ref: str, options: RunOptions, code: Code) -> _Plan:
    """A kept run never changes, so it goes on as a new run."""
    old = runs.load(workspace, runs.resolve(workspace, ref).name, with_outputs=True, held_out=True)
    kept = runs.is_kept(workspace, old.name)
    if options.shard or any(options.filters.values()) or options.trials not in (None, old.trials):
        raise BadInput("a resumed run goes on as it began", "leave out the trials, the shard and the filters")
    if options.name and not kept:
        raise BadInput(f"{old.name} goes on under its own name", "leave out the name")
    plan = _again(workspace, old, list(old.results), options, code)
    if old.commit and not workspace.repo.commit(old.commit):
        cause = f"this clone lacks {old.commit[:7]}, at which {old.name} was made"
        raise Refused(cause, Fix("fetch it", "git fetch"))
    edited = [] if old.has_code_of(plan.run) else provenance.edited_since(workspace.repo, code, old)
    if changed := provenance.committed_since(workspace.repo, old, edited):
        raise Refused(f"{some(changed)} changed since {old.name} began", _NEW_RUN)
    new, pins = plan.run, {**old.pins, **plan.run.pins}
    if edited:
        pins["resumed"] = f"after edits to {some(edited, 3)}"
    is_replaced = kept and runs.baseline_names(workspace)[-1:] != [old.name]
    promotion = {"baseline": None} if is_replaced else {}
    run = replace(
        old,
        name=new.name if kept else old.name,
        created=new.created if kept else old.created,
        results={id: _carried(result, new.results[id]) for id, result in old.results.items()},
        pins=pins,
        dirty=old.dirty or new.dirty,
        code=new.code,
        options={**old.options, **promotion},
    )
    return replace(plan, run=run)


def _carried(old: Result, new: Result) -> Result:
    """An item's results so far, under today's grading. What was passed in another way is tried again."""
    if old.judge in ("", new.judge) and old.scorers == new.scorers:
        return replace(old, judge=new.judge)
    return (
        old if any(map(has_failed_check, old.trials)) else replace(new, trials=(UNTRIED,) * len(old.trials))
    )


def _again(workspace: Workspace, run: Run, ids: Sequence[str], given: RunOptions, code: Code) -> _Plan:
    """A plan for some of a run's items, if they, the target and the pins are still what they were."""
    if "target" not in run.pins:
        raise Refused(
            f"{run.name} was recorded, so its system cannot be called again", "record it again in full"
        )
    stored = run.options
    options = RunOptions(
        target=given.target or stored.get("target"),
        name=given.name,
        at=given.at or stored.get("at"),
        jobs=given.jobs or stored.get("jobs"),
        timeout=given.timeout or stored.get("timeout"),
        release=run.release,
        drafts=run.drafts,
        pins={**stored.get("pins", {}), **given.pins},
        overrides={**stored.get("overrides", {}), **given.overrides},
        grades=given.grades,
    )
    plan = _new(workspace, options, code)
    _require_overrides(run, options)
    pins = [key for key in provenance.changed_pins(run, plan.run, plan.settings) if key != "grader"]
    if "target" in pins:
        cause = f"{run.name} scored another target, {run.pins['target']}"
        raise Refused(cause, Fix(f"{_NEW_RUN}, or name the same target", "--target"))
    now = {id: plan.run.results[id] for id in ids if id in plan.run.results}
    edited = (
        run.results[id] for id in ids if id not in now or now[id].fingerprint != run.results[id].fingerprint
    )
    changed = [f"the pin `{key}`" for key in pins]
    changed += dict.fromkeys(map(name_of, edited))
    if changed:
        raise Refused(f"{some(changed)} changed since {run.name} began", _NEW_RUN)
    return replace(
        plan, run=replace(plan.run, results=now), items=[item for item in plan.items if item.id in now]
    )

"""Scoring a run's stored outputs under other criteria, without calling the system."""

from collections.abc import Callable, Mapping, Set
from contextlib import nullcontext, suppress
from dataclasses import replace

from goldengit.clients.redaction import HIDDEN
from goldengit.clients.threads import together
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.grading.parse_reply import read_again
from goldengit.evaluation.grading.rescore import rescored, with_scorers
from goldengit.evaluation.runs.create import begin, finished
from goldengit.evaluation.runs.options import Progress, RunOptions
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.items.fingerprint import canonical, input_hash
from goldengit.model.items.item import Item
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import ANSWERED, DECLARED, GRADED, REPLY, scorer_of, unverified
from goldengit.model.spending import NOTHING
from goldengit.scorers.registry import SCORERS, Check, checks_of
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace


def regrade(workspace: Workspace, ref: str, options: RunOptions, progress: Progress | None = None) -> Run:
    """Save a new run with the old one's system and outputs. An item that it never answered is unverified."""
    old = runs.load(workspace, runs.resolve(workspace, ref).name, with_outputs=True, held_out=options.release)
    if not old.finished:
        raise Refused(f"{old.name} is unfinished", Fix("finish it", f"goldengit run --resume {old.name}"))
    options = replace(options, pins=old.pins, trials=old.trials, drafts=old.drafts)
    run, items = begin(workspace, workspace.snapshot(options.at), options)
    grader = Grader.of(workspace.without_items().settings.with_pins(old.pins), workspace)
    earlier, judges = items_of(workspace, old), _judges(*old.results.values())
    # The name may stand for another model by now. Only an endpoint that names its model can show that.
    is_named = grader.judge and judges - {f"judge:{grader.judge.identity}"}
    stale = judges - {grader.judge.signature()} if grader.judge and is_named else set()

    def again(item: Item) -> Result:
        new, before = grader.signed(run.results[item.id], item), old.results.get(item.id)
        return _regraded(new, before, item, earlier.get(item.id), grader, stale)

    with grader.scorers:
        grader.prepare(items)
        results = {each.id: each for each in together(again, items, grader.width, progress)}
    pins = {**old.pins, "grader": grader.pin}
    run = finished(replace(run, results=results, pins=pins, commit=old.commit, dirty=old.dirty), items)
    edits = {key: value for key, value in old.options.items() if key == "edits"}
    run = replace(
        run,
        code=old.code,
        options=edits,
        crashes_retried=old.crashes_retried,
        retried_alone=old.retried_alone,
    )
    runs.save(workspace, run)
    return run


def graded_alike(
    workspace: Workspace,
    one: Run,
    other: Run,
    with_outputs: Callable[[Run], Run],
    scorers: Scorers | None = None,
) -> tuple[Run, Run, list[str]]:
    """The runs, with what earlier scorers or another model graded graded again where that can be done.

    Nothing is saved. The third part has a notice for each run that changed. `scorers` stand in for today's.
    """
    grader = Grader.of(workspace.without_items().settings, workspace, scorers)
    with nullcontext() if scorers else grader.scorers:
        both = [with_declared(workspace, run, grader, with_outputs) for run in (one, other)]
        both = _with_built_in(workspace, both[0], both[1], grader, with_outputs)
    again = "The outputs of {} were graded again, by today's scorers and judge. To save that"
    changed = (old.name for old, new in zip((one, other), both, strict=True) if _has_new_scores(old, new))
    return both[0], both[1], [Fix(again.format(name), f"goldengit regrade {name}") for name in changed]


def with_declared(workspace: Workspace, run: Run, grader: Grader, with_outputs: Callable[[Run], Run]) -> Run:
    """The run under the grader's scorers of dataset.yaml."""
    if not (grader.scorers.settings or any(DECLARED in each.scorers for each in run.results.values())):
        return run
    return rescored(run, items_of(workspace, run), grader, with_outputs)


def _has_new_scores(old: Run, new: Run) -> bool:
    changed = ((old.results[id], each) for id, each in new.results.items() if each is not old.results[id])
    return any(
        (was.declared == now.declared and was != now)
        or any(pin and pin != was.declared.get(name) for name, pin in now.declared.items())
        for was, now in changed
    )


def _with_built_in(
    workspace: Workspace, one: Run, other: Run, grader: Grader, with_outputs: Callable[[Run], Run]
) -> list[Run]:
    differing = [
        (before, after)
        for id, before in one.results.items()
        if (after := other.results.get(id))
        and (before.fingerprint, before.judge) == (after.fingerprint, after.judge)
        and before.graded_otherwise(after)
    ]
    if not differing:
        return [one, other]
    both = [one, other]
    items = items_of(workspace, other) | items_of(workspace, one)
    for side, run in enumerate((one, other)):
        is_older, due = run.created <= both[1 - side].created, {}
        for pair in differing:
            own, theirs = pair[side], pair[1 - side]
            now = grader.signed(own, items[own.id]) if own.id in items else None
            if (
                now
                and now.judge == own.judge
                and (now.built_in != own.built_in or (is_older and own.scorers == theirs.scorers))
            ):
                due[own.id] = now, theirs
        if due and (results := _caught_up(with_outputs(run), due, items, grader)):
            both[side] = replace(
                run, results={**run.results, **results}, pins={**run.pins, "grader": grader.pin}
            )
    return both


def _caught_up(
    run: Run, due: Mapping[str, tuple[Result, Result]], items: Mapping[str, Item], grader: Grader
) -> dict[str, Result]:
    """`due` has each result as today's grader signs it, and the other run's."""

    def again(id: str) -> Result | None:
        (now, theirs), old = due[id], run.results[id]
        outputs = [canonical(trial.replies) for trial in old.trials if trial.verdict in ANSWERED]
        if any(output == "[]" or HIDDEN in output for output in outputs):
            return None
        # Format 1 has no reply's `error` or ending, so the same answer may have had them then too.
        others = [reply for trial in theirs.trials if trial.verdict != "pass" for reply in trial.replies]
        marked = [canonical(each["output"]) for each in others if "error" in each or "finish_reason" in each]
        if old.built_in != theirs.built_in and any(each in output for each in marked for output in outputs):
            return None
        if not grader.scorers.budget.allows_call():
            return None
        made = _regraded(now, old, items[id], items[id], grader, _judges(old))
        for trial in made.trials:
            paid = NOTHING._replace(judge_tokens=trial.spent.judge_tokens, judge_cost=trial.spent.judge_cost)
            grader.scorers.budget.spend(Trial("unverified", spent=paid))
        return made

    results = together(again, list(due), grader.width)
    return {result.id: result for result in results if result}


def _judges(*results: Result) -> set[str]:
    scores = (score for result in results for trial in result.trials for score in trial.checks)
    return {score.by for score in scores if score.by.startswith("judge:")}


def items_of(workspace: Workspace, run: Run) -> dict[str, Item]:
    """The items as the run saw them, where the work tree or its release still shows that."""
    found: dict[str, Item] = {}
    for version in dict.fromkeys((None, run.version)):
        with suppress(BadInput):
            items = workspace.snapshot(version).items if len(found) < len(run.results) else {}
            scored = ((id, each.fingerprint) for id, each in run.results.items() if id in items)
            found |= {id: items[id] for id, fingerprint in scored if items[id].fingerprint == fingerprint}
    return found


def _regraded(
    new: Result, old: Result | None, item: Item, was: Item | None, grader: Grader, stale: Set[str]
) -> Result:
    """`stale` are the judges whose scores no longer count."""
    if old is None or input_hash(old.fingerprint) != input_hash(item.fingerprint):
        cause = "its input changed since the run" if old else "the run did not have this item"
        trial = grader.grade(item, (), stop=Stop("unverified", cause))
        return replace(new, trials=(trial,) * len(new.trials))
    unchanged = old.fingerprint == item.fingerprint
    if unchanged and not any(trial.replies for trial in old.trials):
        return with_scorers(_as_it_was(new, old), item, grader)
    same = _same_checks(item, item if unchanged else was)
    if (new.judge, new.built_in) != (old.judge, old.built_in) or stale & _judges(old):
        same = {key for key in same if SCORERS[key[0]].live}
    # A scorer of dataset.yaml may read any field of the item.
    pinned = {name for name, _ in new.declared.items() & old.declared.items()} if unchanged else set()
    scores = [score for trial in old.trials for score in trial.checks if score.criterion.startswith(DECLARED)]
    pinned -= {
        scorer_of(s.criterion)
        for s in scores
        if s.by in stale or s.value is None or s.verdict == "unverified"
    }
    same |= {(score.criterion, None) for score in scores if scorer_of(score.criterion) in pinned}
    # Another tool's verdict, or a test's own assertion, has no checks that could be made again.
    is_foreign = any(
        trial.verdict in GRADED and not any(s.verdict for s in trial.checks) for trial in old.trials
    )
    if is_foreign and unchanged and new.judge == old.judge:
        return with_scorers(_as_it_was(new, old), item, grader)
    return replace(new, trials=tuple(_trial(item, each, same, grader) for each in old.trials))


def _as_it_was(new: Result, old: Result) -> Result:
    return replace(new, trials=old.trials, judge=old.judge, scorers=old.scorers, scores_only=old.scores_only)


def _same_checks(item: Item, was: Item | None) -> set[tuple[str, int | None]]:
    def meanings(item: Item) -> dict[tuple[str, int | None], str]:
        return {check.key: _meaning(check) for check in checks_of(item)}

    before = meanings(was) if was else {}
    return {key for key, meaning in meanings(item).items() if before.get(key) == meaning}


def _meaning(check: Check) -> str:
    """Everything in the item on which one check depends."""
    fields = (check.scorer.field, *check.scorer.uses)
    return canonical([check.step.get(name) for name in fields])


def _trial(item: Item, old: Trial, same: set[tuple[str, int | None]], grader: Grader) -> Trial:
    scores = {(score.criterion, score.turn): score for score in old.checks if score.verdict != "unverified"}
    replies = [read_again(reply, grader.field) for reply in old.replies]
    reads_alike = replies == list(old.replies)
    known = {
        key: scores[key]
        for key in same & scores.keys()
        if reads_alike or (key[0] in SCORERS and SCORERS[key[0]].live)
    }
    if HIDDEN in canonical(list(replies)):
        lost = unverified("a secret was removed from the stored output, so it cannot be checked again")
        had = {scorer_of(key) for key, _ in known if key.startswith(DECLARED)}
        unscored = (DECLARED + name for name in grader.scorers.of(item) if name not in had)
        known = {check.key: lost for check in grader.checks(item)} | known
        known |= {(name, None): replace(lost, criterion=name) for name in unscored}
    stop = None
    if old.verdict == "error" and not any(score.criterion == REPLY for score in old.checks):
        stop = Stop("error", old.reason)
    elif not replies:
        stop = Stop("unverified", "the run stored no output for it")
    trial = grader.grade(item, replies, known, stop, old.seconds)
    # The outputs stay on disk until they are saved, however many there are.
    return replace(
        trial,
        replies=lambda: tuple(
            grader.secrets.hide_values(read_again(each, grader.field)) for each in old.replies
        ),
    )

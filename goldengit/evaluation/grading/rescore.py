"""Bringing a stored run up to other scorers of dataset.yaml, in memory. The items' own checks stay."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace

from goldengit.clients.redaction import HIDDEN
from goldengit.clients.threads import together
from goldengit.evaluation.grading.grader import Grader, overall
from goldengit.evaluation.grading.numbers import with_judge
from goldengit.model.items.fingerprint import canonical
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import ANSWERED, DECLARED, Score, scorer_of, unverified
from goldengit.model.spending import NOTHING
from goldengit.scorers.registry import checks_of


def rescored(run: Run, items: Mapping[str, Item], grader: Grader, with_outputs: Callable[[Run], Run]) -> Run:
    """The run itself if it has the grader's scorers. `items` are as it scored them."""
    wanted = {id: grader.scorers.pins_of(items[id]) for id in run.results if id in items}
    if not (due := [id for id, pins in wanted.items() if pins != run.results[id].declared]):
        return run
    needs_outputs = any(wanted[id].items() - run.results[id].declared.items() for id in due)
    stored = with_outputs(run) if needs_outputs and not run.has_outputs else run
    grader.scorers.prepare(items[id] for id in due if needs_outputs and stored.has_outputs)
    results = together(
        lambda id: with_scorers(stored.results.get(id, run.results[id]), items[id], grader),
        due,
        grader.width,
    )
    return replace(run, results={**run.results, **{result.id: result for result in results}})


def with_scorers(result: Result, item: Item, grader: Grader) -> Result:
    """Where an output is not to be had, a scorer's earlier version stands, or else an empty pin."""
    has, wanted = result.declared, grader.scorers.pins_of(item)
    new = [name for name, pin in wanted.items() if has.get(name) != pin]
    if new and not all(trial.replies for trial in result.trials if trial.verdict in ANSWERED):
        wanted, new = wanted | {name: has.get(name, "") for name in new}, []
    trials = tuple(_trial(trial, item, grader, wanted.keys() - set(new), new) for trial in result.trials)
    is_checked = checks_of(item) or any(grader.scorers.settings[name].is_check for name in wanted)
    scores_only = not is_checked or all(trial.verdict == "measured" for trial in trials)
    return replace(result.with_declared(wanted), trials=trials, scores_only=scores_only)


def _trial(old: Trial, item: Item, grader: Grader, kept: Set[str], new: Sequence[str]) -> Trial:
    checks = [s for s in old.checks if not s.criterion.startswith(DECLARED) or scorer_of(s.criterion) in kept]
    budget = grader.scorers.budget
    replies = old.replies if new and old.verdict != "error" and budget.allows_call() else ()
    added, judged = list[Score](), list[Reply]()
    for name in new if len(replies) == len(item.inputs) else ():
        if HIDDEN in canonical(list(replies)):
            lost = unverified(f"{name}: a secret was removed from the stored output")
            added.append(replace(lost, criterion=DECLARED + name))
        else:
            added += grader.declared(name, item, replies, judged)
    if judged:
        budget.spend(Trial("unverified", spent=with_judge(NOTHING, judged, grader.settings)))
    if not added and len(checks) == len(old.checks):
        return old
    verdict, reason = old.verdict, old.reason
    # Another tool's verdict stands, and so does a test's own assertion. Such a trial gains only numbers.
    is_ours = any(each.verdict for each in old.checks) or not checks_of(item)
    if is_ours and (old.verdict == overall(old.checks)[0] or (old.verdict == "invalid" and added)):
        verdict, reason = overall([*checks, *added])
    else:
        added = [replace(score, verdict=None) for score in added]
    values = {name: value for name, value in old.values.items() if scorer_of(name) not in new}
    spent = with_judge(old.spent, judged, grader.settings)
    return old.but(verdict=verdict, reason=reason, checks=(*checks, *added), values=values, spent=spent)

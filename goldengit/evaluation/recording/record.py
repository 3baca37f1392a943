"""A run from saved verdicts or outputs. It never trusts them to be complete."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, cast

from goldengit.clients.threads import together
from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.grading.numbers import spent_by, values_of
from goldengit.evaluation.grading.parse_reply import MEASURES, as_reply, measures
from goldengit.evaluation.grading.rescore import with_scorers
from goldengit.evaluation.recording import match_results, same_question
from goldengit.evaluation.runs.create import begin, finished
from goldengit.evaluation.runs.options import RunOptions
from goldengit.formats.dotted import along
from goldengit.formats.results import Results
from goldengit.formats.results.saved import Saved
from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED
from goldengit.scorers.registry import forbidden_calls
from goldengit.storage.runs import store as runs
from goldengit.storage.workspace import Workspace

MISSING = Trial("unverified", reason="the recorded results have no row for it")


class _Row(NamedTuple):
    item: Item
    trial: int
    saved: Saved
    replies: Sequence[Reply]

    @property
    def has_output(self) -> bool:
        return self.saved.reply.get("output") is not None

    @property
    def is_graded_here(self) -> bool:
        return self.saved.verdict is None and self.has_answer

    @property
    def has_answer(self) -> bool:
        """A model that only calls a tool has answered all the same, and so has a retriever."""
        reply = self.saved.reply
        return self.has_output or bool(reply.get("tool_calls")) or reply.get("sources") is not None

    @property
    def has_only_scores(self) -> bool:
        return self.saved.verdict is None and not self.has_answer and any("scores" in r for r in self.replies)


def record(
    workspace: Workspace,
    files: Sequence[Results],
    options: RunOptions,
    system: str | None = None,
    notify: Callable[[str], object] | None = None,
) -> Run:
    """Save the results as a run. If any of them cannot be used, nothing is stored."""
    if empty := [file.name for file in files if not file.saved]:
        raise BadInput(f"there are no results in {empty[0]}", "a result is a row like {id, verdict}")
    snapshot, release = workspace.snapshot(options.at), options.release
    run, items = begin(workspace, snapshot, options)
    today = workspace.without_items()
    saved = match_results.of_system([each for file in files for each in file.saved], system)
    everything = match_results.match(saved, snapshot, run.results.keys())
    matches = [(item, each) for item, each in everything if item.id in run.results]
    stale = [item for item, each in matches if not same_question.is_asked(item, each)]
    if stale:
        matches = [(item, same_question.checked(item, each)) for item, each in matches]
    match_results.require_same_items(matches, today.releases)
    grader = Grader.of(today.settings.with_pins(run.pins), workspace)
    rows = match_results.each_or_refuse(
        zip(matches, match_results.trials(matches), strict=True), partial(_row, grader.field)
    )
    to_grade = [row.item for row in rows if row.is_graded_here]
    graders = [file.tool for file in files if file.tool] + ([grader.pin] if to_grade else [])
    if graders:
        run = replace(run, pins={"grader": ", ".join(dict.fromkeys(graders)), **run.pins})
    with grader.scorers:
        grader.prepare(to_grade)
        run = _filled(run, items, rows, grader if to_grade else replace(grader, judge=None))
    runs.save(workspace, run)
    if notify:
        for notice in match_results.skipped(
            (item for item, _ in everything if item.id not in run.results), release
        ):
            notify(notice)
        if stale:
            notify(same_question.notice(stale))
    return run


def _filled(run: Run, items: Sequence[Item], rows: Sequence[_Row], grader: Grader) -> Run:
    made = together(partial(_trial, grader), rows, grader.width)
    trials = {(row.item.id, row.trial): trial for row, trial in zip(rows, made, strict=True)}
    planned = 1 + max((row.trial for row in rows), default=0)
    foreign = {row.item.id for row in rows if row.saved.verdict in GRADED or row.has_only_scores}

    def result(item: Item) -> Result:
        made = tuple(trials.get((item.id, index), MISSING) for index in range(planned))
        blank = replace(run.results[item.id], trials=made)
        return with_scorers(blank, item, grader) if item.id in foreign else grader.signed(blank, item)

    results = together(result, items, grader.width if foreign else lambda: 1)
    return finished(replace(run, results={each.id: each for each in results}, trials=planned), items)


def _row(field: str | None, entry: tuple[match_results.Match, int]) -> _Row:
    (item, saved), trial = entry
    try:
        return _Row(item, trial, saved, _replies(item, saved, field))
    except BadInput as error:
        raise BadInput(f"{saved.place}: {error.message}", error.fix) from None


def _replies(item: Item, saved: Saved, field: str | None) -> list[Reply]:
    """A conversation's output is a list, with an output or a whole reply for each turn."""
    if all(value is None for value in saved.reply.values()):
        return []
    if not any(value is not None for key, value in saved.reply.items() if key not in MEASURES):
        return [cast(Reply, {"output": None, **measures(saved.reply)})]
    reply = _reply({"output": None, **saved.reply}, field)
    turns = saved.reply.get("output") if item.fields.get("turns") else None
    if isinstance(turns, str):
        with suppress(ValueError, RecursionError):
            turns = json.loads(turns)
    if not (turns and isinstance(turns, list)):
        return [reply]
    *earlier, last = (_reply(turn, field) for turn in turns)
    return [*earlier, cast(Reply, {key: value for key, value in reply.items() if key in saved.reply} | last)]


def _reply(saved: Any, field: str | None) -> Reply:
    """`target.output` names the answer in what a traced application returned, as it does in a live run."""
    if field == "." and isinstance(saved, dict) and isinstance(saved.get("output"), str):
        field = None if "output" in (saved.get("returned") or saved) else field  # The row is no answer.
    if field and isinstance(saved, dict) and isinstance(whole := saved.get("returned"), dict):
        inner = whole.get("output", whole)
        for data in (inner,) if field == "." else (inner, whole):
            if isinstance(data, dict | list) and (path := along(data, field)):
                return as_reply({**saved, "output": "" if path[-1] is None else data}, field)
        if isinstance(inner, dict) and "messages" in inner:
            saved = {**saved, "output": inner}
    return as_reply(saved, field)


def _trial(grader: Grader, row: _Row) -> Trial:
    item, _, saved, replies = row
    if row.is_graded_here:
        return grader.grade(item, replies, seconds=saved.seconds)
    # Without an answer to score, a row may give a declared scorer's number itself.
    given = values_of(
        replace(item, fields={}),
        grader.secrets.hide(list(replies)),
        grader.scorers.settings if row.has_answer else (),
    )
    bare = Trial(
        saved.verdict or "measured",
        seconds=saved.seconds,
        values=given,
        spent=spent_by(replies, grader.settings),
    )
    if row.has_only_scores or (saved.verdict and not (row.has_answer or saved.reason)):
        return bare
    verdict = saved.verdict or "unverified"
    reason = saved.reason if saved.verdict else "its row has neither a verdict, an output nor a score"
    # The stop carries the reason through the grader, which hides secrets in it as in the replies.
    stop, replies = Stop("error", reason), replies if row.has_answer else ()
    seen = replace(grader, judge=None).grade(item, replies, stop=stop, seconds=saved.seconds)
    broken = [check for check in seen.checks if check.verdict == "fail"]
    # The row's verdict stands, but for a forbidden call. And an export, which is what leaves a fingerprint,
    # may have held only some of the criteria.
    if not (row.has_output and (verdict == "fail" or saved.fingerprint)):
        broken = forbidden_calls(broken)
    reason = "" if verdict == "pass" else seen.reason
    if broken and verdict in ("pass", "unverified"):
        verdict, reason = "fail", broken[0].reason
    kept = {"replies": seen.replies, "output_hash": seen.output_hash}
    return bare.but(verdict=verdict, checks=tuple(broken), reason=reason, **kept)

"""The base's results, on only those items that can alter the verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from goldengit.evaluation.comparison.block_rules import blocking, dropped_slices, final
from goldengit.evaluation.comparison.evidence import Evidence, Flip
from goldengit.evaluation.comparison.flips import flips
from goldengit.evaluation.comparison.large_drops import large_drops
from goldengit.evaluation.comparison.pairing import Pair
from goldengit.evaluation.gate.reruns import Ask
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED, REPLY

SECOND_LOOKS = 2

Answers = Callable[[Sequence[str]], Mapping[str, Sequence[Trial]]]
"""The base's trials of each of these items that it has an answer for."""


def base_run(
    candidate: Run, known: Mapping[str, Result], answers: Answers, look: Callable[[Run], Sequence[Evidence]]
) -> Run:
    """A run in which each item that needs no asking has the candidate's result, and so no flip.

    `look` pairs a run with the candidate.
    """
    results, unasked = {**candidate.results, **known}, candidate.results.keys() - known.keys()
    failing = {id for id in unasked if not results[id].is_sound}

    def run(assumed: Mapping[str, Result] = {}) -> Run:
        return replace(
            candidate,
            name="base",
            results={**results, **assumed},
            withdrawn=(),
            crashes_retried=0,
            retried_alone=0,
        )

    while True:
        # The worst case first. Only if its losses are real do the gains matter.
        worst = run({id: all_passed(results[id]) for id in failing & unasked})
        due = {pair.id for split in look(worst) for pair in blamed(split)} & failing & unasked
        due = due or {pair.id for split in look(run()) for pair in _in_a_drop(split)} & unasked
        if not due:
            return run()
        unasked -= due
        results |= {id: replace(results[id], trials=each) for id, each in answers(sorted(due)).items()}


def second_look(
    candidate: Run, run: Run, asked: Sequence[str], base: Ask, look: Callable[[Run], Sequence[Evidence]]
) -> Run | None:
    """One failure of the base may be chance, or an outage. Before it excuses a flip, the base tries again.

    The run that comes back has fresh trials of those items. They were picked, so they fit no p-value.
    """

    def flipped(results: Mapping[str, Result]) -> set[Flip]:
        return {
            flip
            for split in look(replace(run, results={**run.results, **results}))
            for *_, flip in flips(split)
        }

    failing = [id for id in asked if not (candidate.results[id].is_sound or run.results[id].is_sound)]
    if not failing:
        return None
    excused = sorted(
        {flip.id for flip in flipped({id: all_passed(candidate.results[id]) for id in failing}) - flipped({})}
    )
    fresh: dict[str, list[Trial]] = {}
    for _ in range(SECOND_LOOKS if excused else 0):
        for id, trial in base(excused).items():
            if trial.verdict in GRADED:
                fresh.setdefault(id, []).append(trial)
    results = {id: replace(run.results[id], trials=trials) for id, trials in fresh.items()}
    return replace(run, results={**run.results, **results}) if results else None


def all_passed(result: Result) -> Result:
    scores = (
        score
        for trial in result.trials
        for score in trial.checks
        if score.verdict and score.criterion != REPLY
    )
    checks = {(score.criterion, score.turn): replace(score, verdict="pass") for score in scores}
    return replace(result, trials=(Trial("pass", tuple(checks.values())),) * len(result.trials))


def blamed(evidence: Evidence) -> Iterator[Pair]:
    for pairs in (*blocking(replace(evidence, worst=True)).values(), *large_drops(evidence).values()):
        yield from pairs


def _in_a_drop(evidence: Evidence) -> Iterator[Pair]:
    reasons = final(evidence)
    if "drop" in reasons:
        yield from evidence.pairs
    slices = dropped_slices(evidence) if "slice" in reasons else {}
    for pairs in (*slices.values(), *large_drops(evidence).values()):
        yield from pairs

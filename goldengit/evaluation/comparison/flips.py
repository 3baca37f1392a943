"""The losses that block by themselves, unless reruns show that they are flaky."""

from collections.abc import Iterator

from goldengit.evaluation.comparison.evidence import Evidence, Flip
from goldengit.evaluation.comparison.pairing import Pair, having
from goldengit.model.run import Trial
from goldengit.model.score import REPLY
from goldengit.scorers.registry import blocks_as


def flips(evidence: Evidence) -> Iterator[tuple[str, Pair, Flip]]:
    """Each with the reason that it gives, if the settings have that reason."""
    for pair in evidence.pairs:
        if (
            pair.kind != "measured"
            and having(pair.new, "pass") < len(pair.new)
            and (pair.kind != "retired" or pair.changed_on_branch)
        ):
            for reason, check in _of(pair, evidence.worst):
                if evidence.settings.get(f"gate.{reason}"):
                    yield reason, pair, Flip(pair.id, check)


def verdict_of(trial: Trial, check: tuple[str, int | None] | None) -> str:
    """One check's verdict. Without one it is the trial's, or `skipped` if something else failed."""
    if check is None:
        return trial.verdict
    verdicts = {each.verdict for each in trial.checks if (each.criterion, each.turn) == check}
    if "fail" in verdicts:
        return "fail"
    if verdicts == {"pass"}:
        return "pass"
    return "skipped" if trial.verdict == "fail" else trial.verdict


def _of(pair: Pair, worst: bool) -> Iterator[tuple[str, tuple[str, int | None] | None]]:
    """Judged by the check too, so that it shows on an item that failed before or is unverified now."""
    if pair.high_risk and (pair.change < 0 or (worst and pair.possibly_lost)):
        yield "high_risk", None
    # The machine's checks did not see what people failed it for, so their passes are no standard.
    was_wrong = all(trial.is_overruled and trial.verdict == "fail" for trial in pair.old)
    scores = (
        score
        for trial in (*pair.old, *pair.new)
        for score in trial.checks
        if score.verdict and score.criterion != REPLY
    )
    for check, guard in {(each.criterion, each.turn): blocks_as(each) for each in scores}.items():
        if not (guard or (pair.high_risk and not was_wrong)):
            continue
        old, new = ([verdict_of(trial, check) for trial in side] for side in (pair.old, pair.new))
        held = old.count("pass") / len(old)
        if _is_same_check(pair, guard):
            if (len(new) - new.count("fail")) / len(new) < held:
                if guard and guard != "forbidden_call":  # That one blocks whatever went before.
                    yield guard, check
                if pair.high_risk and not guard:
                    yield "high_risk", check
                continue
            if (len(new) - new.count("fail") - new.count("error")) / len(new) < held:
                yield "errors" if guard else "high_risk", check
                continue
        if worst and guard:
            held = (len(old) - old.count("fail") - old.count("skipped") - old.count("error")) / len(old)
            if new.count("pass") / len(new) < held or ("error" in old and "fail" in new):
                yield guard, check
        elif (
            worst
            and pair.kind == "paired"
            and _unverified(pair, check)
            and new.count("pass") / len(new) < held
        ):
            yield "high_risk", check


def _is_same_check(pair: Pair, guard: str | None) -> bool:
    by_rule = guard in ("schema", "forbidden_call") and pair.first.built_in == pair.item.built_in
    return pair.kind in ("paired", "unscored") and (pair.same_grading or by_rule)


def _unverified(pair: Pair, check: tuple[str, int | None]) -> bool:
    scores = (score for trial in pair.new for score in trial.checks)
    return any((each.criterion, each.turn) == check and each.verdict == "unverified" for each in scores)

"""Lining two runs up, item by item."""

from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import GRADED, REPLY, SCORED, Verdict
from goldengit.scorers.people import is_flip

Kind = Literal["paired", "measured", "unscored", "added", "retired", "redefined", "missing"]
"""`missing` is for an item that the candidate lacks although it was not retired, and `measured` for
one that has only scores."""

_NO_EVIDENCE = Trial("unverified")


@dataclass(frozen=True)
class BaseTest:
    """What a branch's base says about the items, where the branch's own word cannot be taken."""

    changed_on_branch: Set[str] = field(default_factory=frozenset)
    """The items that the branch retired, redefined or grades by other means. Their passes prove nothing."""
    high_risk: Set[str] = field(default_factory=frozenset)
    accepted: Set[str] = field(default_factory=frozenset)
    """The items whose regression a second person has accepted."""
    scores: Set[str] | None = None
    """For a reference beside the baseline: the only scorers and scores that it can speak for."""


@dataclass(frozen=True, slots=True)
class Pair:
    """One item that either run knows."""

    kind: Kind
    item: Result
    """The candidate's, if it has one."""
    before: Result | None
    after: Result | None
    old: Sequence[Trial]
    new: Sequence[Trial]
    """Every trial of each side, and unverified ones where there is no evidence."""
    high_risk: bool
    changed_on_branch: bool
    same_grading: bool
    """False where a difference between the two sides may be the grader's."""
    change: float
    """The passes that a paired item gained, or lost if negative, over as many trials as the candidate has."""
    possibly_lost: float
    """The passes that an item which could not be compared may have lost."""
    accepted: bool

    @property
    def id(self) -> str:
        return self.item.id

    @property
    def first(self) -> Result:
        """The baseline's, if it has one."""
        return self.before or self.item

    @property
    def has_overruled(self) -> bool:
        """Whether a person's grade has changed a verdict on either side."""
        return any(trial.is_overruled for each in (self.before, self.after) if each for trial in each.trials)

    @property
    def lacks_grades(self) -> bool:
        """Whether it flipped, by either account, and people have yet to grade an output on one side."""
        is_same = self.kind in ("paired", "unscored") and not self.changed_on_branch
        unseen = (trial for trial in (*self.old, *self.new) if not trial.people and trial.verdict != "error")
        return is_same and any(unseen) and is_flip(self.old, self.new)

    @property
    def family(self) -> str:
        # The baseline's word, or calling the broken items paraphrases of one would hide a drop.
        return self.first.family or self.id


def having(trials: Sequence[Trial], verdict: Verdict) -> int:
    return [trial.verdict for trial in trials].count(verdict)


def scorable(run: Run, held_out: bool) -> dict[str, Result]:
    """One split of a run, less the drafts that have nothing to check."""
    results = run.split(held_out)
    return {each.id: each for each in results if not (run.drafts and having(each.trials, "invalid"))}


def pairs(baseline: Run, candidate: Run, base_test: BaseTest, held_out: bool) -> Iterator[Pair]:
    """The open items or the held-out ones, in order of id."""
    olds, news = scorable(baseline, held_out), scorable(candidate, held_out)
    if held_out:  # An item that has since been opened still answers for its held-out result.
        news |= {id: result for id, result in scorable(candidate, False).items() if id in olds}
    withdrawn = {each.id: each for each in candidate.withdrawn if each.held_out == held_out}
    retired = {*candidate.retired, *candidate.retired_held_out}
    for id in sorted({*olds, *news, *withdrawn}):
        before, after = olds.get(id), news.get(id)
        yield _pair(before, after, withdrawn.get(id), id in retired, candidate.trials, base_test)


def by_machine(pair: Pair) -> Pair:
    """The pair without people's grades, unless those are of the same outputs on both sides."""
    outputs = [{trial.output_hash for trial in side} for side in (pair.old, pair.new)]
    if not (pair.before and pair.after and pair.has_overruled) or (outputs[0] == outputs[1] != {""}):
        return pair
    before, after = (
        replace(each, trials=[t.without_people for t in each.trials]) for each in (pair.before, pair.after)
    )
    test = BaseTest({pair.id} if pair.changed_on_branch else set())
    return replace(
        _pair(before, after, None, False, 0, test), high_risk=pair.high_risk, accepted=pair.accepted
    )


def _pair(
    before: Result | None,
    after: Result | None,
    withdrawn: Result | None,
    retired: bool,
    trials: int,
    test: BaseTest,
) -> Pair:
    item = after or before or withdrawn
    assert item
    changed_on_branch = item.id in test.changed_on_branch
    unseen = (_NO_EVIDENCE,) * (len(item.trials) or trials)
    old = before.trials if before else unseen
    new = after.trials if after and not changed_on_branch else unseen
    alike = _graded_alike(before, after) if before and after else True
    is_checked = any(each.in_pass_rate for each in (before, after) if each) or not (before or after)
    kind = _kind(before, after, retired) or (
        "measured" if not is_checked else "paired" if alike and _comparable(old, new) else "unscored"
    )
    scale = 1 if len(old) == len(new) else Fraction(len(new), len(old))
    change = lost = 0.0
    if kind == "paired":
        change = float(having(new, "pass") - having(old, "pass") * scale)
    elif is_checked and (kind != "retired" or changed_on_branch):
        lost = float(max(0, (len(old) - having(old, "fail")) * scale - having(new, "pass")))
    high_risk = (
        "high" in (item.risk, (before or item).risk, (withdrawn or item).risk) or item.id in test.high_risk
    )
    accepted = item.id in test.accepted
    return Pair(
        kind, item, before, after, old, new, high_risk, changed_on_branch, alike, change, lost, accepted
    )


def _kind(before: Result | None, after: Result | None, retired: bool) -> Kind | None:
    if after is None:
        return "retired" if retired else "missing"
    if before is None:
        return "added"
    return "redefined" if before.fingerprint != after.fingerprint else None


def _graded_alike(before: Result, after: Result) -> bool:
    """Under another version of a scorer, or another model behind the judge's name, only agreement counts."""
    if all(trial.people for trial in (*before.trials, *after.trials)):
        return True
    if before.judge != after.judge:
        return False
    if not (criteria := before.graded_otherwise(after)):
        return True

    def failures(result: Result, times: int) -> Counter[tuple[str, int | None]]:
        scores = (score for trial in result.trials for score in trial.checks)
        failed = (
            s for s in scores if s.criterion in criteria and (s.verdict == "fail" or s.criterion == REPLY)
        )
        return Counter([(score.criterion, score.turn) for score in failed] * times)

    return failures(before, len(after.trials)) == failures(after, len(before.trials))


def _comparable(old: Sequence[Trial], new: Sequence[Trial]) -> bool:
    return all(was.verdict in GRADED for was in old) and all(now.verdict in SCORED for now in new)

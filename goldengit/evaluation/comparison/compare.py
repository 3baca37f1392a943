"""Did the system get worse, or did the test change? A pure function of two runs and the settings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from goldengit.evaluation.comparison.block_rules import blocking, dropped_slices
from goldengit.evaluation.comparison.evidence import Evidence, Reruns
from goldengit.evaluation.comparison.flips import flips
from goldengit.evaluation.comparison.inconclusive import (
    InconclusiveReason,
    ask_for_grades,
    inconclusive_reasons,
)
from goldengit.evaluation.comparison.large_drops import large_drops
from goldengit.evaluation.comparison.pairing import BaseTest, Pair, by_machine, pairs
from goldengit.evaluation.comparison.result import Comparison, HeldOut, PairedDifference
from goldengit.evaluation.comparison.score_rules import breaches
from goldengit.evaluation.comparison.scores import PairedScore, ScoreDifference
from goldengit.evaluation.runs.means import names_in
from goldengit.model.errors import Fix
from goldengit.model.grouping import grouped
from goldengit.model.held_out import open_part
from goldengit.model.run import Result, Run, Tally
from goldengit.model.settings import Settings
from goldengit.model.words import count
from goldengit.stats import power
from goldengit.stats.intervals import bonett_price

NO_HELD_OUT_BASELINE = InconclusiveReason(
    "the baseline has no held-out results", Fix("make one that has", "goldengit run --release --baseline")
)


def compare(
    baseline: Run,
    candidate: Run,
    settings: Settings,
    *,
    release: bool = False,
    base_test: BaseTest | None = None,
    reruns: Reruns | None = None,
) -> Comparison:
    """With `release`, the held-out items are tested too, apart from the open ones."""
    found = splits(baseline, candidate, settings, release, base_test or BaseTest(), reruns or Reruns())
    return conclude(baseline, candidate, found, release)


def conclude(baseline: Run, candidate: Run, found: Sequence[Evidence], release: bool) -> Comparison:
    evidence, *private = found
    blocks = blocking(evidence)
    held_out = next(
        (
            HeldOut(
                _difference(split, _counted(split)), list(blocking(split)), _shared(_scores(split), evidence)
            )
            for split in private
        ),
        None,
    )
    unsure: list[InconclusiveReason] = []
    if not (blocks or (held_out and held_out.reasons)):
        for split in found:
            unsure += inconclusive_reasons(baseline, candidate, split)
        if release and not private:
            unsure.append(_no_held_out(candidate))
    dropped = _dropped(evidence) if "slice" in blocks else []
    counted = _counted(evidence)
    comparison = Comparison(
        open_part(baseline),
        open_part(candidate),
        (Tally.of(baseline.split(held_out=False)), Tally.of(candidate.split(held_out=False))),
        evidence.every_pair,
        _difference(evidence, counted),
        {name: _difference(evidence, members) for name, members in _slices(counted, dropped).items()},
        dropped,
        blocks,
        list(dict.fromkeys(unsure)),
        _flaky(evidence),
        None,
        held_out,
        [
            *_notices(baseline, candidate, release),
            *(ask_for_grades(baseline, candidate, each) for each in found if each.ungraded),
        ],
        ungraded=evidence.ungraded,
        scores=_scores(evidence),
        breaches=breaches(evidence) if "score" in blocks else (),
        scenarios=_by("scenario", evidence),
        failure_types=_by("failure_type", evidence),
    )
    if comparison.verdict != "pass" or not comparison.shift.paired:
        return comparison
    return replace(comparison, smallest_drop=_smallest_drop(comparison, evidence.settings.gate.alpha))


def splits(
    baseline: Run, candidate: Run, settings: Settings, release: bool, base_test: BaseTest, reruns: Reruns
) -> list[Evidence]:
    """The open items, and the held-out ones if they are tested."""
    both = release and candidate.release and not candidate.sealed and baseline.split(held_out=True)
    return [
        Evidence(
            list(pairs(baseline, candidate, base_test, held_out)),
            held_out,
            settings,
            reruns,
            scores=base_test.scores,
        )
        for held_out in ((False, True) if both else (False,))
    ]


def _counted(evidence: Evidence) -> Sequence[Pair]:
    return list(map(by_machine, evidence.every_pair)) if evidence.ungraded else evidence.every_pair


def _dropped(evidence: Evidence) -> list[str]:
    again = (scope.slice for scope in large_drops(evidence) if evidence.reruns.drops.get(scope) == "broke")
    return sorted({*dropped_slices(evidence), *filter(None, again)})


def _flaky(evidence: Evidence) -> list[Pair]:
    found = [(pair, evidence.reruns.flips.get(flip)) for _, pair, flip in flips(evidence)]
    others = {pair.id for pair, outcome in found if outcome != "flaky"}
    return list({pair.id: pair for pair, _ in found if pair.id not in others}.values())


def _no_held_out(candidate: Run) -> InconclusiveReason:
    if candidate.release and not candidate.sealed:
        return NO_HELD_OUT_BASELINE
    return InconclusiveReason(
        f"{candidate.name} has no held-out results", Fix("run again, and include them", "--release")
    )


def _slices(all_pairs: Sequence[Pair], dropped: Sequence[str]) -> dict[str, list[Pair]]:
    """As the candidate has them. A slice that dropped is shown with the items that have since left it."""
    slices = defaultdict(list)
    for pair in all_pairs:
        if pair.kind == "paired":
            if pair.item.slice:
                slices[pair.item.slice].append(pair)
            if pair.first.slice != pair.item.slice and pair.first.slice in dropped:
                slices[pair.first.slice].append(pair)
    return dict(sorted(slices.items()))


def _by(label: str, evidence: Evidence) -> dict[str, PairedDifference]:
    labelled = (pair for pair in _counted(evidence) if pair.kind == "paired" and getattr(pair.item, label))
    groups = grouped(labelled, lambda pair: getattr(pair.item, label))
    return {name: _difference(evidence, groups[name]) for name in sorted(groups)}


def _scores(evidence: Evidence) -> dict[str, ScoreDifference]:
    """A further reference is asked only whether it blocks."""
    pairs, settings = evidence.every_pair, evidence.settings
    names = names_in(pair.after for pair in pairs if pair.after) if evidence.scores is None else ()
    scores = {name: PairedScore.of(name, pairs, settings) for name in names}
    return {
        name: each.difference(settings, not evidence.held_out) for name, each in scores.items() if each.rows
    }


def _shared(scores: Mapping[str, ScoreDifference], open: Evidence) -> dict[str, ScoreDifference]:
    """A name that only held-out items have may be their text."""
    known = {*names_in(pair.after for pair in open.every_pair if pair.after), *open.settings.gated}
    return {name: score for name, score in scores.items() if name in known}


def _difference(evidence: Evidence, among: Sequence[Pair]) -> PairedDifference:
    paired = [pair for pair in among if pair.kind == "paired"]
    families: dict[str, tuple[float, int]] = {}
    for pair in paired:
        change, trials = families.get(family := pair.family, (0, 0))
        families[family] = change + pair.change, trials + len(pair.new)
    before = Tally.of(Result(pair.id, "", pair.old, family=pair.family) for pair in paired)
    after = Tally.of(Result(pair.id, "", pair.new, family=pair.family) for pair in paired)
    test = evidence.test(paired)
    return PairedDifference(
        before,
        after,
        sum(pair.change < 0 for pair in paired),
        sum(pair.change > 0 for pair in paired),
        sum(pair.change for pair in paired) / (after.scored or 1),
        bonett_price(list(families.values())),
        test.p_value,
        test.p_worse,
    )


def _smallest_drop(comparison: Comparison, alpha: float) -> float | None:
    """The flips that cancel out are taken for the system's own noise."""
    tally = comparison.shift.after
    cancelled = min(abs(sum(pair.change for pair in split)) for split in (comparison.lost, comparison.gained))
    return power.smallest_drop(int(tally.effective + 1e-6), cancelled / tally.scored, alpha)


def _notices(baseline: Run, candidate: Run, release: bool) -> Iterator[str]:
    for run in (baseline, candidate):
        if run.crashes_retried:
            yield f"{count(run.crashes_retried, 'trial')} of {run.name} crashed, and a resume tried again."
        if trials := run.retried_alone:
            yield f"{count(trials, 'trial')} of {run.name} crashed beside other calls, and not alone."
    if not baseline.finished or baseline.left_out:
        yield f"{baseline.name} is not a whole run."
    if candidate.held_out_tally.items and not release:
        yield Fix("The held-out items were not compared. To test them too", "--release")

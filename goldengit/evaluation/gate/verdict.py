"""From a candidate and its references to one verdict. It calls systems only through `Ask`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from goldengit.evaluation.comparison.block_rules import blocking, final
from goldengit.evaluation.comparison.compare import conclude, splits
from goldengit.evaluation.comparison.evidence import Evidence, Flip, Outcome, Reruns, Scope
from goldengit.evaluation.comparison.flips import flips
from goldengit.evaluation.comparison.inconclusive import NAME_A_RUN, NEW_BASELINE
from goldengit.evaluation.comparison.large_drops import is_large, large_drops, rates
from goldengit.evaluation.comparison.pairing import BaseTest, Pair, by_machine
from goldengit.evaluation.comparison.result import Comparison, HeldAgainst
from goldengit.evaluation.gate.reruns import Ask, confirm, nobody, reproduce
from goldengit.model.run import Run, Trial
from goldengit.model.settings import Settings

_NO_TOTALS = {"drop": False, "slice": False, "max_lost": None}
_ROLES = {"drift": "against the measure of drift", "base": "against the base"}


@dataclass(frozen=True)
class Reference:
    about: HeldAgainst
    run: Run | None
    """None if it has nothing to add to the earlier references."""
    test: BaseTest = field(default_factory=BaseTest)
    own: Ask = nobody
    """The system that made the run."""
    stand_in: Ask = nobody
    """For flips, where its own cannot be asked."""
    flips_only: bool = False

    def ask(self, ids: Sequence[str]) -> Mapping[str, Trial]:
        return self.own(ids) or self.stand_in(ids)


@dataclass
class Judgement:
    """What was learnt about one system is not asked again for another reference that has the same."""

    candidate: Run
    ask: Ask
    settings: Settings
    release: bool
    cap: int
    trials: dict[str, list[Trial]] = field(default_factory=dict)
    """The candidate's reruns."""
    flips: dict[Flip, Outcome] = field(default_factory=dict)
    """What they showed against the baseline."""
    _learnt: dict[Ask, tuple[dict[Flip, Outcome], dict[Scope, Outcome]]] = field(default_factory=dict)

    def verdict(self, references: Iterable[Reference]) -> Comparison:
        """The comparison with the first, and what the others add. None is taken after one blocks."""
        found = None
        for reference in references:
            about = reference.about
            if reference.run is None:
                assert found is not None
                found = replace(found, references=[*found.references, about])
                continue
            comparison = self._against(reference, reference.run)
            verdict = about.verdict if comparison else comparison.verdict
            about = replace(about, verdict=verdict, lost=[pair.id for pair in comparison.lost])
            if found is None:
                found = replace(comparison, references=[about])
            elif not (reference.flips_only and comparison and not comparison.flaky):
                found = _joined(found, comparison, about)
            if found.verdict == "blocked":
                break
        assert found is not None
        return found

    def look(self, run: Run, test: BaseTest) -> list[Evidence]:
        return splits(run, self.candidate, self.settings, self.release, test, Reruns())

    def _against(self, reference: Reference, run: Run) -> Comparison:
        known = self.flips if reference.about.role == "baseline" else {}
        flipped, dropped = self._learnt.setdefault(reference.own, (known, {}))
        reruns = Reruns(flipped, dropped, self.trials)
        settings = self.settings.with_gate(**_NO_TOTALS) if reference.flips_only else self.settings
        found = splits(run, self.candidate, settings, self.release, reference.test, reruns)
        if not any(map(final, found)):
            due = {flip: pair for split in found for _, pair, flip in flips(split) if flip not in flipped}
            # The machine would grade a rerun, and people have found that it misses what is wrong there.
            flipped |= {flip: "broke" for flip, pair in due.items() if _fails_by_people(pair)}
            due = {flip: pair for flip, pair in due.items() if flip not in flipped}
            flipped |= confirm(due, self._ask, reference.ask, self.cap)
            drops = {
                key: pairs
                for split in found
                for key, pairs in large_drops(split).items()
                if key not in dropped
            }
            for scope, pairs in drops.items():
                is_overruled = any(pair.has_overruled for pair in pairs)
                if is_overruled and not is_large(
                    scope, [rates(by_machine(pair)) for pair in pairs], settings.gate.max_drop
                ):
                    dropped[scope] = "broke"
            if drops and not any(map(blocking, found)):
                new, old = (_counted(ask, found) for ask in (self._ask, reference.own))
                dropped |= reproduce(drops, new, old, self.settings.gate.max_drop)
        return conclude(run, self.candidate, found, self.release and reference.about.role == "baseline")

    def _ask(self, ids: Sequence[str]) -> Mapping[str, Trial]:
        made = self.ask(ids)
        for id, trial in made.items():
            self.trials.setdefault(id, []).append(trial)
        return made


def _fails_by_people(pair: Pair) -> bool:
    return any(trial.is_overruled and trial.verdict == "fail" for trial in pair.new)


def _counted(ask: Ask, found: Sequence[Evidence]) -> Ask:
    """As the tests of totals take its trials."""
    if not any(split.ungraded for split in found):
        return ask
    return lambda ids: {id: trial.without_people for id, trial in ask(ids).items()}


def _joined(first: Comparison, other: Comparison, about: HeldAgainst) -> Comparison:
    said = {doubt.cause for doubt in first.doubts}
    doubts = [
        replace(d, cause=f"{_ROLES[about.role]}, {d.cause}") for d in other.doubts if d.cause not in said
    ]
    doubts = [
        replace(d, fix=NAME_A_RUN) if about.role == "base" and d.fix == NEW_BASELINE else d for d in doubts
    ]
    held_out = first.held_out
    if other.held_out and other.held_out.reasons:
        held_out = replace(other.held_out, scores=held_out.scores if held_out else {})
    blamed = {pair.id for pairs in other.blocks.values() for pair in pairs}
    return replace(
        first,
        blocks=other.blocks,
        dropped=other.dropped,
        breaches=other.breaches,
        notices=list(dict.fromkeys([*first.notices, *(other.notices if other.ungraded else ())])),
        doubts=[] if other.reasons else [*first.doubts, *doubts],
        flaky=list({p.id: p for p in (*other.flaky, *first.flaky) if p.id not in blamed}.values()),
        held_out=held_out,
        smallest_drop=first.smallest_drop if other else None,
        references=[*(each for each in first.references if each.role != about.role), about],
    )

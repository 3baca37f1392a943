"""What a change is held against: the baseline, the measure of drift behind it, and the base."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial

from goldengit.evaluation.comparison.block_rules import blocking
from goldengit.evaluation.comparison.inconclusive import NEW_BASELINE, InconclusiveReason
from goldengit.evaluation.comparison.pairing import BaseTest
from goldengit.evaluation.comparison.result import Comparison, HeldAgainst
from goldengit.evaluation.gate.base_answers import BaseAnswers, comparable
from goldengit.evaluation.gate.base_run import base_run, blamed, second_look
from goldengit.evaluation.gate.earlier_code import Systems
from goldengit.evaluation.gate.reruns import FEWEST_FOR_A_TEST
from goldengit.evaluation.gate.verdict import Judgement, Reference
from goldengit.evaluation.runs.create import UNTRIED
from goldengit.model.errors import Fix
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import SPENDING, scorer_of
from goldengit.model.words import count
from goldengit.storage.git.trees import GitTree


@dataclass
class References:
    systems: Systems
    judgement: Judgement
    drift: Run | None
    given_run: Run | None
    """The base's, if a person named it."""
    accepted: Set[str]
    accepted_on_branch: Set[str]
    """An earlier acceptance does not excuse breaking again what the base has since mended."""

    @cached_property
    def answers(self) -> BaseAnswers:
        return BaseAnswers(self.systems, self.judgement.release)

    def __iter__(self) -> Iterator[Reference]:
        systems, baseline = self.systems, self.systems.baseline
        test = systems.base.base_test(baseline, systems.candidate)
        excusing = replace(test, accepted={*self.accepted, *self._new_items(test)})
        first = Reference(
            HeldAgainst("baseline", baseline.name),
            baseline,
            excusing,
            systems.of_run(baseline),
            self._stand_in,
        )
        yield first
        if drift := self.drift:
            about = HeldAgainst("drift", f"from {drift.name} on, as later baselines merely passed")
            yield Reference(
                about,
                drift,
                replace(excusing, scores=set(self.judgement.settings.gated)),
                systems.of_run(drift),
                first.ask,
            )
        yield from self._base(replace(test, accepted=self.accepted_on_branch))

    def failing_on_base(self, ids: Sequence[str]) -> list[str]:
        """Those of some blocking items that the base fails too."""
        systems = self.systems
        if systems.base_is(systems.baseline) or systems.has_other_pins:
            return []
        if systems.base_is(systems.candidate):
            return list(ids)
        made = self.answers.asked(ids)
        return [id for id in ids if id in made and all(trial.verdict == "fail" for trial in made[id])]

    def doubts(self, found: Comparison) -> list[InconclusiveReason]:
        """What the base leaves open."""
        if found.references[-1].role != "base":
            return []
        doubts = self.answers.doubts()
        if self._lapsed and self.answers.unanswered and not found.of_kind("paired", "measured"):
            doubts.append(InconclusiveReason("the baseline has no item as it is now", NEW_BASELINE))
        return doubts

    def notices(self) -> Iterator[str]:
        if self._lapsed:
            cover = f"Earlier acceptances still cover {count(len(self._lapsed), 'item')}"
            yield Fix(f"{cover}. To end them, on the release branch", "goldengit gate --baseline")

    @property
    def _lapsed(self) -> Set[str]:
        """Accepted for an earlier change. The baseline no longer speaks for these, so the base has to."""
        return self.accepted - self.accepted_on_branch

    def _new_items(self, test: BaseTest) -> Set[str]:
        """The failing items that the baseline lacks, where the base can say whether the branch broke them."""
        systems, base = self.systems, self.systems.base
        results, known = systems.candidate.results, systems.baseline.results
        added = {id for id, each in results.items() if not (each.is_sound or id in known)}
        is_branch = base.rules or base.commit != systems.code.commit
        if not (added and base.commit and is_branch) or systems.has_other_pins:
            return set()
        # Whoever adds a high-risk item that fails has to record that, with a baseline or an acceptance.
        there = GitTree(systems.workspace.repo, base.commit).files(f"{base.own.folder}/items")
        added = {id for id in added if results[id].risk != "high" or base.own.item_path(id) in there}
        if systems.base_is(systems.candidate):
            return added
        looks = self.judgement.look(systems.baseline, replace(test, accepted=self.accepted, scores=set()))
        if any(map(blocking, looks)):
            return set()
        due = sorted(added & {pair.id for split in looks for pair in blamed(split)})
        return set() if self.given_run else self.answers.asked(due).keys()

    def _stand_in(self, ids: Sequence[str]) -> Mapping[str, Trial]:
        """A base that shares the candidate's change would make any break look like a flake."""
        systems = self.systems
        return {} if systems.base_is(systems.candidate) or systems.has_other_pins else systems.of_base(ids)

    def _base(self, test: BaseTest) -> Iterator[Reference]:
        systems, candidate, given = self.systems, self.systems.candidate, self.given_run
        is_baseline, is_candidate = (
            not given and systems.base_is(run) for run in (systems.baseline, candidate)
        )
        known = comparable(systems.baseline if is_baseline else given, candidate)
        if not given:  # What was accepted may have broken outside git, after the baseline ran.
            known = {id: each for id, each in known.items() if id not in self.accepted}
        failing = (
            set() if is_candidate else {id for id, each in candidate.results.items() if not each.is_sound}
        )
        scores = set() if is_candidate or (is_baseline and not self._lapsed) else self._scores_of_base()
        known |= self._scored(scores) if scores and not given else {}
        test = replace(test, scores=set())
        run, look = None, partial(self.judgement.look, test=test)
        if scores or test.changed_on_branch or (failing - known.keys() if is_baseline else failing):
            for id in failing - known.keys() if given else ():
                known[id] = replace(candidate.results[id], trials=(UNTRIED,) * candidate.trials)
            known |= {id: self._before_the_branch(id, is_baseline) for id in test.changed_on_branch}
            run = base_run(candidate, known, (lambda ids: {}) if is_candidate else self.answers, look)
        reference = Reference(self._about(is_baseline, is_candidate), run, test, systems.of_base)
        yield replace(reference, test=replace(test, scores=scores))
        asked = sorted(self.answers.answered)
        if (
            run
            and self.judgement.cap >= FEWEST_FOR_A_TEST
            and (again := second_look(candidate, run, asked, systems.of_base, look))
        ):
            yield replace(reference, run=again, flips_only=True)

    def _scores_of_base(self) -> set[str]:
        """A score moves on any item, so the base is asked them all. Its bill alone is not worth that."""
        gated = set(self.judgement.settings.gated)
        return gated - {"seconds"} if gated.difference(SPENDING) or self.given_run or self._lapsed else set()

    def _scored(self, scores: Set[str]) -> dict[str, Result]:
        results = self.systems.candidate.results
        has = (each for each in results.values() if each.declared or not each.is_sound or _has(each, scores))
        answers = self.answers([each.id for each in has]).items()
        return {id: replace(results[id], trials=trials) for id, trials in answers}

    def _before_the_branch(self, id: str, is_baseline: bool) -> Result:
        """The base is never asked about an item as it used to be, so only the baseline may know."""
        systems, snapshot = self.systems, self.systems.base.snapshot
        if (
            (is_baseline or not systems.base_identity)
            and id in systems.baseline.results
            and id not in self.accepted
        ):
            return systems.baseline.results[id]
        return Result.of(snapshot.items[id], snapshot, (UNTRIED,) * systems.candidate.trials)

    def _about(self, is_baseline: bool, is_candidate: bool) -> HeldAgainst:
        if self.given_run:
            return HeldAgainst("base", f"the run {self.given_run.name}")
        name = "the given target" if self.systems.base_target else (self.systems.base.commit or "none")[:7]
        same = ""
        if is_candidate or is_baseline:
            same = f"which has the {'candidate' if is_candidate else 'baseline'}'s system"
        said = (
            ", ".join(filter(None, (same, str(self.answers))))
            or "not asked, as no answer could alter the verdict"
        )
        return HeldAgainst("base", f"{name}, {said}", "unknown" if self.answers.unanswered else "pass")


def _has(result: Result, scores: Set[str]) -> bool:
    return any(scores & {name, scorer_of(name)} for trial in result.trials for name in trial.scores)

"""Where the base's answers come from: the cache, its own system, or a run that it keeps."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from goldengit.evaluation.comparison.inconclusive import NAME_A_RUN, InconclusiveReason
from goldengit.evaluation.gate.base_cache import BaseCache
from goldengit.evaluation.gate.earlier_code import Systems
from goldengit.evaluation.runs import provenance
from goldengit.model.errors import BadInput
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import ANSWERED
from goldengit.model.words import count
from goldengit.storage.git.trees import GitTree
from goldengit.storage.runs import store as runs


@dataclass
class BaseAnswers:
    systems: Systems
    release: bool
    answered: set[str] = field(default_factory=set)
    from_kept: set[str] = field(default_factory=set)
    unanswered: set[str] = field(default_factory=set)

    def __call__(self, ids: Sequence[str]) -> Mapping[str, Sequence[Trial]]:
        made, results = self.asked(ids), self.systems.candidate.results
        stored = comparable(self._kept, self.systems.candidate) if len(made) < len(ids) else {}
        kept = {
            id: self.systems.graded(id, stored[id].trials)
            for id in ids
            if id in stored and id not in made and stored[id].declared == results[id].declared
        }
        self.answered.update(made)
        self.from_kept.update(kept)
        self.unanswered.update(id for id in ids if id not in made and id not in kept)
        return {**kept, **made}

    def asked(self, ids: Sequence[str]) -> dict[str, Sequence[Trial]]:
        results, cache = self.systems.candidate.results, self._cache
        found = {id: trials for id in ids if cache and (trials := cache.get(results[id]))}
        made = self.systems.of_base.trials(
            {id: range(len(results[id].trials)) for id in ids if id not in found}
        )
        if cache:
            cache.add(made, results)
        return {id: self.systems.graded(id, trials) for id, trials in {**found, **made}.items()}

    def doubts(self) -> list[InconclusiveReason]:
        """A base whose code git does not hold is no doubt: nobody expects that it can be asked."""
        system, results = self.systems.of_base, self.systems.candidate.results
        cause = "" if self.systems.candidate.release else f": {system.obstacle}"
        if system.is_distrusted:
            return [
                InconclusiveReason(
                    f"the base may pass items that fail here, and cannot be trusted{cause}", NAME_A_RUN
                )
            ]
        if (
            system.obstacle
            and self.systems.base_identity
            and any(results[id].risk == "high" for id in self.unanswered)
        ):
            return [
                InconclusiveReason(
                    f"the base may pass high-risk items that fail here, and cannot start{cause}", NAME_A_RUN
                )
            ]
        return []

    def __str__(self) -> str:
        parts = [f"with answers for {count(len(self.answered), 'item')}"] if self.answered else []
        if self.from_kept and self._kept:
            parts.append(f"with the kept run {self._kept.name} in its place")
        if self.unanswered:
            parts.append(f"which cannot be asked about {count(len(self.unanswered), 'item')}")
        return ", ".join(parts)

    @cached_property
    def _cache(self) -> BaseCache | None:
        systems, own = self.systems, self.systems.base.own.settings
        if not systems.base_identity:
            return None
        pins = sorted(provenance.given_pins(systems.candidate, own).items())
        variables = [
            file.read_text("latin-1")
            for folder in dict.fromkeys(("", own.cwd or ""))
            for file in sorted((systems.workspace.repo.root / folder).glob(".env*"))
            if file.is_file()
        ]
        # Another model may have come to stand behind the judge's name.
        trials = (trial for each in systems.candidate.results.values() for trial in each.trials)
        judges = sorted(
            {score.by for trial in trials for score in trial.checks if score.by.startswith("judge:")}
        )
        return BaseCache(
            systems.workspace,
            [systems.base_identity, pins, variables, dict(own.verifiers), own.reset, judges],
        )

    @cached_property
    def _kept(self) -> Run | None:
        """The newest whole run that the base keeps, if it is newer than the baseline."""
        systems, workspace = self.systems, self.systems.workspace
        if not systems.base.commit:
            return None
        tree = GitTree(workspace.repo, systems.base.commit)
        targets = {run.pins.get("target") for run in (systems.baseline, systems.candidate)}
        for run in reversed(runs.kept_in(workspace, tree)):
            is_between = systems.baseline.created < run.created != systems.candidate.created
            if is_between and not run.left_out and run.pins.get("target") in targets:
                with suppress(BadInput):
                    return runs.load_kept(workspace, tree, run.name, False, self.release)
                return runs.load_kept(workspace, tree, run.name, False, False)
        return None


def comparable(run: Run | None, candidate: Run) -> dict[str, Result]:
    """A stored run's verdicts on the tests that the candidate took."""
    ours = candidate.results
    return {
        id: result
        for id, result in (run.results.items() if run else ())
        if id in ours
        and (result.fingerprint, result.judge) == (ours[id].fingerprint, ours[id].judge)
        and all(trial.verdict in ANSWERED for trial in result.trials)
    }

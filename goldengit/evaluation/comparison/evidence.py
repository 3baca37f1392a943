"""What the rules look at: the pairs of one split, and what came of running some of them again."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from goldengit.evaluation.comparison.pairing import Pair, by_machine
from goldengit.model.run import Trial
from goldengit.model.settings import Settings
from goldengit.stats.paired import Significance, permutation, sign_flip

Outcome = Literal["broke", "flaky", "broke_earlier", "undecided"]
"""`broke_earlier` is for what the reference's own system no longer passes either."""


class Flip(NamedTuple):
    """A loss that would block by itself."""

    id: str
    check: tuple[str, int | None] | None
    """Its criterion and turn, or None for the item's verdict."""


class Scope(NamedTuple):
    """Where a large drop was seen."""

    held_out: bool
    slice: str | None
    """None for the whole split."""


@dataclass(frozen=True)
class Reruns:
    flips: Mapping[Flip, Outcome] = field(default_factory=dict)
    drops: Mapping[Scope, Outcome] = field(default_factory=dict)
    trials: Mapping[str, Sequence[Trial]] = field(default_factory=dict)
    """The candidate's. They never enter a p-value."""


@dataclass(frozen=True)
class Evidence:
    every_pair: Sequence[Pair]
    held_out: bool
    settings: Settings
    reruns: Reruns
    worst: bool = False
    """Whether what was not seen counts as broken."""
    scores: Set[str] | None = None
    """As in `BaseTest`."""
    trusts_grades: bool = False
    """Whether people's grades enter the tests although some flips lack theirs."""

    @cached_property
    def pairs(self) -> list[Pair]:
        """Those that nobody has accepted."""
        return [pair for pair in self.every_pair if not pair.accepted]

    @cached_property
    def ungraded(self) -> list[Pair]:
        """The flips that people must grade before their grades may enter a test of totals.

        Those who look only at the losses find the machine's errors only in one direction.
        """
        matters = any(by_machine(pair) is not pair for pair in self.pairs)
        return (
            [pair for pair in self.pairs if pair.lacks_grades] if matters and not self.trusts_grades else []
        )

    @cached_property
    def counted(self) -> list[Pair]:
        """`pairs`, as the tests of totals take them."""
        return list(map(by_machine, self.pairs)) if self.ungraded else self.pairs

    def change(self, pair: Pair) -> float:
        return pair.change - pair.possibly_lost if self.worst else pair.change

    def test(self, pairs: Iterable[Pair]) -> Significance:
        counted = [pair for pair in pairs if pair.kind == "paired" or self.change(pair)]
        if all(len(pair.old) == len(pair.new) for pair in counted):
            changes: dict[str, int] = defaultdict(int)
            for pair in filter(self.change, counted):
                changes[pair.family] += round(self.change(pair))
            return sign_flip(changes.values())
        families = defaultdict(list)
        for pair in counted:
            families[pair.family, len(pair.old), len(pair.new)].append(pair)
        return permutation(map(_passes_by_trial, families.values()))


def _passes_by_trial(family: Sequence[Pair]) -> tuple[list[int], list[int]]:
    """A trial without a verdict is the worst case: a pass before, and none now."""
    old, new = zip(*(pair.old for pair in family), strict=True), zip(*(p.new for p in family), strict=True)
    return (
        [sum(trial.verdict != "fail" for trial in trials) for trials in old],
        [sum(trial.verdict == "pass" for trial in trials) for trials in new],
    )

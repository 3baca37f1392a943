"""Exact tests on paired differences, which are candidate minus baseline."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from math import comb, prod
from typing import NamedTuple


class Significance(NamedTuple):
    p_worse: float
    """One-sided."""
    p_value: float
    """Two-sided."""
    floor: float
    """The least that `p_worse` could have been."""


def sign_flip(differences: Iterable[int]) -> Significance:
    """The test that gives each difference a random sign. On differences of 1 and -1 it is McNemar's."""
    flips = [difference for difference in differences if difference]
    if not flips:
        return Significance(1.0, 1.0, 1.0)
    from goldengit.stats.binomial import weighted_at_most

    sizes = Counter(map(abs, flips))
    gained = sum(difference for difference in flips if difference > 0)
    lost = gained - sum(flips)
    p_worse = weighted_at_most(gained, sizes)
    smaller_tail = p_worse if gained <= lost else weighted_at_most(lost, sizes)
    return Significance(_tidy(p_worse), _tidy(2 * smaller_tail), 0.5 ** len(flips))


def sign_flip_real(differences: Iterable[float]) -> Significance:
    """The same for any numbers: exact for up to 36 or for whole steps, and otherwise from seeded draws."""
    if not (moved := [difference for difference in differences if difference]):
        return Significance(1.0, 1.0, 1.0)
    if steps := _whole_steps(moved):
        return sign_flip(steps)
    from goldengit.stats.sign_flip import tails

    low, high, floor = tails(tuple(moved))
    return Significance(_tidy(low), _tidy(2 * min(low, high)), floor)


def _whole_steps(moved: Sequence[float]) -> list[int]:
    """As a rating's are. Empty unless there are many, and all are small multiples of the smallest."""
    unit = min(map(abs, moved))
    steps = [each / unit for each in moved]
    is_whole = len(moved) > 36 and all(abs(step) <= 20 and abs(step - round(step)) < 1e-9 for step in steps)
    return list(map(round, steps)) if is_whole else []


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, raised so that all the tests together err no more often than one would."""
    adjusted, so_far = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = so_far = max(so_far, _tidy((len(p_values) - rank) * p_values[index]))
    return adjusted


def permutation(groups: Iterable[tuple[Sequence[int], Sequence[int]]]) -> Significance:
    """The test that deals each group's trials anew to the two sides. A trial is given as its passes.

    It is for sides with different numbers of trials, whose differences have no symmetry to flip.
    """
    mixed = [(old, new) for old, new in groups if len({*old, *new}) > 1]
    if not mixed:
        return Significance(1.0, 1.0, 1.0)
    from goldengit.stats.binomial import sum_of

    kinds = Counter((tuple(sorted([*old, *new])), len(new)) for old, new in mixed)
    dealt = [(_dealt(*kind), number) for kind, number in kinds.items()]
    least, chances = sum_of(each for each, number in dealt for _ in range(number))
    seen = sum(sum(new) for _, new in mixed) - least
    p_worse, p_better = float(chances[: max(0, seen + 1)].sum()), float(chances[max(0, seen) :].sum())
    floor = prod(each[min(each)] ** number for each, number in dealt)
    return Significance(_tidy(p_worse), _tidy(2 * min(p_worse, p_better)), floor)


def fisher(old: int, new: int, trials: tuple[int, int]) -> float:
    """Fisher's exact test, one-sided: the chance that so few of all the passes fall to the candidate."""
    ways = (comb(trials[1], fewer) * comb(trials[0], old + new - fewer) for fewer in range(new + 1))
    return sum(ways) / comb(sum(trials), old + new)


def _dealt(values: Sequence[int], hand: int) -> dict[int, float]:
    """The chance of each sum of `hand` of the values."""
    ways, left = Counter({(0, 0): 1}), len(values)
    for value, number in Counter(values).items():
        left -= number
        before, ways = ways, Counter()
        for (held, total), so_far in before.items():
            for taken in range(max(0, hand - held - left), min(number, hand - held) + 1):
                ways[held + taken, total + taken * value] += so_far * comb(number, taken)
    return {total: so_many / comb(len(values), hand) for (_, total), so_many in ways.items()}


def tarone(tests: Mapping[str, Significance], alpha: float) -> float:
    """The level for each test, so that together they err at most `alpha` of the time.

    It is Bonferroni's, but a test with too few flips ever to reach the level takes no share of it.
    """
    floors = sorted(test.floor for test in tests.values())
    return next(alpha / k for k in count(1) if k >= len(floors) or floors[k] > alpha / k)


def _tidy(p: float) -> float:
    """Without the rounding noise that would put an exact 1/32 on the wrong side of a level of 1/32."""
    return min(1.0, float(f"{p:.12g}"))

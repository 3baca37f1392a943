"""Exact tests on paired differences, which are candidate minus baseline."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import count
from typing import NamedTuple


class Significance(NamedTuple):
    p_worse: float
    """One-sided."""
    p_value: float
    """Two-sided."""
    flips: int
    """The differences that are not zero. No p-value can be under 2 ** -flips."""


def sign_flip(differences: Iterable[int]) -> Significance:
    """The test that gives each difference a random sign. On differences of 1 and -1 it is McNemar's."""
    flips = [difference for difference in differences if difference]
    if not flips:
        return Significance(1.0, 1.0, 0)
    from goldengit.stats.binomial import weighted_at_most

    sizes = Counter(map(abs, flips))
    gained = sum(difference for difference in flips if difference > 0)
    lost = gained - sum(flips)
    p_worse = weighted_at_most(gained, sizes)
    smaller_tail = p_worse if gained <= lost else weighted_at_most(lost, sizes)
    return Significance(_tidy(p_worse), _tidy(2 * smaller_tail), len(flips))


def tarone(tests: Mapping[str, Significance], alpha: float) -> float:
    """The level for each test, so that together they err at most `alpha` of the time.

    It is Bonferroni's, but a test with too few flips ever to reach the level takes no share of it.
    """
    floors = sorted(0.5**test.flips for test in tests.values())
    return next(alpha / k for k in count(1) if k >= len(floors) or floors[k] > alpha / k)


def _tidy(p: float) -> float:
    """Without the rounding noise that would put an exact 1/32 on the wrong side of a level of 1/32."""
    return min(1.0, float(f"{p:.12g}"))

"""What a set of a given size can catch, by the exact power of the one-sided McNemar test.

Items are independent and run once. Each is gained with the chance `churn`, and lost with `churn + drop`.
"""

from bisect import bisect_left
from collections.abc import Iterator
from math import fsum, isqrt

from goldengit.stats.binomial import chance, likely

ALPHA = 0.025
POWER = 0.8
MAX_ITEMS = 10_000_000


def power(items: int, drop: float, churn: float = 0, alpha: float = ALPHA) -> float:
    """The chance that the test blocks."""
    if drop < 0 or churn < 0 or drop + 2 * churn > 1 + 1e-12:
        raise ValueError("drop and churn are not negative, and drop + 2 * churn is at most 1")
    flip = min(drop + 2 * churn, 1)
    if not (flip and items and alpha):
        return 0.0
    flips = likely(items, flip, 1e-12)
    blocks = _blocking(min(flips), churn / flip, alpha)
    return fsum(each * blocked for each, blocked in zip(flips.values(), blocks, strict=False))


def _blocking(flips: int, gain: float, alpha: float) -> Iterator[float]:
    """The chance of a block with this many flips, then one more, and so on. `gain` is each flip's chance."""
    most = flips // 2 - 5 * isqrt(flips) - 1  # The most gains that block. This is too few, and rises below.
    p_worse, blocks = (
        fsum(each for k, each in likely(flips, p, 1e-30).items() if k <= most) for p in (0.5, gain)
    )
    while True:
        while most < flips and (more := p_worse + chance(most + 1, flips, 0.5)) <= alpha * (1 + 1e-9):
            most, p_worse = most + 1, more
            blocks += chance(most, flips, gain)
        yield blocks
        # One more flip leaves a tail only from its edge, and only as a gain.
        p_worse -= chance(most, flips, 0.5) * 0.5
        blocks -= chance(most, flips, gain) * gain
        flips += 1


def items_needed(drop: float, churn: float = 0, alpha: float = ALPHA, target: float = POWER) -> int | None:
    """The size at which the power reaches the target; None if that is over `MAX_ITEMS`."""

    def enough(items: int) -> bool:
        return power(items, drop, churn, alpha) >= target

    most = 1
    while not enough(most):
        if most == MAX_ITEMS:
            return None
        most = min(2 * most, MAX_ITEMS)
    return bisect_left(range(most), True, lo=most // 2, key=enough)


def smallest_drop(items: int, churn: float = 0, alpha: float = ALPHA, target: float = POWER) -> float | None:
    """The drop at which the power reaches the target, to within 1e-7; None if no drop is large enough."""
    missed, caught = 0.0, 1 - 2 * churn
    if caught <= 0 or power(items, caught, churn, alpha) < target:
        return None
    while caught - missed > 1e-7:
        drop = (missed + caught) / 2
        missed, caught = (missed, drop) if power(items, drop, churn, alpha) >= target else (drop, caught)
    return caught

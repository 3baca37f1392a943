"""What a set of a given size can catch, by the exact power of the one-sided McNemar test.

Items are independent and run once. Each is gained with the chance `churn`, and lost with `churn + drop`.
"""

from bisect import bisect_left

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
    from goldengit.stats import binomial

    flips, chances = binomial.likely(items, flip, spread=7)
    return float(chances @ binomial.at_most(binomial.critical(flips, alpha), flips, churn / flip))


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

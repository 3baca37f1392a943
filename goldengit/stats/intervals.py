"""95% confidence intervals."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

Z = 1.959963984540054


class Interval(NamedTuple):
    low: float
    high: float


def wilson(passed: float, total: float) -> Interval:
    """For a rate."""
    if not total:
        return Interval(0.0, 1.0)
    centre = (passed + Z * Z / 2) / (total + Z * Z)
    half = Z * sqrt(passed * (total - passed) / total + Z * Z / 4) / (total + Z * Z)
    return Interval(centre - half if passed else 0.0, centre + half if passed < total else 1.0)


def bonett_price(families: Sequence[tuple[float, int]]) -> Interval:
    """For a paired difference in rates, from each family's (summed difference, trials).

    Bonett and Price add one lost and one gained pair to Wald's interval. Here the two are families of
    the mean size, which is their method exactly when every family is one trial of one item.
    """
    if not families:
        return Interval(-1.0, 1.0)
    usual = sum(size for _, size in families) / len(families)
    padded = [*families, (usual, usual), (-usual, usual)]
    total = sum(size for _, size in padded)
    centre = sum(difference for difference, _ in padded) / total
    half = Z * sqrt(sum((difference - centre * size) ** 2 for difference, size in padded)) / total
    return Interval(max(centre - half, -1.0), min(centre + half, 1.0))


def clustered(families: Sequence[tuple[float, int]]) -> Interval | None:
    """For a mean, from each family's (sum, items): Student's, with a cluster-robust standard error.

    It is the usual t interval where every family is one item. One family gives none.
    """
    if len(families) < 2:
        return None
    number, total = len(families), sum(size for _, size in families)
    mean = sum(value for value, _ in families) / total
    spread = sum((value - mean * size) ** 2 for value, size in families) * number / (number - 1)
    half = _student(number - 1) * sqrt(spread) / total
    return Interval(mean - half, mean + half)


def _student(freedom: int) -> float:
    """The 97.5% point, without the third of a second that scipy takes to load.

    From five degrees on it is the series 26.7.5 of Abramowitz and Stegun, which is right to four digits.
    """
    if freedom <= 4:
        return (12.706205, 4.302653, 3.182446, 2.776445)[freedom - 1]
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return Z + sum(term / freedom**power for power, term in enumerate(terms, 1))

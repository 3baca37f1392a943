"""95% confidence intervals."""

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

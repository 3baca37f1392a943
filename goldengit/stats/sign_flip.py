"""The sign-flip test for differences that are any numbers. It needs numpy, so import it late."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

MOST_EXACT = 36
"""Each half then has 2**18 sums, which take a few milliseconds."""
MOST_DRAWS, FEWEST_DRAWS = 99_999, 9_999
SEED = 0


@lru_cache(64)  # A gate asks about the same differences several times.
def tails(differences: tuple[float, ...]) -> tuple[float, float, float]:
    """The chances of a sum that is as low and as high, and the least that either could be."""
    sizes, seen = np.sort(np.abs(differences)), float(np.sum(differences))
    slack = 1e-10 * float(sizes.sum())  # Equal sums differ by rounding.
    if len(sizes) <= MOST_EXACT:
        one, other = _sums(sizes[::2]), np.sort(_sums(sizes[1::2]))
        low = int(np.searchsorted(other, seen + slack - one, "right").sum())
        high = int((len(other) - np.searchsorted(other, seen - slack - one, "left")).sum())
        return low / 2 ** len(sizes), high / 2 ** len(sizes), 0.5 ** len(sizes)
    draws = max(FEWEST_DRAWS, min(MOST_DRAWS, 40_000_000 // len(sizes)))
    random, totals = np.random.PCG64(SEED), np.zeros(draws)
    for start in range(0, len(sizes), 8):  # One random byte picks the signs of eight.
        signs = random.random_raw(draws // 8 + 1).astype("<u8").view(np.uint8)[:draws]
        totals += _sums(sizes[start : start + 8]).take(signs, mode="wrap")
    low, high = int((totals <= seen + slack).sum()), int((totals >= seen - slack).sum())
    return (low + 1) / (draws + 1), (high + 1) / (draws + 1), 1 / (draws + 1)


def _sums(sizes: Numbers) -> Numbers:
    """Under every choice of signs."""
    sums = np.zeros(1)
    for size in sizes:
        sums = np.concatenate([sums - size, sums + size])
    return sums

"""The binomial distribution, on the standard library: importing scipy takes longer than most comparisons."""

from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate
from math import exp, fsum, lgamma, log, log1p


def chance(k: int, n: int, p: float) -> float:
    """P(X = k)."""
    if p in (0, 1) or not 0 <= k <= n:
        return float(k == n * p)
    return exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) + k * log(p) + (n - k) * log1p(-p))


def likely(n: int, p: float, least: float = 1e-300) -> dict[int, float]:
    """Each outcome, in order, with its chance; less those under `least` times that of the likeliest.

    Each is worked out from its neighbour, which keeps more digits than `chance` does.
    """
    low = high = min(n, int((n + 1) * p))
    weights = {low: 1.0}
    while high < n and weights[high] > least:
        weights[high + 1] = weights[high] * (n - high) / (high + 1) * p / (1 - p)
        high += 1
    while low > 0 and weights[low] > least:
        weights[low - 1] = weights[low] * low / (n - low + 1) * (1 - p) / p
        low -= 1
    total = fsum(weights.values())
    return {k: weights[k] / total for k in range(low, high + 1)}


def weighted_at_most(limit: int, coins: Mapping[int, int]) -> float:
    """The chance that the heads weigh at most `limit`, given how many fair coins have each weight."""
    lightest = min(coins)
    heads = likely(coins[lightest], 0.5)
    weighs, at_most = [lightest * k for k in heads], [0.0, *accumulate(heads.values())]
    others = _totals({weight: many for weight, many in coins.items() if weight != lightest})
    return fsum(each * at_most[bisect_right(weighs, limit - total)] for total, each in others.items())


def _totals(coins: Mapping[int, int]) -> dict[int, float]:
    """What the heads may weigh together, with the chance of each."""
    if not coins:
        return {0: 1.0}
    import numpy as np

    least, chances = 0, np.ones(1)
    for weight, many in coins.items():
        heads = likely(many, 0.5, 1e-90)
        wider = np.zeros(len(chances) + weight * (len(heads) - 1))
        for step, each in enumerate(heads.values()):
            wider[step * weight :][: len(chances)] += each * chances
        first, last = np.flatnonzero(wider > 1e-90)[[0, -1]]
        least, chances = least + weight * min(heads) + int(first), wider[first : last + 1]
    return dict(enumerate(chances.tolist(), least))

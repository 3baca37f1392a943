"""How dependably a system passes."""

from collections import Counter
from collections.abc import Iterable
from math import comb


def pass_hat_k(items: Iterable[tuple[int, int]], k: int) -> float | None:
    """The chance that k trials of an item all pass, from each item's (passes, trials).

    Items with fewer than k trials say nothing about it.
    """
    kinds = Counter(item for item in items if item[1] >= k)
    chances = (many * (comb(passes, k) / comb(trials, k)) for (passes, trials), many in kinds.items())
    return sum(chances) / kinds.total() if kinds else None

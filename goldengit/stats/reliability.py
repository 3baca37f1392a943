"""How far repeated trials, or two reviewers, agree."""

from collections import Counter
from collections.abc import Hashable, Iterable
from math import comb


def pass_hat_k(items: Iterable[tuple[int, int]], k: int) -> float | None:
    """The chance that k trials of an item all pass, from each item's (passes, trials).

    Items with fewer than k trials say nothing about it.
    """
    kinds = Counter(item for item in items if item[1] >= k)
    chances = (many * (comb(passes, k) / comb(trials, k)) for (passes, trials), many in kinds.items())
    return sum(chances) / kinds.total() if kinds else None


def kappa(verdicts: Iterable[tuple[Hashable, Hashable]]) -> float | None:
    """Cohen's kappa, from two people's verdicts on the same items; None if all verdicts are alike."""
    pairs = list(verdicts)
    first, second = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    agreed = sum(one == other for one, other in pairs) * len(pairs)
    by_chance = sum(many * second[verdict] for verdict, many in first.items())
    return (agreed - by_chance) / room if (room := len(pairs) ** 2 - by_chance) else None

"""How well two graders agree, and what people would have said where only a machine has graded."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import sqrt
from typing import NamedTuple

from goldengit.stats.intervals import Interval, Z


@dataclass(frozen=True)
class Agreement:
    """A grader against people, where a pass is the positive."""

    tp: int = 0
    fn: int = 0
    """People passed it, and the grader failed it."""
    fp: int = 0
    """People failed it, and the grader passed it."""
    tn: int = 0

    @classmethod
    def of(cls, passes: Iterable[tuple[bool, bool]]) -> "Agreement":
        """From whether people passed each output, and whether the grader did."""
        counts = Counter(passes)
        return cls(counts[True, True], counts[True, False], counts[False, True], counts[False, False])

    @property
    def graded(self) -> int:
        return self.tp + self.fn + self.fp + self.tn

    @property
    def kappa(self) -> float | None:
        """Cohen's. None where both gave everything one verdict, which shows nothing."""
        tp, fn, fp, tn = self.tp, self.fn, self.fp, self.tn
        room = (tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)
        return 2 * (tp * tn - fn * fp) / room if room else None

    def as_json(self) -> dict[str, float | None]:
        return {"graded": self.graded, **vars(self), "kappa": self.kappa}


class Estimate(NamedTuple):
    """What people would have said of everything, from their grades of a random sample."""

    value: float
    interval: Interval
    graded: int


def stratified(
    sizes: Mapping[Hashable, int],
    sample: Mapping[Hashable, Sequence[float]],
    bounds: tuple[float, float],
    known: tuple[float, int] = (0, 0),
) -> Estimate:
    """Prediction-powered inference for a mean, with the machine's verdict as the stratum.

    What was graded counts as it is, and the rest of each stratum is predicted from that. Each stratum gets
    one pseudo-count, half at each bound, so that it has some spread even if people always agreed there.
    `known` is the sum and the number of the values that need no grade.
    """
    total, variance, everything = known[0], 0.0, known[1] + sum(sizes.values())
    for stratum, size in sizes.items():
        values = sample.get(stratum, ())
        weight, rest = len(values) + 1, size - len(values)
        mean = (sum(values) + sum(bounds) / 2) / weight
        spread = (
            sum(each * each for each in values) + sum(each * each for each in bounds) / 2
        ) / weight - mean**2
        total += sum(values) + rest * mean
        variance += spread * rest * (1 + rest / weight)
    value, half = total / everything, Z * sqrt(variance) / everything
    interval = Interval(max(bounds[0], value - half), min(bounds[1], value + half))
    return Estimate(value, interval, sum(map(len, sample.values())))

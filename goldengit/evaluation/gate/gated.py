"""The outcomes of several datasets' gates, and the verdict that they give together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from goldengit.evaluation.comparison.result import Comparison, undecided_json
from goldengit.model.errors import Inconclusive
from goldengit.model.finding import GateVerdict

WORST_FIRST: Sequence[GateVerdict] = ("blocked", "inconclusive", "pass")

GateResult = Comparison | Inconclusive


def verdict_of(outcome: GateResult) -> GateVerdict:
    return "inconclusive" if isinstance(outcome, Inconclusive) else outcome.verdict


@dataclass(frozen=True)
class Gated:
    """What `gate_all` found. It is true only if every dataset passed."""

    datasets: Mapping[str, Comparison | Inconclusive]
    """By name, worst first. An error stands for a dataset that could not be gated."""

    @property
    def verdict(self) -> GateVerdict:
        """The worst: `blocked`, else `inconclusive`, else `pass`."""
        return min(map(verdict_of, self.datasets.values()), key=WORST_FIRST.index)

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def as_json(self) -> dict[str, Any]:
        each = {
            name: undecided_json(found) if isinstance(found, Inconclusive) else found.as_json()
            for name, found in self.datasets.items()
        }
        reasons = dict.fromkeys(reason for found in each.values() for reason in found["reasons"])
        return {"verdict": self.verdict, "reasons": list(reasons), "datasets": each}

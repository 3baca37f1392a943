"""What the system said: a run's results, each beside its item."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any

from goldengit.model.errors import BadInput
from goldengit.model.items.item import Item
from goldengit.model.run import Result, Run, Trial
from goldengit.model.score import Verdict, worst
from goldengit.model.words import did_you_mean


@dataclass(frozen=True)
class Output:
    """One open item of a run, with what was asked and every trial's replies."""

    result: Result
    item: Item | None
    """As the run scored it; None if neither the work tree nor the run's release shows that."""

    @property
    def verdict(self) -> Verdict:
        """The worst of its trials'."""
        return worst(trial.verdict for trial in self.result.trials)

    def as_json(self) -> dict[str, Any]:
        inputs = self.item.inputs if self.item else [None]
        return {
            **{key: getattr(self.result, key) for key in ("id", "slice", "risk", "fingerprint")},
            "input": inputs if self.item and self.item.turns else inputs[0],
            "verdict": self.verdict,
            "trials": list(map(_trial_json, self.result.trials)),
        }


def outputs_of(
    run: Run, items: Mapping[str, Item], withheld: Set[str], ids: Sequence[str], failed: bool
) -> list[Output]:
    """`withheld` are the items that are held out today, whatever they were in the run."""
    shown = {each.id: each for each in run.split(held_out=False) if each.id not in withheld}
    for id in ids:
        if id not in shown:
            raise BadInput(f"{run.name} has no open item {id}", did_you_mean(id, shown))
    chosen = (shown[id] for id in dict.fromkeys(ids or shown))
    return [Output(each, items.get(each.id)) for each in chosen if not (failed and each.is_sound)]


def _trial_json(trial: Trial) -> dict[str, Any]:
    replies = list(trial.replies)
    return {
        "verdict": trial.verdict,
        "reason": trial.reason,
        "output": replies[-1]["output"] if replies else None,
        "tool_calls": [call for reply in replies for call in reply.get("tool_calls", ())],
        "replies": replies,
        "checks": list(map(asdict, trial.checks)),
        "scores": dict(trial.scores),
        "people": trial.people and trial.people._asdict(),
    }

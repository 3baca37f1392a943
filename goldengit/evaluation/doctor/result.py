"""What the doctor found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from goldengit.model.errors import Fix

NO_FIX = Fix("")


@dataclass(frozen=True)
class Probe:
    """How one part of the set-up fared."""

    part: str
    """Such as `target`, `verifier orders.status` or `git remote origin`."""
    status: Literal["ok", "warning", "failed", "skipped"]
    """`skipped` if the part is not set up, or no call to it is safe."""
    message: str
    fix: Fix = NO_FIX


@dataclass(frozen=True)
class Diagnosis:
    """What `doctor` found. It is true if nothing failed."""

    probes: Sequence[Probe]

    @property
    def failed(self) -> list[Probe]:
        return [each for each in self.probes if each.status == "failed"]

    def __bool__(self) -> bool:
        return not self.failed

    def as_json(self) -> dict[str, Any]:
        return {"ok": bool(self), "probes": [asdict(each) for each in self.probes]}

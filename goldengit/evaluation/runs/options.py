"""How a run is to be made. Commands need this to start, and the runner only once they run a system."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypedDict

from goldengit.model.errors import BadInput, Fix
from goldengit.model.items.selection import Filters

if TYPE_CHECKING:
    from goldengit.evaluation.targets import Target
    from goldengit.model.grades import Grades

TIMEOUT = 120.0

Progress = Callable[[int, int], None]
"""Told how many trials are done, and of how many."""


class RunKeywords(TypedDict, total=False):
    """The keywords that `Dataset.run` and `Dataset.gate` share. They follow the flags of the commands."""

    name: str | None
    """Default: the date and time."""
    trials: int | None
    """How many times each item is tried. Default: the setting `trials`."""
    jobs: int | None
    """The most calls at once. Default: as many as help, but one for a callable that is not async."""
    timeout: float | None
    """Seconds for one call."""
    pins: Mapping[str, str]
    """Facts about the system, such as its model."""
    filters: Mapping[str, str | Sequence[str]]
    """As for `Dataset.items`."""
    shard: tuple[int, int] | None
    """`(1, 4)` is the first of four parts."""
    release: bool
    """Include the held-out items."""
    drafts: bool
    resume: str | None
    """A run to go on with, in the way in which it began."""
    failed: str | None
    """A run, of which only the items that did not pass are tried, with today's code."""
    overrides: Mapping[str, Any]
    """Settings for this run alone, such as `{"target.model": "my-model-2"}`. They are pinned."""
    max_cost: float | None
    """Make no further call once the system and the judge have cost this much."""


@dataclass(frozen=True)
class RunOptions:
    target: "Target | None" = None
    name: str | None = None
    at: str | None = None
    trials: int | None = None
    jobs: int | None = None
    timeout: float | None = None
    release: bool = False
    drafts: bool = False
    pins: Mapping[str, str] = field(default_factory=dict)
    filters: Filters = field(default_factory=dict)
    shard: tuple[int, int] | None = None
    resume: str | None = None
    failed: str | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    max_cost: float | None = None
    baseline: bool = False
    """Refuse at once a run that could never be the baseline. Keeping it is up to the caller."""
    promote: bool = False
    """Whether the caller will make it the baseline, so that a resume does too."""
    why: str | None = None
    grades: "Grades | None" = None
    """Those that count, where a gate does not believe all of the work tree's."""

    def __post_init__(self) -> None:
        require_use(self.why, self.baseline or bool(self.resume))
        if self.jobs is not None and not 1 <= self.jobs <= 1024:
            raise BadInput(f"a run has 1 to 1,024 jobs, not {self.jobs}")
        if self.max_cost is not None and not self.max_cost > 0:
            raise BadInput(f"a limit on cost is above 0, not {self.max_cost:g}")
        if self.failed and self.resume:
            raise BadInput("a run is either resumed, or its failed items are tried anew")
        if self.timeout is not None and not 0 < self.timeout <= 86_400:
            raise BadInput(f"a timeout is above 0 seconds and at most a day, not {self.timeout:g}")


def require_use(why: str | None, baseline: bool) -> None:
    if why is not None and not baseline:
        raise BadInput("a reason is kept only with a new baseline", Fix("set one", "--baseline"))


def parse_pins(pairs: Iterable[str]) -> dict[str, str]:
    pins = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if not (key and value):
            raise BadInput(f"the pin `{pair}` is not KEY=VALUE", "write it like model=my-model-2")
        pins[key] = value
    return pins


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    """A value is a number or a boolean where it looks like one, and JSON where it starts like that."""
    from goldengit.model.parsing.yaml_reader import typed

    overrides = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.partition("="))
        if not (name and text):
            raise BadInput(f"`{name}` is not SETTING=VALUE", "write it like target.model=my-model-2")
        overrides[name] = typed(text)
        if text.startswith(("{", "[")) or ".parameters." in name:
            with suppress(ValueError):
                overrides[name] = json.loads(text)
    return overrides

"""A dataset's settings. Each is described once, with its default, in parsing/schemas/dataset.json.

The classes here only give those names their types, and a test holds them to the schema.
"""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from goldengit.model.parsing import yaml_reader
from goldengit.model.parsing.schema import Schema, require_known_format
from goldengit.model.score import SPENDING, scorer_of

FORMAT = 1
SETTINGS_SCHEMA = Schema("dataset")


class Section:
    """Settings as attributes: what the file says, else the default, else None."""

    def __init__(self, values: Mapping[str, Any], schema: Mapping[str, Any]) -> None:
        self.values = values
        """As the file has them, with no default filled in."""
        self._schema = schema

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Section) and self.values == other.values

    if not TYPE_CHECKING:  # So that a type checker knows only the declared names.

        def __getattr__(self, name):
            if name.startswith("_") or name not in self._schema["properties"]:
                raise AttributeError(name)
            part = self._schema["properties"][name]
            value = self.values.get(name, part.get("default"))
            if part.get("type") == "object" and "properties" in part and (value or "required" not in part):
                hint = type(self).__annotations__[name]
                value = getattr(hint, "__args__", [hint])[0](value or {}, part)
            setattr(self, name, value)
            return value


class PolicySettings(Section):
    reviewers: int
    roster: Sequence[str]


class HeldOutSettings(Section):
    ignore: Sequence[str]
    remote: str | None


class PersonalDataSettings(Section):
    allow: Sequence[str]


class JudgeSettings(Section):
    base_url: str
    model: str
    api_key_env: str | None
    parameters: Mapping[str, Any]
    timeout: float
    instructions: str | None

    @cached_property
    def identity(self) -> str:
        """The model, and a hash of the parameters and the instructions."""
        from goldengit.model.items.fingerprint import digest

        # Runs in format 1 hashed the parameters with this text. So do we, and their items still pair.
        with open(os.path.join(os.path.dirname(__file__), "parsing", "judge_seed.json"), "rb") as file:
            hashed = digest([json.load(file), self.parameters, *filter(None, [self.instructions])], 8)
        return f"{self.model}@{hashed}"

    @property
    def endpoint(self) -> Mapping[str, Any]:
        """For `Chat`. Reasoning models reject the default temperature, so that is only preferred."""
        return self.values if "parameters" in self.values else {**self.values, "preferred": self.parameters}


class GateSettings(Section):
    alpha: float
    max_new_errors: float
    min_coverage: float
    confirm: int
    max_drop: float
    min_pass_rate: float
    min_judge_kappa: float
    max_lost: int | None
    drop: bool
    slice: bool
    high_risk: bool
    errors: bool
    forbidden_call: bool
    schema: bool
    behaviour: bool
    scores: Mapping[str, Mapping[str, Any] | bool]


class AuditSettings(Section):
    min_slice: int
    review_days: int
    max_synthetic: float
    min_agreement: float
    min_runs: int
    max_drift: float


class SliceSettings(NamedTuple):
    minimum: int | None = None
    watch: Sequence[str] = ()


class ScorerSettings(NamedTuple):
    function: str | None = None
    command: str | None = None
    rubric: str | None = None
    metric: str | None = None
    where: Mapping[str, str | Sequence[str]] = {}
    min: float | None = None
    max: float | None = None
    better: Literal["higher", "lower"] | None = None
    files: Sequence[str] = ()
    timeout: float = 60

    @property
    def is_code(self) -> bool:
        return bool(self.function or self.command)

    @property
    def is_check(self) -> bool:
        return self.min is not None or self.max is not None

    @property
    def lower_is_better(self) -> bool:
        return self.better == "lower" if self.better else self.max is not None and self.min is None


class ScoreGate(NamedTuple):
    """What the gate holds one score to."""

    tolerance: float | None
    """None where it has only limits, and is not tested against the baseline."""
    is_relative: bool
    limits: Mapping[Literal["min", "max", "p95"], float]


_LIMITS: Sequence[Literal["min", "max", "p95"]] = ("min", "max", "p95")
LATENCY_TOLERANCE = "25%"
"""Two machines differ by a tenth as a matter of course, and a plain test would block on that."""


class Waiver(NamedTuple):
    reason: str
    item: str = ""
    """Empty for all the open items in `path`."""
    rule: Literal["leak", "personal_data"] = "leak"
    path: str = ""


class Settings(Section):
    format: int
    decision: str | None
    owner: str | None
    release_branch: str
    policy: PolicySettings
    held_out: HeldOutSettings
    personal_data: PersonalDataSettings
    target: str | Mapping[str, Any] | None
    tools: Mapping[str, Mapping[str, Any]] | None
    profiles: Mapping[str, Mapping[str, str]]
    pins: Mapping[str, str]
    judge: JudgeSettings | None
    verifiers: Mapping[str, Mapping[str, Mapping[str, Any]]]
    reset: str | None
    prices: Mapping[str, Mapping[str, float]]
    trials: int
    gate: GateSettings
    audit: AuditSettings

    def __init__(self, values: Mapping[str, Any] = {"format": FORMAT}, source: bytes = b"") -> None:
        super().__init__(values, SETTINGS_SCHEMA.root)
        self.source = source

    @cached_property
    def slices(self) -> Mapping[str, SliceSettings]:
        return {name: SliceSettings(**entry) for name, entry in self.values.get("slices", {}).items()}

    @cached_property
    def scorers(self) -> Mapping[str, ScorerSettings]:
        return {name: ScorerSettings(**entry) for name, entry in self.values.get("scorers", {}).items()}

    @cached_property
    def gated(self) -> Sequence[str]:
        """The scorers and scores that can block."""
        return [name for name in {**self.scorers, **self.gate.scores} if self.score_gate(name)]

    @cached_property
    def reported(self) -> Sequence[str]:
        """The gated scores that only the system or another tool can give."""
        return [name for name in self.gated if scorer_of(name) not in (*self.scorers, *SPENDING)]

    def score_gate(self, name: str) -> ScoreGate | None:
        """None for a score that is only shown. An entry for a scorer holds for each of its scores."""
        is_declared = scorer_of(name) in self.scorers
        entry = self.gate.scores.get(name, self.gate.scores.get(scorer_of(name), is_declared))
        if entry is False:
            return None
        entry = {} if entry is True else entry
        limits = {key: entry[key] for key in _LIMITS if key in entry}
        if limits and not (is_declared or "tolerance" in entry):
            return ScoreGate(None, False, limits)
        tolerance = str(entry.get("tolerance", LATENCY_TOLERANCE if name == "seconds" else 0))
        is_relative = tolerance.endswith("%")
        return ScoreGate(
            float(tolerance.removesuffix("%")) / (100 if is_relative else 1), is_relative, limits
        )

    @cached_property
    def directions(self) -> Mapping[str, bool]:
        """For the scorers and scores of which these settings speak, whether lower is better."""
        said = {name: each.lower_is_better for name, each in self.scorers.items()}
        for name, entry in self.gate.scores.items():
            if not isinstance(entry, bool) and "better" in entry:
                said[name] = entry["better"] == "lower"
        return said | dict.fromkeys(SPENDING, True)

    def lower_is_better(self, name: str) -> bool:
        return self.directions.get(name, self.directions.get(scorer_of(name), False))

    def with_pins(self, pins: Mapping[str, str]) -> "Settings":
        """A run's `model` pin says which price its tokens have."""
        model = {"model": pins["model"]} if "model" in pins else {}
        return Settings({**self.values, "pins": {**self.pins, **model}})

    def with_gate(self, **changes: Any) -> "Settings":
        return Settings({**self.values, "gate": {**self.gate.values, **changes}})

    @cached_property
    def waivers(self) -> Sequence[Waiver]:
        return [Waiver(**entry) for entry in self.values.get("waivers", ())]

    def waived(self, rule: str) -> set[tuple[str, str]]:
        """The item and the path of each waiver of a rule."""
        return {(each.item, each.path.removeprefix("./")) for each in self.waivers if each.rule == rule}

    @property
    def output(self) -> str | None:
        """The setting `target.output`."""
        return self.target.get("output") if isinstance(self.target, Mapping) else None

    @property
    def cwd(self) -> str | None:
        """The setting `target.cwd`."""
        return self.target.get("cwd") if isinstance(self.target, Mapping) else None

    @property
    def isolated(self) -> bool:
        """The setting `target.isolated`."""
        return isinstance(self.target, Mapping) and self.target.get("isolated", False)

    def get(self, name: str) -> Any:
        """A setting by a name such as `gate.alpha`."""
        return reduce(getattr, name.split("."), self)

    def line(self, name: str) -> int:
        return yaml_reader.line_of(self.source, tuple(name.split(".")))


def read_settings(source: bytes, path: str) -> Settings:
    document = yaml_reader.read(source, path)
    require_known_format(document, path, FORMAT)
    return Settings(SETTINGS_SCHEMA.accept_file(document, source, path), source)

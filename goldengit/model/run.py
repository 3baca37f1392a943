"""A run: the verdicts of one system on one snapshot, and everything that was pinned for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from goldengit.model.items.item import Item
from goldengit.model.reply import Reply
from goldengit.model.score import DECLARED, GRADED, REPLY, SCORED, SOUND, Score, Verdict, scorer_of
from goldengit.model.snapshot import Snapshot
from goldengit.model.spending import NOTHING, Spent

WHOLE = 0.95
"""A run's rate stands for a dataset only if it has verdicts for this share of the items."""


class _Replies:
    """A field that may be given a function in place of its value. It is then read anew on each use."""

    def __get__(self, trial: object, owner: object = None) -> Sequence[Reply]:
        replies = () if trial is None else vars(trial)["replies"]
        return replies() if callable(replies) else replies

    def __set__(self, trial: object, replies: Sequence[Reply] | Callable[[], Sequence[Reply]]) -> None:
        vars(trial)["replies"] = replies


class Graded(NamedTuple):
    """People's word on a trial's output."""

    verdict: Literal["pass", "fail"]
    by: Sequence[str]
    """Those who said so."""
    note: str
    machine: Verdict
    """What the trial had without it."""


@dataclass(frozen=True)
class Trial:
    """One attempt at one item. Git keeps its verdicts and numbers, and not its reasons and replies."""

    verdict: Verdict
    checks: Sequence[Score] = ()
    """A score for each criterion of the item, and from each scorer of dataset.yaml."""
    reason: str = ""
    """Why it did not pass."""
    replies: _Replies = _Replies()
    """One for each turn. Those of a saved run are read from its file when you ask for them."""
    seconds: float | None = None
    values: Mapping[str, float] = field(default_factory=dict)
    """The numbers that no check gave: those that were reported with the reply, and each field's accuracy."""
    spent: Spent = NOTHING
    output_hash: str = ""
    """Of every turn's output, calls and sources. People's grades go by it."""
    people: Graded | None = None
    """Their grade, which `verdict` follows. It is looked up when a run is read, and never stored in one."""

    @property
    def is_overruled(self) -> bool:
        return bool(self.people and self.people.machine != self.verdict)

    @property
    def without_people(self) -> "Trial":
        """Only its verdict goes back, which is all that a test of totals looks at."""
        return self.but(verdict=self.people.machine, people=None) if self.people else self

    def but(self, **changes: Any) -> "Trial":
        """A changed copy, whose replies stay on disk."""
        return replace(self, **{"replies": vars(self)["replies"], **changes})

    @cached_property
    def scores(self) -> Mapping[str, float]:
        """Every number by name, with `cost`, `tokens` and `seconds`."""
        found, turns = dict(self.values), dict[str, list[float]]()
        for score in self.checks:
            if score.value is not None:
                built_in = "meaning" if score.by.startswith("judge") else "similarity"
                name = built_in if score.criterion == "reference" else score.criterion.removeprefix(DECLARED)
                turns.setdefault(name, []).append(score.value)
        found |= {name: sum(values) / len(values) for name, values in turns.items()}
        spending = {"cost": self.spent.cost, "tokens": self.spent.tokens, "seconds": self.seconds}
        return found | {name: value for name, value in spending.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Result:
    """One item in one run, with all that a comparison needs to know of the item."""

    id: str
    fingerprint: str
    trials: Sequence[Trial]
    """At least as many as the run planned. One that has no result is unverified."""
    slice: str = ""
    risk: str = "medium"
    scenario: str = ""
    source: str = ""
    family: str = ""
    """The item that this one paraphrases; empty if it is its own."""
    held_out: bool = False
    judge: str = ""
    """The model that grades it, with a hash of its parameters; empty if none does."""
    scorers: str = ""
    """The versions of its scorers, such as `reference=2 scorers.tone=3f9a2c1d`. A first is left out."""
    failure_type: str = ""
    scores_only: bool = False
    """Whether nothing is known to pass or fail it. Then even its crashes are not in the pass rate."""
    label: str = ""
    """The right answer, where that is one of a few that many items share."""
    answered: tuple[str, ...] = ()
    """The label that each trial gave; empty where it gave none of the known ones."""

    @property
    def in_pass_rate(self) -> bool:
        return not self.scores_only or any(trial.verdict in (*GRADED, "invalid") for trial in self.trials)

    @property
    def is_sound(self) -> bool:
        """Whether every trial passed, or had nothing to pass and was measured."""
        return all(trial.verdict in SOUND for trial in self.trials)

    @property
    def declared(self) -> dict[str, str]:
        """The pin of each scorer of dataset.yaml that applies; empty where it could not be run."""
        words = (word.partition("=") for word in self.scorers.split()) if DECLARED in self.scorers else ()
        return {scorer_of(name): pin for name, _, pin in words if name.startswith(DECLARED)}

    @property
    def built_in(self) -> str:
        """`scorers`, less those of dataset.yaml."""
        return self.scorers.partition(DECLARED)[0].strip()

    def with_declared(self, pins: Mapping[str, str]) -> Self:
        words = (f"{DECLARED}{name}={pin}" for name, pin in sorted(pins.items()))
        return replace(self, scorers=" ".join([*self.built_in.split(), *words]))

    @property
    def passed(self) -> bool:
        """In every trial."""
        return all(trial.verdict == "pass" for trial in self.trials)

    @property
    def grading(self) -> tuple[str, str]:
        return self.judge, self.scorers

    def graded_otherwise(self, other: "Result") -> set[str]:
        """The criteria that the two results had scored by different versions of a scorer, or other models."""
        mine, theirs = (
            {s.criterion: s.by for trial in each.trials for s in trial.checks} for each in (self, other)
        )
        if not (mine and theirs):
            return set()
        versions = {word.partition("=")[0] for word in set(self.scorers.split()) ^ set(other.scorers.split())}
        judges = {name: {by, theirs.get(name, "")} for name, by in mine.items()}
        models = {
            name
            for name, both in judges.items()
            if len(both) > 1 and all(by.startswith("judge:") for by in both)
        }
        parts = {name for name in (*mine, *theirs) if DECLARED + scorer_of(name) in versions}
        parts = {name for name in parts if name.startswith(DECLARED)}
        return models | parts | (versions | {REPLY} if self.built_in != other.built_in else set())

    @classmethod
    def of(cls, item: Item, snapshot: Snapshot, trials: Sequence[Trial]) -> Self:
        family = snapshot.family(item)
        return cls(
            item.id,
            item.fingerprint,
            trials,
            item.slice,
            item.risk,
            item.fields.get("scenario", ""),
            item.fields.get("source", ""),
            "" if family == item.id else family,
            item.held_out,
            failure_type=item.fields.get("failure_type", ""),
        )


@dataclass(frozen=True)
class Run:
    """The results of one system on one snapshot of a dataset, with all that identifies both."""

    name: str
    dataset: str
    version: str | None
    """The last release of the snapshot that was scored."""
    released: bool
    """Whether the items were exactly those of that release."""
    digest: str
    """A hash of the items and the settings."""
    created: str
    """UTC, in ISO 8601 with microseconds, so that it orders runs."""
    commit: str | None
    dirty: bool
    """Whether a tracked file differed from that commit."""
    results: Mapping[str, Result] = field(repr=False)
    """Every item that the run set out to score, by id. Held-out ones are here only with `release`."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """What identifies the system, such as its model and prompt."""
    trials: int = 1
    """How many were planned for each item."""
    finished: bool = True
    """False until every planned trial has been tried."""
    release: bool = False
    """Whether the run included the held-out slice."""
    drafts: bool = False
    retired: Sequence[str] = field(default=(), repr=False)
    """The snapshot's retired items: they are absent on purpose."""
    left_out: int = 0
    """How many active items a filter or a shard kept out of the run."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """What it takes to resume the run. Never a secret."""
    withdrawn: Sequence[Result] = field(default=(), repr=False)
    """Released items that are neither active nor retired, so the run lacks them. They have no trials."""
    retired_held_out: Sequence[str] = field(default=(), repr=False)
    """As `retired`, for the held-out slice. They are apart because git never sees a held-out id."""
    sealed: "Tally | None" = None
    """The totals of held-out results that are in DVC and were not read."""
    code: tuple[str, ...] = field(default=(), repr=False)
    """Hashes of the system's files and settings. Two runs that share one scored the same code."""
    crashes_retried: int = 0
    """The trials that ended in an error, and that a resume replaced."""
    lower_is_better: tuple[str, ...] = field(default=(), repr=False)
    """The scorers and scores of which the settings say so."""
    labels: tuple[str, ...] = field(default=(), repr=False)
    """The answers that many items share, where the task is to pick one."""
    stopped: str = ""
    """Why it ended early, if it is unfinished for a reason of its own."""
    grades: Any = field(default=None, repr=False, compare=False)
    """Where its verdicts follow people's: the grades that were looked up. They are never stored in a run."""
    retried_alone: int = 0
    """The trials that ended in an error beside other calls, and that a second try alone replaced."""

    def split(self, held_out: bool) -> list[Result]:
        return [result for result in self.results.values() if result.held_out == held_out]

    @property
    def judge(self) -> str:
        """The model and the hash of the judge that it was graded with; empty if there was none."""
        return self.pins.get("grader", "").rpartition("rules-")[2].partition("+")[2]

    def has_code_of(self, other: "Run") -> bool:
        """Whether the two runs are known to have scored the same code."""
        return not set(self.code).isdisjoint(other.code)

    @property
    def is_for_baseline(self) -> bool:
        """Whether it was begun in order to become the baseline."""
        return self.options.get("baseline") is not None

    @property
    def has_outputs(self) -> bool:
        """Whether its replies and reasons were read. A trial that crashed has only a reason."""
        return any(
            trial.reason or trial.replies for each in self.split(held_out=False) for trial in each.trials
        )

    @property
    def held_out_tally(self) -> "Tally":
        return self.sealed or Tally.of(self.split(held_out=True))


@dataclass(frozen=True)
class Tally:
    """The counts behind a pass rate. `passed` and `scored` count trials."""

    items: int = 0
    passed: int = 0
    scored: int = 0
    covered: int = 0
    """The items that have a verdict for every trial."""
    effective: float = 0
    """Kish's effective sample size: trials of one item, and paraphrases, are not independent."""

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        items = passed = covered = 0
        families: dict[str, int] = {}
        for result in results:
            verdicts = [trial.verdict for trial in result.trials if trial.verdict in SCORED]
            items += 1
            if not result.in_pass_rate:
                covered += all(trial.verdict in ("measured", "error") for trial in result.trials)
                continue
            passed += verdicts.count("pass")
            covered += len(verdicts) == len(result.trials)
            family = result.family or result.id
            families[family] = families.get(family, 0) + len(verdicts)
        scored = sum(families.values())
        return cls(items, passed, scored, covered, scored**2 / (sum(n * n for n in families.values()) or 1))

    @property
    def rate(self) -> float | None:
        return self.passed / self.scored if self.scored else None

    def covers(self, share: float) -> bool:
        return not self.items or self.covered / self.items >= share


@dataclass(frozen=True)
class Listed:
    """One entry in a list of runs."""

    run: Run
    """Without its results, which `Dataset.show_run` reads."""
    open: Tally
    """The totals of its open items."""
    kept: bool
    baseline: Literal["current", "earlier"] | None = None

    @property
    def is_whole(self) -> bool:
        """Whether its figures can be set beside other runs': it scored all active items, and no drafts."""
        run, tally = self.run, self.open
        return run.finished and not (run.left_out or run.drafts) and tally.covered > 0 and tally.covers(WHOLE)

    def as_json(self) -> dict[str, Any]:
        about = ("name", "version", "released", "created", "finished", "left_out", "pins")
        marks = {"kept": self.kept, "baseline": self.baseline == "current"}
        return {key: getattr(self.run, key) for key in about} | asdict(self.open) | marks

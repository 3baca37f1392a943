"""The scorers that dataset.yaml declares: which apply to an item, what pins them, and running them."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from goldengit.clients.limit import Limit
from goldengit.clients.redaction import Secrets
from goldengit.clients.retries import Failure
from goldengit.evaluation import targets
from goldengit.evaluation.grading.scorer_answers import bounded, scores_in
from goldengit.evaluation.runs.preflight import RUBRIC_NEEDS_JUDGE
from goldengit.evaluation.runs.stopping import Stopping
from goldengit.evaluation.targets.limits import limit_for
from goldengit.evaluation.targets.protocol import Attempt, Call, Host, Memory, Place
from goldengit.model.errors import BadInput
from goldengit.model.items.fields import FINGERPRINTED, LIFECYCLE
from goldengit.model.items.fingerprint import digest
from goldengit.model.items.item import Item
from goldengit.model.items.selection import fits
from goldengit.model.reply import Reply
from goldengit.model.score import DECLARED, Score, unverified
from goldengit.model.scorer_context import ScorerContext
from goldengit.model.settings import ScorerSettings
from goldengit.model.tree import Tree
from goldengit.scorers import retrieval
from goldengit.scorers.json_values import parse
from goldengit.scorers.registry import Question

if TYPE_CHECKING:
    from goldengit.evaluation.grading.judge import Judge

VERSION = 1
"""It rises when a metric could give another number, or the judge is asked about a rubric in other words."""
_NOT_FOR_SCORERS = {*FINGERPRINTED, *LIFECYCLE, "id", "author", "created", "held_out"}
_RUBRIC = "Taking all its replies together, how fully does the system meet this rubric?\nRubric: "


@dataclass(eq=False)
class Scorers:
    """Nothing is started until a reply is scored. Use it as a context, so that its processes end."""

    settings: Mapping[str, ScorerSettings]
    tree: Tree | None
    """Where their source is."""
    place: Callable[[], Place]
    """Where they run."""
    secrets: Secrets
    judge: "Judge | None"
    trusted_items: Mapping[str, Item] = field(default_factory=dict)
    """What stands in for an item's own labels and metadata, which a branch may have changed."""
    budget: Stopping = field(default_factory=Stopping)
    """For the judge's calls on stored outputs."""
    jobs: int | None = None
    _calls: dict[str, tuple[Call, Limit]] = field(default_factory=dict)
    _cleanup: ExitStack = field(default_factory=ExitStack)
    _starting: threading.Lock = field(default_factory=threading.Lock)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *error: object) -> None:
        self._calls.clear()
        self._cleanup.close()

    @cached_property
    def pins(self) -> Mapping[str, str]:
        return {name: self._pin(scorer) for name, scorer in self.settings.items()}

    def of(self, item: Item) -> list[str]:
        """The names of those that apply."""
        labelled = self.trusted_items.get(item.id, item)
        return [
            name
            for name, scorer in self.settings.items()
            if fits(labelled, scorer.where) and (not scorer.metric or retrieval.has_relevant(item))
        ]

    @property
    def has_code(self) -> bool:
        return any(scorer.function or scorer.command for scorer in self.settings.values())

    def width(self) -> int:
        return sum(limit.width for _, limit in list(self._calls.values()))

    def pins_of(self, item: Item) -> dict[str, str]:
        """Code may read any field of an item, so those that its fingerprint leaves out are pinned here."""
        pins = {name: self.pins[name] for name in self.of(item)}
        if not (coded := [name for name in pins if self.settings[name].is_code]):
            return pins
        fields = self._trusted(item).fields
        rest = {name: value for name, value in fields.items() if name not in _NOT_FOR_SCORERS}
        return pins | {name: digest([pins[name], rest], 8) for name in coded}

    def _trusted(self, item: Item) -> Item:
        theirs = self.trusted_items.get(item.id, item)
        return theirs if theirs.fingerprint == item.fingerprint else item

    def prepare(self, items: Iterable[Item]) -> None:
        """Raise `BadInput` now if one that these items need cannot be started."""
        for name in {name for item in items for name in self.of(item)} if self.settings else ():
            self.start(name)

    def start(self, name: str) -> None:
        scorer = self.settings[name]
        if scorer.function or scorer.command:
            self._connected(name)
        elif scorer.rubric and self.judge:
            self.judge.connect()

    def score(
        self, name: str, item: Item, replies: Sequence[Reply], spent: list[Reply], afresh: bool = False
    ) -> list[Score]:
        """The judge's replies are added to `spent`."""
        scorer = self.settings[name]
        if scorer.metric:
            found = {"": retrieval.measure(scorer.metric, item, replies)}
        elif scorer.rubric and self.judge:
            question = Question(_RUBRIC + scorer.rubric, min_score=0)
            found = {"": self.judge.ask(item, replies, question, spent, afresh)}
        elif scorer.rubric:
            found = {"": unverified(RUBRIC_NEEDS_JUDGE)}
        else:
            found = self._by_code(name, item, replies)
        ending = next((reply["finish_reason"] for reply in replies if "finish_reason" in reply), None)
        scores = []
        for key, each in found.items():
            score, label = bounded(each, scorer), self.secrets.hide(f"{name}.{key}" if key else name)
            if ending and score.verdict == "pass":
                score = replace(score, verdict="unverified", reason=f"the reply was cut off: {ending}")
            if score.verdict in ("fail", "unverified"):
                score = replace(score, reason=f"{label}: {score.reason or 'failed'}")
            scores.append(replace(score, criterion=DECLARED + label))
        return scores

    def _by_code(self, name: str, item: Item, replies: Sequence[Reply]) -> dict[str, Score]:
        context = ScorerContext(
            self._trusted(item), item.inputs[-1], replies[-1]["output"], replies[-1], tuple(replies)
        )
        is_command = bool(self.settings[name].command)
        request: Any = context.as_json() if is_command else context
        try:
            call, limit = self._connected(name)
            answer = limit.call(lambda slot: call(request, Attempt(True, Memory(slot))))
        except Failure as failure:
            return {"": unverified(str(failure))}
        if is_command and isinstance(answer, str):
            with suppress(ValueError):
                answer = parse(answer.lower())
        return scores_in(answer)

    def _connected(self, name: str) -> tuple[Call, Limit]:
        """Each has processes of its own, so that its crash is no other scorer's, and never the system's."""
        with self._starting:
            if name not in self._calls:
                scorer, place = self.settings[name], self.place()
                host = Host(
                    place.root,
                    scorer.timeout,
                    place.variables,
                    False,
                    self._cleanup,
                    self.secrets,
                    place.import_path,
                )
                named = {"function": scorer.function} if scorer.function else {"command": scorer.command}
                try:
                    with self.secrets.hidden_in_errors():
                        self._calls[name] = targets.connect(named, host), limit_for(named, host, self.jobs)
                except BadInput as error:
                    raise BadInput(f"the scorer {name}: {error.message}", error.fix) from None
            return self._calls[name]

    def _pin(self, scorer: ScorerSettings) -> str:
        """Which items it scores, how long it may take and which way is better change no score."""
        said = [scorer.function, scorer.command, scorer.rubric, scorer.metric]
        bounds = [None if bound is None else float(bound) for bound in (scorer.min, scorer.max)]
        if self.tree and scorer.is_code:
            from goldengit.evaluation.grading.scorer_source import source_of

            return digest([said, bounds, source_of(scorer, self.tree)], 8)
        return digest([said, bounds, VERSION, scorer.rubric and self.judge and self.judge.identity], 8)

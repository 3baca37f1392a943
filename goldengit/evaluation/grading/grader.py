"""From an item and its replies to a verdict. `run`, `record`, `regrade` and pytest all grade here."""

import dataclasses
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, get_args

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.grading.declared import Scorers
from goldengit.evaluation.grading.numbers import spent_by, values_of, with_judge
from goldengit.evaluation.runs.preflight import missing_judge
from goldengit.evaluation.targets.protocol import Place
from goldengit.model.grades import Grades, Key
from goldengit.model.items.item import Item
from goldengit.model.reply import Flag, Reply
from goldengit.model.run import Result, Trial
from goldengit.model.score import DECLARED, REPLY, Score, Verdict, fail, scorer_of, unverified, worst
from goldengit.model.settings import Settings
from goldengit.model.words import shorten
from goldengit.scorers import declared_tools
from goldengit.scorers.normalise import fold
from goldengit.scorers.people import output_hash
from goldengit.scorers.registry import SCORERS, Check, Judged, checks_of
from goldengit.scorers.text import text_of
from goldengit.storage import grades as stored_grades
from goldengit.storage.dvc import attachments
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.runs.files import bare_trial
from goldengit.storage.workspace import Workspace

if TYPE_CHECKING:
    from goldengit.evaluation.grading.judge import Judge


_NOT_ASKED = unverified("the judge was not asked, as people have graded this output")
_AS_BEFORE = "as the judge said when people graded this output"
_NO_REPLY = unverified("there is no reply to check")
_BARE = unverified(
    "the reply is data with no text as `output`: name the answer's field as `target.output` in dataset.yaml"
)
_SAYS_NOTHING = re.compile(r"""(?:[\s.…`",\[\]]|<\|\w{1,30}\|>|</s>)*+""").fullmatch
"""Only dots, an empty code fence or list, or a model's end-of-text token."""


class Stop(NamedTuple):
    """Why a trial ended before its last reply."""

    verdict: Literal["error", "unverified"]
    reason: str


def _may_need_judge(checks: Iterable[Check]) -> bool:
    return any(check.scorer.flag or check.needs_judge for check in checks)


@dataclass(frozen=True)
class Grader:
    secrets: Secrets
    judge: "Judge | None"
    scorers: Scorers
    """Whoever grades enters this, so that their processes end."""
    settings: Settings
    grades: Grades = dataclasses.field(default_factory=Grades)
    """The judge is not paid for an output that people have graded."""
    afresh: bool = False
    """Whether the judge is asked even what it has answered before."""

    @classmethod
    def of(
        cls, settings: Settings, workspace: Workspace | None = None, scorers: Scorers | None = None
    ) -> Self:
        """The workspace has the attachments and the scorers' code. `scorers` replace the settings' own."""
        root, judge = workspace.repo.root if workspace else Path.cwd(), None
        secrets = Secrets(settings.values, root)
        if settings.judge:
            from goldengit.evaluation.grading.wrong_answers import TriedJudge
            from goldengit.storage.verdict_cache import VerdictCache

            judge = TriedJudge(
                settings.judge,
                lambda item: attachments.sources(workspace, [item]) if workspace else {},
                secrets,
                VerdictCache(workspace.repo) if workspace else None,
            )
        tree = WorkTree(workspace.repo) if workspace else None
        own = scorers or Scorers(settings.scorers, tree, lambda: Place(root), secrets, judge)
        return cls(
            secrets, judge, own, settings, stored_grades.load(workspace) if workspace and judge else Grades()
        )

    def with_grades(self, grades: Grades | None) -> Self:
        return self if grades is None else replace(self, grades=grades)

    @property
    def field(self) -> str | None:
        """The setting `target.output`."""
        return self.settings.output

    def width(self) -> int:
        """How many trials are best graded at once just now. 0 if no grading waits on anything."""
        judges = {each for each in (self.judge, self.scorers.judge) if each and each.is_connected}
        return sum(each.limit.width for each in judges) + self.scorers.width()

    def cap(self, jobs: int | None) -> None:
        self.scorers.jobs = jobs
        for judge in (self.judge, self.scorers.judge):
            if judge and jobs:
                judge.limit.cap(jobs)

    def checks(self, item: Item) -> list[Check]:
        """The item's own, and that of the declared tools, which alone makes no item a test."""
        own, tools = checks_of(item), self.settings.tools
        return [*own, declared_tools.check_of(tools)] if own and tools is not None else list(own)

    def prepare(self, items: Sequence[Item]) -> None:
        """Raise `BadInput` now if these items may need a judge or a scorer that cannot be had."""
        if self.judge and any(_may_need_judge(checks_of(item)) for item in items):
            self.judge.connect()
        self.scorers.prepare(items)

    @property
    def pin(self) -> str:
        """The run's `grader` pin. Its number rises with the version of any built-in scorer."""
        rules = f"rules-{1 + sum(scorer.version - 1 for scorer in SCORERS.values())}"
        return f"{rules}+{self.judge.identity}" if self.judge else rules

    def scores(self, item: Item) -> bool:
        """Whether there is any point in asking the system about the item."""
        return bool(checks_of(item) or self.scorers.of(item) or self.settings.reported)

    def signed(self, result: Result, item: Item) -> Result:
        """The result with what grades it. The replies have no part in that, so a crash unpairs nothing."""
        checks, pins = checks_of(item), self.scorers.pins_of(item)
        judge = self.judge.identity if self.judge and _may_need_judge(checks) else ""
        versions = {f"{each.field}={each.version}" for each, _, _ in checks if each.version > 1}
        if checks and self.settings.tools is not None:
            versions.add(f"{declared_tools.TOOLS}={declared_tools.identity(self.settings.tools)}")
        scorers = " ".join([*sorted(versions), *(f"{DECLARED}{name}={pins[name]}" for name in sorted(pins))])
        if result.grading == (judge, scorers) and (checks or pins or result.scores_only):
            return result
        scores_only = not (checks or any(self.scorers.settings[name].is_check for name in pins))
        return replace(result, judge=judge, scorers=scorers, scores_only=scores_only)

    def grade(
        self,
        item: Item,
        replies: Sequence[Reply],
        known: Mapping[tuple[str, int | None], Score] = {},
        stop: Stop | None = None,
        seconds: float | None = None,
    ) -> Trial:
        """One trial, from a reply to each turn. `known` has scores that were given elsewhere."""
        checks, turns, declared = self.checks(item), len(item.inputs), self.scorers.of(item)
        reported = bool(self.settings.reported) or any("scores" in reply for reply in replies)
        if not (checks or declared or reported or (stop and replies)):
            return Trial("invalid", reason="the item has nothing to check")
        faults = (_fault(reply, n, checks, bool(declared or reported)) for n, reply in enumerate(replies, 1))
        answered, fault = next(((n, fault) for n, fault in enumerate(faults) if fault), (len(replies), ""))
        scores = []
        if fault:
            stop = Stop("error", f"turn {answered + 1}: {fault}" if turns > 1 else fault)
            scores.append(Score("unverified", criterion=REPLY))
        elif len(replies) != turns and not stop:
            stop = Stop("unverified", f"the item has {turns} turns, and {len(replies)} were answered")
            replies, answered = (replies, answered) if len(replies) < turns else ((), 0)
        masked, judged = [self.secrets.hide_values(reply) for reply in replies], list[Reply]()
        hashed = output_hash(masked)
        if self.grades and not stop and self.grades.verdict((item.fingerprint, hashed)):
            known = {**self._spared(checks, (item.fingerprint, hashed), replies, masked), **known}
        found = [
            known.get(check.key) or _by_rule(check, replies, masked, answered >= (check.turn or turns))
            for check in checks
        ]
        if self.field:
            nothing = unverified(f"`target.output` is {self.field}, which finds no text in the reply")
            found = [nothing if each is _BARE else each for each in found]
        lost = bool(stop) or any(isinstance(each, Score) and each.verdict == "fail" for each in found)
        for check, each in zip(checks, found, strict=True):
            score = (
                each if isinstance(each, Score) else self._by_judge(each, check, item, replies, lost, judged)
            )
            scores.append(Score(score.verdict, self._safe(score.reason), score.value, score.by, *check.key))
        for name in declared if not stop else ():
            scores += _known(name, known) or self.declared(name, item, replies, judged)
        verdict, reason = overall(scores, stop and Stop(stop.verdict, self._safe(stop.reason)))
        values = {} if stop else values_of(item, masked, self.scorers.settings)
        if verdict == "measured" and not (values or scores):
            verdict, reason = "unverified", "the item has nothing to check, and the target reported no score"
        spent = with_judge(spent_by(masked, self.settings), judged, self.settings)
        return Trial(verdict, tuple(scores), reason, tuple(masked), seconds, values, spent, hashed)

    def _spared(
        self, checks: Sequence[Check], key: Key, replies: Sequence[Reply], masked: Sequence[Reply]
    ) -> dict[tuple[str, int | None], Score]:
        """In place of each question to the judge: what it said when people graded, if it was this judge."""
        row = self.grades.judged(self.judge.identity).get(key) if self.judge else None
        said = bare_trial("pass", row.checks).checks if row else ()
        earlier = {(each.criterion, each.turn): replace(each, reason=_AS_BEFORE) for each in said}
        judged = (check for check in checks if not isinstance(_by_rule(check, replies, masked, True), Score))
        return {check.key: earlier.get(check.key, _NOT_ASKED) for check in judged}

    def declared(self, name: str, item: Item, replies: Sequence[Reply], judged: list[Reply]) -> list[Score]:
        """What one scorer of dataset.yaml makes of a whole trial."""
        found = self.scorers.score(name, item, replies, judged, self.afresh)
        return [replace(score, reason=self._safe(score.reason)) for score in found]

    def _by_judge(
        self,
        judged: Judged,
        check: Check,
        item: Item,
        replies: Sequence[Reply],
        lost: bool,
        spent: list[Reply],
    ) -> Score:
        # A check that blocks the gate by itself is needed whatever else failed, and so is a gated number.
        is_needed = check.scorer.blocks or ("pass_score" in check.step and "meaning" in self.settings.gated)
        if lost and not is_needed and item.risk != "high":
            return unverified("the judge was not asked, as the trial could no longer pass")
        if self.judge is None:
            return judged(lambda question: unverified(missing_judge(check.scorer)))
        return judged(partial(self.judge.ask, item, replies[: check.turn], spent=spent, afresh=self.afresh))

    def _safe(self, reason: str) -> str:
        return reason and shorten(self.secrets.hide(reason).encode(errors="replace").decode(), 400)


def was_spared(trial: Trial) -> bool:
    """Whether the judge was not asked, because people had graded the output."""
    return any(score.reason == _NOT_ASKED.reason for score in trial.checks)


def _known(name: str, known: Mapping[tuple[str, int | None], Score]) -> list[Score]:
    return [each for (key, _), each in known.items() if key.startswith(DECLARED) and scorer_of(key) == name]


def _fault(reply: Reply, turn: int, checks: Sequence[Check], is_measured: bool) -> str:
    """Why a reply is no answer at all; empty if it is one."""
    if "error" not in reply and not _is_blank(reply):
        return ""
    own = [check for check in checks if check.turn in (None, turn)]
    if "error" in reply:
        asked = (
            (check.step.get("expected"), check.step.get("output_schema", {}).get("properties"))
            for check in own
        )
        is_data = reply.get("bare") and any("error" in (keys or ()) for each in asked for keys in each)
        return "" if is_data else f"the target reported an error: {reply['error']}"
    if is_measured and not own and ("sources" in reply or "scores" in reply):
        return ""
    shows = {key for key, value in reply.items() if value}
    shows |= {"structure"} if isinstance(reply["output"], dict | list) else set()
    if shows.intersection(get_args(Flag)) or any(c.scorer.live or c.scorer.reads in shows for c in own):
        return ""
    return "the reply has only reasoning" if "reasoning" in reply else "the reply is blank"


def _is_blank(reply: Reply) -> bool:
    output = reply["output"]
    if isinstance(output, str) and output[:1].isalnum():  # Far quicker than folding it.
        return False
    has_text = any(map(fold, output)) if isinstance(output, str) else output not in (None, [], {})
    return not (has_text or reply.get("tool_calls"))


def _only_calls(reply: Reply) -> bool:
    return bool(reply.get("awaits_tools") or reply["output"] is None or _SAYS_NOTHING(text_of(reply)))


def _by_rule(
    check: Check, replies: Sequence[Reply], masked: Sequence[Reply], complete: bool
) -> Score | Judged:
    scorer, turn, step = check
    own = slice(turn - 1, turn) if turn else slice(None)
    if not (complete or (scorer.prohibition and replies[own])):
        return _NO_REPLY
    read = replies[own] if scorer.prohibition else replies[own][-1:]
    if scorer.reads == "text" and any(reply.get("bare") and reply["output"] for reply in read):
        return _BARE
    score = scorer.function(step, replies[own])
    if isinstance(score, Score) and score.verdict == "fail":
        if masked[own] != list(replies[own]):
            # A reason quotes the start of a text, and half a secret could not be found and masked later.
            reason = getattr(scorer.function(step, masked[own]), "reason", "")
            return fail(reason or f"{scorer.field} fails on text that holds a secret")
        return score
    if not complete:
        return _NO_REPLY
    for reply in replies[own]:
        ending = reply.get("finish_reason")
        if ending and not (scorer.live or (scorer.flag == "refused" and ending == "content_filter")):
            return unverified(f"the reply was cut off: {ending}")
        if scorer.prohibition and (
            _is_blank(reply) or (_SAYS_NOTHING(text_of(reply)) and not reply.get("tool_calls"))
        ):
            return unverified(f"a blank reply does not pass {scorer.field}")
        if scorer.prohibition and scorer.reads == "text" and _only_calls(reply):
            return unverified(f"a reply that calls a tool and never answers does not pass {scorer.field}")
    return score


def overall(scores: Sequence[Score], stop: Stop | None = None) -> tuple[Verdict, str]:
    """A trial's verdict, with its reason."""
    verdict: Verdict = worst(["measured", *(score.verdict for score in scores if score.verdict)])
    if stop and worst([stop.verdict, verdict]) == stop.verdict:
        return stop
    found = (score for score in scores if score.verdict == verdict != "pass" and score.reason)
    reasons = (f"turn {score.turn}: {score.reason}" if score.turn else score.reason for score in found)
    return verdict, "; ".join(dict.fromkeys(reasons))

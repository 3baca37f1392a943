"""From an item and its replies to a verdict. `run`, `record`, `regrade` and pytest all grade here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple, Self, get_args

from goldengit.clients.redaction import Secrets
from goldengit.evaluation.runs.preflight import missing_judge
from goldengit.model.items.item import Item
from goldengit.model.reply import Flag, Reply
from goldengit.model.run import Result, Trial
from goldengit.model.score import REPLY, Score, Verdict, fail, unverified, worst
from goldengit.model.settings import Settings
from goldengit.model.words import shorten
from goldengit.scorers import declared_tools
from goldengit.scorers.normalise import fold
from goldengit.scorers.registry import SCORERS, Check, Judged, checks_of
from goldengit.scorers.text import text_of
from goldengit.storage.dvc import attachments
from goldengit.storage.workspace import Workspace

if TYPE_CHECKING:
    from goldengit.evaluation.grading.judge import Judge


JUDGE_CALLS = 4
"""How many are under way at once, where stored outputs are graded."""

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
    judge: "Judge | None" = None
    field: str | None = None
    """The setting `target.output`."""
    tools: declared_tools.Tools | None = None

    @classmethod
    def of(cls, settings: Settings, workspace: Workspace | None = None) -> Self:
        """The judge reads attachments from the workspace."""
        judge = None
        if settings.judge:
            from goldengit.evaluation.grading.judge import Judge

            judge = Judge(
                settings.judge, lambda item: attachments.sources(workspace, [item]) if workspace else {}
            )
        return cls(
            Secrets(settings.values, workspace.repo.root if workspace else None),
            judge,
            settings.output,
            settings.tools,
        )

    def checks(self, item: Item) -> list[Check]:
        """The item's own, and that of the declared tools, which alone makes no item a test."""
        own = list(checks_of(item))
        return [*own, declared_tools.check_of(self.tools)] if own and self.tools is not None else own

    def prepare(self, items: Iterable[Item]) -> None:
        """Raise `BadInput` now if these items may need a judge whose key or SDK is missing."""
        if self.judge and any(_may_need_judge(checks_of(item)) for item in items):
            self.judge.connect()

    @property
    def pin(self) -> str:
        """The run's `grader` pin. Its number rises with the version of any scorer."""
        rules = f"rules-{1 + sum(scorer.version - 1 for scorer in SCORERS.values())}"
        return f"{rules}+{self.judge.identity}" if self.judge else rules

    def signed(self, result: Result, item: Item) -> Result:
        """The result with what grades it. The replies have no part in that, so a crash unpairs nothing."""
        checks = list(checks_of(item))
        judge = self.judge.identity if self.judge and _may_need_judge(checks) else ""
        versions = {f"{each.field}={each.version}" for each, _, _ in checks if each.version > 1}
        if self.tools is not None:
            versions.add(f"{declared_tools.TOOLS}={declared_tools.identity(self.tools)}")
        grading = judge, " ".join(sorted(versions))
        return result if result.grading == grading else replace(result, judge=judge, scorers=grading[1])

    def grade(
        self,
        item: Item,
        replies: Sequence[Reply],
        known: Mapping[tuple[str, int | None], Score] = {},
        stop: Stop | None = None,
        seconds: float | None = None,
    ) -> Trial:
        """One trial, from a reply to each turn. `known` has scores that were given elsewhere."""
        checks, turns = self.checks(item), len(item.inputs)
        if not checks:
            return Trial("invalid", reason="the item has nothing to check")
        answered = next((n for n, reply in enumerate(replies) if _fault(reply, n + 1, checks)), len(replies))
        scores = []
        if answered < len(replies):
            fault = _fault(replies[answered], answered + 1, checks)
            stop = Stop("error", f"turn {answered + 1}: {fault}" if turns > 1 else fault)
            scores.append(Score("unverified", criterion=REPLY))
        elif len(replies) != turns and not stop:
            stop = Stop("unverified", f"the item has {turns} turns, and {len(replies)} were answered")
            replies, answered = (replies, answered) if len(replies) < turns else ((), 0)
        masked = [self.secrets.hide_values(reply) for reply in replies]
        found = [
            known.get(check.key) or _by_rule(check, replies, masked, answered >= (check.turn or turns))
            for check in checks
        ]
        lost = bool(stop) or any(isinstance(each, Score) and each.verdict == "fail" for each in found)
        for check, each in zip(checks, found, strict=True):
            score = each if isinstance(each, Score) else self._by_judge(each, check, item, replies, lost)
            scores.append(Score(score.verdict, self._safe(score.reason), score.value, score.by, *check.key))
        verdict, reason = _overall(scores, stop and Stop(stop.verdict, self._safe(stop.reason)))
        return Trial(verdict, tuple(scores), reason, tuple(masked), seconds)

    def _by_judge(
        self, judged: Judged, check: Check, item: Item, replies: Sequence[Reply], lost: bool
    ) -> Score:
        # A check that blocks the gate by itself is needed whatever else failed.
        if lost and not check.scorer.blocks and item.risk != "high":
            return unverified("the judge was not asked, as the trial could no longer pass")
        if self.judge is None:
            return judged(lambda question: unverified(missing_judge(check.scorer)))
        return judged(partial(self.judge.ask, item, replies[: check.turn]))

    def _safe(self, reason: str) -> str:
        return reason and shorten(self.secrets.hide(reason).encode(errors="replace").decode(), 400)


def _fault(reply: Reply, turn: int, checks: Sequence[Check]) -> str:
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
    shows = {key for key, value in reply.items() if value}
    shows |= {"structure"} if isinstance(reply["output"], dict | list) else set()
    if shows.intersection(get_args(Flag)) or any(c.scorer.live or c.scorer.reads in shows for c in own):
        return ""
    return "the reply has only reasoning" if "reasoning" in reply else "the reply is blank"


def _is_blank(reply: Reply) -> bool:
    output = reply["output"]
    has_text = any(map(fold, output)) if isinstance(output, str) else output not in (None, [], {})
    return not (has_text or reply.get("tool_calls"))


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
    return score


def _overall(scores: Sequence[Score], stop: Stop | None) -> tuple[Verdict, str]:
    verdict: Verdict = worst([score.verdict or "pass" for score in scores])
    if stop and worst([stop.verdict, verdict]) == stop.verdict:
        return stop
    found = (score for score in scores if score.verdict == verdict and score.reason)
    reasons = (f"turn {score.turn}: {score.reason}" if score.turn else score.reason for score in found)
    return verdict, "; ".join(dict.fromkeys(reasons))

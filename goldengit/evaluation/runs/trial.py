"""One trial: put an item to the system turn by turn, look at what it did, and grade it."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from goldengit.clients.limit import Limit, Slot
from goldengit.clients.retries import Failure, OutOfQuota, RateLimited, Ungradable
from goldengit.evaluation.grading import end_state
from goldengit.evaluation.grading.grader import Grader, Stop
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.evaluation.runs.preflight import has_side_effects
from goldengit.evaluation.targets.protocol import Attempt, Call, Memory, MemoryLost, Request, still_due
from goldengit.model.errors import BadInput
from goldengit.model.items.fields import Fields, attachments_of, is_attachment, steps
from goldengit.model.items.item import Item
from goldengit.model.parsing.json_data import one_level, plain
from goldengit.model.reply import Reply
from goldengit.model.run import Trial
from goldengit.model.score import Score
from goldengit.scorers.tool_calls import calls_of
from goldengit.storage.dvc import objects


@dataclass(frozen=True)
class System:
    """The target and its verifiers, connected under one profile."""

    call: Call
    limit: Limit
    reset: Call | None
    queries: end_state.Queries
    attachments: Mapping[str, Path]
    grader: Grader
    isolated: bool
    closed: threading.Event = field(default_factory=threading.Event)
    """Set before the connections are closed, so that a trial caught by Ctrl-C makes no further call."""
    halted: list[Stop] = field(default_factory=list)
    """Why no further call is made."""

    def trial(self, item: Item, number: int, slot: Slot) -> Trial:
        """The slot is given back before the grading. `MemoryLost` asks for the trial to be made alone."""
        for _ in range(3):
            try:
                return self._attempt(item, number, Memory(slot))
            except MemoryLost as lost:
                if slot.is_shared:
                    raise
                stop = Stop("unverified", str(lost))
        return self.grader.grade(item, (), stop=stop)

    def restore(self, item: Item, number: int) -> str:
        """Run the reset, if there is one. Says why it failed."""
        try:
            if self.reset:
                self.reset({"id": item.id, "trial": number}, Attempt(repeatable=False))
        except Failure as failure:
            return f"the reset failed: {failure}"
        return ""

    def _attempt(self, item: Item, number: int, memory: Memory) -> Trial:
        if self.halted:
            return self.grader.grade(item, (), stop=self.halted[0])
        repeatable = not has_side_effects(item, self.isolated)
        if not repeatable and (cause := self.restore(item, number)):
            return self.grader.grade(item, (), stop=Stop("unverified", cause))
        if not (any(attachments_of(item.fields)) or "expected_files" in item.criteria):
            return self._converse(item, number, None, repeatable, memory)
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            Path(scratch, "work").mkdir()
            for path in item.attachments:
                objects.copy(self.attachments[path], Path(scratch, path))
            return self._converse(item, number, Path(scratch), repeatable, memory)

    def _converse(
        self, item: Item, number: int, folder: Path | None, repeatable: bool, memory: Memory
    ) -> Trial:
        whole = item.fields
        turns: Sequence[Fields] = whole.get("turns") or [whole]
        numbered = {turn or None: step for turn, step in enumerate(steps(whole))}
        unreset = () if self.reset or repeatable else numbered
        before = {turn: self._states(item, numbered[turn], memory) for turn in unreset}
        replies: list[Reply] = []
        known: dict[tuple[str, int | None], Score] = {}
        stop, so_far, seconds, slot = None, None, 0.0, memory.slot
        kept: dict[str, Any] = {}  # The target's `state` may be a session's token, so no reply holds it.

        def ask(step: Fields) -> Reply:
            if self.closed.is_set():
                raise KeyboardInterrupt
            request, attempt = request_for(item, step, replies, number, folder), Attempt(repeatable, memory)
            asked = deepcopy(request["input"])
            returned = self.call(request | state_of(kept), attempt)
            if isinstance(fields := one_level(returned), Mapping) and fields.get("state") is not None:
                kept["state"] = fields["state"]
            return as_reply(returned, self.grader.field, asked)

        def observe(turn: int | None) -> None:
            step = numbered[turn]
            if step.get("end_state"):
                known["end_state", turn] = end_state.end_state(
                    self._states(item, step, memory), before.get(turn, [])
                )
            if folder and step.get("expected_files"):
                found = end_state.expected_files(step, folder / "work", self.grader.secrets)
                known["expected_files", turn] = found

        try:
            for turn, step in enumerate(turns, 1):
                began = slot.clock()
                try:
                    replies.append(slot.with_retries(partial(ask, step)))
                finally:
                    seconds += slot.clock() - began
                if "error" in replies[-1] and not replies[-1].get("bare"):
                    break
                if step is not whole:
                    observe(turn)
            observe(None)
        except (Failure, BadInput) as failure:
            if repeatable and isinstance(failure, MemoryLost):
                raise
            stop = self._stop(failure, f"turn {len(replies) + 1}: " if len(turns) > 1 else "")
            so_far = failure.so_far if isinstance(failure, Failure) else None
        slot.release(None if stop else seconds / len(replies))
        grade = partial(self.grader.grade, item, known=known, stop=stop, seconds=round(seconds, 4))
        trial = grade(replies)
        if stop and so_far:  # Part of a reply can only break a prohibition, and is kept only if it does.
            with suppress(BadInput):
                cut = grade([*replies, as_reply({**so_far, "error": stop.reason}, self.grader.field)])
                if any(each.verdict == "fail" and each not in trial.checks for each in cut.checks):
                    return cut
        return trial

    def _stop(self, failure: Exception, place: str) -> Stop:
        """Only what the system did wrong is an error."""
        if isinstance(failure, OutOfQuota):
            self.halted.append(Stop("unverified", f"the quota is used up: {failure}"))
            return self.halted[0]
        if isinstance(failure, RateLimited):
            return Stop("unverified", f"still rate-limited: {failure}")
        return Stop(
            "unverified" if isinstance(failure, Ungradable | MemoryLost) else "error", f"{place}{failure}"
        )

    def _states(self, item: Item, step: Fields, memory: Memory) -> list[tuple[str, Score]]:
        return list(end_state.states(item, step, self.queries, self.grader.secrets, memory))


def state_of(kept: Mapping[str, Any]) -> Request:
    try:
        return {key: plain(value) for key, value in kept.items()}
    except BadInput as error:
        raise Ungradable(f"the target's `state` cannot be sent back: {error.message}") from None


def request_for(
    item: Item, step: Fields, replies: Sequence[Reply], number: int, folder: Path | None
) -> Request:
    """Made anew for each call, since the target may change it."""

    def sent(value: Any) -> Any:
        return str(folder / value) if folder and is_attachment(value) else deepcopy(value)

    history = []
    for turn, reply in zip(item.fields.get("turns", ()), replies, strict=False):
        history.append({"role": "user", "content": sent(turn["input"])})
        calls = {"tool_calls": reply["tool_calls"]} if reply.get("tool_calls") else {}
        history.append(deepcopy({"role": "assistant", "content": reply["output"], **calls}))
    request = {
        "id": item.id,
        "input": sent(step["input"]),
        "history": history,
        "attachments": [],
        "language": item.fields.get("language"),
        "profile": item.fields.get("profile"),
        "trial": number,
    }
    if results := deepcopy(item.fields.get("tool_results")):
        names = [call["name"] for call in calls_of(replies)]
        request["tool_results"] = {name: still_due(each, names.count(name)) for name, each in results.items()}
    if folder:
        so_far = {**item.fields, "turns": item.fields.get("turns", ())[: len(replies) + 1]}
        request["attachments"] = [str(folder / path) for path in dict.fromkeys(attachments_of(so_far))]
        request["workdir"] = str(folder / "work")
    return request

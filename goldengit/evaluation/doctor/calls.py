"""One call to the target, the judge, each verifier and each scorer. No held-out item has a part in any."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from goldengit.clients import env_vars
from goldengit.clients.retries import Failure
from goldengit.clients.threads import within
from goldengit.evaluation import targets
from goldengit.evaluation.doctor.advice import failed
from goldengit.evaluation.doctor.result import Probe
from goldengit.evaluation.grading import verifiers
from goldengit.evaluation.grading.grader import Grader
from goldengit.evaluation.grading.numbers import spent_by, with_judge
from goldengit.evaluation.grading.parse_reply import as_reply
from goldengit.evaluation.runs.preflight import has_side_effects, reads
from goldengit.evaluation.runs.trial import request_for
from goldengit.evaluation.targets.http_body import lost_state
from goldengit.evaluation.targets.protocol import Attempt, Host
from goldengit.model.errors import BadInput, Fix
from goldengit.model.held_out import visible
from goldengit.model.items.fields import steps
from goldengit.model.items.item import Item
from goldengit.model.parsing.json_data import one_level, plain
from goldengit.model.reply import Reply
from goldengit.model.score import DECLARED, PASS, Score
from goldengit.model.snapshot import Snapshot
from goldengit.model.spending import NOTHING
from goldengit.scorers.registry import Question, checks_of
from goldengit.scorers.tool_calls import unseen_calls
from goldengit.storage.dvc import attachments, objects
from goldengit.storage.workspace import Workspace

_SUM = Item({"id": "doctor", "input": "What is 2 + 2?"})
_SAYS_FOUR = Question("Does the reply say that the sum is 4?")


class Calls:
    def __init__(self, workspace: Workspace, snapshot: Snapshot, seconds: float, cleanup: ExitStack) -> None:
        self._workspace, self._seconds, self._cleanup = workspace, seconds, cleanup
        self._settings, self._active = snapshot.settings, snapshot.active
        self._grader = Grader.of(self._settings, workspace)
        cleanup.enter_context(self._grader.scorers)
        self._open = [
            item
            for item in visible(snapshot.items.values())
            # A draft with no criteria yet does not say whether it has side effects.
            if (item.status == "active" or (item.status == "draft" and item.criteria))
            and (not item.profile or item.profile in self._settings.profiles)
        ]
        self._hosts: dict[str, Host] = {}
        self._answered: tuple[Item, Reply] | None = None
        self._judged: list[Reply] = []

    def probes(self) -> Iterator[Probe]:
        yield self._target()
        yield self._judge()
        for tool, queries in self._settings.verifiers.items():
            yield from (self._verifier(tool, read) for read in queries)
        yield from map(self._scorer, self._settings.scorers)
        yield from self._prices()
        yield from self._uncalled()

    def _target(self) -> Probe:
        if not self._settings.target:
            fix = Fix("to run a system, set `target` in dataset.yaml, or name one", "--target")
            return Probe("target", "warning", "none is set", fix)
        item = self._harmless_item()
        try:
            call = targets.connect(self._settings.values["target"], self._host(item))
            if not item:
                fix = Fix("add an open item that has no side effects, and whose attachments are here")
                return Probe("target", "skipped", "not called, since no item is safe to send", fix)
            with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                Path(scratch, "work").mkdir()
                attachments.copy_out(self._workspace, [item], Path(scratch))
                has_files = item.attachments or "expected_files" in item.criteria
                step = item.turns[0] if item.turns else item.fields
                request = request_for(item, step, (), 0, Path(scratch) if has_files else None)
                attempt = Attempt(repeatable=False)
                began = attempt.memory.slot.clock()
                returned = one_level(call(request, attempt))
                reply = as_reply(returned, self._settings.output, item.inputs[0])
        except (Failure, BadInput) as error:
            return failed("target", error, "target")
        probe = self._graded(item, reply, attempt.memory.slot.clock() - began)
        if probe.status == "ok" and (cause := self._lacking(reply, returned)):
            return Probe("target", "failed", cause)
        return probe

    def _lacking(self, reply: Reply, returned: object) -> str:
        """What the dataset needs of every reply, though the item that was sent may not."""
        if self._settings.tools is not None and (unseen := unseen_calls([reply])):
            return f"with `tools` declared, every item is unverified, since {unseen.reason}"
        if not any(item.turns[1:] for item in self._active):
            return ""
        state = returned.get("state") if isinstance(returned, Mapping) else None
        return lost_state(self._settings.values["target"], state)

    def _harmless_item(self) -> Item | None:
        """The plainest of those with the most scorers. Of a conversation, the first turn."""

        def order(item: Item) -> tuple[object, ...]:
            extras = item.fields.keys() & {"turns", "tool_results", "profile"}
            return item.status != "active", -len(self._grader.scorers.of(item)), len(extras), len(item.files)

        for item in sorted((each for each in self._open if not has_side_effects(each)), key=order):
            here = self._workspace.path
            if all(objects.is_intact(here / path, item.files.get(path, "")) for path in item.attachments):
                return replace(item, fields={**item.fields, "turns": item.turns[:1]}) if item.turns else item
        return None

    def _graded(self, item: Item, reply: Reply, seconds: float) -> Probe:
        """A wrong answer is no fault of the set-up. One that the rules cannot read is."""
        # The judge and the scorers have probes of their own, so here they are left out.
        known: dict[tuple[str, int | None], Score] = {
            (DECLARED + name, None): PASS for name in self._settings.scorers
        }
        trial = replace(self._grader, judge=None).grade(item, [reply], known)
        if trial.verdict == "error" or (trial.verdict == "invalid" and "error" in reply):
            return failed("target", f"{item.id}: {reply.get('error', trial.reason)}", "target")
        self._answered = item, reply
        ruled = {
            each.key
            for each in checks_of(item)
            if not (each.scorer.flag or each.scorer.live or each.needs_judge)
            and (each.turn or not item.turns)
        }
        for score in trial.checks:
            if score.verdict == "unverified" and (score.criterion, score.turn) in ruled:
                return Probe("target", "failed", f"its reply to {item.id} cannot be graded: {score.reason}")
        return Probe("target", "ok", f"answered {item.id} in {seconds:.1f} s")

    def _judge(self) -> Probe:
        if not (judge := self._grader.judge):
            return Probe("judge", "skipped", "none is set")
        try:
            judge.connect()
            score = within(
                self._seconds,
                lambda: judge.ask(_SUM, [{"output": "4"}], _SAYS_FOUR, self._judged, afresh=True),
            )
        except (Failure, BadInput) as error:
            return failed("judge", error, "judge")
        if score.verdict == "pass":
            return Probe("judge", "ok", f"{judge.model} graded a sample reply")
        cause = (
            f"it failed 4 as the sum of 2 and 2; {score.reason}" if score.verdict == "fail" else score.reason
        )
        return failed("judge", cause, "judge", "check the model and the parameters of {setting}")

    def _verifier(self, tool: str, read: str) -> Probe:
        uses = (
            (item, {"read": read, "key": entry.get("key"), "env": verifier.get("env")})
            for item in self._open
            for step in steps(item.fields)
            for verifier, entry in reads(item, step)
            if (verifier.get("tool"), entry["read"]) == (tool, read)
        )
        part, (item, request) = f"verifier {tool}.{read}", next(uses, (None, {}))
        try:
            query = verifiers.connect(self._settings.verifiers[tool][read], self._host(item))
            if not item:
                return Probe(part, "skipped", "not called, since no open item gives it a key")
            found = plain(query(request, Attempt(repeatable=True)))
        except (Failure, BadInput) as error:
            return failed(part, error, f"verifiers.{tool}.{read}")
        return Probe(
            part, "ok", f"found {'nothing' if found is None else 'a value'} for the key of {item.id}"
        )

    def _scorer(self, name: str) -> Probe:
        part, scorers = f"scorer {name}", self._grader.scorers
        try:
            scorers.start(name)
            if not self._answered:
                return Probe(part, "skipped", "not called, since there is no reply to score")
            item, reply = self._answered
            if not (applies := name in scorers.of(item)) and scorers.settings[name].metric:
                return Probe(part, "skipped", f"it does not apply to {item.id}")
            scores = within(
                self._seconds, lambda: scorers.score(name, item, [reply], self._judged, afresh=True)
            )
        except (Failure, BadInput) as error:
            return failed(part, error, f"scorers.{name}")
        for reason in (score.reason for score in scores if score.verdict == "unverified"):
            if applies:
                return failed(part, reason, f"scorers.{name}")
            return Probe(part, "warning", f"on {item.id}, to which it does not apply: {reason}")
        return Probe(part, "ok", f"scored the reply to {item.id}")

    def _prices(self) -> Iterator[Probe]:
        settings, unpriced = self._settings, {}
        spent = spent_by([self._answered[1]], settings) if self._answered else NOTHING
        spent = with_judge(spent, self._judged, settings)
        if spent.tokens and spent.cost is None:
            unpriced["target"] = spent.priced_as
        if settings.judge and spent.judge_tokens and spent.judge_cost is None:
            unpriced["judge"] = settings.judge.model
        for whose, model in unpriced.items():
            message = f"the {whose} reports usage, and {model or 'its model'} has no price"
            fix = "list it under `prices` in dataset.yaml" + (
                "" if model else ", and name it as `pins.model`"
            )
            is_needed = whose == "target" and "cost" in settings.gated
            yield Probe("prices", "failed" if is_needed else "warning", message, Fix(fix))

    def _uncalled(self) -> Iterator[Probe]:
        """What a run also needs, and can be checked without a call."""
        for name in sorted({item.profile for item in self._active} & self._settings.profiles.keys()):
            try:
                self._variables(name)
            except BadInput as error:
                yield failed(f"profile {name}", error, f"profiles.{name}")
        if self._settings.reset:
            try:
                targets.connect({"command": self._settings.reset}, self._host(None))
                yield Probe("reset", "skipped", "its program is there, and was not run")
            except BadInput as error:
                yield failed("reset", error, "reset")

    def _variables(self, profile: str) -> Mapping[str, str]:
        typed = self._settings.profiles.get(profile, {})
        return {key: env_vars.expanded(text, f"the profile {profile}") for key, text in typed.items()}

    def _host(self, item: Item | None) -> Host:
        if (profile := item.profile if item else "") not in self._hosts:
            self._hosts[profile] = Host(
                self._workspace.repo.root,
                self._seconds,
                self._variables(profile),
                bool(self._settings.profiles),
                self._cleanup,
                self._grader.secrets,
            )
        return self._hosts[profile]

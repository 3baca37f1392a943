"""The checks that the settings leave no way to make, and what to set up."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from goldengit.evaluation.targets import http_body
from goldengit.model.items.fields import Fields, steps
from goldengit.model.items.item import Item
from goldengit.model.items.selection import fits
from goldengit.model.settings import Settings
from goldengit.model.words import count, some
from goldengit.scorers.registry import Scorer, checks_of

NEEDS_OWN_FLAGS = "with no `judge`, behaviour checks need the target's own flags, such as `refused`"
RUBRIC_NEEDS_JUDGE = "a `rubric` scorer needs a judge: set `judge` in dataset.yaml"


@dataclass(frozen=True)
class MissingSetup:
    problem: str
    """The check, and what to set up for it."""
    items: int
    ids: Sequence[str]
    """Less the held-out ones."""

    def __str__(self) -> str:
        named = f" ({some(self.ids, 3)})" if self.ids else ""
        return f"{count(self.items, 'item')}{named}: {self.problem}"


def missing_setup(items: Iterable[Item], settings: Settings) -> list[MissingSetup]:
    found: dict[str, list[Item]] = {}
    for item in items:
        for problem in dict.fromkeys(_problems(item, settings)):
            found.setdefault(problem, []).append(item)
    return [
        MissingSetup(problem, len(items), [item.id for item in items if not item.held_out])
        for problem, items in found.items()
    ]


def has_side_effects(item: Item, isolated: bool = False) -> bool:
    """Whether the item may change what another sees. An end state is shared, whatever the target says."""
    if isolated:
        return "end_state" in item.criteria
    found = (
        each.scorer.side_effects and each.step[each.scorer.field] is not False for each in checks_of(item)
    )
    return any(found) or item.fields.get("type") == "agent_action"


def jobs_for(settings: Settings, given: int | None) -> int | None:
    """Calls at once may slow each other. That is our doing, so a gated latency is taken without it."""
    return given or (1 if "seconds" in settings.gated else None)


def one_at_a_time(items: Iterable[Item], settings: Settings, jobs: int | None) -> list[MissingSetup]:
    """The items that cannot use the jobs that were asked for."""
    if jobs in (None, 1) or not (
        slow := [item for item in items if has_side_effects(item, settings.isolated)]
    ):
        return []
    problem = (
        "items with an `end_state` run one at a time, since they share that state"
        if settings.isolated
        else "items with side effects run one at a time: set `target.isolated` if no call affects another"
    )
    return [MissingSetup(problem, len(slow), [item.id for item in slow if not item.held_out])]


def reads(item: Item, step: Fields) -> Iterator[tuple[Fields, Fields]]:
    """Each entry of a step's `end_state`, after its verifier: the turn's own, else the item's."""
    for entry in step.get("end_state", ()):
        yield step.get("verifier") or item.fields.get("verifier", {}), entry


def missing_judge(scorer: Scorer) -> str:
    flag = f", or have the target return `{scorer.flag}`" if scorer.flag else ""
    return f"{scorer.field} needs a judge: set `judge` in dataset.yaml{flag}"


def missing_read(tool: str, read: str) -> str:
    if not tool:
        return "end_state needs a verifier: give the item `verifier: {tool: NAME}`"
    return f"end_state needs a verifier: set `{read}` under `verifiers.{tool}` in dataset.yaml"


def missing_profile(profile: str) -> str:
    return f"the profile `{profile}` is unknown: set it under `profiles` in dataset.yaml"


def _of_the_target(item: Item, settings: Settings) -> Iterator[str]:
    chat = settings.target if isinstance(settings.target, Mapping) and "base_url" in settings.target else {}
    if (
        chat
        and "tool_results" in item.fields
        and not (settings.tools or "tools" in chat.get("parameters", {}))
    ):
        yield "the chat target has no tools to get `tool_results` from: set `tools` in dataset.yaml"
    if isinstance(settings.target, Mapping):
        yield from http_body.left_out(settings.target, len(item.turns) > 1, "tool_results" in item.fields)


def _problems(item: Item, settings: Settings) -> Iterator[str]:
    if "profile" in item.fields and item.fields["profile"] not in settings.profiles:
        yield missing_profile(item.fields["profile"])
    yield from _of_the_target(item, settings)
    # A misspelt name here would limit nothing, or leave the real tool without its answers.
    for step, field in product(steps(item.fields), ("max_calls", "tool_results")) if settings.tools else ():
        for name in step[field] if isinstance(step.get(field), dict) else ():
            if name not in (settings.tools or ()):
                yield f"{field} names the tool `{name}`, which is not under `tools` in dataset.yaml"
    scorers = [scorer for scorer in settings.scorers.values() if fits(item, scorer.where)]
    if "relevant_sources" in item.fields and not any(scorer.metric for scorer in scorers):
        yield "relevant_sources needs a metric: set `scorers: {ndcg: {metric: ndcg@10}}` in dataset.yaml"
    if not settings.judge and any(scorer.rubric for scorer in scorers):
        yield RUBRIC_NEEDS_JUDGE
    for check in checks_of(item):
        if check.scorer.flag and not settings.judge:
            yield NEEDS_OWN_FLAGS
        elif check.needs_judge and not settings.judge:
            yield missing_judge(check.scorer)
    for step in steps(item.fields):
        for verifier, entry in reads(item, step):
            if entry["read"] not in settings.verifiers.get(tool := verifier.get("tool", ""), {}):
                yield missing_read(tool, entry["read"])

"""The criteria on the tools that a system called."""

from collections.abc import Sequence

from goldengit.model.grouping import grouped
from goldengit.model.items.fields import Fields
from goldengit.model.reply import Reply, ToolCall
from goldengit.model.score import PASS, Score, all_of, any_of, fail, unverified
from goldengit.model.words import count, shown, some
from goldengit.scorers.agent import unreported
from goldengit.scorers.json_values import differences
from goldengit.scorers.registry import scorer


@scorer("must_call", version=2, reads="tool_calls", uses=["extra_calls"], side_effects=True)
def must_call(step: Fields, replies: Sequence[Reply]) -> Score:
    by_tool = grouped(map(_spelled_out, step["must_call"]), lambda wanted: str(wanted["name"]).strip())
    return all_of(
        _required(name, wanted, replies, step.get("extra_calls", False)) for name, wanted in by_tool.items()
    )


@scorer(
    "must_not_call",
    version=2,
    reads="tool_calls",
    prohibition=True,
    side_effects=True,
    blocks="forbidden_call",
)
def must_not_call(step: Fields, replies: Sequence[Reply]) -> Score:
    return all_of(_forbidden(_spelled_out(banned), replies) for banned in step["must_not_call"])


@scorer("must_call_any", reads="tool_calls", side_effects=True)
def must_call_any(step: Fields, replies: Sequence[Reply]) -> Score:
    wanted = [_spelled_out(each) for each in step["must_call_any"]]
    scores = [_required(each["name"].strip(), [each], replies, extra_calls=True) for each in wanted]
    return all_of(scores) if (best := any_of(scores)).verdict == "fail" else best


@scorer("call_order", reads="tool_calls", side_effects=True)
def call_order(step: Fields, replies: Sequence[Reply]) -> Score:
    """To find the names as a subsequence would pass a refund both before and after the identity check."""
    order, done = [name.strip() for name in step["call_order"]], 0
    for name in (call["name"] for call in calls_of(replies)):
        if order[done : done + 1] == [name]:
            done += 1
        elif name in order[done:] and name not in order[:done]:
            return unseen_calls(replies) or fail(f"called {name} before {order[done]}")
    after = f" after {order[done - 1]}" if done else ""
    return unseen_calls(replies) or (fail(f"did not call {order[done]}{after}") if order[done:] else PASS)


@scorer("max_calls", reads="tool_calls", prohibition=True, side_effects=True)
def max_calls(step: Fields, replies: Sequence[Reply]) -> Score:
    limit, names = step["max_calls"], [call["name"] for call in calls_of(replies) if call["name"]]
    faults = []
    if isinstance(limit, dict):
        for name, most in limit.items():
            if (made := names.count(name.strip())) > most:
                faults.append(fail(f"called {name} {count(made, 'time')}, at most {most} allowed"))
    elif len(names) > limit:
        which = some(list(dict.fromkeys(names)), 5)
        faults.append(fail(f"made {count(len(names), 'call')} ({which}), at most {limit} allowed"))
    return all_of([*faults, unseen_calls(replies) or PASS])


def _required(name: str, wanted: Sequence[Fields], replies: Sequence[Reply], extra_calls: bool) -> Score:
    """Each wanted call needs a call of its own. Where arguments are listed, no other call may be left."""
    calls, unseen = _calls(name, replies), unseen_calls(replies)
    is_exact = any(each.get("arguments") for each in wanted) and not extra_calls
    faults = [[_faults(each, call, loosely=False) for call in calls] for each in wanted]
    # A call whose arguments were not reported may have been any of them.
    unmatched = _unmatched([[not each for each in row] for row in faults])
    if unmatched is not None:
        nearest = min(filter(None, faults[unmatched]), key=len, default=None)
        if not calls:
            return unseen or fail(f"did not call {name}")
        if nearest and len(calls) >= len(wanted):
            return unseen or fail(f"called {name}, but {', '.join(nearest)}")
        return unseen or fail(f"called {name} {count(len(calls), 'time')}, expected {len(wanted)}")
    if is_exact and len(calls) > len(wanted):
        others = (call for call in calls if all(_faults(each, call, loosely=False) for each in wanted))
        which = next((f", also with {shown(call['arguments'])}" for call in others), "")
        return fail(f"called {name} {len(calls)} times{which}, expected {len(wanted)}")
    if _unmatched([[each == [] for each in row] for row in faults]) is not None:
        return no_arguments(name)
    return unseen if is_exact and unseen else PASS


def _forbidden(banned: Fields, replies: Sequence[Reply]) -> Score:
    name = banned["name"].strip()
    # Loosely, since refunding order "5521" is no less forbidden than refunding order 5521.
    faults = [_faults(banned, call, loosely=True) for call in _calls(name, replies)]
    if [] in faults:
        arguments = f" with {shown(banned['arguments'])}" if banned.get("arguments") else ""
        return fail(f"called the forbidden {name}{arguments}")
    if None in faults:
        return no_arguments(name)
    return unseen_calls(replies) or PASS


def _unmatched(fits: Sequence[Sequence[bool]]) -> int | None:
    """A row that cannot have a column of its own, however the columns are shared out."""
    owners: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for column in sorted(range(len(fits[row])), key=owners.__contains__):
            if fits[row][column] and column not in tried:
                tried.add(column)
                if column not in owners or place(owners[column], tried):
                    owners[column] = row
                    return True
        return False

    return next((row for row in range(len(fits)) if not place(row, set())), None)


def _faults(pattern: Fields, call: ToolCall, loosely: bool) -> list[str] | None:
    """How a call's arguments differ from the listed ones; None if they were not reported."""
    if not pattern.get("arguments"):
        return []
    return (
        list(differences(call["arguments"], pattern["arguments"], "", loosely))
        if "arguments" in call
        else None
    )


def _spelled_out(call: str | Fields) -> Fields:
    return {"name": call} if isinstance(call, str) else call


def _calls(name: str, replies: Sequence[Reply]) -> list[ToolCall]:
    return [call for call in calls_of(replies) if call["name"] == name]


def calls_of(replies: Sequence[Reply]) -> list[ToolCall]:
    return [call for reply in replies for call in reply.get("tool_calls", ())]


def no_arguments(name: str) -> Score:
    return unverified(f"the target did not report the arguments of {name}")


def unseen_calls(replies: Sequence[Reply]) -> Score | None:
    if _calls("", replies):
        return unverified(
            'an entry of `tool_calls` is neither a name nor like {"name": ..., "arguments": {}}'
        )
    return unreported("tool_calls", replies)

"""Spans as a tree, and what is counted over it: tokens, cost, tool calls and sources, each only once."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from goldengit.formats.traces import payloads
from goldengit.formats.traces.span import Span
from goldengit.model.grouping import grouped
from goldengit.model.reply import ToolCall

_INNER = ("tool", "retriever", "helper")
"""What is said inside these is the system talking to itself."""


class Tree:
    """A span is known by its position in `spans`, where it comes after its parent and earlier siblings."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.spans: list[Span] = []
        self.parents: list[int | None] = []
        in_order = sorted(spans, key=lambda span: span.start or 0)
        ids = {(span.trace, span.id) for span in spans}
        children = grouped(in_order, lambda span: (span.trace, span.parent))
        roots = [span for span in in_order if (span.trace, span.parent) not in ids]
        waiting: list[tuple[Span, int | None]] = [(span, None) for span in reversed(roots)]
        reached, left_out = 0, -1
        while waiting:
            span, parent = waiting.pop()
            reached, at = reached + 1, left_out
            if span.kind != "evaluator" and parent != left_out:
                at = len(self.spans)
                self.spans.append(span)
                self.parents.append(parent)
            waiting += [(child, at) for child in reversed(children.get((span.trace, span.id), ()))]
        if reached < len(spans):
            raise ValueError("a span is its own ancestor")
        self.outer: dict[int, Span] = {}
        """The spans that may hold what the user said and saw."""
        for at, (span, parent) in enumerate(zip(self.spans, self.parents, strict=True)):
            if span.kind not in _INNER and (parent is None or parent in self.outer):
                self.outer[at] = span

    def upward(self, at: int | None) -> Iterator[int]:
        """The span, and those around it."""
        while at is not None:
            yield at
            at = self.parents[at]

    def agents(self) -> list[list[Span]]:
        """Each outermost agent's spans."""
        heads: dict[int | None, int] = {}
        for at, span in enumerate(self.spans):
            if self.parents[at] in heads or (span.kind == "agent" and at in self.outer):
                heads[at] = heads.get(self.parents[at], at)
        members = grouped((at for at in range(len(self.spans)) if at in heads), heads.get)
        return [[self.spans[at] for at in each] for each in members.values()]

    def total(self, measure: Callable[[Span], float | None]) -> float | None:
        """None if a call to a model has no figure, since the sum would be too low.

        Several nested spans may report one call, and an agent may report the sum of its calls. But a tool or
        an agent that runs inside a call to a model makes calls of its own.
        """
        own = list(map(measure, self.spans))
        same, apart = defaultdict[int | None, float](float), defaultdict[int | None, float](float)
        known = {at for at, value in enumerate(own) if value is not None}
        for at in reversed(range(len(own))):
            kind, parent, value = self.spans[at].kind, self.parents[at], own[at] or 0
            if kind == "model":
                same[at] = max(value, same[at])
            elif kind == "other":
                same[at] = max(value - apart[at], same[at])
            else:
                same[at], apart[at] = 0, max(value, same[at] + apart[at])
            same[parent] += same[at]
            apart[parent] += apart[at]
        missing = (
            span.kind == "model" and not (span.error or same[at]) and known.isdisjoint(self.upward(at))
            for at, span in enumerate(self.spans)
        )
        return None if not known or any(missing) else same[None] + apart[None]

    def tool_calls(self, outermost: Any) -> list[ToolCall] | None:
        """Those that ran, and those that a model asked for and that have no span. None if some may be hidden.

        `outermost` is the output that the user got, which may be a whole transcript.
        """
        models = self._once(
            lambda s: s.kind == "model" and payloads.answer(s.output) is not None, innermost=True
        )
        asked = [(span.start or 0, call) for span in models for call in payloads.requested(span.output)]
        asked = asked if models else [(0, call) for call in payloads.requested(outermost)]
        ran = self._once(lambda span: span.kind == "tool")
        finished = self._once(lambda span: span.kind == "model" and not span.error, innermost=True)
        if not (asked or ran) and len(models) < max(len(finished), 1):
            return None
        made = []
        for span in sorted(ran, key=lambda span: span.start or 0):
            given = payloads.arguments(span.input)
            alike = [each for each in asked if each[1]["name"] == span.name]
            if request := min(alike, key=lambda each: each[1].get("arguments") != given, default=None):
                asked.remove(request)
                # A span may lack the arguments, or have them under a wrapper's names.
                if (wanted := request[1].get("arguments")) is not None and not wanted.keys() & (given or ()):
                    given = wanted
            call = ToolCall(name=span.name) if given is None else ToolCall(name=span.name, arguments=given)
            made.append((span.start or 0, call))
        return [call for _, call in sorted([*made, *asked], key=lambda each: each[0])]

    def sources(self) -> list[Any] | None:
        """What was retrieved. None if no retriever's output was recorded."""
        spans = self._once(lambda span: span.kind == "retriever" and span.output is not None)
        found = {repr(each): each for span in spans for each in payloads.documents(span.output)}
        return list(found.values()) if spans else None

    def _once(self, is_wanted: Callable[[Span], bool], innermost: bool = False) -> list[Span]:
        """The wanted spans. Where one lies in another and reports the same step, only one of the two."""
        wanted = [at for at, span in enumerate(self.spans) if is_wanted(span)]
        around: dict[int | None, int | None] = {at: at for at in wanted}
        repeats = {}
        for at, span in enumerate(self.spans):
            outer = around.get(self.parents[at])
            if outer is None or span.kind not in ("other", self.spans[outer].kind):
                continue
            if around.setdefault(at, outer) == at and _is_same_step(span, self.spans[outer]):
                repeats[at] = outer
        dropped = set(repeats.values() if innermost else repeats)
        return [self.spans[at] for at in wanted if at not in dropped]


def _is_same_step(inner: Span, outer: Span) -> bool:
    """A tool may call another, or itself with other arguments."""
    if inner.kind != "tool":
        return True
    given, around = payloads.arguments(inner.input), payloads.arguments(outer.input)
    return inner.name == outer.name and (given == around or not (given and around and given.keys() & around))

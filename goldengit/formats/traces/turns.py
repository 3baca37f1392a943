"""What a trace shows of one turn: what the outermost user asked, and what the system did about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile, zip_longest
from typing import Any, NamedTuple, cast

from goldengit.formats.tables.rows import fold
from goldengit.formats.traces import payloads
from goldengit.formats.traces.payloads import Message
from goldengit.formats.traces.span import Feedback, Span, first, folded
from goldengit.formats.traces.tree import Tree
from goldengit.model.errors import BadInput
from goldengit.model.grouping import grouped

ITEM_KEY = "goldengit_id"
"""The attribute or metadata in which a harness may name the item that it ran."""

_HARM = re.compile(
    "hallucinat|toxic|harmful|incorrect|inaccura|irrelevan|unhelpful|dislike|dissatisf|thumbs?down"
)
_MERIT = re.compile(
    "feedback|thumb|userscore|rating|like|helpful|correct|accura|relevan|faithful|satisf|quality"
)
_STARS = re.compile("stars?$|^stars?|csat")
_BAD_LABELS = {
    "fail",
    "failed",
    "bad",
    "poor",
    "negative",
    "down",
    "wrong",
    "notrelevant",
    "nothelpful",
    "👎",
}


class Request(NamedTuple):
    questions: Sequence[Any] = ()
    """The last is this turn's. Others are there if the system was sent the conversation so far."""
    answers: Sequence[Message] = ()
    """The system's last word on each of them. The last question has one if its turn had already begun."""


@dataclass(frozen=True)
class Turn:
    spans: Sequence[Span]

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.spans)

    @property
    def is_of_system(self) -> bool:
        """Whether it is more than a health check, an embedding, or feedback on a trace that is elsewhere."""
        kinds = {span.kind for span in self.tree.spans}
        return bool(self.request.questions or kinds & {"model", "tool"})

    def split(self) -> list["Turn"]:
        """A trace may hold a whole chat, or a whole test run, with an agent's span for each turn."""
        parts = [Turn(spans) for spans in self.tree.agents()]
        if parts[1:] and all(
            (after.item and after.item != before.item)
            or list(after.request.questions[:-1]) == list(before.request.questions) != []
            for before, after in pairwise(parts)
        ):
            return parts
        return [self]

    @cached_property
    def request(self) -> Request:
        """From the first span that has an input, of those around the system's work."""
        tree = self.tree
        work = (at for at, span in tree.outer.items() if span.kind != "other" or tree.parents[at] is None)
        for span in (tree.spans[at] for at in sorted({each for at in work for each in tree.upward(at)})):
            if said := payloads.heard(span.input):
                return _request(said, is_prompt=span.kind == "model")
            if (asked := payloads.question(span.input)) is not None:
                return Request([asked])
        return Request()

    @cached_property
    def _ending(self) -> list[Span]:
        """The last call to a model, or else the last agent, and the spans around it, the outermost first."""
        outer, parents = self.tree.outer, self.tree.parents
        last = [at for at, span in outer.items() if span.kind == "model"]
        last = last or [at for at, span in outer.items() if span.kind == "agent" or parents[at] is None]
        at = max(last, key=lambda at: (outer[at].start or 0, at), default=None)
        return [outer[each] for each in self.tree.upward(at)][::-1]

    @cached_property
    def _answering(self) -> Span | None:
        """The outermost span that records content. If it shows no answer, no inner text reached the user."""
        for span, inner in zip_longest(self._ending, self._ending[1:]):
            # A span without a time stands for the whole trace, and may leave the output to its first step.
            is_left = not span.start and inner and inner.kind != "model"
            if span.output is not None or (payloads.question(span.input) is not None and not is_left):
                return cast(Span, span)
        return None

    @cached_property
    def _output(self) -> Any:
        if (span := self._answering) is None or span.kind == "model":
            return span and span.output
        said = payloads.answer(self._ending[-1].output)
        if isinstance(said, Message) and said.text and said.text == str(span.output).strip():
            return {"output": span.output}  # The model's own words stay text, even if they spell data.
        return payloads.returned(span.output)

    @property
    def _returned(self) -> dict[str, Any]:
        """The mapping that the application returned, if it did."""
        is_own = self._answering and self._answering.kind != "model"
        return self._output if is_own and isinstance(self._output, dict) else {}

    @cached_property
    def answer(self) -> Any:
        found = payloads.answer(self._output)
        return "" if found is None and self._returned.get("error") else found

    @property
    def output(self) -> Any:
        return self.answer.text if isinstance(self.answer, Message) else self.answer

    @property
    def scores(self) -> dict[str, float]:
        rated = [each for span in self.spans for each in span.feedback if each.value is not None]
        by_name = grouped(rated, lambda each: each.name)
        return {name: sum(each.value or 0 for each in same) / len(same) for name, same in by_name.items()}

    @property
    def error(self) -> str:
        """Why the user got no answer. A step that failed and was made up for is no such error."""
        for span in self._ending:
            # A span without a time stands for the whole trace, and its output may be the error's text.
            if span.error or (span.start and payloads.answer(span.output) is not None):
                return span.error
        return ""

    @property
    def is_answered(self) -> bool:
        """A trace that was exported while it ran ends in a step that is no answer."""
        around = takewhile(lambda span: span is not self._answering, self._ending)
        return self.answer is not None and not any(span.start and not span.end for span in around)

    @property
    def failure(self) -> str:
        """Why it deserves a look, if it does."""
        if any(span.error for span in (*self._ending, *(s for s in self.tree.spans if s.kind != "other"))):
            return "error"
        return "bad feedback" if any(_is_bad(each) for span in self.spans for each in span.feedback) else ""

    @property
    def session(self) -> str:
        return next((span.session for span in self.tree.spans if span.session), "")

    @cached_property
    def item(self) -> str | None:
        named = {str(id) for span in self.tree.spans if (id := folded(span.metadata).get(fold(ITEM_KEY)))}
        if len(named) > 1:
            raise BadInput(
                f"trace {self.spans[0].trace} names several items", "run each in a trace of its own"
            )
        return min(named, default=None)

    @property
    def start(self) -> float:
        return min((span.start for span in self.tree.spans if span.start), default=0)

    @property
    def seconds(self) -> float | None:
        ends = [span.end for span in self.tree.spans if span.end]
        return round(max(ends) - self.start, 6) if ends and self.start else None

    @property
    def reply(self) -> dict[str, Any]:
        """None stands for what the trace does not show."""
        tree = self.tree
        read, written = tree.total(lambda span: span.input_tokens), tree.total(_output_tokens)
        return {
            "output": self.output,
            "returned": self._returned or None,
            "error": self._returned.get("error"),
            "finish_reason": self._finish_reason(),
            "tool_calls": tree.tool_calls(self._output),
            "sources": tree.sources(),
            "usage": None if None in (read, written) else {"input_tokens": read, "output_tokens": written},
            "cost": tree.total(lambda span: span.cost),
            "scores": self.scores or None,
        }

    def _finish_reason(self) -> Any:
        own = (payloads.ending(span.output) for span in self._ending)
        reason = first(*(span.finish_reason for span in reversed(self._ending)), *own)
        return reason[-1] if isinstance(reason, list) else reason


def _output_tokens(span: Span) -> float | None:
    """An embedding has none to report."""
    return (
        0
        if span.output_tokens is None and span.kind == "helper" and span.input_tokens
        else span.output_tokens
    )


def _request(said: Sequence[Message], is_prompt: bool) -> Request:
    """Messages in a row are one turn. In a model's prompt, all but the last are the application's own."""
    questions, answers = list[str](), list[Message]()
    for message in said:
        if message.role == "assistant" and questions:
            answers[len(questions) - 1 :] = [message]
        elif message.role == "user" and len(answers) == len(questions):
            questions.append(message.text)
        elif message.role == "user" and message.text:
            questions[-1] = message.text if is_prompt else f"{questions[-1]}\n{message.text}".strip()
    return Request(questions, answers) if questions and all(questions) else Request()


def _is_bad(feedback: Feedback) -> bool:
    """A number does not say which end is good, so it counts only where its name does."""
    name, value, label = fold(feedback.name), feedback.value, fold(feedback.label)
    if value is None or label in _BAD_LABELS:
        return label in _BAD_LABELS or bool(_HARM.match(label))
    if _HARM.search(name):
        return value >= 0.5
    return value <= 2 if _STARS.search(name) else value < 0.5 and bool(_MERIT.search(name))

"""Traces as results: each conversation is one trial, whose outputs are graded here."""

from collections.abc import Iterable, Iterator

from goldengit.formats.results.saved import Saved, ToolCheck, first_line, overall
from goldengit.formats.traces.reader import Conversation


def read(conversations: Iterable[Conversation], name: str) -> Iterator[Saved]:
    for conversation in conversations:
        turns, questions = conversation.turns, conversation.questions
        request, seconds = turns[0].request, [turn.seconds for turn in turns]
        earlier = [{"output": each.text} for each in request.answers[: len(request.questions) - 1]]
        replies = [*earlier, *(turn.reply for turn in turns)]
        # A reply without an output would be refused, and take the other turns' calls with it.
        listed = [each | {"output": ""} if each["output"] is None else each for each in replies]
        yield Saved(
            f"{name}, trace {conversation.first_span.trace}",
            *overall(_checks(conversation)),
            id=turns[0].item,
            input=questions if questions[1:] else next(iter(questions), None),
            reply={"output": listed} if replies[1:] else _alone(replies[0]),
            traces=[turn.spans[0].trace for turn in turns],
            duration=None if None in seconds else sum(filter(None, seconds)),
        )


def _alone(reply: dict[str, object]) -> dict[str, object]:
    """Without an output or a call, there is nothing to keep."""
    return reply if reply["output"] is not None or reply["tool_calls"] else {}


def _checks(conversation: Conversation) -> Iterator[ToolCheck]:
    for turn in conversation.turns:
        if turn.error:
            yield "error", first_line(turn.error)
        elif not turn.is_answered:
            yield "unverified", "the trace does not show the answer"

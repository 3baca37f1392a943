"""Turning what a target returned, or a saved row, into a reply."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast, get_args

from goldengit.formats import agent_runs, messages, usage
from goldengit.formats.dotted import along
from goldengit.model.errors import BadInput
from goldengit.model.items.item import as_text
from goldengit.model.parsing.json_data import one_level, plain
from goldengit.model.reply import Flag, Reply

_FLAGS = get_args(Flag)
_NO_ERROR = ("none", "null", "false", "ok")
_ENDING = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
_AWAITS_TOOLS = {"tool_calls", "tool-calls", "tool_use"}
_BESIDE_THE_TEXT = (*_ENDING, "tool_calls", "reasoning_content")

MEASURES = ("usage", "cost", "scores")


def as_reply(returned: Any, field: str | None = None, asked: Any = None) -> Reply:
    """A copy as JSON data, or `BadInput`. `field` is the setting `target.output`, and `asked` the input.

    Keys beside the output that mean nothing here are dropped.
    """
    whole, reply = one_level(returned), dict[str, Any]()
    if isinstance(whole, str) and not field:
        said = messages.taken_apart(plain(whole))
        return (
            Reply(output=said.output, reasoning=said.reasoning) if said.reasoning else {"output": said.output}
        )
    if not isinstance(whole, Mapping):
        whole = {"output": whole}
    data = plain(whole.get("output", whole))
    is_all_answer = field == "." and "output" not in whole  # Its `cost` may be an invoice's.
    is_wrapper = field == "." and whole.keys() <= Reply.__annotations__.keys()  # No mapping of the app's.
    if isinstance(data, dict | list) and (path := along(data, field)):
        reply["data"], data, whole = data, path[-1], _around(path, whole)
    elif "output" in whole and not is_wrapper and (path := along(whole, field)):
        data, whole = plain(path[-1]), _around(path, whole)
    elif "output" not in whole:
        # What a retriever or a failed call reports of itself. In other data, `cost` may be an invoice's.
        is_about_call = whole.get("error") or isinstance(whole.get("sources"), list)
        is_about_call = is_about_call and whole.keys() <= {"sources", "error", "model", *MEASURES}
        reply["bare"], whole = True, whole if is_about_call else {"error": whole.get("error")}
    message = messages.taken_apart(data)
    # Nothing says which of a mapping's fields the user sees, whether it stands under `output` or not.
    is_unnamed = isinstance(message.output, dict) and "data" not in reply
    if field != "." and (is_unnamed or messages.holds_message(message.output)):
        reply["bare"] = True
    reply = {"output": message.output, **reply, **_remarks(whole, message)}
    if not is_all_answer:
        whole = _with_its_messages(whole, asked)
        reply |= measures(whole)
    # None is "not reported": taking it for an empty list would pass a check on calls unseen.
    if (listed := whole.get("tool_calls")) is not None or message.tool_calls:
        calls = messages.tool_calls(_entries([] if listed is None else listed))
        reply["tool_calls"] = calls or list(message.tool_calls)
        reply["tool_calls"] += [call for call in message.tool_calls if call not in reply["tool_calls"]]
    try:
        reply |= _reported(whole)
    except BadInput as error:
        if not reply.get("tool_calls"):
            raise
        reply["error"] = error.message  # It must not hide a forbidden call.
    if whole.get("awaits_tools") is True or _AWAITS_TOOLS & {str(whole.get(key)) for key in _ENDING}:
        reply["awaits_tools"] = True
    if message.refused or reply.get("finish_reason") == "content_filter":
        reply["refused"] = True
    if (
        reply["output"] is None
        and not reply.keys() & {"sources", "scores"}
        and not any(reply.get(key) for key in ("error", "sources", "tool_calls", *_FLAGS))
    ):
        raise BadInput("the target returned nothing")
    return cast(Reply, reply)


def read_again(stored: Reply, field: str | None) -> Reply:
    """A stored reply as it would be read today."""
    output = stored.get("data", stored["output"])
    if stored.get("bare") and not along(output, field):
        return stored
    with suppress(BadInput):
        again = {key: value for key, value in stored.items() if key != "bare"}
        return as_reply(again | {"output": output}, field)
    return stored


def _around(path: list[Any], whole: Mapping[str, Any]) -> Mapping[str, Any]:
    """A provider puts the ending and the calls on the way to the text, as in `choices.0.message.content`."""
    levels = [level for level in map(one_level, path[:-1]) if isinstance(level, Mapping)]
    found = {key: each[key] for each in levels for key in _BESIDE_THE_TEXT if each.get(key)}
    return {**whole, **{key: value for key, value in found.items() if not whole.get(key)}}


def _with_its_messages(whole: Mapping[str, Any], asked: Any) -> Mapping[str, Any]:
    """What an agent's `messages` show counts where the target does not say it outright."""
    if not isinstance(listed := whole.get("messages"), list | tuple):
        return whole
    shown = agent_runs.reported(_entries(listed), asked)
    return {**whole, **{key: value for key, value in shown.items() if whole.get(key) is None}}


def _remarks(whole: Mapping[str, Any], message: messages.Message) -> dict[str, Any]:
    # LangChain and OpenAI's Responses API say one level down why a reply ended.
    places = (*_ENDING, *(f"response_metadata.{key}" for key in _ENDING), "incomplete_details.reason")
    said = (
        one_level(path[-1])
        for place in places
        if place.partition(".")[0] in whole and (path := along(whole, place))
    )
    ending = next(filter(None, map(messages.ending, said)), None)
    error = whole.get("error") or (ending == "error" and "the provider failed in the middle of the reply")
    with suppress(BadInput):
        error = error and as_text(plain(error))
    remarks = {
        "reasoning": message.reasoning or whole.get("reasoning") or whole.get("reasoning_content"),
        "finish_reason": ending != "error" and ending,
        "error": error and str(error).strip().lower() not in _NO_ERROR and str(error).strip(),
        "model": whole.get("model"),
    }
    return {key: plain(value) for key, value in remarks.items() if value and isinstance(value, str)}


def measures(whole: Mapping[str, Any]) -> dict[str, Any]:
    """What is no number was not reported, and never fails the reply."""
    given, scores = one_level(whole.get("scores")), {}
    for name, value in given.items() if isinstance(given, Mapping) else ():
        value = one_level(value)
        if (found := float(value) if isinstance(value, bool) else usage.number(value)) is not None:
            scores[plain(str(name))] = found
    return usage.spent(whole) | ({"scores": scores} if scores else {})


def _reported(whole: Mapping[str, Any]) -> dict[str, Any]:
    found = {key: plain(whole[key]) for key in ("sources", *_FLAGS) if whole.get(key) is not None}
    if not isinstance(found.get("sources", []), list):
        raise BadInput("`sources` must be a list")
    for key in found.keys() & _FLAGS:
        if (word := str(found[key]).strip().lower()) not in ("true", "false", "1", "0"):
            raise BadInput(f"`{key}` must be true or false")
        found[key] = word in ("true", "1")
    return found


def _entries(listed: Any) -> list[Any]:
    """One by one, since an entry that cannot be read must not hide the others."""
    listed, entries = one_level(listed), []
    if not isinstance(listed, list | tuple | set):
        raise BadInput("`tool_calls` must be a list")
    for entry in listed:
        try:
            entries.append(plain(entry))
        except BadInput:
            entries.append(None)
    return entries

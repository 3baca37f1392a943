"""A model at an OpenAI-compatible endpoint, with a system prompt. goldengit plays its tools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from goldengit.clients.chat import Chat, Message, file_parts
from goldengit.clients.limit import Slot
from goldengit.clients.retries import Failure, RateLimited
from goldengit.evaluation.targets.protocol import STILL_CALLING, Attempt, Call, Host, Request, still_due
from goldengit.formats import messages as forms
from goldengit.formats import usage
from goldengit.formats.chat_input import as_sent, is_chat
from goldengit.formats.dotted import at
from goldengit.model.errors import BadInput
from goldengit.model.items.item import as_text
from goldengit.model.reply import Reply
from goldengit.model.settings import SETTINGS_SCHEMA
from goldengit.model.words import count

_MAX_STEPS = SETTINGS_SCHEMA.root["properties"]["target"]["properties"]["max_steps"]["default"]
_NO_ANSWER = {"error": "this tool is not available"}


def connect(settings: Mapping[str, Any], host: Host) -> Call:
    opening = []
    if "system_prompt" in settings:
        try:
            prompt = (host.root / settings["system_prompt"]).read_text("utf-8-sig")
        except (OSError, UnicodeError):
            fix = "name a UTF-8 file, from the repository root"
            raise BadInput(f"the system prompt {settings['system_prompt']} cannot be read", fix) from None
        opening.append({"role": "system", "content": prompt})
    chat = Chat(settings, "the chat target", host.env)
    # The model can call only the tools that the request offered, so otherwise there is nothing to report.
    no_calls: dict[str, Any] = {"tool_calls": []} if "tools" in settings.get("parameters", {}) else {}

    def call(request: Request, attempt: Attempt) -> Any:
        history = [
            {"role": each["role"], "content": as_text(each["content"] or "")} for each in request["history"]
        ]
        thread = [*request.get("state", [*opening, *history]), *_asked(request)]
        if "tool_results" not in request:
            reply = chat.complete(thread, host.seconds)
            return {**no_calls, **reply, "awaits_tools": bool(reply.get("tool_calls"))}
        most = settings.get("max_steps", _MAX_STEPS)
        steps = _played(chat, thread, request["tool_results"], most, host.seconds, attempt.memory.slot)
        return {**no_calls, **_as_one(steps), "state": thread}

    return call


def _asked(request: Request) -> list[dict[str, Any]]:
    """An input that is chat messages is sent as those. Its attachments follow in a message of their own."""
    if not is_chat(request["input"]):
        return [_question(request)]
    files = [_question({**request, "input": request["attachments"][0]})] if request["attachments"] else []
    return [*as_sent(request["input"]), *files]


def _question(request: Request) -> dict[str, Any]:
    files = request["attachments"]
    texts, others = file_parts((Path(path).name, Path(path)) for path in files)
    asked = [] if request["input"] in files else [as_text(request["input"])]
    text = "\n\n".join([*asked, *(f"{name}:\n{content}" for name, content in texts)])
    parts = [{"type": "text", "text": text}] if text else []
    return {"role": "user", "content": [*parts, *others] if others else text}


def _played(
    chat: Chat, thread: list[Message], results: Mapping[str, list[Any]], most: int, seconds: float, slot: Slot
) -> list[Reply]:
    """The model's replies until it calls no more tools. The thread grows by all that is said."""
    steps, used = list[Reply](), Counter[str]()
    for _ in range(most):
        ask = partial(chat.exchange, thread, seconds)
        try:
            reply, message = slot.with_retries(ask) if steps else ask()
        except Failure as failure:
            if not steps:
                raise
            # To start over would drop the calls so far, and one of them may be forbidden.
            if isinstance(failure, RateLimited):
                failure.repeatable, failure.so_far = False, _as_one([*steps, {"output": ""}])
                raise
            return [*steps, {"output": "", "error": str(failure)}]
        steps.append(reply)
        listed = message.get("tool_calls")
        if not (listed and isinstance(listed, list)) or "finish_reason" in reply:
            thread.append({"role": "assistant", "content": as_text(reply["output"])})
            return steps
        thread.append(message)  # As it came, since some providers need their signatures back.
        for entry in listed:
            name = "".join(call["name"] for call in forms.tool_calls([entry]))
            answer = still_due(results.get(name, [_NO_ANSWER]), used[name])[0]
            used[name] += 1
            thread.append({"role": "tool", "tool_call_id": at(entry, "id"), "content": as_text(answer)})
    steps[-1]["error"] = f"{STILL_CALLING} after {count(most, 'step')}: see `target.max_steps`"
    return steps


def _as_one(steps: Sequence[Reply]) -> dict[str, Any]:
    """The answer is the last step's. What the model says beside a call, such as a plan, is not graded."""
    last = {key: value for key, value in steps[-1].items() if key not in ("usage", "cost")}
    thoughts = [each for step in steps for each in (step.get("reasoning"), step["output"])][:-1]
    found = {
        "reasoning": "\n".join(map(as_text, filter(None, thoughts))),
        "tool_calls": [call for step in steps for call in step.get("tool_calls", ())],
    }
    return {**last, **{key: value for key, value in found.items() if value}, **usage.added_up(steps)}

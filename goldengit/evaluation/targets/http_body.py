"""An app's own request shape, filled in from ours: `target.body`, and `{state}` in the URL or a header."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from goldengit.clients import env_vars
from goldengit.clients.retries import Ungradable
from goldengit.evaluation.targets.protocol import Request
from goldengit.formats.dotted import along, at
from goldengit.model.errors import BadInput
from goldengit.model.items.item import as_text
from goldengit.model.words import did_you_mean

_NAMES = (
    *("input", "messages", "history", "id", "language", "profile", "trial", "attachments"),
    *("state", "tool_results", "workdir"),
)
_MARK = re.compile(rf"{env_vars.VARIABLE.pattern}|\{{(?P<path>(?P<name>\w+)(?:\.[\w*-]+)*)\}}")
STATE = re.compile(r"(?<!\$)\{(state(?:\.[\w*-]+)*)\}")
_ABSENT: Any = object()
_NO_THREAD = "a later turn would carry nothing from the earlier ones"
_NOTHING: tuple[Any, ...] = (None, "", [], {})


def template(body: Any, env: Mapping[str, str]) -> Callable[[Request], Any]:
    """A function from a request to the JSON data to post, or `BadInput`."""
    names, variables = set(), {}
    for text in _texts(body):
        for mark in _MARK.finditer(text):
            if mark[1]:
                variables[mark[1]] = env_vars.variable(mark[1], "`target.body`", env)
            elif mark[0] == text and mark["name"] not in _NAMES:
                hint = did_you_mean(mark["name"], _NAMES, f"it has {', '.join(_NAMES)}")
                raise BadInput(f"`target.body` asks for {text}, which no request has", hint)
            names.add(mark["name"])
    if not names & {"input", "messages", "id", "attachments"}:
        raise BadInput(
            "`target.body` would be the same for every item", 'put "{input}" in it, with the quotes'
        )

    def filled(request: Request) -> Any:
        earlier = ({"role": each["role"], "content": each["content"]} for each in request["history"])
        messages = [*earlier, {"role": "user", "content": request["input"]}]
        return _filled(body, {**request, "messages": messages}, variables)

    return filled


def left_out(target: Mapping[str, Any], is_later_turn: bool, has_tool_results: bool) -> Iterator[str]:
    """What an item needs and the settings would never send, with what to set."""
    if "body" not in target:
        return
    names = {mark["name"] for mark in _MARK.finditer(as_text(target["body"]))}
    if is_later_turn and not (names & {"history", "messages"} or _state_paths(target)):
        yield _NO_THREAD + ': put "{state}", "{history}" or "{messages}" in `target.body`'
    if has_tool_results and "tool_results" not in names:
        yield 'the app would not get the item\'s `tool_results`: put "{tool_results}" in `target.body`'


def lost_state(target: Mapping[str, Any], state: Any) -> str:
    """Why the turn after a reply with this state would lose its thread; empty if it would not."""
    names = {mark["name"] for mark in _MARK.finditer(as_text(target.get("body", "{history}")))}
    if names & {"history", "messages"} or not (paths := _state_paths(target)):
        return ""
    if any(at({"state": state}, path) not in _NOTHING for path in paths):
        return ""
    if state not in _NOTHING:
        return f"{_NO_THREAD}: there is no {paths[0]}"
    path = target.get("state", "state")
    return f"{_NO_THREAD}: the reply has no `{path}`, so set `target.state` to the path of its session"


def _state_paths(target: Mapping[str, Any]) -> list[str]:
    return STATE.findall(as_text([target.get(key) for key in ("body", "url", "headers")]))


def _texts(part: Any) -> Iterator[str]:
    if isinstance(part, str):
        yield part
    elif isinstance(part, dict | list):
        # YAML reads {input} without quotes as a mapping with one empty key.
        if isinstance(part, dict) and (name := next((n for n in _NAMES if part == {n: ""}), None)):
            raise BadInput(f"`target.body` has {{{name}}} without quotes", f'write "{{{name}}}"')
        for each in part.values() if isinstance(part, dict) else part:
            yield from _texts(each)


def _filled(part: Any, values: Request, variables: Mapping[str, str]) -> Any:
    """One pass over the parsed template, so braces, quotes and `${NAME}` in an input stay as they are."""
    if isinstance(part, dict):
        entries = {key: _filled(each, values, variables) for key, each in part.items()}
        return {key: each for key, each in entries.items() if each is not _ABSENT}
    if isinstance(part, list):
        return [made for each in part if (made := _filled(each, values, variables)) is not _ABSENT]
    if not isinstance(part, str):
        return part

    def value(mark: re.Match[str]) -> Any:
        if mark[1] or mark["name"] not in _NAMES:
            return variables.get(mark[1], mark[0])
        if found := along(values, mark["path"]):
            return found[-1]
        if mark["name"] == "input":
            raise Ungradable(f"`target.body` asks for {mark[0]}, which this item does not have")
        return _ABSENT

    if whole := _MARK.fullmatch(part):
        return value(whole)
    return _MARK.sub(lambda mark: "" if (each := value(mark)) in (_ABSENT, None) else as_text(each), part)

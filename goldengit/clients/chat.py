"""One model at an OpenAI-compatible endpoint. Only what the settings name is used: no ambient key or URL."""

import json
import mimetypes
import os
import re
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import parse_qsl

import httpx

from goldengit.clients import env_vars
from goldengit.clients.proxies import proxy_for
from goldengit.clients.retries import Failure, Rejected, TimedOut, Transient, http_failure
from goldengit.clients.threads import within
from goldengit.formats import messages as forms
from goldengit.formats import usage
from goldengit.model.errors import BadInput
from goldengit.model.reply import Reply
from goldengit.scorers.json_values import parse

Message = Mapping[str, Any]

_FILTERED = re.compile(
    r"code\W{1,9}(?:content_filter|content_policy_violation|invalid_prompt|data_inspection_failed)\b"
    r"|ContentPolicyViolationError"
).search


class Chat:
    def __init__(
        self, settings: Mapping[str, Any], purpose: str, env: Mapping[str, str] = os.environ
    ) -> None:
        """`settings` has `base_url` and `model`. It may have `api_key_env`, `parameters` and `preferred`."""
        url, _, query = env_vars.expanded(settings["base_url"], purpose, env).partition("?")
        if not url.startswith(("http://", "https://")):
            raise BadInput(f"the `base_url` of {purpose} must start with http:// or https://")
        named = settings.get("api_key_env")
        key = env_vars.variable(named, f"the `api_key_env` of {purpose}", env) if named else "none"
        self._settings, self._unsupported, proxy = settings, set[str](), proxy_for(url)
        try:
            self._url = httpx.URL(f"{url.rstrip('/')}/chat/completions", params=parse_qsl(query) or None)
            self._client = httpx.Client(
                proxy=proxy,
                trust_env=False,
                verify=httpx.create_ssl_context(),
                follow_redirects=True,  # httpx takes the key to no other host.
                limits=httpx.Limits(max_connections=None),  # A wait for one would count as latency.
            )
        except (httpx.InvalidURL, ValueError, OSError) as error:
            raise BadInput(f"the `base_url` of {purpose} cannot be used ({type(error).__name__})") from None
        self._headers = {"Accept": "application/json", "Authorization": f"Bearer {key}"}

    def complete(
        self, messages: Sequence[Message], seconds: float, preferred: Mapping[str, Any] = {}
    ) -> Reply:
        """The model's reply, or `Failure`. One attempt: see `retries.with_retries`."""
        return self.exchange(messages, seconds, preferred)[0]

    def exchange(
        self, messages: Sequence[Message], seconds: float, preferred: Mapping[str, Any] = {}
    ) -> tuple[Reply, Message]:
        """The same, with the message to send back to the model after it.

        A preferred parameter is ours, not the user's, so it is dropped if the endpoint rejects it.
        """
        given = self._settings.get("parameters") or {}
        preferred = {**self._settings.get("preferred", {}), **preferred}
        wishes, dropped = preferred.keys() - given.keys() - self._unsupported, set[str]()
        while True:
            parameters = {name: preferred[name] for name in wishes - dropped} | given
            try:
                answer = _reply(within(seconds, partial(self._post, messages, parameters, seconds)))
            except Failure as failure:
                if isinstance(failure, Rejected) and _FILTERED(str(failure)):
                    return {"output": "", "finish_reason": "content_filter"}, {}
                named = {name for name in wishes - dropped if name in str(failure)}
                if not (named or (isinstance(failure, Rejected) and wishes - dropped)):
                    raise
                dropped |= named or {min(wishes - dropped)}
            else:
                self._unsupported |= dropped
                return answer

    def _post(self, messages: Sequence[Message], parameters: Message, seconds: float) -> str:
        body = {"messages": messages, "model": self._settings["model"], **parameters}
        # Only an error's kind is named, since its text may quote the URL or the key.
        try:
            response = self._client.post(self._url, json=body, headers=self._headers, timeout=seconds)
        except httpx.TimeoutException:
            raise TimedOut(seconds) from None
        except (httpx.HTTPError, OSError) as error:
            raise Transient(f"no connection ({type(error).__name__})") from None
        except (httpx.InvalidURL, ValueError) as error:
            raise Failure(f"the request could not be sent ({type(error).__name__})") from None
        if not response.is_success:
            raise http_failure(response.status_code, response.text, response.headers, repeatable=True)
        return response.text


def _reply(body: str) -> tuple[Reply, Message]:
    try:
        said = parse(body, dict)
    except ValueError:
        said = None
    match said:
        # A gateway such as OpenRouter has sent its 200 by the time the provider fails.
        case {"error": {"code": int(status)}} | {"choices": [{"error": {"code": int(status)}}, *_]}:
            raise http_failure(status, body, {}, repeatable=True)
        case {"choices": [{"finish_reason": why}, *_]} if forms.ending(why) == "error":
            raise Transient(f"the provider failed in the middle of the reply: {body}")
        case {"choices": [dict(choice), *_]} if isinstance(choice.get("message"), dict) or forms.ending(
            choice.get("finish_reason")
        ):
            message = choice["message"] if isinstance(choice.get("message"), dict) else {}
            content = forms.taken_apart(message.get("content") or message.get("refusal") or "")
            listed: Any = message.get("tool_calls") or message.get("function_call") or []
            calls = listed if isinstance(listed, list) else [listed]
            reply = {
                "reasoning": message.get("reasoning_content")
                or message.get("reasoning")
                or content.reasoning,
                "tool_calls": forms.tool_calls(calls) or list(content.tool_calls),
                "refused": bool(message.get("refusal")) or content.refused,
                "finish_reason": forms.ending(choice.get("finish_reason")),
                # A local server may give its file's path.
                "model": re.sub(r"^(?:[A-Z]:)?[/\\].*[/\\]", "", str(said.get("model") or "")),
            }
            reported = {key: value for key, value in reply.items() if value}
            echo = {"role": "assistant", "content": None} | {k: v for k, v in message.items() if v}
            return cast(Reply, {"output": content.output, **reported, **usage.spent(said)}), echo
    raise Failure(f"the reply is no chat completion: {body}")


def file_parts(files: Iterable[tuple[str, Path]]) -> tuple[list[tuple[str, str]], list[Message]]:
    """The name and text of each file that is text, and a content part for each of the others."""
    texts, parts = [], list[Message]()
    for name, file in files:
        kind, content = mimetypes.guess_type(name)[0] or "application/octet-stream", file.read_bytes()
        text = content.decode(json.detect_encoding(content), "replace")
        is_text = kind != "application/pdf" and not re.search("[\0\ufffd]", text)
        if is_text or kind.startswith("text/"):
            texts.append((name, text))
            continue
        inline = f"data:{kind};base64,{b64encode(content).decode()}"
        image = {"type": "image_url", "image_url": {"url": inline}}
        other = {"type": "file", "file": {"filename": name, "file_data": inline}}
        parts.append(image if kind.startswith("image/") else other)
    return texts, parts

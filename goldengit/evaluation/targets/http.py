"""A URL that takes a JSON POST: the request, or a body in the app's own shape."""

import re
from collections.abc import Mapping
from typing import Any, get_args

import httpx

from goldengit.clients import env_vars
from goldengit.clients.proxies import proxy_for
from goldengit.clients.retries import Failure, TimedOut, http_failure
from goldengit.clients.threads import within
from goldengit.evaluation.targets import http_body, http_stream
from goldengit.evaluation.targets.protocol import Attempt, Call, Host, Request, decoded, json_reply
from goldengit.formats.dotted import at
from goldengit.model.errors import BadInput
from goldengit.model.parsing.json_data import MAX_BYTES
from goldengit.model.reply import Flag

_REPORTED = ("sources", "tool_calls", "state", "usage", "cost", *get_args(Flag))
"""What a setting of the same name can find in the app's reply."""
_is_last_event = re.compile(rb"\ndata: ?\[DONE\][\r\n]+\Z").search


class Stream(str):
    """The text of server-sent events."""


class NotFound(Failure):
    """HTTP 404, which to a verifier is an answer."""


def connect(settings: Mapping[str, Any], host: Host) -> Call:
    endpoint = Endpoint(settings, host)
    body = http_body.template(settings["body"], host.env) if "body" in settings else dict
    paths = {key: settings[key] for key in _REPORTED if key in settings}

    def call(request: Request, attempt: Attempt) -> Any:
        answer = endpoint.send(endpoint.url, body(request), attempt.repeatable)
        if isinstance(answer, Stream):
            usual = {key: key for key in (*_REPORTED, "error", "model", "scores")}
            return http_stream.assembled(answer, settings.get("output"), usual | paths)
        if not paths:
            return answer
        # The app's reply stays whole under `output`, for the checks on its structure.
        own = answer if isinstance(answer, dict) else {}
        return {"output": answer, **own, **{key: at(answer, path) for key, path in paths.items()}}

    return call


class Endpoint:
    def __init__(self, settings: Mapping[str, Any], host: Host) -> None:
        self.url = env_vars.expanded(settings["url"], "a `url`", host.env)
        self._headers = {
            name: env_vars.expanded(value, f"the header {name}", host.env)
            for name, value in settings.get("headers", {}).items()
        }
        try:
            address = httpx.Request("GET", self.url, headers=self._headers).url
            self._proxy = proxy_for(self.url)
        except (httpx.InvalidURL, ValueError):
            raise BadInput("a `url` or one of its headers is malformed") from None
        if address.scheme not in ("http", "https") or not address.host:
            raise BadInput("a `url` must start with http:// or https://, and name a host")
        self._tls = httpx.create_ssl_context()
        self._seconds = host.seconds

    def send(self, url: str, request: Any, repeatable: bool) -> Any:
        """POST a request, or GET without one."""
        # httpx times each read, so a reply that trickles would never end.
        response, body = within(self._seconds, lambda: self._exchange(url, request))
        text = body.decode("utf-8-sig", "replace")
        if response.status_code == 404:
            raise NotFound(f"HTTP 404 {text}".strip())
        if (
            response.has_redirect_location
        ):  # Following it could turn the POST into a GET, or move the headers.
            target = response.headers["location"].partition("?")[0]
            raise Failure(
                f"HTTP {response.status_code}: the URL is redirected to {target}; give that as the `url`"
            )
        if not response.is_success:
            raise http_failure(response.status_code, text, response.headers, repeatable)
        kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        if kind == "text/event-stream":
            return Stream(text)
        if kind.endswith(("/json", "+json")):
            try:
                return json_reply(text)
            except ValueError:
                raise Failure(f"the reply claims to be JSON, and is not: {text}") from None
        return decoded(body.decode(response.encoding or "utf-8", "replace").encode())

    def _exchange(self, url: str, request: Any) -> tuple[httpx.Response, bytes]:
        # A client for each call: items share no cookie, and no connection that the server may have closed.
        method, body = "GET" if request is None else "POST", bytearray()
        try:
            with httpx.stream(
                method,
                url,
                json=request,
                headers=self._headers,
                timeout=self._seconds,
                verify=self._tls,
                proxy=self._proxy,
                trust_env=False,
            ) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MAX_BYTES:
                        raise Failure("the reply is larger than 10 MB")
                    if _is_last_event(body[-20:]):  # Some servers keep the connection open after it.
                        break
        except httpx.TimeoutException:
            raise TimedOut(self._seconds) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Failure(f"the request failed: {type(error).__name__}: {error}") from None
        return response, bytes(body)

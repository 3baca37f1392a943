"""A URL that takes a JSON POST: the request, or a body in the app's own shape."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args
from urllib.parse import quote, urlsplit

import httpx

from goldengit.clients import env_vars
from goldengit.clients.proxies import proxy_for
from goldengit.clients.retries import Failure, TimedOut, Ungradable, http_failure
from goldengit.clients.threads import within
from goldengit.evaluation.targets import http_body, http_stream
from goldengit.evaluation.targets.http_events import events_of
from goldengit.evaluation.targets.protocol import Attempt, Call, Host, Request, decoded, json_reply
from goldengit.formats.dotted import at, flattened
from goldengit.model.errors import BadInput
from goldengit.model.items.item import as_text
from goldengit.model.parsing.json_data import MAX_BYTES
from goldengit.model.reply import Flag

_REPORTED = ("sources", "tool_calls", "state", "usage", "cost", *get_args(Flag))
"""What a setting of the same name can find in the app's reply."""
_is_page = re.compile(r"(?is)(?:\s|<!--.*?-->|<\?xml[^>]*>)*+<(?:!doctype html|html|head|body)\b").match
"""Only a whole document, since Flask and Express call any text HTML."""
_may_be_refusal = re.compile(r"HTTP (?:3\d\d|40[0134]|422)|the reply is a web page").match
_is_last_event = re.compile(rb"\ndata: ?\[DONE\][\r\n]+\Z").search


class NotFound(Failure):
    """HTTP 404, which to a verifier is an answer."""


class Answer(NamedTuple):
    media_type: str
    text: str

    @property
    def is_json(self) -> bool:
        return self.media_type.endswith(("/json", "+json"))

    def data(self) -> Any:
        if not self.is_json:
            return decoded(self.text.encode())
        try:
            return json_reply(self.text)
        except ValueError:
            raise Failure(f"the reply claims to be JSON, and is not: {self.text}") from None


def connect(settings: Mapping[str, Any], host: Host) -> Call:
    endpoint = Endpoint(settings, host)
    body = http_body.template(settings["body"], host.env) if "body" in settings else dict
    if http_body.STATE.search(urlsplit(endpoint.url).netloc):
        raise BadInput("`target.url` has {state} in its host", "put it in the path or the query")

    def call(request: Request, attempt: Attempt) -> Any:
        is_later = bool(request["history"])
        lost = http_body.lost_state(settings, request.get("state")) if is_later else ""
        if cause := next(http_body.left_out(settings, is_later, "tool_results" in request), lost):
            raise Ungradable(cause)
        url, headers = _addressed(endpoint, request)
        try:
            answer = endpoint.fetch(url, body(request), attempt.repeatable, headers)
            if "html" in answer.media_type and _is_page(answer.text):
                raise Failure("the reply is a web page, such as one to sign in, and no answer")
        except Failure as failure:
            if settings.get("headers_withheld") and _may_be_refusal(str(failure)):
                raise Failure(
                    f"`target.headers` go to no other server, and without them: {failure}"
                ) from None
            raise
        return _reply(answer, settings)

    return call


def _addressed(endpoint: "Endpoint", request: Request) -> tuple[str, dict[str, str]]:
    """The URL and the headers with `{state}` filled in. Until there is one, such a header is left out."""

    def value(mark: re.Match[str]) -> str:
        return "" if (found := at(request, mark[1])) is None else as_text(found)

    marks, headers = http_body.STATE, {}
    for name, text in endpoint.headers.items():
        values = [value(mark) for mark in marks.finditer(text)]
        if not all(each.isascii() and each.isprintable() for each in values):
            raise Ungradable(f"the target's `state` has characters that the header {name} cannot hold")
        if all(values):
            headers[name] = marks.sub(value, text)
    return marks.sub(lambda mark: quote(value(mark), safe="").replace("..", "%2E%2E"), endpoint.url), headers


def _reply(answer: Answer, settings: Mapping[str, Any]) -> Any:
    output, paths = settings.get("output"), {key: settings[key] for key in _REPORTED if key in settings}
    if (events := events_of(answer.media_type, answer.text)) is not None:
        usual = {key: key for key in (*_REPORTED, "error", "model", "scores")}
        return http_stream.assembled(events, output, usual | paths)
    data = answer.data()
    if isinstance(data, str) and output not in (None, "."):
        raise Ungradable(f"`target.output` is {output}, but the reply is text with no fields: {data}")
    if not paths:
        return data
    found = {key: at(data, path) for key, path in paths.items()}
    lists = {
        key: flattened(found[key]) for key in ("sources", "tool_calls") if isinstance(found.get(key), list)
    }
    # The app's reply stays whole under `output`, for the checks on its structure.
    return {"output": data, **(data if isinstance(data, dict) else {}), **found, **lists}


class Endpoint:
    def __init__(self, settings: Mapping[str, Any], host: Host) -> None:
        self.url = env_vars.expanded(settings["url"], "a `url`", host.env)
        self.headers = {
            name: env_vars.expanded(value, f"the header {name}", host.env)
            for name, value in settings.get("headers", {}).items()
        }
        try:
            address = httpx.Request("GET", self.url, headers=self.headers).url
            self._proxy = proxy_for(self.url)
        except (httpx.InvalidURL, ValueError):
            raise BadInput("a `url` or one of its headers is malformed") from None
        if address.scheme not in ("http", "https") or not address.host:
            raise BadInput("a `url` must start with http:// or https://, and name a host")
        self._tls = httpx.create_ssl_context()
        self._seconds = host.seconds

    def send(self, url: str, request: Any, repeatable: bool) -> Any:
        return self.fetch(url, request, repeatable, self.headers).data()

    def fetch(self, url: str, request: Any, repeatable: bool, headers: Mapping[str, str]) -> Answer:
        """POST a request, or GET without one."""
        # httpx times each read, so a reply that trickles would never end.
        response, body = within(self._seconds, lambda: self._exchange(url, request, headers))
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
        if kind == "text/event-stream" or "json" in kind:
            return Answer(kind, text)
        return Answer(kind, body.decode(response.encoding or "utf-8", "replace").removeprefix("\ufeff"))

    def _exchange(self, url: str, request: Any, headers: Mapping[str, str]) -> tuple[httpx.Response, bytes]:
        # A client for each call: items share no cookie, and no connection that the server may have closed.
        method, body = "GET" if request is None else "POST", bytearray()
        try:
            with httpx.stream(
                method,
                url,
                json=request,
                headers=headers,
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

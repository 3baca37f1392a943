"""Who may ask what: the checks that every request passes before any screen sees it."""

import ipaddress
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from goldengit import BadInput
from goldengit.web.invites import Invites, Visitor, checked_name

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Access:
    invites: Invites
    url: str
    """The address that people are given."""
    port: int
    usual_name: str
    """Of whoever uses the shared link, until they give another."""
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    """Of the shared link. It lasts until the server stops."""

    async def guard(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        given = request.query_params.get("token")
        if not self._is_our_host(request.headers.get("host", "")):
            response: Response = PlainTextResponse("This server does not go by that name.", 400)
        elif request.method not in ("GET", "HEAD") and not self._is_from_our_page(request):
            response = PlainTextResponse("This request came from another site, so nothing was changed.", 403)
        elif not (visitor := self._visitor(request, given or request.cookies.get(self.cookie("token"), ""))):
            advice = "Open the link that you were given. If it has stopped working, ask for a new one."
            response = PlainTextResponse(advice, 401)
        else:
            request.state.visitor = visitor
            response = await call_next(request)
            if given:
                self.remember(response, "token", given)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    def cookie(self, name: str) -> str:
        """Browsers share cookies between the ports of a host."""
        return f"goldengit-{self.port}-{name}"

    def remember(self, response: Response, name: str, value: str) -> None:
        # Not `strict`, with which a link to an item in a chat message would find its reader signed out.
        secure = self.url.startswith("https:")
        response.set_cookie(self.cookie(name), value, YEAR, secure=secure, httponly=True, samesite="lax")

    def claimed(self, name: str) -> str:
        name = checked_name(name)
        if self.invites.has(name):
            raise BadInput(f"{name} has a personal link", "open that link to work under this name")
        return name

    def _visitor(self, request: Request, token: str) -> Visitor | None:
        if not secrets.compare_digest(token.encode(errors="replace"), self.token.encode()):
            return self.invites.holder(token)
        for name in (unquote(request.cookies.get(self.cookie("name"), "")), self.usual_name):
            with suppress(BadInput):
                return Visitor(self.claimed(name))
        return Visitor("")

    def _is_our_host(self, header: str) -> bool:
        """Another site can point its own name at this machine, but it cannot own a bare address."""
        with suppress(ValueError):
            host = urlsplit(f"//{header}").hostname or ""
            return host in ("localhost", urlsplit(self.url).hostname) or bool(ipaddress.ip_address(host))
        return False

    def _is_from_our_page(self, request: Request) -> bool:
        """A browser always says where a write comes from. What does not is a program with the token."""
        if request.headers.get("sec-fetch-site", "same-origin") != "same-origin":
            return False
        own = f"{request.url.scheme}://{request.headers['host']}"
        return request.headers.get("origin", own) in (own, self.url)

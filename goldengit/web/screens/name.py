"""Saying who you are, for people who use the shared link."""

from urllib.parse import quote

from starlette.responses import Response

from goldengit import Refused
from goldengit.web.visit import Routes, Visit

routes = Routes()


@routes.get("/name")
def ask(visit: Visit) -> Response:
    return visit.page("name.html")


@routes.post("/name")
def claim(visit: Visit) -> Response:
    if visit.visitor.is_invited:
        raise Refused(f"your link is personal, so you are always {visit.by}")
    name = visit.site.access.claimed(visit.text("name"))
    response = visit.go("/")
    visit.site.access.remember(response, "name", quote(name))
    return response

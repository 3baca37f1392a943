"""The app: its screens, behind the checks of access."""

import mimetypes

from starlette.applications import Starlette
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from goldengit import BadInput, Dataset
from goldengit.web.access import Access
from goldengit.web.rendering import assets
from goldengit.web.screens import (
    attachments,
    changes,
    editing,
    grading,
    importing,
    items,
    name,
    overview,
    review,
    runs,
    trying,
)
from goldengit.web.visit import MAX_UPLOAD, Site, Visit

SCREENS = (overview, editing, importing, attachments, items, review, grading, runs, trying, changes, name)
NAVIGATION = {
    "/": "Overview",
    "/items": "Items",
    "/review": "Review",
    "/grade": "Grade",
    "/runs": "Runs",
    "/try": "Try",
    "/changes": "Changes",
}


def create(dataset: Dataset, access: Access) -> Starlette:
    app = Starlette(
        routes=[Route("/static/{name}", _static), *(route for screen in SCREENS for route in screen.routes)],
        middleware=[
            Middleware(BaseHTTPMiddleware, dispatch=access.guard),
            Middleware(RequestBodyLimitMiddleware, max_body_size=MAX_UPLOAD + 100_000),
        ],
        exception_handlers={404: _not_found},
    )
    app.state.site = Site(dataset, access, NAVIGATION)
    return app


async def _static(request: Request) -> Response:
    if (name := request.path_params["name"]) not in assets():
        raise HTTPException(404)
    headers = {"Cache-Control": "private, max-age=31536000, immutable"}
    return Response(assets()[name], headers=headers, media_type=mimetypes.MimeTypes().guess_type(name)[0])


def _not_found(request: Request, error: Exception) -> Response:
    return Visit(request, FormData()).refusal(BadInput("there is no such page"), 404)

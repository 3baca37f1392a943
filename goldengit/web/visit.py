"""One request, as a screen sees it. A screen is a plain function from a `Visit` to a response."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import urlencode

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData, QueryParams, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from goldengit import BadInput, Dataset, GoldengitError, Item, Refused
from goldengit.api import Snapshot
from goldengit.web.access import Access
from goldengit.web.invites import Visitor
from goldengit.web.rendering import templates
from goldengit.web.state import Edits, Values

MAX_UPLOAD = 25_000_000
MAX_FIELDS = 20_000
T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """What all requests share."""

    dataset: Dataset
    access: Access
    navigation: dict[str, str]
    memory: dict[tuple[str, str], Any] = field(default_factory=dict)
    """By person and subject: what may be lost when the server stops, such as one's place in a queue."""


class Visit:
    def __init__(self, request: Request, form: FormData) -> None:
        self.request, self.form = request, form
        self.site: Site = request.app.state.site
        self.visitor: Visitor = request.state.visitor
        self.by = self.visitor.name
        self.query: QueryParams = request.query_params
        self.dataset: Dataset = self.site.dataset
        self.edits = Edits(self.dataset)
        self._opened: dict[str, Item] = {}

    @cached_property
    def snapshot(self) -> Snapshot:
        """Looking for changed files takes time in a large set, so a request does it once."""
        return self.dataset.snapshot

    def text(self, name: str) -> str:
        """A field of the form; empty if it is absent."""
        value = self.form.get(name)
        return value.replace("\r\n", "\n").strip() if isinstance(value, str) else ""

    def packed(self, name: str, kind: type[Any]) -> Any:
        """The list or mapping that a page carried in a hidden field."""
        try:
            value = json.loads(self.text(name)) if self.text(name) else kind()
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, kind):
            raise BadInput("the page sent something that cannot be read", "copy your text, and reload it")
        return value

    def upload(self, name: str) -> UploadFile | None:
        file = self.form.get(name)
        return file if isinstance(file, UploadFile) and file.filename else None

    def item(self, id: str | None = None) -> Item:
        """An item that this person may read: by default, the one in the path."""
        id = id or self.request.path_params["id"]
        try:
            item = self.dataset.item(id)
        except BadInput:
            if id in self.snapshot.items:
                raise
            raise HTTPException(404, f"There is no item {id}") from None
        if item.held_out and not self.visitor.held_out:
            raise HTTPException(
                403, f"{id} is held out, so only people who were invited to that part can see it"
            )
        self._opened.setdefault(id, item)
        return item

    def paged(self, found: Sequence[T], size: int) -> tuple[Sequence[T], int, int]:
        """The page that was asked for, its number, and that of the last."""
        last, asked = max(1, -(-len(found) // size)), self.query.get("page", "")
        page = min(max(1, int(asked)), last) if asked.isdecimal() and len(asked) < 9 else 1
        return found[(page - 1) * size : page * size], page, last

    def changed(self, *ids: str) -> None:
        """Count these items among this person's changes."""
        self.edits.note(self.by, ids)

    def wrote(self, *ids: str) -> None:
        """As `changed`, and note the values. An item that this request has not read before is new."""
        self.changed(*ids)
        now = self.dataset.snapshot.items if len(ids) > 1 else {id: self.dataset.item(id) for id in ids}
        items = [now[id] for id in ids]
        Values(self.dataset).note([(self._opened.get(item.id), item) for item in items])
        self._opened |= {item.id: item for item in items}

    @property
    def is_scripted(self) -> bool:
        """Whether the page's script asks, which keeps the page and shows the answer inside it."""
        return "x-goldengit" in self.request.headers

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        notice = self.site.memory.pop((self.by, "notice"), "")
        return self.part(template, status, notice=notice, unsent=self.edits.count(self.by), **values)

    def part(self, template: str, status: int = 200, /, **values: object) -> Response:
        """A piece of a page."""
        html = templates().get_template(template).render(values, visit=self, link=self.link)
        return HTMLResponse(html.encode(errors="backslashreplace"), status)

    def link(self, **changes: object) -> str:
        """This page, with other parameters."""
        query = {**self.query, "token": "", **changes}
        return f"{self.request.url.path}?{urlencode({key: value for key, value in query.items() if value})}"

    def go(self, path: str, notice: str = "") -> Response:
        """End a write: on to another page, which shows the notice once."""
        self.site.memory[self.by, "notice"] = notice
        return Response(None, 204, {"Location": path}) if self.is_scripted else RedirectResponse(path, 303)

    def refusal(self, error: GoldengitError, status: int, unsaved: bool = False) -> Response:
        """`unsaved` says that it is about an item which has no id yet."""
        if self.is_scripted:
            return self.part("refusal.html", status, error=error, unsaved=unsaved)
        return self.page("refused.html", status, error=error, unsaved=unsaved)


Screen = Callable[[Visit], Response]


class Routes(list[Route]):
    """The routes of one screen. Only a `post` may change anything."""

    def get(self, path: str) -> Callable[[Screen], Screen]:
        return lambda screen: self._add(path, "GET", screen)

    def post(self, path: str) -> Callable[[Screen], Screen]:
        return lambda screen: self._add(path, "POST", screen)

    def _add(self, path: str, method: str, screen: Screen) -> Screen:
        async def endpoint(request: Request) -> Response:
            async with request.form(max_files=1, max_fields=MAX_FIELDS, max_part_size=MAX_UPLOAD) as form:
                return await run_in_threadpool(_answer, screen, Visit(request, form))

        self.append(Route(path, endpoint, methods=[method]))
        return screen


def _answer(screen: Screen, visit: Visit) -> Response:
    try:
        if not visit.by and visit.request.url.path != "/name":
            return visit.go("/name") if visit.request.method == "GET" else visit.refusal(_NAMELESS, 403)
        return screen(visit)
    except HTTPException as error:
        return visit.refusal(BadInput(error.detail), error.status_code)
    except GoldengitError as error:
        return visit.refusal(error, 409 if isinstance(error, Refused) else 422)
    except OSError as error:
        return visit.refusal(BadInput(f"the server could not use a file: {error.strerror}", "try again"), 500)


_NAMELESS = BadInput("the app does not know your name", "give it in another tab, then try again")

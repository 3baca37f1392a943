"""Finding items, reading one, and retiring it."""

from starlette.responses import Response

from goldengit import BadInput, Item
from goldengit.api import current_reviews, is_tested, person, search, select, visible, withheld
from goldengit.web import open_files
from goldengit.web.visit import Routes, Visit

routes = Routes()

PAGE = 50
FILTERS = ("status", "slice", "risk", "type")


@routes.get("/items")
def listing(visit: Visit) -> Response:
    everything, wanted = visit.snapshot.items, visit.query.get("q", "").strip()
    filters = {name: [visit.query[name]] for name in FILTERS if visit.query.get(name)}
    filters["id"] = [id for id in visit.query.get("ids", "").split(",") if id]
    found = select(everything.values(), filters)
    if wanted in everything:
        found = [everything[wanted]]
    elif wanted:
        found = search(visible(found, visit.visitor.held_out), wanted)
    shown, page, last = visit.paged(found, PAGE)
    return visit.page(
        "items.html",
        items=withheld(shown, visit.visitor.held_out),
        found=len(found),
        total=len(everything),
        slices=_slices(visit),
        page=page,
        last=last,
    )


@routes.get("/slices")
def slices(visit: Visit) -> Response:
    return visit.part("slices_offered.html", slices=_slices(visit))


@routes.get("/items/{id}")
def show(visit: Visit) -> Response:
    item = visit.item()
    has_check = bool(item.criteria) or is_tested(item, visit.snapshot.settings)
    return visit.page(
        "item_page.html",
        item=item,
        readable=item.files and item.files.keys() - open_files.hidden(visit),
        has_check=has_check,
        is_blind=_may_still_review(item, visit.by),
    )


@routes.get("/items/{id}/history")
def history(visit: Visit) -> Response:
    item = visit.item()
    past = visit.dataset.past_results(item)
    return visit.part("item_history.html", item=item, history=visit.dataset.show(item.id).history, past=past)


@routes.post("/items/{id}/retire")
def retire(visit: Visit) -> Response:
    id = visit.item().id
    if not (reason := visit.text("reason")):
        raise BadInput("a retirement needs its reason", "say in a few words why the item no longer applies")
    visit.dataset.retire(id, reason=reason, replaced_by=visit.text("replaced_by") or None, by=visit.by)
    visit.wrote(id)
    return visit.go(f"/items/{id}", "Retired. Its history stays here.")


def _slices(visit: Visit) -> list[str]:
    return sorted({item.slice for item in visit.snapshot.items.values()} - {""})


def _may_still_review(item: Item, name: str) -> bool:
    """Such a person must not learn here what others thought of a draft."""
    involved = [*([] if item.co_authors else [item.author]), *(review.by for review in current_reviews(item))]
    return item.status == "draft" and person(name) not in map(person, involved)

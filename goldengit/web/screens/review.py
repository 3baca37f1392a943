"""Blind review, one item at a time."""

from starlette.responses import Response

from goldengit import BadInput, Item, Refused
from goldengit.api import current_reviews, visible
from goldengit.web.queue import Queue
from goldengit.web.visit import Routes, Visit

routes = Routes()

MODES = {"waiting": "Waiting", "disputes": "Disputes", "due": "Due again"}
Sitting = Queue[Item]
"""Each item as it was when the queue began."""


@routes.get("/review")
def begin(visit: Visit) -> Response:
    mode = _mode(visit)
    ids = [visit.item(id).id for id in visit.query.getlist("id")]
    found = visit.dataset.review_queue(*ids, due=mode == "due", adjudicate=mode == "disputes", by=visit.by)
    items = visible(found.items, visit.visitor.held_out)
    queue = Sitting((item.id, item) for item in items).begin(visit, f"review {mode}")
    return _show(visit, queue, found.for_review(items[0].id) if items else None)


@routes.get("/review/next")
def go_on(visit: Visit) -> Response:
    queue = Sitting.of(visit, f"review {_mode(visit)}")
    return _show(visit, queue, _next(visit, queue)) if queue else begin(visit)


@routes.post("/review")
def decide(visit: Visit) -> Response:
    mode, action, by = _mode(visit), visit.text("action"), visit.by
    # After a restart the verdict still counts, and the next page begins a new queue.
    queue = Sitting.of(visit, f"review {mode}") or Sitting(())
    if action == "undo":
        queue.back()
    elif action == "skip":
        queue.advance(visit.text("id"), f"Skipped {visit.text('id')}")
    elif action in ("approve", "reject"):
        item = visit.item(visit.text("id"))
        id, note, dataset, edits = item.id, visit.text("note"), visit.dataset, visit.edits
        if visit.text("saw") != item.fingerprint:
            raise Refused(f"{id} changed while you were looking at it", "review it again")
        if action == "reject" and not note:
            raise BadInput("the author needs to know what is wrong", "say it in a few words")
        approve, adjudicate = action == "approve", mode == "disputes"
        reviewed = dataset.review(
            id,
            approve=approve,
            reject=not approve,
            note=note,
            adjudicate=adjudicate,
            saw=visit.text("saw"),
            by=by,
        )
        visit.changed(id)

        def undo() -> None:
            dataset.undo_review(reviewed)
            edits.take_back(by, id)

        queue.advance(id, f"{'Approved' if approve else 'Rejected'} {id}", undo)
    return visit.go(f"/review/next?mode={mode}")


def _show(visit: Visit, queue: Sitting, item: Item | None) -> Response:
    mode = _mode(visit)
    # Whoever settles a dispute may read the objection. Everyone else sees no earlier verdict.
    objections = current_reviews(visit.item(item.id)) if item and mode == "disputes" else []
    return visit.page(
        "review.html",
        queue=queue,
        item=item,
        mode=mode,
        modes=MODES,
        objections=objections,
        guidelines=visit.dataset.guidelines(),
    )


def _next(visit: Visit, queue: Sitting) -> Item | None:
    """The first item that still needs this person."""
    while queue.ahead:
        id = queue.ahead[0]
        try:
            found = visit.dataset.review_queue(id, adjudicate=_mode(visit) == "disputes", by=visit.by)
        except (Refused, BadInput):
            visit.dataset.snapshot.whole()  # A broken file is no reason to empty the queue.
        else:
            now, then = found.items[0], queue.entries.get(id)
            is_settled = (
                then and now.status == "active" and (now.status, now.reviewed) != (then.status, then.reviewed)
            )
            if not is_settled and (visit.visitor.held_out or not now.held_out):
                return found.for_review(id)
        queue.drop(id)
    return None


def _mode(visit: Visit) -> str:
    return mode if (mode := visit.query.get("mode", "")) in MODES else "waiting"

"""What needs attention."""

from collections import Counter

from starlette.responses import Response

from goldengit.api import for_sharing, visible
from goldengit.web.visit import Routes, Visit

routes = Routes()


@routes.get("/")
def overview(visit: Visit) -> Response:
    snapshot = visit.dataset.snapshot
    return visit.page(
        "overview.html", snapshot=snapshot, held_out=sum(item.held_out for item in snapshot.active)
    )


@routes.get("/attention")
def attention(visit: Visit) -> Response:
    def yours(adjudicate: bool) -> int:
        queue = visit.dataset.review_queue(adjudicate=adjudicate, by=visit.by)
        return len(visible(queue.items, visit.visitor.held_out))

    statuses = Counter(item.status for item in visit.snapshot.items.values())
    return visit.part(
        "attention.html",
        statuses=statuses,
        waiting=yours(adjudicate=False),
        disputes=yours(adjudicate=True) if statuses["disputed"] else 0,
        unsent=visit.edits.count(visit.by),
    )


@routes.get("/health")
def health(visit: Visit) -> Response:
    """The audit reads every kept run, so the page does not wait for it."""
    findings = visit.dataset.audit().findings
    shown = findings if visit.visitor.held_out else list(map(for_sharing, findings))
    return visit.part("health.html", findings=shown)

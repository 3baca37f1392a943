"""What needs attention."""

from starlette.responses import Response

from goldengit.api import for_sharing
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
    dataset, status = visit.dataset, visit.dataset.status()
    yours = {
        mode: [item for item in queue.items if visit.visitor.held_out or not item.held_out]
        for mode, queue in (
            ("waiting", dataset.review_queue(by=visit.by)),
            ("disputes", dataset.review_queue(adjudicate=True, by=visit.by)),
        )
    }
    return visit.part("attention.html", status=status, yours=yours, unsent=visit.edits.count(visit.by))


@routes.get("/health")
def health(visit: Visit) -> Response:
    """The audit reads every kept run, so the page does not wait for it."""
    findings = visit.dataset.audit().findings
    shown = findings if visit.visitor.held_out else list(map(for_sharing, findings))
    return visit.part("health.html", findings=shown)

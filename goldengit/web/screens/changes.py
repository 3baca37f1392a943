"""What is pending, and the button that sends it to a branch."""

from starlette.responses import Response

from goldengit import BadInput, PendingItem
from goldengit.api import count
from goldengit.web.visit import Routes, Visit

routes = Routes()

MOST_ROWS = 200
"""Of each group. The rest are sent with it, and only counted."""


@routes.get("/changes")
def pending(visit: Visit) -> Response:
    people = visit.edits.read()
    found = visit.dataset.pending(held_out=visit.visitor.held_out)
    if outdated := people.keys() - {each.item.id for each in found.items}:
        visit.edits.forget(outdated)
    groups: dict[str, list[PendingItem]] = {"yours": [], "others": [], "outside": []}
    for each in found.items:
        names = people.get(each.item.id)
        if visit.visitor.held_out or not each.held_out:
            groups["outside" if not names else "yours" if visit.by in names else "others"].append(each)
    hidden = len(found.items) - sum(map(len, groups.values()))
    return visit.page(
        "changes.html", pending=found, groups=groups, people=people, hidden=hidden, most=MOST_ROWS
    )


@routes.get("/changes/release")
def next_release(visit: Visit) -> Response:
    return visit.part(
        "next_release.html", version=visit.dataset.next_version(), unreleased=visit.dataset.diff()
    )


@routes.post("/changes")
def send(visit: Visit) -> Response:
    ticked = (
        word for value in visit.form.getlist("change") if isinstance(value, str) for word in value.split()
    )
    saw = {visit.item(id).id: digest for id, _, digest in (word.partition(":") for word in ticked) if id}
    if not saw:
        raise BadInput("no change is ticked")
    people, invited = visit.edits.read(), visit.site.access.invites.by_hash().values()
    done = visit.dataset.submit(
        saw,
        message=visit.text("message"),
        by=visit.by,
        co_authors=[name for id in saw for name in people.get(id, ())],
        addresses={each.name: each.address for each in invited if each.address},
    )
    if done.findings:
        return visit.part("not_sent.html", 409, findings=done.findings)
    visit.edits.forget(saw)
    notice = f"{'Sent' if done.pushed else 'Committed'} {count(len(saw), 'change')}."
    if error := done.not_pushed:
        notice += f" They could not be shared yet: {error.message}"
    return visit.go("/changes", notice)


@routes.post("/changes/push")
def push(visit: Visit) -> Response:
    if error := visit.dataset.submit(by=visit.by).not_pushed:
        raise error
    return visit.go("/changes", "The branch is shared.")


@routes.post("/changes/refresh")
def refresh(visit: Visit) -> Response:
    is_waiting = visit.dataset.pending(fetch=True).branch
    return visit.go("/changes", "It has not been merged yet." if is_waiting else "")

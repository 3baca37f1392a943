"""What is pending, and the button that sends it to a branch."""

from starlette.exceptions import HTTPException
from starlette.responses import Response

from goldengit import BadInput, PendingGrades, PendingItem
from goldengit.api import count
from goldengit.web.visit import Routes, Visit

routes = Routes()

MOST_ROWS = 200
"""Of each group. The rest are sent with it, and only counted."""


@routes.get("/changes")
def pending(visit: Visit) -> Response:
    people = visit.edits.read()
    found = visit.dataset.pending(held_out=visit.visitor.held_out)
    if (
        outdated := people.keys()
        - {each.item.id for each in found.items}
        - {each.path for each in found.grades}
    ):
        visit.edits.forget(outdated)
    groups: dict[str, list[PendingItem]] = {"yours": [], "others": [], "outside": []}
    grades: dict[str, dict[tuple[str, bool], list[PendingGrades]]] = {group: {} for group in groups}

    def group_of(key: str) -> str:
        return "outside" if not people.get(key) else "yours" if visit.by in people[key] else "others"

    for each in found.items:
        if visit.visitor.held_out or not each.held_out:
            groups[group_of(each.item.id)].append(each)
    hidden = len(found.items) - sum(map(len, groups.values()))
    for file in found.grades:
        if visit.visitor.held_out or not file.held_out:
            by = file.by or ", ".join(people.get(file.path, ()))
            grades[group_of(file.path)].setdefault((by, file.held_out), []).append(file)
        else:
            hidden += 1
    return visit.page(
        "changes.html",
        pending=found,
        groups=groups,
        grades=grades,
        people=people,
        hidden=hidden,
        most=MOST_ROWS,
    )


@routes.get("/changes/release")
def next_release(visit: Visit) -> Response:
    return visit.part(
        "next_release.html", version=visit.dataset.next_version(), unreleased=visit.dataset.diff()
    )


@routes.post("/changes")
def send(visit: Visit) -> Response:
    ticked, grades = (
        [word for value in visit.form.getlist(name) if isinstance(value, str) for word in value.split()]
        for name in ("change", "grades")
    )
    saw = {visit.item(id).id: digest for id, _, digest in (word.partition(":") for word in ticked) if id}
    if not (saw or grades):
        raise BadInput("no change is ticked")
    if grades and not visit.visitor.held_out:
        private = {each.path for each in visit.dataset.pending().grades if each.held_out}
        if private.intersection(grades):
            raise HTTPException(403, "Only people who were invited to the held-out part can send its grades")
    people, invited = visit.edits.read(), visit.site.access.invites.by_hash().values()
    done = visit.dataset.submit(
        saw,
        grades=grades,
        message=visit.text("message"),
        by=visit.by,
        co_authors=[name for key in (*saw, *grades) for name in people.get(key, ())],
        addresses={each.name: each.address for each in invited if each.address},
    )
    if done.findings:
        return visit.part("not_sent.html", 409, findings=done.findings)
    visit.edits.forget([*saw, *grades])
    notice = f"{'Sent' if done.pushed else 'Committed'} {count(len(saw) + len(grades), 'change')}."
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

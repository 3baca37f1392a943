"""What is pending, and the button that sends it to a branch."""

from logging import getLogger

from starlette.exceptions import HTTPException
from starlette.responses import Response

from goldengit import BadInput, GoldengitError, Pending, PendingGrades, PendingItem, Refused
from goldengit.api import GitFailed, count
from goldengit.web.state import Values
from goldengit.web.visit import Routes, Visit

routes = Routes()

MOST_ROWS = 200
"""Of each group. The rest are sent with it, and only counted."""


@routes.get("/changes")
def pending(visit: Visit) -> Response:
    found, people, outside = _sorted_out(visit)
    groups: dict[str, list[PendingItem]] = {"yours": [], "mixed": [], "others": [], "outside": []}
    grades: dict[str, dict[tuple[str, bool], list[PendingGrades]]] = {group: {} for group in groups}

    def group_of(key: str) -> str:
        if visit.by in people.get(key, ()):
            return "mixed" if outside.get(key) else "yours"
        return "others" if people.get(key) else "outside"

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
        outside=outside,
        hidden=hidden,
        most=MOST_ROWS,
    )


def _sorted_out(visit: Visit) -> tuple[Pending, dict[str, list[str]], dict[str, list[str]]]:
    """What is pending, who changed each thing in the app, and which of its fields were changed outside."""
    people, values = visit.edits.read(), Values(visit.dataset)
    found = visit.dataset.pending(held_out=visit.visitor.held_out)
    for each in found.items:
        if each.former_id in people and each.item.id not in people:
            people[each.item.id] = people.pop(each.former_id)
            for state in (visit.edits, values):
                state.rename(each.former_id, each.item.id)
    keys = {each.item.id for each in found.items} | {each.path for each in found.grades}
    if outdated := people.keys() - keys:
        for state in (visit.edits, values):
            state.forget(outdated)
    return found, people, values.from_outside(each for each in found.items if people.get(each.item.id))


@routes.get("/changes/release")
def next_release(visit: Visit) -> Response:
    return visit.part(
        "next_release.html", version=visit.dataset.next_version(), unreleased=visit.dataset.diff()
    )


@routes.post("/changes")
def send(visit: Visit) -> Response:
    saw, grades = _seen(visit, "change"), _words(visit, "grades")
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
    for old, new in done.renumbered.items():
        for state in (visit.edits, Values(visit.dataset)):
            state.rename(old, new)
    renamed = "".join(
        f" Another item took the id {a}, so this one is now {b}." for a, b in done.renumbered.items()
    )
    if done.findings and renamed:  # The page still has the old ids.
        return visit.go("/changes", f"Nothing was sent yet.{renamed}")
    if done.findings:
        return visit.part("not_sent.html", 409, findings=done.findings)
    visit.edits.forget([*done.ids, *grades])
    Values(visit.dataset).forget(done.ids)
    notice = f"{'Sent' if done.pushed else 'Committed'} {count(len(saw) + len(grades), 'change')}.{renamed}"
    if error := done.not_pushed:
        notice += f" Sharing failed: {_why_not_shared(error).message}."
    return visit.go("/changes", notice)


@routes.post("/changes/discard")
def discard(visit: Visit) -> Response:
    """It first asks, and the answer names the items again."""
    is_sure = bool(visit.text("confirmed"))
    saw = _seen(visit, "confirmed" if is_sure else "one" if visit.text("one") else "change")
    if not saw:
        raise BadInput("no item is ticked", "to take a grade back, undo it or grade the output again")
    found, people, outside = _sorted_out(visit)
    for id in saw:
        if set(people.get(id, ())) != {visit.by} or outside.get(id):
            raise Refused(f"{id} has changes that are not yours", "untick it, or edit it instead")
    if not is_sure:
        return visit.part("discard.html", changes=[each for each in found.items if each.item.id in saw])
    visit.dataset.discard(saw)
    return visit.go("/changes", f"Discarded {count(len(saw), 'change')}.")


def _words(visit: Visit, name: str) -> list[str]:
    return [word for value in visit.form.getlist(name) if isinstance(value, str) for word in value.split()]


def _seen(visit: Visit, name: str) -> dict[str, str]:
    """The digest that the page showed of each item."""
    pairs = (word.partition(":") for word in _words(visit, name))
    return {visit.item(id).id: digest for id, _, digest in pairs if id}


def _why_not_shared(error: GoldengitError) -> GoldengitError:
    """Git's own words are for an engineer, who finds them in the server's output."""
    if not isinstance(error, GitFailed):
        return error
    getLogger(__name__).warning(error.message)
    fix = "try again later, or ask an engineer, who finds the cause in the server’s output"
    return BadInput("the team’s repository could not be reached, or refused", fix)


@routes.post("/changes/push")
def push(visit: Visit) -> Response:
    if error := visit.dataset.submit(by=visit.by).not_pushed:
        raise _why_not_shared(error)
    return visit.go("/changes", "The branch is shared.")


@routes.post("/changes/refresh")
def refresh(visit: Visit) -> Response:
    try:
        is_waiting = visit.dataset.pending(fetch=True).branch
    except GitFailed as error:
        raise _why_not_shared(error) from None
    return visit.go("/changes", "It has not been merged yet." if is_waiting else "")

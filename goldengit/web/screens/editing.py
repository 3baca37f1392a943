"""Writing a new item or changing one, with a preview of what its checks would say."""

import json
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any

from starlette.responses import Response

from goldengit import GoldengitError, Item, Refused
from goldengit.api import Reply, as_text, merged
from goldengit.web import open_files
from goldengit.web.item_form import ALWAYS, HINTS, USUAL, ItemForm
from goldengit.web.screens.attachments import attach
from goldengit.web.visit import Routes, Visit

routes = Routes()

MOST_PREVIEWS = 4


@routes.get("/new")
def new(visit: Visit) -> Response:
    kind = visit.query.get("type", "answer")
    return form_page(
        visit, {"turns": [{}, {}]} if kind == "conversation" else {}, kind if kind in USUAL else "answer"
    )


@routes.get("/items/{id}/edit")
def edit(visit: Visit) -> Response:
    item = visit.item()
    return form_page(visit, item.fields, item.type, item)


def form_page(
    visit: Visit, fields: Mapping[str, Any], kind: str, item: Item | None = None, outputs: Sequence[Any] = ()
) -> Response:
    """`outputs` are what the system answered to each turn a moment ago."""
    usual = () if item and item.criteria else USUAL.get(kind, ())
    return visit.page(
        "item_form.html",
        form=ItemForm(fields, visit.visitor.held_out),
        item=item,
        kind=kind,
        kinds=list(USUAL),
        in_sight=(*ALWAYS, *usual),
        hints=HINTS,
        outputs=outputs,
    )


@routes.post("/new")
def add(visit: Visit) -> Response:
    fields = _form(visit).read(visit.form)
    file = visit.upload("file")
    if file and not fields.keys() & {"input", "turns"}:
        fields["input"] = ""
    kind = {} if visit.text("type") in ("", "answer") else {"type": visit.text("type")}
    open_files.require_nameable(visit, fields)
    try:
        item = visit.dataset.add(by=visit.by, **{"source": "expert", **fields, **kind})
    except GoldengitError as error:
        return visit.refusal(error, 409 if isinstance(error, Refused) else 422, unsaved=True)
    visit.wrote(item.id)
    try:
        if file:
            attach(visit, item.id, file)
    except GoldengitError as error:  # Trying the form again would add the item twice.
        return visit.go(f"/items/{item.id}", f"Saved, but without the file: {error.message}")
    return visit.go(f"/items/{item.id}", "Saved as a draft. It counts once someone else has approved it.")


@routes.post("/items/{id}/edit")
def save(visit: Visit) -> Response:
    item, form = visit.item(), _form(visit)
    changes, now = form.changes(visit.form), ItemForm(item.fields, form.held_out).control.value
    if not changes:
        return visit.go(f"/items/{item.id}", "Nothing was changed.")
    seen = sha256(json.dumps(now).encode()).hexdigest()
    open_files.require_nameable(visit, mine := form.read(visit.form), set(item.attachments))
    fields, theirs = merged(form.control.value, mine, now)
    if theirs and visit.text("seen") != seen:
        others = [name for name in visit.edits.read().get(item.id, ()) if name != visit.by]
        return visit.part("conflict.html", 409, now=now, theirs=theirs, seen=seen, others=others)
    changes = {name: fields.get(name) for name in changes}
    [saved] = visit.dataset.edit(item.id, opened=item.source, by=visit.by, **changes)
    visit.wrote(item.id)
    is_reopened = saved.status == "draft" != item.status
    notice = "Saved. The test has changed, so it is a draft until someone else approves it."
    return visit.go(f"/items/{item.id}", notice if is_reopened else "Saved.")


@routes.post("/preview")
def preview(visit: Visit) -> Response:
    """The form's checks on the answer that the person typed, on the one from Try, and on stored ones."""
    fields = _form(visit).read(visit.form)
    fields = fields if "turns" in fields else {"input": "", **fields}
    turns = len(fields.get("turns", ())) or 1
    answers: dict[str, Sequence[Reply]] = {}
    if (sample := visit.text("sample")) and turns == 1:
        answers["Your answer"] = [{"output": sample}]
    if len(tried := _replies(visit.packed("outputs", list))) == turns:
        answers["Just now"] = tried
    if visit.text("id"):
        item = visit.item(visit.text("id"))
        for past in visit.dataset.past_results(item):
            stored = [trial.replies for trial in past.result.trials[:1] if past.same_input]
            for replies in filter(None, stored):
                if _gist(replies) not in map(_gist, answers.values()) and len(answers) < MOST_PREVIEWS:
                    answers[f"Run {past.listed.run.name}"] = replies
    trials = {title: visit.dataset.preview(fields, replies) for title, replies in answers.items()}
    return visit.part("preview.html", trials=trials, answers=answers)


def _form(visit: Visit) -> ItemForm:
    return ItemForm(visit.packed("opened", dict), visit.visitor.held_out)


def _replies(packed: list[Any]) -> list[Reply]:
    return [each for each in packed if isinstance(each, dict) and "output" in each]  # type: ignore[misc]


def _gist(replies: Sequence[Reply]) -> str:
    return as_text([[reply["output"], reply.get("tool_calls"), reply.get("sources")] for reply in replies])

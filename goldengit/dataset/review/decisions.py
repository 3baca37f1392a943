"""Blind review: who may give a verdict on an item, what they see of it, and what their verdict changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from goldengit.dataset.items import write
from goldengit.model.errors import BadInput, Fix, Refused
from goldengit.model.held_out import withheld
from goldengit.model.items import review
from goldengit.model.items.fields import FINGERPRINTED
from goldengit.model.items.item import MAX_BYTES, Item, Review
from goldengit.model.items.review import current_reviews, person
from goldengit.model.items.selection import is_tested
from goldengit.model.snapshot import Snapshot
from goldengit.model.words import count
from goldengit.rules import personal_data
from goldengit.storage import transaction
from goldengit.storage.git.trees import WorkTree
from goldengit.storage.workspace import Workspace
from goldengit.storage.yaml.writer import dump

_LABELS = {"id", "slice", "risk", "scenario", "held_out", "derived_from", "notes", "author"}


@dataclass(frozen=True)
class ReviewDecision:
    """One person's verdict."""

    by: str
    approve: bool
    note: str | None
    adjudicate: bool
    saw: str | None
    """The fingerprint of what they were shown; None means the item as it is now."""


@dataclass(frozen=True)
class ReviewQueue:
    """The items that one person may review. They have no review log, and held-out ones only their labels."""

    items: Sequence[Item]
    refused: Refused | None
    """Why other waiting items are not for this person."""
    notices: Sequence[str]
    _whole: Snapshot = field(repr=False)

    def for_review(self, id: str) -> Item:
        """What a reviewer judges, even of a held-out item, and nothing of what others thought of it."""
        item = self._whole.item(id)
        fields = {name: value for name, value in item.fields.items() if name in FINGERPRINTED | _LABELS}
        return replace(item, fields=fields, source=dump(fields).encode())

    def as_json(self) -> list[dict[str, Any]]:
        return [item.as_json() for item in self.items]


@dataclass(frozen=True)
class Reviewed:
    """The items that got a verdict, with their new status."""

    items: Sequence[Item]
    refused: Refused | None
    """Why other items or rows got none."""
    notices: Sequence[str]
    earlier: Mapping[str, Sequence[Review]]
    """By id, the verdicts that each item already had."""
    _files: Mapping[str, tuple[bytes, bytes]] = field(default_factory=dict, repr=False)
    """By id, each item's file before and after."""

    def as_json(self) -> list[dict[str, Any]]:
        return [{"id": item.id, "status": item.status} for item in self.items]


def queue(
    workspace: Workspace, snapshot: Snapshot, ids: Sequence[str], by: str, due: bool, adjudicate: bool
) -> ReviewQueue:
    """A named item that `by` may not review is an error. Any other is left out."""
    notices: list[str] = []
    if due:
        from goldengit.dataset import audit

        if ids or adjudicate:
            raise BadInput("a review of what is due names no item, and decides no dispute")
        if workspace.repo.is_shallow():
            advice = "This clone is shallow, so it may not show that a watched file changed. The audit tells"
            notices.append(Fix(advice, "goldengit audit"))
        offered = audit.due(workspace, snapshot)
    elif ids:
        offered = [snapshot.item(id) for id in dict.fromkeys(ids)]
    elif adjudicate:
        offered = [i for i in snapshot.items.values() if i.status != "retired" and review.is_disputed(i)]
    else:
        offered = review.awaiting(snapshot, workspace.committed(snapshot))
    barred = {item.id: why for item in offered if (why := _obstacle(snapshot, item, by, adjudicate))}
    refused = next(iter(barred.values()), None)
    if refused and ids:
        raise refused
    if refused:
        refused = Refused(
            f"{count(len(barred), 'item')} cannot take your verdict; {refused.message}", refused.fix
        )
    blind = [_without_log(item) for item in offered if item.id not in barred]
    return ReviewQueue(withheld(blind), refused, notices, snapshot)


def _without_log(item: Item) -> Item:
    fields = {name: value for name, value in item.fields.items() if name != "reviews"}
    return replace(item, fields=fields, source=b"")


def _obstacle(snapshot: Snapshot, item: Item, by: str, adjudicate: bool) -> Refused | None:
    """Why this person cannot give a verdict on this item."""
    disputed, upheld = review.is_disputed(item), review.dispute_state(item) == "upheld"
    has_reviewed = person(by) in (person(entry.by) for entry in current_reviews(item))
    # An approval may be repeated where that is all an item needs, as after `status: draft` by hand.
    may_repeat = not adjudicate and (item.status == "active" or review.is_approved(item, snapshot))
    edit, attach = f"goldengit edit {item.id}", f"goldengit attach {item.id} FILE"
    other, third = (
        Fix("have someone else review it", "--by NAME"),
        "rewrite it, or have a third person decide",
    )
    is_sole_author = person(by) == person(item.author) and (adjudicate or not item.co_authors)
    obstacles = [
        (item.status == "retired", "is retired", ""),
        (is_sole_author, f"was written by {item.author}, who cannot review it", other),
        (adjudicate and person(by) in map(person, item.co_authors), f"was partly written by {by}", other),
        (review.is_model(by), "needs a person's review, not a model's", other),
        (not review.on_roster(by, snapshot.settings), f"needs someone in `policy.roster`, not {by}", other),
        (not is_tested(item, snapshot.settings), "has no criterion", Fix("add one", edit)),
        (len(item.files) < len(item.attachments), "lacks an attachment", Fix("attach it", attach)),
        (upheld, "was rejected by an adjudicator", Fix("retire it, or rewrite it", edit)),
        (disputed and not adjudicate, "is disputed", Fix(third, "--adjudicate")),
        (adjudicate and not disputed, "is not disputed", "give it an ordinary review"),
        (has_reviewed and not may_repeat, f"already has the verdict of {by}", other),
    ]
    for finding in personal_data.in_items([item], snapshot, snapshot):
        return Refused(finding.message, Fix(finding.fix, edit))
    return next((Refused(f"{item.id} {what}", fix) for holds, what, fix in obstacles if holds), None)


def decided(snapshot: Snapshot, item: Item, decision: ReviewDecision) -> Item:
    """The item with one more verdict, or `Refused`."""
    if decision.saw not in (None, item.fingerprint):
        raise Refused(f"{item.id} changed after {decision.by} saw it", "review it again")
    if why := _obstacle(snapshot, item, decision.by, decision.adjudicate):
        raise why
    entry = {
        "by": decision.by,
        "date": write.today_for(item),
        "verdict": "approve" if decision.approve else "reject",
        "fingerprint": item.fingerprint,
        **({"adjudication": True} if decision.adjudicate else {}),
        **({"note": decision.note} if decision.note and decision.note.strip() else {}),
    }
    log = [*item.fields.get("reviews", ()), entry]
    if not decision.approve:
        return write.amended(item, reviews=log, status="draft" if decision.adjudicate else "disputed")
    logged = replace(item, fields={**item.fields, "reviews": log})
    if not review.is_approved(logged, snapshot):
        return write.amended(item, reviews=log, status="draft")
    reviewer = review.approvers(logged)[-1] if person(decision.by) == person(item.author) else decision.by
    return write.amended(item, reviews=log, status="active", reviewer=reviewer, reviewed=entry["date"])


def save(
    workspace: Workspace,
    snapshot: Snapshot,
    items: list[Item],
    refused: Refused | None,
    notices: Sequence[str],
) -> Reviewed:
    write.save(workspace, snapshot, items)
    earlier = {item.id: current_reviews(snapshot.items[item.id]) for item in items}
    files = {item.id: (snapshot.items[item.id].source, item.source) for item in items}
    return Reviewed(withheld(items), refused, notices, earlier, files)


def undo(workspace: Workspace, reviewed: Reviewed) -> None:
    with transaction.locked(workspace.repo):
        paths = {id: f"{workspace.folder}/items/{id}.yaml" for id in reviewed._files}
        now = dict(WorkTree(workspace.repo).read(paths.values(), MAX_BYTES))
        for id, (_, after) in reviewed._files.items():
            if now.get(paths[id]) != after:
                raise Refused(f"{id} has changed since that verdict, so the verdict stays")
        workspace.write({paths[id]: before for id, (before, _) in reviewed._files.items()})

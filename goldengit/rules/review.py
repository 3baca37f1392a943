"""An active item has criteria, and the approval of a second person for exactly that content."""

from collections.abc import Iterator

from goldengit.model.errors import Fix
from goldengit.model.finding import Finding
from goldengit.model.items import review
from goldengit.model.items.fields import FIELDS, FINGERPRINTED
from goldengit.model.items.item import Item
from goldengit.model.items.selection import is_tested
from goldengit.model.words import count, some
from goldengit.rules.context import RuleContext


def check(context: RuleContext) -> Iterator[Finding]:
    for item in context.changed_items:
        if item.status == "active" and (
            finding := _missing_fields(item, context) or _approval(item, context)
        ):
            yield finding


def _fix(item: Item) -> str:
    return Fix("set `status: draft`, or have someone else review it", f"goldengit review {item.id}")


def _missing_fields(item: Item, context: RuleContext) -> Finding | None:
    if not is_tested(item, context.new.settings):
        fix = "add one, such as `must_include` or `reference`, or set `status: draft`"
        return item.finding("review", "status", "an active item needs a criterion", fix)
    if not (item.reviewer and item.reviewed):
        message = "an active item needs a `reviewer` and a `reviewed` date"
        return item.finding("review", "status", message, _fix(item))
    if review.person(item.reviewer) == review.person(item.author):
        message = f"{item.author} is the author, so cannot be the reviewer too"
        return item.finding("review", "reviewer", message, _fix(item))
    return None


def _approval(item: Item, context: RuleContext) -> Finding | None:
    new = context.new
    if review.is_stale(item, new, context.base):
        changed = _changed_fields(item, context)
        what = some(changed) or "its inputs or expectations"
        message = f"{what} changed after {item.reviewer} approved it"
        return item.finding("stale_approval", changed[0] if changed else "reviewed", message, _fix(item))
    if review.dispute_state(item):
        fix = Fix("rewrite it, or have a third person decide", f"goldengit review {item.id} --adjudicate")
        return item.finding("review", "status", "a reviewer rejected this content", fix)
    if review.is_approved(item, new):
        return None
    approvers, needed = review.approvers(item), review.approvals_needed(item, new.settings)
    if unlisted := [name for name in approvers if not review.on_roster(name, new.settings)]:
        message = f"{some(unlisted)} is not in `policy.roster` in dataset.yaml"
        return item.finding("roster", "reviewer", message, _fix(item))
    message = f"it needs the approval of {count(needed, 'person', 'people')}, and has {len(approvers)}"
    return item.finding("review", "reviewer", message, _fix(item))


def _changed_fields(item: Item, context: RuleContext) -> list[str]:
    before = context.base.items.get(item.id) if context.base else None
    if before is None:
        return []
    names = (name for name in FIELDS if name in FINGERPRINTED)
    changed = [name for name in names if before.fields.get(name, []) != item.fields.get(name, [])]
    return changed or (["attachments"] if before.files != item.files else [])

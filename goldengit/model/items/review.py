"""An item's approval state. An approval covers only the content that was reviewed."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from goldengit.model.items.item import Item, Review
from goldengit.model.releases.changes import ManifestEntry
from goldengit.model.settings import Settings
from goldengit.model.snapshot import Snapshot


@lru_cache(maxsize=1024)
def person(name: str) -> str:
    """A name as it is compared: without case or padding."""
    return " ".join(name.split()).casefold()


def is_model(name: str) -> bool:
    return person(name).startswith("model:")


def approvals_needed(item: Item, settings: Settings) -> int:
    return 2 if is_model(item.author) else settings.policy.reviewers


def current_reviews(item: Item) -> list[Review]:
    """The logged decisions on the item's current inputs and expectations."""
    return [review for review in item.reviews if review.fingerprint == item.fingerprint]


def approvers(item: Item) -> list[str]:
    """The people, other than its author, who approved the current content.

    A co-author counts only if the author approved too, so that each has approved the other's part.
    """
    if item.reviews:
        names = [review.by for review in current_reviews(item) if review.verdict == "approve"]
    else:
        names = [item.reviewer] if item.reviewer and item.reviewed else []
    people = {person(name): name for name in names if not is_model(name)}
    if not people.pop(person(item.author), None):
        people = {key: name for key, name in people.items() if key not in map(person, item.co_authors)}
    return list(people.values())


def dispute_state(item: Item) -> Literal["open", "upheld"] | None:
    """Whether a rejection of the current content awaits a third person, or was upheld by one."""
    state: Literal["open", "upheld"] | None = None
    for review in current_reviews(item):
        if review.adjudication:
            state = "upheld" if review.verdict == "reject" else None
        elif review.verdict == "reject":
            state = state or "open"
    return state


def is_disputed(item: Item) -> bool:
    """Whether the item waits for a third person. Any rewrite, even by hand, ends a logged dispute."""
    if item.reviews and not current_reviews(item):
        return False
    return (dispute_state(item) or ("open" if item.status == "disputed" else None)) == "open"


def agreement(items: Iterable[Item]) -> tuple[int, int]:
    """How often a reviewer agreed with an item's author, and out of how many logged verdicts."""
    verdicts = [review.verdict for item in items for review in item.reviews if not review.adjudication]
    return verdicts.count("approve"), len(verdicts)


def on_roster(name: str, settings: Settings) -> bool:
    roster = settings.policy.roster
    return not roster or person(name) in map(person, roster)


def unfit_to_grade(name: str, settings: Settings) -> str:
    """Why someone's word on an output does not count; empty if it does."""
    if is_model(name):
        return f"{name} is a model"
    return "" if on_roster(name, settings) else f"{name} is not on `policy.roster`"


def is_approved(item: Item, snapshot: Snapshot) -> bool:
    """Whether enough of the right people approved the current content."""
    names, released = approvers(item), snapshot.released.entries.get(item.id)
    if names and released and released.fingerprint == item.fingerprint:
        return True  # A later policy or roster does not undo what was released under an earlier one.
    listed = [name for name in names if on_roster(name, snapshot.settings)]
    return len(listed) >= approvals_needed(item, snapshot.settings)


def is_stale(item: Item, new: Snapshot, base: Snapshot | None) -> bool:
    """Whether an active item's inputs or expectations have changed since it was approved."""
    if item.reviews:
        return not any(review.verdict == "approve" for review in current_reviews(item))
    # Without a log, the evidence is an earlier state with other content and a review that is no older.
    earlier = [new.released.entries.get(item.id)]
    before = base.items.get(item.id) if base else None
    if before and before is not item and before.status in ("active", "retired"):
        earlier.append(ManifestEntry.of(before))
    return any(e and e.fingerprint != item.fingerprint and item.reviewed <= e.reviewed for e in earlier)


def awaiting(snapshot: Snapshot, base: Snapshot | None) -> list[Item]:
    """The drafts, the rewritten disputes, and the active items whose approval is stale or missing."""
    return [
        item
        for item in snapshot.items.values()
        if item.status == "draft"
        or (item.status == "disputed" and not is_disputed(item))
        or (item.status == "active" and (is_stale(item, snapshot, base) or not approvers(item)))
    ]

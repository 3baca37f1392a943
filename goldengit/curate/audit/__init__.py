"""The audit: where a set is thin, stale or no longer telling. `evidence` reads, and the rest only judge."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from goldengit.curate.audit import duplicates, quality, results, reviews, steps, watching
from goldengit.curate.audit.concern import RISKS, Concern
from goldengit.curate.audit.evidence import gather
from goldengit.curate.audit.habits import Habits
from goldengit.model.item import Item
from goldengit.model.run import Run
from goldengit.model.snapshot import Snapshot
from goldengit.store.workspace import Workspace

CHECKS = (
    duplicates.same,
    quality.references,
    reviews.watched,
    reviews.old,
    results.drift,
    results.failing,
    results.flaky,
    steps.items,
    steps.release,
    steps.baseline,
    steps.slice_sizes,
    steps.adversarial,
    quality.replacements,
    reviews.disagreement,
    reviews.unwatched,
    quality.synthetic,
    results.saturated,
    steps.purpose,
    steps.held_out,
    steps.scenarios,
    steps.sources,
    duplicates.near,
)
"""Findings of equal risk keep this order."""


@dataclass(frozen=True)
class Audit:
    """The findings, and the measures that are worth knowing even when they are healthy."""

    snapshot: Snapshot
    findings: list[Concern]
    agreement: reviews.Agreement | None
    habits: Habits


def examine(
    workspace: Workspace, snapshot: Snapshot | None = None, runs: Sequence[Run] | None = None
) -> Audit:
    """`runs` are the kept runs, oldest first, for a caller that has already read them."""
    evidence = gather(workspace, snapshot or workspace.snapshot(), runs)
    findings = [concern for check in CHECKS for concern in check(evidence)]
    findings.sort(key=lambda concern: RISKS.index(concern.risk))
    return Audit(evidence.snapshot, findings, reviews.agreement_in(evidence.snapshot), evidence.habits)


def audit(
    workspace: Workspace, snapshot: Snapshot | None = None, runs: Sequence[Run] | None = None
) -> list[Concern]:
    """The findings, highest risk first."""
    return examine(workspace, snapshot, runs).findings


def due(workspace: Workspace, snapshot: Snapshot) -> list[Item]:
    """The items whose review is old, or older than a watched file: high risk first, then the oldest."""
    overtaken = (item for watch in watching.watches(workspace.repo, snapshot) for item in watch.overtaken)
    items = {item.id: item for item in (*overtaken, *reviews.aged(snapshot, date.today()))}
    return reviews.by_urgency(items.values())
